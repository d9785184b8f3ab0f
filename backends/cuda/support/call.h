/* One call of a CUDA function, and the ways to give its stream work. Each does nothing after a failure. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_CALL_H
#define KILN_BACKENDS_CUDA_SUPPORT_CALL_H

#include "backends/cuda/support/lane.h"
#include "backends/cuda/support/module.h"
#include "backends/support/entry.h"

/* What stands behind the KilnRun that generated code is given. */
typedef struct KilnCudaCall {
    KilnCall common;
    KilnCudaSession session;
    KilnCudaLane *lane;
    const KilnCudaModule *module;
    struct KilnCudaTimer *timer; /* NULL unless the call is traced. */
} KilnCudaCall;

/* Shows the session's failure to generated code, which leaves its loops. Returns whether the run may go on. */
bool kiln_cuda_goes_on(KilnCudaCall *call);

/* Gives room for the operands of a new step, a whole number of words; NULL after a failure. */
void *kiln_cuda_enqueue(KilnCudaCall *call, KilnCudaIssue issue, KilnCudaLabel label, size_t operand_bytes);
void kiln_cuda_enqueue_launch(KilnCudaCall *call, const KilnCudaModule *module, int64_t kernel, int64_t blocks,
                              const int64_t *words);
/* Ends the sequence, and hands it to the driver. */
void kiln_cuda_flush(KilnCudaCall *call);

/* The host memory is in use until the next wait. */
void kiln_cuda_upload(KilnCudaCall *call, void *to, const void *host, size_t bytes);
void kiln_cuda_download(KilnCudaCall *call, void *host, const void *from, size_t bytes);
/* Even after a failure, since copies may be under way. */
bool kiln_cuda_wait(KilnCudaCall *call);

/* Queues a copy of a device tensor with any strides to dense device memory that it does not overlap. */
void kiln_cuda_pack(KilnCudaCall *call, const KilnTensor *tensor, void *to);

#endif
