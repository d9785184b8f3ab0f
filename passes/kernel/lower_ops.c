/* The leaves that compute stored values. */
#include <string.h>

#include "passes/kernel/fuse.h"
#include "passes/kernel/lowering.h"

KilnPoint kiln_point_of(KilnProgram *program, const KilnType *type)
{
    KilnPoint point;
    point.axes = kiln_axes_of_shape(program, false, type->rank, type->shape, point.index);
    point.offset = kiln_flat_offset(program, type->rank, type->shape, point.index);
    return point;
}

KilnStatement *kiln_new_leaf(KilnScope *scope, const KilnAxes *axes)
{
    KilnBlock discarded = {0};
    KilnStatement *statement =
        kiln_append_leaf(scope->lowering->program, kiln_expr_is(axes->points, 0) ? &discarded : scope->block, axes);
    statement->origin = scope->node;
    return statement;
}

void kiln_fill(KilnScope *scope, KilnFlatBuffer *buffer, KilnValue *value, const char *reason)
{
    KilnProgram *program = scope->lowering->program;
    KilnFlatBuffer *source = kiln_dense_buffer(scope->lowering, value);
    if (source == buffer || kiln_defined_by(kiln_same_bytes(scope->lowering, value), KILN_OP_UNDEFINED))
        return;
    KilnScope inner = *scope;
    if (source && source->twin == buffer) {
        KilnScalar apart = kiln_scalar_binary(program, KILN_OP_NE, kiln_scalar_address(program, source),
                                              kiln_scalar_address(program, buffer));
        inner.block = kiln_append_if(program, scope->block, apart);
        reason = "the caller passed a donated argument and its result apart";
    }
    KilnPoint point = kiln_point_of(program, value->type);
    KilnStatement *statement = kiln_new_leaf(&inner, point.axes);
    statement->origin = source || !value->node ? scope->node : value->node;
    statement->leaf.copy_reason = source ? reason : NULL;
    kiln_add_store(program, &statement->leaf, buffer, point.offset,
                   kiln_element(scope->lowering, value, point.index, false));
}

KilnFlatBuffer *kiln_claim(KilnScope *scope, KilnValue *operand, const KilnValue *result, const KilnTable *kept)
{
    KilnFlatBuffer *own = kiln_dense_buffer(scope->lowering, operand);
    KilnFlatBuffer *buffer = own ? kiln_memory_of(own) : NULL;
    const char *reason = "its old value is still needed";
    if (!kiln_is_free_after(scope, buffer) || kiln_table_get(kept, buffer)) {
        buffer = kiln_buffer_for(scope, result);
        if (own && (own->storage == KILN_IN_WEIGHTS || (own->storage == KILN_IN_ARGUMENT && !own->twin)))
            reason = own->data ? "it starts as a constant" : "it starts as an argument that is not donated";
    }
    kiln_fill(scope, buffer, operand, reason);
    kiln_settle(scope, result, buffer);
    return buffer;
}

/* The wished-for buffer also serves where this leaf is its last reader, and reads each element where it writes it. */
static KilnFlatBuffer *buffer_for_leaf(KilnScope *scope, const KilnValue *value, KilnScalar x, KilnExpr offset)
{
    KilnFlatBuffer *wish = kiln_table_get(&scope->wishes, value);
    bool overwrites =
        scope->node->result_count == 1 && kiln_is_free_after(scope, wish) && !kiln_reads_elsewhere(x, wish, offset);
    return overwrites ? wish : kiln_buffer_for(scope, value);
}

static void lower_pointwise(KilnScope *scope, const KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    KilnPoint point = kiln_point_of(lowering->program, node->results[0]->type);
    KilnLeaf *leaf = NULL;
    for (int i = 0; i < node->result_count; i++) {
        const KilnValue *value = node->results[i];
        KilnScalar x = kiln_element(lowering, value, point.index, false);
        if (!x->axes && !x->operand_count && !x->buffer) {
            lowering->homes[value->id].scalar = x;
            continue;
        }
        leaf = leaf ? leaf : &kiln_new_leaf(scope, point.axes)->leaf;
        KilnFlatBuffer *buffer = buffer_for_leaf(scope, value, x, point.offset);
        kiln_add_store(lowering->program, leaf, buffer, point.offset, x);
        kiln_settle(scope, value, buffer);
    }
}

static void lower_concat(KilnScope *scope, const KilnNode *node)
{
    KilnProgram *program = scope->lowering->program;
    const KilnType *type = node->results[0]->type;
    KilnFlatBuffer *buffer = kiln_buffer_for(scope, node->results[0]);
    int axis = node->attributes.axis;
    KilnExpr start = kiln_expr(program->exprs, 0);
    for (int i = 0; i < node->operand_count; i++) {
        KilnPoint point = kiln_point_of(program, node->operands[i]->type);
        KilnScalar x = kiln_element(scope->lowering, node->operands[i], point.index, false);
        point.index[axis] = kiln_expr_add(point.index[axis], start);
        KilnExpr offset = kiln_flat_offset(program, type->rank, type->shape, point.index);
        KilnStatement *part = kiln_new_leaf(scope, point.axes);
        if (!scope->lowering->stored[node->operands[i]->id])
            KILN_PUSH(program->arena, &part->merged, node->operands[i]->node);
        kiln_add_store(program, &part->leaf, buffer, offset, x);
        start = kiln_expr_add(start, node->operands[i]->type->shape[axis]);
    }
    kiln_settle(scope, node->results[0], buffer);
}

