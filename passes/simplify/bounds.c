/* What the bounds of integers decide: comparisons, clamps, and values that can only be one thing. This is what removes
 * the tests that frameworks put around an index. */
#include "passes/simplify/simplifier.h"

/* A size expression in every element of an integer or bool type. */
static KilnValue *fill_with_size(KilnBuilder *b, KilnExpr size, const KilnType *type)
{
    KilnValue *scalar = kiln_expr_is_constant(size) ? kiln_integer(b, type->element, size->constant)
                                                    : kiln_convert(b, kiln_size(b, size), type->element);
    return kiln_splat(b, scalar, type);
}

/* Whether fill_with_size could have built it. */
static bool is_filled(const KilnValue *value, KilnExpr size)
{
    if (value->type->rank > 0)
        return kiln_splat_of(value) != NULL;
    if (kiln_expr_is_constant(size))
        return value->node->op == KILN_OP_CONSTANT;
    const KilnNode *conversion = kiln_defined_by(value, KILN_OP_CONVERT);
    return kiln_defined_by(conversion ? conversion->operands[0] : value, KILN_OP_SIZE) != NULL;
}

/* The operand that the result always equals, or NULL. */
static KilnValue *unchanged_operand(KilnSimplifier *s, const KilnNode *node)
{
    KilnValue *x = node->operands[0], *y = node->operands[node->operand_count - 1];
    const KilnFacts *of_x = kiln_facts(&s->integers, x), *of_y = kiln_facts(&s->integers, y);
    switch (node->op) {
    case KILN_OP_MIN:
    case KILN_OP_MAX:
        if (kiln_bound_le(of_x->high, of_y->low))
            return node->op == KILN_OP_MIN ? x : y;
        if (kiln_bound_le(of_y->high, of_x->low))
            return node->op == KILN_OP_MIN ? y : x;
        return NULL;
    case KILN_OP_ABS:
        return kiln_is_nonnegative(of_x) ? x : NULL;
    case KILN_OP_REM:
        return kiln_is_nonnegative(of_x) && kiln_bound_lt(of_x->high, of_y->low) ? x : NULL;
    default:
        return NULL;
    }
}

bool kiln_use_bounds(KilnSimplifier *s, KilnBuilder *b, KilnNode *node)
{
    KilnValue *result = node->results[0];
    if (node->result_count > 1 || !kiln_is_integral(result->type->element))
        return false;
    KilnExpr exact = kiln_exact_value(&s->integers, result);
    if (exact)
        return !is_filled(result, exact) && kiln_replace(node, fill_with_size(b, exact, result->type));
    if (!kiln_has_trait(node, KILN_ELEMENTWISE) || node->operands[0]->type != result->type)
        return false;
    KilnValue *operand = unchanged_operand(s, node);
    return operand && kiln_replace(node, operand);
}
