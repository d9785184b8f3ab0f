/* An element of a graph value as a scalar graph. Data movement becomes arithmetic on the index, so it costs no copy. */
#include <assert.h>
#include <string.h>

#include "passes/kernel/lowering.h"

/* A GPU has no masks, and clamps an index that may lie outside. That also shows which row of a batch the load is in. */
static KilnScalar load_at(KilnProgram *program, KilnFlatBuffer *buffer, const KilnType *type, const KilnExpr *index,
                          bool speculative)
{
    bool clamps = speculative && program->for_gpu && type->count->range.low > 0;
    KilnExpr inside[KILN_MAX_RANK];
    for (int axis = 0; axis < type->rank && clamps; axis++)
        inside[axis] = kiln_expr_min(kiln_expr_max(index[axis], kiln_expr(program->exprs, 0)),
                                     kiln_expr_plus(type->shape[axis], -1));
    KilnExpr offset = kiln_flat_offset(program, type->rank, type->shape, clamps ? inside : index);
    return kiln_scalar_load(program, buffer, offset, speculative && !clamps);
}

static KilnScalar elementwise(const KilnRequest *request)
{
    const KilnNode *node = request->node;
    KilnScalar operands[3];
    for (int i = 0; i < node->operand_count; i++)
        operands[i] = kiln_operand_at(request, i, request->index);
    KilnScalarNode model = {.kind = KILN_SCALAR_OP, .element = node->results[0]->type->element, .op = node->op};
    return kiln_scalar(request->program, model, node->operand_count, operands);
}

static KilnScalar reindexed(const KilnRequest *request)
{
    KilnReindex map = request->node->attributes.reindex;
    int rank = request->node->results[0]->type->rank;
    KilnExpr index[KILN_MAX_RANK];
    for (int axis = 0; axis < request->node->operands[0]->type->rank; axis++) {
        index[axis] = map.starts[axis];
        for (int i = 0; i < rank; i++)
            index[axis] = kiln_expr_add(index[axis], kiln_expr_mul(map.strides[axis * rank + i], request->index[i]));
    }
    return kiln_operand_at(request, 0, index);
}

static KilnScalar reshaped(const KilnRequest *request)
{
    const KilnType *from = request->node->operands[0]->type, *to = request->node->results[0]->type;
    KilnFlatBuffer *buffer = kiln_dense_buffer(request->lowering, request->node->operands[0]);
    if (buffer)
        return load_at(request->program, buffer, to, request->index, request->speculative);
    KilnExpr offset = kiln_flat_offset(request->program, to->rank, to->shape, request->index), index[KILN_MAX_RANK];
    for (int axis = from->rank - 1; axis >= 0; axis--) {
        index[axis] = axis ? kiln_expr_mod(offset, from->shape[axis]) : offset;
        offset = kiln_expr_div(offset, from->shape[axis]);
    }
    return kiln_operand_at(request, 0, index);
}

/* An operand where `inside` holds, and `otherwise` elsewhere. */
static KilnScalar part_or(const KilnRequest *request, int operand, const KilnExpr *index, KilnScalar inside,
                          KilnScalar otherwise)
{
    if (kiln_scalar_is(inside, 0))
        return otherwise;
    bool speculative = request->speculative || !kiln_scalar_is(inside, 1);
    KilnScalar part = kiln_element(request->lowering, request->node->operands[operand], index, speculative);
    return kiln_scalar_select(request->program, inside, part, otherwise);
}

static KilnScalar padded(const KilnRequest *request)
{
    KilnProgram *program = request->program;
    const KilnType *type = request->node->operands[0]->type;
    KilnScalar inside = kiln_scalar_integer(program, KILN_BOOL, 1);
    KilnExpr index[KILN_MAX_RANK], zero = kiln_expr(program->exprs, 0);
    for (int axis = 0; axis < type->rank; axis++) {
        KilnPadAxis pad = request->node->attributes.pad[axis];
        assert(kiln_expr_is(pad.interior, 0));
        index[axis] = kiln_expr_sub(request->index[axis], pad.low);
        if (pad.low->range.high > 0)
            inside = kiln_scalar_binary(program, KILN_OP_AND, inside, kiln_scalar_test(program, zero, index[axis]));
        if (pad.high->range.high > 0) {
            KilnScalar below = kiln_scalar_test(program, kiln_expr_plus(index[axis], 1), type->shape[axis]);
            inside = kiln_scalar_binary(program, KILN_OP_AND, inside, below);
        }
    }
    return part_or(request, 0, index, inside, kiln_operand_at(request, 1, NULL));
}