/* Fills the result, then spreads over it those elements that negative edges do not cut off. */
static void lower_pad_with_gaps(KilnScope *scope, const KilnNode *node)
{
    KilnProgram *program = scope->lowering->program;
    const KilnType *from = node->operands[0]->type, *to = node->results[0]->type;
    KilnFlatBuffer *buffer = kiln_buffer_for(scope, node->results[0]);
    KilnPoint all = kiln_point_of(program, to);
    KilnScalar fill = kiln_element(scope->lowering, node->operands[1], NULL, false);
    kiln_add_store(program, &kiln_new_leaf(scope, all.axes)->leaf, buffer, all.offset, fill);

    KilnExpr first[KILN_MAX_RANK], kept[KILN_MAX_RANK] = {0}, source[KILN_MAX_RANK], target[KILN_MAX_RANK];
    KilnExpr zero = kiln_expr(program->exprs, 0);
    for (int axis = 0; axis < from->rank; axis++) {
        KilnPadAxis pad = node->attributes.pad[axis];
        KilnExpr step = kiln_expr_plus(pad.interior, 1);
        first[axis] = kiln_expr_max(kiln_expr_ceil_div(kiln_expr_times(pad.low, -1), step), zero);
        KilnExpr end =
            kiln_expr_min(kiln_expr_ceil_div(kiln_expr_sub(to->shape[axis], pad.low), step), from->shape[axis]);
        kept[axis] = kiln_expr_max(kiln_expr_sub(end, first[axis]), zero);
    }
    const KilnAxes *axes = kiln_axes_of_shape(program, false, from->rank, kept, source);
    for (int axis = 0; axis < from->rank; axis++) {
        KilnPadAxis pad = node->attributes.pad[axis];
        source[axis] = kiln_expr_add(source[axis], first[axis]);
        target[axis] = kiln_expr_add(pad.low, kiln_expr_mul(source[axis], kiln_expr_plus(pad.interior, 1)));
    }
    kiln_add_store(program, &kiln_new_leaf(scope, axes)->leaf, buffer,
                   kiln_flat_offset(program, to->rank, to->shape, target),
                   kiln_element(scope->lowering, node->operands[0], source, false));
    kiln_settle(scope, node->results[0], buffer);
}

static void lower_prefix(KilnScope *scope, const KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    KilnProgram *program = lowering->program;
    const KilnType *type = node->results[0]->type;
    int axis = node->attributes.axis, width = node->result_count;
    KilnPoint point = kiln_point_of(program, type);
    KilnLeaf *leaf = &kiln_new_leaf(scope, point.axes)->leaf;
    leaf->sequential = point.index[axis]->axes;
    if (node->attributes.reversed)
        point.index[axis] = kiln_expr_sub(kiln_expr_plus(type->shape[axis], -1), point.index[axis]);
    KilnScalar *inputs = KILN_ARRAY(&lowering->arena, KilnScalar, 2 * width), *results = inputs + width;
    for (int i = 0; i < width; i++)
        inputs[i] = kiln_element(lowering, node->operands[i], point.index, false);
    kiln_running_fold(lowering, node, leaf->sequential ? KILN_RUNNING : 0, inputs, results);
    for (int i = 0; i < width; i++) {
        KilnFlatBuffer *buffer = kiln_buffer_for(scope, node->results[i]);
        kiln_add_store(program, leaf, buffer, kiln_flat_offset(program, type->rank, type->shape, point.index),
                       results[i]);
        kiln_settle(scope, node->results[i], buffer);
    }
}

static KilnFlatBuffer *bytes_as_weight(KilnProgram *program, const void *data, size_t size)
{
    KilnFlatBuffer *buffer = kiln_buffer(program, KILN_U8, kiln_expr(program->exprs, (int64_t)size), KILN_IN_WEIGHTS);
    buffer->data = size ? data : "";
    return buffer;
}

static void lower_library(KilnScope *scope, const KilnNode *node)
{
    KilnProgram *program = scope->lowering->program;
    KilnBufferList inputs = {0};
    for (int i = 0; i < node->operand_count; i++) {
        KilnFlatBuffer *buffer = kiln_dense_buffer(scope->lowering, node->operands[i]);
        if (!buffer) {
            buffer = kiln_temporary(scope, node->operands[i]->type);
            kiln_fill(scope, buffer, node->operands[i], NULL);
        }
        KILN_PUSH(program->arena, &inputs, buffer);
    }
    const KilnLibraryCall *library = node->attributes.library;
    KILN_PUSH(program->arena, &inputs, bytes_as_weight(program, library->config, strlen(library->config) + 1));
    KILN_PUSH(program->arena, &inputs,
              bytes_as_weight(program, library->integers, sizeof(int64_t) * (size_t)library->integer_count));
    KilnStatement *call = kiln_append(program, scope->block, KILN_LIBRARY, 0);
    call->origin = node;
    call->inputs = inputs;
    for (int i = 0; i < node->result_count; i++) {
        KILN_PUSH(program->arena, &call->outputs, kiln_buffer_for(scope, node->results[i]));
        kiln_settle(scope, node->results[i], call->outputs.items[i]);
    }
    program->calls_libraries = true;
}

void kiln_lower_op(KilnScope *scope, KilnNode *node)
{
    if (node->op == KILN_OP_UPDATE)
        kiln_lower_update(scope, node);
    else if (node->op == KILN_OP_SCATTER)
        kiln_lower_scatter(scope, node);
    else if (node->op == KILN_OP_CONCAT)
        lower_concat(scope, node);
    else if (node->op == KILN_OP_PREFIX)
        lower_prefix(scope, node);
    else if (node->op == KILN_OP_LIBRARY)
        lower_library(scope, node);
    else if (kiln_pads_gaps(node))
        lower_pad_with_gaps(scope, node);
    else
        lower_pointwise(scope, node);
}
