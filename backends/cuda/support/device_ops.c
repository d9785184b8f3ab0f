/* Device memory and timing for programs that do not link CUDA. */
#include "backends/cuda/support/context.h"
#include "backends/cuda/support/entry.h"

static void enter_to_wait(KilnCudaSession *session, int32_t device_id, const KilnCallOptions *options)
{
    kiln_cuda_enter(session, device_id, options);
    kiln_cuda_may_wait(session, "copy, release or time anything");
}

static int wait_and_leave(KilnCudaSession *session)
{
    if (kiln_cuda_ok(session))
        kiln_cuda_synchronise(session);
    return kiln_cuda_leave(session);
}

static int allocate(int32_t device_id, size_t bytes, void **memory, const KilnCallOptions *options)
{
    KilnCudaSession session;
    kiln_cuda_enter(&session, device_id, options);
    *memory = (void *)kiln_cuda_allocate(&session, bytes);
    return kiln_cuda_leave(&session);
}

static int release(int32_t device_id, void *memory, const KilnCallOptions *options)
{
    if (!memory)
        return KILN_OK;
    KilnCudaSession session;
    enter_to_wait(&session, device_id, options);
    KILN_CU(&session, cuStreamSynchronize, session.stream);
    KILN_CU(&session, cuMemFree_v2, (CUdeviceptr)memory);
    return kiln_cuda_leave(&session);
}

static int upload(int32_t device_id, void *memory, const void *host, size_t bytes, const KilnCallOptions *options)
{
    KilnCudaSession session;
    enter_to_wait(&session, device_id, options);
    if (bytes > 0)
        KILN_CU(&session, cuMemcpyHtoDAsync_v2, (CUdeviceptr)memory, host, bytes, session.stream);
    return wait_and_leave(&session);
}

static int download(int32_t device_id, void *host, const void *memory, size_t bytes, const KilnCallOptions *options)
{
    KilnCudaSession session;
    enter_to_wait(&session, device_id, options);
    if (bytes > 0)
        KILN_CU(&session, cuMemcpyDtoHAsync_v2, host, (CUdeviceptr)memory, bytes, session.stream);
    return wait_and_leave(&session);
}

static int wait_for_stream(int32_t device_id, const KilnCallOptions *options)
{
    KilnCudaSession session;
    enter_to_wait(&session, device_id, options);
    return wait_and_leave(&session);
}

static int time_work(int32_t device_id, int (*work)(void *), void *closure, double *seconds,
                     const KilnCallOptions *options)
{
    KilnCudaSession session;
    enter_to_wait(&session, device_id, options);
    CUevent begin = kiln_cuda_create_event(&session, CU_EVENT_DEFAULT);
    CUevent end = kiln_cuda_create_event(&session, CU_EVENT_DEFAULT);
    if (KILN_CU(&session, cuEventRecord, begin, session.stream))
        kiln_cuda_adopt(&session, work(closure));
    KILN_CU(&session, cuEventRecord, end, session.stream);
    KILN_CU(&session, cuEventSynchronize, end);
    float milliseconds = 0;
    KILN_CU(&session, cuEventElapsedTime, &milliseconds, begin, end);
    *seconds = 1e-3 * milliseconds;
    kiln_cuda_destroy_event(&session, begin);
    kiln_cuda_destroy_event(&session, end);
    return kiln_cuda_leave(&session);
}

const KilnDeviceOps kiln_cuda_device_ops = {sizeof(KilnDeviceOps), allocate, release, upload, download,
                                            wait_for_stream,       time_work};
