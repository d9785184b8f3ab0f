#include "tools/kiln/calling/call.h"

#include <string.h>

#include "ir/clock.h"
#include "runtime/layout.h"
#include "runtime/loader.h"
#include "runtime/options.h"
#include "tools/kiln/calling/inputs.h"
#include "tools/kiln/describe.h"

enum { POISON = 0xA5, ALIGNMENT = KILN_WORKSPACE_ALIGNMENT, MARGIN_BYTES = 256 };

/* A buffer between two margins of poison. */
typedef struct Watched {
    const char *name;
    const unsigned char *data;
    size_t bytes;
    const void *original; /* Of an argument. */
} Watched;

static KilnResult check_status(Call *call, int status)
{
    if (status == KILN_OK)
        return KILN_DONE;
    /* The evaluator reports its own faults, with their locations. */
    if (call->diagnostics->error_count)
        return KILN_FAILED;
    return kiln_fail(call->diagnostics, NULL, "%s", *call->message ? call->message : kiln_status_text(status));
}

/* `alignment` is the least that the function is promised. Returns NULL once it has reported. */
static void *allocate(Call *call, const char *name, size_t bytes, size_t alignment)
{
    size_t padding = 2 * (MARGIN_BYTES + ALIGNMENT);
    unsigned char *block = bytes < SIZE_MAX - padding ? kiln_try_alloc(call->arena, bytes + padding, 1) : NULL;
    if (!block) {
        kiln_fail(call->diagnostics, NULL, "out of memory: %s needs %zu bytes", name, bytes);
        return NULL;
    }
    unsigned char *data = block + MARGIN_BYTES + -(uintptr_t)block % ALIGNMENT;
    if (call->poisons) {
        data += alignment;
        memset(block, POISON, bytes + padding);
        KILN_PUSH(call->arena, &call->watched, (Watched){name, data, bytes, NULL});
    }
    return data;
}

/* More than can be allocated where it overflows. */
static size_t bytes_of(const KilnTensor *tensor)
{
    size_t bytes = 0;
    return kiln_dense_bytes(tensor->type, tensor->rank, tensor->shape, &bytes) ? bytes : SIZE_MAX;
}

static KilnResult find_shape(Call *call, int index, const KilnArray *array)
{
    const KilnTensorInfo *info = call->function->arguments[index];
    int rank = array ? array->rank : info->rank;
    int64_t *shape = KILN_ARRAY(call->arena, int64_t, rank);
    /* Until the sizes are checked, the shape's own memory stands in for the data. */
    call->arguments[index] = (KilnTensor){.data = shape, .shape = shape, .rank = rank, .type = info->type};
    bool is_known = array || call->invents_arguments;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = array ? array->shape[axis] : info->axes[axis].size;
        is_known &= shape[axis] >= 0;
    }
    if (is_known)
        return KILN_DONE;
    return kiln_fail(call->diagnostics, NULL, "no input for %s; give it with -i%s", describe_tensor(call->arena, info),
                     call->invents_arguments ? ", or fix its sizes with --shape" : "");
}

/* Small, positive and varied: fit for a logarithm, an index or a trip count alike. */
static void invent_elements(KilnElement element, unsigned char *data, size_t bytes, uint64_t state)
{
    element = kiln_part_element(element);
    for (size_t at = 0; at < bytes; at += (size_t)kiln_elements[element].bytes) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407); /* Knuth's generator. */
        if (kiln_is_float(element))
            kiln_store_float(element, data + at, 0.125 + 0.75 * (double)(state >> 11) * 0x1p-53);
        else
            kiln_store_integer(element, data + at, (int64_t)(state >> (element == KILN_BOOL ? 63 : 61)));
    }
}

static KilnResult fill_argument(Call *call, int index, const Input *input)
{
    const KilnTensorInfo *info = call->function->arguments[index];
    size_t element_bytes = kiln_data_type_bytes(info->type);
    size_t bytes = bytes_of(&call->arguments[index]);
    void *data = allocate(call, info->name, bytes, element_bytes);
    if (!data)
        return KILN_FAILED;
    call->arguments[index].data = data;
    if (input->array)
        KILN_TRY(convert_input(input, info, data, call->arena, call->diagnostics));
    else
        invent_elements((KilnElement)info->type, data, bytes, (uint64_t)index);
    if (call->poisons)
        call->watched.items[call->watched.count - 1].original = kiln_copy(call->arena, data, bytes, 1);
    return KILN_DONE;
}

static KilnResult prepare_arguments(Call *call, const Inputs *inputs)
{
    int count = call->function->argument_count, invented = 0;
    call->arguments = KILN_ARRAY(call->arena, KilnTensor, count);
    call->sizes = KILN_ARRAY(call->arena, int64_t, call->function->size_count);
    bool complete = true;
    for (int i = 0; i < count; i++) {
        complete &= find_shape(call, i, inputs->of_argument[i].array) == KILN_DONE;
        invented += !inputs->of_argument[i].array;
    }
    if (!complete)
        return KILN_FAILED;
    KILN_TRY(check_status(call, kiln_solve_sizes(call->function, call->arguments, call->sizes, &call->options)));
    for (int i = 0; i < count; i++)
        KILN_TRY(fill_argument(call, i, &inputs->of_argument[i]));
    if (invented)
        kiln_note(call->diagnostics, NULL, "made up values for %d of %d arguments; -i gives real ones", invented,
                  count);
    return KILN_DONE;
}

