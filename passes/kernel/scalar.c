/* Interns scalars, and folds them as they are built. */
#include <stddef.h>
#include <string.h>

#include "ir/evaluate.h"
#include "ir/query.h"
#include "passes/kernel/program.h"
#include "passes/kernel/tuning.h"

typedef KILN_LIST(KilnScalar) ScalarList;

static void collect_sources(KilnArena *arena, KilnExpr index, ScalarList *sources)
{
    for (int t = 0; t < index->term_count && index->has_variables; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (atom->lhs) {
                collect_sources(arena, atom->lhs, sources);
                collect_sources(arena, atom->rhs, sources);
            } else if (atom->owner) {
                KILN_PUSH(arena, sources, atom->owner);
            }
        }
    }
}

static uint64_t axes_of(KilnScalar x)
{
    uint64_t axes = x->index ? x->index->axes : 0, state = KILN_BIT(KILN_STATE_BIT);
    for (int i = 0; i < x->operand_count; i++)
        axes |= x->operands[i]->axes;
    switch (x->kind) {
    case KILN_SCALAR_PARAMETER:
        return state;
    case KILN_SCALAR_STATE:
        return axes | x->over->mask;
    case KILN_SCALAR_FOLD:
        if (x->flags & KILN_RUNNING)
            return axes | state;
        return axes & ~x->over->mask & ~state;
    case KILN_SCALAR_LANE:
    case KILN_SCALAR_ACROSS:
        return axes & ~KILN_LANES;
    case KILN_SCALAR_SHUFFLE:
        return (axes & ~KILN_LANES) | KILN_BIT(KILN_LANE_BIT);
    default:
        return axes;
    }
}

static KilnScalar intern(KilnProgram *program, KilnScalarNode model, int operand_count, const KilnScalar *operands)
{
    enum { HEAD = offsetof(KilnScalarNode, id), USUAL_OPERANDS = 8 };
    char usual[HEAD + USUAL_OPERANDS * sizeof(KilnScalar)];
    size_t operand_bytes = (size_t)operand_count * sizeof(KilnScalar);
    char *key = operand_count <= USUAL_OPERANDS ? usual : kiln_alloc(program->arena, HEAD + operand_bytes, 1);
    memcpy(key, &model, HEAD);
    if (operand_count)
        memcpy(key + HEAD, (const void *)operands, operand_bytes);
    void **slot = kiln_table_slot(&program->interned, key, HEAD + operand_bytes);
    if (*slot)
        return *slot;
    ScalarList all = {0};
    for (int i = 0; i < operand_count; i++)
        KILN_PUSH(program->arena, &all, operands[i]);
    if (model.index)
        collect_sources(program->arena, model.index, &all);
    KilnScalarNode *x = *slot = KILN_COPY(program->arena, KilnScalarNode, &model, 1);
    x->id = program->scalar_count++;
    x->operand_count = all.count;
    x->operands = all.items;
    x->axes = axes_of(x);
    return x;
}

KilnScalar kiln_scalar_constant(KilnProgram *program, KilnElement element, const void *data)
{
    KilnScalarNode model = {.kind = KILN_SCALAR_CONSTANT, .element = element};
    memcpy(&model.number, data, (size_t)kiln_elements[element].bytes);
    return intern(program, model, 0, NULL);
}

KilnScalar kiln_scalar_integer(KilnProgram *program, KilnElement element, int64_t value)
{
    return kiln_scalar_constant(program, element, &value);
}

KilnScalar kiln_scalar_identity(KilnProgram *program, KilnOp op, KilnElement element)
{
    int64_t data = 0;
    kiln_store_identity(op, element, &data);
    return kiln_scalar_constant(program, element, &data);
}

static bool fits(KilnExpr index, KilnElement element)
{
    KilnRange range = kiln_element_range(element);
    return index->range.low >= range.low && index->range.high <= range.high;
}

KilnScalar kiln_scalar_index(KilnProgram *program, KilnElement element, KilnExpr index)
{
    if (kiln_expr_is_constant(index))
        return kiln_scalar_integer(program, element, index->constant);
    if (!fits(index, element)) {
        KilnScalar wide = kiln_scalar_index(program, KILN_I64, index);
        return intern(program, (KilnScalarNode){.kind = KILN_SCALAR_OP, .element = element, .op = KILN_OP_CONVERT}, 1,
                      &wide);
    }
    return intern(program, (KilnScalarNode){.kind = KILN_SCALAR_INDEX, .element = element, .index = index}, 0, NULL);
}

