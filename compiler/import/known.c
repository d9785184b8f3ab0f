/* Follows the elements of small integer tensors as expressions, so that a shape computed by ops becomes a type.
 *
 * It reads the IR that the rules have built, and changes none of it. Arithmetic on sizes is taken not to wrap, as
 * their producers assume; whatever comes of that, the module's assertions keep indices within their tensors. */
#include <assert.h>
#include <math.h>

#include "compiler/import/importer.h"
#include "ir/evaluate.h"

enum { MOST_ELEMENTS = 2 * KILN_MAX_SOURCE_RANK, MOST_TERMS = 32, MOST_OPERANDS = 3 };

static int small_count(const KilnType *type)
{
    bool countable = kiln_is_integer(type->element) || type->element == KILN_BOOL;
    return countable && kiln_type_is_static(type) && type->count->constant <= MOST_ELEMENTS ? (int)type->count->constant
                                                                                            : KILN_NONE;
}

static KilnExpr unknown(Importer *im)
{
    return kiln_expr_leaf(&im->module->exprs,
                          (KilnAtom){.kind = KILN_ATOM_VARIABLE, .name = "data", .range = {INT64_MIN, INT64_MAX}});
}

void import_set_known(Importer *im, const KilnValue *value, const KilnExpr *elements)
{
    *kiln_table_slot_of(&im->known, value) = (void *)elements;
}

const KilnExpr *import_known(Importer *im, const KilnValue *value)
{
    int count = small_count(value->type);
    if (count == KILN_NONE)
        return NULL;
    void **slot = kiln_table_slot_of(&im->known, value);
    if (!*slot) {
        KilnExpr *elements = KILN_ARRAY(im->arena, KilnExpr, count);
        for (int i = 0; i < count; i++)
            elements[i] = unknown(im);
        *slot = (void *)elements;
    }
    return *slot;
}

const KilnExpr *import_known_fully(Importer *im, const KilnValue *value)
{
    const KilnExpr *elements = kiln_table_get(&im->known, value);
    for (int i = 0; elements && i < value->type->count->constant; i++)
        if (elements[i]->has_variables)
            return NULL;
    return elements;
}

static KilnExpr load(Importer *im, KilnElement element, const void *data)
{
    int64_t value = kiln_load_integer(element, data);
    bool moderate = value >= -KILN_MAX_TENSOR_BYTES && value <= KILN_MAX_TENSOR_BYTES;
    return moderate && (value >= 0 || kiln_is_signed(element)) ? kiln_expr(&im->module->exprs, value) : NULL;
}

static KilnExpr fold(Importer *im, const KilnNode *node, const KilnExpr *x)
{
    int64_t storage[MOST_OPERANDS] = {0}, result = 0;
    const void *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < node->operand_count; i++) {
        kiln_store_integer(node->operands[i]->type->element, &storage[i], x[i]->constant);
        operands[i] = &storage[i];
    }
    KilnElement element = node->results[0]->type->element;
    kiln_evaluate_element(node->op, node->operands[node->operand_count - 1]->type->element, element, operands, &result);
    return load(im, element, &result);
}

static KilnExpr negation(KilnExpr holds)
{
    return kiln_expr_sub(kiln_expr(holds->pool, 1), holds);
}

static KilnExpr differs(Importer *im, KilnExpr a, int64_t b)
{
    return negation(import_is_equal(im, a, kiln_expr(a->pool, b)));
}

/* DIV or REM as the ops have them, rounding toward zero. */
static KilnExpr divide(Importer *im, KilnOp op, KilnExpr a, KilnExpr b)
{
    KilnExpr zero = kiln_expr(a->pool, 0),
             (*operation)(KilnExpr, KilnExpr) = op == KILN_OP_DIV ? kiln_expr_div : kiln_expr_mod;
    if (!import_proves_le(im, kiln_expr(a->pool, 1), b))
        return NULL;
    return kiln_expr_sub(operation(import_max(im, a, zero), b),
                         operation(import_max(im, kiln_expr_sub(zero, a), zero), b));
}

/* JAX rounds a quotient down, or makes a remainder positive, by a select that corrects the op's own result. */
static KilnExpr floored_division(Importer *im, const KilnNode *select, const KilnExpr *x, int index)
{
    const KilnNode *division = select->operands[2]->node;
    if (!division || (division->op != KILN_OP_DIV && division->op != KILN_OP_REM))
        return NULL;
    KilnExpr a = import_known(im, division->operands[0])[index], b = import_known(im, division->operands[1])[index];
    KilnExpr remainder = divide(im, KILN_OP_REM, a, b), one = kiln_expr(a->pool, 1);
    if (!remainder)
        return NULL;
    bool is_quotient = division->op == KILN_OP_DIV;
    KilnExpr sign = import_min(im, import_max(im, kiln_expr(a->pool, -1), a), one);
    KilnExpr below_zero = import_is_le(im, kiln_expr_add(remainder, one), kiln_expr(a->pool, 0));
    KilnExpr signs_differ = is_quotient ? differs(im, sign, 1) : differs(im, below_zero, 0);
    if (x[0] != import_min(im, signs_differ, differs(im, remainder, 0)) ||
        x[1] != (is_quotient ? kiln_expr_sub(x[2], one) : kiln_expr_add(x[2], b)))
        return NULL;
    if (!is_quotient)
        return kiln_expr_mod(a, b);
    /* `-(-n // 2)` is how Python rounds up, and in that form the quotient keeps tight bounds. */
    bool negated = a->term_count && a->terms[0].coefficient < 0;
    return negated ? kiln_expr_times(kiln_expr_ceil_div(kiln_expr_times(a, -1), b), -1) : kiln_expr_div(a, b);
}

