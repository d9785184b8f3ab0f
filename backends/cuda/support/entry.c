/* The way into a CUDA function. An array that generated code cannot use where it lies is staged: it gets a block of
 * the lane's memory, and is copied in before the program or out after it. */
#include "backends/cuda/support/entry.h"

#include "backends/cuda/support/call.h"
#include "backends/cuda/support/context.h"
#include "backends/cuda/support/timer.h"
#include "backends/support/sizes.h"
#include "runtime/layout.h"
#include "runtime/options.h"

enum { BUFFER_ALIGNMENT = 16 }; /* Generated code assumes it. */

/* An argument or a result. */
typedef struct Array {
    const KilnTensorLayout *layout;
    size_t bytes; /* 0 for a result that stays a view. */
    int32_t device, device_id;
    bool may_have_gaps, is_staged;
} Array;

typedef struct Call {
    KilnCudaCall cuda;
    const KilnRequest *request;
    int argument_count, array_count;
    Array *arrays;
    void **buffers; /* As generated code knows them. */
    bool has_host_arrays;
} Call;

static bool has_gaps(const KilnRequest *request, int argument)
{
    return request->arguments && !request->entry->info.arguments[argument]->strided &&
           !kiln_is_dense(&request->arguments[argument]);
}

/* A view lies in the caller's own memory, so it must be wanted on the same side of the bus. */
static bool can_be_view(const KilnRequest *request, int result)
{
    const KilnTensorInfo *info = request->entry->info.results[result];
    int device = request->results[result].device;
    if (info->view == KILN_VIEW_OF_ARGUMENT)
        return request->arguments[info->view_base].device == device && !has_gaps(request, info->view_base);
    return device == (info->view == KILN_VIEW_OF_RESULT ? request->results[info->view_base].device : KILN_DEVICE_CUDA);
}

static Array describe_argument(const KilnRequest *request, int index)
{
    const KilnTensorLayout *layout = kiln_argument_layout(request->entry, index);
    const KilnTensor *tensor = request->arguments ? &request->arguments[index] : NULL;
    int64_t bytes = kiln_quantity(layout->bytes, request->values);
    if (layout->info.strided)
        bytes = request->values[layout->first_symbol + layout->info.rank + 1] *
                kiln_data_type_info(layout->info.type)->bytes;
    return (Array){layout, (size_t)bytes, tensor ? tensor->device : KILN_DEVICE_CUDA, tensor ? tensor->device_id : 0,
                   .may_have_gaps = has_gaps(request, index)};
}

/* A result that is cut short along an inner axis cannot be packed in place by many threads at once. */
static Array describe_result(const KilnRequest *request, int index)
{
    const KilnTensorLayout *layout = kiln_result_layout(request->entry, index);
    const KilnResultSlot *slot = &request->results[index];
    int64_t bytes = request->is_view[index] ? 0 : kiln_quantity(layout->bytes, request->values);
    Array array = {layout, (size_t)bytes, slot->device, .device_id = slot->device_id};
    for (int axis = 1; axis < layout->info.rank; axis++)
        array.may_have_gaps |= layout->info.axes[axis].bounded && !kiln_accepts_view(slot);
    return array;
}

/* Gives the device that the descriptors name, if they name one. */
static int check_arrays(Call *call, int *device_id)
{
    const KilnCallOptions *options = call->request->options;
    for (int i = 0; call->request->arguments && i < call->array_count; i++) {
        const Array *array = &call->arrays[i];
        const char *name = array->layout->info.name;
        if (array->device == KILN_DEVICE_CPU) {
            if (i < call->argument_count && array->may_have_gaps)
                return kiln_report(options, KILN_BAD_ARGUMENT, KILN_NOT_DENSE, name, name);
            call->has_host_arrays |= array->bytes > 0;
            continue;
        }
        if (array->device != KILN_DEVICE_CUDA || array->device_id < 0)
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s must be in host memory or on a CUDA device", name);
        if (*device_id != KILN_CUDA_ANY_DEVICE && *device_id != array->device_id)
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s is on device %d, but an earlier array is on device %d",
                               name, array->device_id, *device_id);
        *device_id = array->device_id;
    }
    return KILN_OK;
}

