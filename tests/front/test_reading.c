/* The front ends through their C interface: encodings, signatures and limits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "compiler/read.h"

typedef struct Fixture {
    KilnArena arena;
    KILN_LIST(char) text;
    KilnModule *module;
    char *messages;
} Fixture;

static int set_up(void **state)
{
    *state = calloc(1, sizeof(Fixture));
    return *state == NULL;
}

static void forget_graph(Fixture *f)
{
    if (f->module)
        kiln_module_destroy(f->module);
    free(f->messages);
}

static int tear_down(void **state)
{
    Fixture *f = *state;
    forget_graph(f);
    kiln_arena_release(&f->arena);
    free(f);
    return 0;
}

static void add(Fixture *f, const char *text)
{
    for (; *text; text++)
        KILN_PUSH(&f->arena, &f->text, *text);
}

#define ADD(f, ...) add(f, kiln_format(&(f)->arena, __VA_ARGS__))

static void repeat(Fixture *f, const char *text, int count)
{
    while (count-- > 0)
        add(f, text);
}

/* Reads the text gathered so far, and starts a new one. */
static KilnResult read_text(Fixture *f)
{
    forget_graph(f);
    size_t size;
    KilnDiagnostics diagnostics = {.stream = open_memstream(&f->messages, &size)};
    f->module = kiln_module_create();
    KilnResult status = kiln_read_graph("graph", f->text.items, (size_t)f->text.count, NULL, f->module, &diagnostics);
    fclose(diagnostics.stream);
    f->text.count = 0;
    return status;
}

static const KilnSignature *accepted(Fixture *f)
{
    if (read_text(f) != KILN_DONE)
        fail_msg("%s", f->messages);
    return &f->module->signature;
}

static void refused(Fixture *f, const char *part)
{
    assert_int_equal(read_text(f), KILN_FAILED);
    if (!strstr(f->messages, part))
        fail_msg("'%s' is not in: %s", part, f->messages);
}

static void add_utf16(Fixture *f, const uint16_t *units, bool big_endian)
{
    for (; *units; units++) {
        KILN_PUSH(&f->arena, &f->text, (char)(big_endian ? *units >> 8 : *units));
        KILN_PUSH(&f->arena, &f->text, (char)(big_endian ? *units : *units >> 8));
    }
}

static void test_windows_encodings_are_read(void **state)
{
    static const uint16_t graph[] =
        u"\uFEFFfunc.func @main(%x: tensor<f32> loc(\"\u03B1\U0001D465\")) {\r\n\u00A0return\r\n}";
    Fixture *f = *state;
    for (int variant = 0; variant < 4; variant++) {
        add_utf16(f, graph + variant / 2, variant % 2);
        assert_string_equal(accepted(f)->arguments.items[0].name, "\u03B1\U0001D465");
    }
    add(f, "\xEF\xBB\xBF// A comment\rfunc.func @main() {\r\n\r\r\n  return %x\n}");
    refused(f, "graph:4:10: error: %x is not defined");
}

static void test_other_files_are_named(void **state)
{
    static const char *const files[][2] = {
        {"ML\xEFR\x0D", "mlir_module()"},
        {"\x14\x01\x02\x03ML\xEFR", "jax.export.deserialize"},
        {"\x93NUMPY", "NumPy array"},
        {"\x08\x07\x12pytorch", "binary file"},
        {" // Nothing\n", "empty file"},
        {"\x1B[1mmodule", "colour code"},
        {"{\"model\": 1}", "expected a StableHLO module"},
    };
    for (int i = 0; i < KILN_COUNT_OF(files); i++) {
        add(*state, files[i][0]);
        refused(*state, files[i][1]);
    }
}

static void test_names_are_kept_where_they_tell_tensors_apart(void **state)
{
    add(*state, "func.func @main(%a: tensor<f32> loc(\"w\"), %b: tensor<f32> loc(\"same\"),"
                " %c: tensor<f32> loc(\"same\"), %d: tensor<f32> loc(\"arg0\"))"
                " -> (tensor<f32> {jax.result_info = \"loss\"}) { return %a : tensor<f32> }");
    const KilnSignature *signature = accepted(*state);
    assert_string_equal(signature->arguments.items[0].name, "w");
    for (int i = 1; i < 4; i++)
        assert_null(signature->arguments.items[i].name);
    assert_string_equal(signature->outputs.items[0].name, "loss");
}

