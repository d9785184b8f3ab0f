/* The pass must leave the evaluator's answer as it was, and choose the method that the comparator allows. */
#include <math.h>

#include "passes/sort/sort.h"
#include "tests/routines/harness.h"

enum { KEY_COUNT = 3, OPERAND_COUNT = KEY_COUNT + 1 };

/* `x` are the left elements and `y` the right ones. */
typedef KilnValue *(*Comparator)(KilnBuilder *b, KilnValue **x, KilnValue **y);

#define OP(op, x, y) kiln_binary(b, KILN_OP_##op, x, y)

static KilnValue *rising(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(LT, x[0], y[0]);
}

static KilnValue *falling(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return kiln_unary(b, KILN_OP_NOT, OP(LE, x[0], y[0]));
}

static KilnValue *total_key(KilnBuilder *b, KilnValue *x)
{
    KilnValue *zero = kiln_float_like(b, x, 0);
    x = kiln_select(b, OP(NE, x, x), kiln_float_like(b, x, NAN), kiln_select(b, OP(EQ, x, zero), zero, x));
    KilnValue *bits = kiln_bitcast(b, x, KILN_I32), *sign = OP(SAR, bits, kiln_integer_like(b, bits, 31));
    return OP(XOR, bits, OP(SHR, sign, kiln_integer_like(b, bits, 1)));
}

static KilnValue *nan_last(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    KilnValue *left = total_key(b, x[0]);
    return OP(LT, left, total_key(b, y[0]));
}

static KilnValue *chain_of_logic(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    KilnValue *later = OP(LT, x[0], y[0]);
    later = OP(OR, OP(LT, y[2], x[2]), OP(AND, OP(EQ, x[2], y[2]), later));
    return OP(OR, OP(LT, x[1], y[1]), OP(AND, later, OP(LE, x[1], y[1])));
}

static KilnValue *chain_of_selects(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    KilnValue *later = kiln_select(b, OP(EQ, y[1], x[1]), OP(LT, y[3], x[3]), OP(LT, x[1], y[1]));
    return kiln_select(b, OP(NE, x[0], y[0]), OP(LT, y[0], x[0]), later);
}

static KilnValue *then_by_place(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return kiln_select(b, OP(EQ, x[0], y[0]), OP(LT, x[3], y[3]), OP(LT, x[0], y[0]));
}

static KilnValue *by_difference(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(LT, OP(SUB, x[0], y[0]), kiln_integer_like(b, x[0], 0));
}

static KilnValue *not_strict(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(LE, x[0], y[0]);
}

static KilnValue *different_functions(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(LT, OP(ADD, x[0], kiln_integer_like(b, x[0], 1)), OP(ADD, y[0], kiln_integer_like(b, x[0], 2)));
}

static KilnValue *different_operands(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(LT, x[0], y[1]);
}

static KilnValue *both_smaller(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(AND, OP(LT, x[0], y[0]), OP(LT, x[1], y[1]));
}

static KilnValue *either_smaller(KilnBuilder *b, KilnValue **x, KilnValue **y)
{
    return OP(OR, OP(LT, x[0], y[0]), OP(LT, x[1], y[1]));
}

typedef struct Sort {
    Comparator comparator;
    KilnElement elements[KEY_COUNT];
    int64_t length, keep;
    bool is_alone, has_nan, is_symbolic;
} Sort;

/* Few distinct values, so that ties are common. */
static KilnValue *random_keys(Harness *h, Sort sort, KilnElement element)
{
    const double floats[] = {-INFINITY, -2, -1e-40, -0.0, 0, 1e-40, 0.5, INFINITY, NAN, -NAN};
    Array keys = zero_array(h, 2, (int64_t[]){3, sort.length});
    for (int64_t i = 0; i < keys.count; i++) {
        uint64_t choice = random_bits(h);
        keys.at[i] = kiln_is_float(element) ? floats[choice % (sort.has_nan ? 10 : 8)]
                     : element == KILN_BOOL ? (double)(choice % 2)
                                            : (double)(choice % 7) - 3;
    }
    return input(h, element, keys);
}