/* A kernel that touched plain host memory, or that of a device which is not its peer, would ruin the whole context.
 * Memory that a graph under capture allocates does not exist yet, so then there is no telling. */
static void check_pointer(KilnCudaSession *session, const void *pointer, const char *name, int status)
{
    if (session->is_captured || !kiln_cuda_ok(session))
        return;
    CUdeviceptr seen;
    CUresult result = kiln_cuda.cuPointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (CUdeviceptr)pointer);
    if (result == CUDA_ERROR_INVALID_VALUE)
        kiln_cuda_fail(session, status, "%s must be in the memory of device %d", name, session->device);
    kiln_cuda_check(session, "cuPointerGetAttribute", result);
}

static void check_pointers(Call *call)
{
    const KilnRequest *request = call->request;
    KilnCudaSession *session = &call->cuda.session;
    for (int i = 0; i < call->array_count; i++)
        if (call->arrays[i].device == KILN_DEVICE_CUDA && call->arrays[i].bytes > 0)
            check_pointer(session, request->buffers[i], call->arrays[i].layout->info.name, KILN_BAD_ARGUMENT);
    if (KILN_OPTION(request->options, workspace) && request->workspace_bytes > 0)
        check_pointer(session, request->options->workspace, "the workspace", KILN_BAD_WORKSPACE);
    if (call->has_host_arrays)
        kiln_cuda_may_wait(session, "copy host arrays");
}

/* Where both a donor and its result are staged, the update happens in place. */
static void place_array(Call *call, int index)
{
    Array *array = &call->arrays[index];
    void *original = array->bytes > 0 ? call->request->buffers[index] : NULL;
    array->is_staged = original && (array->device == KILN_DEVICE_CPU || array->may_have_gaps ||
                                    (uintptr_t)original % BUFFER_ALIGNMENT != 0);
    int donor = array->layout->info.donor;
    if (!array->is_staged)
        call->buffers[index] = original;
    else if (donor >= 0 && call->arrays[donor].is_staged && call->arrays[donor].bytes == array->bytes)
        call->buffers[index] = call->buffers[donor];
    else
        call->buffers[index] =
            kiln_cuda_lane_memory(&call->cuda.session, call->cuda.lane, KILN_CUDA_FOR_ARRAYS + index, array->bytes);
}

/* Returns the workspace. */
static char *place_buffers(Call *call)
{
    const KilnRequest *request = call->request;
    char *workspace = KILN_OPTION(request->options, workspace);
    if (!workspace)
        workspace = kiln_cuda_lane_memory(&call->cuda.session, call->cuda.lane, KILN_CUDA_FOR_WORKSPACE,
                                          request->workspace_bytes);
    kiln_place_hidden_results(request, workspace);
    for (int i = 0; i < call->array_count; i++)
        place_array(call, i);
    for (int i = call->array_count; i < kiln_buffer_count(request->entry); i++)
        call->buffers[i] = request->buffers[i];
    return workspace;
}

static void copy_in(Call *call, int index)
{
    const Array *array = &call->arrays[index];
    const void *original = call->request->buffers[index];
    if (array->device == KILN_DEVICE_CPU)
        kiln_cuda_upload(&call->cuda, call->buffers[index], original, array->bytes);
    else if (array->may_have_gaps)
        kiln_cuda_pack(&call->cuda, &call->request->arguments[index], call->buffers[index]);
    else
        kiln_cuda_copy(&call->cuda.common.run, call->buffers[index], original, (int64_t)array->bytes);
}

static int64_t read_integer(KilnRun *run, int buffer)
{
    return kiln_cuda_read(run, run->buffers[buffer], sizeof(int64_t));
}

