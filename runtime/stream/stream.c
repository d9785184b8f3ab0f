/* Joins the parts: chunks come from the prefetch, are cut into batches for the step, and its results go on stacks. */
#include "runtime/stream/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/loader.h"
#include "runtime/options.h"
#include "runtime/stream/bind.h"
#include "runtime/stream/prefetch.h"
#include "runtime/stream/stack.h"

enum { DEFAULT_PREFETCH = 3, MOST_PREFETCH = 1 << 16 };

struct KilnStream {
    KilnCallOptions options;
    bool drop_remainder, latest_only;
    char *temporary_folder;
    KilnStop stop;
    KilnColumns columns;

    KilnSide input;
    KilnShards shards;
    KilnReader reader;
    KilnPrefetch prefetch;

    KilnSide compute;
    KilnStep step;
    KilnStack *stacks; /* One for each result. */
    const KilnChunk *chunk;
    int64_t next_row; /* Of the chunk. */
    int64_t began;
    KilnStreamProgress progress;
    int status;
};

static int report(const KilnStream *stream, const KilnSide *side)
{
    return kiln_report(&stream->options, side->status, "%s", side->message);
}

/* The compute side reports for all. */
static bool pass_on_fault(KilnStream *stream, const KilnSide *side)
{
    return kiln_side_fail(&stream->compute, side->status, "%s", side->message);
}

static bool check_plan(const KilnStreamPlan *plan, KilnSide *side)
{
    const char *fault = !plan->files || !plan->files[0]            ? "needs a file"
                        : !plan->feeds || !plan->feeds[0].argument ? "needs a feed"
                        : plan->batch < 1                          ? "needs a batch of at least one row"
                        : plan->epochs < 0                         ? "has a negative number of epochs"
                        : plan->prefetch < KILN_NO_PREFETCH || plan->prefetch > MOST_PREFETCH
                            ? "has a prefetch that is out of range"
                            : NULL;
    return !fault || kiln_side_fail(side, KILN_BAD_ARGUMENT, "the plan %s", fault);
}

static bool open_sides(KilnStream *stream, const KilnStreamPlan *plan)
{
    const char *folder = plan->temporary_folder ? plan->temporary_folder : getenv("TMPDIR");
    stream->temporary_folder = kiln_side_copy_text(&stream->compute, folder && *folder ? folder : "/tmp");
    stream->input.temporary_folder = stream->compute.temporary_folder = stream->temporary_folder;
    stream->input.trace = stream->compute.trace = stream->options.trace;
    stream->input.stop = stream->compute.stop = &stream->stop;
    stream->stop.event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return stream->temporary_folder &&
           (stream->stop.event >= 0 || kiln_side_fail_to(&stream->compute, "make an eventfd"));
}

/* A short batch is to blame only where a whole one would have done. */
static bool measure(KilnStream *stream, int64_t rows)
{
    int64_t batch = stream->reader.batch;
    if (kiln_measure_step(&stream->step, rows))
        return true;
    if (rows == batch || !kiln_measure_step(&stream->step, batch))
        return false;
    return kiln_side_fail(&stream->compute, KILN_STREAM_SHORT_BATCH,
                          "the last batch has %" PRId64 " of %" PRId64 " rows, which %s does not take", rows, batch,
                          stream->step.function->name);
}

/* Tries each size of batch that is sure to come. */
static bool rehearse(KilnStream *stream)
{
    int64_t batch = stream->reader.batch, rows = stream->shards.rows;
    if (stream->shards.pipe && stream->reader.epochs > 1)
        return kiln_side_fail(&stream->compute, KILN_BAD_ARGUMENT,
                              "%s: a pipe can be read only once, but there are %" PRId64 " epochs",
                              stream->shards.pipe->path, stream->reader.epochs);
    int64_t remainder = rows < 0 || stream->drop_remainder ? 0 : rows % batch;
    if (remainder && !measure(stream, remainder))
        return false;
    return (remainder && rows < batch) || measure(stream, batch);
}

static bool start_stacks(KilnStream *stream)
{
    const KilnStep *step = &stream->step;
    stream->stacks = kiln_side_alloc(&stream->compute, (size_t)step->function->result_count, sizeof *stream->stacks);
    for (int i = 0; stream->stacks && i < step->function->result_count; i++) {
        const KilnTensorInfo *info = step->function->results[i];
        stream->stacks[i] = (KilnStack){.rank = info->rank, .type = info->type};
        kiln_result_shape(step->function, step->sizes, i, stream->stacks[i].shape + 1, NULL, &step->options);
    }
    return stream->stacks;
}