/* The last operand counts places. Returns the results from before the pass. */
static Array *build_and_lower(Harness *h, Sort sort)
{
    restart(h);
    KilnModule *module = h->b.module;
    int count = sort.is_alone ? 1 : OPERAND_COUNT;
    KilnValue *operands[OPERAND_COUNT];
    const KilnType *scalars[2 * OPERAND_COUNT];
    for (int i = 0; i < KEY_COUNT; i++)
        operands[i] = random_keys(h, sort, sort.elements[i]);
    if (sort.is_symbolic)
        operands[0] = with_symbolic_size(h, operands[0], 1);
    operands[KEY_COUNT] = kiln_iota(&h->b, kiln_with_element(module, operands[0]->type, KILN_I32), 1);
    for (int i = 0; i < 2 * count; i++)
        scalars[i] = kiln_scalar_type(module, operands[i % count]->type->element);
    KilnRegion *region = kiln_region_create(module, 2 * count, scalars);
    KilnBuilder inner = kiln_builder_in(&h->b, region);
    KilnValue *answer = sort.comparator(&inner, region->parameters, region->parameters + count);
    kiln_region_set_results(module, region, 1, &answer);
    KilnExpr keep = sort.is_symbolic ? operands[0]->type->shape[1] : kiln_expr(&module->exprs, sort.keep);
    KilnNode *node = kiln_sort(&h->b, count, operands, keep, region);
    assert_non_null(node);
    finish(h, count, node->results);
    Array *before = evaluate(h);
    assert_int_equal(kiln_lower_sorts(&(KilnPass){module, &h->diagnostics, .scratch = &h->arena}), KILN_DONE);
    KILN_FOR_EACH_NODE(left, h->b.region)
        assert_int_not_equal(left->op, KILN_OP_SORT);
    return before;
}

static bool merges(const Harness *h)
{
    KILN_FOR_EACH_NODE(node, h->b.region)
        if (node->op == KILN_OP_LOOP)
            return true;
    return false;
}

static void check_sizes(Harness *h, Sort sort, bool should_merge)
{
    const int64_t sizes[][2] = {{0, 0}, {1, 1}, {2, 2}, {9, 4}, {9, 9}, {16, 16}, {33, 33}, {33, 0}, {70, 5}};
    for (int i = sort.is_symbolic; i < KILN_COUNT_OF(sizes); i++) {
        sort.length = sizes[i][0], sort.keep = sizes[i][1];
        Array *before = build_and_lower(h, sort), *after = evaluate(h);
        for (int operand = 0; operand < h->b.region->result_count; operand++)
            assert_close(after[operand], before[operand], 0);
        if (sort.length > 1 && sort.keep > 0)
            assert_int_equal(merges(h), should_merge);
    }
}

static void every_element_both_ways(void **state)
{
    const KilnElement elements[] = {KILN_BOOL, KILN_I8,  KILN_U8,  KILN_I16, KILN_I32,
                                    KILN_U32,  KILN_I64, KILN_U64, KILN_F32, KILN_F64};
    for (int i = 0; i < KILN_COUNT_OF(elements); i++)
        for (int form = 0; form < 4; form++)
            check_sizes(*state, (Sort){form & 1 ? falling : rising, {elements[i]}, .is_alone = form & 2}, false);
}

static void total_order(void **state)
{
    check_sizes(*state, (Sort){nan_last, {KILN_F32}, .has_nan = true}, false);
}

static void lexicographic_chains(void **state)
{
    const Comparator chains[] = {chain_of_logic, chain_of_selects, then_by_place};
    for (int i = 0; i < KILN_COUNT_OF(chains); i++) {
        check_sizes(*state, (Sort){.comparator = chains[i], .elements = {KILN_I8, KILN_BOOL, KILN_I16}}, false);
        check_sizes(*state, (Sort){.comparator = chains[i], .elements = {KILN_F32, KILN_I32, KILN_U8}}, false);
        check_sizes(*state, (Sort){.comparator = chains[i], .elements = {KILN_I64, KILN_F64, KILN_U64}}, false);
    }
}

static void other_orders_are_merged(void **state)
{
    check_sizes(*state, (Sort){.comparator = by_difference, .elements = {KILN_I32}}, true);
}

static void symbolic_lengths(void **state)
{
    check_sizes(*state, (Sort){rising, {KILN_F32}, .is_alone = true, .is_symbolic = true}, false);
    check_sizes(*state, (Sort){by_difference, {KILN_I32}, .is_alone = true, .is_symbolic = true}, true);
}

static void inconsistent_comparators_give_permutations(void **state)
{
    Harness *h = *state;
    const Comparator comparators[] = {not_strict, different_functions, different_operands, both_smaller,
                                      either_smaller};
    for (int i = 0; i < KILN_COUNT_OF(comparators); i++) {
        build_and_lower(h, (Sort){comparators[i], {KILN_I32, KILN_I32}, .length = 21, .keep = 21});
        assert_true(merges(h));
        Array places = evaluate(h)[KEY_COUNT];
        uint32_t seen[3] = {0};
        for (int64_t j = 0; j < places.count; j++)
            seen[j / 21] |= UINT32_C(1) << (int)creal(places.at[j]);
        assert_int_equal(seen[0] & seen[1] & seen[2], (1 << 21) - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(every_element_both_ways), HARNESS_TEST(total_order),
        HARNESS_TEST(lexicographic_chains),    HARNESS_TEST(other_orders_are_merged),
        HARNESS_TEST(symbolic_lengths),        HARNESS_TEST(inconsistent_comparators_give_permutations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
