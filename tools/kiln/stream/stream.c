/* kiln stream: calls a graph or library on each batch of some files, and prints or saves its results. */
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "tools/kiln/calling/inputs.h"
#include "tools/kiln/calling/print.h"
#include "tools/kiln/calling/save.h"
#include "tools/kiln/calling/tracing.h"
#include "tools/kiln/command.h"
#include "tools/kiln/describe.h"
#include "tools/kiln/process.h"
#include "tools/kiln/program.h"
#include "tools/kiln/stream/plan.h"
#include "tools/kiln/stream/progress.h"

typedef struct Job {
    const Options *options;
    KilnArena *arena;
    KilnDiagnostics *diagnostics;
    Program program;
    Tracing tracing;
    KilnStagedFile output;
    KilnStream *stream;
    KilnCallOptions calling;
    char message[1024];
    bool was_interrupted;
} Job;

typedef struct Output {
    const char *key, *title;
    KilnTensor tensor;
} Output;

typedef KILN_LIST(Output) Outputs;

/* A result whose shape changed between steps is followed by those shapes. */
static KilnResult collect_outputs(Job *job, Outputs *outputs)
{
    const KilnFunctionInfo *function = job->program.function;
    bool is_lone_array = job->output.stream && has_suffix(job->output.path, ".npy");
    for (int i = 0; i < function->result_count; i++) {
        const KilnTensorInfo *info = function->results[i];
        KilnStreamResult result;
        KILN_TRY(check_stream(kiln_stream_result(job->stream, i, &result), &job->calling, job->diagnostics));
        KILN_PUSH(job->arena, outputs, (Output){info->name, describe_name(job->arena, info), result.value});
        if (!result.step_shapes)
            continue;
        const char *key = kiln_format(job->arena, "%s" SHAPES_SUFFIX, info->name);
        const int64_t *shape = KILN_COPY(job->arena, int64_t, ((int64_t[]){result.value.shape[0], info->rank}), 2);
        KILN_PUSH(job->arena, outputs,
                  (Output){key, key, {.data = result.step_shapes, .shape = shape, .rank = 2, .type = KILN_TYPE_I64}});
        kiln_note(job->diagnostics, NULL, "the steps of %s differ in shape, so they are padded with zeros; see %s%s",
                  info->name, key, is_lone_array ? ", which only an .npz output holds" : "");
    }
    return KILN_DONE;
}

/* Saves the results where an output is staged, and else prints them. */
static KilnResult deliver(Job *job)
{
    Outputs outputs = {0};
    KILN_TRY(collect_outputs(job, &outputs));
    if (!job->output.stream) {
        KILN_EACH(output, outputs)
            print_tensor(output->title, &output->tensor);
        fflush(stdout);
        return KILN_DONE;
    }
    KilnArray *arrays = KILN_ARRAY(job->arena, KilnArray, outputs.count);
    for (int i = 0; i < outputs.count; i++)
        arrays[i] = array_of_tensor(outputs.items[i].key, &outputs.items[i].tensor);
    return save_arrays(&job->output, outputs.count, arrays, job->diagnostics);
}

/* "trained.npz" becomes "trained.interrupted.npz". A number keeps it from replacing the state of an earlier run. */
static const char *name_for_interruption(const Job *job)
{
    const char *path = job->output.temporary[0] ? job->output.path : "stream";
    int stem = (int)(strlen(path) - (has_suffix(path, ".npz") || has_suffix(path, ".npy") ? strlen(".npz") : 0));
    const char *name = kiln_format(job->arena, "%.*s.interrupted.npz", stem, path);
    for (int number = 2; access(name, F_OK) == 0; number++)
        name = kiln_format(job->arena, "%.*s.interrupted-%d.npz", stem, path, number);
    return name;
}

static KilnResult save_interrupted(Job *job)
{
    const char *path = name_for_interruption(job);
    kiln_discard_file(&job->output);
    KILN_TRY(kiln_stage_file(&job->output, path, false, job->diagnostics));
    KILN_TRY(deliver(job));
    const KilnStreamProgress *progress = kiln_stream_progress(job->stream);
    return kiln_fail(job->diagnostics, NULL, "interrupted after %" PRId64 " step%s; the state so far is in %s",
                     progress->steps, progress->steps == 1 ? "" : "s", path);
}

static void stop(void *stream)
{
    kiln_stream_stop(stream);
}

static KilnResult take_steps(Job *job)
{
    const KilnStreamProgress *progress = kiln_stream_progress(job->stream);
    ProgressBar bar = start_bar();
    int status;
    while ((status = kiln_stream_step(job->stream)) == KILN_OK)
        draw_bar(&bar, progress);
    erase_bar(&bar);
    job->was_interrupted = status == KILN_STREAM_STOPPED;
    if (status != KILN_STREAM_ENDED && !job->was_interrupted)
        return check_stream(status, &job->calling, job->diagnostics);
    KilnResult result = job->was_interrupted ? save_interrupted(job) : deliver(job);
    print_summary(progress);
    return result;
}

static KilnResult start(Job *job)
{
    const Options *options = job->options;
    KILN_TRY(open_program(&job->program, options, job->arena, job->diagnostics));
    const KilnFunctionInfo *function = job->program.function;
    if (options->output)
        KILN_TRY(stage_arrays(&job->output, options->output, function->result_count, job->diagnostics));
    KILN_TRY(start_tracing(&job->tracing, options, job->diagnostics));
    job->calling = (KilnCallOptions){
        .struct_size = sizeof job->calling,
        .thread_count = options->thread_count,
        .message = job->message,
        .message_size = sizeof job->message,
        .trace = job->tracing.sink,
    };
    /* The output's disk has to hold the stacked results anyway, whereas /tmp may be memory. */
    const char *folder =
        job->output.temporary[0] ? dirname(kiln_format(job->arena, "%s", job->output.temporary)) : NULL;
    return open_stream(&job->stream, function, options, &job->calling, folder, job->diagnostics);
}

static KilnResult run(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    Job job = {.options = options, .arena = arena, .diagnostics = diagnostics};
    KilnResult result = start(&job);
    if (result == KILN_DONE) {
        defer_interrupts(stop, job.stream);
        result = take_steps(&job);
        defer_interrupts(NULL, NULL);
    }
    kiln_stream_close(job.stream);
    /* A stream that seems stuck is the likeliest to be interrupted, and the one whose trace is most wanted. */
    if ((result == KILN_DONE || job.was_interrupted) && finish_tracing(&job.tracing, diagnostics) != KILN_DONE)
        result = KILN_FAILED;
    close_tracing(&job.tracing);
    kiln_discard_file(&job.output);
    close_program(&job.program);
    return result;
}

static KilnResult check(const Options *options, KilnDiagnostics *diagnostics)
{
    const char *missing = !options->data_files.count ? "--data FILE"
                          : !options->batch          ? "--batch N"
                          : !options->feeds.count    ? "--feed ARG=COLUMN"
                                                     : NULL;
    if (missing)
        return kiln_fail(diagnostics, NULL, "expected %s", missing);
    return check_program(options, diagnostics);
}

const Command stream_command = {
    .name = "stream",
    .operands = "GRAPH|LIBRARY --data FILE... --batch N --feed ARG=COLUMN...",
    .summary = "Call a graph or library on each batch of rows in files",
    .details = "The output holds the last value of each carried result, and every other result stacked by step.\n"
               "Ctrl-C saves the state so far as FILE.interrupted.npz.\n",
    .option_groups = FOR_STREAM | FOR_CALLING | FOR_GRAPHS,
    .check = check,
    .run = run,
};