static KilnResult prepare_results(Call *call)
{
    const KilnFunctionInfo *function = call->function;
    call->results = KILN_ARRAY(call->arena, KilnResultSlot, function->result_count);
    for (int i = 0; i < function->result_count; i++) {
        const KilnTensorInfo *info = function->results[i];
        KilnResultSlot *slot = &call->results[i];
        slot->shape = KILN_ARRAY(call->arena, int64_t, info->rank);
        int status = kiln_result_shape(function, call->sizes, i, slot->shape, &slot->buffer_bytes, &call->options);
        KILN_TRY(check_status(call, status));
        slot->buffer = allocate(call, info->name, slot->buffer_bytes, kiln_data_type_bytes(info->type));
        if (!slot->buffer)
            return KILN_FAILED;
    }
    return KILN_DONE;
}

static KilnResult prepare_workspace(Call *call)
{
    if (kiln_device_ops(call->function) && !call->poisons)
        return KILN_DONE; /* The library keeps its own on the device. */
    size_t bytes;
    KILN_TRY(check_status(call, kiln_workspace_bytes(call->function, call->sizes, &bytes, &call->options)));
    call->options.workspace = allocate(call, "the workspace", bytes, ALIGNMENT);
    call->options.workspace_bytes = bytes;
    return call->options.workspace ? KILN_DONE : KILN_FAILED;
}

static int move_to_device(Call *call)
{
    const KilnFunctionInfo *function = call->function;
    Twins *twins = &call->twins;
    *twins =
        (Twins){kiln_device_ops(function), &call->options, call->arena, .margin = call->poisons ? MARGIN_BYTES : 0};
    call->given_arguments = KILN_ARRAY(call->arena, KilnTensor, function->argument_count);
    for (int i = 0; i < function->argument_count; i++) {
        KilnTensor tensor = call->arguments[i];
        KILN_PASS_STATUS(add_twin(twins, (void *)tensor.data, bytes_of(&tensor), (void **)&tensor.data));
        tensor.device = KILN_DEVICE_CUDA;
        call->given_arguments[i] = tensor;
    }
    call->given_results = KILN_ARRAY(call->arena, KilnResultSlot, function->result_count);
    for (int i = 0; i < function->result_count; i++) {
        KilnResultSlot slot = call->results[i];
        call->results[i].data = slot.buffer;
        KILN_PASS_STATUS(add_twin(twins, slot.buffer, slot.buffer_bytes, &slot.buffer));
        slot.device = KILN_DEVICE_CUDA;
        call->given_results[i] = slot;
    }
    void **workspace = &call->options.workspace;
    return *workspace ? add_twin(twins, *workspace, call->options.workspace_bytes, workspace) : KILN_OK;
}

KilnResult prepare_call(Call *call, const Options *options)
{
    call->options = (KilnCallOptions){
        .struct_size = sizeof call->options,
        .thread_count = options->thread_count,
        .message = call->message,
        .message_size = sizeof call->message,
    };
    Inputs inputs = {0};
    KilnResult result = open_inputs(&options->inputs, call->function, &inputs, call->arena, call->diagnostics);
    if (result == KILN_DONE)
        result = prepare_arguments(call, &inputs);
    close_inputs(&inputs);
    KILN_TRY(result);
    KILN_TRY(prepare_results(call));
    KILN_TRY(prepare_workspace(call));
    call->given_arguments = call->arguments;
    call->given_results = call->results;
    if (kiln_device_ops(call->function) && (call->poisons || call->is_timed))
        return check_status(call, move_to_device(call));
    return KILN_DONE;
}

static KilnResult check_watched(Call *call, const Watched *buffer)
{
    if (buffer->original && memcmp(buffer->data, buffer->original, buffer->bytes) != 0)
        return kiln_fail(call->diagnostics, NULL, "the call changed its argument %s", buffer->name);
    for (int i = 0; i < MARGIN_BYTES; i++)
        if (buffer->data[-1 - i] != POISON || buffer->data[buffer->bytes + i] != POISON)
            return kiln_fail(call->diagnostics, NULL, "the call wrote outside %s", buffer->name);
    return KILN_DONE;
}

static int invoke(Call *call)
{
    return kiln_invoke(call->function, call->given_arguments, call->given_results, &call->options);
}

KilnResult make_call(Call *call)
{
    KILN_TRY(check_status(call, invoke(call)));
    if (!call->is_timed)
        KILN_TRY(check_status(call, fetch_twins(&call->twins)));
    KILN_EACH(buffer, call->watched)
        KILN_TRY(check_watched(call, buffer));
    return KILN_DONE;
}

typedef struct Batch {
    Call *call;
    int64_t count;
} Batch;

static int invoke_batch(void *closure)
{
    const Batch *batch = closure;
    for (int64_t i = 0; i < batch->count; i++)
        KILN_PASS_STATUS(invoke(batch->call));
    return KILN_OK;
}

KilnResult time_calls(Call *call, int64_t count, double *seconds)
{
    Batch batch = {call, count};
    const KilnDeviceOps *device = kiln_device_ops(call->function);
    if (device)
        return check_status(call, device->time(0, invoke_batch, &batch, seconds, &call->options));
    double start = kiln_seconds();
    int status = invoke_batch(&batch);
    *seconds = kiln_seconds() - start;
    return check_status(call, status);
}

void close_call(Call *call)
{
    release_twins(&call->twins);
}
