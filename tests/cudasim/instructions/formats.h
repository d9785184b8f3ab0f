/* Floating-point formats, as the device treats them. */
#ifndef CUDASIM_INSTRUCTIONS_FORMATS_H
#define CUDASIM_INSTRUCTIONS_FORMATS_H

#include "machine/lanewise.h"

#include <float.h>
#include <math.h>

/* The manual leaves the NaN of a single-precision result open, and devices give this one. */
static inline f32 canonical_f32(f32 value)
{
    return value != value ? f32_of(0x7FFFFFFF) : value;
}

static inline f32 flushed_f32(f32 value)
{
    return fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

static inline f32 f32_of_f16(u32 bits)
{
    u32 magnitude = bits & 0x7FFF;
    f32 value = magnitude < 0x400 ? (f32)(s32)magnitude * 0x1p-24F : f32_of((magnitude << 13) + ((127 - 15) << 23));
    value = magnitude == 0x7C00 ? INFINITY : value;
    return f32_of(magnitude > 0x7C00 ? 0x7FFFFFFF : bits_of_f32(value) | (bits & 0x8000) << 16);
}

static inline f32 f32_of_bf16(u32 bits)
{
    return f32_of(bits << 16);
}

/* Rounds in the host's current direction, by adding a number whose last place is that of the result. */
static inline u32 round_to_half(f64 value, u64 fraction_bits)
{
    u64 bias = (1U << (14 - fraction_bits)) - 1, least = 1024 - bias, largest = ((1024 + bias) << 52) - 1;
    u64 sign = bits_of_f64(value) & UINT64_C(1) << 63, given = bits_of_f64(value) ^ sign;
    u64 magnitude = given < largest ? given : largest;
    u64 exponent = magnitude >> 52 > least ? magnitude >> 52 : least;
    u64 addend = sign | (exponent + 52 - fraction_bits) << 52;
    u64 bits = bits_of_f64(f64_of(sign | magnitude) + f64_of(addend)) - addend + ((exponent - least) << fraction_bits);
    bits = given == bits_of_f64(INFINITY) ? (2 * bias + 1) << fraction_bits : bits;
    return (u32)(given > bits_of_f64(INFINITY) ? 0x7FFF : bits | sign >> 48);
}

static inline u32 f16_of(f64 value)
{
    return round_to_half(value, 10);
}

static inline u32 bf16_of(f64 value)
{
    return round_to_half(value, 7);
}

/* A sum that can be rounded again to fewer bits without harm: if it is inexact, its last bit is set. */
static inline f64 sum_rounded_to_odd(f64 a, f64 b)
{
    f64 sum = a + b, share = sum - a, error = (a - (sum - share)) + (b - share);
    u64 bits = bits_of_f64(sum), is_too_large = (bits ^ bits_of_f64(error)) >> 63;
    return fabs(error) > 0 ? f64_of((bits - is_too_large) | 1) : sum;
}

#endif
