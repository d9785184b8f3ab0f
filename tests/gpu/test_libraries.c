/* Compiled CUDA libraries, called through the runtime. Skipped without the CUDA Toolkit. */
#include <sys/wait.h>
#include <unistd.h>

#include "backends/cuda/target.h"
#include "tests/gpu/harness.h"

static const KilnFunctionInfo *load_for_cuda(Fixture *f, const char *graph, KilnCompileOptions options)
{
    if (kiln_find_cuda_toolkit(&f->arena, &(KilnCudaTarget){0}, &(KilnDiagnostics){stderr, 0}) != KILN_DONE)
        skip();
    options.device = KILN_DEVICE_CUDA;
    return load(f, graph, options);
}

/* The same view of a copy on the device. */
static DLTensor moved(const DLTensor *view, const DLTensor *dense)
{
    size_t bytes = dense->dtype.bits / 8;
    for (int axis = 0; axis < dense->ndim; axis++)
        bytes *= (size_t)dense->shape[axis];
    DLTensor copy = *view;
    copy.data = (char *)on_device(dense->data, bytes) + ((char *)view->data - (char *)dense->data);
    copy.device = (DLDevice){kDLCUDA, 0};
    return copy;
}

/* Reads a result of two axes from the device, an element at a time. */
static void expect_on_device(const KilnResultSlot *slot, const DLTensor *expected)
{
    assert_memory_equal(slot->shape, expected->shape, 2 * sizeof(int64_t));
    const int64_t *strides = slot->strides ? slot->strides : expected->strides;
    for (int64_t i = 0; i < expected->shape[0]; i++) {
        for (int64_t j = 0; j < expected->shape[1]; j++) {
            float found;
            const float *element = (const float *)slot->data + i * strides[0] + j * strides[1];
            assert_done(cuMemcpyDtoH_v2(&found, (DeviceAddress)element, sizeof found));
            assert_true(found == ((float *)expected->data)[i * expected->shape[1] + j]);
        }
    }
}

static const char views[] = GRAPH("func @main(%x: f32[6,9], %w: f32[9,8], %size: i64[]) {\n"
                                  "  %kept = neg %x\n"
                                  "  %part = reindex %kept[i1, 3 + i0] : f32[5,6]\n"
                                  "  %product = dot %x, %w contracted=1 : f32[6,8]\n"
                                  "  %right = reindex %product[i1, 2 + i0] : f32[6,6]\n"
                                  "  %turned = reindex %w[i1, i0] : f32[8,9]\n"
                                  "  %cut = add %x, %x\n"
                                  "  return %kept, %part, %right, %turned, %cut, %size\n"
                                  "}\n"
                                  "entry @main hidden=1\n"
                                  "output 4 sizes=[_, 5]");
enum { VIEW_COUNT = 5 };

static void call_for_views(Fixture *f, const KilnFunctionInfo *function, const KilnTensor *arguments, bool wants_views,
                           DLManagedTensor *const *expected)
{
    KilnResultSlot slots[VIEW_COUNT];
    int64_t shapes[VIEW_COUNT][2], strides[VIEW_COUNT][2];
    for (int i = 0; i < VIEW_COUNT; i++) {
        slots[i] = (KilnResultSlot){.shape = shapes[i], wants_views ? strides[i] : NULL, .device = KILN_DEVICE_CUDA};
        assert_done(kiln_result_shape(function, NULL, i, NULL, &slots[i].buffer_bytes, NULL));
        if (!wants_views || function->results[i]->view == KILN_VIEW_NONE)
            slots[i].buffer = on_device(NULL, slots[i].buffer_bytes);
    }
    if (kiln_invoke(function, arguments, slots, &f->options) != KILN_OK)
        fail_msg("%s", f->message);
    for (int i = 0; i < VIEW_COUNT; i++)
        expect_on_device(&slots[i], &expected[i]->dl_tensor);
}

static void views_and_truncated_results_work_on_either_side(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load_for_cuda(f, views, (KilnCompileOptions){0});
    assert_int_equal(function->results[1]->view, KILN_VIEW_OF_RESULT);
    assert_int_equal(function->results[2]->view, KILN_VIEW_OF_WORKSPACE);
    assert_int_equal(function->results[3]->view, KILN_VIEW_OF_ARGUMENT);
    DLTensor host[] = {make_array(f, KILN_TYPE_F32, SHAPE(6, 9))->tensor,
                       make_array(f, KILN_TYPE_F32, SHAPE(9, 8))->tensor,
                       make_array(f, KILN_TYPE_I64, 0, NULL)->tensor};
    *(int64_t *)host[2].data = 4;
    expect_evaluators_results(f, views, function, host);

    DLManagedTensor *expected[VIEW_COUNT];
    assert_done(kiln_invoke_dlpack(function, host, expected, KILN_DENSE_RESULTS, NULL));
    KilnTensor arguments[3];
    for (int i = 0; i < 3; i++)
        arguments[i] = (KilnTensor){
            moved(&host[i], &host[i]).data, host[i].shape, NULL, host[i].ndim, function->arguments[i]->type,
            .device = KILN_DEVICE_CUDA};
    assert_done(kiln_workspace_bytes(function, NULL, &f->options.workspace_bytes, NULL));
    f->options.workspace = on_device(NULL, f->options.workspace_bytes);
    call_for_views(f, function, arguments, false, expected);
    call_for_views(f, function, arguments, true, expected);
    delete_results(function, expected);
}

