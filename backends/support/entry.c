/* The way into a compiled function: checks, the workspace, the program itself, and the delivery of its results. */
#include "backends/support/entry.h"

#include <inttypes.h>

#include "backends/support/cores.h"
#include "backends/support/processor.h"
#include "backends/support/sizes.h"
#include "backends/support/workspaces.h"
#include "runtime/layout.h"
#include "runtime/options.h"

/* A call whose sizes are known. */
typedef struct Request {
    const KilnEntry *entry;
    const int64_t *values;
    void **buffers; /* The arguments are in place. */
    KilnResultSlot *results;
    const KilnCallOptions *options;
} Request;

static int buffer_count(const KilnEntry *entry)
{
    return entry->info.argument_count + entry->info.result_count + entry->hidden_count;
}

static int count_workers(const KilnEntry *entry, const KilnCallOptions *options, int64_t *workers)
{
    int64_t wanted = KILN_OPTION(options, thread_count);
    bool has_own_threads = KILN_OPTION(options, parallel_for);
    *workers = 1;
    if (wanted < has_own_threads)
        return kiln_report(options, KILN_BAD_ARGUMENT, "thread_count must be at least %d%s, but is %" PRId64,
                           has_own_threads, has_own_threads ? " with a parallel_for" : "", wanted);
    if (entry->info.uses_threads) {
        *workers = wanted ? wanted : kiln_default_thread_count();
        if (!has_own_threads && *workers > KILN_MAX_THREADS)
            *workers = KILN_MAX_THREADS;
    }
    return KILN_OK;
}

static int size_workspace(const KilnEntry *entry, const int64_t *values, const KilnCallOptions *options,
                          int64_t *workers, size_t *bytes)
{
    KILN_PASS_STATUS(count_workers(entry, options, workers));
    int64_t total;
    bool overflowed = __builtin_mul_overflow(kiln_quantity(entry->worker_bytes, values), *workers, &total);
    overflowed |= __builtin_add_overflow(total, kiln_quantity(entry->shared_bytes, values), &total);
    *bytes = (size_t)total;
    return overflowed ? kiln_report(options, KILN_BAD_SIZES, "the workspace would be too large") : KILN_OK;
}

static bool accepts_view(const KilnResultSlot *slot)
{
    return slot->shape && slot->strides;
}

/* The library's own workspace is lent to other calls as soon as this one ends, so no view may point into it. */
static bool stays_in_base(const Request *request, int index)
{
    int kind = request->entry->info.results[index]->view;
    return kind != KILN_VIEW_NONE && accepts_view(&request->results[index]) &&
           (kind != KILN_VIEW_OF_WORKSPACE || KILN_OPTION(request->options, workspace));
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.*): the analyser believes that any call may change the entry's counts.
 */
static int place_results(const Request *request)
{
    const KilnEntry *entry = request->entry;
    for (int i = 0; i < entry->info.result_count; i++) {
        const KilnResultSlot *slot = &request->results[i];
        const KilnTensorLayout *layout = kiln_result_layout(entry, i);
        size_t needed = (size_t)kiln_quantity(layout->bytes, request->values);
        size_t room = slot->buffer ? slot->buffer_bytes : 0;
        bool written = !stays_in_base(request, i);
        if (written && slot->device != KILN_DEVICE_CPU)
            return kiln_report(request->options, KILN_BAD_ARGUMENT, "%s must be in host memory", layout->info.name);
        if (written && room < needed)
            return kiln_report(request->options, KILN_BAD_ARGUMENT, "%s needs a buffer of %zu bytes, but has %zu",
                               layout->info.name, needed, room);
        request->buffers[entry->info.argument_count + i] = written ? slot->buffer : NULL;
    }
    return KILN_OK;
}

static int64_t hidden_integer(const Request *request, int buffer)
{
    return *(const int64_t *)request->buffers[buffer];
}