static bool start(KilnStream *stream, const KilnFunctionInfo *function, const KilnStreamPlan *plan)
{
    if (!check_plan(plan, &stream->compute) || !open_sides(stream, plan) ||
        !kiln_open_step(&stream->step, function, &stream->options, &stream->compute) ||
        !kiln_bind_plan(plan, &stream->step, &stream->columns))
        return false;
    stream->drop_remainder = plan->drop_remainder;
    stream->latest_only = plan->latest_only;
    stream->reader =
        (KilnReader){&stream->shards, stream->columns, plan->batch, MAX(plan->epochs, 1), .side = &stream->input};
    if (!kiln_survey_shards(&stream->shards, plan->files, stream->columns, &stream->input) ||
        !kiln_open_reader(&stream->reader))
        return pass_on_fault(stream, &stream->input);
    if (!rehearse(stream) || !start_stacks(stream))
        return false;
    stream->progress.share = stream->shards.pipe ? -1 : 0;
    int64_t depth = plan->prefetch ? MAX(plan->prefetch, 0) : DEFAULT_PREFETCH;
    return kiln_start_prefetch(&stream->prefetch, &stream->reader, depth) || pass_on_fault(stream, &stream->input);
}

int kiln_stream_open(const KilnFunctionInfo *function, const KilnStreamPlan *given, KilnStream **opened,
                     const KilnCallOptions *options)
{
    *opened = NULL;
    if (!function || !given)
        return kiln_report(options, KILN_BAD_ARGUMENT, "a stream needs a function and a plan");
    KilnStream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return kiln_report(options, KILN_NO_MEMORY, "out of memory");
    stream->stop.event = -1;
    stream->began = kiln_nanoseconds();
    /* Fields from after the caller's release stay zero. */
    KilnStreamPlan plan = {0};
    memcpy(&plan, given, MIN(given->struct_size, sizeof plan));
    stream->options = kiln_whole_options(options);

    if (start(stream, function, &plan)) {
        *opened = stream;
        return KILN_OK;
    }
    int status = report(stream, &stream->compute);
    kiln_stream_close(stream);
    return status;
}

void kiln_stream_stop(KilnStream *stream)
{
    if (atomic_exchange(&stream->stop.requested, true))
        return;
    int saved = errno;
    eventfd_write(stream->stop.event, 1);
    kiln_wake_prefetch(&stream->prefetch);
    errno = saved;
}

void kiln_stream_close(KilnStream *stream)
{
    if (!stream)
        return;
    kiln_stream_stop(stream);
    kiln_end_prefetch(&stream->prefetch);
    kiln_close_reader(&stream->reader);
    kiln_free_shards(&stream->shards);
    for (int i = 0; stream->stacks && i < stream->step.function->result_count; i++)
        kiln_free_stack(&stream->stacks[i]);
    free(stream->stacks);
    kiln_close_step(&stream->step);
    kiln_free_columns(&stream->columns);
    if (stream->stop.event >= 0)
        close(stream->stop.event);
    free(stream->temporary_folder);
    free(stream);
}

/* Moves on to the next batch that is to be run. */
static bool find_batch(KilnStream *stream, int64_t *rows)
{
    for (;;) {
        const KilnChunk *chunk = stream->chunk;
        int status = chunk ? chunk->status : KILN_OK;
        *rows = chunk ? MIN(chunk->rows - stream->next_row, stream->reader.batch) : 0;
        if (*rows == stream->reader.batch)
            return true;
        if (status != KILN_OK && status != KILN_STREAM_ENDED)
            return pass_on_fault(stream, chunk->witness);
        if (*rows && !stream->drop_remainder)
            return true;
        stream->progress.dropped_rows += *rows;
        if (status == KILN_STREAM_ENDED)
            return kiln_side_fail(&stream->compute, KILN_STREAM_ENDED, "there are no more batches");
        stream->next_row = 0;
        if (!(stream->chunk = kiln_next_chunk(&stream->prefetch, &stream->compute)))
            return false;
    }
}