static void test_donations_go_to_results_of_their_type(void **state)
{
    add(*state, "func.func @main(%a: tensor<f32> {jax.buffer_donor = true},"
                " %b: tensor<f32> {tf.aliasing_output = 1 : i32}, %c: tensor<i8> {tf.aliasing_output = 0 : i32})"
                " -> (tensor<i1>, tensor<f32>, tensor<f32>) { %t = stablehlo.constant dense<true> : tensor<i1>\n"
                " return %t, %b, %a : tensor<i1>, tensor<f32>, tensor<f32> }");
    const KilnOutput *outputs = accepted(*state)->outputs.items;
    assert_int_equal(outputs[0].donor, KILN_NONE);
    assert_int_equal(outputs[1].donor, 1);
    assert_int_equal(outputs[2].donor, 0);

    add(*state, "module attributes {mhlo.input_output_alias = [{alias = {parameter_index = array<i64>,"
                " parameter_number = 1 : i64}, output_index = array<i64>}]} {"
                " func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> } }");
    assert_int_equal(accepted(*state)->outputs.items[0].donor, 1);

    add(*state, "HloModule m, input_output_alias={ {1}: (1, {1}, must-alias) }\n"
                "ENTRY e { a = f32[] parameter(0)\n ROOT t = (s8[], f32[]) parameter(1) }");
    assert_int_equal(accepted(*state)->outputs.items[1].donor, 2);
}

static void test_arguments_that_jax_made_of_constants_are_pointed_out(void **state)
{
    Fixture *f = *state;
    add(f, "func.func @main(%a: tensor<f32> {jax.const = true}, %b: tensor<f32>) { return }");
    assert_int_equal(accepted(f)->arguments.count, 2);
    assert_non_null(strstr(f->messages, "JAX_EMBEDDED_CONSTANTS_MAX_BYTES=-1"));
}

static void test_rank_and_size_have_limits(void **state)
{
    Fixture *f = *state;
    for (int extra = 0; extra < 2; extra++) {
        add(f, "func.func @main(%x: tensor<");
        repeat(f, "1x", KILN_MAX_SOURCE_RANK + extra);
        add(f, "f32>) { return }");
        if (extra)
            refused(f, "rank is above kiln's limit");
        else
            assert_int_equal(accepted(f)->arguments.items[0].type->rank, KILN_MAX_SOURCE_RANK);
    }
    add(f, "func.func @main(%x: tensor<16777216x16777216xi8>) { return }");
    assert_int_equal(accepted(f)->arguments.items[0].type->count->constant, KILN_MAX_TENSOR_BYTES);
    add(f, "func.func @main(%x: tensor<16777216x16777216xi16>) { return }");
    refused(f, "larger than kiln's limit");
}

static void test_unknown_sizes_have_a_limit(void **state)
{
    enum { LIMIT = 4096 };
    Fixture *f = *state;
    for (int count = LIMIT; count <= LIMIT + 1; count++) {
        add(f, "func.func @main(");
        for (int i = 0; i < count; i++)
            ADD(f, "%s%%x%d: tensor<?xf32>", i ? ", " : "", i);
        add(f, ") {\n");
        for (int i = count - 1; i > 0; i--)
            ADD(f, "stablehlo.add %%x%d, %%x%d : tensor<?xf32>\n", i, i - 1);
        ADD(f, "stablehlo.add %%x%d, %%x0 : tensor<?xf32>\n return }", count - 1);
        if (count > LIMIT)
            refused(f, "above kiln's limit of 4096");
        else
            assert_int_equal(accepted(f)->sizes.count, 1);
    }
}

