/* The names by which users know statements: in traces, profiles and reports. */
#ifndef KILN_PASSES_KERNEL_LABEL_H
#define KILN_PASSES_KERNEL_LABEL_H

#include "passes/kernel/program.h"

/* Returns the length of the path in a location's origin. A line that is missing or absurd is 0. */
int kiln_split_origin(const char *origin, int *line);
/* As in "model.py:12": the user's own line where the graph records it, and else the graph's. NULL for no location.
 * Folders are left out, so that a library does not depend on where it was built. */
const char *kiln_location_label(KilnArena *arena, const KilnLocation *location);
/* As in "dot at model.py:12". */
const char *kiln_statement_label(KilnArena *arena, const KilnStatement *statement);

#endif