static bool is_stacked(const KilnStream *stream, int result)
{
    return stream->step.results[result].carried_to < 0;
}

static bool run_batch(KilnStream *stream, int64_t rows)
{
    KilnStep *step = &stream->step;
    for (int i = 0; i < stream->columns.count; i++)
        step->tensors[stream->columns.items[i].argument].data =
            kiln_chunk_row(&stream->reader, stream->chunk, i, stream->next_row);
    if (!measure(stream, rows) || !kiln_take_step(step))
        return stream->compute.status != KILN_STREAM_SHORT_BATCH &&
               kiln_side_blame(&stream->compute, "step %" PRId64, stream->progress.steps);
    stream->next_row += rows;
    stream->progress.rows += rows;
    stream->progress.steps++;
    for (int i = 0; !stream->latest_only && i < step->function->result_count; i++) {
        KilnTensor value;
        if (is_stacked(stream, i) &&
            !(kiln_step_value(step, i, &value) && kiln_push_on_stack(&stream->stacks[i], &value, &stream->compute)))
            return false;
    }
    return true;
}

static void update_progress(KilnStream *stream)
{
    KilnStreamProgress *progress = &stream->progress;
    const KilnChunk *chunk = stream->chunk;
    if (stream->status == KILN_STREAM_ENDED)
        progress->share = 1;
    else if (stream->status == KILN_OK && !stream->shards.pipe)
        progress->share = chunk->share_before +
                          (chunk->share_after - chunk->share_before) * (double)stream->next_row / (double)chunk->rows;
    progress->seconds = 1e-9 * (double)(kiln_nanoseconds() - stream->began);
    progress->reading_seconds = 1e-9 * (double)stream->input.spent[KILN_READING];
    progress->decoding_seconds =
        1e-9 * (double)(stream->input.spent[KILN_DECODING] + stream->prefetch.helping.spent[KILN_DECODING]);
    progress->waiting_seconds = 1e-9 * (double)stream->compute.spent[KILN_WAITING];
    progress->calling_seconds = 1e-9 * (double)stream->compute.spent[KILN_CALLING];
}

int kiln_stream_step(KilnStream *stream)
{
    if (stream->status != KILN_OK)
        return stream->status;
    int64_t rows;
    if (!kiln_side_may_continue(&stream->compute) || !find_batch(stream, &rows) || !run_batch(stream, rows))
        stream->status = report(stream, &stream->compute);
    update_progress(stream);
    return stream->status;
}

int kiln_stream_run(KilnStream *stream)
{
    while (kiln_stream_step(stream) == KILN_OK)
        continue;
    return stream->status == KILN_STREAM_ENDED ? KILN_OK : stream->status;
}

const KilnStreamProgress *kiln_stream_progress(const KilnStream *stream)
{
    return &stream->progress;
}

static int check_result(const KilnStream *stream, int result)
{
    const KilnFunctionInfo *function = stream->step.function;
    if (result < 0 || result >= function->result_count)
        return kiln_report(&stream->options, KILN_BAD_ARGUMENT, "there is no result %d: %s has %d", result,
                           function->name, function->result_count);
    return KILN_OK;
}

int kiln_stream_latest(KilnStream *stream, int result, KilnTensor *value)
{
    KILN_PASS_STATUS(check_result(stream, result));
    if (is_stacked(stream, result) && stream->progress.steps == 0)
        return kiln_report(&stream->options, KILN_BAD_ARGUMENT, "result %d has no value before the first step", result);
    return kiln_step_value(&stream->step, result, value) ? KILN_OK : report(stream, &stream->compute);
}

int kiln_stream_result(KilnStream *stream, int result, KilnStreamResult *output)
{
    KILN_PASS_STATUS(check_result(stream, result));
    output->step_shapes = NULL;
    if (!is_stacked(stream, result))
        return kiln_stream_latest(stream, result, &output->value);
    if (stream->latest_only)
        return kiln_report(&stream->options, KILN_BAD_ARGUMENT, "result %d is not stacked, by latest_only", result);
    return kiln_view_stack(&stream->stacks[result], output, &stream->compute) ? KILN_OK
                                                                              : report(stream, &stream->compute);
}

bool kiln_stream_reads_file(const KilnStream *stream, int file)
{
    return file >= 0 && file < stream->shards.file_count && stream->shards.files[file].is_used;
}