KilnScalar kiln_scalar_test(KilnProgram *program, KilnExpr a, KilnExpr b)
{
    bool holds = kiln_expr_proves_le(a, b);
    if (holds || kiln_expr_proves_lt(b, a))
        return kiln_scalar_integer(program, KILN_BOOL, holds);
    KilnScalarNode model = {.kind = KILN_SCALAR_TEST, .element = KILN_BOOL, .index = kiln_expr_sub(b, a)};
    return intern(program, model, 0, NULL);
}

KilnScalar kiln_scalar_place(KilnProgram *program, KilnFlatBuffer *buffer, KilnExpr offset)
{
    KilnScalarNode model = {.kind = KILN_SCALAR_LOAD, .element = buffer->element, .buffer = buffer, .index = offset};
    return intern(program, model, 0, NULL);
}

KilnScalar kiln_scalar_load(KilnProgram *program, KilnFlatBuffer *buffer, KilnExpr offset, bool speculative)
{
    if (offset->range.high < 0 || offset->range.low >= buffer->count->range.high)
        return kiln_scalar_integer(program, buffer->element, 0);
    if (buffer->data && kiln_expr_is_constant(offset)) {
        const char *data = buffer->data;
        return kiln_scalar_constant(program, buffer->element,
                                    data + offset->constant * kiln_elements[buffer->element].bytes);
    }
    if (!speculative ||
        (kiln_expr_proves_le(kiln_expr(program->exprs, 0), offset) && kiln_expr_proves_lt(offset, buffer->count)))
        return kiln_scalar_place(program, buffer, offset);
    KilnScalarNode model = *kiln_scalar_place(program, buffer, offset);
    model.flags = KILN_SPECULATIVE;
    return intern(program, model, 0, NULL);
}

KilnScalar kiln_scalar_address(KilnProgram *program, KilnFlatBuffer *buffer)
{
    return kiln_scalar(program, (KilnScalarNode){.kind = KILN_SCALAR_ADDRESS, .element = KILN_I64, .buffer = buffer}, 0,
                       NULL);
}

static double magnitude(KilnExpr e)
{
    return (double)e->range.high > -(double)e->range.low ? (double)e->range.high : -(double)e->range.low;
}

static KilnExpr index_arithmetic(KilnOp op, KilnExpr a, KilnExpr b)
{
    bool divides = a->range.low >= 0 && kiln_expr_is_constant(b) && b->constant > 0;
    switch (op) {
    case KILN_OP_CONVERT:
        return a;
    case KILN_OP_NEG:
        return kiln_expr_times(a, -1);
    case KILN_OP_ADD:
        return kiln_expr_add(a, b);
    case KILN_OP_SUB:
        return kiln_expr_sub(a, b);
    case KILN_OP_MUL:
        return (a->has_variables && b->has_variables) || magnitude(a) * magnitude(b) > 0x1p62 ? NULL
                                                                                              : kiln_expr_mul(a, b);
    case KILN_OP_MIN:
        return kiln_expr_min(a, b);
    case KILN_OP_MAX:
        return kiln_expr_max(a, b);
    case KILN_OP_DIV:
        return divides ? kiln_expr_div(a, b) : NULL;
    case KILN_OP_REM:
        return divides ? kiln_expr_mod(a, b) : NULL;
    default:
        return NULL;
    }
}

/* Arithmetic on indices stays an index for as long as it cannot wrap, so that its bounds and strides stay known. */
static KilnScalar fold_indices(KilnProgram *program, KilnOp op, KilnElement element, KilnScalar x, KilnScalar y)
{
    KilnExpr a = kiln_exact_index(program, x), b = kiln_exact_index(program, y);
    if (!a || !b || a->weight + b->weight > KILN_MAX_INDEX_WEIGHT || magnitude(a) + magnitude(b) > 0x1p62)
        return NULL;
    if (op == KILN_OP_LE || op == KILN_OP_LT)
        return kiln_scalar_test(program, kiln_expr_plus(a, op == KILN_OP_LT), b);
    KilnExpr result = kiln_is_integer(element) ? index_arithmetic(op, a, b) : NULL;
    return result && fits(result, element) ? kiln_scalar_index(program, element, result) : NULL;
}

