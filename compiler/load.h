/* Compiles a module into this process. */
#ifndef KILN_COMPILER_LOAD_H
#define KILN_COMPILER_LOAD_H

#include "compiler/compile.h"
#include "runtime/loader.h"

/* kiln_library_open, with its failure reported. */
KilnResult kiln_load_library(const char *path, KilnLibrary **library, KilnDiagnostics *diagnostics);
/* Goes through a temporary file, whatever the options' `output`. */
KilnResult kiln_compile_and_load(KilnEntryPoint function, const KilnCompileOptions *options, KilnLibrary **library,
                                 KilnDiagnostics *diagnostics);

#endif
