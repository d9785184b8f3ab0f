/* From an optimised graph to MLIR for a GPU and for the host that drives it. */
#ifndef KILN_BACKENDS_CUDA_GENERATE_H
#define KILN_BACKENDS_CUDA_GENERATE_H

#include <mlir-c/IR.h>

#include "backends/cuda/support/host.h"
#include "passes/kernel/kernels.h"

typedef struct KilnDeviceModule {
    MlirOperation code;                /* A `gpu.module`, which lies within the host's module. */
    KILN_LIST(KilnCudaKernel) kernels; /* In the order by which the host's code numbers them. */
} KilnDeviceModule;

/* The host's code defines `kiln_program` as that of a CPU does, and calls the functions of support/host.h. */
KilnResult kiln_generate_cuda(const KilnPipeline *pipeline, const KilnKernelObserver *observer, KilnModule *module,
                              MlirContext context, MlirModule *code, KilnDeviceModule *device,
                              const KilnProgram **program);

#endif
