/* Approximate instructions. Each errs by an amount that depends on its input alone and stays within the manual's bound,
 * so that a kernel cannot pass here by counting on more. Results that are exact, such as 2^3, stay so. */
#include "instructions/formats.h"
#include "instructions/instructions.h"

/* Between -1 and 1. */
static inline f64 noise(f32 input)
{
    u32 bits = bits_of_f32(input) * 0x9E3779B1U;
    return (s32)((bits ^ bits >> 15) * 0x85EBCA6BU) * 0x1p-31;
}

/* Rounding adds half a unit in the last place to the error. */
static inline f32 blurred(f64 exact, f32 input, f64 relative_error, f64 absolute_error)
{
    f64 error = noise(input) * (fabs(exact) * relative_error + absolute_error);
    bool is_exact = !(bits_of_f64(exact) << (64 - (DBL_MANT_DIG - FLT_MANT_DIG)));
    return canonical_f32((f32)(is_exact ? exact : exact + error));
}

/* Unlike the C library's, this one is vectorised. The terms that it leaves out are below 2^-36. */
static inline f64 power_of_two(f32 input)
{
    f64 exponent = input < -200 ? -200 : input > 200 ? 200 : input;
    f64 shifted = exponent + 0x1.8p52, x = (exponent - (shifted - 0x1.8p52)) * M_LN2;
    f64 tail = 1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040 + x * (1.0 / 40320 + x * (1.0 / 362880))));
    f64 series = 1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * tail))));
    return series * f64_of((bits_of_f64(shifted) + 1023) << 52);
}

static inline f32 clamped(f32 value)
{
    return value > 1 ? 1 : value < -1 ? -1 : value;
}

/* The double-precision seeds see the upper word of their input, and give only an upper word. */
static inline f64 upper_word(f64 value)
{
    u64 bits = fabs(value) < DBL_MIN ? bits_of_f64(copysign(0, value)) : bits_of_f64(value);
    return f64_of((value != value ? INT64_MAX : bits) >> 32 << 32);
}

LANEWISE(rcp_f32, f32, blurred(1.0 / a, a, 0x1p-25, 0))
LANEWISE(sqrt_f32, f32, blurred(sqrt((f64)a), a, 0x1p-24, 0))
LANEWISE(rsqrt_f32, f32, blurred(1 / sqrt((f64)a), a, 0x1p-24, 0))
LANEWISE(ex2_f32, f32, blurred(power_of_two(a), a, 0x1p-24, 0))
LANEWISE(lg2_f32, f32, blurred(log2((f64)a), a, 0, 0x1p-23))
LANEWISE(sin_f32, f32, clamped(blurred(sin((f64)a), a, 0, 0x1p-21)))
LANEWISE(cos_f32, f32, clamped(blurred(cos((f64)a), a, 0, 0x1p-21)))
LANEWISE(tanh_f32, f32, clamped(blurred(tanh((f64)a), a, 0x1p-12, 0)))
LANEWISE(div_full_f32, f32, blurred((f64)a / b, b, 0x1p-24, 0))
LANEWISE(div_f32, f32, blurred((f64)a / (fabsf(b) > 0x1p126F ? b * INFINITY : b), b, 0x1p-24, 0))
LANEWISE(rcp_seed_f64, f64, upper_word(1 / upper_word(a)))
LANEWISE(rsqrt_seed_f64, f64, upper_word(1 / sqrt(upper_word(a))))
LANEWISE(rsqrt_f64, f64, 1 / sqrt(a))

static void decode_double(Decoder *decoder, bool flushes)
{
    bool is_root = opcode_is(decoder, "rsqrt");
    if (!is_root && !flushes)
        refuse_instruction(decoder);
    Handler *handler = !is_root ? rcp_seed_f64 : flushes ? rsqrt_seed_f64 : rsqrt_f64;
    Value result = read_result(decoder, &type_f64);
    assign(decoder, result, APPLY(decoder, handler, 64, read_source(decoder, &type_f64)));
}

static Value apply(Decoder *decoder, Handler *handler, bool flushes, const Type *type, Value a, Value b)
{
    a = convert_real(decoder, flush_if(decoder, flushes, a, type), type, &type_f32, NEAREST);
    Value value = APPLY(decoder, handler, 32, a, flush_if(decoder, flushes && b, b, type));
    return flush_if(decoder, flushes, convert_real(decoder, value, &type_f32, type, NEAREST), type);
}

bool decode_approximation(Decoder *decoder)
{
    static Handler *const handlers[] = {rcp_f32, sqrt_f32, rsqrt_f32, ex2_f32, lg2_f32,
                                        sin_f32, cos_f32,  tanh_f32,  div_f32};
    int index = find_word("rcp sqrt rsqrt ex2 lg2 sin cos tanh div", decoder->opcode);
    bool divides = opcode_is(decoder, "div"), is_full = divides && take(decoder, "full");
    if (index < 0 || !(is_full || take(decoder, "approx")))
        return false;
    const Type *type = take_type(decoder, opcode_is(decoder, "rcp rsqrt")  ? "f32 f64"
                                          : opcode_is(decoder, "ex2 tanh") ? REAL_PAIRS "f16 bf16 f32"
                                                                           : "f32");
    bool flushes = take(decoder, "ftz");
    if (type == &type_f64) {
        decode_double(decoder, flushes);
        return true;
    }
    Handler *handler = is_full ? div_full_f32 : handlers[index];
    Value result = read_result(decoder, type), a = read_source(decoder, type), halves[2];
    Value b = divides ? read_source(decoder, type) : 0;
    for (int half = 0; type->half && half < 2; half++)
        halves[half] = apply(decoder, handler, flushes, type->half, half_of_pair(decoder, a, half), 0);
    assign(decoder, result,
           type->half ? make_pair(decoder, halves[0], halves[1]) : apply(decoder, handler, flushes, type, a, b));
    return true;
}
