/* From a `gpu.module` to PTX, by way of the nvvm dialect, libdevice and LLVM's NVPTX back end. */
#ifndef KILN_BACKENDS_CUDA_PTX_H
#define KILN_BACKENDS_CUDA_PTX_H

#include <mlir-c/IR.h>

#include "backends/cuda/target.h"

/* Lowers `kernels` in place. `with_lines` gives the PTX the lines of their locations. */
KilnResult kiln_generate_ptx(KilnArena *arena, MlirOperation kernels, const KilnCudaTarget *target, bool with_lines,
                             const char **ptx, KilnDiagnostics *diagnostics);

#endif