/* Reverses the axes, and steps backwards through the first. With 10 of them the kernel that packs needs help. */
static void check_strided_argument(Fixture *f, KilnDataType type, int rank, KilnCompileOptions options)
{
    int64_t shape[KILN_MAX_TENSOR_RANK];
    int order[KILN_MAX_TENSOR_RANK];
    const char *sizes = "2";
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = axis == 0 ? 3 : 2;
        order[axis] = rank - 1 - axis;
        sizes = axis == 0 ? sizes : kiln_format(&f->arena, "%s,2", sizes);
    }
    KilnView *view = make_array(f, type, rank, shape);
    DLTensor dense = view->tensor;
    dense.shape = shape;
    assert_done(kiln_view_slice(view, 0, 2, 2, -1, NULL));
    assert_done(kiln_view_transpose(view, order, NULL));
    const char *graph =
        kiln_format(&f->arena, GRAPH("func @main(%%x: %s[%s]) {\n%%y = neg %%x\nreturn %%y\n}\nentry @main"),
                    kiln_data_type_name(type), sizes);
    const KilnFunctionInfo *function = load_for_cuda(f, graph, options);
    expect_evaluators_results(f, graph, function, &view->tensor);

    DLTensor argument = moved(&view->tensor, &dense);
    DLManagedTensor *expected, *found;
    assert_done(kiln_invoke_dlpack(function, &view->tensor, &expected, KILN_DENSE_RESULTS, NULL));
    assert_done(kiln_invoke_dlpack(function, &argument, &found, KILN_DENSE_RESULTS, NULL));
    assert_memory_equal(found->dl_tensor.data, expected->dl_tensor.data, kiln_data_type_bytes(type) << rank);
    expected->deleter(expected);
    found->deleter(found);
}

static void arguments_on_the_device_may_have_any_strides(void **state)
{
    check_strided_argument(*state, KILN_TYPE_I8, 10, (KilnCompileOptions){0});
    check_strided_argument(*state, KILN_TYPE_I16, 1, (KilnCompileOptions){0});
    check_strided_argument(*state, KILN_TYPE_C128, 3, (KilnCompileOptions){0});
    check_strided_argument(*state, KILN_TYPE_F32, 3,
                           (KilnCompileOptions){.strided_count = 1, .strided_arguments = (const char *[]){"arg0"}});
}

static const char doubling[] = GRAPH("func @main(%x: i32[100]) {\n  %y = add %x, %x\n  return %y\n}\nentry @main");

static void closing_waits_for_the_work_and_frees_everything(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = (const KilnEntry *)load_for_cuda(f, doubling, (KilnCompileOptions){0});
    int32_t *x = device_numbers(f, 5), *y = device_numbers(f, 0), *numbers = host_numbers(f, 5), found;
    f->options.stream = new_stream();
    CudasimCounts before = counts_now();
    assert_done(call_described(entry, numbers, numbers, KILN_DEVICE_CPU, 0, &f->options));
    assert_done(call_described(entry, x, y, KILN_DEVICE_CUDA, 0, &f->options));
    assert_true(counts_now().live_objects > before.live_objects);
    kiln_library_close(f->libraries[--f->library_count]);
    assert_int_equal(counts_now().live_objects, before.live_objects);
    assert_done(cuMemcpyDtoH_v2(&found, (DeviceAddress)y, sizeof found));
    assert_int_equal(found, 10);
}

static void closing_releases_the_primary_context_and_survives_a_destroyed_one(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = (const KilnEntry *)load_for_cuda(f, doubling, (KilnCompileOptions){0});
    assert_done(call_described(entry, host_numbers(f, 0), host_numbers(f, 0), KILN_DEVICE_CPU, 0, &f->options));
    renew_context();
    assert_done(kiln_device_ops(&entry->info)->wait(1, &f->options));
    unsigned flags;
    int is_active;
    assert_true(cuDevicePrimaryCtxGetState(1, &flags, &is_active) == CUDA_SUCCESS && is_active);
    kiln_library_close(f->libraries[--f->library_count]);
    assert_true(cuDevicePrimaryCtxGetState(1, &flags, &is_active) == CUDA_SUCCESS && !is_active);
}

static void a_child_of_fork_gets_a_status_and_leaves_the_driver_alone(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = (const KilnEntry *)load_for_cuda(f, doubling, (KilnCompileOptions){0});
    int32_t *x = host_numbers(f, 1);
    assert_done(call_described(entry, x, x, KILN_DEVICE_CPU, 0, &f->options));
    pid_t child = fork();
    if (child == 0) {
        uint64_t before = counts_now().calls;
        int status = call_described(entry, x, x, KILN_DEVICE_CPU, 0, &f->options);
        kiln_library_close(f->libraries[0]);
        _exit(status == KILN_NO_DEVICE && strstr(f->message, "fork") && counts_now().calls == before ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_done(call_described(entry, x, x, KILN_DEVICE_CPU, 0, &f->options));
    assert_int_equal(x[0], 4);
}

static void opening_the_driver_is_tried_again(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = (const KilnEntry *)load_for_cuda(f, doubling, (KilnCompileOptions){0});
    int32_t *x = host_numbers(f, 1);
    cudasim_fail_call("cuInit", 1);
    assert_int_equal(call_described(entry, x, x, KILN_DEVICE_CPU, 0, &f->options), KILN_NO_DEVICE);
    assert_done(call_described(entry, x, x, KILN_DEVICE_CPU, 0, &f->options));
    assert_int_equal(x[0], 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(views_and_truncated_results_work_on_either_side),
        DEVICE_TEST(arguments_on_the_device_may_have_any_strides),
        DEVICE_TEST(closing_waits_for_the_work_and_frees_everything),
        DEVICE_TEST(closing_releases_the_primary_context_and_survives_a_destroyed_one),
        DEVICE_TEST(a_child_of_fork_gets_a_status_and_leaves_the_driver_alone),
        DEVICE_TEST(opening_the_driver_is_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
