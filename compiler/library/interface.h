/* The C interface of a compiled library: the names and parameters of the functions that it exports. */
#ifndef KILN_COMPILER_LIBRARY_INTERFACE_H
#define KILN_COMPILER_LIBRARY_INTERFACE_H

#include "backends/llvm/exports.h"
#include "runtime/abi.h"

typedef enum KilnExportRole {
    KILN_EXPORT_TYPED_CALL,
    KILN_EXPORT_RESULT_SHAPE,
    KILN_EXPORT_WORKSPACE_BYTES,
    KILN_EXPORT_DESCRIPTOR_CALL,
    KILN_EXPORTS_PER_FUNCTION
} KilnExportRole;

/* Replaces whatever C does not allow in a name. */
const char *kiln_identifier(KilnArena *arena, const char *name);

/* Whether the data decide one of its sizes. The typed entry then has a parameter for its shape. */
bool kiln_is_bounded(const KilnTensorInfo *tensor);

/* First NAME_describe, then those of each function in turn. */
KilnResult kiln_list_exports(KilnArena *arena, const KilnLibraryInfo *library, KilnExports *exports,
                             KilnDiagnostics *diagnostics);

/* One for each KilnExportRole. */
static inline const KilnExport *kiln_exports_of(KilnExports exports, int function)
{
    return &exports.items[1 + function * KILN_EXPORTS_PER_FUNCTION];
}

#endif
