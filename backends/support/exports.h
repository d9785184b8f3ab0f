/* What the functions of a generated header do. Each stores its parameters in an array and passes that here. */
#ifndef KILN_BACKENDS_SUPPORT_EXPORTS_H
#define KILN_BACKENDS_SUPPORT_EXPORTS_H

#include "backends/support/entry.h"

/* A library has a whole description for each processor, since workspaces differ too. The best comes first. */
typedef struct KilnVariant {
    KilnLibraryInfo info;
    uint64_t features; /* A bit for each row of features.def. */
    int64_t is_last;
} KilnVariant;

const KilnLibraryInfo *kiln_export_describe(const KilnVariant *variants, int function, const KilnWord *words);
int kiln_export_typed_call(const KilnVariant *variants, int function, const KilnWord *words);
int kiln_export_descriptor_call(const KilnVariant *variants, int function, const KilnWord *words);
int kiln_export_result_shape(const KilnVariant *variants, int function, const KilnWord *words);
int kiln_export_workspace_bytes(const KilnVariant *variants, int function, const KilnWord *words);

#endif
