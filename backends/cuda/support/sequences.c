#include "backends/cuda/support/sequences.h"

#include <stdlib.h>
#include <string.h>

uint64_t kiln_cuda_allocation_of(KilnCudaSession *session, const void *address)
{
    if (session->is_captured || !kiln_cuda_ok(session))
        return 0;
    unsigned long long id;
    CUresult result = kiln_cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, (CUdeviceptr)address);
    if (result == CUDA_ERROR_INVALID_VALUE) /* The step itself fails if the address is bad. */
        return 0;
    return kiln_cuda_check(session, "cuPointerGetAttribute", result) ? id : 0;
}

static uint64_t hash_of(const KilnCudaQueue *queue)
{
    uint64_t hash = queue->bytes;
    for (size_t at = 0; at < queue->bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, queue->steps + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15); /* 2^64 over the golden ratio. */
        hash ^= hash >> 32;
    }
    return hash;
}

/* A graph that is under way ends before the driver frees it. */
static void forget(KilnCudaSession *session, KilnCudaGraph *graph)
{
    if (graph->executable)
        KILN_CU(session, cuGraphExecDestroy, graph->executable);
    free(graph->steps);
    *graph = (KilnCudaGraph){0};
}

/* Gives the sequence's entry. A new sequence takes the one that was used longest ago, and gives NULL. */
static KilnCudaGraph *recall(KilnCudaSession *session, KilnCudaGraphs *graphs, const KilnCudaQueue *queue)
{
    uint64_t hash = hash_of(queue), now = ++graphs->clock;
    KilnCudaGraph *oldest = graphs->entries;
    for (KilnCudaGraph *graph = graphs->entries; graph < graphs->entries + KILN_CUDA_MAX_GRAPHS; graph++) {
        if (graph->hash == hash && graph->bytes == queue->bytes &&
            (!graph->steps || memcmp(graph->steps, queue->steps, queue->bytes) == 0)) {
            graph->last_use = now;
            return graph;
        }
        if (graph->last_use < oldest->last_use)
            oldest = graph;
    }
    forget(session, oldest);
    *oldest = (KilnCudaGraph){hash, now, .bytes = queue->bytes};
    return NULL;
}

/* Another thread spoils a capture by waiting for the whole context. That is no failure, and gives NULL. */
static CUgraph capture(KilnCudaSession *session, const KilnCudaQueue *queue, CUstream stream)
{
    if (!KILN_CU(session, cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return NULL;
    for (const KilnCudaStep *step = NULL; (step = kiln_cuda_next_step(queue, step));)
        step->issue(session, step + 1, stream);
    CUgraph graph;
    CUresult result = kiln_cuda.cuStreamEndCapture(stream, &graph);
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        session->status = KILN_OK;
    else
        kiln_cuda_check(session, "cuStreamEndCapture", result);
    return result == CUDA_SUCCESS ? graph : NULL;
}

static void instantiate(KilnCudaSession *session, KilnCudaGraph *entry, const KilnCudaQueue *queue, CUstream stream)
{
    CUgraph graph = capture(session, queue, stream);
    if (!graph)
        return;
    char *steps = kiln_cuda_allocate_host(session, queue->bytes);
    CUgraphExec executable;
    if (steps && KILN_CU(session, cuGraphInstantiateWithFlags, &executable, graph, 0)) {
        entry->executable = executable;
        entry->steps = memcpy(steps, queue->steps, queue->bytes);
    } else {
        free(steps);
    }
    KILN_CU_ANYWAY(session, cuGraphDestroy, graph);
}

bool kiln_cuda_replay(KilnCudaSession *session, KilnCudaGraphs *graphs, const KilnCudaQueue *queue, CUstream own_stream)
{
    if (queue->step_count < KILN_CUDA_FEWEST_GRAPH_STEPS || session->is_captured)
        return false;
    KilnCudaGraph *graph = recall(session, graphs, queue);
    if (graph && !graph->executable)
        instantiate(session, graph, queue, own_stream);
    return graph && graph->executable && KILN_CU(session, cuGraphLaunch, graph->executable, session->stream);
}

void kiln_cuda_forget_graphs(KilnCudaSession *session, KilnCudaGraphs *graphs)
{
    for (int i = 0; i < KILN_CUDA_MAX_GRAPHS; i++)
        forget(session, &graphs->entries[i]);
}
