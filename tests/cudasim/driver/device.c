/* What the driver and its devices say about themselves. */
#include "driver/driver.h"

#include <stdio.h>

enum { VERSION = 13000 };

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = VERSION;
    return CUDA_SUCCESS;
}

static CUresult describe(CUresult result, bool wants_name, const char **found)
{
    switch (result) {
#define RESULT(name, code, text)                    \
    case code:                                      \
        *found = wants_name ? "CUDA_" #name : text; \
        return CUDA_SUCCESS;
#include "results.def"
#undef RESULT
    }
    *found = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    return describe(result, true, name);
}

CUresult cuGetErrorString(CUresult result, const char **text)
{
    return describe(result, false, text);
}

CUresult check_device(int device)
{
    return device >= 0 && (uint64_t)device < settings.devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_DRIVER);
    *count = (int)settings.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(int *device, int ordinal)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, int device)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    snprintf(name, size > 0 ? (size_t)size : 0, "cudasim (a simulated sm_%d)", (int)settings.architecture);
    return CUDA_SUCCESS;
}

uint32_t most_shared_bytes(void)
{
    return (settings.architecture == 90 ? 227 : settings.architecture == 80 ? 163 : 99) << 10;
}

CUresult cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum { THREADS = 1, SHARED_BYTES = 8, WARP_SIZE = 10, MULTIPROCESSORS = 16, MAJOR = 75, MINOR, MOST_SHARED = 97 };
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    const int attributes[][2] = {{THREADS, MAX_THREADS},
                                 {SHARED_BYTES, DEFAULT_SHARED_BYTES},
                                 {WARP_SIZE, LANES},
                                 {MULTIPROCESSORS, 108},
                                 {MAJOR, (int)settings.architecture / 10},
                                 {MINOR, (int)settings.architecture % 10},
                                 {MOST_SHARED, (int)most_shared_bytes()}};
    for (size_t index = 0; index < COUNT(attributes); index++)
        if (attributes[index][0] == attribute) {
            *value = attributes[index][1];
            return CUDA_SUCCESS;
        }
    return refuse_call(CUDA_ERROR_INVALID_VALUE, "the attribute %d is unknown", attribute);
}
