/* The observers that a compilation's options ask for. */
#ifndef KILN_COMPILER_DRIVER_OBSERVERS_H
#define KILN_COMPILER_DRIVER_OBSERVERS_H

#include "compiler/compile.h"
#include "compiler/observer.h"

/* `output` is where `--emit` writes, or NULL. */
KilnResult kiln_choose_observers(KilnArena *arena, const KilnCompileOptions *options, FILE *output,
                                 KilnAudience *audience, KilnDiagnostics *diagnostics);

#endif
