/* The steps of kiln_invoke and kiln_invoke_dlpack, for kiln's own callers that place results themselves. */
#ifndef KILN_RUNTIME_INVOKE_H
#define KILN_RUNTIME_INVOKE_H

#include <stdbool.h>

#include "views.h"

/* DLPack has no 4-bit integers, so a byte is taken for one where that is wanted. A type that kiln lacks is -1. */
KilnTensor kiln_tensor_of_dlpack(const DLTensor *tensor, int wanted_type);

bool kiln_is_view_of_packed(const KilnFunctionInfo *function, const KilnTensor *arguments, int result);

#endif
