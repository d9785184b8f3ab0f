/* The rules for elementwise ops. */
#include <string.h>

#include "compiler/expand/special.h"
#include "compiler/import/importer.h"

enum { INEXACT = KILN_CLASS_FLOAT | KILN_CLASS_COMPLEX, NUMBERS = INEXACT | KILN_CLASS_SIGNED | KILN_CLASS_UNSIGNED };

static KilnResult unify_types(Op *op, int first, int count)
{
    const KilnType *type = op->operands[first]->type;
    for (int i = first + 1; i < first + count; i++)
        REQUIRE(op, op->operands[i]->type->element == type->element, "wants operands of one type, found %s and %s",
                kiln_type_text(type), kiln_type_text(op->operands[i]->type));
    return op_unify_shapes(op, first, count);
}

/* The IR's op of the same meaning. */
static KilnResult import_plain(Op *op)
{
    KilnOp code = (KilnOp)op->rule->variant;
    KILN_TRY(unify_types(op, 0, op->count));
    KILN_TRY(op_want_class(op, op->operands[0], kiln_ops[code].classes));
    return op_yield_all(op, kiln_build(op->b, code, op->count, op->operands, NULL, 0, NULL));
}

/* An op that takes more kinds of element than the IR's. */
static KilnResult import_extended(Op *op)
{
    KILN_TRY(unify_types(op, 0, 2));
    return op_yield(op, expand_binary(op->b, (KilnOp)op->rule->variant, op->operands[0], op->operands[1]));
}

static KilnResult import_part(Op *op)
{
    KilnValue *x = op->operands[0];
    KILN_TRY(op_want_class(op, x, INEXACT));
    if (kiln_is_complex(x->type->element))
        return import_plain(op);
    return op_yield(op, op->rule->variant == KILN_OP_REAL ? x : kiln_float_like(op->b, x, 0));
}

static KilnResult import_sign(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], NUMBERS));
    return op_yield(op, expand_sign(op->b, op->operands[0]));
}

static KilnResult import_exp2(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], INEXACT));
    return op_yield(op, kiln_binary(op->b, KILN_OP_POW, kiln_float_like(op->b, op->operands[0], 2), op->operands[0]));
}

static KilnResult import_log2(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], INEXACT));
    return op_yield(op, expand_log2(op->b, op->operands[0]));
}

static KilnResult import_constant_like(Op *op)
{
    const Attribute *value = op_attribute(op, "value");
    KilnElement element = op_result_element(op, 0);
    bool is_integer = value && value->kind == ATTRIBUTE_INTEGER;
    REQUIRE(op, is_integer || (value && value->kind == ATTRIBUTE_FLOAT), "wants a real number as its value");
    /* MLIR writes an infinity or a NaN as its bit pattern. */
    KilnElement written = kiln_is_float(element) ? kiln_integer_element(kiln_elements[element].bits, false) : element;
    KilnValue *scalar = is_integer ? kiln_bitcast(op->b, kiln_integer(op->b, written, value->integer), element)
                                   : kiln_float(op->b, element, value->real);
    return op_yield(op, kiln_splat(op->b, scalar, op->operands[0]->type));
}

static KilnResult import_round_away(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_FLOAT));
    return op_yield(op, expand_round_away(op->b, op->operands[0]));
}

static KilnResult import_is_finite(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_FLOAT));
    return op_yield(op, expand_is_finite(op->b, op->operands[0]));
}

static KilnResult import_reduce_precision(Op *op)
{
    int64_t exponent = op_integer(op, "exponent_bits", REQUIRED), mantissa = op_integer(op, "mantissa_bits", REQUIRED);
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_FLOAT));
    REQUIRE(op, exponent >= 1 && mantissa >= 0, "wants at least 1 exponent bit and 0 mantissa bits");
    return op_yield(op, expand_reduce_precision(op->b, op->operands[0], exponent, mantissa));
}

/* The directions are EQ, NE, LT, LE, GT and GE, in that order. */
static KilnResult yield_comparison(Op *op, int direction)
{
    static const KilnOp codes[] = {KILN_OP_EQ, KILN_OP_NE, KILN_OP_LT, KILN_OP_LE, KILN_OP_LT, KILN_OP_LE};
    bool swapped = direction >= KILN_COUNT_OF(codes) - 2;
    return op_yield(op, expand_compare(op->b, codes[direction], op->operands[swapped], op->operands[!swapped]));
}

