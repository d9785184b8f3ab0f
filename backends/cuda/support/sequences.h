/* A queue of device work, and the CUDA graphs of the sequences that it has held more than once. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_SEQUENCES_H
#define KILN_BACKENDS_CUDA_SUPPORT_SEQUENCES_H

#include "backends/cuda/support/session.h"

/* The first two bound a lane's graphs to 16,384 nodes, each of which takes some kilobytes of device memory. */
enum {
    KILN_CUDA_MAX_STEPS = 256,
    KILN_CUDA_MAX_GRAPHS = 64,
    KILN_CUDA_QUEUE_BYTES = 64 << 10,
    KILN_CUDA_FEWEST_GRAPH_STEPS = 4, /* Launching a graph costs the host about as much as two or three kernels. */
};

/* What a trace calls some work. */
typedef struct KilnCudaLabel {
    const char *name, *category;
    int64_t kernel;
} KilnCudaLabel;

typedef void (*KilnCudaIssue)(KilnCudaSession *session, const void *operands, CUstream stream);

/* Its operands follow it. Neither has padding, since sequences are compared as bytes. */
typedef struct KilnCudaStep {
    KilnCudaIssue issue;
    KilnCudaLabel label;
    size_t bytes; /* With the operands. */
} KilnCudaStep;

typedef struct KilnCudaQueue {
    int step_count;
    size_t bytes;
    _Alignas(KilnCudaStep) char steps[KILN_CUDA_QUEUE_BYTES];
} KilnCudaQueue;

typedef struct KilnCudaGraph {
    uint64_t hash, last_use;
    size_t bytes;
    char *steps; /* This and the graph are NULL for a sequence that was seen once. */
    CUgraphExec executable;
} KilnCudaGraph;

typedef struct KilnCudaGraphs {
    uint64_t clock;
    KilnCudaGraph entries[KILN_CUDA_MAX_GRAPHS];
} KilnCudaGraphs;

static inline void kiln_cuda_clear_queue(KilnCudaQueue *queue)
{
    queue->step_count = 0;
    queue->bytes = 0;
}

/* The first step for NULL, and NULL after the last. */
static inline const KilnCudaStep *kiln_cuda_next_step(const KilnCudaQueue *queue, const KilnCudaStep *step)
{
    const char *next = step ? (const char *)step + step->bytes : queue->steps;
    return next < queue->steps + queue->bytes ? (const KilnCudaStep *)next : NULL;
}

/* A graph's copies and fills are bound to allocations, where its kernels know only addresses. Such a step therefore
 * holds this number among its operands, which tells memory from what was freed at the same address. */
uint64_t kiln_cuda_allocation_of(KilnCudaSession *session, const void *address);

/* Puts the queue's work on the session's stream as a graph, if it is worth one and was seen before. `own_stream` serves
 * for capturing. False where it has not. */
bool kiln_cuda_replay(KilnCudaSession *session, KilnCudaGraphs *graphs, const KilnCudaQueue *queue,
                      CUstream own_stream);
void kiln_cuda_forget_graphs(KilnCudaSession *session, KilnCudaGraphs *graphs);

#endif
