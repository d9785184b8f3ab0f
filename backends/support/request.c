#include "backends/support/request.h"

#include <inttypes.h>

#include "backends/support/sizes.h"
#include "runtime/layout.h"
#include "runtime/options.h"

static int place_arguments(const KilnRequest *request)
{
    for (int i = 0; i < request->entry->info.argument_count; i++) {
        const KilnTensorLayout *layout = kiln_argument_layout(request->entry, i);
        if (!request->buffers[i] && kiln_quantity(layout->bytes, request->values) > 0)
            return kiln_report(request->options, KILN_BAD_ARGUMENT, "%s is a null pointer", layout->info.name);
        if (layout->info.strided && request->buffers[i]) {
            int64_t below = request->values[layout->first_symbol + layout->info.rank];
            request->buffers[i] = (char *)request->buffers[i] - below * kiln_data_type_info(layout->info.type)->bytes;
        }
    }
    return KILN_OK;
}

static int place_results(const KilnRequest *request)
{
    const KilnEntry *entry = request->entry;
    for (int i = 0; i < entry->info.result_count; i++) {
        const KilnResultSlot *slot = &request->results[i];
        const KilnTensorLayout *layout = kiln_result_layout(entry, i);
        size_t needed = (size_t)kiln_quantity(layout->bytes, request->values);
        size_t room = slot->buffer ? slot->buffer_bytes : 0;
        if (!request->is_view[i] && room < needed)
            return kiln_report(request->options, KILN_BAD_ARGUMENT, "%s needs a buffer of %zu bytes, but has %zu",
                               layout->info.name, needed, room);
        request->buffers[entry->info.argument_count + i] = request->is_view[i] ? NULL : slot->buffer;
    }
    return KILN_OK;
}

static int check_workspace(const KilnRequest *request)
{
    const KilnCallOptions *options = request->options;
    const char *given = KILN_OPTION(options, workspace);
    size_t room = KILN_OPTION(options, workspace_bytes);
    if (!given || request->workspace_bytes == 0)
        return KILN_OK;
    if ((uintptr_t)given % KILN_WORKSPACE_ALIGNMENT != 0)
        return kiln_report(options, KILN_BAD_WORKSPACE, "the workspace must be aligned to %d bytes",
                           KILN_WORKSPACE_ALIGNMENT);
    if (room < request->workspace_bytes)
        return kiln_report(options, KILN_BAD_WORKSPACE,
                           "the workspace needs %zu bytes at a thread count of %" PRId64 ", but has %zu",
                           request->workspace_bytes, request->workers, room);
    return KILN_OK;
}

int kiln_place_buffers(const KilnRequest *request)
{
    KILN_PASS_STATUS(place_arguments(request));
    KILN_PASS_STATUS(place_results(request));
    return check_workspace(request);
}

void kiln_place_hidden_results(const KilnRequest *request, char *workspace)
{
    const KilnEntry *entry = request->entry;
    void **hidden = request->buffers + entry->info.argument_count + entry->info.result_count;
    for (int i = 0; i < entry->hidden_count; i++)
        hidden[i] = workspace ? workspace + kiln_quantity(entry->hidden_offsets[i], request->values) : NULL;
}

bool kiln_deliver_result(const KilnRequest *request, int index, KilnRun *run, KilnReadInteger read, KilnPadded *padded)
{
    const KilnTensorLayout *layout = kiln_result_layout(request->entry, index);
    KilnResultSlot *slot = &request->results[index];
    slot->data = slot->buffer;
    if (!slot->shape && !layout->size_buffers)
        return false;

    int rank = layout->info.rank;
    int64_t *shape = slot->shape ? slot->shape : padded->shape;
    int64_t *strides = kiln_accepts_view(slot) ? slot->strides : padded->strides;
    kiln_quantities(rank, layout->shape, request->values, shape);
    kiln_dense_strides(rank, shape, strides);
    for (int axis = 0; layout->size_buffers && axis < rank; axis++)
        if (layout->size_buffers[axis] >= 0)
            shape[axis] = read(run, layout->size_buffers[axis]);

    if (request->is_view[index]) {
        int64_t offset = kiln_quantity(layout->offset, request->values);
        if (layout->offset_buffer >= 0)
            offset += read(run, layout->offset_buffer);
        const char *base = request->buffers[layout->base];
        bool is_empty = kiln_quantity(layout->bytes, request->values) == 0;
        slot->data = is_empty ? base : base + offset * kiln_data_type_info(layout->info.type)->bytes;
        kiln_quantities(rank, layout->strides, request->values, strides);
    }
    padded->tensor = (KilnTensor){slot->buffer, shape, strides, rank, layout->info.type, slot->device, slot->device_id};
    return layout->size_buffers && !kiln_accepts_view(slot) && !kiln_is_dense(&padded->tensor);
}
