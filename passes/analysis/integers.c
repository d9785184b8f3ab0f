/* Interval arithmetic whose ends are size expressions, with an affine form carried alongside. */
#include "passes/analysis/integers.h"

#include <stdlib.h>

#include "passes/analysis/sizes.h"
#include "passes/reindexing.h"

enum {
    MAX_DEPTH = 48, /* Of one question. A pass that asks about every value in order never comes near it. */
    MAX_TERMS = 4,
    MAX_ATOM_NESTING = 2,
    MAX_SCANNED_ELEMENTS = 1 << 20,
    MAX_SCALE = 1 << 30,
};

/* Arithmetic on bounds. It gives NULL, which spreads, rather than an expression that is huge or intricate. */

static bool is_simple(KilnExpr e, int nesting)
{
    if (e->term_count > MAX_TERMS)
        return false;
    for (int i = 0; i < e->term_count; i++) {
        if (e->terms[i].degree > 2)
            return false;
        for (int j = 0; j < e->terms[i].degree; j++) {
            const KilnAtom *atom = e->terms[i].atoms[j];
            if (atom->lhs && !(nesting && is_simple(atom->lhs, nesting - 1) && is_simple(atom->rhs, nesting - 1)))
                return false;
        }
    }
    return true;
}

static double magnitude(KilnExpr e)
{
    return -(double)e->range.low > (double)e->range.high ? -(double)e->range.low : (double)e->range.high;
}

static KilnExpr tamed(KilnExpr e)
{
    return magnitude(e) <= (double)KILN_LARGEST_BOUND && is_simple(e, MAX_ATOM_NESTING) ? e : NULL;
}

static KilnExpr apply(KilnExpr (*op)(KilnExpr, KilnExpr), KilnExpr a, KilnExpr b)
{
    return a && b ? tamed(op(a, b)) : NULL;
}

static KilnExpr plus(KilnExpr a, KilnExpr b)
{
    return apply(kiln_expr_add, a, b);
}

static KilnExpr times(KilnExpr a, KilnExpr b)
{
    return a && b && magnitude(a) * magnitude(b) <= (double)KILN_LARGEST_BOUND ? tamed(kiln_expr_mul(a, b)) : NULL;
}

static KilnExpr number(const KilnIntegers *integers, int64_t constant)
{
    bool is_tame = constant >= -KILN_LARGEST_BOUND && constant <= KILN_LARGEST_BOUND;
    return is_tame ? kiln_expr(&integers->module->exprs, constant) : NULL;
}

static KilnExpr lesser(const KilnIntegers *integers, KilnExpr a, KilnExpr b)
{
    KilnExpr exact = apply(kiln_expr_min, a, b);
    return exact || !a || !b ? exact : number(integers, a->range.low < b->range.low ? a->range.low : b->range.low);
}

static KilnExpr greater(const KilnIntegers *integers, KilnExpr a, KilnExpr b)
{
    KilnExpr exact = apply(kiln_expr_max, a, b);
    return exact || !a || !b ? exact : number(integers, a->range.high > b->range.high ? a->range.high : b->range.high);
}

/* Where either of two bounds would do. */
static KilnExpr tighter(KilnExpr (*choose)(KilnExpr, KilnExpr), KilnExpr a, KilnExpr b)
{
    KilnExpr both = apply(choose, a, b);
    return both ? both : a ? a : b;
}

/* Facts from facts. */

static KilnFacts between(KilnExpr low, KilnExpr high)
{
    return (KilnFacts){.low = low, .high = high};
}

static KilnFacts anything(const KilnIntegers *integers, KilnElement element)
{
    KilnRange range = kiln_element_range(element);
    return between(number(integers, range.low), number(integers, range.high));
}

static KilnExpr exact_value(const KilnFacts *facts)
{
    return facts->low == facts->high ? facts->low : NULL;
}

static bool fits(const KilnFacts *facts, KilnElement element)
{
    KilnRange range = kiln_element_range(element);
    return facts->low && facts->high && facts->low->range.low >= range.low && facts->high->range.high <= range.high;
}

static KilnExpr *zero_strides(const KilnIntegers *integers, int rank)
{
    KilnExpr *strides = KILN_ARRAY(integers->known.arena, KilnExpr, rank);
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = number(integers, 0);
    return strides;
}

