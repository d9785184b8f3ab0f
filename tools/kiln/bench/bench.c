/* kiln bench: times calls of a compiled function. */
#include <inttypes.h>
#include <stdlib.h>

#include "ir/clock.h"
#include "tools/kiln/bench/profile.h"
#include "tools/kiln/calling/duration.h"
#include "tools/kiln/calling/tracing.h"
#include "tools/kiln/command.h"
#include "tools/kiln/program.h"

static const double DEFAULT_SECONDS = 1;
static const double WARM_UP_SHARE = 0.2, TRACED_SHARE = 0.5;
/* Quicker calls are timed in batches, so that reading the clock does not count. */
static const double SHORTEST_SAMPLE_SECONDS = 20e-6;
enum { FEWEST_SAMPLES = 3, MOST_SAMPLES = 100000, MOST_TRACED_CALLS = 1000 };

/* Faults pages in, starts threads and fills caches, and finds how many calls make a sample. */
static KilnResult warm_up(Call *call, double seconds, int64_t *batch)
{
    double shortest =
        seconds / MOST_SAMPLES > SHORTEST_SAMPLE_SECONDS ? seconds / MOST_SAMPLES : SHORTEST_SAMPLE_SECONDS;
    if (kiln_device_ops(call->function))
        KILN_TRY(make_call(call)); /* Loading its kernels may take longer than all the rest. */
    double end = kiln_seconds() + WARM_UP_SHARE * seconds, taken;
    *batch = 1;
    do {
        KILN_TRY(time_calls(call, *batch, &taken));
        if (taken < shortest)
            *batch *= 2;
    } while (kiln_seconds() < end);
    return KILN_DONE;
}

static int compare_times(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void report(double *times, int count, int64_t batch)
{
    qsort(times, (size_t)count, sizeof *times, compare_times);
    double median = (times[(count - 1) / 2] + times[count / 2]) / 2;
    TimeUnit unit = time_unit_for(median / (double)batch);
    double scale = unit.in_a_second / (double)batch;
    printf("median  %.4g %s\n", median * scale, unit.name);
    printf("spread  %.4g to %.4g %s, from the 10th percentile to the 90th\n", times[count / 10] * scale,
           times[count - 1 - count / 10] * scale, unit.name);
    printf("fastest %.4g %s\n", times[0] * scale, unit.name);
    printf("calls   %" PRId64 ", after warming up\n", count * batch);
}

/* These calls follow the timed ones, so that tracing leaves those figures alone. */
static KilnResult trace_calls(Call *call, const Options *options, Tracing *tracing, double seconds)
{
    double end = kiln_seconds() + TRACED_SHARE * seconds;
    for (int count = 0; count == 0 || (count < MOST_TRACED_CALLS && kiln_seconds() < end); count++)
        KILN_TRY(make_traced_call(tracing, call));
    if (options->profile && !print_profile(tracing->trace, call->arena))
        kiln_note(call->diagnostics, NULL, "no profile: the library reported no kernels");
    return finish_tracing(tracing, call->diagnostics);
}

static KilnResult measure(Call *call, const Options *options, Tracing *tracing)
{
    KILN_TRY(prepare_call(call, options));
    KILN_TRY(start_tracing(tracing, options, call->diagnostics));
    double seconds = options->seconds > 0 ? options->seconds : DEFAULT_SECONDS;
    int64_t batch;
    KILN_TRY(warm_up(call, seconds, &batch));

    double *times = KILN_ARRAY(call->arena, double, MOST_SAMPLES), end = kiln_seconds() + seconds;
    int count = 0;
    while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && kiln_seconds() < end))
        KILN_TRY(time_calls(call, batch, &times[count++]));
    report(times, count, batch);
    if (kiln_device_ops(call->function))
        puts("clock   the device's events, with the arrays on the device");
    return tracing->sink ? trace_calls(call, options, tracing, seconds) : KILN_DONE;
}

static KilnResult bench(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    Program program = {0};
    Tracing tracing = {0};
    KilnResult result = open_program(&program, options, arena, diagnostics);
    Call call = {program.function, .invents_arguments = true, .is_timed = true, .arena = arena,
                 .diagnostics = diagnostics};
    if (result == KILN_DONE)
        result = measure(&call, options, &tracing);
    close_call(&call);
    close_tracing(&tracing);
    close_program(&program);
    return result;
}

const Command bench_command = {
    .name = "bench",
    .operands = "GRAPH|LIBRARY [-i INPUT]...",
    .summary = "Time the calls of a graph or library",
    .details = "Arguments without an input get made-up values. Compiling, loading and warming up are not timed.\n",
    .option_groups = FOR_BENCH | FOR_CALLING | FOR_GRAPHS,
    .check = check_program,
    .run = bench,
};
