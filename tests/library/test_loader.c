/* Loading, describing and calling compiled libraries: sizes, checks, workspaces, donation and truncation. */
#include <stdlib.h>

#include "tests/library/harness.h"

static const char affine[] = GRAPH("size n\n"
                                   "size m\n"
                                   "assert min(n, 1), \"expected {0} >= 1 {x} {2}, with m = {1}\", n, m\n"
                                   "func @main(%x: f32[n,5], %w: f32[5,2*m + 1], %b: f32[n]) {\n"
                                   "  %product = dot %x, %w contracted=1 : f32[n,2*m + 1]\n"
                                   "  %bias = reindex %b[i0] : f32[n,2*m + 1]\n"
                                   "  %y = add %product, %bias\n"
                                   "  %twice = concat %b, %b axis=0\n"
                                   "  return %y, %twice\n"
                                   "}\n"
                                   "entry @main\n"
                                   "argument 0 name=\"x\"\n"
                                   "argument 2 mismatches=[\"b has {0} rows, and x has {1}\"]\n"
                                   "output 1 name=\"twice\"");

/* The loop's state is too large for registers, so it needs a workspace. */
static const char iterated[] = GRAPH("size n\n"
                                     "func @main(%x: i32[n], %count: i32[]) {\n"
                                     "  %steps = convert %count : i64[]\n"
                                     "  %y = loop %steps, %x (%step, %carry) {\n"
                                     "    %flipped = reindex %carry[n - 1 - i0] : i32[n]\n"
                                     "    %square = mul %flipped, %flipped\n"
                                     "    %next = add %carry, %square\n"
                                     "    return %next\n"
                                     "  }\n"
                                     "  %zero = constant 0 : i32[]\n"
                                     "  %sum = reduce %y, %zero axes=[0] with=add\n"
                                     "  return %sum\n"
                                     "}\n"
                                     "entry @main");

static KilnTensor tensor_of(const KilnView *view, KilnDataType type)
{
    return (KilnTensor){view->tensor.data, view->shape, view->strides, view->tensor.ndim, type, KILN_DEVICE_CPU, 0};
}

static void only_kilns_libraries_open(void **state)
{
    Fixture *f = *state;
    KilnLibrary *library;
    assert_int_equal(kiln_library_open("absent.so", &library, &f->options), KILN_BAD_LIBRARY);
    assert_contains(f->message, "cannot open absent.so: No such file");
    assert_null(library);

    write_file("text.so", "text", 4);
    assert_int_equal(kiln_library_open("text.so", &library, NULL), KILN_BAD_LIBRARY);

    run_command(f, "echo 'int other;' | " KILN_CC " -shared -xc - -o other.so");
    assert_int_equal(kiln_library_open("other.so", &library, &f->options), KILN_BAD_LIBRARY);
    assert_contains(f->message, "not compiled by kiln");

    run_command(f, "echo 'void *kiln_describe(int v) { return 0; }' | " KILN_CC " -shared -xc - -o future.so");
    assert_int_equal(kiln_library_open("future.so", &library, &f->options), KILN_BAD_LIBRARY);
    assert_contains(f->message, "does not speak version 1");

    compile(f, affine, (KilnCompileOptions){.output = "whole.so"});
    write_file("cut.so", read_file(f, "whole.so", NULL), 5000);
    assert_int_equal(kiln_library_open("cut.so", &library, &f->options), KILN_BAD_LIBRARY);
    assert_contains(f->message, "truncated");
}

