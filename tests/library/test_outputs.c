/* The files that a compilation writes, and what a failed one leaves. */
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "compiler/library/link.h"
#include "tests/library/harness.h"

static const char weighted[] = GRAPH("func @main(%x: f32[2,4]) {\n"
                                     "  %w = constant [[1, 2, 3, 4], [5, 6, 7, 8]] : f32[2,4]\n"
                                     "  %y = mul %x, %w\n"
                                     "  return %y\n"
                                     "}\n"
                                     "entry @main");

static const char custom[] = GRAPH("func @main(%x: i32[]) {\n"
                                   "  %y = library \"halve\"(%x) : i32[]\n"
                                   "  return %y\n"
                                   "}\n"
                                   "entry @main");

/* Loops that differ, so that each is a function of its own and the whole is compiled in several parts. */
static const char *long_graph(Fixture *f)
{
    enum { LOOPS = 150 };
    const char *text = GRAPH("func @main(%v0: i32[70000]) {");
    for (int i = 0; i < LOOPS; i++)
        text = kiln_format(&f->arena,
                           "%s  %%zero%d = constant %d : i32[]\n"
                           "  %%v%d = prefix %%v%d, %%zero%d axis=0 with=%s\n",
                           text, i, i, i + 1, i, i, i % 2 ? "add" : "xor");
    return kiln_format(&f->arena, "%s  return %%v%d\n}\nentry @main\n", text, LOOPS);
}

static void expect_files(Fixture *f, const char *names)
{
    run_command(f, "LC_ALL=C ls -A | grep -v printed | tr '\\n' ' '");
    assert_string_equal(f->message, names);
}

static void the_same_input_gives_the_same_bytes(void **state)
{
    Fixture *f = *state;
    static const char *const extensions[] = {"so", "a", "o"};
    for (int i = 0; i < KILN_COUNT_OF(extensions); i++) {
        compile(f, weighted, (KilnCompileOptions){.output = kiln_format(&f->arena, "libm.%s", extensions[i])});
        run_command(f, "mv m.h first.h");
        compile(f, weighted,
                (KilnCompileOptions){.output = kiln_format(&f->arena, "again.%s", extensions[i]), .name = "m"});
        run_command(f, kiln_format(&f->arena, "cmp libm.%s again.%s && cmp first.h m.h", extensions[i], extensions[i]));
    }
}

static void a_large_module_is_compiled_in_parts(void **state)
{
    Fixture *f = *state;
    const char *graph = long_graph(f);
    const KilnFunctionInfo *function = load(f, graph, (KilnCompileOptions){.name = "m", .dump_folder = "."});
    expect_evaluators_results(f, graph, function, &make_array(f, KILN_TYPE_I32, SHAPE(70000))->tensor);
    compile(f, graph, (KilnCompileOptions){.output = "libm.so"});
    run_command(f, "ls *-program-part1.ll && cmp libm.so libgraph0.so");
}

static void equal_kernels_are_compiled_once(void **state)
{
    Fixture *f = *state;
    compile(f,
            GRAPH("func @main(%x: f32[1024]) {\n"
                  "  %zero = constant 0 : f32[]\n"
                  "  %a = prefix %x, %zero axis=0 with=add\n"
                  "  %b = prefix %a, %zero axis=0 with=add\n"
                  "  %c = prefix %b, %zero axis=0 with=add\n"
                  "  %d = prefix %c, %zero axis=0 with=add\n"
                  "  return %a, %b, %c, %d\n"
                  "}\n"
                  "entry @main"),
            (KilnCompileOptions){.output = "m.o", .dump_folder = "."});
    run_command(f, "test $(grep -c '^define internal' *.ll) -le $(($(grep -c 'func.func.*{$' *.mlir) - 4))");
}

