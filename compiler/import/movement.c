/* The rules for sources and for ops that move data by fixed maps. A dynamic op shares the code of its static twin. */
#include "compiler/import/importer.h"

enum { STATIC, DYNAMIC };

static KilnResult import_constant(Op *op)
{
    const Attribute *value = op_attribute(op, "value");
    REQUIRE(op, value && value->kind == ATTRIBUTE_DENSE, "wants dense<...> as its value");
    const Dense *dense = value->dense;
    const KilnType *type =
        kiln_static_type(op->im->module, dense->type->element, dense->type->rank, dense->type->sizes);
    if (!dense->is_splat && dense->data)
        return op_yield(op, kiln_constant(op->b, type, dense->data));
    KilnValue *scalar = dense->data ? kiln_constant(op->b, kiln_scalar_type(op->im->module, type->element), dense->data)
                                    : kiln_float(op->b, type->element, 0);
    return op_yield(op, kiln_splat(op->b, scalar, type));
}

/* The result's type, with its sizes from the last operand of a dynamic op. A size that depends on data has its
 * declared bound here, and goes into `sizes`. */
static const KilnType *requested_type(Op *op, KilnValue **sizes)
{
    if (op->rule->variant == STATIC || op->types.count == 0)
        return op_result_type(op, 0);
    const SyntaxType *declared = op->types.items[0];
    KilnValue *operand = op->operands[op->count - 1];
    const KilnExpr *known = operand->type->rank == 1 && kiln_expr_is(operand->type->count, declared->rank)
                                ? import_known(op->im, operand)
                                : NULL;
    KilnExpr shape[KILN_MAX_SOURCE_RANK];
    for (int axis = 0; axis < declared->rank; axis++) {
        if (known && !known[axis]->has_variables) {
            shape[axis] = known[axis];
        } else if (known && declared->sizes[axis] != SYNTAX_DYNAMIC) {
            shape[axis] = op_number(op, declared->sizes[axis]);
        } else if (known && sizes && syntax_bound(declared, axis) != SYNTAX_DYNAMIC) {
            shape[axis] = op_number(op, syntax_bound(declared, axis));
            sizes[axis] = import_clamp_size(op->b, kiln_take(op->b, operand, 0, axis), shape[axis]);
        } else {
            shape[axis] = op_known_sizes(op, op->count - 1, declared->rank)[axis];
        }
    }
    return kiln_type(op->im->module, declared->element, declared->rank, shape);
}

static KilnResult yield_with_sizes(Op *op, KilnValue *result, KilnValue *const *sizes)
{
    KILN_TRY(op_yield(op, result));
    for (int axis = 0; axis < result->type->rank; axis++)
        if (sizes[axis])
            import_set_actual_size(op->im, &op->results.items[0], axis, sizes[axis]);
    return KILN_DONE;
}

static KilnResult import_iota(Op *op)
{
    KilnValue *sizes[KILN_MAX_RANK] = {0};
    const KilnType *type = requested_type(op, sizes);
    int axis = op_axis(op, "iota_dimension", type->rank);
    KILN_TRY(op_status(op));
    KilnElement counter = type->shape[axis]->range.high <= INT32_MAX ? KILN_I32 : KILN_I64;
    if (kiln_is_integer(type->element))
        counter = type->element;
    KilnValue *indices = kiln_iota(op->b, kiln_with_element(op->im->module, type, counter), axis);
    return yield_with_sizes(op, expand_convert(op->b, indices, type->element), sizes);
}

/* 0 where an axis of `size` is repeated to fill `wanted`, and 1 where it has that size. */
static KilnExpr broadcast_stride(Op *op, KilnExpr size, KilnExpr wanted)
{
    Importer *im = op->im;
    if (size == wanted)
        return op_number(op, 1);
    KilnExpr repeated = import_is_equal(im, size, op_number(op, 1));
    if (kiln_expr_is(repeated, 0) || kiln_expr_is(wanted, 1)) {
        op_want_equal(op, "each axis to have size 1 or that of its result", size, wanted);
        return op_number(op, 1);
    }
    import_assert(im, (KilnAssertion){import_max(im, repeated, import_is_equal(im, size, wanted)),
                                      "an axis of size {0} cannot be broadcast to size {1}", 2,
                                      (KilnExpr[]){size, wanted}});
    return kiln_expr_sub(op_number(op, 1), repeated);
}

