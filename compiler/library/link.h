/* Joins machine code, weights, the support code and the user's files into a library, through lld. */
#ifndef KILN_COMPILER_LIBRARY_LINK_H
#define KILN_COMPILER_LIBRARY_LINK_H

#include "backends/llvm/exports.h"
#include "backends/llvm/parts.h"
#include "compiler/library/data_object.h"

typedef enum KilnLibraryKind { KILN_SHARED_LIBRARY, KILN_STATIC_LIBRARY, KILN_OBJECT_FILE } KilnLibraryKind;

typedef struct KilnLink {
    KilnLibraryKind kind;
    const char *name;
    const KilnCpuTarget *target;
    int unit_count, file_count;
    const KilnParts *code; /* For each unit. */
    const KilnWeights *weights;
    const KilnFlatImage *description;
    KilnExports exports; /* The first describes the library. */
    const char *const *files;
} KilnLink;

/* A failed write to `output` shows in its error flag. */
KilnResult kiln_link(const KilnLink *link, FILE *output, KilnDiagnostics *diagnostics);

#endif
