/* Parts of a library's description in words, for messages and listings. */
#ifndef KILN_TOOLS_DESCRIBE_H
#define KILN_TOOLS_DESCRIBE_H

#include "ir/arena.h"
#include "runtime/abi.h"

/* As in "arg0 (weights)". */
const char *describe_name(KilnArena *arena, const KilnTensorInfo *tensor);
/* As in "arg0 (weights): f32[n,<=64]". */
const char *describe_tensor(KilnArena *arena, const KilnTensorInfo *tensor);
/* The name of the argument that a result may overwrite, or NULL. */
const char *describe_donor(const KilnFunctionInfo *function, const KilnTensorInfo *result);
/* What a result can be a view of: an argument, a result, "workspace" or NULL. */
const char *describe_view_base(const KilnFunctionInfo *function, const KilnTensorInfo *result);
const char *describe_device(const KilnLibraryInfo *library);

#endif
