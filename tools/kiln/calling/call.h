/* One function with memory for its arguments, results and workspace, ready to be called. */
#ifndef KILN_TOOLS_CALL_H
#define KILN_TOOLS_CALL_H

#include "runtime/abi.h"
#include "tools/kiln/calling/twins.h"
#include "tools/kiln/options.h"

typedef struct Call {
    /* The caller sets these. */
    const KilnFunctionInfo *function;
    bool invents_arguments; /* Those that no input gives. */
    bool poisons;           /* Hands over awkward memory, and checks what became of it. */
    bool is_timed;          /* The arrays lie on the function's device, and results are not fetched. */
    KilnArena *arena;
    KilnDiagnostics *diagnostics;

    KilnTensor *arguments;
    KilnResultSlot *results;
    int64_t *sizes;
    KilnCallOptions options;
    char message[1024];
    KILN_LIST(struct Watched) watched;

    /* What the function is given: the same, or their twins on its device. */
    KilnTensor *given_arguments;
    KilnResultSlot *given_results;
    Twins twins;
} Call;

/* Reads the inputs, finds the sizes from them and allocates. The call must not move afterwards, and
 * must be closed whatever the outcome, before its library is. */
KilnResult prepare_call(Call *call, const Options *options);
KilnResult make_call(Call *call);
/* Gives the time until the work of so many calls has ended, by the clock of the device that does it. */
KilnResult time_calls(Call *call, int64_t count, double *seconds);
void close_call(Call *call);

#endif
