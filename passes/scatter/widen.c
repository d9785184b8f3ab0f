/* A GPU has atomics for elements of four bytes and more. Many narrower updates go into a wide copy of their target. */
#include "ir/query.h"
#include "passes/passes.h"

enum {
    MIN_UPDATES = 2048,            /* Elements. One block applies fewer in the time of the two conversions' launches. */
    MAX_ELEMENTS_PER_UPDATE = 256, /* Beyond this, converting the target would be most of the work. */
};

/* KILN_ELEMENT_COUNT where there is none. */
static KilnElement wide_element(KilnElement element)
{
    if (element == KILN_F16 || element == KILN_BF16)
        return KILN_F32;
    bool is_narrow_integer = !kiln_is_float(element) && kiln_elements[element].bytes < 4;
    return is_narrow_integer ? KILN_I32 : KILN_ELEMENT_COUNT;
}

static bool widen(void *state, KilnBuilder *b, KilnNode *node)
{
    (void)state;
    KilnOp op;
    if (node->op != KILN_OP_SCATTER || node->result_count > 1 || !kiln_combines_with(node->regions[0], 0, &op))
        return false;
    const KilnType *target = node->operands[0]->type;
    KilnExpr count = node->operands[1]->type->count;
    KilnElement wide = wide_element(target->element);
    if (wide == KILN_ELEMENT_COUNT || count->range.high < MIN_UPDATES ||
        target->count->range.low / MAX_ELEMENTS_PER_UPDATE > count->range.high)
        return false;
    KilnValue *copy = kiln_convert(b, node->operands[0], wide), *updates = kiln_convert(b, node->operands[1], wide);
    KilnNode *scatter = kiln_scatter(b, 1, &copy, &updates, node->operands + 2, kiln_combiner(b, op, wide));
    return kiln_replace(node, kiln_convert(b, kiln_result(scatter, 0), target->element));
}

KilnResult kiln_widen_scatters(KilnPass *pass)
{
    return kiln_rewrite(pass, widen, NULL);
}