static void set_form(KilnFacts *facts, KilnExpr offset, const KilnExpr *strides, int rank)
{
    facts->offset = offset;
    facts->strides = strides;
    for (int axis = 0; axis < rank; axis++)
        if (!strides[axis])
            facts->offset = NULL;
}

static KilnFacts sum(const KilnIntegers *integers, const KilnFacts *a, const KilnFacts *b, int rank)
{
    KilnFacts facts = between(plus(a->low, b->low), plus(a->high, b->high));
    if (!a->offset || !b->offset || (a->base && b->base && a->base != b->base) ||
        llabs(a->scale + b->scale) > MAX_SCALE)
        return facts;
    KilnExpr *strides = zero_strides(integers, rank);
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = plus(a->strides[axis], b->strides[axis]);
    set_form(&facts, plus(a->offset, b->offset), strides, rank);
    facts.scale = a->scale + b->scale;
    facts.base = !facts.scale ? NULL : a->base ? a->base : b->base;
    return facts;
}

/* The factor's sign must be known. */
static KilnFacts scaled(const KilnIntegers *integers, const KilnFacts *a, KilnExpr factor, int rank)
{
    KilnExpr low = times(a->low, factor), high = times(a->high, factor);
    KilnFacts facts = factor->range.low >= 0 ? between(low, high) : between(high, low);
    if (!a->offset)
        return facts;
    if (a->base) {
        if (!kiln_expr_is_constant(factor) || magnitude(factor) * (double)llabs(a->scale) > MAX_SCALE)
            return facts;
        facts.scale = a->scale * factor->constant;
        facts.base = facts.scale ? a->base : NULL;
    }
    KilnExpr *strides = zero_strides(integers, rank);
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = times(a->strides[axis], factor);
    set_form(&facts, times(a->offset, factor), strides, rank);
    return facts;
}

static bool is_signed_factor(const KilnFacts *facts)
{
    return exact_value(facts) && (facts->low->range.low >= 0 || facts->low->range.high <= 0);
}

static KilnFacts product(const KilnIntegers *integers, const KilnFacts *a, const KilnFacts *b, int rank)
{
    if (is_signed_factor(b))
        return scaled(integers, a, b->low, rank);
    if (is_signed_factor(a))
        return scaled(integers, b, a->low, rank);
    if (kiln_is_nonnegative(a) && kiln_is_nonnegative(b))
        return between(times(a->low, b->low), times(a->high, b->high));
    return between(NULL, NULL);
}

static KilnFacts quotient(const KilnIntegers *integers, const KilnFacts *a, KilnExpr divisor)
{
    if (!divisor || divisor->range.low < 1 || !a->low || !a->high)
        return between(NULL, NULL);
    if (kiln_is_nonnegative(a))
        return between(apply(kiln_expr_div, a->low, divisor), apply(kiln_expr_div, a->high, divisor));
    if (!kiln_expr_is_constant(divisor))
        return between(NULL, NULL);
    return between(number(integers, a->low->range.low / divisor->constant),
                   number(integers, a->high->range.high / divisor->constant));
}

static KilnFacts remainder_of(const KilnIntegers *integers, const KilnFacts *a, const KilnFacts *b)
{
    if (!b->low || b->low->range.low < 1)
        return between(NULL, NULL);
    KilnExpr largest = plus(b->high, number(integers, -1));
    if (!kiln_is_nonnegative(a))
        return between(times(largest, number(integers, -1)), largest);
    KilnExpr exact = apply(kiln_expr_mod, exact_value(a), exact_value(b));
    return exact ? between(exact, exact) : between(number(integers, 0), largest);
}

/* 2 to the power of a constant shift, or NULL. */
static KilnExpr shift_factor(const KilnIntegers *integers, const KilnFacts *shift, KilnElement element)
{
    KilnExpr bits = exact_value(shift);
    if (!bits || !kiln_expr_is_constant(bits) || bits->constant < 0 || bits->constant > 62 ||
        bits->constant >= kiln_elements[element].bits)
        return NULL;
    return number(integers, INT64_C(1) << bits->constant);
}