static KilnScalar concatenated(const KilnRequest *request)
{
    const KilnNode *node = request->node;
    const KilnType *type = node->results[0]->type;
    int axis = node->attributes.axis;
    KilnExpr index[KILN_MAX_RANK], end = type->shape[axis];
    memcpy((void *)index, (const void *)request->index, (size_t)type->rank * sizeof *index);
    KilnScalar later = NULL;
    for (int part = node->operand_count - 1; part >= 0; part--) {
        KilnExpr start = kiln_expr_sub(end, node->operands[part]->type->shape[axis]);
        index[axis] = kiln_expr_sub(request->index[axis], start);
        KilnScalar before_end = kiln_scalar_test(request->program, kiln_expr_plus(request->index[axis], 1), end);
        end = start;
        if (part > 0 && kiln_expr_proves_lt(request->index[axis], start))
            continue;
        if (later && kiln_scalar_is(before_end, 0))
            break;
        KilnScalar element = kiln_element(request->lowering, node->operands[part], index, true);
        later = later ? kiln_scalar_select(request->program, before_end, element, later) : element;
    }
    return later;
}

KilnScalar kiln_widened_start(KilnProgram *program, KilnScalar start, KilnExpr limit)
{
    int bits = kiln_elements[start->element].bits > 32 || limit->range.high >= INT32_MAX ? 64 : 32;
    KilnElement wide = kiln_integer_element(bits, kiln_is_signed(start->element));
    return kiln_scalar_cast(program, KILN_OP_CONVERT, start, wide);
}

KilnExpr kiln_clamped_start(KilnProgram *program, KilnScalar start, KilnExpr limit)
{
    KilnExpr zero = kiln_expr(program->exprs, 0), exact = kiln_exact_index(program, start);
    if (exact)
        return kiln_expr_max(kiln_expr_min(exact, limit), zero);
    limit = kiln_expr_max(limit, zero);
    start = kiln_widened_start(program, start, limit);
    start = kiln_scalar_binary(program, KILN_OP_MIN, start, kiln_scalar_index(program, start->element, limit));
    if (kiln_is_signed(start->element))
        start = kiln_scalar_binary(program, KILN_OP_MAX, start, kiln_scalar_integer(program, start->element, 0));
    return kiln_bounded_index(program, start, kiln_expr_plus(limit, 1));
}

static KilnScalar gathered(const KilnRequest *request)
{
    const KilnType *from = request->node->operands[0]->type, *to = request->node->results[0]->type;
    int batch_rank = to->rank - from->rank;
    KilnExpr index[KILN_MAX_RANK];
    for (int axis = 0; axis < from->rank; axis++) {
        KilnExpr limit = kiln_expr_sub(from->shape[axis], to->shape[batch_rank + axis]);
        KilnExpr start =
            kiln_clamped_start(request->program, kiln_operand_at(request, 1 + axis, request->index), limit);
        index[axis] = kiln_expr_add(start, request->index[batch_rank + axis]);
    }
    return kiln_operand_at(request, 0, index);
}

static KilnScalar computed(const KilnRequest *request, const KilnValue *value)
{
    const KilnNode *node = request->node;
    assert(node); /* Parameters always have a home. */
    switch (node->op) {
    case KILN_OP_UNDEFINED:
        return kiln_scalar_integer(request->program, value->type->element, 0);
    case KILN_OP_IOTA:
        return kiln_scalar_index(request->program, value->type->element, request->index[node->attributes.axis]);
    case KILN_OP_SIZE:
        return kiln_scalar_index(request->program, KILN_I64, node->attributes.size);
    case KILN_OP_REINDEX:
        return reindexed(request);
    case KILN_OP_RESHAPE:
        return reshaped(request);
    case KILN_OP_PAD:
        return padded(request);
    case KILN_OP_CONCAT:
        return concatenated(request);
    case KILN_OP_GATHER:
        return gathered(request);
    case KILN_OP_REDUCE:
        return kiln_reduced(request, value->index);
    case KILN_OP_DOT:
        return kiln_dotted(request);
    default:
        assert(kiln_has_trait(node, KILN_ELEMENTWISE));
        return elementwise(request);
    }
}

KilnScalar kiln_element(KilnLowering *lowering, const KilnValue *value, const KilnExpr *index, bool speculative)
{
    KilnProgram *program = lowering->program;
    const KilnType *type = value->type;
    KilnFlatBuffer *buffer = lowering->homes[value->id].buffer;
    if (!buffer && kiln_defined_by(value, KILN_OP_CONSTANT))
        buffer = kiln_dense_buffer(lowering, value->node->results[0]);
    if (buffer)
        return load_at(program, buffer, type, index, speculative);
    if (lowering->homes[value->id].scalar)
        return lowering->homes[value->id].scalar;
    if (kiln_expr_is(type->count, 0))
        return kiln_scalar_integer(program, type->element, 0);
    int key[KILN_MAX_RANK + 1] = {2 * value->id + speculative};
    for (int axis = 0; axis < type->rank; axis++)
        key[1 + axis] = index[axis]->id;
    void **slot = kiln_table_slot(&lowering->elements, key, (size_t)(1 + type->rank) * sizeof *key);
    if (!*slot)
        *slot = (void *)computed(&(KilnRequest){lowering, program, value->node, index, speculative}, value);
    return *slot;
}
