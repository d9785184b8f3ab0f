/* Runs LAPACK, FFTs and users' custom calls on the host, on copies of their buffers. */
#include <stdlib.h>

#include "backends/cuda/support/call.h"
#include "backends/cuda/support/timer.h"
#include "runtime/clock.h"
#include "runtime/layout.h"

static size_t bytes_of(const KilnBuffer *buffer)
{
    size_t bytes = 0;
    kiln_dense_bytes(buffer->type, buffer->rank, buffer->shape, &bytes);
    return bytes;
}

static void call_function(KilnCudaCall *call, const KilnCustomCall *custom, KilnCustomFunction function,
                          KilnCudaLabel label)
{
    int64_t begin = call->timer ? kiln_nanoseconds() : 0;
    call->common.run.failure = function(custom);
    if (call->timer)
        kiln_cuda_note_host_work(call->timer, label, begin);
}

const char *kiln_cuda_call_on_host(const KilnCustomCall *call, KilnCustomFunction function, const char *label,
                                   int64_t number)
{
    KilnCudaCall *cuda = call->run;
    kiln_cuda_may_wait(&cuda->session, "run a library call on the host");
    if (!kiln_cuda_goes_on(cuda))
        return cuda->common.run.failure;

    int count = call->operand_count + call->result_count;
    KilnBuffer copies[count + 1];
    KilnCustomCall on_host = *call;
    on_host.operands = copies;
    on_host.results = copies + call->operand_count;
    for (int i = 0; i < count; i++) {
        bool is_operand = i < call->operand_count;
        const KilnBuffer *original = is_operand ? &call->operands[i] : &call->results[i - call->operand_count];
        copies[i] = *original;
        copies[i].data = kiln_cuda_allocate_host(&cuda->session, bytes_of(original));
        if (is_operand)
            kiln_cuda_download(cuda, copies[i].data, original->data, bytes_of(original));
    }
    if (kiln_cuda_wait(cuda)) {
        call_function(cuda, &on_host, function, (KilnCudaLabel){label, "kernel", number});
        for (int i = 0; i < call->result_count; i++)
            kiln_cuda_upload(cuda, call->results[i].data, on_host.results[i].data, bytes_of(&call->results[i]));
        kiln_cuda_wait(cuda);
    }
    for (int i = 0; i < count; i++)
        free(copies[i].data);
    return cuda->common.run.failure;
}
