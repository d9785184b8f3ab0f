/* The functions that a library offers, and how options name their arguments. */
#ifndef KILN_COMPILER_ENTRY_POINTS_H
#define KILN_COMPILER_ENTRY_POINTS_H

#include "ir/graph.h"

typedef struct KilnEntryPoint {
    const char *name; /* As in the graph. NULL is the graph's default, which a library calls `main`. */
    KilnModule *module;
} KilnEntryPoint;

typedef KILN_LIST(KilnEntryPoint) KilnEntryPoints;

static inline const char *kiln_entry_name(const KilnEntryPoint *function)
{
    return function->name ? function->name : "main";
}

/* Whether `wanted` means the argument: it is `arg0` or the name in the source, which may be NULL, and may follow
 * `FUNCTION:`. */
bool kiln_names_argument(const char *wanted, const char *function, int index, const char *source_name);
/* KILN_NONE where the function has no such argument. */
int kiln_argument_named(const KilnEntryPoint *function, const char *wanted);

#endif