static KilnFacts masked(const KilnIntegers *integers, const KilnFacts *a, const KilnFacts *b)
{
    KilnExpr high =
        tighter(kiln_expr_min, kiln_is_nonnegative(a) ? a->high : NULL, kiln_is_nonnegative(b) ? b->high : NULL);
    return between(number(integers, 0), high);
}

static KilnFacts decided(const KilnIntegers *integers, bool always, bool never)
{
    return between(number(integers, always), number(integers, always || !never));
}

static KilnFacts compared(const KilnIntegers *integers, KilnOp op, const KilnFacts *a, const KilnFacts *b)
{
    if (op == KILN_OP_LT)
        return decided(integers, kiln_bound_lt(a->high, b->low), kiln_bound_le(b->high, a->low));
    if (op == KILN_OP_LE)
        return decided(integers, kiln_bound_le(a->high, b->low), kiln_bound_lt(b->high, a->low));
    bool equal = exact_value(a) && exact_value(a) == exact_value(b);
    bool apart = kiln_bound_lt(a->high, b->low) || kiln_bound_lt(b->high, a->low);
    return op == KILN_OP_EQ ? decided(integers, equal, apart) : decided(integers, apart, equal);
}

/* What the op would give if it could not wrap. */
static KilnFacts of_arithmetic(KilnIntegers *integers, const KilnNode *node)
{
    const KilnType *type = node->results[0]->type;
    const KilnFacts *a = kiln_facts(integers, node->operands[0]);
    const KilnFacts *b = kiln_facts(integers, node->operands[node->operand_count - 1]);
    switch (node->op) {
    case KILN_OP_ADD:
        return sum(integers, a, b, type->rank);
    case KILN_OP_NEG:
    case KILN_OP_SUB: {
        KilnFacts negated = scaled(integers, b, number(integers, -1), type->rank);
        return node->op == KILN_OP_NEG ? negated : sum(integers, a, &negated, type->rank);
    }
    case KILN_OP_MUL:
        return product(integers, a, b, type->rank);
    case KILN_OP_DIV:
        return quotient(integers, a, exact_value(b));
    case KILN_OP_REM:
        return remainder_of(integers, a, b);
    case KILN_OP_ABS:
        return between(number(integers, 0), greater(integers, a->high, times(a->low, number(integers, -1))));
    case KILN_OP_SHL: {
        KilnExpr factor = shift_factor(integers, b, type->element);
        return factor ? scaled(integers, a, factor, type->rank) : between(NULL, NULL);
    }
    case KILN_OP_SHR:
        return quotient(integers, a, kiln_is_nonnegative(a) ? shift_factor(integers, b, type->element) : NULL);
    case KILN_OP_AND:
        return masked(integers, a, b);
    case KILN_OP_POPCOUNT:
    case KILN_OP_CLZ:
        return between(number(integers, 0), number(integers, kiln_elements[type->element].bits));
    case KILN_OP_CONVERT:
    case KILN_OP_BITCAST:
        return *a;
    case KILN_OP_EQ:
    case KILN_OP_NE:
    case KILN_OP_LT:
    case KILN_OP_LE:
        return compared(integers, node->op, a, b);
    default:
        return between(NULL, NULL);
    }
}

/* Of a value each of whose elements is one from `count` values that lie `step` apart. */
static KilnFacts one_of(KilnIntegers *integers, KilnValue *const *values, int count, int step)
{
    const KilnFacts *first = kiln_facts(integers, values[0]);
    KilnFacts facts = between(first->low, first->high);
    for (int i = 1; i < count; i++) {
        const KilnFacts *other = kiln_facts(integers, values[(ptrdiff_t)i * step]);
        facts = between(lesser(integers, facts.low, other->low), greater(integers, facts.high, other->high));
    }
    return facts;
}

static KilnFacts of_extreme(KilnIntegers *integers, const KilnNode *node)
{
    const KilnFacts *a = kiln_facts(integers, node->operands[0]), *b = kiln_facts(integers, node->operands[1]);
    if (node->op == KILN_OP_MIN)
        return between(lesser(integers, a->low, b->low), tighter(kiln_expr_min, a->high, b->high));
    return between(tighter(kiln_expr_max, a->low, b->low), greater(integers, a->high, b->high));
}