/* What holds for data as for sizes: enough to see that `(start + n) - start` is `n`. */
static KilnExpr combine_linearly(const KilnNode *node, const KilnExpr *x)
{
    switch (node->op) {
    case KILN_OP_ADD:
        return kiln_expr_add(x[0], x[1]);
    case KILN_OP_SUB:
        return kiln_expr_sub(x[0], x[1]);
    case KILN_OP_NEG:
        return kiln_expr_times(x[0], -1);
    case KILN_OP_MUL:
        assert(x[0] && x[1]);
        return x[0]->has_variables && x[1]->has_variables ? NULL : kiln_expr_mul(x[0], x[1]);
    case KILN_OP_CONVERT:
        return node->results[0]->type->element == KILN_BOOL ? NULL : x[0];
    default:
        return NULL;
    }
}

static KilnExpr combine_sizes(Importer *im, const KilnNode *node, const KilnExpr *x, int index)
{
    bool logical = node->results[0]->type->element == KILN_BOOL;
    KilnExpr floored;
    switch (node->op) {
    case KILN_OP_DIV:
    case KILN_OP_REM:
        return divide(im, node->op, x[0], x[1]);
    case KILN_OP_MIN:
    case KILN_OP_AND:
        return logical || node->op == KILN_OP_MIN ? import_min(im, x[0], x[1]) : NULL;
    case KILN_OP_MAX:
    case KILN_OP_OR:
        return logical || node->op == KILN_OP_MAX ? import_max(im, x[0], x[1]) : NULL;
    case KILN_OP_NOT:
        return logical ? negation(x[0]) : NULL;
    case KILN_OP_ABS:
        return import_max(im, x[0], kiln_expr_times(x[0], -1));
    case KILN_OP_EQ:
        return import_is_equal(im, x[0], x[1]);
    case KILN_OP_NE:
        return negation(import_is_equal(im, x[0], x[1]));
    case KILN_OP_LE:
        return import_is_le(im, x[0], x[1]);
    case KILN_OP_LT:
        return import_is_le(im, kiln_expr_plus(x[0], 1), x[1]);
    case KILN_OP_SELECT:
        floored = floored_division(im, node, x, index);
        return floored ? floored : kiln_expr_add(x[2], kiln_expr_mul(x[0], kiln_expr_sub(x[1], x[2])));
    default:
        return logical && node->op == KILN_OP_CONVERT ? differs(im, x[0], 0) : combine_linearly(node, x);
    }
}

/* A narrow or unsigned type may wrap a size by design. */
static bool stands_for(Importer *im, KilnExpr e, KilnElement element)
{
    KilnRange range = kiln_element_range(element);
    if (e->term_count > MOST_TERMS || e->constant < -KILN_MAX_TENSOR_BYTES || e->constant > KILN_MAX_TENSOR_BYTES)
        return false;
    if (kiln_elements[element].bits < 32)
        return element == KILN_BOOL || (e->range.low >= range.low && e->range.high <= range.high);
    return kiln_is_signed(element) || e->has_variables || import_proves_le(im, kiln_expr(e->pool, 0), e);
}

static KilnExpr elementwise(Importer *im, const KilnNode *node, int index)
{
    KilnExpr x[MOST_OPERANDS] = {0};
    bool constant = true, has_data = false;
    for (int i = 0; i < node->operand_count; i++) {
        x[i] = import_known(im, node->operands[i])[index];
        constant &= kiln_expr_is_constant(x[i]);
        has_data |= x[i]->has_variables;
    }
    if (constant)
        return fold(im, node, x);
    if (node->op == KILN_OP_SELECT && kiln_expr_is_constant(x[0]))
        return x[0]->constant ? x[1] : x[2];
    KilnExpr e = has_data ? combine_linearly(node, x) : combine_sizes(im, node, x, index);
    return e && stands_for(im, e, node->results[0]->type->element) ? e : NULL;
}

static int64_t elements_after(const KilnType *type, int axis)
{
    int64_t count = 1;
    for (int a = axis + 1; a < type->rank; a++)
        count *= type->shape[a]->constant;
    return count;
}

static int64_t coordinate(const KilnType *type, int axis, int index)
{
    return index / elements_after(type, axis) % type->shape[axis]->constant;
}

