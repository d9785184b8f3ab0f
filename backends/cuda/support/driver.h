/* The CUDA driver and cuBLAS, opened at run time. Building needs neither them nor their headers. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_DRIVER_H
#define KILN_BACKENDS_CUDA_SUPPORT_DRIVER_H

#include <stdbool.h>

#include "runtime/abi.h"

#define KILN_CU_TYPE(name, definition) typedef definition name;
#include "backends/cuda/support/driver.def"

enum {
#define KILN_CU_CONSTANT(name, value) name = value,
#include "backends/cuda/support/driver.def"
};

typedef struct KilnCudaDriver {
#define KILN_CU_FUNCTION(name, ...) CUresult (*name)(__VA_ARGS__);
#define KILN_CU_OPTIONAL KILN_CU_FUNCTION /* NULL where the driver lacks it. */
#define KILN_BLAS_FUNCTION(name, ...) cublasStatus_t (*name)(__VA_ARGS__);
#include "backends/cuda/support/driver.def"
    int version; /* 12040 for CUDA 12.4. */
} KilnCudaDriver;

extern KilnCudaDriver kiln_cuda;

typedef void (*KilnCudaUnload)(void);

/* Each fills in its functions, once, and returns a status. `unload` is then called when the library is closed, but
 * not when the process exits. cuBLAS needs the driver. */
int kiln_cuda_open_driver(KilnCudaUnload unload, const KilnCallOptions *options);
int kiln_cuda_open_blas(const KilnCallOptions *options);

const char *kiln_cuda_error_name(CUresult result);

#endif