static void a_library_describes_itself(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f, affine, (KilnCompileOptions){.name = "my-model"});
    assert_string_equal(kiln_library_info(f->libraries[0])->name, "my_model");
    assert_ptr_equal(kiln_library_function(f->libraries[0], "main"), function);
    assert_null(kiln_library_function(f->libraries[0], "step"));
    assert_int_equal(function->size_count, 2);
    assert_string_equal(function->size_names[1], "m");
    assert_int_equal(kiln_find_argument(function, "x"), 0);
    assert_int_equal(kiln_find_argument(function, "arg2"), 2);
    assert_int_equal(kiln_find_argument(function, "twice"), -1);
    assert_int_equal(kiln_find_result(function, "twice"), 1);
    const KilnTensorInfo *w = function->arguments[1];
    assert_string_equal(kiln_data_type_name(w->type), "f32");
    assert_int_equal(w->axes[0].size, 5);
    assert_int_equal(w->axes[1].size, -1);
    assert_string_equal(w->axes[1].text, "2*m + 1");

    int64_t shape[2];
    size_t bytes;
    assert_int_equal(kiln_result_shape(function, (int64_t[]){3, 4}, 0, shape, &bytes, NULL), KILN_OK);
    assert_memory_equal(shape, ((int64_t[]){3, 9}), sizeof shape);
    assert_int_equal(bytes, 3 * 9 * 4);
    assert_int_equal(kiln_result_shape(function, (int64_t[]){3, 4}, 2, shape, NULL, NULL), KILN_BAD_ARGUMENT);
    assert_int_equal(kiln_result_shape(function, (int64_t[]){3, -1}, 0, shape, NULL, NULL), KILN_BAD_SIZES);
    assert_int_equal(kiln_workspace_bytes(function, (int64_t[]){INT64_MAX, INT64_MAX}, &bytes, NULL), KILN_BAD_SIZES);
}

static void data_types_are_those_of_the_compiler(void **state)
{
    (void)state;
    for (int type = 0; type < KILN_ELEMENT_COUNT; type++) {
        assert_string_equal(kiln_data_type_name(type), kiln_elements[type].spelling);
        assert_int_equal(kiln_data_type_bytes(type), kiln_elements[type].bytes);
    }
    assert_int_equal(kiln_data_type_bytes(KILN_ELEMENT_COUNT), 0);
}

static void one_library_serves_every_size(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f, affine, (KilnCompileOptions){0});
    static const int64_t sizes[][2] = {{1, 1}, {2, 3}, {17, 33}, {64, 15}, {700, 129}};
    for (int i = 0; i < KILN_COUNT_OF(sizes); i++) {
        DLTensor arguments[] = {make_array(f, KILN_TYPE_F32, SHAPE(sizes[i][0], 5))->tensor,
                                make_array(f, KILN_TYPE_F32, SHAPE(5, sizes[i][1]))->tensor,
                                make_array(f, KILN_TYPE_F32, SHAPE(sizes[i][0]))->tensor};
        f->options.thread_count = 1 + i;
        expect_evaluators_results(f, affine, function, arguments);
    }
    function = load(f, iterated, (KilnCompileOptions){0});
    for (int64_t n = 0; n < 100000; n = 20 * n + 1)
        expect_evaluators_results(f, iterated, function,
                                  (DLTensor[]){make_array(f, KILN_TYPE_I32, SHAPE(n))->tensor, make_integer(f, 3)});
}

static int solve_affine(Fixture *f, const KilnFunctionInfo *function, KilnTensor x, int64_t w_columns, int64_t b_rows)
{
    KilnTensor arguments[] = {x, tensor_of(make_array(f, KILN_TYPE_F32, SHAPE(5, w_columns)), KILN_TYPE_F32),
                              tensor_of(make_array(f, KILN_TYPE_F32, SHAPE(b_rows)), KILN_TYPE_F32)};
    int64_t sizes[2];
    return kiln_solve_sizes(function, arguments, sizes, &f->options);
}

#define ARRAY(type, ...) tensor_of(make_array(f, type, SHAPE(__VA_ARGS__)), type)

