/* One use of the device by one thread: its context, its stream and the first failure.
 *
 * A failure is reported at once through the options, and stays: later driver calls are skipped. So code reads
 * straight through, and tests only for results that it needs. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_SESSION_H
#define KILN_BACKENDS_CUDA_SUPPORT_SESSION_H

#include "backends/cuda/support/driver.h"

typedef struct KilnCudaSession {
    const KilnCallOptions *options;
    int status;
    CUstream stream;
    bool is_captured; /* The caller is recording the stream into a graph of its own, so nothing may wait for it. */
    struct KilnCudaContext *context;

    /* What leaving must undo. */
    CUdevice device;
    bool is_relaxed, has_retained, has_pushed;
    CUstreamCaptureMode capture_mode;
} KilnCudaSession;

int kiln_cuda_status_of(CUresult result);

/* These return whether the session is still without failure. */
__attribute__((format(printf, 3, 4), cold)) bool kiln_cuda_fail(KilnCudaSession *session, int status,
                                                                const char *format, ...);
bool kiln_cuda_check(KilnCudaSession *session, const char *function, CUresult result);
bool kiln_cuda_check_blas(KilnCudaSession *session, const char *function, cublasStatus_t result);
bool kiln_cuda_adopt(KilnCudaSession *session, int status); /* Of something that has written its own message. */

static inline bool kiln_cuda_ok(const KilnCudaSession *session)
{
    return session->status == KILN_OK;
}

/* These give whether the session is still without failure. As statement expressions, their values may go unused. */
#define KILN_CU(session, function, ...) \
    __extension__({ kiln_cuda_ok(session) && KILN_CU_ANYWAY(session, function, __VA_ARGS__); })
#define KILN_BLAS(session, function, ...) \
    __extension__(                        \
        { kiln_cuda_ok(session) && kiln_cuda_check_blas(session, #function, kiln_cuda.function(__VA_ARGS__)); })
/* Calls the driver even after a failure: for releasing what was acquired. */
#define KILN_CU_ANYWAY(session, function, ...) kiln_cuda_check(session, #function, kiln_cuda.function(__VA_ARGS__))

/* These give 0 after a failure. Host memory is zeroed. */
CUdeviceptr kiln_cuda_allocate(KilnCudaSession *session, size_t bytes);
void *kiln_cuda_allocate_host(KilnCudaSession *session, size_t bytes);
CUevent kiln_cuda_create_event(KilnCudaSession *session, unsigned flags);
/* NULL is ignored. */
void kiln_cuda_destroy_event(KilnCudaSession *session, CUevent event);

/* Waits for the session's stream, even after a failure, since copies of host memory may be under way. */
void kiln_cuda_synchronise(KilnCudaSession *session);
/* Fails where the stream is being captured. `reason` completes "the call must wait for the device to". */
bool kiln_cuda_may_wait(KilnCudaSession *session, const char *reason);

#endif
