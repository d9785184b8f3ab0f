/* What the steps of a cross-check share. */
#ifndef KILN_COMPILER_CROSSCHECK_CHECKER_H
#define KILN_COMPILER_CROSSCHECK_CHECKER_H

#include "compiler/crosscheck/crosscheck.h"
#include "compiler/crosscheck/reference.h"
#include "compiler/run_library.h"

typedef struct KilnChecker {
    const KilnCrossCheck *check;
    KilnDiagnostics *diagnostics;
    KilnLibraries libraries;
    int64_t most_steps; /* Of any evaluation but the first. */
    KilnReference reference;
    KilnResultSlot *trial; /* Room for the results of one more call. */
} KilnChecker;

/* These fill the checker's `trial`, and say whether they could. A failure is not reported. */
bool kiln_try_call(const KilnChecker *checker, const KilnFunctionInfo *function);
bool kiln_try_evaluation(const KilnChecker *checker, KilnModule *module, uint64_t jitter_seed);

/* Reports the first stage whose results do not agree with the reference. */
void kiln_find_culprit(const KilnChecker *checker);

#endif
