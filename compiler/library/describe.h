/* Builds the description that a compiled library gives its callers, and that drives its entry glue. */
#ifndef KILN_COMPILER_LIBRARY_DESCRIBE_H
#define KILN_COMPILER_LIBRARY_DESCRIBE_H

#include "backends/cpu/target.h"
#include "backends/support/exports.h"
#include "compiler/library/image.h"
#include "passes/kernel/kernels.h"
#include "passes/views/views.h"

/* The entry's `program`, `cpu` and `features` are left for the caller. */
KilnEntry *kiln_describe_function(KilnImage *image, KilnModule *module, const char *name, const KilnViews *views,
                                  const KilnMemoryPlan *plan);

/* A variant for each target, whose `functions` are left for the caller to point. The image must be empty, so that the
 * variants come first in it. */
KilnVariant *kiln_describe_library(KilnImage *image, const char *name, KilnDevice device, KilnCpuTargets targets,
                                   int function_count);

#endif