static void wrong_arguments_are_explained(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f, affine, (KilnCompileOptions){0});
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F64, 2, 5), 3, 2), KILN_BAD_ARGUMENT);
    assert_string_equal(f->message, "arg0 (x) must be f32[n,5], but is f64[2,5]");
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 10), 3, 2), KILN_BAD_ARGUMENT);
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 2, 6), 3, 2), KILN_BAD_SIZES);
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 2, 5), 4, 2), KILN_BAD_SIZES);
    assert_string_equal(f->message, "arg1 must be f32[5,2*m + 1], with n = 2, m = 1, but is f32[5,4]");
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 2, 5), 3, 7), KILN_BAD_SIZES);
    assert_string_equal(f->message, "b has 7 rows, and x has 2");
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 0, 5), 9, 0), KILN_BAD_SIZES);
    assert_string_equal(f->message, "expected 0 >= 1 {x} {2}, with m = 4");

    f->options.message_size = 9;
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 0, 5), 9, 0), KILN_BAD_SIZES);
    assert_string_equal(f->message, "expected");
    f->options.struct_size = offsetof(KilnCallOptions, message); /* As from a release without the field. */
    assert_int_equal(solve_affine(f, function, ARRAY(KILN_TYPE_F32, 10), 3, 2), KILN_BAD_ARGUMENT);
    assert_string_equal(f->message, "expected");
}

static void buffers_and_options_are_checked(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f, iterated, (KilnCompileOptions){0});
    int32_t count = 2, sum, expected;
    KilnTensor arguments[] = {ARRAY(KILN_TYPE_I32, 5000), {.data = &count, .type = KILN_TYPE_I32}};
    KilnResultSlot slot = {.buffer = &expected, .buffer_bytes = sizeof sum - 1};
    assert_int_equal(kiln_invoke(function, arguments, &slot, &f->options), KILN_BAD_ARGUMENT);
    assert_string_equal(f->message, "out0 needs a buffer of 4 bytes, but has 3");
    slot.buffer_bytes = sizeof sum;
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_OK);

    size_t bytes;
    assert_int_equal(kiln_workspace_bytes(function, (int64_t[]){5000}, &bytes, &f->options), KILN_OK);
    char *workspace = memset(aligned_alloc(KILN_WORKSPACE_ALIGNMENT, bytes), 0xa5, bytes);
    slot.buffer = &sum;
    f->options.workspace = workspace + 8;
    f->options.workspace_bytes = bytes;
    assert_int_equal(kiln_invoke(function, arguments, &slot, &f->options), KILN_BAD_WORKSPACE);
    f->options.workspace = workspace;
    f->options.workspace_bytes = bytes - 1;
    assert_int_equal(kiln_invoke(function, arguments, &slot, &f->options), KILN_BAD_WORKSPACE);
    f->options.workspace_bytes = bytes;
    assert_int_equal(kiln_invoke(function, arguments, &slot, &f->options), KILN_OK);
    assert_int_equal(sum, expected);
    free(workspace);

    f->options.workspace = NULL;
    f->options.thread_count = -1;
    assert_int_equal(kiln_invoke(function, arguments, &slot, &f->options), KILN_BAD_ARGUMENT);
    arguments[1].device = KILN_DEVICE_CUDA;
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_BAD_ARGUMENT);
    arguments[1] = (KilnTensor){.type = KILN_TYPE_I32};
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_BAD_ARGUMENT);
}

static void a_donated_argument_may_be_its_result(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f,
                                            GRAPH("func @main(%x: i32[300]) {\n"
                                                  "  %flipped = reindex %x[299 - i0] : i32[300]\n"
                                                  "  %y = sub %x, %flipped\n"
                                                  "  return %y, %flipped\n"
                                                  "}\n"
                                                  "entry @main\n"
                                                  "output 0 donor=0"),
                                            (KilnCompileOptions){0});
    assert_int_equal(function->results[0]->donor, 0);
    assert_int_equal(function->results[1]->view, KILN_VIEW_NONE);
    int32_t x[300], flipped[300];
    for (int i = 0; i < 300; i++)
        x[i] = i;
    KilnTensor argument = {.data = x, .shape = (int64_t[]){300}, .rank = 1, .type = KILN_TYPE_I32};
    KilnResultSlot slots[] = {{.buffer = x, .buffer_bytes = sizeof x}, {.buffer = flipped, .buffer_bytes = sizeof x}};
    assert_int_equal(kiln_invoke(function, &argument, slots, NULL), KILN_OK);
    for (int i = 0; i < 300; i++) {
        assert_int_equal(x[i], 2 * i - 299);
        assert_int_equal(flipped[i], 299 - i);
    }
}

