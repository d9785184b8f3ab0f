/* What callers may do: pass any memory, and use streams, threads, contexts, devices and captures. */
#include <pthread.h>

#include "tests/gpu/harness.h"

static void arrays_aligned_only_to_their_element_work(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    for (int shift = 0; shift < 16; shift++) {
        int32_t *x = on_device(NULL, NUMBERS_BYTES + shift / 4 * sizeof *x);
        int32_t *y = on_device(NULL, NUMBERS_BYTES + shift % 4 * sizeof *y);
        assert_done(cuMemcpyHtoD_v2((DeviceAddress)(x + shift / 4), host_numbers(f, shift), NUMBERS_BYTES));
        assert_done(call_typed(entry, x + shift / 4, y + shift % 4, &f->options));
        expect_numbers(f, y + shift % 4, shift + 15);
    }
}

static void host_arrays_are_copied_by_the_descriptor_entry_alone(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    int32_t *x = host_numbers(f, 1), *y = host_numbers(f, 0);
    assert_int_equal(call_typed(entry, x, device_numbers(f, 0), &f->options), KILN_BAD_ARGUMENT);
    assert_string_equal(f->message, "arg0 must be in the memory of device 0");
    assert_done(call_described(entry, x, y, KILN_DEVICE_CPU, 0, &f->options));
    assert_memory_equal(y, host_numbers(f, 16), NUMBERS_BYTES);
}

static void the_callers_workspace_is_checked_and_is_all_that_a_call_needs(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    int32_t *x = device_numbers(f, 0), *y = device_numbers(f, 0);
    _Alignas(KILN_WORKSPACE_ALIGNMENT) char on_host[WORKSPACE_BYTES];
    f->options.workspace = on_host;
    f->options.workspace_bytes = WORKSPACE_BYTES;
    assert_int_equal(call_typed(entry, x, y, &f->options), KILN_BAD_WORKSPACE);
    assert_string_equal(f->message, "the workspace must be in the memory of device 0");

    f->options.workspace = on_device(NULL, WORKSPACE_BYTES);
    uint64_t before = counts_now().allocations;
    assert_done(call_typed(entry, x, y, &f->options));
    assert_int_equal(counts_now().allocations, before + 1); /* The weights. */
    expect_numbers(f, f->options.workspace, 10);
    expect_numbers(f, y, 15);
}

/* The stand-in runs a stream's work only when something waits for it. */
static void work_goes_to_the_callers_stream(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    int32_t *x = device_numbers(f, 0), *y = device_numbers(f, 0), found[COUNT_OF_NUMBERS];
    f->options.stream = new_stream();
    for (int call = 1; call <= 3; call++) {
        assert_done(cuMemsetD32Async((DeviceAddress)x, 100 * call, 1, f->options.stream));
        assert_done(call_typed(entry, x, y, &f->options));
        assert_done(cuMemcpyDtoHAsync_v2(found, (DeviceAddress)y, NUMBERS_BYTES, f->options.stream));
        assert_done(cuStreamSynchronize(f->options.stream));
        assert_int_equal(found[0], 100 * call + 15);
    }
}

static void unfinished_calls_on_many_streams_share_bounded_memory(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    enum { STREAMS = 12 };
    int32_t *x[STREAMS], *y[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        x[i] = device_numbers(f, i);
        y[i] = device_numbers(f, 0);
    }
    uint64_t before = counts_now().allocations;
    for (int i = 0; i < STREAMS; i++) {
        f->options.stream = new_stream();
        assert_done(call_typed(entry, x[i], y[i], &f->options));
    }
    assert_in_range(counts_now().allocations - before, 1 + 2, 1 + 8); /* The weights, and workspaces. */
    for (int i = 0; i < STREAMS; i++)
        expect_numbers(f, y[i], i + 15);
}

typedef struct Caller {
    const KilnEntry *entry;
    int32_t *x, *y;
    pthread_t thread;
    int status;
} Caller;