static void deliver_result(const Request *request, int index)
{
    const KilnTensorLayout *layout = kiln_result_layout(request->entry, index);
    KilnResultSlot *slot = &request->results[index];
    slot->data = slot->buffer;
    if (!slot->shape && !layout->size_buffers)
        return;

    int rank = layout->info.rank;
    int64_t own_shape[KILN_MAX_TENSOR_RANK], own_strides[KILN_MAX_TENSOR_RANK];
    int64_t *shape = slot->shape ? slot->shape : own_shape;
    int64_t *strides = accepts_view(slot) ? slot->strides : own_strides;
    kiln_quantities(rank, layout->shape, request->values, shape);
    kiln_dense_strides(rank, shape, strides);
    for (int axis = 0; layout->size_buffers && axis < rank; axis++)
        if (layout->size_buffers[axis] >= 0)
            shape[axis] = hidden_integer(request, layout->size_buffers[axis]);

    if (stays_in_base(request, index)) {
        int64_t offset = kiln_quantity(layout->offset, request->values);
        if (layout->offset_buffer >= 0)
            offset += hidden_integer(request, layout->offset_buffer);
        const char *base = request->buffers[layout->base];
        bool is_empty = kiln_quantity(layout->bytes, request->values) == 0;
        slot->data = is_empty ? base : base + offset * kiln_data_type_info(layout->info.type)->bytes;
        kiln_quantities(rank, layout->strides, request->values, strides);
    } else if (layout->size_buffers && !accepts_view(slot)) {
        KilnTensor padded = {slot->buffer, shape, strides, rank, layout->info.type, KILN_DEVICE_CPU, 0};
        if (!kiln_is_dense(&padded))
            kiln_pack(&padded, slot->buffer);
    }
}

static int run_program(const Request *request, char *workspace, int64_t workers)
{
    const KilnEntry *entry = request->entry;
    void **hidden = request->buffers + entry->info.argument_count + entry->info.result_count;
    for (int i = 0; i < entry->hidden_count; i++)
        hidden[i] = workspace + kiln_quantity(entry->hidden_offsets[i], request->values);
    char *worker_memory = workspace + kiln_quantity(entry->shared_bytes, request->values);
    KilnRun run = {request->buffers, request->values, workspace,
                   worker_memory,    workers,         .trace = KILN_OPTION(request->options, trace)};
    KilnCall call = {run, entry, request->options};
    const char *failure = entry->program(&call.run);
    if (failure)
        return kiln_report(request->options, KILN_CALL_FAILED, "%s", failure);
    for (int i = 0; i < entry->info.result_count; i++)
        deliver_result(request, i);
    return KILN_OK;
}

static int run_in_workspace(const Request *request, size_t bytes, int64_t workers)
{
    const KilnCallOptions *options = request->options;
    char *given = KILN_OPTION(options, workspace);
    if (bytes == 0) {
        _Alignas(KILN_WORKSPACE_ALIGNMENT) char nothing[1];
        return run_program(request, given ? given : nothing, workers);
    }
    if (given) {
        size_t room = KILN_OPTION(options, workspace_bytes);
        if ((uintptr_t)given % KILN_WORKSPACE_ALIGNMENT != 0)
            return kiln_report(options, KILN_BAD_WORKSPACE, "the workspace must be aligned to %d bytes",
                               KILN_WORKSPACE_ALIGNMENT);
        if (room < bytes)
            return kiln_report(options, KILN_BAD_WORKSPACE,
                               "the workspace needs %zu bytes at a thread count of %" PRId64 ", but has %zu", bytes,
                               workers, room);
        return run_program(request, given, workers);
    }
    KilnLoan loan = kiln_borrow_workspace(bytes);
    int status = loan.memory ? run_program(request, loan.memory, workers)
                             : kiln_report(options, KILN_NO_MEMORY, "cannot allocate a workspace of %zu bytes", bytes);
    kiln_return_workspace(loan);
    return status;
}

static int place_arguments(const Request *request)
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
/* NOLINTEND(clang-analyzer-core.uninitialized.*) */

