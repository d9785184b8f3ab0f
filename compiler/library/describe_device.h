/* What a CUDA function adds to its description: its kernels, and the support code that runs them. */
#ifndef KILN_COMPILER_LIBRARY_DESCRIBE_DEVICE_H
#define KILN_COMPILER_LIBRARY_DESCRIBE_DEVICE_H

#include "backends/cuda/generate.h"
#include "backends/support/entry.h"
#include "compiler/library/image.h"

typedef struct KilnDeviceCode {
    int architecture;
    const char *ptx;
    void *machine_code; /* May be NULL. */
    size_t machine_bytes;
} KilnDeviceCode;

void kiln_describe_device_code(KilnImage *image, const KilnDeviceModule *device, const KilnDeviceCode *code,
                               int64_t weight_bytes, KilnEntry *entry);

#endif