static void *call_often(void *closure)
{
    Caller *caller = closure;
    for (int i = 0; i < 50 && caller->status == KILN_OK; i++) {
        caller->status = call_described(caller->entry, caller->x, caller->y, KILN_DEVICE_CPU, 0, NULL);
        memcpy(caller->x, caller->y, NUMBERS_BYTES);
    }
    return NULL;
}

static void threads_without_a_context_call_at_once(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    Caller callers[6];
    for (int i = 0; i < KILN_COUNT_OF(callers); i++) {
        callers[i] = (Caller){entry, host_numbers(f, i), .y = host_numbers(f, 0)};
        assert_done(pthread_create(&callers[i].thread, NULL, call_often, &callers[i]));
    }
    for (int i = 0; i < KILN_COUNT_OF(callers); i++) {
        assert_done(pthread_join(callers[i].thread, NULL));
        assert_done(callers[i].status);
        assert_memory_equal(callers[i].y, host_numbers(f, i + 50 * 15), NUMBERS_BYTES);
    }
}

static void descriptors_choose_the_device_and_leave_the_context(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    const KilnDeviceOps *device = kiln_device_ops(&entry->info);
    Context *before, *after;
    assert_done(cuCtxGetCurrent(&before));
    for (int id = 0; id < 2; id++) {
        void *x;
        int32_t *numbers = host_numbers(f, id);
        assert_done(device->allocate(id, NUMBERS_BYTES, &x, &f->options));
        assert_done(device->upload(id, x, numbers, NUMBERS_BYTES, &f->options));
        assert_done(call_described(entry, x, x, KILN_DEVICE_CUDA, id, &f->options));
        assert_done(device->download(id, numbers, x, NUMBERS_BYTES, &f->options));
        assert_memory_equal(numbers, host_numbers(f, id + 15), NUMBERS_BYTES);
        assert_int_equal(call_described(entry, x, x, KILN_DEVICE_CUDA, 2, &f->options), KILN_NO_DEVICE);
        assert_int_equal(call_described(entry, x, x, KILN_DEVICE_CUDA, 1 - id, &f->options), KILN_BAD_ARGUMENT);
        assert_contains(f->message, id ? "memory of device 0" : "memory of device 1");
        assert_done(device->release(id, x, &f->options));
        assert_done(cuCtxGetCurrent(&after));
        assert_ptr_equal(before, after);
    }
}

static void the_caller_may_capture_a_call_that_need_not_wait(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, add_15);
    int32_t *x = device_numbers(f, 0);
    Stream *stream = f->options.stream = new_stream();
    Graph *graph, *executable;
    assert_done(cuStreamBeginCapture_v2(stream, CAPTURE_GLOBAL));
    assert_int_equal(call_described(entry, host_numbers(f, 0), host_numbers(f, 0), KILN_DEVICE_CPU, 0, &f->options),
                     KILN_BAD_ARGUMENT);
    assert_contains(f->message, "being captured");
    assert_done(call_typed(entry, x, x, &f->options));
    assert_done(cuStreamEndCapture(stream, &graph));
    assert_done(cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int run = 0; run < 3; run++) {
        expect_numbers(f, x, 15 * run);
        assert_done(cuGraphLaunch(executable, stream));
    }
    assert_done(cuGraphExecDestroy(executable));
    assert_done(cuGraphDestroy(graph));
}

