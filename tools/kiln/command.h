/* What a subcommand is given, and what it returns. */
#ifndef KILN_TOOLS_COMMAND_H
#define KILN_TOOLS_COMMAND_H

#include "tools/kiln/options.h"

/* The first two are KilnResult's. */
typedef enum ExitStatus { EXIT_DONE, EXIT_FAILED, EXIT_USAGE } ExitStatus;

struct Command {
    const char *name, *operands, *summary;
    const char *details; /* Further lines for its help. */
    unsigned option_groups;
    /* Where set, refuses options that do not go together, before any work. */
    KilnResult (*check)(const Options *options, KilnDiagnostics *diagnostics);
    /* The arena is released when it returns. */
    KilnResult (*run)(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics);
};

extern const Command compile_command, run_command, bench_command, stream_command, inspect_command, opt_command;

#endif
