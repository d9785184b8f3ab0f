/* What one call at a time has to itself within a context: device memory, a queue, graphs and a cuBLAS handle.
 *
 * A call returns its lane while its work is still under way. Each call's work waits on the device for that of the
 * lane's last call, so calls on different streams never meet in its memory. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_LANE_H
#define KILN_BACKENDS_CUDA_SUPPORT_LANE_H

#include "backends/cuda/support/sequences.h"

/* The uses of memory. Each array has its own from the last on, so that a memory checker sees where it ends. */
enum { KILN_CUDA_FOR_WORKSPACE, KILN_CUDA_FOR_BLAS, KILN_CUDA_FOR_ARRAYS };

typedef struct KilnCudaBlock {
    CUdeviceptr memory;
    size_t bytes;
    CUdeviceptr captured; /* Stands in for `memory` in the graph that the caller is capturing. */
} KilnCudaBlock;

typedef struct KilnCudaLane {
    struct KilnCudaLane *next;
    bool is_lent;
    CUstream last_stream;
    CUevent done;        /* Follows the work of its last call. */
    CUstream own_stream; /* For loading weights and for capturing. */
    int block_count;
    KilnCudaBlock *blocks; /* By use. */
    cublasHandle_t blas;
    KilnCudaQueue queue;
    KilnCudaGraphs graphs;
} KilnCudaLane;

/* NULL on failure. */
KilnCudaLane *kiln_cuda_borrow_lane(KilnCudaSession *session);
void kiln_cuda_return_lane(KilnCudaSession *session, KilnCudaLane *lane);

/* Device memory for the rest of the call, aligned to 256 bytes. A call asks for one size for each use. */
char *kiln_cuda_lane_memory(KilnCudaSession *session, KilnCudaLane *lane, int use, size_t bytes);

/* Waits for their work first. */
void kiln_cuda_destroy_lanes(KilnCudaSession *session, KilnCudaLane *first);

#endif
