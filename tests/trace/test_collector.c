#include <glob.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/trace/trace.h"
#include "tests/library/harness.h"

enum { THREADS = 4, EVENTS_OF_A_THREAD = 20000 };

static void report(KilnTrace *trace, KilnTraceEvent event)
{
    const KilnTraceSink *sink = kiln_trace_sink(trace);
    event.struct_size = event.struct_size ? event.struct_size : sizeof event;
    sink->record(sink->context, &event);
}

static void print_row(void *stream, const KilnProfileRow *row)
{
    fprintf(stream, "%*s%s: %d in %d+%d\n", row->depth, "", row->name, (int)row->count, (int)row->nanoseconds,
            (int)row->worker_nanoseconds);
}

static const char *profile_of(Fixture *f, KilnTrace *trace)
{
    FILE *stream = fmemopen(f->message, sizeof f->message, "w");
    assert_non_null(stream);
    kiln_trace_profile(trace, print_row, stream);
    fclose(stream);
    return f->message;
}

/* Ends the trace. */
static const char *text_of(Fixture *f, KilnTrace *trace)
{
    assert_int_equal(kiln_trace_save(trace, "trace.json", &f->options), KILN_OK);
    kiln_trace_destroy(trace);
    size_t size;
    return read_file(f, "trace.json", &size);
}

static void events_are_summed_into_a_tree(void **state)
{
    KilnTrace *trace = kiln_trace_create(0);
    for (int call = 0; call < 2; call++) {
        char name[] = "short";
        report(trace, (KilnTraceEvent){.name = name, .duration = 1});
        name[0] = '\0';
        report(trace, (KilnTraceEvent){.name = "loop", .duration = 100});
        report(trace, (KilnTraceEvent){.name = "short", .duration = 10, .count = 5, .depth = 1});
        report(trace, (KilnTraceEvent){.name = "long", .duration = 80, .count = 5, .depth = 1});
        report(trace, (KilnTraceEvent){.name = "loop", .duration = 70, .worker = 1});
        report(trace, (KilnTraceEvent){.name = "long", .duration = 70, .worker = 1, .depth = 1});
    }
    assert_string_equal(profile_of(*state, trace), "loop: 2 in 200+140\n"
                                                   " long: 10 in 160+140\n"
                                                   " short: 10 in 20+0\n"
                                                   "short: 2 in 2+0\n");
    kiln_trace_destroy(trace);
}

static void only_the_fields_that_a_reporter_knows_are_read(void **state)
{
    KilnTrace *trace = kiln_trace_create(0);
    report(trace, (KilnTraceEvent){offsetof(KilnTraceEvent, worker), "old", .duration = 3, .worker = 1});
    assert_string_equal(profile_of(*state, trace), "old: 1 in 3+0\n");
    kiln_trace_destroy(trace);
}

static void events_beyond_the_limit_are_written_as_sums(void **state)
{
    KilnTrace *trace = kiln_trace_create(2);
    for (int i = 0; i < 100000; i++)
        report(trace, (KilnTraceEvent){.name = "step", .category = "call", .begin = 2000 * i, .duration = 1500});
    const char *text = text_of(*state, trace);
    assert_in_range(strlen(text), 0, 1000);
    assert_contains(text, "\"ts\":2.000,\"dur\":1.500,\"args\":{\"runs\":1}");
    assert_contains(text, "\"pid\":2,\"tid\":4,\"ts\":3.500,\"dur\":149997.000,\"args\":{\"runs\":99998}");
}

static void an_event_that_sticks_out_of_another_is_cut(void **state)
{
    KilnTrace *trace = kiln_trace_create(10);
    report(trace, (KilnTraceEvent){.name = "inner", .begin = 5000, .duration = 9000});
    report(trace, (KilnTraceEvent){.name = "outer", .duration = 8000});
    report(trace, (KilnTraceEvent){.name = "launch", .begin = 6000, .duration = 9000, .device = KILN_DEVICE_CUDA});
    const char *text = text_of(*state, trace);
    assert_contains(text, "\"tid\":3,\"ts\":5.000,\"dur\":3.000");
    assert_contains(text, ": CUDA device\"");
    assert_contains(text, "\"tid\":4,\"ts\":6.000,\"dur\":9.000");
}

static void *report_many(void *trace)
{
    pthread_setname_np(pthread_self(), "a \"reader\"");
    for (int i = 0; i < EVENTS_OF_A_THREAD; i++)
        kiln_trace_end(kiln_trace_sink(trace), "read", "input", kiln_trace_begin(kiln_trace_sink(trace)));
    return NULL;
}

static void count_thread(void *count, const KilnProfileRow *row)
{
    assert_int_equal(row->count, EVENTS_OF_A_THREAD);
    ++*(int *)count;
}

static void threads_report_at_once(void **state)
{
    KilnTrace *trace = kiln_trace_create(100);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, report_many, trace), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int count = 0;
    kiln_trace_profile(trace, count_thread, &count);
    assert_int_equal(count, THREADS);
    assert_contains(text_of(*state, trace), "{\"name\":\"a \\\"reader\\\"\"}");
}

static void names_without_end_are_counted_as_lost(void **state)
{
    KilnTrace *trace = kiln_trace_create(0);
    for (int i = 0; i < (1 << 17) + 5; i++)
        report(trace, (KilnTraceEvent){.name = "kernel", .kernel = i, .worker = 1});
    assert_contains(text_of(*state, trace), "\"lost_events\":5}");
}

static void a_failed_save_leaves_nothing(void **state)
{
    Fixture *f = *state;
    KilnTrace *trace = kiln_trace_create(10);
    assert_int_equal(kiln_trace_save(trace, "absent/trace.json", &f->options), KILN_BAD_ARGUMENT);
    assert_contains(f->message, "cannot write absent/trace.json: No such file");
    assert_int_equal(mkdir("taken", 0700), 0);
    assert_int_equal(kiln_trace_save(trace, "taken", &f->options), KILN_BAD_ARGUMENT);
    assert_int_equal(remove("taken"), 0);
    assert_int_equal(glob("*", 0, NULL, &(glob_t){0}), GLOB_NOMATCH);
    kiln_trace_destroy(trace);
}

static void a_save_writes_through_a_link(void **state)
{
    assert_int_equal(symlink("target.json", "trace.json"), 0);
    const char *text = text_of(*state, kiln_trace_create(0));
    assert_string_equal(read_file(*state, "target.json", NULL), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(events_are_summed_into_a_tree),
        LIBRARY_TEST(only_the_fields_that_a_reporter_knows_are_read),
        LIBRARY_TEST(events_beyond_the_limit_are_written_as_sums),
        LIBRARY_TEST(an_event_that_sticks_out_of_another_is_cut),
        LIBRARY_TEST(threads_report_at_once),
        LIBRARY_TEST(names_without_end_are_counted_as_lost),
        LIBRARY_TEST(a_failed_save_leaves_nothing),
        LIBRARY_TEST(a_save_writes_through_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