static void a_truncated_result_is_packed_or_strided(void **state)
{
    Fixture *f = *state;
    const KilnFunctionInfo *function = load(f,
                                            GRAPH("func @main(%x: i32[2,3], %size: i64[]) {\n"
                                                  "  %y = neg %x\n"
                                                  "  return %y, %size\n"
                                                  "}\n"
                                                  "entry @main hidden=1\n"
                                                  "output 0 sizes=[_, 1]"),
                                            (KilnCompileOptions){0});
    assert_true(function->results[0]->axes[1].bounded && !function->results[0]->axes[0].bounded);
    int32_t x[] = {1, 2, 3, 4, 5, 6}, y[6];
    int64_t size = 2, shape[2], strides[2];
    KilnTensor arguments[] = {{.data = x, .shape = (int64_t[]){2, 3}, .rank = 2, .type = KILN_TYPE_I32},
                              {.data = &size, .type = KILN_TYPE_I64}};
    KilnResultSlot slot = {.buffer = y, .buffer_bytes = sizeof y, .shape = shape};
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_OK);
    assert_memory_equal(shape, ((int64_t[]){2, 2}), sizeof shape);
    assert_memory_equal(y, ((int32_t[]){-1, -2, -4, -5}), 4 * sizeof *y);

    slot.strides = strides;
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_OK);
    assert_memory_equal(strides, ((int64_t[]){3, 1}), sizeof strides);
    assert_ptr_equal(slot.data, y);
    assert_int_equal(y[3], -4);

    size = 0;
    slot.strides = NULL;
    assert_int_equal(kiln_invoke(function, arguments, &slot, NULL), KILN_OK);
    assert_memory_equal(shape, ((int64_t[]){2, 0}), sizeof shape);
}

#ifdef __x86_64__
static void a_missing_instruction_is_a_status(void **state)
{
    Fixture *f = *state;
    if (__builtin_cpu_supports("xop"))
        skip();
    const KilnFunctionInfo *function = load(f, iterated, (KilnCompileOptions){.cpu = "bdver1"});
    DLTensor arguments[] = {make_array(f, KILN_TYPE_I32, SHAPE(9))->tensor, make_integer(f, 3)};
    DLManagedTensor *result;
    assert_int_equal(kiln_invoke_dlpack(function, arguments, &result, KILN_DENSE_RESULTS, &f->options),
                     KILN_UNSUPPORTED_CPU);
    assert_contains(f->message, "compiled for bdver1, but this processor lacks");
    assert_null(result);
    expect_evaluators_results(f, iterated, load(f, iterated, (KilnCompileOptions){.cpu = "x86-64"}), arguments);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(only_kilns_libraries_open),
        LIBRARY_TEST(a_library_describes_itself),
        LIBRARY_TEST(data_types_are_those_of_the_compiler),
        LIBRARY_TEST(one_library_serves_every_size),
        LIBRARY_TEST(wrong_arguments_are_explained),
        LIBRARY_TEST(buffers_and_options_are_checked),
        LIBRARY_TEST(a_donated_argument_may_be_its_result),
        LIBRARY_TEST(a_truncated_result_is_packed_or_strided),
#ifdef __x86_64__
        LIBRARY_TEST(a_missing_instruction_is_a_status),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
