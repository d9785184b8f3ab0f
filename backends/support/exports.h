/* What the functions of a generated header do. Each stores its parameters in an array and passes that here. */
#ifndef KILN_BACKENDS_SUPPORT_EXPORTS_H
#define KILN_BACKENDS_SUPPORT_EXPORTS_H

#include "backends/support/entry.h"

const KilnLibraryInfo *kiln_export_describe(const KilnLibraryInfo *library, const KilnWord *words);
int kiln_export_typed_call(const KilnLibraryInfo *library, const KilnWord *words);
int kiln_export_descriptor_call(const KilnLibraryInfo *library, const KilnWord *words);
int kiln_export_result_shape(const KilnLibraryInfo *library, const KilnWord *words);
int kiln_export_workspace_bytes(const KilnLibraryInfo *library, const KilnWord *words);

#endif
