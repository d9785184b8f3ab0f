/* What users are told about each kernel, as plain data that outlives the program. */
#ifndef KILN_COMPILER_REPORT_SUMMARY_H
#define KILN_COMPILER_REPORT_SUMMARY_H

#include "compiler/report/json.h"
#include "passes/kernel/kernels.h"

typedef enum KilnKernelKind {
    KILN_KERNEL_FUSED,
    KILN_KERNEL_LIBRARY, /* LAPACK, an FFT, a sort or a custom call. */
    KILN_KERNEL_CALL,    /* Of a subroutine. */
    KILN_KERNEL_LOOP,    /* This and those below have kernels within them. */
    KILN_KERNEL_TILES,
    KILN_KERNEL_BRANCH,
    KILN_KERNEL_LAUNCH,
    KILN_KERNEL_ALONE, /* What one thread of a GPU's block does by itself. */
} KilnKernelKind;

/* In rising order: a kernel that becomes several pieces is known by the last that applies. */
typedef enum KilnThreading {
    KILN_NOT_RUN, /* Scheduling found it needless. */
    KILN_SERIAL,
    KILN_IN_PARALLEL_LOOP, /* Each thread runs it whole, on its own tile. */
    KILN_PARALLEL_IF_LARGE,
    KILN_PARALLEL,
    KILN_ON_HOST,
    KILN_IN_LAUNCH, /* Of a kernel around it. */
    KILN_ON_GPU,    /* In launches of its own. */
    KILN_IN_CUBLAS,
} KilnThreading;

/* Amounts are for one call of the function. One that is too large to count has neither a size nor a text. */
typedef struct KilnKernelSummary {
    int number, parent, depth; /* A parent of 0 is none. */
    int routine;               /* The subroutine that it is in, or KILN_NONE. */
    KilnKernelKind kind;
    const char *label;
    KilnAxisInfo steps; /* Of a loop. Where the data decide them, a name such as "steps7". */
    KilnAxisInfo runs, operations, functions, bytes_read, bytes_written;
    int lanes;
    KilnThreading threading;
    /* Of the widest of its own launches, if it has any. */
    KilnAxisInfo blocks;
    int block_threads;
    int64_t shared_bytes;
} KilnKernelSummary;

typedef KILN_LIST(KilnKernelSummary) KilnKernelSummaries;

static inline bool kiln_holds_kernels(const KilnKernelSummary *kernel)
{
    return kernel->kind >= KILN_KERNEL_LOOP;
}

/* In the order of their numbers. The program must be scheduled. */
KilnKernelSummaries kiln_summarise_kernels(KilnArena *arena, const KilnProgram *program);
/* A few words for people, as in "all threads" or "128 blocks of 256 threads". */
const char *kiln_threading_text(KilnArena *arena, const KilnKernelSummary *kernel);
/* Adds to an open object. */
void kiln_json_kernel(KilnJson *json, const KilnKernelSummary *kernel);

#endif
