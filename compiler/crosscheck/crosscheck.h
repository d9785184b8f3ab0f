/* Checks the results of compiled code against the evaluator, and finds the stage of the compiler that is to blame. */
#ifndef KILN_COMPILER_CROSSCHECK_CROSSCHECK_H
#define KILN_COMPILER_CROSSCHECK_CROSSCHECK_H

#include "compiler/compile.h"

typedef struct KilnCrossCheck {
    KilnSource graph;             /* In kiln's IR, before any pass. */
    KilnCompileOptions compiling; /* As it was compiled. Further compilations write no files. */
    int64_t thread_count;
    const KilnTensor *arguments;   /* In host memory, as the results are. */
    const KilnResultSlot *results; /* Dense, and with their shapes. */
} KilnCrossCheck;

/* Reports agreement as a note, and fails on a mismatch. */
KilnResult kiln_cross_check(const KilnCrossCheck *check, KilnDiagnostics *diagnostics);

#endif