static KilnResult import_compare(Op *op)
{
    static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE", NULL};
    static const char *const kinds[] = {"TOTALORDER", "NOTYPE", "FLOAT", "SIGNED", "UNSIGNED", NULL};
    int direction = op_choice(op, "comparison_direction", directions, REQUIRED);
    bool total_order = op_choice(op, "compare_type", kinds, 1) == 0;
    KILN_TRY(unify_types(op, 0, 2));
    for (int i = 0; i < 2 && total_order; i++)
        op->operands[i] = expand_order_key(op->b, op->operands[i]);
    return yield_comparison(op, direction);
}

static KilnResult import_compare_signed(Op *op)
{
    static const char *const predicates[] = {"eq", "ne", "slt", "sle", "sgt", "sge", NULL};
    int direction = op_choice(op, "predicate", predicates, REQUIRED);
    KILN_TRY(unify_types(op, 0, 2));
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_SIGNED));
    return yield_comparison(op, direction);
}

static KilnValue *scalar_or_like(Op *op, const char *role, KilnValue *x, const KilnType *type)
{
    return x->type->rank == 0 ? kiln_splat(op->b, x, type) : op_with_shape(op, role, x, type->rank, type->shape);
}

static KilnResult import_select(Op *op)
{
    KILN_TRY(unify_types(op, 1, 2));
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_BOOL));
    KilnValue *condition = scalar_or_like(op, "condition", op->operands[0], op->operands[1]->type);
    return op_yield(op, kiln_select(op->b, condition, op->operands[1], op->operands[2]));
}

static KilnResult import_clamp(Op *op)
{
    const KilnType *type = op->operands[1]->type;
    op->operands[0] = scalar_or_like(op, "lower bound", op->operands[0], type);
    op->operands[2] = scalar_or_like(op, "upper bound", op->operands[2], type);
    KILN_TRY(op_status(op));
    KILN_TRY(unify_types(op, 0, 3));
    return op_yield(op, expand_clamp(op->b, op->operands[0], op->operands[1], op->operands[2]));
}

static KilnResult import_convert(Op *op)
{
    return op_yield(op, expand_convert(op->b, op->operands[0], op_result_element(op, 0)));
}

static KilnResult import_index_cast(Op *op)
{
    KILN_TRY(op_want_class(op, op->operands[0], KILN_CLASS_SIGNED));
    REQUIRE(op, kiln_is_signed(op_result_element(op, 0)), "wants an integer result");
    return import_convert(op);
}