static KilnExpr reindexed(Importer *im, const KilnNode *node, int index)
{
    const KilnType *from = node->operands[0]->type, *to = node->results[0]->type;
    KilnReindex map = node->attributes.reindex;
    int64_t place = 0;
    for (int axis = 0; axis < from->rank; axis++) {
        KilnExpr at = map.starts[axis];
        for (int a = 0; a < to->rank; a++)
            at = kiln_expr_add(at, kiln_expr_times(map.strides[axis * to->rank + a], coordinate(to, a, index)));
        if (!kiln_expr_is_constant(at) || at->constant < 0 || at->constant >= from->shape[axis]->constant)
            return NULL;
        place += at->constant * elements_after(from, axis);
    }
    return import_known(im, node->operands[0])[place];
}

static KilnExpr concatenated(Importer *im, const KilnNode *node, int index)
{
    const KilnType *type = node->results[0]->type;
    int axis = node->attributes.axis;
    int64_t inner = elements_after(type, axis), row = inner * type->shape[axis]->constant, within = index % row;
    for (int i = 0;; i++) {
        int64_t length = inner * node->operands[i]->type->shape[axis]->constant;
        if (within < length)
            return import_known(im, node->operands[i])[index / row * length + within];
        within -= length;
    }
}

static KilnExpr element_of(Importer *im, const KilnNode *node, int index)
{
    const KilnType *type = node->results[0]->type;
    switch (node->op) {
    case KILN_OP_CONSTANT:
        return load(im, type->element,
                    (const char *)node->attributes.data + (ptrdiff_t)index * kiln_elements[type->element].bytes);
    case KILN_OP_SIZE:
        return node->attributes.size;
    case KILN_OP_RESHAPE:
        return node->operands[0]->type->count == type->count ? import_known(im, node->operands[0])[index] : NULL;
    case KILN_OP_REINDEX:
        return reindexed(im, node, index);
    case KILN_OP_CONCAT:
        return concatenated(im, node, index);
    default:
        return kiln_has_trait(node, KILN_ELEMENTWISE) ? elementwise(im, node, index) : NULL;
    }
}

static bool is_one_double(const KilnValue *value)
{
    return value->type->element == KILN_F64 && kiln_expr_is(value->type->count, 1);
}

/* The op that made a lone f64, or NULL for any other value. */
static const KilnNode *maker_of_double(const KilnValue *value)
{
    const KilnNode *node = is_one_double(value) ? value->node : NULL;
    while (node && (node->op == KILN_OP_RESHAPE || node->op == KILN_OP_CONVERT) && is_one_double(node->operands[0]))
        node = node->operands[0]->node;
    return node;
}

/* The size that an f64 holds, or NULL. */
static KilnExpr size_in_double(Importer *im, const KilnValue *value)
{
    const KilnNode *node = maker_of_double(value);
    if (node && node->op == KILN_OP_CONSTANT) {
        double number = kiln_load_float(KILN_F64, node->attributes.data);
        bool is_size = fabs(number) <= KILN_MAX_SYMBOLIC_SIZE && number == trunc(number);
        return is_size ? kiln_expr(&im->module->exprs, (int64_t)number) : NULL;
    }
    const KilnExpr *known = node && node->op == KILN_OP_CONVERT ? import_known_fully(im, node->operands[0]) : NULL;
    return known ? known[0] : NULL;
}

/* torch-mlir finds the length of a range as `ceil(span / step)` in f64, which is exact for sizes. */
static KilnExpr length_of_range(Importer *im, const KilnNode *conversion)
{
    const KilnNode *ceiling = maker_of_double(conversion->operands[0]);
    const KilnNode *quotient = ceiling && ceiling->op == KILN_OP_CEIL ? maker_of_double(ceiling->operands[0]) : NULL;
    if (!quotient || quotient->op != KILN_OP_DIV || conversion->results[0]->type->element != KILN_I64)
        return NULL;
    KilnExpr span = size_in_double(im, quotient->operands[0]), step = size_in_double(im, quotient->operands[1]);
    if (!span || !step || !kiln_expr_is_constant(step) || step->constant == 0)
        return NULL;
    int sign = step->constant < 0 ? -1 : 1;
    return kiln_expr_ceil_div(kiln_expr_times(span, sign), kiln_expr_times(step, sign));
}

void import_track(Importer *im, const KilnNode *node)
{
    int count = node->result_count == 1 ? small_count(node->results[0]->type) : KILN_NONE;
    if (count == KILN_NONE || kiln_table_get(&im->known, node->results[0]))
        return;
    bool is_from_double = node->op == KILN_OP_CONVERT && is_one_double(node->operands[0]);
    for (int i = 0; i < node->operand_count && !is_from_double; i++)
        if (small_count(node->operands[i]->type) == KILN_NONE)
            return;
    KilnExprPool *pool = &im->module->exprs;
    KilnExpr *elements = KILN_ARRAY(im->arena, KilnExpr, count);
    for (int i = 0; i < count; i++) {
        elements[i] = is_from_double ? length_of_range(im, node) : element_of(im, node, i);
        /* Arithmetic that is not about sizes, such as a hash, is free to overflow. */
        if (!elements[i] || pool->overflowed)
            elements[i] = unknown(im);
        pool->overflowed = false;
    }
    import_set_known(im, node->results[0], elements);
}
