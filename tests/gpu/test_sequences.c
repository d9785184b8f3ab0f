/* What generated host code asks for: launches and their replay, reads, and calls on the host. */
#include "tests/gpu/harness.h"

/* Calls a function so many times on the same arrays, and gives what the last call added to the counts. */
static CudasimCounts repeat(Fixture *f, const KilnEntry *entry, int times, int32_t added)
{
    int32_t *x = on_device(NULL, NUMBERS_BYTES), *y = on_device(NULL, NUMBERS_BYTES);
    CudasimCounts before = {0}, after = {0};
    for (int i = 0; i < times; i++) {
        assert_done(cuMemcpyHtoD_v2((DeviceAddress)x, host_numbers(f, i), NUMBERS_BYTES));
        before = counts_now();
        assert_done(call_typed(entry, x, y, &f->options));
        after = counts_now();
        expect_numbers(f, y, i + added);
    }
    return (CudasimCounts){.launches = after.launches - before.launches,
                           .graph_launches = after.graph_launches - before.graph_launches,
                           .synchronisations = after.synchronisations - before.synchronisations,
                           .allocations = after.allocations - before.allocations,
                           .live_objects = after.live_objects - before.live_objects};
}

static void a_repeated_call_is_one_graph_and_neither_waits_nor_allocates(void **state)
{
    const KilnEntry *entry = make_function(*state, add_15);
    assert_int_equal(repeat(*state, entry, 1, 15).graph_launches, 0);
    CudasimCounts last = repeat(*state, entry, 3, 15);
    assert_memory_equal(&last, (&(CudasimCounts){.launches = 5, .graph_launches = 1}), sizeof last);
}

static void graphs_of_arrays_long_unused_are_dropped(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    for (int i = 0; i < 100; i++)
        repeat(f, entry, 2, 15);
    uint64_t before = counts_now().live_objects;
    assert_int_equal(repeat(f, entry, 2, 15).graph_launches, 1);
    assert_int_equal(counts_now().live_objects, before + 2); /* The two arrays, and one graph for another. */
}

static const char *add_the_counter(KilnRun *run)
{
    kiln_cuda_copy(run, run->buffers[1], run->buffers[0], NUMBERS_BYTES);
    for (int period = 0; period < 10; period++) {
        kiln_cuda_next_sequence(run, run->workspace, period);
        for (int step = 0; step < 4; step++)
            launch_add(run, run->buffers[1], run->buffers[1], 0, run->workspace);
    }
    return run->failure;
}

static void a_loop_replays_within_one_call(void **state)
{
    assert_int_equal(repeat(*state, make_function(*state, add_the_counter), 1, 4 * 45).graph_launches, 9);
}

static const char *copy_around(KilnRun *run)
{
    kiln_cuda_copy(run, run->workspace, run->buffers[0], NUMBERS_BYTES);
    for (int step = 0; step < 2; step++)
        launch_add(run, run->workspace, run->workspace, 1, NULL);
    kiln_cuda_copy(run, run->buffers[1], run->workspace, NUMBERS_BYTES);
    return run->failure;
}

static void a_copy_is_not_replayed_on_memory_that_was_freed(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, copy_around);
    int32_t *arrays[] = {device_numbers(f, 0), device_numbers(f, 0)};
    for (int round = 0; round < 3; round++) {
        assert_done(cudasim_reallocate((DeviceAddress)arrays[round % 2]));
        assert_done(cuMemcpyHtoD_v2((DeviceAddress)arrays[0], host_numbers(f, round), NUMBERS_BYTES));
        for (int call = 0; call < 2; call++) {
            uint64_t before = counts_now().graph_launches;
            assert_done(call_typed(entry, arrays[0], arrays[1], &f->options));
            assert_int_equal(counts_now().graph_launches - before, call);
            expect_numbers(f, arrays[1], round + 2);
        }
    }
}

static const char *add_1_to_600(KilnRun *run)
{
    for (int step = 1; step <= 600; step++)
        launch_add(run, run->buffers[1], run->buffers[step > 1], step, NULL);
    return run->failure;
}

