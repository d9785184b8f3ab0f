#include "backends/cuda/support/context.h"

#include <stdlib.h>

#include "backends/cuda/support/lane.h"
#include "backends/cuda/support/module.h"
#include "runtime/options.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KilnCudaContext *contexts;

static unsigned long long id_of(KilnCudaSession *session, CUcontext handle)
{
    unsigned long long id = 0;
    if (kiln_cuda.cuCtxGetId)
        KILN_CU(session, cuCtxGetId, handle, &id);
    return id;
}

static void push(KilnCudaSession *session, CUcontext handle)
{
    session->has_pushed = KILN_CU(session, cuCtxPushCurrent_v2, handle);
}

/* A context that the program made itself may have been destroyed, unless it is current. What the library made in it
 * then goes with it, and a session that has failed frees only host memory. */
static void destroy_context(KilnCudaContext *context)
{
    KilnCudaSession session = {.device = context->device, .has_retained = context->is_primary};
    CUcontext current = NULL;
    KILN_CU(&session, cuCtxGetCurrent, &current);
    if ((!context->is_primary && current != context->handle) || id_of(&session, context->handle) != context->id)
        kiln_cuda_adopt(&session, KILN_NO_DEVICE);
    push(&session, context->handle);
    kiln_cuda_destroy_lanes(&session, context->lanes);
    kiln_cuda_destroy_modules(&session, context->modules);
    kiln_cuda_leave(&session);
    free(context);
}

static void unload(void)
{
    for (KilnCudaContext *next; contexts; contexts = next) {
        next = contexts->next;
        destroy_context(contexts);
    }
}

/* Retaining a primary context that is not active would create it. */
static bool retain_if_primary(KilnCudaSession *session, CUcontext handle)
{
    unsigned flags;
    int is_active = 0;
    CUcontext primary;
    KILN_CU(session, cuDevicePrimaryCtxGetState, session->device, &flags, &is_active);
    if (!is_active || !KILN_CU(session, cuDevicePrimaryCtxRetain, &primary, session->device))
        return false;
    if (primary != handle)
        KILN_CU(session, cuDevicePrimaryCtxRelease_v2, session->device);
    return primary == handle;
}

static KilnCudaContext *add_context(KilnCudaSession *session, CUcontext handle, unsigned long long id)
{
    int major = 0, minor = 0;
    KILN_CU(session, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, session->device);
    KILN_CU(session, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, session->device);
    KilnCudaContext *context = kiln_cuda_allocate_host(session, sizeof *context);
    if (!context)
        return NULL;
    bool is_primary = retain_if_primary(session, handle);
    if (!kiln_cuda_ok(session)) {
        free(context);
        return NULL;
    }
    *context = (KilnCudaContext){
        contexts, handle, id, session->device, 10 * major + minor, is_primary, .lock = PTHREAD_MUTEX_INITIALIZER};
    return contexts = context;
}

static void join_context(KilnCudaSession *session, CUcontext handle)
{
    unsigned long long id = id_of(session, handle);
    if (!kiln_cuda_ok(session))
        return;
    pthread_mutex_lock(&lock);
    KilnCudaContext *context = contexts;
    while (context && (context->handle != handle || context->id != id))
        context = context->next;
    session->context = context ? context : add_context(session, handle, id);
    pthread_mutex_unlock(&lock);
}

static CUcontext make_current(KilnCudaSession *session, int device_id)
{
    CUcontext handle = NULL;
    KILN_CU(session, cuCtxGetCurrent, &handle);
    if (handle)
        KILN_CU(session, cuCtxGetDevice, &session->device);
    if (handle && device_id == KILN_CUDA_ANY_DEVICE)
        return handle;
    CUdevice wanted = 0;
    KILN_CU(session, cuDeviceGet, &wanted, device_id == KILN_CUDA_ANY_DEVICE ? 0 : device_id);
    if (handle && session->device == wanted)
        return handle;
    session->device = wanted;
    session->has_retained = KILN_CU(session, cuDevicePrimaryCtxRetain, &handle, wanted);
    push(session, handle);
    return handle;
}

bool kiln_cuda_enter(KilnCudaSession *session, int device_id, const KilnCallOptions *options)
{
    *session = (KilnCudaSession){options, kiln_cuda_open_driver(unload, options), KILN_OPTION(options, stream),
                                 .capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    join_context(session, make_current(session, device_id));
    /* Otherwise the library's own allocations would spoil a capture, even one on another thread. */
    session->is_relaxed = KILN_CU(session, cuThreadExchangeStreamCaptureMode, &session->capture_mode);
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    KILN_CU(session, cuStreamIsCapturing, session->stream, &capture);
    session->is_captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return kiln_cuda_ok(session);
}

int kiln_cuda_leave(KilnCudaSession *session)
{
    CUcontext popped;
    if (session->is_relaxed)
        KILN_CU_ANYWAY(session, cuThreadExchangeStreamCaptureMode, &session->capture_mode);
    if (session->has_pushed)
        KILN_CU_ANYWAY(session, cuCtxPopCurrent_v2, &popped);
    if (session->has_retained)
        KILN_CU_ANYWAY(session, cuDevicePrimaryCtxRelease_v2, session->device);
    return session->status;
}
