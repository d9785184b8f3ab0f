/* Counts what kernels do in one call, from their form before scheduling. */
#ifndef KILN_COMPILER_REPORT_WORK_H
#define KILN_COMPILER_REPORT_WORK_H

#include "passes/kernel/numbering.h"

/* What holds around a kernel. */
typedef struct KilnRepeats {
    KilnExpr calls;        /* Of its subroutine. */
    const KilnExpr *steps; /* By kernel number: how often a loop or launch runs its body; else NULL. */
} KilnRepeats;

typedef struct KilnWork {
    KilnExpr operations; /* Scalar ones. A multiply-add is two. */
    KilnExpr functions;  /* Those of the operations that are elementary functions. */
    KilnExpr bytes_read, bytes_written;
} KilnWork;

/* Every branch counts as taken, and a count that varies from step to step counts at its bound. */
KilnExpr kiln_count_runs(const KilnKernel *kernel, KilnRepeats repeats);
/* Within one run, each distinct value and each element of memory counts once. A loop's work leaves out its body's. */
KilnWork kiln_count_work(const KilnKernel *kernel, KilnRepeats repeats);

#endif
