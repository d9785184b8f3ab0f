/* Hands the command line's options to the compiler. */
#ifndef KILN_TOOLS_GRAPH_H
#define KILN_TOOLS_GRAPH_H

#include "tools/kiln/options.h"

/* The one function that `run` and the like take. */
KilnResult read_graph(const Options *options, KilnModule *module, KilnDiagnostics *diagnostics);
KilnCompileOptions compile_options(const Options *options);
/* Checks the options without a look at the graph. */
KilnResult check_compiling(const Options *options, KilnDiagnostics *diagnostics);
/* Reads the function of each --entry, and compiles them together. */
KilnResult compile_graph(const Options *options, const KilnCompileOptions *compiling, KilnArena *arena,
                         KilnDiagnostics *diagnostics);

#endif
