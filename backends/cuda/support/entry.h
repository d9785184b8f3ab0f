/* The two symbols that lead from the description of a CUDA function to this folder's code. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_ENTRY_H
#define KILN_BACKENDS_CUDA_SUPPORT_ENTRY_H

#include "backends/support/request.h"

/* A KilnEntry's `run_on_device`, and its `info.device_ops`. */
int kiln_cuda_run(const KilnRequest *request);
extern const KilnDeviceOps kiln_cuda_device_ops;

#endif
