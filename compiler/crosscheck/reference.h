/* The evaluator's results, each number with the distance from it that rounding explains. */
#ifndef KILN_COMPILER_CROSSCHECK_REFERENCE_H
#define KILN_COMPILER_CROSSCHECK_REFERENCE_H

#include "ir/arena.h"
#include "ir/diagnostics.h"
#include "ir/type.h"
#include "runtime/abi.h"

typedef struct KilnExpected {
    const KilnTensorInfo *info;
    const KilnResultSlot *slot;
    int64_t count;      /* Of numbers, of which a complex element has two. */
    double *tolerances; /* Infinite where anything goes. */
    double largest;     /* Among the finite numbers. */
    bool has_unsettled_shape;
} KilnExpected;

typedef KILN_LIST(KilnExpected) KilnReference;

/* Allows the last few bits of a float, and nothing of an integer. The slots must outlive the reference. */
KilnResult kiln_make_reference(KilnReference *reference, const KilnFunctionInfo *function,
                               const KilnResultSlot *results, KilnArena *arena, KilnDiagnostics *diagnostics);
/* Also allows, with a margin, as much as the results of a jittered evaluation have moved. */
void kiln_widen_reference(const KilnReference *reference, const KilnResultSlot *jittered);

bool kiln_agrees(const KilnReference *reference, const KilnResultSlot *results);
/* An error for each result that does not agree, or a note on how close they all are. */
void kiln_report_differences(const KilnReference *reference, const KilnResultSlot *results,
                             KilnDiagnostics *diagnostics);

#endif
