/* Builds the description that a compiled library gives its callers, and that drives its entry glue. */
#ifndef KILN_COMPILER_DESCRIBE_H
#define KILN_COMPILER_DESCRIBE_H

#include "backends/cpu/target.h"
#include "backends/llvm/image.h"
#include "backends/support/entry.h"
#include "passes/kernel/kernels.h"
#include "passes/views/views.h"

/* The entry's `program`, `cpu` and `features` are left for the caller. */
KilnEntry *kiln_describe_function(KilnImage *image, KilnModule *module, const char *name, const KilnViews *views,
                                  const KilnMemoryPlan *plan);

/* The image must be empty, so that the library's description comes first in it. */
const KilnLibraryInfo *kiln_describe_library(KilnImage *image, KilnModule *module, const char *name, const char *entry,
                                             const KilnViews *views, const KilnMemoryPlan *plan,
                                             const KilnCpuTarget *target);

#endif
