/* Rebuilds scalar graphs: with axes replaced by expressions, or through a hook. Unrolling, tiling, vectorising and
 * store forwarding are all this one operation. */
#ifndef KILN_PASSES_KERNEL_TRANSFORM_H
#define KILN_PASSES_KERNEL_TRANSFORM_H

#include "passes/kernel/program.h"

/* Given each scalar once its operands are rebuilt; returns it or what replaces it. */
typedef KilnScalar (*KilnScalarHook)(void *context, KilnScalar x);

/* One transform replaces a leaf's axes or a fold's, never both. Set it up, apply it, then release it. */
typedef struct KilnTransform {
    KilnProgram *program;
    KilnScalarHook hook;
    void *context;
    uint64_t mask; /* Where not 0, scalars that depend on none of these axes are left alone. */
    KilnExpr replacements[KILN_AXIS_BITS];
    KilnArena arena;
    KilnTable done;
} KilnTransform;

void kiln_replace_axis(KilnTransform *transform, KilnExpr variable, KilnExpr replacement);
KilnScalar kiln_transform(KilnTransform *transform, KilnScalar x);
KilnExpr kiln_transform_index(KilnTransform *transform, KilnExpr index);
/* Appends the rebuilt stores of `from` to `to`. The hook is not shown their targets. */
void kiln_transform_stores(KilnTransform *transform, const KilnLeaf *from, KilnLeaf *to);
void kiln_transform_leaf(KilnTransform *transform, KilnLeaf *leaf);
void kiln_transform_release(KilnTransform *transform);

/* `x` with one axis replaced. */
KilnScalar kiln_at(KilnProgram *program, KilnScalar x, KilnExpr variable, KilnExpr replacement);

/* Gives each load and target within a statement to the hook, which returns it or another place. */
void kiln_move_places(KilnProgram *program, KilnStatement *statement, KilnScalarHook move, void *context);
/* The same kind of access, to another place. */
KilnScalar kiln_moved_place(KilnProgram *program, KilnScalar place, KilnFlatBuffer *buffer, KilnExpr index);

/* One step of a fold: `result` may be `old`. */
void kiln_combine(KilnProgram *program, KilnScalar fold, const KilnScalar *old, const KilnScalar *new,
                  KilnScalar *result);
/* The same step where `new` is the fold's own input, whose product may fuse into the sum. */
void kiln_accumulate(KilnProgram *program, KilnScalar fold, const KilnScalar *old, const KilnScalar *new,
                     KilnScalar *result);
/* A fold that combines as `model` does. */
KilnScalar kiln_fold_like(KilnProgram *program, KilnScalar model, const KilnAxes *over, const KilnScalar *initial,
                          const KilnScalar *inputs);

/* A stretch of a fold's axis: step s of `steps` stands at `start + s * stride`, and `start` may hold a lane. */
typedef struct KilnStretch {
    int axis;
    KilnExpr start, steps;
    int64_t stride;
} KilnStretch;

/* Continues a fold from `state` through a stretch. */
void kiln_advance_fold(KilnProgram *program, KilnScalar fold, KilnStretch stretch, KilnScalar *state);
/* The fold restricted to `start + [0, extent)` of one axis, starting from the identity. */
KilnScalar kiln_part_of_fold(KilnProgram *program, KilnScalar fold, int axis, KilnExpr start, KilnExpr extent);

/* Restricts one axis of a leaf to `start + [0, extent)`. */
void kiln_restrict_axis(KilnProgram *program, KilnLeaf *leaf, int axis, KilnExpr start, KilnExpr extent);

#endif
