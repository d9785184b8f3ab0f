/* A function's kernels and weights, loaded into a context. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_MODULE_H
#define KILN_BACKENDS_CUDA_SUPPORT_MODULE_H

#include "backends/cuda/support/host.h"
#include "backends/cuda/support/session.h"

typedef struct KilnCudaModule {
    struct KilnCudaModule *next;
    const KilnCudaCode *code;
    CUmodule handle;
    CUdeviceptr weights;
    bool owns_weights;
    CUfunction functions[]; /* One for each of the code's kernels. */
} KilnCudaModule;

/* Loads the code at its first use in the session's context, through a stream that it may wait for. NULL on failure. */
const KilnCudaModule *kiln_cuda_module(KilnCudaSession *session, const KilnCudaCode *code, CUstream stream);
void kiln_cuda_destroy_modules(KilnCudaSession *session, KilnCudaModule *first);

#endif
