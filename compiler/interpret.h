/* Presents the evaluator as a compiled function, so that one caller serves both. */
#ifndef KILN_COMPILER_INTERPRET_H
#define KILN_COMPILER_INTERPRET_H

#include "compiler/run_library.h"
#include "runtime/abi.h"

/* For use with runtime/loader.h, one call at a time. The description lives in the module's arena, and `libraries`
 * (which may be NULL) and `diagnostics` must outlive it. A failed evaluation reports to `diagnostics`. */
const KilnFunctionInfo *kiln_interpreted_function(KilnModule *module, const KilnLibraries *libraries,
                                                  KilnDiagnostics *diagnostics);
const KilnFunctionInfo *kiln_jittered_function(KilnModule *module, const KilnLibraries *libraries, KilnJitter *jitter,
                                               KilnDiagnostics *diagnostics);

#endif
