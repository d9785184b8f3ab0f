"""PTX's types in exact arithmetic. A finite real is a Fraction, or a float if it is zero; the others are floats."""

import functools
import math
from fractions import Fraction

FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}


def width(kind):
    return 1 if kind == "pred" else int(kind.lstrip("bfsu"))


def limits(kind):
    return (-(2 ** (width(kind) - 1)), 2 ** (width(kind) - 1) - 1) if kind[0] == "s" else (0, 2 ** width(kind) - 1)


def layout(kind):
    fraction = FRACTION_BITS[kind]
    bias = 2 ** (width(kind) - fraction - 2) - 1
    return fraction, bias, (2 * bias + 1) << fraction


@functools.cache
def decode(kind, bits):
    sign = bits >> (width(kind) - 1)
    if kind not in FRACTION_BITS:
        return bits - (sign << width(kind)) if kind[0] == "s" else bits
    fraction, bias, infinity = layout(kind)
    magnitude = bits - (sign << (width(kind) - 1))
    exponent = max(magnitude >> fraction, 1)
    if magnitude >= infinity or not magnitude:
        value = math.nan if magnitude > infinity else math.inf if magnitude else 0.0
    else:
        value = (magnitude - ((exponent - 1) << fraction)) * Fraction(2) ** (exponent - bias - fraction)
    return -value if sign else value


def to_integer(value, rounding):
    return {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[rounding](value)


def encode(kind, value, rounding="rn"):
    if kind not in FRACTION_BITS:
        return int(value) % 2 ** width(kind)
    fraction, bias, infinity = layout(kind)
    if value != value:
        return 2 ** (width(kind) - 1) - 1
    is_negative = value < 0 or (value == 0 and math.copysign(1, value) < 0)
    if value == 0 or abs(value) == math.inf:
        magnitude = infinity if value else 0
    else:
        value = Fraction(value)
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent = max(exponent - (abs(value) < Fraction(2) ** exponent), 1 - bias)
        magnitude = abs(to_integer(value / Fraction(2) ** (exponent - fraction), rounding))
        overflows = rounding in ("rn", "rm" if is_negative else "rp")
        magnitude = min(magnitude + ((exponent + bias - 1) << fraction), infinity - (not overflows))
    return magnitude | is_negative << (width(kind) - 1)


@functools.cache
def samples(kind):
    """Bit patterns at the edges of a type, and a few within."""
    size = width(kind)
    if kind in FRACTION_BITS:
        fraction, _, infinity = layout(kind)
        values = [0.0, -0.0, 1, -1.5, 2.5, 0.1, -1 / 3, 1 + 2.0**-fraction, 300.7, -3e9, 1e19, -math.inf, math.nan]
        return sorted({encode(kind, value) for value in values} | {3, 1 << fraction, infinity - 1, infinity})
    half = 2 ** (size - 1)
    values = [0, 1, 5, size - 1, size, 200, half - 1, half, -1, -7, 0x9E3779B97F4A7C15, half // 2 + (half >> 25) + 1]
    return sorted({value % 2**size for value in values})
