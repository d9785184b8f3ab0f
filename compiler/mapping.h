/* A whole file in memory. Changes to its bytes do not reach the file. */
#ifndef KILN_COMPILER_MAPPING_H
#define KILN_COMPILER_MAPPING_H

#include "ir/diagnostics.h"

typedef struct KilnMapping {
    char *bytes; /* NULL for a file that is empty, or not a regular one. */
    size_t size;
} KilnMapping;

KilnResult kiln_map_file(const char *path, KilnMapping *mapping, KilnDiagnostics *diagnostics);
void kiln_unmap_file(KilnMapping mapping);

#endif
