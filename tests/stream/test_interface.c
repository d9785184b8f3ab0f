/* What only the C interface of streams shows: where batches and states lie, single steps, stopping and bad plans. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/arrays/arrays.h"
#include "runtime/stream/stream.h"
#include "tests/cudasim/cudasim.h"
#include "tests/library/harness.h"

enum { ROWS = 10, BATCH = 4, STEPS = 3 };

/* Adds up the rows, and gives each batch's own sum besides. */
static const char accumulate[] = GRAPH("size n\n"
                                       "func @main(%total: i32[2], %x: i32[n,2]) {\n"
                                       "  %zero = constant 0 : i32[]\n"
                                       "  %sum = reduce %x, %zero axes=[0] with=add\n"
                                       "  %new = add %total, %sum\n"
                                       "  return %new, %sum\n"
                                       "}\n"
                                       "entry @main\n"
                                       "output 0 donor=0");

/* Stands before a compiled function, and notes what each call is given. */
typedef struct Spy {
    KilnFunctionInfo function;
    const KilnFunctionInfo *compiled;
    int calls, failing_call;
    const void *totals[STEPS], *new_totals[STEPS];
    const int32_t *batches[STEPS];
    int totals_on_device;
} Spy;

static int solve(const KilnFunctionInfo *self, const KilnTensor *arguments, int64_t *sizes,
                 const KilnCallOptions *options)
{
    return kiln_solve_sizes(((const Spy *)self)->compiled, arguments, sizes, options);
}

static int measure(const KilnFunctionInfo *self, const int64_t *sizes, int32_t result, int64_t *shape,
                   size_t *workspace_bytes, const KilnCallOptions *options)
{
    const KilnFunctionInfo *compiled = ((const Spy *)self)->compiled;
    return compiled->measure(compiled, sizes, result, shape, workspace_bytes, options);
}

static int call(const KilnFunctionInfo *self, const KilnTensor *arguments, KilnResultSlot *results,
                const KilnCallOptions *options)
{
    Spy *spy = (Spy *)self;
    int step = spy->calls++;
    assert_in_range(step, 0, STEPS - 1);
    if (step == spy->failing_call) {
        snprintf(options->message, options->message_size, "it broke");
        return KILN_CALL_FAILED;
    }
    spy->totals[step] = arguments[0].data;
    spy->batches[step] = arguments[1].data;
    spy->new_totals[step] = results[0].buffer;
    spy->totals_on_device += arguments[0].device == KILN_DEVICE_CUDA && results[0].device == KILN_DEVICE_CUDA;
    return kiln_invoke(spy->compiled, arguments, results, options);
}

/* Row i of x.npy is {i, 10 * i}. */
static Spy prepare_on(Fixture *f, KilnDevice device)
{
    int32_t rows[ROWS][2];
    for (int i = 0; i < ROWS; i++) {
        rows[i][0] = i;
        rows[i][1] = 10 * i;
    }
    FILE *file = fopen("x.npy", "w");
    assert_non_null(file);
    kiln_write_npy(file, &(KilnArray){.dtype = {'i', 4}, .rank = 2, .shape = {ROWS, 2}, .data = rows});
    assert_int_equal(fclose(file), 0);

    const KilnFunctionInfo *compiled = load(f, accumulate, (KilnCompileOptions){.device = device});
    Spy spy = {*compiled, compiled, .failing_call = -1};
    spy.function.solve = solve;
    spy.function.measure = measure;
    spy.function.call = call;
    return spy;
}

static Spy prepare(Fixture *f)
{
    return prepare_on(f, KILN_DEVICE_CPU);
}

/* The first total is {1000, 2000}, read backwards with a gap. */
static KilnStreamPlan usual_plan(void)
{
    static const int32_t spread[] = {2000, -1, 1000};
    static const int64_t shape[] = {2}, strides[] = {-2};
    static const char *const files[] = {"x.npy", NULL};
    static const KilnFeed feeds[] = {{"arg1", "x"}, {0}};
    static const KilnCarry carries[] = {{"out0", "arg0"}, {0}};
    static const KilnInput inputs[] = {{"arg0", {spread + 2, shape, strides, .rank = 1, .type = KILN_TYPE_I32}}, {0}};
    return (KilnStreamPlan){sizeof(KilnStreamPlan), files, BATCH, feeds, carries, .inputs = inputs};
}

static KilnStream *open_stream(Fixture *f, Spy *spy, KilnStreamPlan plan)
{
    KilnStream *stream;
    if (kiln_stream_open(&spy->function, &plan, &stream, &f->options) != KILN_OK)
        fail_msg("%s", f->message);
    return stream;
}

