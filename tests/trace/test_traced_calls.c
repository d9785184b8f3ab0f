/* The events that a compiled library reports to a sink of the caller's own. */
#include "runtime/clock.h"
#include "tests/library/harness.h"

enum { MOST_EVENTS = 64, WORKERS = 3 };

static const char graph[] = GRAPH("func @main(%x: f32[512,64], %w: f32[64,64], %steps: i64[]) {\n"
                                  "  %y = loop %steps, %x (%step, %h) {\n"
                                  "    %d = dot %h, %w contracted=1\n"
                                  "    %zero = constant 0 : f32[]\n"
                                  "    %top = reduce %d, %zero axes=[0] with=max\n"
                                  "    %wide = reindex %top[i1] : f32[512,64]\n"
                                  "    %next = div %d, %wide\n"
                                  "    return %next\n"
                                  "  }\n"
                                  "  return %y\n"
                                  "}\n"
                                  "entry @main");

typedef struct Log {
    int count;
    KilnTraceEvent events[MOST_EVENTS];
} Log;

static void record(void *context, const KilnTraceEvent *event)
{
    Log *log = context;
    assert_true(log->count < MOST_EVENTS);
    log->events[log->count++] = *event;
}

/* Each worker in turn, so that all of them surely get a part. */
static void take_turns(void *context, KilnRangeTask task, void *closure, int64_t count)
{
    (void)context;
    for (int worker = 0; worker < WORKERS; worker++)
        task(closure, count * worker / WORKERS, count * (worker + 1) / WORKERS, worker);
}

static const KilnTraceEvent *find_event(const Log *log, const char *name, int worker)
{
    for (const KilnTraceEvent *event = log->events; event < log->events + log->count; event++)
        if (strcmp(event->name, name) == 0 && event->worker == worker)
            return event;
    fail_msg("worker %d has no event called %s", worker, name);
    return log->events;
}

/* Siblings follow each other within their parent, and all lie within the call. */
static void expect_nesting(const Log *log, int64_t begin, int64_t end)
{
    int64_t cursors[MOST_EVENTS + 1] = {0}, ends[MOST_EVENTS + 1] = {end};
    for (int i = 0; i < log->count; i++) {
        const KilnTraceEvent *event = &log->events[i];
        if (i == 0 || event->worker != event[-1].worker)
            cursors[0] = begin;
        assert_in_range(event->begin, cursors[event->depth], ends[event->depth] - event->duration);
        cursors[event->depth + 1] = event->begin;
        cursors[event->depth] = ends[event->depth + 1] = event->begin + event->duration;
    }
}

static Log trace_call(Fixture *f, const KilnFunctionInfo *function, int64_t steps)
{
    static float x[512 * 64], w[64 * 64], y[512 * 64];
    const KilnTensor arguments[] = {{x, (int64_t[]){512, 64}, .rank = 2, .type = KILN_TYPE_F32},
                                    {w, (int64_t[]){64, 64}, .rank = 2, .type = KILN_TYPE_F32},
                                    {&steps, .type = KILN_TYPE_I64}};
    Log log = {0};
    KilnTraceSink sink = {sizeof sink, record, &log};
    KilnCallOptions options = f->options;
    options.trace = &sink;
    options.thread_count = WORKERS;
    options.parallel_for = take_turns;
    int64_t begin = kiln_nanoseconds();
    assert_int_equal(kiln_invoke(function, arguments, &(KilnResultSlot){y, .buffer_bytes = sizeof y}, &options),
                     KILN_OK);
    expect_nesting(&log, begin, kiln_nanoseconds());
    return log;
}

static void steps_are_summed_for_each_worker(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f, graph, (KilnCompileOptions){0});
    Log once = trace_call(f, function, 1), often = trace_call(f, function, 100);
    assert_int_equal(often.count, once.count);
    const KilnTraceEvent *loop = find_event(&often, "loop at graph.kir:3", 0);
    assert_int_equal(loop->count, 1);
    assert_int_equal(loop->depth, 0);
    for (int worker = 0; worker < WORKERS; worker++) {
        const KilnTraceEvent *dot = find_event(&often, "dot at graph.kir:4", worker);
        assert_int_equal(dot->count, 100);
        assert_int_equal(dot->depth, 1);
        assert_int_equal(dot->kernel, loop->kernel + 1);
        assert_true(dot->duration > 0);
    }
}

static void a_loop_of_no_steps_has_nothing_within_it(void **state)
{
    Fixture *f = *state;
    Log log = trace_call(f, load(f, graph, (KilnCompileOptions){0}), 0);
    find_event(&log, "loop at graph.kir:3", 0);
    for (int i = 0; i < log.count; i++)
        assert_int_equal(log.events[i].depth, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(steps_are_summed_for_each_worker),
        LIBRARY_TEST(a_loop_of_no_steps_has_nothing_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