static KilnScalar fold_logic(KilnOp op, int count, const KilnScalar *operands)
{
    if (count == 3 && op == KILN_OP_SELECT && (operands[0]->kind == KILN_SCALAR_CONSTANT || operands[1] == operands[2]))
        return operands[kiln_scalar_is(operands[0], 0) ? 2 : 1];
    if (count != 2 || (op != KILN_OP_AND && op != KILN_OP_OR) || operands[0]->element != KILN_BOOL)
        return NULL;
    for (int i = 0; i < 2; i++)
        if (operands[i]->kind == KILN_SCALAR_CONSTANT)
            return kiln_scalar_is(operands[i], op == KILN_OP_OR) ? operands[i] : operands[1 - i];
    return NULL;
}

static KilnScalar fold_constants(KilnProgram *program, KilnOp op, KilnElement element, int count,
                                 const KilnScalar *operands)
{
    /* A value must be the same wherever it is computed, and the evaluator may round these another way. */
    if (op == KILN_OP_MULADD || op == KILN_OP_RSQRT || kiln_ops[op].traits & KILN_ELEMENTARY)
        return NULL;
    const void *data[3];
    for (int i = 0; i < count; i++) {
        if (operands[i]->kind != KILN_SCALAR_CONSTANT)
            return NULL;
        data[i] = &operands[i]->number;
    }
    int64_t result = 0;
    kiln_evaluate_element(op, operands[count - 1]->element, element, data, &result);
    return kiln_scalar_constant(program, element, &result);
}

static KilnScalar fold_op(KilnProgram *program, KilnOp op, KilnElement element, int count, const KilnScalar *operands)
{
    if ((op == KILN_OP_CONVERT || op == KILN_OP_BITCAST) && operands[0]->element == element)
        return operands[0];
    KilnScalar folded = fold_constants(program, op, element, count, operands);
    if (!folded)
        folded = fold_logic(op, count, operands);
    return folded || count > 2 ? folded : fold_indices(program, op, element, operands[0], operands[count - 1]);
}

KilnScalar kiln_scalar(KilnProgram *program, KilnScalarNode model, int operand_count, const KilnScalar *operands)
{
    KilnScalar folded = NULL;
    if (model.kind == KILN_SCALAR_OP)
        folded = fold_op(program, model.op, model.element, operand_count, operands);
    if (model.kind == KILN_SCALAR_LANE && !(operands[0]->axes & KILN_LANES))
        folded = operands[0];
    if (model.kind == KILN_SCALAR_EXCHANGE && operands[0]->kind == KILN_SCALAR_CONSTANT)
        folded = operands[0];
    return folded ? folded : intern(program, model, operand_count, operands);
}

KilnScalar kiln_scalar_cast(KilnProgram *program, KilnOp op, KilnScalar x, KilnElement element)
{
    return kiln_scalar(program, (KilnScalarNode){.kind = KILN_SCALAR_OP, .element = element, .op = op}, 1, &x);
}

KilnScalar kiln_scalar_binary(KilnProgram *program, KilnOp op, KilnScalar x, KilnScalar y)
{
    bool compares = op == KILN_OP_EQ || op == KILN_OP_NE || op == KILN_OP_LT || op == KILN_OP_LE;
    KilnScalarNode model = {.kind = KILN_SCALAR_OP, .element = compares ? KILN_BOOL : x->element, .op = op};
    return kiln_scalar(program, model, 2, (KilnScalar[]){x, y});
}

KilnScalar kiln_scalar_select(KilnProgram *program, KilnScalar condition, KilnScalar if_true, KilnScalar if_false)
{
    KilnScalarNode model = {.kind = KILN_SCALAR_OP, .element = if_true->element, .op = KILN_OP_SELECT};
    return kiln_scalar(program, model, 3, (KilnScalar[]){condition, if_true, if_false});
}

KilnScalar kiln_scalar_component(KilnProgram *program, KilnScalar fold, int number)
{
    KilnScalarNode model = {
        .kind = KILN_SCALAR_COMPONENT, .element = fold->operands[number]->element, .number = number};
    return intern(program, model, 1, &fold);
}
