#include "backends/cuda/support/lane.h"

#include <stdlib.h>

#include "backends/cuda/support/context.h"

/* With so many whose work is unfinished, a call on yet another stream queues behind one instead of adding more. */
enum { MAX_BUSY_LANES = 8 };

static KilnCudaLane *add_lane(KilnCudaSession *session)
{
    KilnCudaLane *lane = kiln_cuda_allocate_host(session, sizeof *lane);
    if (!lane)
        return NULL;
    lane->done = kiln_cuda_create_event(session, CU_EVENT_DISABLE_TIMING);
    CUstream stream;
    if (!KILN_CU(session, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) {
        kiln_cuda_destroy_lanes(&(KilnCudaSession){0}, lane);
        return NULL;
    }
    lane->own_stream = stream;
    lane->next = session->context->lanes;
    return session->context->lanes = lane;
}

/* The stream's last lane comes first: it costs no waiting, and has the graphs for that stream's arrays. */
static KilnCudaLane *choose_lane(KilnCudaSession *session)
{
    for (KilnCudaLane *lane = session->context->lanes; lane; lane = lane->next)
        if (!lane->is_lent && (lane->last_stream == session->stream || session->is_captured))
            return lane;
    int busy_count = 0;
    for (KilnCudaLane *lane = session->context->lanes; lane; lane = lane->next) {
        if (lane->is_lent)
            continue;
        CUresult result = kiln_cuda.cuEventQuery(lane->done);
        if (result != CUDA_ERROR_NOT_READY)
            return kiln_cuda_check(session, "cuEventQuery", result) ? lane : NULL;
        if (++busy_count == MAX_BUSY_LANES)
            return lane;
    }
    return add_lane(session);
}

KilnCudaLane *kiln_cuda_borrow_lane(KilnCudaSession *session)
{
    if (!kiln_cuda_ok(session))
        return NULL;
    pthread_mutex_lock(&session->context->lock);
    KilnCudaLane *lane = choose_lane(session);
    if (lane)
        lane->is_lent = true;
    pthread_mutex_unlock(&session->context->lock);
    /* Even where the handle is the same: it may stand for each thread's own stream, or have been used anew. */
    if (lane && !session->is_captured)
        KILN_CU(session, cuStreamWaitEvent, session->stream, lane->done, 0);
    return lane;
}

void kiln_cuda_return_lane(KilnCudaSession *session, KilnCudaLane *lane)
{
    for (int use = 0; use < lane->block_count; use++) {
        KilnCudaBlock *block = &lane->blocks[use];
        if (block->captured)
            KILN_CU_ANYWAY(session, cuMemFreeAsync, block->captured, session->stream);
        block->captured = 0;
    }
    if (!session->is_captured) {
        /* Where the event may not cover the work, the work has to end now. */
        if (!KILN_CU(session, cuEventRecord, lane->done, session->stream))
            kiln_cuda_synchronise(session);
        lane->last_stream = session->stream;
    }
    kiln_cuda_clear_queue(&lane->queue);
    pthread_mutex_lock(&session->context->lock);
    lane->is_lent = false;
    pthread_mutex_unlock(&session->context->lock);
}

static void grow(KilnCudaSession *session, KilnCudaLane *lane, KilnCudaBlock *block, size_t bytes)
{
    if (block->memory &&
        !(KILN_CU(session, cuEventSynchronize, lane->done) && KILN_CU(session, cuMemFree_v2, block->memory)))
        return;
    block->memory = kiln_cuda_allocate(session, bytes);
    block->bytes = block->memory ? bytes : 0;
}

static bool add_blocks(KilnCudaSession *session, KilnCudaLane *lane, int count)
{
    KilnCudaBlock *blocks = kiln_cuda_allocate_host(session, (size_t)count * sizeof *blocks);
    if (!blocks)
        return false;
    for (int use = 0; use < lane->block_count; use++)
        blocks[use] = lane->blocks[use];
    free(lane->blocks);
    lane->blocks = blocks;
    lane->block_count = count;
    return true;
}

char *kiln_cuda_lane_memory(KilnCudaSession *session, KilnCudaLane *lane, int use, size_t bytes)
{
    if (use >= lane->block_count && !add_blocks(session, lane, 2 * (use + 1)))
        return NULL;
    KilnCudaBlock *block = &lane->blocks[use];
    if (!session->is_captured) {
        if (block->bytes < bytes)
            grow(session, lane, block, bytes);
        return (char *)block->memory;
    }
    /* The caller's graph may run at any time, beside other calls, so it gets memory of its own. */
    CUdeviceptr memory;
    if (!block->captured && bytes > 0 && KILN_CU(session, cuMemAllocAsync, &memory, bytes, session->stream))
        block->captured = memory;
    return (char *)block->captured;
}

void kiln_cuda_destroy_lanes(KilnCudaSession *session, KilnCudaLane *first)
{
    for (KilnCudaLane *lane = first, *next; lane; lane = next) {
        next = lane->next;
        if (lane->done) {
            KILN_CU(session, cuEventSynchronize, lane->done);
            KILN_CU(session, cuEventDestroy_v2, lane->done);
        }
        kiln_cuda_forget_graphs(session, &lane->graphs);
        if (lane->blas)
            KILN_BLAS(session, cublasDestroy_v2, lane->blas);
        for (int use = 0; use < lane->block_count; use++)
            if (lane->blocks[use].memory)
                KILN_CU(session, cuMemFree_v2, lane->blocks[use].memory);
        if (lane->own_stream)
            KILN_CU(session, cuStreamDestroy_v2, lane->own_stream);
        free(lane->blocks);
        free(lane);
    }
}