static void a_long_sequence_is_cut_into_graphs(void **state)
{
    assert_int_equal(repeat(*state, make_function(*state, add_1_to_600), 2, 600 * 601 / 2).graph_launches, 3);
}

static const char *add_weights_while_small(KilnRun *run)
{
    kiln_cuda_copy(run, run->buffers[1], run->buffers[0], NUMBERS_BYTES);
    while (kiln_cuda_read(run, run->buffers[1], 4) < 2500 && !run->failure)
        launch_add(run, run->buffers[1], run->buffers[1], 0, run->device_weights);
    return run->failure;
}

static void a_read_sees_the_work_before_it(void **state)
{
    assert_int_equal(repeat(*state, make_function(*state, add_weights_while_small), 2, 3000).synchronisations, 4);
}

static const char *add_7_unless_negative(const KilnCustomCall *call)
{
    const int32_t *from = call->operands[0].data;
    for (int i = 0; i < COUNT_OF_NUMBERS; i++)
        ((int32_t *)call->results[0].data)[i] = from[i] + 7;
    return from[0] < 0 ? "it is negative" : NULL;
}

static const char *visit_the_host(KilnRun *run)
{
    const int64_t shape[] = {COUNT_OF_NUMBERS};
    KilnBuffer from = {run->workspace, shape, 1, KILN_TYPE_I32}, to = {run->buffers[1], shape, 1, KILN_TYPE_I32};
    launch_add(run, from.data, run->buffers[0], 1, NULL);
    KilnCustomCall call = {sizeof call, 1, 1, &from, &to, "", NULL, run};
    run->failure = kiln_cuda_call_on_host(&call, add_7_unless_negative, "add 7", 2);
    launch_add(run, to.data, to.data, 1, NULL);
    return run->failure;
}

static void a_host_function_runs_between_kernels_and_may_fail(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, visit_the_host);
    assert_int_equal(call_typed(entry, device_numbers(f, -5), device_numbers(f, 0), &f->options), KILN_CALL_FAILED);
    assert_string_equal(f->message, "it is negative");
    repeat(f, entry, 2, 9);
}

static const char *launch_too_much(KilnRun *run)
{
    kiln_cuda_launch(run, 0, INT64_C(1) << 32 | 1, (int64_t[4]){0});
    return run->failure;
}

static void a_grid_beyond_32_bits_is_refused(void **state)
{
    Fixture *f = *state;
    int32_t *x = device_numbers(f, 0);
    assert_int_equal(call_typed(make_function(f, launch_too_much), x, x, &f->options), KILN_BAD_SIZES);
    assert_contains(f->message, "add at test.py:1 needs 4294967297 blocks");
}

static void keep_event(void *context, const KilnTraceEvent *event)
{
    KilnTraceEvent **next = context;
    *(*next)++ = *event;
}

static void a_trace_sums_each_kernel(void **state)
{
    Fixture *f = *state;
    KilnTraceEvent events[8], *next = events;
    KilnTraceSink sink = {sizeof sink, keep_event, (void *)&next};
    f->options.trace = &sink;
    assert_int_equal(repeat(f, make_function(f, add_1_to_600), 2, 600 * 601 / 2).live_objects, 0);
    assert_int_equal(next - events, 2);
    assert_string_equal(events[1].name, "add at test.py:1");
    assert_true(events[1].kernel == 7 && events[1].count == 600 && events[1].device == KILN_DEVICE_CUDA);
    assert_true(events[1].duration > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_repeated_call_is_one_graph_and_neither_waits_nor_allocates),
        DEVICE_TEST(graphs_of_arrays_long_unused_are_dropped),
        DEVICE_TEST(a_loop_replays_within_one_call),
        DEVICE_TEST(a_copy_is_not_replayed_on_memory_that_was_freed),
        DEVICE_TEST(a_long_sequence_is_cut_into_graphs),
        DEVICE_TEST(a_read_sees_the_work_before_it),
        DEVICE_TEST(a_host_function_runs_between_kernels_and_may_fail),
        DEVICE_TEST(a_grid_beyond_32_bits_is_refused),
        DEVICE_TEST(a_trace_sums_each_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
