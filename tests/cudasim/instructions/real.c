/* Correctly rounded floating-point arithmetic. Halves are computed in double precision and rounded once. */
#include "instructions/formats.h"
#include "instructions/instructions.h"

#define FOR_TYPE(T, suffix, finish)                                                                               \
    LANEWISE(add_##T, T, finish(a + b))                                                                           \
    LANEWISE(sub_##T, T, finish(a - b))                                                                           \
    LANEWISE(mul_##T, T, finish(a *b))                                                                            \
    LANEWISE(fma_##T, T, finish(fma##suffix(a, b, c)))                                                            \
    LANEWISE(div_##T, T, finish(a / b))                                                                           \
    LANEWISE(rcp_##T, T, finish(1 / a))                                                                           \
    LANEWISE(sqrt_##T, T, finish(sqrt##suffix(a)))                                                                \
    LANEWISE(neg_##T, T, finish(-a))                                                                              \
    LANEWISE(abs_##T, T, finish(a != a ? a : fabs##suffix(a)))                                                    \
    LANEWISE(copysign_##T, T, copysign##suffix(b, a))                                                             \
    LANEWISE(min_##T, T, finish(a == b ? T##_of(bits_of_##T(a) | bits_of_##T(b)) : ((a < b) | (b != b)) ? a : b)) \
    LANEWISE(max_##T, T, finish(a == b ? T##_of(bits_of_##T(a) & bits_of_##T(b)) : ((a > b) | (b != b)) ? a : b)) \
    LANEWISE(keep_nan_##T, T, ((a != a) | (b != b)) ? finish((T)NAN) : c)                                         \
    LANEWISE(saturate_##T, T, a > 1 ? 1 : a > 0 ? a : 0)
FOR_TYPE(f32, f, canonical_f32)
FOR_TYPE(f64, , )

/* The product of two halves is exact. */
LANEWISE(fma_half, f64, sum_rounded_to_odd(a *b, c))

LANEWISE(flush_single, f32, flushed_f32(a))
/* The number is the mask of the exponent. */
LANEWISE(flush_half, u32, a &(u32)number ? a : a & 0x8000)
LANEWISE(rectify_half, u32, (a & 0x7FFF) > (u32)number ? 0x7FFF : a & 0x8000 ? 0 : a)

static s64 exponent_mask(const Type *half)
{
    return half == &type_f16 ? 0x7C00 : 0x7F80;
}

Limits take_limits(Decoder *decoder)
{
    return (Limits){take(decoder, "ftz"), take(decoder, "sat"), take(decoder, "relu")};
}

Value flush_if(Decoder *decoder, bool flushes, Value value, const Type *type)
{
    if (!flushes)
        return value;
    if (type->bits == 64)
        refuse_instruction(decoder);
    Handler *handler = type->bits == 32 ? flush_single : flush_half;
    return compute(decoder, type->bits, (Step){handler, .in = {value}, .number = exponent_mask(type)});
}

Value apply_limits(Decoder *decoder, Limits limits, Value value, const Type *type)
{
    value = flush_if(decoder, limits.flushes, value, type);
    if (limits.saturates) {
        const Type *carrier = type == &type_f64 ? type : &type_f32;
        value = convert_real(decoder, value, type, carrier, NEAREST);
        value = APPLY(decoder, type == &type_f64 ? saturate_f64 : saturate_f32, carrier->bits, value);
        value = convert_real(decoder, value, carrier, type, NEAREST);
    }
    if (!limits.rectifies)
        return value;
    if (type->bits != 16)
        refuse_instruction(decoder);
    return compute(decoder, 16, (Step){rectify_half, .in = {value}, .number = exponent_mask(type)});
}

typedef enum RoundingRule { IS_EXACT, MAY_STATE_ROUNDING, MUST_STATE_ROUNDING } RoundingRule;

typedef struct Operation {
    const char *names;
    int input_count;
    RoundingRule rule;
    Handler *single, *twice, *half;
} Operation;

static const Operation operations[] = {
    {"add", 2, MAY_STATE_ROUNDING, add_f32, add_f64, add_f64},
    {"sub", 2, MAY_STATE_ROUNDING, sub_f32, sub_f64, sub_f64},
    {"mul", 2, MAY_STATE_ROUNDING, mul_f32, mul_f64, mul_f64},
    {"fma mad", 3, MUST_STATE_ROUNDING, fma_f32, fma_f64, fma_half},
    {"div", 2, MUST_STATE_ROUNDING, div_f32, div_f64, NULL},
    {"rcp", 1, MUST_STATE_ROUNDING, rcp_f32, rcp_f64, NULL},
    {"sqrt", 1, MUST_STATE_ROUNDING, sqrt_f32, sqrt_f64, NULL},
    {"neg", 1, IS_EXACT, neg_f32, neg_f64, neg_f64},
    {"abs", 1, IS_EXACT, abs_f32, abs_f64, abs_f64},
    {"copysign", 2, IS_EXACT, copysign_f32, copysign_f64, NULL},
    {"min", 2, IS_EXACT, min_f32, min_f64, min_f64},
    {"max", 2, IS_EXACT, max_f32, max_f64, max_f64},
};

typedef struct Form {
    const Operation *operation;
    Rounding rounding;
    Limits limits;
    bool keeps_nan;
} Form;

static Value apply(Decoder *decoder, const Form *form, const Type *type, const Value inputs[3])
{
    const Operation *operation = form->operation;
    const Type *carrier = type == &type_f32 ? type : &type_f64;
    Step step = {.run = type->bits == 16 ? operation->half : type->bits == 32 ? operation->single : operation->twice};
    for (int index = 0; index < operation->input_count; index++) {
        Value input = flush_if(decoder, form->limits.flushes, inputs[index], type);
        step.in[index] = convert_real(decoder, input, type, carrier, NEAREST);
    }
    Value value = compute_rounded(decoder, carrier->bits, form->rounding, step);
    if (form->keeps_nan)
        value = APPLY(decoder, type == &type_f32 ? keep_nan_f32 : keep_nan_f64, carrier->bits, step.in[0], step.in[1],
                      value);
    return apply_limits(decoder, form->limits, convert_real(decoder, value, carrier, type, NEAREST), type);
}

static void decode_operation(Decoder *decoder, const Operation *operation)
{
    const Type *type = take_type(decoder, operation->half ? REAL_TYPES REAL_PAIRS : "f32 f64");
    Form form = {operation, UNSTATED, take_limits(decoder),
                 opcode_is(decoder, "min max") && type != &type_f64 && take(decoder, "NaN")};
    if (operation->rule != IS_EXACT)
        form.rounding = choose(decoder, type == &type_f32 || type == &type_f64 ? ROUNDINGS : "rn");
    if (operation->rule == MUST_STATE_ROUNDING && form.rounding == UNSTATED)
        refuse_instruction(decoder);
    Value result = read_result(decoder, type), inputs[3] = {0}, halves[2];
    for (int index = 0; index < operation->input_count; index++)
        inputs[index] = read_source(decoder, type);
    for (int half = 0; type->half && half < 2; half++) {
        Value parts[3] = {0};
        for (int index = 0; index < operation->input_count; index++)
            parts[index] = half_of_pair(decoder, inputs[index], half);
        halves[half] = apply(decoder, &form, type->half, parts);
    }
    assign(decoder, result,
           type->half ? make_pair(decoder, halves[0], halves[1]) : apply(decoder, &form, type, inputs));
}

bool decode_real(Decoder *decoder)
{
    const Type *type = last_type(decoder);
    const Operation *operation = type && is_real(type) ? FIND_ROW(decoder, operations) : NULL;
    if (operation)
        decode_operation(decoder, operation);
    return operation;
}