/* A narrower element adds a last axis for the pieces, and a wider one takes it away. */
static KilnResult import_bitcast_convert(Op *op)
{
    const KilnType *from = op->operands[0]->type;
    KilnElement element = op_result_element(op, 0);
    int from_bits = kiln_elements[from->element].bits, to_bits = kiln_elements[element].bits, rank = from->rank;
    KilnExpr shape[KILN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = from->shape[axis];
    if (from_bits > to_bits)
        shape[rank++] = op_number(op, from_bits / to_bits);
    if (from_bits < to_bits) {
        REQUIRE(op, rank > 0 && kiln_expr_is(shape[rank - 1], to_bits / from_bits),
                "wants a last axis of size %d to make %s, found %s", to_bits / from_bits,
                kiln_elements[element].spelling, kiln_type_text(from));
        rank--;
    }
    return op_yield(op, expand_bitcast(op->b, op->operands[0], kiln_type(op->im->module, element, rank, shape)));
}

/* A CHLO function under any of its names: as an op, as a composite or as a custom call. */
static KilnResult import_special(Op *op)
{
    const char *name = syntax_find_text(&op->syntax->attributes, "call_target_name");
    if (strcmp(op->syntax->name, "composite") == 0)
        name = syntax_find_text(&op->syntax->attributes, "name");
    else if (strcmp(op->syntax->name, "custom_call") != 0)
        name = op->syntax->name;
    if (strncmp(name, BROADCASTING_PREFIX, strlen(BROADCASTING_PREFIX)) == 0)
        name += strlen(BROADCASTING_PREFIX);
    const char *dot = strchr(name, '.');
    KILN_TRY(unify_types(op, 0, op->count));
    return op_yield(op, kiln_expand_special(op->b, kiln_find_special(dot ? dot + 1 : name), op->count, op->operands));
}

/* CHLO's ops that broadcast as NumPy does, or along `broadcast_dimensions`. */
static KilnResult import_broadcasting(Op *op)
{
    const Rule *plain = import_unbroadcast_rule(op->im, op->syntax->name);
    REQUIRE(op, plain && (op->count == plain->operand_count || plain->operand_count < 0),
            "has the wrong number of operands");
    int rank = 0;
    for (int i = 0; i < op->count; i++)
        rank = op->operands[i]->type->rank > rank ? op->operands[i]->type->rank : rank;
    Axes stated = op_axes(op, "broadcast_dimensions", rank), *places = KILN_ARRAY(op->im->arena, Axes, op->count);
    KilnExpr shape[KILN_MAX_SOURCE_RANK] = {0};
    for (int i = 0; i < op->count; i++) {
        const KilnType *type = op->operands[i]->type;
        bool is_stated = type->rank < rank && type->rank == stated.count;
        places[i] = is_stated ? stated : axes_except(rank, (UINT64_C(1) << (rank - type->rank)) - 1);
        for (int axis = 0; axis < type->rank; axis++)
            if (!shape[places[i].items[axis]] || kiln_expr_is(shape[places[i].items[axis]], 1))
                shape[places[i].items[axis]] = type->shape[axis];
    }
    for (int i = 0; i < op->count; i++)
        op->operands[i] = op_broadcast(op, op->operands[i], rank, shape, &places[i]);
    KILN_TRY(op_status(op));
    op->rule = plain;
    return plain->import(op);
}

/* A scatter of one whole window applies a scalar region to each element, whatever the region holds. */
static KilnResult import_map(Op *op)
{
    Importer *im = op->im;
    KILN_TRY(op_unify_shapes(op, 0, op->count));
    const KilnType *shape = op->operands[0]->type;
    int n = op->count + 1;
    Values tensors = {0}, starts = {0};
    const KilnType **scalars = KILN_ARRAY(im->arena, const KilnType *, 2 * n);
    for (int i = 0; i < n; i++) {
        KilnValue *x =
            i ? op->operands[i - 1] : kiln_splat(op->b, kiln_float(op->b, op_result_element(op, 0), 0), shape);
        KILN_TRY(op_status(op));
        KILN_PUSH(im->arena, &tensors, x);
        scalars[i] = scalars[n + i] = kiln_scalar_type(im->module, x->type->element);
    }
    KilnRegion *region = kiln_region_create(im->module, 2 * n, scalars);
    KilnBuilder inside = kiln_builder_in(op->b, region);
    Tensors arguments = {0}, results;
    for (int i = 1; i < n; i++)
        KILN_PUSH(im->arena, &arguments, (Tensor){.value = region->parameters[n + i]});
    KILN_TRY(import_region(op, &inside, op_region(op), arguments, &results));
    REQUIRE(op, results.count == 1, "wants its region to return one value, found %d", results.count);
    kiln_region_set_results(im->module, region, n, region->parameters);
    region->results[0] = results.items[0].value;
    for (int axis = 0; axis < shape->rank; axis++)
        KILN_PUSH(im->arena, &starts, kiln_integer(op->b, KILN_I64, 0));
    return op_yield(op, kiln_result(kiln_scatter(op->b, n, tensors.items, tensors.items, starts.items, region), 0));
}

#define UNARY(name, import, code) {name, import, 1, 0, ELEMENTWISE, code}
#define BINARY(name, import, code) {name, import, 2, 0, ELEMENTWISE, code}

const Rule import_elementwise_rules[] = {
    UNARY("abs", import_plain, KILN_OP_ABS),
    UNARY("cbrt", import_plain, KILN_OP_CBRT),
    UNARY("ceil", import_plain, KILN_OP_CEIL),
    UNARY("cosine", import_plain, KILN_OP_COS),
    UNARY("count_leading_zeros", import_plain, KILN_OP_CLZ),
    UNARY("exponential", import_plain, KILN_OP_EXP),
    UNARY("exponential_minus_one", import_plain, KILN_OP_EXPM1),
    UNARY("floor", import_plain, KILN_OP_FLOOR),
    UNARY("log", import_plain, KILN_OP_LOG),
    UNARY("log_plus_one", import_plain, KILN_OP_LOG1P),
    UNARY("logistic", import_plain, KILN_OP_LOGISTIC),
    UNARY("negate", import_plain, KILN_OP_NEG),
    UNARY("not", import_plain, KILN_OP_NOT),
    UNARY("popcnt", import_plain, KILN_OP_POPCOUNT),
    UNARY("round_nearest_even", import_plain, KILN_OP_ROUND),
    UNARY("rsqrt", import_plain, KILN_OP_RSQRT),
    UNARY("sine", import_plain, KILN_OP_SIN),
    UNARY("sqrt", import_plain, KILN_OP_SQRT),
    UNARY("tan", import_plain, KILN_OP_TAN),
    UNARY("chlo.tan", import_plain, KILN_OP_TAN),
    UNARY("@mhlo.tan", import_plain, KILN_OP_TAN),
    UNARY("tanh", import_plain, KILN_OP_TANH),
    UNARY("real", import_part, KILN_OP_REAL),
    UNARY("imag", import_part, KILN_OP_IMAG),
    UNARY("exp2", import_exp2, 0),
    UNARY("log2", import_log2, 0),
    UNARY("chlo.constant_like", import_constant_like, 0),
    UNARY("sign", import_sign, 0),
    UNARY("round_nearest_afz", import_round_away, 0),
    UNARY("is_finite", import_is_finite, 0),
    UNARY("reduce_precision", import_reduce_precision, 0),
    UNARY("convert", import_convert, 0),
    UNARY("bitcast_convert", import_bitcast_convert, 0),
    UNARY("erf", import_special, 0),
    UNARY("@mhlo.erf", import_special, 0),
    BINARY("and", import_plain, KILN_OP_AND),
    BINARY("atan2", import_plain, KILN_OP_ATAN2),
    BINARY("complex", import_plain, KILN_OP_COMPLEX),
    BINARY("divide", import_plain, KILN_OP_DIV),
    BINARY("or", import_plain, KILN_OP_OR),
    BINARY("remainder", import_plain, KILN_OP_REM),
    BINARY("shift_left", import_plain, KILN_OP_SHL),
    BINARY("shift_right_arithmetic", import_plain, KILN_OP_SAR),
    BINARY("shift_right_logical", import_plain, KILN_OP_SHR),
    BINARY("subtract", import_plain, KILN_OP_SUB),
    BINARY("xor", import_plain, KILN_OP_XOR),
    BINARY("add", import_extended, KILN_OP_ADD),
    BINARY("maximum", import_extended, KILN_OP_MAX),
    BINARY("minimum", import_extended, KILN_OP_MIN),
    BINARY("multiply", import_extended, KILN_OP_MUL),
    BINARY("power", import_extended, KILN_OP_POW),
    BINARY("compare", import_compare, 0),
    BINARY("arith.addi", import_plain, KILN_OP_ADD),
    BINARY("arith.subi", import_plain, KILN_OP_SUB),
    BINARY("arith.muli", import_plain, KILN_OP_MUL),
    BINARY("arith.divsi", import_plain, KILN_OP_DIV),
    BINARY("arith.remsi", import_plain, KILN_OP_REM),
    BINARY("arith.maxsi", import_plain, KILN_OP_MAX),
    BINARY("arith.minsi", import_plain, KILN_OP_MIN),
    BINARY("arith.cmpi", import_compare_signed, 0),
    UNARY("arith.index_cast", import_index_cast, 0),
    {"arith.select", import_select, 3, 0, ELEMENTWISE, 0},
    {"fma", import_plain, 3, 0, ELEMENTWISE, KILN_OP_MULADD},
    {"select", import_select, 3, 0, ELEMENTWISE, 0},
    {"clamp", import_clamp, 3, 0, ELEMENTWISE, 0},
    {"map", import_map, ONE_OR_MORE, 1, ELEMENTWISE, 0},
    {"a broadcasting op", import_broadcasting, ONE_OR_MORE, 0, 0, 0},
    {"a special function", import_special, ONE_OR_MORE, 0, ELEMENTWISE, 0},
    {0},
};
