/* Where the generated host code of a CUDA library meets its support code.
 *
 * The run's buffers and workspace are device addresses, aligned to 16 bytes. Work is queued in order on the caller's
 * stream, and nothing waits for the device unless it says so. The first failure goes to the run's `failure`; after
 * that these do nothing, and a read gives 0. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_HOST_H
#define KILN_BACKENDS_CUDA_SUPPORT_HOST_H

#include "backends/support/run.h"
#include "runtime/custom_call.h"

typedef struct KilnCudaKernel {
    const char *symbol;
    const char *label; /* For traces. */
    int64_t threads;   /* In a block. */
    int64_t word_count;
    int64_t number; /* For traces: as `kiln inspect` shows it, or 0. */
} KilnCudaKernel;

/* The device side of one function. It is constant data; what the driver makes of it is kept elsewhere. */
typedef struct KilnCudaCode {
    const char *ptx;
    const void *machine_code; /* A cubin aligned to 8 bytes, or NULL. Where the driver refuses it, the PTX serves. */
    int64_t architecture;     /* 80 for sm_80: the oldest that can run it. */
    int64_t kernel_count;
    const KilnCudaKernel *kernels;
    const void *weights; /* Copied once to each context, and shared by the functions that name the same address. */
    int64_t weight_bytes;
} KilnCudaCode;

/* Grids and blocks have one dimension, shared memory is static, and each parameter of a kernel is 8 bytes wide.
 * No blocks is no launch. */
void kiln_cuda_launch(KilnRun *run, int64_t kernel, int64_t blocks, const int64_t *words);
void kiln_cuda_copy(KilnRun *run, void *to, const void *from, int64_t bytes);

/* Ends one sequence of work and begins the next. A sequence that is word for word like an earlier one replays as a
 * CUDA graph, as does the one that ends the call. Between the two, the 4 bytes at `cell`, if not NULL, become `value`:
 * that is how a long loop tells its kernels where it stands without changing their parameters. */
void kiln_cuda_next_sequence(KilnRun *run, void *cell, int64_t value);

/* Waits for the device. Up to 8 bytes, extended with zeros. */
int64_t kiln_cuda_read(KilnRun *run, const void *address, int64_t bytes);

/* Waits for the device, and runs a function on host copies of the call's buffers. Its `config` and `integers` are in
 * host memory already. Returns what the function returns, or the run's failure. `label` and `number` are for traces. */
const char *kiln_cuda_call_on_host(const KilnCustomCall *call, KilnCustomFunction function, const char *label,
                                   int64_t number);

/* Strides count elements. One of `row` and `column` is 1, and the other at least the length that it steps over. */
typedef struct KilnCudaMatrix {
    void *data;
    int64_t batch, row, column;
} KilnCudaMatrix;

/* c = a b, or c += a b, at the full precision of the type. Any size may be 0 or exceed 32 bits. */
typedef struct KilnCudaProduct {
    int64_t type; /* KILN_TYPE_F32 or KILN_TYPE_F64. */
    int64_t batches, rows, columns, depth;
    int64_t accumulates;
    KilnCudaMatrix a, b, c;
    const char *label; /* With `number`, as in KilnCudaKernel. May be NULL. */
    int64_t number;
} KilnCudaProduct;

/* Through cuBLAS, which is opened at the first product. */
void kiln_cuda_multiply(KilnRun *run, const KilnCudaProduct *product);

#endif