static void expect_latest(KilnStream *stream, int result, int32_t first, int32_t second)
{
    KilnTensor value;
    assert_int_equal(kiln_stream_latest(stream, result, &value), KILN_OK);
    assert_memory_equal(value.data, ((int32_t[]){first, second}), 2 * sizeof first);
}

static bool lies_in_mapped_file(const void *address, const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        return false;
    bool found = false;
    for (char line[PATH_MAX + 128], *dash; !found && fgets(line, sizeof line, maps);)
        found = strtoull(line, &dash, 16) <= (uintptr_t)address && (uintptr_t)address < strtoull(dash + 1, NULL, 16) &&
                strstr(line, name);
    fclose(maps);
    return found;
}

static void batches_are_views_and_donated_state_stays_in_place(void **state)
{
    Spy spy = prepare(*state);
    KilnStream *stream = open_stream(*state, &spy, usual_plan());
    for (int step = 0; step < STEPS; step++) {
        assert_int_equal(kiln_stream_step(stream), KILN_OK);
        assert_true(lies_in_mapped_file(spy.batches[step], "/x.npy"));
        assert_ptr_equal(spy.totals[step], spy.totals[0]);
        assert_ptr_equal(spy.new_totals[step], spy.totals[0]);
    }
    assert_int_equal(kiln_stream_step(stream), KILN_STREAM_ENDED);
    expect_latest(stream, 0, 1045, 2450);
    kiln_stream_close(stream);
}

static uint64_t bytes_on_device(void)
{
    CudasimCounts counts;
    cudasim_counts(&counts);
    return counts.live_bytes;
}

static void state_stays_on_a_device_between_steps(void **state)
{
    Fixture *f = *state;
    KilnCompileOptions trial = {.output = "trial.so", .device = KILN_DEVICE_CUDA};
    if (try_compile(f, accumulate, trial) != KILN_DONE && strstr(f->message, "needs the CUDA Toolkit"))
        skip();
    Spy spy = prepare_on(f, KILN_DEVICE_CUDA);
    KilnStream *stream = open_stream(f, &spy, usual_plan());
    assert_int_equal(kiln_stream_run(stream), KILN_OK);
    assert_int_equal(spy.totals_on_device, STEPS);
    for (int step = 0; step < STEPS; step++)
        assert_ptr_equal(spy.new_totals[step], spy.totals[0]);
    expect_latest(stream, 0, 1045, 2450);
    expect_latest(stream, 1, 17, 170);
    uint64_t held = bytes_on_device();
    kiln_stream_close(stream);
    assert_true(bytes_on_device() < held);
}

static void results_can_be_seen_between_steps(void **state)
{
    Spy spy = prepare(*state);
    KilnStream *stream = open_stream(*state, &spy, usual_plan());
    const KilnStreamProgress *progress = kiln_stream_progress(stream);
    KilnStreamResult sums;
    expect_latest(stream, 0, 1000, 2000);
    assert_int_equal(kiln_stream_latest(stream, 1, &sums.value), KILN_BAD_ARGUMENT);
    assert_int_equal(kiln_stream_result(stream, 2, &sums), KILN_BAD_ARGUMENT);

    assert_int_equal(kiln_stream_step(stream), KILN_OK);
    expect_latest(stream, 0, 1006, 2060);
    expect_latest(stream, 1, 6, 60);
    assert_float_equal(progress->share, 0.4, 1e-6);

    assert_int_equal(kiln_stream_run(stream), KILN_OK);
    assert_int_equal(kiln_stream_result(stream, 1, &sums), KILN_OK);
    assert_null(sums.step_shapes);
    assert_int_equal(sums.value.shape[0], STEPS);
    assert_memory_equal(sums.value.data, ((int32_t[]){6, 60, 22, 220, 17, 170}), sizeof(int32_t[STEPS][2]));
    assert_int_equal(progress->rows, ROWS);
    assert_float_equal(progress->share, 1, 0);
    kiln_stream_close(stream);
}

static void a_plan_counts_as_far_as_its_size(void **state)
{
    Fixture *f = *state;
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        Spy spy = prepare(f);
        KilnStreamPlan plan = usual_plan();
        plan.drop_remainder = plan.latest_only = true;
        plan.struct_size = is_whole ? sizeof plan : offsetof(KilnStreamPlan, drop_remainder);
        KilnStream *stream = open_stream(f, &spy, plan);
        KilnStreamResult sums;
        assert_int_equal(kiln_stream_run(stream), KILN_OK);
        assert_int_equal(kiln_stream_progress(stream)->dropped_rows, is_whole ? 2 : 0);
        assert_int_equal(kiln_stream_result(stream, 1, &sums), is_whole ? KILN_BAD_ARGUMENT : KILN_OK);
        kiln_stream_close(stream);
    }
}

