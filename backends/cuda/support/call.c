/* Launches, copies and reads: queued, so that a whole sequence is known before the driver sees any of it. */
#include "backends/cuda/support/call.h"

#include <inttypes.h>
#include <string.h>

#include "backends/cuda/support/timer.h"

typedef struct Launch {
    CUfunction function;
    int64_t blocks, threads, word_count;
    int64_t words[];
} Launch;

typedef struct Copy {
    void *to;
    const void *from;
    size_t bytes;
    uint64_t allocations[2]; /* Of a copy that is queued. */
} Copy;

static void issue_launch(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const Launch *launch = operands;
    void *parameters[launch->word_count + 1];
    for (int64_t i = 0; i < launch->word_count; i++)
        parameters[i] = (void *)&launch->words[i];
    KILN_CU(session, cuLaunchKernel, launch->function, (unsigned)launch->blocks, 1, 1, (unsigned)launch->threads, 1, 1,
            0, stream, parameters, NULL);
}

static void issue_copy(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const Copy *copy = operands;
    KILN_CU(session, cuMemcpyDtoDAsync_v2, (CUdeviceptr)copy->to, (CUdeviceptr)copy->from, copy->bytes, stream);
}

static void issue_upload(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const Copy *copy = operands;
    KILN_CU(session, cuMemcpyHtoDAsync_v2, (CUdeviceptr)copy->to, copy->from, copy->bytes, stream);
}

static void issue_download(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const Copy *copy = operands;
    KILN_CU(session, cuMemcpyDtoHAsync_v2, copy->to, (CUdeviceptr)copy->from, copy->bytes, stream);
}

bool kiln_cuda_goes_on(KilnCudaCall *call)
{
    KilnRun *run = &call->common.run;
    if (!run->failure && !kiln_cuda_ok(&call->session))
        run->failure = kiln_status_text(call->session.status);
    return !run->failure;
}

static void issue_now(KilnCudaCall *call, KilnCudaIssue issue, KilnCudaLabel label, const void *operands)
{
    if (call->timer)
        kiln_cuda_issue_timed(call->timer, issue, label, operands);
    else
        issue(&call->session, operands, call->session.stream);
}

void kiln_cuda_flush(KilnCudaCall *call)
{
    KilnCudaLane *lane = call->lane;
    if (!kiln_cuda_goes_on(call))
        return;
    if (call->timer || !kiln_cuda_replay(&call->session, &lane->graphs, &lane->queue, lane->own_stream))
        for (const KilnCudaStep *step = NULL; (step = kiln_cuda_next_step(&lane->queue, step));)
            issue_now(call, step->issue, step->label, step + 1);
    kiln_cuda_clear_queue(&lane->queue);
}

void *kiln_cuda_enqueue(KilnCudaCall *call, KilnCudaIssue issue, KilnCudaLabel label, size_t operand_bytes)
{
    KilnCudaQueue *queue = &call->lane->queue;
    size_t bytes = sizeof(KilnCudaStep) + operand_bytes;
    if (bytes > sizeof queue->steps)
        kiln_cuda_fail(&call->session, KILN_DEVICE_FAILED, "%s has more parameters than a device takes", label.name);
    if (queue->step_count == KILN_CUDA_MAX_STEPS || queue->bytes + bytes > sizeof queue->steps)
        kiln_cuda_flush(call);
    if (!kiln_cuda_goes_on(call))
        return NULL;
    KilnCudaStep *step = (KilnCudaStep *)(queue->steps + queue->bytes);
    *step = (KilnCudaStep){issue, label, bytes};
    queue->step_count++;
    queue->bytes += bytes;
    return step + 1;
}

void kiln_cuda_enqueue_launch(KilnCudaCall *call, const KilnCudaModule *module, int64_t kernel, int64_t blocks,
                              const int64_t *words)
{
    const KilnCudaKernel *info = &module->code->kernels[kernel];
    KilnCudaLabel label = {info->label ? info->label : info->symbol, "kernel", info->number};
    if (blocks <= 0)
        return;
    if (blocks > INT32_MAX)
        kiln_cuda_fail(&call->session, KILN_BAD_SIZES, "%s needs %" PRId64 " blocks, which is more than a grid has",
                       label.name, blocks);
    size_t word_bytes = (size_t)info->word_count * sizeof *words;
    Launch *launch = kiln_cuda_enqueue(call, issue_launch, label, sizeof *launch + word_bytes);
    if (!launch)
        return;
    *launch = (Launch){module->functions[kernel], blocks, info->threads, info->word_count};
    if (word_bytes)
        memcpy(launch->words, words, word_bytes);
}

void kiln_cuda_launch(KilnRun *run, int64_t kernel, int64_t blocks, const int64_t *words)
{
    KilnCudaCall *call = (KilnCudaCall *)run;
    kiln_cuda_enqueue_launch(call, call->module, kernel, blocks, words);
}

void kiln_cuda_copy(KilnRun *run, void *to, const void *from, int64_t bytes)
{
    if (to == from || bytes <= 0)
        return;
    KilnCudaCall *call = (KilnCudaCall *)run;
    KilnCudaLabel label = {"copy on the device", "copy", 0};
    Copy *copy = kiln_cuda_enqueue(call, issue_copy, label, sizeof *copy);
    if (!copy)
        return;
    *copy = (Copy){to, from, .bytes = (size_t)bytes};
    copy->allocations[0] = kiln_cuda_allocation_of(&call->session, to);
    copy->allocations[1] = kiln_cuda_allocation_of(&call->session, from);
}

void kiln_cuda_next_sequence(KilnRun *run, void *cell, int64_t value)
{
    KilnCudaCall *call = (KilnCudaCall *)run;
    kiln_cuda_flush(call);
    if (cell && !run->failure)
        KILN_CU(&call->session, cuMemsetD32Async, (CUdeviceptr)cell, (unsigned)value, 1, call->session.stream);
    kiln_cuda_goes_on(call);
}

static void transfer(KilnCudaCall *call, KilnCudaIssue issue, const char *name, Copy copy)
{
    kiln_cuda_flush(call);
    if (copy.bytes > 0 && kiln_cuda_goes_on(call))
        issue_now(call, issue, (KilnCudaLabel){name, "copy", 0}, &copy);
}

void kiln_cuda_upload(KilnCudaCall *call, void *to, const void *host, size_t bytes)
{
    transfer(call, issue_upload, "copy to the device", (Copy){to, host, .bytes = bytes});
}

void kiln_cuda_download(KilnCudaCall *call, void *host, const void *from, size_t bytes)
{
    transfer(call, issue_download, "copy to the host", (Copy){host, from, .bytes = bytes});
}

bool kiln_cuda_wait(KilnCudaCall *call)
{
    kiln_cuda_flush(call);
    kiln_cuda_synchronise(&call->session);
    return kiln_cuda_goes_on(call);
}

int64_t kiln_cuda_read(KilnRun *run, const void *address, int64_t bytes)
{
    KilnCudaCall *call = (KilnCudaCall *)run;
    kiln_cuda_may_wait(&call->session, "read a condition or a size");
    if (!kiln_cuda_goes_on(call))
        return 0;
    int64_t value = 0; /* Kiln's targets are little-endian. */
    kiln_cuda_download(call, &value, address, (size_t)bytes);
    return kiln_cuda_wait(call) ? value : 0;
}