static void maths_past_the_inlining_budget_is_called(void **state)
{
    Fixture *f = *state;
    enum { CALLS = 1020 };
    const char *graph = GRAPH("func @main(%v0: f32[8]) {");
    for (int i = 0; i < CALLS; i++)
        graph = kiln_format(&f->arena, "%s  %%v%d = logistic %%v%d\n", graph, i + 1, i);
    graph = kiln_format(&f->arena, "%s  return %%v%d\n}\nentry @main\n", graph, CALLS);
    const KilnFunctionInfo *function = load(f, graph, (KilnCompileOptions){0});
    run_command(f, "nm libgraph0.so | grep kiln_logistic");
    DLManagedTensor *y;
    assert_int_equal(
        kiln_invoke_dlpack(function, &make_array(f, KILN_TYPE_F32, SHAPE(8))->tensor, &y, KILN_DENSE_RESULTS, NULL),
        KILN_OK);
    for (int i = 0; i < 8; i++) /* The function's fixed point. */
        assert_true(fabsf(((float *)y->dl_tensor.data)[i] - 0.6590461F) < 1e-6F);
    delete_results(function, &y);
}

static void each_stage_has_a_text(void **state)
{
    Fixture *f = *state;
    static const char *const marks[] = {[KILN_EMIT_IR] = "kiln-ir 1",
                                        [KILN_EMIT_MLIR] = "@kiln_program(",
                                        [KILN_EMIT_LLVM] = "define i32 @text_main(",
                                        [KILN_EMIT_ASM] = "\ntext_main:"};
    for (int emit = KILN_EMIT_ASM; emit >= KILN_EMIT_IR; emit--) {
        compile(f, weighted, (KilnCompileOptions){.output = "text", .emit = (KilnEmit)emit});
        assert_contains(read_file(f, "text", NULL), marks[emit]);
    }
    expect_files(f, "text ");
    expect_evaluators_results(f, weighted, load(f, read_file(f, "text", NULL), (KilnCompileOptions){0}),
                              &make_array(f, KILN_TYPE_F32, SHAPE(2, 4))->tensor);
    compile(f, weighted, (KilnCompileOptions){.output = "text", .emit = KILN_EMIT_ASM, .triple = "aarch64-linux-gnu"});
    assert_contains(read_file(f, "text", NULL), "\tfmul\t");
}

static void a_dump_replaces_only_an_earlier_dump(void **state)
{
    Fixture *f = *state;
    run_command(f, "touch 900-mine.ll");
    compile(f, weighted, (KilnCompileOptions){.output = "m.o", .dump_folder = "."});
    run_command(f, "ls 900-mine.ll 000-input.kir *.kernels *-memory.plan *-program.mlir *-program.ll *-program.s");
    assert_contains(read_file(f, "times.txt", NULL), " ms  link\n");
    compile(f, weighted, (KilnCompileOptions){.output = "text", .emit = KILN_EMIT_IR, .dump_folder = "."});
    run_command(f, "ls 000-input.kir m.o && ! ls *.s");
}

static void expect_refusal(Fixture *f, const char *graph, KilnCompileOptions options, const char *reason)
{
    assert_int_equal(try_compile(f, graph, options), KILN_FAILED);
    assert_contains(f->message, reason);
}

static void wrong_options_are_refused(void **state)
{
    Fixture *f = *state;
    const char *const nothing[] = {"nothing"}, *const required[] = {"inline"};
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "m.dll"}, "ends in .so, .a or .o");
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "absent/m.so"},
                   "cannot write absent/m.so: No such file");
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "m.so", .cpu = "i386"}, "found 'i386'");
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "m.so", .triple = "x86_64-windows"},
                   "expected the triple");
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "m.so", .disabled_count = 1, .disabled_passes = nothing},
                   "found 'nothing'");
    expect_refusal(f, weighted,
                   (KilnCompileOptions){.output = "m.so", .disabled_count = 1, .disabled_passes = required},
                   "cannot be disabled");
    expect_refusal(f, weighted,
                   (KilnCompileOptions){.output = "m.so", .strided_count = 1, .strided_arguments = nothing},
                   "--strided expected");
    expect_refusal(f, weighted, (KilnCompileOptions){.output = "m.so", .link_count = 1, .link_files = nothing},
                   "cannot link nothing");
    expect_files(f, "");
}