static KilnFacts of_reindex(KilnIntegers *integers, const KilnNode *node)
{
    const KilnType *type = node->results[0]->type;
    KilnFacts facts = *kiln_facts(integers, node->operands[0]);
    if (!facts.offset)
        return facts;
    KilnExpr offset = facts.offset, *strides = zero_strides(integers, type->rank);
    for (int from = 0; from < node->operands[0]->type->rank; from++) {
        offset = plus(offset, times(facts.strides[from], node->attributes.reindex.starts[from]));
        for (int axis = 0; axis < type->rank; axis++)
            strides[axis] = plus(strides[axis], times(facts.strides[from], kiln_reindex_strides(node, from)[axis]));
    }
    set_form(&facts, offset, strides, type->rank);
    KilnExpr low, high;
    if (facts.offset && !facts.base && kiln_span(offset, strides, type, &low, &high) && tamed(low) && tamed(high)) {
        facts.low = tighter(kiln_expr_max, low, facts.low);
        facts.high = tighter(kiln_expr_min, high, facts.high);
    }
    return facts;
}

static KilnFacts of_iota(const KilnIntegers *integers, const KilnNode *node)
{
    const KilnType *type = node->results[0]->type;
    KilnFacts facts = between(number(integers, 0), tamed(kiln_expr_plus(type->shape[node->attributes.axis], -1)));
    KilnExpr *strides = zero_strides(integers, type->rank);
    strides[node->attributes.axis] = number(integers, 1);
    set_form(&facts, facts.low, strides, type->rank);
    return facts;
}

static int64_t element_at(const KilnNode *constant, int64_t index)
{
    KilnElement element = constant->results[0]->type->element;
    return kiln_load_integer(element, (const char *)constant->attributes.data + index * kiln_elements[element].bytes);
}

/* Each block of `run` elements must be the one before it, plus the axis's stride. */
static void find_constant_form(const KilnIntegers *integers, const KilnNode *constant, KilnFacts *facts)
{
    const KilnType *type = constant->results[0]->type;
    KilnExpr *strides = zero_strides(integers, type->rank);
    int64_t run = 1;
    for (int axis = type->rank - 1; axis >= 0; axis--) {
        int64_t end = run * type->shape[axis]->constant;
        int64_t stride = end > run ? element_at(constant, run) - element_at(constant, 0) : 0;
        for (int64_t i = run; i < end; i++)
            if (element_at(constant, i) - element_at(constant, i - run) != stride)
                return;
        strides[axis] = number(integers, stride);
        run = end;
    }
    set_form(facts, number(integers, element_at(constant, 0)), strides, type->rank);
}

static KilnFacts of_constant(const KilnIntegers *integers, const KilnNode *node)
{
    const KilnType *type = node->results[0]->type;
    if (type->count->constant > MAX_SCANNED_ELEMENTS)
        return between(NULL, NULL);
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int64_t i = 0; i < type->count->constant; i++) {
        int64_t element = element_at(node, i);
        low = element < low ? element : low;
        high = element > high ? element : high;
    }
    KilnFacts facts = between(number(integers, low), number(integers, high));
    if (facts.low && facts.high)
        find_constant_form(integers, node, &facts);
    return facts;
}

/* Whether a combiner's result is always one of its own two parameters, as the index of an argmax is. */
static bool only_chooses(const KilnRegion *combiner, int index)
{
    const KilnNode *node = combiner->results[index]->node;
    if (!node || (node->op != KILN_OP_SELECT && node->op != KILN_OP_MIN && node->op != KILN_OP_MAX))
        return false;
    for (int i = node->operand_count - 2; i < node->operand_count; i++)
        if (node->operands[i] != combiner->parameters[index] &&
            node->operands[i] != combiner->parameters[combiner->result_count + index])
            return false;
    return true;
}

static KilnFacts of_counter(KilnIntegers *integers, const KilnNode *loop)
{
    KilnExpr count = kiln_facts(integers, loop->operands[0])->high;
    return between(number(integers, 0),
                   count ? tamed(kiln_expr_plus(count, -1)) : number(integers, KILN_LARGEST_BOUND / 2));
}

static KilnFacts unless_wrapped(const KilnIntegers *integers, KilnFacts facts, KilnElement element)
{
    return fits(&facts, element) ? facts : anything(integers, element);
}

