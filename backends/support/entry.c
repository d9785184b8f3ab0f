/* The way into a compiled function: checks, the workspace, the program itself, and the delivery of its results. */
#include "backends/support/entry.h"

#include <inttypes.h>
#include <string.h>

#include "backends/support/cores.h"
#include "backends/support/processor.h"
#include "backends/support/request.h"
#include "backends/support/sizes.h"
#include "backends/support/workspaces.h"
#include "runtime/layout.h"
#include "runtime/options.h"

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

/* The library's own workspace is lent to other calls as soon as this one ends, so no view may point into it. */
static bool stays_in_base(const KilnRequest *request, int index)
{
    int kind = request->entry->info.results[index]->view;
    return kind != KILN_VIEW_NONE && kiln_accepts_view(&request->results[index]) &&
           (kind != KILN_VIEW_OF_WORKSPACE || KILN_OPTION(request->options, workspace));
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.*): the analyser believes that a call may change the entry's counts. */
static int check_host_arrays(const KilnRequest *request)
{
    const KilnFunctionInfo *function = &request->entry->info;
    const KilnCallOptions *options = request->options;
    for (int i = 0; request->arguments && i < function->argument_count; i++) {
        const KilnTensorInfo *info = function->arguments[i];
        if (request->arguments[i].device != KILN_DEVICE_CPU)
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s must be in host memory", info->name);
        if (!info->strided && !kiln_is_dense(&request->arguments[i]))
            return kiln_report(options, KILN_BAD_ARGUMENT, KILN_NOT_DENSE, info->name, info->name);
    }
    for (int i = 0; i < function->result_count; i++)
        if (!request->is_view[i] && request->results[i].device != KILN_DEVICE_CPU)
            return kiln_report(options, KILN_BAD_ARGUMENT, "%s must be in host memory", function->results[i]->name);
    return KILN_OK;
}
/* NOLINTEND(clang-analyzer-core.uninitialized.*) */

static int64_t read_integer(KilnRun *run, int buffer)
{
    return *(const int64_t *)run->buffers[buffer];
}

static int run_program(const KilnRequest *request, char *workspace)
{
    const KilnEntry *entry = request->entry;
    kiln_place_hidden_results(request, workspace);
    char *worker_memory = workspace + kiln_quantity(entry->shared_bytes, request->values);
    KilnRun run = {request->buffers, request->values,  workspace,
                   worker_memory,    request->workers, .trace = KILN_OPTION(request->options, trace)};
    KilnCall call = {run, entry, request->options};
    const char *failure = entry->program(&call.run);
    if (failure)
        return kiln_report(request->options, KILN_CALL_FAILED, "%s", failure);
    KilnPadded padded;
    for (int i = 0; i < entry->info.result_count; i++)
        if (kiln_deliver_result(request, i, &call.run, read_integer, &padded))
            kiln_pack(&padded.tensor, request->results[i].buffer);
    return KILN_OK;
}

static int run_on_host(const KilnRequest *request)
{
    KILN_PASS_STATUS(check_host_arrays(request));
    KILN_PASS_STATUS(kiln_place_buffers(request));
    size_t bytes = request->workspace_bytes;
    char *given = KILN_OPTION(request->options, workspace);
    if (given || bytes == 0) {
        _Alignas(KILN_WORKSPACE_ALIGNMENT) char nothing[1];
        return run_program(request, given ? given : nothing);
    }
    KilnLoan loan = kiln_borrow_workspace(bytes);
    int status = loan.memory
                     ? run_program(request, loan.memory)
                     : kiln_report(request->options, KILN_NO_MEMORY, "cannot allocate a workspace of %zu bytes", bytes);
    kiln_return_workspace(loan);
    return status;
}

static int serve(KilnRequest request)
{
    const KilnEntry *entry = request.entry;
    const char *missing = kiln_missing_feature(entry->features);
    if (missing)
        return kiln_report(
            request.options, KILN_UNSUPPORTED_CPU,
            "the library was compiled for %s, but this processor lacks %s: compile it with another --cpu", entry->cpu,
            missing);
    KILN_PASS_STATUS(
        size_workspace(entry, request.values, request.options, &request.workers, &request.workspace_bytes));
    bool is_view[entry->info.result_count + 1];
    for (int i = 0; i < entry->info.result_count; i++)
        is_view[i] = stays_in_base(&request, i);
    request.is_view = is_view;
    return entry->run_on_device ? entry->run_on_device(&request) : run_on_host(&request);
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
    void *buffers[kiln_buffer_count(entry) + 1];
    KILN_PASS_STATUS(kiln_values_from_arguments(entry, arguments, values, options));
    for (int i = 0; i < entry->info.argument_count; i++)
        buffers[i] = (void *)arguments[i].data;
    return serve((KilnRequest){entry, values, buffers, arguments, results, .options = options});
}

int kiln_entry_typed_call(const KilnFunctionInfo *self, const KilnWord *words)
{
    const KilnEntry *entry = (const KilnEntry *)self;
    int64_t values[kiln_value_count(entry)];
    void *buffers[kiln_buffer_count(entry) + 1];
    KilnResultSlot results[entry->info.result_count + 1];
    memset(results, 0, sizeof results);
    const KilnWord *word = words + entry->info.size_count;
    for (int i = 0; i < entry->info.argument_count; i++)
        buffers[i] = word++->pointer;
    int32_t device = entry->run_on_device ? KILN_DEVICE_CUDA : KILN_DEVICE_CPU;
    for (int i = 0; i < entry->info.result_count; i++)
        results[i] = (KilnResultSlot){.buffer = word++->pointer, .buffer_bytes = SIZE_MAX, .device = device};
    for (int i = 0; i < entry->info.result_count; i++)
        if (kiln_result_layout(entry, i)->size_buffers)
            results[i].shape = word++->pointer;
    const KilnCallOptions *options = word->pointer;
    KILN_PASS_STATUS(kiln_values_from_sizes(entry, &words->integer, values, options));
    return serve((KilnRequest){entry, values, buffers, NULL, results, .options = options});
}
