/* A callable function from the file on the command line: a library, or a graph that is compiled or interpreted. */
#ifndef KILN_TOOLS_PROGRAM_H
#define KILN_TOOLS_PROGRAM_H

#include "compiler/run_library.h"
#include "runtime/loader.h"
#include "tools/kiln/options.h"

typedef struct Program {
    const struct KilnObserver *observer; /* The caller may set this, to watch the compilation. */
    const KilnFunctionInfo *function;
    KilnLibrary *library; /* NULL where the graph is interpreted. */
    KilnModule *module;   /* NULL where the file is a library. */
    KilnLibraries linked;
} Program;

bool is_library(const char *path);
/* A NULL name is the only function, or else `main`. */
KilnResult find_function(const KilnLibraryInfo *library, const char *path, const char *name,
                         const KilnFunctionInfo **function, KilnArena *arena, KilnDiagnostics *diagnostics);
/* A subcommand's `check`. */
KilnResult check_program(const Options *options, KilnDiagnostics *diagnostics);
/* The program must not move afterwards, and must be closed whatever the outcome. */
KilnResult open_program(Program *program, const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics);
void close_program(Program *program);

#endif
