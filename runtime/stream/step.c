#include "runtime/stream/step.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/layout.h"
#include "runtime/loader.h"

/* For calls that have written their own message. */
static bool succeeded(KilnStep *step, int status)
{
    if (status != KILN_OK)
        step->side->status = status;
    return status == KILN_OK;
}

static void release(KilnStep *step, KilnBlock *block)
{
    if (!block->is_on_device)
        free(block->data);
    else if (block->data)
        kiln_device_ops(step->function)->release(0, block->data, &step->options);
    *block = (KilnBlock){.is_on_device = block->is_on_device};
}

/* The contents are lost where it has to grow. */
static bool reserve(KilnStep *step, KilnBlock *block, size_t bytes)
{
    if (block->data && block->capacity >= bytes)
        return true;
    release(step, block);
    size_t capacity = roundup(MAX(bytes, 1), KILN_WORKSPACE_ALIGNMENT);
    if (block->is_on_device) {
        if (!succeeded(step, kiln_device_ops(step->function)->allocate(0, capacity, &block->data, &step->options)))
            return false;
    } else if (!(block->data = aligned_alloc(KILN_WORKSPACE_ALIGNMENT, capacity))) {
        return kiln_side_fail(step->side, KILN_NO_MEMORY, "out of memory for an array of %zu bytes", bytes);
    }
    block->capacity = capacity;
    return true;
}

static KilnDevice device_of(const KilnBlock *block)
{
    return block->is_on_device ? KILN_DEVICE_CUDA : KILN_DEVICE_CPU;
}

bool kiln_open_step(KilnStep *step, const KilnFunctionInfo *function, const KilnCallOptions *options, KilnSide *side)
{
    size_t argument_count = (size_t)function->argument_count, result_count = (size_t)function->result_count;
    *step = (KilnStep){
        .side = side,
        .arguments = kiln_side_alloc(side, argument_count, sizeof *step->arguments),
        .results = kiln_side_alloc(side, result_count, sizeof *step->results),
        .tensors = kiln_side_alloc(side, argument_count, sizeof *step->tensors),
        .slots = kiln_side_alloc(side, result_count, sizeof *step->slots),
        .sizes = kiln_side_alloc(side, (size_t)function->size_count, sizeof *step->sizes),
    };
    if (!step->arguments || !step->results || !step->tensors || !step->slots || !step->sizes)
        return false;
    step->function = function;
    step->options = *options;
    step->options.message = side->message;
    step->options.message_size = sizeof side->message;
    for (size_t i = 0; i < argument_count; i++) {
        const KilnTensorInfo *info = function->arguments[i];
        const int64_t *shape = step->arguments[i].shape;
        /* Until the first batch, the shape's own memory stands in for the data. */
        step->tensors[i] = (KilnTensor){.data = shape, .shape = shape, .rank = info->rank, .type = info->type};
    }
    for (size_t i = 0; i < result_count; i++) {
        step->results[i].carried_to = -1;
        step->slots[i].shape = step->results[i].shape;
    }
    return true;
}

void kiln_close_step(KilnStep *step)
{
    for (int i = 0; step->function && i < step->function->argument_count; i++)
        release(step, &step->arguments[i].block);
    for (int i = 0; step->function && i < step->function->result_count; i++) {
        release(step, &step->results[i].block);
        release(step, &step->results[i].host_copy);
    }
    free(step->arguments);
    free(step->results);
    free(step->tensors);
    free(step->slots);
    free(step->sizes);
}

static bool move_to_device(KilnStep *step, KilnBlock *block, size_t bytes)
{
    const KilnDeviceOps *device = kiln_device_ops(step->function);
    KilnBlock host = *block;
    *block = (KilnBlock){.is_on_device = true};
    bool moved = reserve(step, block, bytes) &&
                 succeeded(step, device->upload(0, block->data, host.data, bytes, &step->options));
    release(step, &host);
    return moved;
}

