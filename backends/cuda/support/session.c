#include "backends/cuda/support/session.h"

#include <stdlib.h>

#include "runtime/options.h"

bool kiln_cuda_fail(KilnCudaSession *session, int status, const char *format, ...)
{
    if (!kiln_cuda_ok(session))
        return false;
    va_list values;
    va_start(values, format);
    session->status = kiln_report_values(session->options, status, format, values);
    va_end(values);
    return false;
}

int kiln_cuda_status_of(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return KILN_NO_MEMORY;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return KILN_NO_DEVICE;
    default:
        return KILN_DEVICE_FAILED;
    }
}

bool kiln_cuda_check(KilnCudaSession *session, const char *function, CUresult result)
{
    if (result != CUDA_SUCCESS && kiln_cuda_ok(session))
        kiln_cuda_fail(session, kiln_cuda_status_of(result), "%s failed with %s", function,
                       kiln_cuda_error_name(result));
    return kiln_cuda_ok(session);
}

bool kiln_cuda_check_blas(KilnCudaSession *session, const char *function, cublasStatus_t result)
{
    if (result != CUBLAS_STATUS_SUCCESS)
        kiln_cuda_fail(session, result == CUBLAS_STATUS_ALLOC_FAILED ? KILN_NO_MEMORY : KILN_DEVICE_FAILED,
                       "%s failed with the cuBLAS status %u", function, result);
    return kiln_cuda_ok(session);
}

bool kiln_cuda_adopt(KilnCudaSession *session, int status)
{
    if (kiln_cuda_ok(session))
        session->status = status;
    return kiln_cuda_ok(session);
}

CUdeviceptr kiln_cuda_allocate(KilnCudaSession *session, size_t bytes)
{
    if (bytes == 0 || !kiln_cuda_ok(session))
        return 0;
    CUdeviceptr memory;
    CUresult result = kiln_cuda.cuMemAlloc_v2(&memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        kiln_cuda_fail(session, KILN_NO_MEMORY, "cannot allocate %zu bytes of device memory", bytes);
    return kiln_cuda_check(session, "cuMemAlloc", result) ? memory : 0;
}

void *kiln_cuda_allocate_host(KilnCudaSession *session, size_t bytes)
{
    void *memory = kiln_cuda_ok(session) ? calloc(1, bytes ? bytes : 1) : NULL;
    if (!memory)
        kiln_cuda_fail(session, KILN_NO_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
    return memory;
}

CUevent kiln_cuda_create_event(KilnCudaSession *session, unsigned flags)
{
    CUevent event;
    return KILN_CU(session, cuEventCreate, &event, flags) ? event : NULL;
}

void kiln_cuda_destroy_event(KilnCudaSession *session, CUevent event)
{
    if (event)
        KILN_CU_ANYWAY(session, cuEventDestroy_v2, event);
}

/* Where a second wait fails too, the context is lost and does no more work. */
void kiln_cuda_synchronise(KilnCudaSession *session)
{
    CUresult result = kiln_cuda.cuStreamSynchronize(session->stream);
    kiln_cuda_check(session, "cuStreamSynchronize", result);
    if (result != CUDA_SUCCESS)
        KILN_CU_ANYWAY(session, cuStreamSynchronize, session->stream);
}

bool kiln_cuda_may_wait(KilnCudaSession *session, const char *reason)
{
    if (session->is_captured)
        kiln_cuda_fail(session, KILN_BAD_ARGUMENT,
                       "the stream is being captured, but the call must wait for the device to %s", reason);
    return kiln_cuda_ok(session);
}