static void deliver(Call *call, int index)
{
    const Array *array = &call->arrays[index];
    KilnRun *run = &call->cuda.common.run;
    void *destination = call->request->buffers[index];
    KilnPadded padded;
    bool is_padded = kiln_deliver_result(call->request, index - call->argument_count, run, read_integer, &padded);
    if (!array->is_staged)
        return;
    if (array->device == KILN_DEVICE_CPU) {
        kiln_cuda_download(&call->cuda, destination, call->buffers[index], array->bytes);
        if (is_padded && kiln_cuda_wait(&call->cuda))
            kiln_pack(&padded.tensor, destination);
    } else if (is_padded) {
        padded.tensor.data = call->buffers[index];
        kiln_cuda_pack(&call->cuda, &padded.tensor, destination);
    } else {
        kiln_cuda_copy(run, destination, call->buffers[index], (int64_t)array->bytes);
    }
}

static void run_program(Call *call)
{
    KilnCudaCall *cuda = &call->cuda;
    KilnRun *run = &cuda->common.run;
    for (int i = 0; i < call->argument_count; i++)
        if (call->arrays[i].is_staged)
            copy_in(call, i);
    if (kiln_cuda_goes_on(cuda))
        run->failure = call->request->entry->program(run);
    for (int i = call->argument_count; i < call->array_count && kiln_cuda_goes_on(cuda); i++)
        deliver(call, i);
    if (call->has_host_arrays)
        kiln_cuda_wait(cuda);
    else
        kiln_cuda_flush(cuda);
    if (run->failure)
        kiln_cuda_fail(&cuda->session, KILN_CALL_FAILED, "%s", run->failure);
}

static void run_in_lane(Call *call)
{
    const KilnRequest *request = call->request;
    KilnCudaCall *cuda = &call->cuda;
    cuda->module = kiln_cuda_module(&cuda->session, request->entry->cuda, cuda->lane->own_stream);
    char *workspace = place_buffers(call);
    if (!kiln_cuda_ok(&cuda->session))
        return;
    const KilnTraceSink *sink = cuda->session.is_captured ? NULL : KILN_OPTION(request->options, trace);
    KilnRun run = {call->buffers, request->values,
                   workspace,     .worker_count = request->workers,
                   .trace = sink, .device_weights = (const char *)cuda->module->weights};
    cuda->common = (KilnCall){run, request->entry, request->options};
    cuda->timer = sink ? kiln_cuda_start_timer(&cuda->session) : NULL;
    run_program(call);
    if (cuda->timer)
        kiln_cuda_finish_timer(cuda->timer, sink);
}

int kiln_cuda_run(const KilnRequest *request)
{
    const KilnFunctionInfo *function = &request->entry->info;
    Array arrays[function->argument_count + function->result_count + 1];
    void *buffers[kiln_buffer_count(request->entry) + 1];
    Call call = {.request = request, .argument_count = function->argument_count, .arrays = arrays, .buffers = buffers};
    for (int i = 0; i < function->argument_count; i++)
        arrays[call.array_count++] = describe_argument(request, i);
    for (int i = 0; i < function->result_count; i++) {
        request->is_view[i] = request->is_view[i] && can_be_view(request, i);
        arrays[call.array_count++] = describe_result(request, i);
    }
    int device_id = KILN_CUDA_ANY_DEVICE;
    KILN_PASS_STATUS(check_arrays(&call, &device_id));
    KILN_PASS_STATUS(kiln_place_buffers(request));

    KilnCudaSession *session = &call.cuda.session;
    kiln_cuda_enter(session, device_id, request->options);
    check_pointers(&call);
    call.cuda.lane = kiln_cuda_borrow_lane(session);
    if (call.cuda.lane) {
        run_in_lane(&call);
        kiln_cuda_return_lane(session, call.cuda.lane);
    }
    return kiln_cuda_leave(session);
}
