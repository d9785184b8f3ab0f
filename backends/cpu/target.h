/* The processor that code is generated for. */
#ifndef KILN_BACKENDS_CPU_TARGET_H
#define KILN_BACKENDS_CPU_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/arena.h"
#include "ir/diagnostics.h"

typedef struct KilnCpuTarget {
    const char *triple, *cpu, *features;
    const char *baseline; /* The processor that all others of the triple extend. */
    int vector_bytes;
    int vector_registers;
    uint64_t required_features; /* A bit for each row of support/features.def. */
    bool is_x86, is_native;     /* The latter where the triple is that of kiln itself. */
} KilnCpuTarget;

typedef KILN_LIST(KilnCpuTarget) KilnCpuTargets;

/* `cpus` lists names with commas, and the targets come with the best first. NULL names stand for the machine that kiln
 * runs on. */
KilnResult kiln_find_cpu_targets(KilnArena *arena, const char *triple, const char *cpus, KilnCpuTargets *targets,
                                 KilnDiagnostics *diagnostics);

#endif
