/* The options of all subcommands: one table parses them and prints their help. */
#ifndef KILN_TOOLS_OPTIONS_H
#define KILN_TOOLS_OPTIONS_H

#include "compiler/compile.h"
#include "compiler/read.h"
#include "runtime/abi.h"

/* A subcommand takes whole groups. */
typedef enum OptionGroup {
    FOR_ANY = 1 << 0,
    FOR_COMPILE = 1 << 1,
    FOR_RUN = 1 << 2,
    FOR_BENCH = 1 << 3,
    FOR_INSPECT = 1 << 4,
    FOR_OPT = 1 << 5,
    FOR_CALLING = 1 << 6,
    FOR_READING = 1 << 7,
    FOR_OPTIMISING = 1 << 8,
    FOR_LINKING = 1 << 9,
    FOR_GENERATING = 1 << 10,
    FOR_STREAM = 1 << 11,
    FOR_GRAPHS = FOR_READING | FOR_OPTIMISING | FOR_LINKING | FOR_GENERATING,
} OptionGroup;

typedef KILN_LIST(const char *) Words;

/* As in --feed LEFT=RIGHT. */
typedef struct Pair {
    const char *left, *right;
} Pair;

typedef KILN_LIST(Pair) Pairs;

typedef struct Options {
    const char *file, *output, *name, *depfile, *dump_folder, *trace, *cpu, *triple, *gpu_arch;
    const char *entry; /* The first of `entries`, or NULL. */
    KilnEmit emit;
    KilnDevice device;
    Words entries, inputs, passes, disabled_passes, link_files, strided_arguments, data_files;
    Pairs feeds, carries;
    KILN_LIST(KilnFixedShape) shapes;
    KILN_LIST(KilnCustomTarget) custom_targets;
    int64_t thread_count, batch, epochs;
    int64_t prefetch; /* As in a KilnStreamPlan. */
    double seconds;
    bool interpret, verify, profile, drop_remainder, json, has_passes, list_passes, help;
    uint64_t given; /* A bit for each row of the table. */
} Options;

typedef struct Command Command;

/* `words` follow the subcommand's name. */
KilnResult parse_options(const Command *command, int count, char *const *words, Options *options, KilnArena *arena,
                         KilnDiagnostics *diagnostics);
void print_options(const Command *command);
/* Says which of the given options in `groups` have no effect, as in "on a compiled library". */
void note_unused_options(const Options *options, unsigned groups, const char *when, KilnDiagnostics *diagnostics);

bool has_suffix(const char *text, const char *suffix);

#endif