bool kiln_give_argument(KilnStep *step, int index, const KilnTensor *value)
{
    KilnStepArgument *argument = &step->arguments[index];
    size_t bytes;
    if (!kiln_dense_bytes(value->type, value->rank, value->shape, &bytes) || (bytes && !value->data))
        return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "the input for %s has no data or an impossible shape",
                              step->function->arguments[index]->name);
    if (!reserve(step, &argument->block, bytes))
        return false;
    for (int axis = 0; axis < value->rank; axis++)
        argument->shape[axis] = value->shape[axis];
    if (!kiln_is_dense(value))
        kiln_pack(value, argument->block.data);
    else if (bytes)
        memcpy(argument->block.data, value->data, bytes);
    if (kiln_device_ops(step->function) && !move_to_device(step, &argument->block, bytes))
        return false;
    argument->source = KILN_GIVEN;
    step->tensors[index].data = argument->block.data;
    step->tensors[index].device = device_of(&argument->block);
    return true;
}

bool kiln_measure_step(KilnStep *step, int64_t rows)
{
    const KilnFunctionInfo *function = step->function;
    if (rows == step->measured_rows)
        return true;
    step->measured_rows = 0;
    for (int i = 0; i < function->argument_count; i++)
        if (step->arguments[i].source == KILN_FED)
            step->arguments[i].shape[0] = rows;
    if (!succeeded(step, kiln_solve_sizes(function, step->tensors, step->sizes, &step->options)))
        return false;
    for (int i = 0; i < function->result_count; i++)
        if (!succeeded(step,
                       kiln_result_shape(function, step->sizes, i, NULL, &step->slots[i].buffer_bytes, &step->options)))
            return false;
    step->measured_rows = rows;
    return true;
}

static bool is_in_place(const KilnStep *step, int result)
{
    int argument = step->results[result].carried_to;
    return argument >= 0 && step->function->results[result]->donor == argument;
}

static bool place_result(KilnStep *step, int index)
{
    KilnStepResult *result = &step->results[index];
    KilnResultSlot *slot = &step->slots[index];
    KilnBlock *block = &result->block;
    block->is_on_device = result->carried_to >= 0 && kiln_device_ops(step->function);
    if (is_in_place(step, index))
        block = &step->arguments[result->carried_to].block;
    else if (!reserve(step, block, slot->buffer_bytes))
        return false;
    slot->buffer = block->data;
    slot->device = device_of(block);
    return true;
}

static void carry(KilnStep *step, int index)
{
    KilnStepResult *result = &step->results[index];
    KilnStepArgument *argument = &step->arguments[result->carried_to];
    if (!is_in_place(step, index)) {
        KilnBlock spent = argument->block;
        argument->block = result->block;
        result->block = spent;
        step->tensors[result->carried_to].data = argument->block.data;
    }
    size_t shape_bytes = (size_t)step->function->results[index]->rank * sizeof *result->shape;
    if (memcmp(argument->shape, result->shape, shape_bytes) != 0) {
        memcpy(argument->shape, result->shape, shape_bytes);
        step->measured_rows = 0;
    }
}

bool kiln_take_step(KilnStep *step)
{
    const KilnFunctionInfo *function = step->function;
    for (int i = 0; i < function->result_count; i++)
        if (!place_result(step, i))
            return false;
    kiln_side_enter(step->side, KILN_CALLING);
    int status = function->call(function, step->tensors, step->slots, &step->options);
    kiln_side_enter(step->side, KILN_IDLE);
    if (!succeeded(step, status))
        return false;
    for (int i = 0; i < function->result_count; i++)
        if (step->results[i].carried_to >= 0)
            carry(step, i);
    return true;
}

bool kiln_step_value(KilnStep *step, int index, KilnTensor *value)
{
    const KilnTensorInfo *info = step->function->results[index];
    KilnStepResult *result = &step->results[index];
    *value =
        result->carried_to >= 0
            ? step->tensors[result->carried_to]
            : (KilnTensor){.data = result->block.data, .shape = result->shape, .rank = info->rank, .type = info->type};
    if (value->device == KILN_DEVICE_CPU)
        return true;
    size_t bytes = 0;
    kiln_dense_bytes(value->type, value->rank, value->shape, &bytes);
    const void *on_device = value->data;
    if (!reserve(step, &result->host_copy, bytes))
        return false;
    value->data = result->host_copy.data;
    value->device = KILN_DEVICE_CPU;
    return succeeded(
        step, kiln_device_ops(step->function)->download(0, result->host_copy.data, on_device, bytes, &step->options));
}
