/* kiln run --verify */
#ifndef KILN_TOOLS_VERIFY_H
#define KILN_TOOLS_VERIFY_H

#include "compiler/observer.h"
#include "tools/kiln/calling/call.h"

/* Keeps the graph as it was read, since compiling changes it and standard input cannot be read twice.
 * Starts out zeroed, must not move, and must be closed whatever the outcome. */
typedef struct Verifier {
    KilnObserver observer;
    KilnDiagnostics *diagnostics;
    char *graph;
    size_t graph_size;
} Verifier;

/* Gives the observer for the compilation that is to be verified. */
const KilnObserver *start_verifier(Verifier *verifier, KilnDiagnostics *diagnostics);
/* After the call has been made. */
KilnResult verify_call(const Verifier *verifier, const Call *call, const Options *options);
void close_verifier(Verifier *verifier);

#endif
