/* cvt, and rounding in a given direction. */
#include "instructions/formats.h"
#include "instructions/instructions.h"

#include <fenv.h>

static void run_with_rounding(Warp *warp, const Step *step)
{
    static const int directions[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(directions[step->mode]);
    step->inner(warp, step);
    fesetround(FE_TONEAREST);
}

Value compute_rounded(Decoder *decoder, uint32_t bits, Rounding rounding, Step step)
{
    if (rounding > NEAREST) {
        step.inner = step.run;
        step.run = run_with_rounding;
        step.mode = (u8)rounding;
    }
    return compute(decoder, bits, step);
}

CONVERSION(f16_to_f32, f32, u32, f32_of_f16(a))
CONVERSION(bf16_to_f32, f32, u32, f32_of_bf16(a))
CONVERSION(f32_to_f64, f64, f32, a)
CONVERSION(f64_to_f32, f32, f64, a)
CONVERSION(f64_to_f16, u32, f64, f16_of(a))
CONVERSION(f64_to_bf16, u32, f64, bf16_of(a))

Value convert_real(Decoder *decoder, Value value, const Type *from, const Type *to, Rounding rounding)
{
    if (from == to)
        return value;
    if (from->bits == 16)
        return convert_real(decoder, APPLY(decoder, from == &type_f16 ? f16_to_f32 : bf16_to_f32, 32, value), &type_f32,
                            to, rounding);
    if (from->bits == 32)
        return convert_real(decoder, APPLY(decoder, f32_to_f64, 64, value), &type_f64, to, rounding);
    Handler *handler = to == &type_f32 ? f64_to_f32 : to == &type_f16 ? f64_to_f16 : f64_to_bf16;
    return compute_rounded(decoder, to->bits, rounding, (Step){handler, .in = {value}});
}

#define FOR_TYPE(T, suffix, finish)                \
    LANEWISE(rni_##T, T, finish(rint##suffix(a)))  \
    LANEWISE(rzi_##T, T, finish(trunc##suffix(a))) \
    LANEWISE(rmi_##T, T, finish(floor##suffix(a))) \
    LANEWISE(rpi_##T, T, finish(ceil##suffix(a)))
FOR_TYPE(f32, f, canonical_f32)
FOR_TYPE(f64, , )

/* Gives a value of the type `*carrier`, which holds any value of `from`. */
static Value round_to_integral(Decoder *decoder, Value value, const Type *from, Rounding rounding, const Type **carrier)
{
    static Handler *const handlers[][2] = {
        {rni_f32, rni_f64}, {rzi_f32, rzi_f64}, {rmi_f32, rmi_f64}, {rpi_f32, rpi_f64}};
    *carrier = from == &type_f64 ? from : &type_f32;
    value = convert_real(decoder, value, from, *carrier, NEAREST);
    return APPLY(decoder, handlers[rounding][from == &type_f64], (*carrier)->bits, value);
}

/* b and c are the least and the greatest result, and the number is what NaN gives. */
MIXED(f64_to_signed, s64, f64, s64, s64, a != a ? (s64)number : a <= (f64)b ? b : a >= (f64)c ? c : (s64)a)
MIXED(f64_to_unsigned, u64, f64, u64, u64, a != a ? number : a <= (f64)b ? b : a >= (f64)c ? c : (u64)a)
MIXED(clamp_signed, u64, s64, s64, u64, a < b ? (u64)b : a > 0 && (u64)a > c ? c : (u64)a)
LANEWISE(clamp_unsigned, u64, a > c ? c : a)

static Value clamp(Decoder *decoder, Handler *handler, Value value, const Type *to, u64 for_nan)
{
    u64 greatest = UINT64_MAX >> (64 - to->bits + (to->kind == SIGNED)), least = to->kind == SIGNED ? ~greatest : 0;
    Step step = {handler, .in = {value, constant(decoder, 64, least), constant(decoder, 64, greatest)},
                 .number = (s64)for_nan};
    return compute(decoder, 64, step);
}

static Value real_to_integer(Decoder *decoder, Value value, const Type *from, const Type *to)
{
    const Type *carrier;
    value = round_to_integral(decoder, value, from, require(decoder, "rni rzi rmi rpi"), &carrier);
    value = convert_real(decoder, value, carrier, &type_f64, NEAREST);
    /* So the manual has it: NaN gives 0 only where neither type has 64 bits. */
    u64 for_nan = from->bits == 64 || to->bits == 64 ? UINT64_C(1) << (to->bits - 1) : 0;
    return clamp(decoder, to->kind == SIGNED ? f64_to_signed : f64_to_unsigned, value, to, for_nan);
}

/* Both parts are exact, and their sum is rounded once.  */
#define UPPER_PART ((f64)(a >> 32) * 0x1p32)
#define LOWER_PART ((f64)(u32)a)
CONVERSION(s32_to_f32, f32, s32, a)
CONVERSION(s32_to_f64, f64, s32, a)
CONVERSION(u32_to_f64, f64, u32, a)
CONVERSION(s64_to_f64, f64, s64, a)
CONVERSION(u64_to_f64, f64, u64,
           (s64)a >= 0 ? (f64)(s64)a : UPPER_PART + LOWER_PART) /* A plain cast may round 0 to -0. */
CONVERSION(s64_to_odd, f64, s64, sum_rounded_to_odd(UPPER_PART, LOWER_PART))
CONVERSION(u64_to_odd, f64, u64, sum_rounded_to_odd(UPPER_PART, LOWER_PART))

static Value integer_to_real(Decoder *decoder, Value value, const Type *from, const Type *to)
{
    Rounding rounding = require(decoder, ROUNDINGS);
    bool is_signed = from->kind == SIGNED;
    if (from == &type_s32 && to == &type_f32)
        return compute_rounded(decoder, 32, rounding, (Step){s32_to_f32, .in = {value}});
    if (from->bits == 64 && to->bits == 64)
        return compute_rounded(decoder, 64, rounding, (Step){is_signed ? s64_to_f64 : u64_to_f64, .in = {value}});
    if (from->bits == 64)
        value = APPLY(decoder, is_signed ? s64_to_odd : u64_to_odd, 64, value);
    else
        value = APPLY(decoder, is_signed ? s32_to_f64 : u32_to_f64, 64, resize(decoder, value, from, 32));
    return convert_real(decoder, value, &type_f64, to, rounding);
}

static Value real_to_real(Decoder *decoder, Value value, const Type *from, const Type *to)
{
    Rounding integral = from == to ? choose(decoder, "rni rzi rmi rpi") : UNSTATED;
    if (integral != UNSTATED)
        value = round_to_integral(decoder, value, from, integral, &from);
    Rounding rounding = integral == UNSTATED && to->bits < from->bits ? require(decoder, ROUNDINGS)
                        : from != to && to->bits == from->bits        ? choose(decoder, ROUNDINGS)
                                                                      : NEAREST;
    return convert_real(decoder, value, from, to, rounding);
}

static void decode_pair(Decoder *decoder, const Type *to)
{
    take_type(decoder, "f32");
    Rounding rounding = require(decoder, "rn rz");
    Limits limits = {.rectifies = take(decoder, "relu")};
    Value result = read_result(decoder, to), halves[2];
    for (int half = 1; half >= 0; half--) {
        Value rounded = convert_real(decoder, read_source(decoder, &type_f32), &type_f32, to->half, rounding);
        halves[half] = apply_limits(decoder, limits, rounded, to->half);
    }
    assign(decoder, result, make_pair(decoder, halves[0], halves[1]));
}

static void decode_scalar(Decoder *decoder, const Type *to)
{
    const Type *from = take_type(decoder, BYTE_TYPES INTEGER_TYPES REAL_TYPES);
    Limits limits = take_limits(decoder);
    Value result = read_wider_result(decoder, to), value = read_wider_source(decoder, from);
    if ((limits.flushes && from != &type_f32 && to != &type_f32) || (limits.rectifies && !is_real(to)))
        refuse_instruction(decoder);
    value = flush_if(decoder, limits.flushes && from == &type_f32, value, from);
    limits.flushes &= to == &type_f32;
    if (is_real(to))
        value = apply_limits(decoder, limits,
                             (is_real(from) ? real_to_real : integer_to_real)(decoder, value, from, to), to);
    else if (is_real(from))
        value = real_to_integer(decoder, value, from, to);
    else if (limits.saturates)
        value = clamp(decoder, from->kind == SIGNED ? clamp_signed : clamp_unsigned, resize(decoder, value, from, 64),
                      to, 0);
    else
        value = resize(decoder, value, from, to->bits);
    assign(decoder, result, resize(decoder, value, to, width_of(decoder, result)));
}

bool decode_conversion(Decoder *decoder)
{
    if (!opcode_is(decoder, "cvt"))
        return false;
    const Type *to = take_type(decoder, BYTE_TYPES INTEGER_TYPES REAL_TYPES REAL_PAIRS);
    (to->half ? decode_pair : decode_scalar)(decoder, to);
    return true;
}
