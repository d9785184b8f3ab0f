/* The GPU that code is generated for, and the parts of the CUDA Toolkit that this takes. */
#ifndef KILN_BACKENDS_CUDA_TARGET_H
#define KILN_BACKENDS_CUDA_TARGET_H

#include "ir/arena.h"
#include "ir/diagnostics.h"

typedef struct KilnCudaTarget {
    const char *name; /* As in "sm_80". */
    int architecture;
    const char *libdevice; /* Its path. */
    const char *ptxas;     /* The same, or NULL. */
} KilnCudaTarget;

/* A NULL name is the oldest architecture. Touches no file. */
KilnResult kiln_choose_gpu(KilnArena *arena, const char *name, KilnCudaTarget *target, KilnDiagnostics *diagnostics);
/* Sets the two paths. */
KilnResult kiln_find_cuda_toolkit(KilnArena *arena, KilnCudaTarget *target, KilnDiagnostics *diagnostics);

#endif