static KilnFacts derive(KilnIntegers *integers, const KilnValue *value)
{
    const KilnNode *node = value->node;
    KilnElement element = value->type->element;
    if (!node) {
        const KilnNode *owner = value->region->owner;
        bool is_counter = owner && owner->op == KILN_OP_LOOP && value->index == 0;
        return is_counter ? of_counter(integers, owner) : anything(integers, element);
    }
    switch (node->op) {
    case KILN_OP_CONSTANT:
        return unless_wrapped(integers, of_constant(integers, node), element);
    case KILN_OP_IOTA:
        return unless_wrapped(integers, of_iota(integers, node), element);
    case KILN_OP_SIZE:
        return between(tamed(node->attributes.size), tamed(node->attributes.size));
    case KILN_OP_MIN:
    case KILN_OP_MAX:
        return of_extreme(integers, node);
    case KILN_OP_REINDEX:
        return of_reindex(integers, node);
    case KILN_OP_SELECT:
        return one_of(integers, node->operands + 1, 2, 1);
    case KILN_OP_RESHAPE:
    case KILN_OP_GATHER:
    case KILN_OP_SORT:
        return one_of(integers, node->operands + value->index, 1, 1);
    case KILN_OP_PAD:
    case KILN_OP_UPDATE:
        return one_of(integers, node->operands, 2, 1);
    case KILN_OP_CONCAT:
        return one_of(integers, node->operands, node->operand_count, 1);
    case KILN_OP_REDUCE:
    case KILN_OP_PREFIX:
        if (only_chooses(node->regions[0], value->index))
            return one_of(integers, node->operands + value->index, 2, node->result_count);
        return anything(integers, element);
    default:
        if (kiln_has_trait(node, KILN_ELEMENTWISE) && kiln_is_integral(node->operands[0]->type->element))
            return unless_wrapped(integers, of_arithmetic(integers, node), element);
        return anything(integers, element);
    }
}

KilnIntegers kiln_integers(const KilnPass *pass)
{
    return (KilnIntegers){pass->module, {.arena = pass->scratch}, 0, kiln_least_sizes(pass)};
}

const KilnFacts *kiln_facts(KilnIntegers *integers, const KilnValue *value)
{
    void **slot = kiln_table_slot_of(&integers->known, value);
    if (*slot)
        return *slot;
    integers->depth++;
    KilnFacts facts = integers->depth > MAX_DEPTH ? anything(integers, value->type->element) : derive(integers, value);
    integers->depth--;

    int rank = value->type->rank;
    if (exact_value(&facts))
        facts = (KilnFacts){facts.low, facts.low, facts.low, zero_strides(integers, rank), NULL, 0};
    else if (!facts.offset && rank == 0)
        facts = (KilnFacts){facts.low, facts.high, number(integers, 0), NULL, value, 1};
    *slot = KILN_COPY(integers->known.arena, KilnFacts, &facts, 1);
    return *slot;
}

KilnExpr kiln_exact_value(KilnIntegers *integers, const KilnValue *value)
{
    return exact_value(kiln_facts(integers, value));
}

bool kiln_size_le(KilnIntegers *integers, KilnExpr a, KilnExpr b)
{
    return kiln_expr_proves_le(a, b) || kiln_is_natural_from(integers->least_sizes, kiln_expr_sub(b, a));
}

/* Whether every element lies in `low..high`. */
static bool lies_within(KilnIntegers *integers, const KilnValue *value, KilnExpr low, KilnExpr high)
{
    const KilnFacts *facts = kiln_facts(integers, value);
    return facts->low && facts->high && kiln_size_le(integers, low, facts->low) &&
           kiln_size_le(integers, facts->high, high);
}

bool kiln_window_fits(KilnIntegers *integers, const KilnValue *start, KilnExpr window, KilnExpr axis_size)
{
    return lies_within(integers, start, number(integers, 0), kiln_expr_sub(axis_size, window));
}

bool kiln_fits_element(KilnIntegers *integers, const KilnValue *value, KilnElement element)
{
    return fits(kiln_facts(integers, value), element);
}

bool kiln_loop_runs(KilnIntegers *integers, const KilnNode *loop)
{
    KilnExpr least = kiln_facts(integers, loop->operands[0])->low;
    return least && kiln_size_le(integers, number(integers, 1), least);
}