static void test_deep_nesting_is_refused(void **state)
{
    static const char *const texts[][2] = {
        {"func.func @main(%x: ", "tuple<"},
        {"#a = ", "["},
        {"#a = loc(", "fused["},
        {"func.func @main() {", "\"stablehlo.case\"() ({"},
        {"HloModule m ENTRY e { x = ", "("},
        {"", "module {"},
    };
    for (int i = 0; i < KILN_COUNT_OF(texts); i++) {
        add(*state, texts[i][0]);
        repeat(*state, texts[i][1], 100000);
        refused(*state, "nested more deeply than kiln's limit");
    }
}

/* With `callees_first` each function is imported at the top, before the one that calls it. */
static void add_call_chain(Fixture *f, int length, bool callees_first)
{
    add(f, "func.func @f0() { return }\n");
    for (int i = 1; i < length; i++)
        ADD(f, "func.func @f%d() { call @f%d() : () -> ()\n call @f%d() : () -> ()\n return }\n", i, i - 1, i - 1);
    add(f, "func.func @main() {\n");
    for (int i = callees_first ? 0 : length - 1; i < length; i++)
        ADD(f, "call @f%d() : () -> ()\n", i);
    add(f, "return }");
}

static void test_calls_are_shared_and_their_depth_is_limited(void **state)
{
    Fixture *f = *state;
    for (int callees_first = 0; callees_first < 2; callees_first++) {
        add_call_chain(f, KILN_MAX_NESTING - 1, callees_first);
        accepted(f);
        assert_int_equal(f->module->functions.count, KILN_MAX_NESTING);
        add_call_chain(f, KILN_MAX_NESTING, callees_first);
        refused(f, "kiln's limit of 200");
    }
}

static void test_exponential_specialisation_is_refused(void **state)
{
    enum { LEVELS = 30 };
    Fixture *f = *state;
    add(f, "func.func @f0(%n: tensor<1xi32>) {\n"
           "%0 = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>\n return }\n");
    for (int i = 1; i <= LEVELS; i++)
        ADD(f,
            "func.func @f%d(%%n: tensor<1xi32>) { %%c = stablehlo.constant dense<%d> : tensor<1xi32>\n"
            "%%m = stablehlo.add %%n, %%c : tensor<1xi32>\n call @f%d(%%n) : (tensor<1xi32>) -> ()\n"
            "call @f%d(%%m) : (tensor<1xi32>) -> ()\n return }\n",
            i, 1 << (i - 1), i - 1, i - 1);
    ADD(f,
        "func.func @main() { %%n = stablehlo.constant dense<0> : tensor<1xi32>\n"
        "call @f%d(%%n) : (tensor<1xi32>) -> ()\n return }",
        LEVELS);
    refused(f, "grows exponentially");
}

static void test_a_long_chain_of_sizes_needs_no_stack(void **state)
{
    enum { LENGTH = 100000 };
    Fixture *f = *state;
    add(f, "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
           "%one = stablehlo.constant dense<1> : tensor<1xi32>\n"
           "%n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"
           "%0 = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>\n");
    for (int i = 0; i < LENGTH; i++)
        ADD(f, "%%%d = stablehlo.add %%%d, %%one : tensor<1xi32>\n", i + 1, i);
    ADD(f, "%%r = stablehlo.dynamic_iota %%%d, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n", LENGTH);
    add(f, "return %r : tensor<?xf32> }");
    assert_string_equal(kiln_type_text(accepted(f)->outputs.items[0].type), "f32[n0 + 100000]");
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_windows_encodings_are_read),
        TEST(test_other_files_are_named),
        TEST(test_names_are_kept_where_they_tell_tensors_apart),
        TEST(test_donations_go_to_results_of_their_type),
        TEST(test_arguments_that_jax_made_of_constants_are_pointed_out),
        TEST(test_rank_and_size_have_limits),
        TEST(test_unknown_sizes_have_a_limit),
        TEST(test_deep_nesting_is_refused),
        TEST(test_calls_are_shared_and_their_depth_is_limited),
        TEST(test_exponential_specialisation_is_refused),
        TEST(test_a_long_chain_of_sizes_needs_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
