/* The stages from a graph to a planned program, in the order in which a back end runs them. */
#ifndef KILN_PASSES_KERNEL_STAGES_H
#define KILN_PASSES_KERNEL_STAGES_H

#include "passes/kernel/program.h"

typedef struct KilnKernelStage {
    const char *name;
    void (*run)(KilnProgram *program);
} KilnKernelStage;

/* Skips those that the pipeline disables. */
KilnResult kiln_run_kernel_stages(const KilnPipeline *pipeline, const KilnKernelObserver *observer,
                                  KilnProgram *program, int count, const KilnKernelStage *stages);

/* Fuses the program's module into leaves, and decides what is done in place. */
void kiln_lower(KilnProgram *program);
/* Writes tiny leaves out point by point, so that their tensors can live in registers. */
void kiln_unroll_tiny_leaves(KilnProgram *program);
/* The same for one leaf, if it is tiny apart from the axis `kept`, which may be KILN_NONE. */
void kiln_unroll_around(KilnProgram *program, KilnLeaf *leaf, int kept);
/* Joins leaves over the same axes, passing values from one to the next. Ends by dropping dead stores. */
void kiln_merge_leaves(KilnProgram *program);
void kiln_drop_dead_stores(KilnProgram *program);
/* Runs statements that share a parallel axis tile by tile, with temporaries the size of a tile. */
void kiln_tile(KilnProgram *program);
/* Replaces the copy of a large carry at the end of each step by an exchange of buffers. */
void kiln_swap_carries(KilnProgram *program);
void kiln_swap_in_loop(KilnProgram *program, KilnStatement *loop);
/* Splits axes that indices divide, and joins those that indices run through as one. */
void kiln_normalise_axes(KilnProgram *program, KilnLeaf *leaf);
/* What a schedule should tell users of a leaf that is a large copy, or a scatter done in the given way; else NULL. */
const char *kiln_remark_on(KilnProgram *program, const KilnNode *origin, const KilnLeaf *leaf, const char *scattering);
/* Cuts long blocks into routines, since LLVM's time grows faster than the length of a function. */
void kiln_bound_functions(KilnProgram *program);
/* Gives every buffer in use its storage and offset. It follows the back end's schedule, which adds buffers. */
void kiln_plan_memory(KilnProgram *program);

#endif
