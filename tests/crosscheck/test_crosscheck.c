/* An observer of the compilation plants a fault after some stage, and the cross-check must name that stage. */
#include <math.h>

#include "compiler/crosscheck/crosscheck.h"
#include "compiler/observer.h"
#include "passes/kernel/program.h"
#include "tests/library/harness.h"

enum { ROWS = 24, DEPTH = 500 };

static const char graph[] = GRAPH("func @main(%x: f32[24,500], %w: f32[500], %k: i64[24]) {\n"
                                  "  %d = dot %x, %w contracted=1\n"
                                  "  %c = constant 0.3 : f32[]\n"
                                  "  %scale = reindex %c[] : f32[24]\n"
                                  "  %p = mul %d, %scale\n"
                                  "  %y = add %p, %scale\n"
                                  "  %square = mul %k, %k\n"
                                  "  return %y, %square\n"
                                  "}\n"
                                  "entry @main");

typedef struct Outputs {
    float y[ROWS];
    int64_t square[ROWS];
} Outputs;

/* One part in ten thousand. */
static void nudge_constant(const KilnModule *module)
{
    static const float nudged = 0.30003F;
    KILN_FOR_EACH_NODE(node, module->entry->body)
        if (node->op == KILN_OP_CONSTANT && node->results[0]->type->element == KILN_F32)
            node->attributes.data = &nudged;
}

static void double_integer_stores(KilnProgram *program, KilnBlock *block)
{
    KILN_EACH(statement, *block)
        KILN_EACH(store, (*statement)->leaf.stores)
            if (store->value->element == KILN_I64)
                store->value = kiln_scalar_binary(program, KILN_OP_ADD, store->value, store->value);
}

static KilnResult plant_fault(void *faulty, const KilnStage *stage)
{
    if (strcmp(stage->name, faulty) != 0)
        return KILN_DONE;
    if (stage->kind == KILN_STAGE_GRAPH)
        nudge_constant(stage->module);
    else
        kiln_for_each_block((KilnProgram *)stage->program, double_integer_stores);
    return KILN_DONE;
}

/* Leaves the report in the fixture's message. */
static KilnResult check(Fixture *f, const char *faulty_stage, void (*spoil)(Outputs *))
{
    static float x[ROWS * DEPTH], w[DEPTH];
    static int64_t k[ROWS];
    for (int i = 0; i < ROWS * DEPTH; i++) {
        x[i] = sinf((float)i * 1.7F);
        w[i % DEPTH] = cosf((float)(i * i % 977));
        k[i % ROWS] = 3000000000 + i % ROWS;
    }
    KilnObserver planter = {plant_fault, .context = (void *)faulty_stage,
                            .sees = 1U << KILN_STAGE_GRAPH | 1U << KILN_STAGE_KERNELS};
    KilnCompileOptions options = {.observer = &planter};
    const int64_t shape[] = {ROWS, DEPTH};
    const KilnTensor arguments[] = {{x, shape, .rank = 2, .type = KILN_TYPE_F32},
                                    {w, shape + 1, .rank = 1, .type = KILN_TYPE_F32},
                                    {k, shape, .rank = 1, .type = KILN_TYPE_I64}};
    Outputs outputs;
    int64_t shapes[2];
    KilnResultSlot results[] = {{outputs.y, sizeof outputs.y, .shape = &shapes[0]},
                                {outputs.square, sizeof outputs.square, .shape = &shapes[1]}};
    assert_int_equal(kiln_invoke(load(f, graph, options), arguments, results, NULL), KILN_OK);
    if (spoil)
        spoil(&outputs);

    KilnDiagnostics diagnostics = {fmemopen(f->message, sizeof f->message, "w"), 0};
    assert_non_null(diagnostics.stream);
    KilnCrossCheck request = {{"graph.kir", graph, strlen(graph)}, options, 1, arguments, results};
    KilnResult result = kiln_cross_check(&request, &diagnostics);
    fclose(diagnostics.stream);
    return result;
}

static void sound_code_agrees(void **state)
{
    Fixture *f = *state;
    assert_int_equal(check(f, "none", NULL), KILN_DONE);
    assert_contains(f->message, "agrees with the evaluator");
}

static void a_graph_pass_is_named(void **state)
{
    Fixture *f = *state;
    assert_int_equal(check(f, "muladd", NULL), KILN_FAILED);
    assert_contains(f->message, "error: out0[");
    assert_null(strstr(f->message, "out1"));
    assert_contains(f->message, "the graph pass 'muladd'; try --disable-pass muladd");
}

static void a_kernel_stage_is_named(void **state)
{
    Fixture *f = *state;
    assert_int_equal(check(f, "tile", NULL), KILN_FAILED);
    assert_contains(f->message, "but the evaluator gives 9000000000000000000 (wrong elements: 24 of 24)");
    assert_contains(f->message, "the kernel stage 'tile'");
}

static void the_rest_is_code_generation(void **state)
{
    Fixture *f = *state;
    assert_int_equal(check(f, "schedule", NULL), KILN_FAILED);
    assert_contains(f->message, "the first stage that differs is code generation");
}

static void spoil_slightly(Outputs *outputs)
{
    outputs->y[7] = NAN;
    outputs->square[1]++;
}

static void a_fault_that_does_not_come_back_blames_no_stage(void **state)
{
    Fixture *f = *state;
    assert_int_equal(check(f, "none", spoil_slightly), KILN_FAILED);
    assert_contains(f->message, "out0[7] is nan, but");
    assert_contains(
        f->message,
        "out1[1] is 9000000006000000002, but the evaluator gives 9000000006000000001 (wrong elements: 1 of");
    assert_contains(f->message, "agreed when it was compiled and run again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIBRARY_TEST(sound_code_agrees),
        LIBRARY_TEST(a_graph_pass_is_named),
        LIBRARY_TEST(a_kernel_stage_is_named),
        LIBRARY_TEST(the_rest_is_code_generation),
        LIBRARY_TEST(a_fault_that_does_not_come_back_blames_no_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
