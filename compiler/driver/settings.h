/* What a compilation's options come to, once they are checked and their defaults are filled in. */
#ifndef KILN_COMPILER_DRIVER_SETTINGS_H
#define KILN_COMPILER_DRIVER_SETTINGS_H

#include "backends/cuda/target.h"
#include "compiler/compile.h"
#include "compiler/library/link.h"

typedef struct KilnSettings {
    const char *name;   /* The prefix of the library's symbols. */
    const char *header; /* Its path, or NULL where no library is written. */
    KilnLibraryKind kind;
    KilnCpuTargets targets;
    KilnCudaTarget gpu;
    bool finds_views, runs_ptxas;
} KilnSettings;

/* Touches no file. */
KilnResult kiln_settle_options(KilnArena *arena, const KilnCompileOptions *options, int function_count,
                               KilnSettings *settings, KilnDiagnostics *diagnostics);

#endif
