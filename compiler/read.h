/* The front ends: graph text of any kind to a verified module. */
#ifndef KILN_COMPILER_READ_H
#define KILN_COMPILER_READ_H

#include "compiler/entry_points.h"

typedef struct KilnFixedShape {
    const char *argument; /* `arg0`, or its name in the source: see kiln_names_argument. */
    int rank;
    const int64_t *shape;
} KilnFixedShape;

typedef struct KilnCustomTarget {
    const char *target, *symbol;
} KilnCustomTarget;

typedef struct KilnReadOptions {
    const char *entry; /* NULL is `main`, or the ENTRY of an HLO module. */
    int shape_count, custom_target_count;
    const KilnFixedShape *shapes;
    const KilnCustomTarget *custom_targets;
} KilnReadOptions;

/* Both fill an empty module, which keeps the text for later messages. The path "-" is standard input, and
 * NULL options are the defaults. */
KilnResult kiln_read_graph_file(const char *path, const KilnReadOptions *options, KilnModule *module,
                                KilnDiagnostics *diagnostics);
KilnResult kiln_read_graph(const char *name, const void *bytes, size_t size, const KilnReadOptions *options,
                           KilnModule *module, KilnDiagnostics *diagnostics);

/* Fills the empty module of each function, whose names stand in for `entry`. The others' modules point into the
 * first's. With several functions, a shape fixes each argument of its name whose sizes are open. */
KilnResult kiln_read_functions(const char *path, const KilnReadOptions *options, KilnEntryPoints functions,
                               KilnDiagnostics *diagnostics);

#endif
