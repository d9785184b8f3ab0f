/* What the rest of the compiler sees of a program in kernel form. */
#ifndef KILN_PASSES_KERNEL_KERNELS_H
#define KILN_PASSES_KERNEL_KERNELS_H

#include "passes/pipeline.h"

typedef struct KilnProgram KilnProgram;

typedef struct KilnMemoryPlan {
    KilnExpr workspace_bytes; /* Both are multiples of 64. */
    KilnExpr worker_bytes;
    bool uses_threads, reads_weights;
    int64_t weight_bytes; /* Of those of the library's that this program reads. */
} KilnMemoryPlan;

/* Called after each stage, where set. */
typedef struct KilnKernelObserver {
    KilnResult (*observe)(void *context, const char *stage, const KilnProgram *program, double seconds);
    void *context;
} KilnKernelObserver;

/* The stages that a pipeline's `disabled` list may name beside the graph passes; ends with NULL. */
extern const char *const kiln_optional_kernel_stages[];

const KilnMemoryPlan *kiln_memory_plan(const KilnProgram *program);
void kiln_print_program(FILE *stream, const KilnProgram *program);
void kiln_print_memory_plan(FILE *stream, const KilnProgram *program);
/* For users: what became of each loop and scatter, and why each copy is left. */
void kiln_explain_program(FILE *stream, const KilnProgram *program);

#endif