KilnValue *op_broadcast(Op *op, KilnValue *x, int rank, const KilnExpr *shape, const Axes *axes)
{
    View view = {0};
    for (int axis = 0; axis < rank; axis++)
        view_add(&view, shape[axis], KILN_NONE, NULL);
    for (int i = 0; i < axes->count; i++) {
        view.along[axes->items[i]] = i;
        view.strides[axes->items[i]] = broadcast_stride(op, x->type->shape[i], shape[axes->items[i]]);
    }
    return op->b->failed ? NULL : view_of(op->b, x, &view);
}

static KilnResult import_broadcast_in_dim(Op *op)
{
    KilnValue *x = op->operands[0], *sizes[KILN_MAX_RANK] = {0};
    const KilnType *type = requested_type(op, sizes);
    Axes axes = op_axes(op, "broadcast_dimensions", type->rank);
    REQUIRE(op, axes.count == x->type->rank, "wants a result axis for each axis of %s, found %d",
            kiln_type_text(x->type), axes.count);
    return yield_with_sizes(op, op_broadcast(op, x, type->rank, type->shape, &axes), sizes);
}

static KilnResult import_broadcast(Op *op)
{
    KilnValue *x = op->operands[0];
    int count = op_list_length(op, "broadcast_sizes");
    const KilnExpr *sizes = op_sizes(op, "broadcast_sizes", count, REQUIRED);
    REQUIRE(op, count + x->type->rank <= KILN_MAX_SOURCE_RANK, "wants at most %d axes", KILN_MAX_SOURCE_RANK);
    View view = {0};
    for (int i = 0; i < count; i++)
        view_add(&view, sizes[i], KILN_NONE, NULL);
    Axes own = axes_except(x->type->rank, 0);
    view_add_axes(&view, x, &own);
    return op_yield(op, view_of(op->b, x, &view));
}

static KilnResult import_reshape(Op *op)
{
    KilnValue *x = op->operands[0];
    if (op->types.count && op->types.items[0]->bounds && !import_known_fully(op->im, op->operands[op->count - 1]))
        return op_reshape_bounded(op);
    const KilnType *type = requested_type(op, NULL);
    KILN_TRY(op_want_equal(op, "as many elements in its result as in its operand", type->count, x->type->count));
    return op_yield(op, kiln_reshape(op->b, x, type->rank, type->shape));
}

static KilnResult import_transpose(Op *op)
{
    KilnValue *x = op->operands[0];
    Axes order = op_axes(op, "permutation", x->type->rank);
    REQUIRE(op, order.count == x->type->rank, "wants a permutation of %d axes, found %d", x->type->rank, order.count);
    return op_yield(op, kiln_transpose(op->b, x, order.items));
}

static KilnResult import_reverse(Op *op)
{
    KilnValue *x = op->operands[0];
    return op_yield(op, kiln_reverse(op->b, x, op_axes(op, "dimensions", x->type->rank).set));
}

static KilnResult import_slice(Op *op)
{
    KilnValue *x = op->operands[0];
    int rank = x->type->rank;
    const KilnExpr *starts = op_sizes(op, "start_indices", rank, REQUIRED);
    const KilnExpr *limits = op_sizes(op, "limit_indices", rank, REQUIRED);
    const KilnExpr *strides = op_sizes(op, "strides", rank, 1);
    KilnExpr sizes[KILN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        KILN_TRY(op_want_le(op, "starts of at least 0", op_number(op, 0), starts[axis]));
        KILN_TRY(op_want_le(op, "each start to be at most its limit", starts[axis], limits[axis]));
        KILN_TRY(op_want_le(op, "each limit to be within its axis", limits[axis], x->type->shape[axis]));
        KILN_TRY(op_want_le(op, "strides of at least 1", op_number(op, 1), strides[axis]));
        sizes[axis] = kiln_expr_ceil_div(kiln_expr_sub(limits[axis], starts[axis]), strides[axis]);
    }
    return op_yield(op, kiln_slice(op->b, x, starts, sizes, strides));
}