static int serve(const Request *request)
{
    const KilnEntry *entry = request->entry;
    const char *missing = kiln_missing_feature(entry->features);
    if (missing)
        return kiln_report(
            request->options, KILN_UNSUPPORTED_CPU,
            "the library was compiled for %s, but this processor lacks %s: compile it with another --cpu", entry->cpu,
            missing);
    int64_t workers;
    size_t bytes;
    KILN_PASS_STATUS(size_workspace(entry, request->values, request->options, &workers, &bytes));
    KILN_PASS_STATUS(place_arguments(request));
    KILN_PASS_STATUS(place_results(request));
    return run_in_workspace(request, bytes, workers);
}

int kiln_entry_solve(const KilnFunctionInfo *self, const KilnTensor *arguments, int64_t *sizes,
                     const KilnCallOptions *options)
{
    const KilnEntry *entry = (const KilnEntry *)self;
    int64_t values[kiln_value_count(entry)];
    KILN_PASS_STATUS(kiln_values_from_arguments(entry, arguments, values, options));
    for (int i = 0; i < entry->info.size_count; i++)
        sizes[i] = values[i];
    return KILN_OK;
}

int kiln_entry_measure(const KilnFunctionInfo *self, const int64_t *sizes, int32_t result, int64_t *shape,
                       size_t *workspace_bytes, const KilnCallOptions *options)
{
    const KilnEntry *entry = (const KilnEntry *)self;
    int64_t values[kiln_value_count(entry)], workers;
    KILN_PASS_STATUS(kiln_values_from_sizes(entry, sizes, values, options));
    if (shape) {
        if (result < 0 || result >= entry->info.result_count)
            return kiln_report(options, KILN_BAD_ARGUMENT, "there is no result %d: the function has %d", result,
                               entry->info.result_count);
        kiln_quantities(entry->info.results[result]->rank, kiln_result_layout(entry, result)->shape, values, shape);
    }
    return workspace_bytes ? size_workspace(entry, values, options, &workers, workspace_bytes) : KILN_OK;
}

int kiln_entry_call(const KilnFunctionInfo *self, const KilnTensor *arguments, KilnResultSlot *results,
                    const KilnCallOptions *options)
{
    const KilnEntry *entry = (const KilnEntry *)self;
    int64_t values[kiln_value_count(entry)];
    void *buffers[buffer_count(entry) + 1];
    KILN_PASS_STATUS(kiln_values_from_arguments(entry, arguments, values, options));
    for (int i = 0; i < entry->info.argument_count; i++) {
        const KilnTensorInfo *info = entry->info.arguments[i];
        if (arguments[i].device != KILN_DEVICE_CPU)
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s must be in host memory", info->name);
        if (!info->strided && !kiln_is_dense(&arguments[i]))
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s must be dense: pack it, or compile with --strided %s",
                               info->name, info->name);
        buffers[i] = (void *)arguments[i].data;
    }
    return serve(&(Request){entry, values, buffers, results, options});
}

int kiln_entry_typed_call(const KilnFunctionInfo *self, const KilnWord *words)
{
    const KilnEntry *entry = (const KilnEntry *)self;
    int64_t values[kiln_value_count(entry)];
    void *buffers[buffer_count(entry) + 1];
    KilnResultSlot results[entry->info.result_count + 1];
    const KilnWord *word = words + entry->info.size_count;
    for (int i = 0; i < entry->info.argument_count; i++)
        buffers[i] = word++->pointer;
    for (int i = 0; i < entry->info.result_count; i++)
        results[i] = (KilnResultSlot){.buffer = word++->pointer, .buffer_bytes = SIZE_MAX};
    for (int i = 0; i < entry->info.result_count; i++)
        if (kiln_result_layout(entry, i)->size_buffers)
            results[i].shape = word++->pointer;
    const KilnCallOptions *options = word->pointer;
    KILN_PASS_STATUS(kiln_values_from_sizes(entry, &words->integer, values, options));
    return serve(&(Request){entry, values, buffers, results, options});
}
