/* The rules for the ops of MLIR's shape and tensor dialects, and for unsigned division, with which torch-mlir computes
 * sizes. The rest of its arithmetic stands with the elementwise ops. */
#include "compiler/import/importer.h"

static KilnResult yield_list(Op *op, int count, KilnValue *const *scalars)
{
    if (count)
        return op_yield(op, kiln_stack(op->b, count, scalars, 0));
    return op_yield(op, kiln_splat(op->b, kiln_float(op->b, op_result_element(op, 0), 0), op_result_type(op, 0)));
}

static KilnResult import_shape_of(Op *op)
{
    KilnValue *sizes[KILN_MAX_RANK];
    int rank = op->operands[0]->type->rank;
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = import_actual_size(op->b, op->tensors[0], axis);
    return yield_list(op, rank, sizes);
}

/* An operand that must be a constant from 0 to below `limit`. */
static int constant_index(Op *op, int operand, int64_t limit)
{
    KilnExpr index = op_known_sizes(op, operand, 1)[0];
    if (kiln_expr_is_constant(index) && index->constant >= 0 && index->constant < limit && index->constant < INT32_MAX)
        return (int)index->constant;
    op_fail(op, "wants a constant index below %d, found %s", (int)limit, kiln_expr_text(index));
    return 0;
}

static KilnResult import_dim(Op *op)
{
    int axis = constant_index(op, 1, op->operands[0]->type->rank);
    KILN_TRY(op_status(op));
    return op_yield(op, import_actual_size(op->b, op->tensors[0], axis));
}

static KilnResult import_extract(Op *op)
{
    KilnValue *x = op->operands[0];
    REQUIRE(op, kiln_type_is_static(x->type) && op->count == 1 + x->type->rank,
            "wants a static tensor and an index for each axis, found %s and %d", kiln_type_text(x->type),
            op->count - 1);
    for (int i = 1; i < op->count && !op->b->failed; i++)
        x = kiln_take(op->b, x, 0, constant_index(op, i, x->type->shape[0]->constant));
    return op_yield(op, x);
}

static KilnResult import_from_elements(Op *op)
{
    const KilnType *type = op_result_type(op, 0);
    REQUIRE(op, kiln_expr_is(type->count, op->count), "wants an operand for each element of %s, found %d",
            kiln_type_text(type), op->count);
    for (int i = 0; i < op->count; i++)
        KILN_TRY(op_want_scalar(op, "each operand", op->operands[i], type->element));
    KILN_TRY(yield_list(op, op->count, op->operands));
    op->results.items[0].value = kiln_reshape(op->b, op->results.items[0].value, type->rank, type->shape);
    return op_status(op);
}

/* The sizes that an operand lists. */
static const KilnExpr *listed_shape(Op *op, int operand, int *rank)
{
    const KilnType *type = op->operands[operand]->type;
    bool is_shape = type->rank == 1 && kiln_type_is_static(type) && type->count->constant <= KILN_MAX_SOURCE_RANK;
    if (!is_shape)
        op_fail(op, "wants a shape as operand %d, found %s", operand, kiln_type_text(type));
    *rank = is_shape ? (int)type->count->constant : 0;
    return *rank ? op_known_sizes(op, operand, *rank) : NULL;
}

static KilnResult import_num_elements(Op *op)
{
    int rank;
    const KilnExpr *shape = listed_shape(op, 0, &rank);
    KilnExpr count = op_number(op, 1);
    for (int axis = 0; axis < rank; axis++)
        count = kiln_expr_mul(count, shape[axis]);
    return op_yield(op, kiln_size(op->b, count));
}

/* Only a size that is known to be 1 is repeated, as in PyTorch's exports. The others must agree, which is what lets
 * the batch axes of several arguments become one symbol. */
static KilnResult import_broadcast_shapes(Op *op)
{
    KilnExpr from_last[KILN_MAX_SOURCE_RANK];
    int most = 0;
    for (int i = 0; i < op->count; i++) {
        int rank;
        const KilnExpr *shape = listed_shape(op, i, &rank);
        for (; most < rank; most++)
            from_last[most] = op_number(op, 1);
        for (int back = 0; back < rank; back++) {
            KilnExpr size = shape[rank - 1 - back];
            if (kiln_expr_is(from_last[back], 1))
                from_last[back] = size;
            else if (!kiln_expr_is(size, 1))
                op_want_equal(op, "sizes that agree or are 1", from_last[back], size);
        }
    }
    bool only_checks = op->rule->variant;
    if (only_checks || op->b->failed)
        return op_status(op);
    KilnValue *sizes[KILN_MAX_SOURCE_RANK];
    for (int axis = 0; axis < most; axis++)
        sizes[axis] = kiln_size(op->b, from_last[most - 1 - axis]);
    return yield_list(op, most, sizes);
}

/* Signed division gives the same, since sizes are not negative. */
static KilnResult import_divide_sizes(Op *op)
{
    for (int i = 0; i < 2; i++) {
        KilnExpr size = op_known_sizes(op, i, 1)[0];
        KILN_TRY(op_want_le(op, "sizes of at least 0", op_number(op, 0), size));
    }
    return op_yield(op, kiln_binary(op->b, KILN_OP_DIV, op->operands[0], op->operands[1]));
}

const Rule import_shape_rules[] = {
    {"arith.divui", import_divide_sizes, 2, 0, READS_SIZES, 0},
    {"shape.broadcast", import_broadcast_shapes, ONE_OR_MORE, 0, READS_SIZES, false},
    {"shape.cstr_broadcastable", import_broadcast_shapes, ONE_OR_MORE, 0, READS_SIZES, true},
    {"shape.num_elements", import_num_elements, 1, 0, READS_SIZES, 0},
    {"shape.shape_of", import_shape_of, 1, 0, PASSES_TENSORS, 0},
    {"tensor.cast", op_pass_operands, 1, 0, PASSES_TENSORS, 0},
    {"tensor.dim", import_dim, 2, 0, PASSES_TENSORS | READS_SIZES, 0},
    {"tensor.extract", import_extract, ONE_OR_MORE, 0, READS_SIZES, 0},
    {"tensor.from_elements", import_from_elements, ANY_NUMBER, 0, 0, 0},
    {0},
};