static void machine_code_comes_first_and_then_the_ptx(void **state)
{
    Fixture *f = *state;
    static KilnCudaCode refused, accepted, broken, newer;
    refused = accepted = broken = newer = code;
    refused.machine_code = "\177ELF";
    accepted.machine_code = code.ptx; /* Which is all that the stand-in loads. */
    accepted.ptx = broken.ptx = "nonsense";
    newer.architecture = 900;

    KilnEntry *entry = make_function(f, add_15);
    int32_t *x = device_numbers(f, 0);
    entry->cuda = &refused;
    assert_done(call_typed(entry, x, x, &f->options));
    entry->cuda = &accepted;
    assert_done(call_typed(entry, x, x, &f->options));
    expect_numbers(f, x, 30);
    entry->cuda = &broken;
    assert_int_equal(call_typed(entry, x, x, &f->options), KILN_DEVICE_FAILED);
    assert_contains(f->message, "cannot compile the library's PTX: CUDA_ERROR_INVALID_PTX: ");
    entry->cuda = &newer;
    assert_int_equal(call_typed(entry, x, x, &f->options), KILN_NO_DEVICE);
    assert_contains(f->message, "compiled for sm_900 and later, but device 0 is sm_");
}

/* But cuBLAS, whose workspace makes each new context slow. */
static const char *use_everything(KilnRun *run)
{
    char *cell = run->workspace + WORKSPACE_BYTES / 2;
    KilnCudaMatrix matrix = {cell, 0, 1, 1}, other = {cell + 16, 0, 1, 1};
    kiln_cuda_next_sequence(run, cell, 0);
    kiln_cuda_multiply(run, &(KilnCudaProduct){KILN_TYPE_F32, 1, 1, 1, 0, 0, matrix, matrix, .c = other});
    kiln_cuda_copy(run, cell, other.data, 4);
    add_15(run);
    launch_add(run, run->buffers[1], run->buffers[1], kiln_cuda_read(run, run->device_weights, 4), cell);
    return run->failure;
}

static void ignore_event(void *context, const KilnTraceEvent *event)
{
    (void)context;
    (void)event;
}

/* Launches, records, replays and traces. Gives the number of calls that failed. */
static int call_in_every_way(Fixture *f, const KilnEntry *entry)
{
    int failure_count = 0;
    for (int call = 0; call < 4; call++) {
        KilnCallOptions options = f->options;
        KilnTraceSink sink = {sizeof sink, ignore_event, NULL};
        options.trace = call == 3 ? &sink : NULL;
        int32_t *y = host_numbers(f, 0);
        f->message[0] = '\0';
        int status = call_described(entry, host_numbers(f, call), y, KILN_DEVICE_CPU, 0, &options);
        if (status == KILN_OK)
            assert_memory_equal(y, host_numbers(f, call + 1015), NUMBERS_BYTES);
        else
            assert_true(f->message[0] && (status == KILN_NO_MEMORY || status == KILN_DEVICE_FAILED));
        failure_count += status != KILN_OK;
    }
    return failure_count;
}

static void each_failure_of_the_driver_fails_one_call(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, use_everything);
    renew_context();
    uint64_t before = counts_now().calls;
    assert_int_equal(call_in_every_way(f, entry), 0);
    uint64_t call_count = counts_now().calls - before;
    for (uint64_t nth = 1; nth <= call_count; nth++) {
        renew_context();
        cudasim_fail_call(NULL, nth);
        int failure_count = call_in_every_way(f, entry);
        failure_count += call_in_every_way(f, entry);
        if (failure_count != 1)
            fail_msg("%d calls failed with driver call %d: %s", failure_count, (int)nth, f->message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(arrays_aligned_only_to_their_element_work),
        DEVICE_TEST(host_arrays_are_copied_by_the_descriptor_entry_alone),
        DEVICE_TEST(the_callers_workspace_is_checked_and_is_all_that_a_call_needs),
        DEVICE_TEST(work_goes_to_the_callers_stream),
        DEVICE_TEST(unfinished_calls_on_many_streams_share_bounded_memory),
        DEVICE_TEST(threads_without_a_context_call_at_once),
        DEVICE_TEST(descriptors_choose_the_device_and_leave_the_context),
        DEVICE_TEST(the_caller_may_capture_a_call_that_need_not_wait),
        DEVICE_TEST(machine_code_comes_first_and_then_the_ptx),
        DEVICE_TEST(each_failure_of_the_driver_fails_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