static KilnResult import_pad(Op *op)
{
    static const char *const names[] = {"edge_padding_low", "edge_padding_high", "interior_padding"};
    KilnValue *x = op->operands[0];
    int rank = x->type->rank;
    const KilnExpr *amounts[3];
    for (int i = 0; i < 3; i++)
        amounts[i] =
            op->rule->variant == DYNAMIC ? op_known_sizes(op, 2 + i, rank) : op_sizes(op, names[i], rank, REQUIRED);
    KILN_TRY(op_want_scalar(op, "the padding value", op->operands[1], x->type->element));
    KilnPadAxis axes[KILN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = (KilnPadAxis){amounts[0][axis], amounts[1][axis], amounts[2][axis]};
    return op_yield(op, kiln_pad(op->b, x, op->operands[1], axes));
}

static KilnResult import_concatenate(Op *op)
{
    const KilnType *first = op->operands[0]->type;
    int axis = op_axis(op, "dimension", first->rank);
    for (int i = 1; i < op->count; i++) {
        const KilnType *part = op->operands[i]->type;
        REQUIRE(op, part->rank == first->rank && part->element == first->element,
                "wants operands of one rank and element type, found %s and %s", kiln_type_text(first),
                kiln_type_text(part));
        const KilnType *wanted = kiln_with_size(op->im->module, first, axis, part->shape[axis]);
        op->operands[i] = op_with_shape(op, "other operand", op->operands[i], wanted->rank, wanted->shape);
    }
    KILN_TRY(op_status(op));
    return op_yield(op, kiln_concat(op->b, op->count, op->operands, axis));
}

static KilnResult import_get_dimension_size(Op *op)
{
    int axis = op_axis(op, "dimension", op->operands[0]->type->rank);
    KILN_TRY(op_status(op));
    return op_yield(op, kiln_convert(op->b, import_actual_size(op->b, op->tensors[0], axis), KILN_I32));
}

/* set_dimension_size, and kiln.truncate, which can only shorten. */
static KilnResult import_set_size(Op *op)
{
    bool truncates = op->rule->variant;
    Tensor tensor = op->tensors[0];
    KilnValue *size = op->operands[1];
    int axis = op_axis(op, truncates ? "axis" : "dimension", tensor.value->type->rank);
    REQUIRE(op, size->type->rank == 0 && kiln_is_integer(size->type->element),
            "wants an integer scalar as the size, found %s", kiln_type_text(size->type));
    size = import_clamp_size(op->b, size, tensor.value->type->shape[axis]);
    if (truncates && tensor.sizes && tensor.sizes[axis])
        size = kiln_binary(op->b, KILN_OP_MIN, size, tensor.sizes[axis]);
    const SyntaxType *declared = op->types.count ? op->types.items[0] : NULL;
    bool made_static = !truncates && declared && axis < declared->rank && declared->sizes[axis] != SYNTAX_DYNAMIC;
    import_set_actual_size(op->im, &tensor, axis, made_static ? NULL : size);
    tensor.truncated |= truncates;
    KILN_PUSH(op->im->arena, &op->results, tensor);
    return op_status(op);
}

/* XLA's own way between a bounded tensor and (its buffer, its sizes...). */
static KilnResult import_pad_to_static(Op *op)
{
    op_yield(op, op->operands[0]);
    for (int axis = 0; axis < op->operands[0]->type->rank; axis++)
        op_yield(op, kiln_convert(op->b, import_actual_size(op->b, op->tensors[0], axis), KILN_I32));
    return op_status(op);
}

static KilnResult import_slice_to_dynamic(Op *op)
{
    const KilnType *type = op->operands[0]->type;
    KilnValue *sizes[KILN_MAX_RANK] = {0};
    REQUIRE(op, op->count == 1 + type->rank && op->types.count == 1 && op->types.items[0]->rank == type->rank,
            "wants a size for each axis of %s, and one result of that rank", kiln_type_text(type));
    for (int axis = 0; axis < type->rank; axis++)
        if (op->types.items[0]->sizes[axis] == SYNTAX_DYNAMIC)
            sizes[axis] = import_clamp_size(op->b, op->operands[1 + axis], type->shape[axis]);
    return yield_with_sizes(op, op->operands[0], sizes);
}

/* The axes of a type from major to minor. */
static Axes memory_order(const SyntaxType *type)
{
    Axes order = {0};
    for (int i = 0; i < type->rank; i++)
        axes_add(&order, type->layout ? type->layout[type->rank - 1 - i] : i);
    return order;
}

/* In optimised HLO: the same memory, seen with another shape and layout. */
static KilnResult import_bitcast(Op *op)
{
    const KilnType *type = op_result_type(op, 0), *from = op->operands[0]->type;
    KILN_TRY(op_want_equal(op, "as many bits in its result as in its operand",
                           kiln_expr_times(type->count, kiln_elements[type->element].bits),
                           kiln_expr_times(from->count, kiln_elements[from->element].bits)));
    Axes order = memory_order(op->types.items[0]);
    KilnExpr shape[KILN_MAX_RANK];
    int back[KILN_MAX_RANK];
    for (int i = 0; i < order.count; i++) {
        shape[i] = type->shape[order.items[i]];
        back[order.items[i]] = i;
    }
    KilnValue *memory = kiln_transpose(op->b, op->operands[0], memory_order(op->syntax->operands.items[0]->type).items);
    memory = expand_bitcast(op->b, memory, kiln_type(op->im->module, type->element, type->rank, shape));
    return op_yield(op, kiln_transpose(op->b, memory, back));
}

const Rule import_movement_rules[] = {
    {"constant", import_constant, 0, 0, 0, 0},
    {"chlo.constant", import_constant, 0, 0, 0, 0},
    {"sdy.constant", import_constant, 0, 0, 0, 0},
    {"arith.constant", import_constant, 0, 0, 0, 0},
    {"shape.const_shape", import_constant, 0, 0, 0, 0},
    {"iota", import_iota, 0, 0, 0, STATIC},
    {"dynamic_iota", import_iota, 1, 0, READS_SIZES, DYNAMIC},
    {"broadcast", import_broadcast, 1, 0, 0, 0},
    {"broadcast_in_dim", import_broadcast_in_dim, 1, 0, 0, STATIC},
    {"dynamic_broadcast_in_dim", import_broadcast_in_dim, 2, 0, READS_SIZES, DYNAMIC},
    {"reshape", import_reshape, 1, 0, 0, STATIC},
    {"dynamic_reshape", import_reshape, 2, 0, READS_SIZES, DYNAMIC},
    {"transpose", import_transpose, 1, 0, 0, 0},
    {"reverse", import_reverse, 1, 0, 0, 0},
    {"slice", import_slice, 1, 0, 0, 0},
    {"pad", import_pad, 2, 0, 0, STATIC},
    {"dynamic_pad", import_pad, 5, 0, READS_SIZES, DYNAMIC},
    {"concatenate", import_concatenate, ONE_OR_MORE, 0, 0, 0},
    {"get_dimension_size", import_get_dimension_size, 1, 0, PASSES_TENSORS, 0},
    {"set_dimension_size", import_set_size, 2, 0, PASSES_TENSORS, false},
    {"@kiln.truncate", import_set_size, 2, 0, PASSES_TENSORS, true},
    {"@PadToStatic", import_pad_to_static, 1, 0, PASSES_TENSORS, 0},
    {"@SliceToDynamic", import_slice_to_dynamic, ONE_OR_MORE, 0, 0, 0},
    {"hlo.dynamic_reshape", op_reshape_bounded, ONE_OR_MORE, 0, 0, 0},
    {"hlo.bitcast", import_bitcast, 1, 0, 0, 0},
    {0},
};