static void weights_beyond_the_reach_of_code_are_refused(void **state)
{
    Fixture *f = *state;
    KilnDiagnostics diagnostics = {fmemopen(f->message, sizeof f->message, "w"), 0};
    KilnLink link = {.weights = &(KilnWeights){.bytes = INT64_C(1) << 31}};
    assert_int_equal(kiln_link(&link, NULL, &diagnostics), KILN_FAILED);
    fclose(diagnostics.stream);
    assert_contains(f->message, "this needs 2147483648; pass the largest as arguments");
}

static void a_failure_spares_the_older_output(void **state)
{
    Fixture *f = *state;
    run_command(f, "echo old >libm.so && echo old >m.h");
    expect_refusal(f, custom, (KilnCompileOptions){.output = "libm.so"}, "undefined symbol: halve");

    struct rlimit old, small;
    getrlimit(RLIMIT_FSIZE, &old);
    small = (struct rlimit){100, old.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    KilnResult library = try_compile(f, weighted, (KilnCompileOptions){.output = "libm.so"});
    KilnResult text = try_compile(f, weighted, (KilnCompileOptions){.output = "m.h", .emit = KILN_EMIT_MLIR});
    setrlimit(RLIMIT_FSIZE, &old);
    assert_true(library == KILN_FAILED && text == KILN_FAILED);
    assert_contains(f->message, "cannot write m.h: File too large");

    expect_refusal(f, weighted, (KilnCompileOptions){.output = "/dev/full", .emit = KILN_EMIT_IR}, "No space left");
    expect_files(f, "libm.so m.h ");
    run_command(f, "cat libm.so m.h");
    assert_string_equal(f->message, "old\nold\n");
}

static void an_interruption_removes_what_is_staged(void **state)
{
    Fixture *f = *state;
    KilnStagedFile file;
    assert_int_equal(kiln_stage_file(&file, "staged", false, &(KilnDiagnostics){stderr, 0}), KILN_DONE);
    assert_int_equal(access(file.temporary, F_OK), 0);
    kiln_remove_temporary_files();
    assert_int_equal(access(f->folder.path, F_OK), -1);
    kiln_discard_file(&file);
}

static void custom_calls_link_from_any_kind_of_file(void **state)
{
    Fixture *f = *state;
    run_command(f, KILN_CC " -fPIC -c -I'" KILN_TEST_FOLDER "/../..' '" KILN_TEST_FOLDER "/client/halve.c' && "
                           "ar rc halve.a halve.o && " KILN_CC " -shared halve.o -Wl,-soname,halve.so -o halve.so");
    static const char *const files[] = {"halve.o", "halve.a", "halve.so"};
    for (int i = 0; i < KILN_COUNT_OF(files); i++) {
        const KilnFunctionInfo *function =
            load(f, custom, (KilnCompileOptions){.link_count = 1, .link_files = &files[i]});
        int32_t x = 14, y;
        KilnTensor argument = {.data = &x, .type = KILN_TYPE_I32};
        KilnResultSlot slot = {.buffer = &y, .buffer_bytes = sizeof y};
        assert_int_equal(kiln_invoke(function, &argument, &slot, NULL), KILN_OK);
        assert_int_equal(y, 7);
        x = 15;
        assert_int_equal(kiln_invoke(function, &argument, &slot, &f->options), KILN_CALL_FAILED);
        assert_string_equal(f->message, "an odd number");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(the_same_input_gives_the_same_bytes),
        LIBRARY_TEST(a_large_module_is_compiled_in_parts),
        LIBRARY_TEST(equal_kernels_are_compiled_once),
        LIBRARY_TEST(maths_past_the_inlining_budget_is_called),
        LIBRARY_TEST(each_stage_has_a_text),
        LIBRARY_TEST(a_dump_replaces_only_an_earlier_dump),
        LIBRARY_TEST(wrong_options_are_refused),
        LIBRARY_TEST(weights_beyond_the_reach_of_code_are_refused),
        LIBRARY_TEST(a_failure_spares_the_older_output),
        LIBRARY_TEST(an_interruption_removes_what_is_staged),
        LIBRARY_TEST(custom_calls_link_from_any_kind_of_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