static void a_failed_call_ends_the_stream(void **state)
{
    Fixture *f = *state;
    Spy spy = prepare(f);
    spy.failing_call = 1;
    KilnStream *stream = open_stream(f, &spy, usual_plan());
    assert_int_equal(kiln_stream_run(stream), KILN_CALL_FAILED);
    assert_string_equal(f->message, "step 1: it broke");
    assert_int_equal(kiln_stream_step(stream), KILN_CALL_FAILED);
    assert_int_equal(spy.calls, 2);
    kiln_stream_close(stream);
}

static void *stop(void *stream)
{
    kiln_stream_stop(stream);
    return NULL;
}

static void another_thread_stops_it(void **state)
{
    Spy spy = prepare(*state);
    KilnStream *stream = open_stream(*state, &spy, usual_plan());
    assert_int_equal(kiln_stream_step(stream), KILN_OK);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, stop, stream), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(kiln_stream_run(stream), KILN_STREAM_STOPPED);
    expect_latest(stream, 0, 1006, 2060);
    kiln_stream_close(stream);
}

static void the_batches_before_a_damaged_file_count(void **state)
{
    Fixture *f = *state;
    Spy spy = prepare(f);
    write_file("damaged", "not a record at all", 19);
    KilnStreamPlan plan = usual_plan();
    plan.files = (const char *[]){"x.npy", "damaged", NULL};
    KilnStream *stream = open_stream(f, &spy, plan);
    assert_int_equal(kiln_stream_run(stream), KILN_STREAM_BAD_DATA);
    assert_contains(f->message, "damaged: record 0: ");
    expect_latest(stream, 0, 1028, 2280);
    kiln_stream_close(stream);
}

static void expect_refusal(Fixture *f, const Spy *spy, KilnStreamPlan plan, int status, const char *reason)
{
    KilnStream *stream;
    assert_int_equal(kiln_stream_open(&spy->function, &plan, &stream, NULL), status);
    assert_int_equal(kiln_stream_open(&spy->function, &plan, &stream, &f->options), status);
    assert_contains(f->message, reason);
    assert_null(stream);
}

#define EXPECT_REFUSAL(field, value, status, reason)   \
    do {                                               \
        KilnStreamPlan plan = usual_plan();            \
        plan.field = value;                            \
        expect_refusal(f, &spy, plan, status, reason); \
    } while (0)

static void wrong_plans_are_refused(void **state)
{
    Fixture *f = *state;
    Spy spy = prepare(f);
    const KilnInput hollow[] = {{"arg0", {.shape = (int64_t[]){2}, .rank = 1, .type = KILN_TYPE_I32}}, {0}};
    EXPECT_REFUSAL(struct_size, 0, KILN_BAD_ARGUMENT, "needs a file");
    EXPECT_REFUSAL(feeds, NULL, KILN_BAD_ARGUMENT, "needs a feed");
    EXPECT_REFUSAL(batch, 0, KILN_BAD_ARGUMENT, "at least one row");
    EXPECT_REFUSAL(epochs, -1, KILN_BAD_ARGUMENT, "negative");
    EXPECT_REFUSAL(prefetch, -2, KILN_BAD_ARGUMENT, "out of range");
    EXPECT_REFUSAL(inputs, hollow, KILN_BAD_ARGUMENT, "has no data");
    EXPECT_REFUSAL(feeds, ((KilnFeed[]){{"arg1", NULL}, {0}}), KILN_BAD_ARGUMENT, "names no column");
    EXPECT_REFUSAL(carries, ((KilnCarry[]){{"out0", NULL}, {0}}), KILN_BAD_ARGUMENT, "names no argument");
    EXPECT_REFUSAL(files, ((const char *[]){"absent", NULL}), KILN_STREAM_FILE_FAILED, "absent: cannot open it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(batches_are_views_and_donated_state_stays_in_place),
        LIBRARY_TEST(state_stays_on_a_device_between_steps),
        LIBRARY_TEST(results_can_be_seen_between_steps),
        LIBRARY_TEST(a_plan_counts_as_far_as_its_size),
        LIBRARY_TEST(a_failed_call_ends_the_stream),
        LIBRARY_TEST(another_thread_stops_it),
        LIBRARY_TEST(the_batches_before_a_damaged_file_count),
        LIBRARY_TEST(wrong_plans_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
