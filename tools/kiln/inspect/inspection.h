/* What `kiln inspect` finds out, and its two ways to print that. */
#ifndef KILN_TOOLS_INSPECTION_H
#define KILN_TOOLS_INSPECTION_H

#include "compiler/report/library_file.h"
#include "compiler/report/summary.h"

/* One function, compiled for one processor. */
typedef struct InspectedUnit {
    const char *function, *cpu;
    KilnKernelSummaries kernels;
} InspectedUnit;

typedef struct Inspection {
    KilnLibraryFile file;
    /* These are for a graph alone. */
    KILN_LIST(InspectedUnit) units;
    const char *explanation;
} Inspection;

void print_inspection(const Inspection *inspection, KilnArena *arena);
void print_inspection_as_json(const Inspection *inspection, KilnArena *arena);

#endif
