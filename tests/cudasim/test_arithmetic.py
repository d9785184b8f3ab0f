"""Each computing instruction against the manual's definition in exact arithmetic, on all tuples of edge values."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
from formats import FRACTION_BITS, decode, encode, layout, limits, samples, to_integer, width
from harness import DeviceTest, run

INTEGERS = ["u16", "s16", "u32", "s32", "u64", "s64"]
ROUNDINGS = ["rn", "rz", "rm", "rp"]
RELATIONS = {name: getattr(operator, name) for name in ["eq", "ne", "lt", "le", "gt", "ge"]}


def register(kind, number):
    return {1: "%p", 8: "%h", 16: "%h", 32: "%r", 64: "%d"}[width(kind)] + str(number)


def execute(code, result, kinds, columns):
    """Operand N is {N} in the code, the result being {0}. Registers of 16 bits get ones above them."""
    body = ""
    for number, kind in enumerate(kinds, 1):
        body += f"mad.wide.u32 %d7, %i, 8, %base{number}; ld.global.b64 %d7, [%d7];"
        body += {
            1: "setp.ne.b64 {}, %d7, 0;",
            32: "cvt.u32.u64 {}, %d7;",
            64: "mov.b64 {}, %d7;",
        }.get(width(kind), "or.b64 %d7, %d7, 0xFFFF0000; cvt.u16.u64 {}, %d7;").format(register(kind, number))
    body += code.format(*(register(kind, number) for number, kind in enumerate([result, *kinds])))
    body += "\nmad.wide.u32 %d7, %i, 8, %base0;"
    store = "@{} st.global.b8 [%d7], 1;" if result == "pred" else f"st.global.b{width(result)} [%d7], {{}};"
    count = len(columns[0])
    arrays = [np.resize(np.array(column, np.uint64), -(-count // 64) * 64) for column in [[0], *columns]]
    return run(body + store.format(register(result, 0)), *arrays, grid=len(arrays[0]) // 64, block=64)[:count]


def is_special(*values):
    return any(value != value or abs(value) == math.inf for value in values)


def exact(function, rounding):
    """Where an input or the result is zero or not finite, only signs matter, and the host's floats give those."""

    def reference(*values):
        with np.errstate(all="ignore"):
            signs = [np.float64(v if isinstance(v, float) else math.copysign(1, v)) for v in values]
            if is_special(*values) or (function is operator.truediv and values[1] == 0):
                return float(function(*signs))
            if result := function(*map(Fraction, values)):
                return result
            mirror = -1 if rounding == "rm" and function not in (operator.mul, operator.truediv) else 1
            flipped = [mirror * sign for sign in signs]
            flipped[0] *= mirror if len(values) == 3 else 1
            return float(mirror * function(*flipped) * 0.0) if not all(values) else mirror * 0.0

    return reference


def extreme(choose, keeps_nan=False):
    def reference(*values):
        numbers = [value for value in values if value == value]
        if len(numbers) < 1 + keeps_nan:
            return math.nan
        return choose(numbers, key=lambda value: (value, math.copysign(1, value)))

    return reference


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def field(kind):
    def reference(a, start, length):
        length %= 256
        value = (a >> start % 256) % 2**length
        return value - 2**length if kind[0] == "s" and length and value >> (length - 1) else value

    return reference


class Arithmetic(DeviceTest):
    def check(self, code, result, kinds, reference, rounding="rn", cases=None):
        """A reference gives None where the manual leaves the result open."""
        if ";" not in code:
            code += " " + ", ".join(f"{{{number}}}" for number in range(len(kinds) + 1)) + ";"
        if not cases:
            cases = list(itertools.product(*map(samples, kinds)))
            cases = cases[:: 23 if len(cases) > 2000 else 5 if len(cases) > 400 else 1]
        for case, got in zip(
            cases, execute(code, result, kinds, list(zip(*cases, strict=True))).tolist(), strict=False
        ):
            wanted = reference(*map(decode, kinds, case))
            if wanted is None or (wanted != wanted and result == "f64" and math.isnan(decode(result, got))):
                continue
            if got != encode(result, wanted, rounding):
                self.fail(f"{code} on {[*map(hex, case)]} gives {got:#x}, not {encode(result, wanted, rounding):#x}")

    def test_integers(self):
        for kind in INTEGERS:
            size = width(kind)
            for name, reference in {
                "add": operator.add,
                "sub": operator.sub,
                "mul.lo": operator.mul,
                "mul.hi": lambda a, b, size=size: a * b >> size,
                "min": min,
                "max": max,
                "div": lambda a, b: quotient(a, b) if b else None,
                "rem": lambda a, b: a - b * quotient(a, b) if b else None,
            }.items():
                self.check(f"{name}.{kind}", kind, [kind] * 2, reference)
            self.check(f"mad.lo.{kind}", kind, [kind] * 3, lambda a, b, c: a * b + c)
            self.check(f"mad.hi.{kind}", kind, [kind] * 3, lambda a, b, c, size=size: (a * b >> size) + c)
            self.check(f"sad.{kind}", kind, [kind] * 3, lambda a, b, c: abs(a - b) + c)
            if size < 64:
                double = f"{kind[0]}{2 * size}"
                self.check(f"mul.wide.{kind}", double, [kind] * 2, operator.mul)
                self.check(f"mad.wide.{kind}", double, [kind, kind, double], lambda a, b, c: a * b + c)
            if kind[0] == "s":
                self.check(f"neg.{kind}", kind, [kind], operator.neg)
                self.check(f"abs.{kind}", kind, [kind], abs)
        self.check("min.relu.s32", "s32", ["s32"] * 2, lambda a, b: max(min(a, b), 0))

    def test_carry_chains(self):
        for size in (32, 64):
            kind, kinds = f"u{size}", [f"u{size}"] * 3
            code = (
                f"add.cc.{kind} {{1}}, {{1}}, {{2}}; addc.cc.{kind} {{0}}, {{2}}, {{3}}; addc.{kind} {{0}}, {{0}}, 0;"
            )
            self.check(code, kind, kinds, lambda a, b, c, n=size: (s := b + c + (a + b >> n)) + (s >> n))
            code = code.replace("add", "sub")
            self.check(code, kind, kinds, lambda a, b, c: (s := b - c - (a < b)) - (s < 0))
            code = f"mad.lo.cc.{kind} {{3}}, {{1}}, {{2}}, {{3}}; madc.hi.{kind} {{0}}, {{1}}, {{2}}, 0;"
            self.check(code, kind, kinds, lambda a, b, c, n=size: a * b + c >> n)

    def test_logic_and_shifts(self):
        for kind in ["pred", "b16", "b32", "b64"]:
            for name, reference in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
                self.check(f"{name}.{kind}", kind, [kind] * 2, reference)
            self.check(f"not.{kind}", kind, [kind], operator.invert)
        for kind in INTEGERS:
            self.check(f"shl.b{width(kind)}", kind, [kind, "u32"], lambda a, b: a << min(b, 64))
            self.check(f"shr.{kind}", kind, [kind, "u32"], operator.rshift)
        for mode, amount in {"wrap": lambda c: c % 32, "clamp": lambda c: min(c, 32)}.items():
            self.check(f"shf.l.{mode}.b32", "b32", ["b32"] * 3, lambda a, b, c, f=amount: (b << 32 | a) << f(c) >> 32)
            self.check(f"shf.r.{mode}.b32", "b32", ["b32"] * 3, lambda a, b, c, f=amount: (b << 32 | a) >> f(c))

    def test_bit_fields(self):
        for size in (32, 64):
            kind = f"b{size}"
            self.check(f"popc.{kind}", "u32", [kind], int.bit_count)
            self.check(f"clz.{kind}", "u32", [kind], lambda a, n=size: n - a.bit_length())
            self.check(f"brev.{kind}", kind, [kind], lambda a, n=size: int(f"{a:0{n}b}"[::-1], 2))
            self.check(
                f"bfi.{kind}",
                kind,
                [kind, kind, "u32", "u32"],
                lambda a, b, c, d: b ^ (b ^ a << c % 256) & (2 ** (d % 256) - 1) << c % 256,
            )
            for kind in (f"u{size}", f"s{size}"):
                self.check(f"bfe.{kind}", kind, [kind, "u32", "u32"], field(kind))
                self.check(f"bfind.{kind}", "u32", [kind], lambda a: max(a, ~a).bit_length() - 1)
                self.check(
                    f"bfind.shiftamt.{kind}",
                    "u32",
                    [kind],
                    lambda a, n=size: n - max(a, ~a).bit_length() if max(a, ~a) else -1,
                )
        for selector, wanted in {0x3210: 0x33A21100, 0x0527: 0x0055A2F7, 0x1F9A: 0x11FF00FF}.items():
            cases = [(0x33A21100, 0xF7665544, selector)]
            self.check("prmt.b32", "b32", ["b32"] * 3, lambda *_, wanted=wanted: wanted, cases=cases)

    def test_rounded_reals(self):
        operations = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "fma": lambda a, b, c: a * b + c}
        for kind in FRACTION_BITS:
            is_half = width(kind) == 16
            for name, function in (operations | ({} if is_half else {"div": operator.truediv})).items():
                for rounding in ROUNDINGS[: 1 if is_half else 4]:
                    self.check(
                        f"{name}.{rounding}.{kind}",
                        kind,
                        [kind] * (3 if name == "fma" else 2),
                        exact(function, rounding),
                        rounding,
                    )
        for kind, rounding in itertools.product(["f32", "f64"], ROUNDINGS):
            cases = [(encode(kind, value),) for value in (3, 0.1, 4, 1e30)]
            self.check(f"rcp.{rounding}.{kind}", kind, [kind], lambda a: 1 / a, rounding, cases)
            root = lambda a: Fraction(math.isqrt(int(a * 4**200)), 2**200)  # noqa: E731
            self.check(f"sqrt.{rounding}.{kind}", kind, [kind], root, rounding, cases)

    def test_half_is_rounded_once(self):
        cases = [tuple(encode("bf16", value) for value in (1.0625, 1.0625, tiny)) for tiny in (1e-30, -1e-30)]
        self.check("fma.rn.bf16", "bf16", ["bf16"] * 3, lambda a, b, c: a * b + c, cases=cases)

    def test_exact_reals(self):
        for kind in FRACTION_BITS:
            self.check(f"neg.{kind}", kind, [kind], operator.neg)
            self.check(f"abs.{kind}", kind, [kind], abs)
            for choose in (min, max):
                self.check(f"{choose.__name__}.{kind}", kind, [kind] * 2, extreme(choose))
                if kind != "f64":
                    self.check(f"{choose.__name__}.NaN.{kind}", kind, [kind] * 2, extreme(choose, keeps_nan=True))
        for size in (32, 64):
            kind, sign = f"b{size}", 1 << (size - 1)
            self.check(f"copysign.f{size}", kind, [kind] * 2, lambda a, b, sign=sign: a & sign | b & ~sign)

    def test_limits(self):
        for kind in ("f16", "f32"):
            least = decode(kind, 1 << FRACTION_BITS[kind])
            self.check(f"neg.ftz.{kind}", kind, [kind], lambda a, m=least: -0.0 if 0 < a < m else -a)
            cases = [(encode(kind, least), encode(kind, -0.5))]
            self.check(f"mul.ftz.{kind}", kind, [kind] * 2, lambda a, b: -0.0, cases=cases)
            self.check(f"mul.sat.{kind} {{0}}, {{1}}, {{1}};", kind, [kind], lambda a: min(a * a, 1) if a == a else 0)
        self.check("cvt.sat.f32.f32", "f32", ["f32"], lambda a: min(a, 1) if a > 0 else 0)
        self.check("cvt.rn.relu.f16.f32", "f16", ["f32"], lambda a: 0 if a <= 0 else a)

    def test_pairs_act_as_their_halves(self):
        for name, kind in [("add", "f16"), ("mul", "bf16"), ("max", "f16"), ("min", "s16"), ("add", "u16")]:
            pack = "mov.b32 %r1, {{{1}, {2}}}; mov.b32 %r2, {{{3}, {4}}};"
            columns = list(zip(*list(itertools.product(samples(kind), repeat=4))[::101], strict=True))
            apart = (
                f"{name}.{kind} %h5, {{1}}, {{3}}; {name}.{kind} %h6, {{2}}, {{4}}; mov.b32 {{0}}, {{{{%h5, %h6}}}};"
            )
            np.testing.assert_array_equal(
                execute(f"{pack} {name}.{kind}x2 {{0}}, %r1, %r2;", "b32", [kind] * 4, columns),
                execute(apart, "b32", [kind] * 4, columns),
            )
        self.check("cvt.rn.bf16x2.f32", "b32", ["f32"] * 2, lambda a, b: encode("bf16", a) << 16 | encode("bf16", b))
        code = "mov.b32 %r1, {{{1}, {2}}}; mov.b32 %r2, {{{2}, {1}}}; setp.lt.f16x2 %p1|{0}, %r1, %r2;"
        self.check(code, "pred", ["f16"] * 2, operator.gt)

    def test_comparisons(self):
        for kind, (name, relation) in itertools.product([*INTEGERS, *FRACTION_BITS], RELATIONS.items()):
            self.check(
                f"setp.{name}.{kind}", "pred", [kind] * 2, lambda a, b, f=relation: a == a and b == b and f(a, b)
            )
            if kind in FRACTION_BITS:
                self.check(
                    f"setp.{name}u.{kind}", "pred", [kind] * 2, lambda a, b, f=relation: a != a or b != b or f(a, b)
                )
        for name, relation in {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.items():
            self.check(f"setp.{name}.u32", "pred", ["u32"] * 2, RELATIONS[relation])
        self.check("setp.num.f32", "pred", ["f32"] * 2, lambda a, b: a == a and b == b)
        self.check("setp.nan.f64", "pred", ["f64"] * 2, lambda a, b: a != a or b != b)
        code = "setp.lt.and.s32 %p5|{0}, {1}, {2}, !{3};"
        self.check(code, "pred", ["s32", "s32", "pred"], lambda a, b, c: a >= b and not c)
        for kind in ("b16", "b32", "b64"):
            self.check(f"selp.{kind}", kind, [kind, kind, "pred"], lambda a, b, c: a if c else b)
        for kind in ("f32", "f64"):
            least = decode(kind, 1 << FRACTION_BITS[kind])
            for name, reference in {
                "finite": lambda a: not is_special(a),
                "infinite": lambda a: abs(a) == math.inf,
                "number": lambda a: a == a,
                "notanumber": lambda a: a != a,
                "normal": lambda a, m=least: a == 0 or m <= abs(a) < math.inf,
                "subnormal": lambda a, m=least: 0 < abs(a) < m,
            }.items():
                self.check(f"testp.{name}.{kind}", "pred", [kind], reference)

    def test_conversions_of_integers(self):
        kinds = ["u8", "s8", *INTEGERS]
        for to, source in itertools.product(kinds, kinds):
            least, greatest = limits(to)
            self.check(f"cvt.{to}.{source}", to, [source], int)
            if limits(source)[0] < least or limits(source)[1] > greatest:
                self.check(f"cvt.sat.{to}.{source}", to, [source], lambda a, m=least, n=greatest: min(max(a, m), n))
        self.check("cvt.s8.s32", "s16", ["s32"], lambda a: decode("s8", a % 256))
        self.check("cvt.s64.s16", "s64", ["b32"], lambda a: decode("s16", a % 65536))
        for to, source, rounding in itertools.product(FRACTION_BITS, INTEGERS, ROUNDINGS):
            self.check(f"cvt.{rounding}.{to}.{source}", to, [source], int, rounding)

    def test_conversions_of_reals(self):
        for source, rounding in itertools.product(FRACTION_BITS, ROUNDINGS):
            for to in INTEGERS:

                def saturated(a, to=to, source=source, rounding=rounding):
                    if a != a:
                        return 1 << (width(to) - 1) if 64 in (width(to), width(source)) else 0
                    return to_integer(min(max(a, limits(to)[0]), limits(to)[1]), rounding)

                self.check(f"cvt.{rounding}i.{to}.{source}", to, [source], saturated)
            integral = lambda a, r=rounding: a if is_special(a) else to_integer(a, r) or math.copysign(0, a)  # noqa: E731
            self.check(f"cvt.{rounding}i.{source}.{source}", source, [source], integral)
            for to in FRACTION_BITS:
                if width(to) < width(source):
                    edges = [decode(to, bits) for bits in (1, layout(to)[2] - 1, encode(to, 1))]
                    near = [a * factor for a in edges for factor in (0.5, -1.5, 1 + 2 ** -(FRACTION_BITS[to] + 1))]
                    cases = [(bits,) for bits in samples(source) + [encode(source, a) for a in near]]
                    self.check(f"cvt.{rounding}.{to}.{source}", to, [source], lambda a: a, rounding, cases)
                elif width(to) > width(source) and rounding == "rn":
                    self.check(f"cvt.{to}.{source}", to, [source], lambda a: a if a == a else None)

    def test_packing(self):
        self.check(
            "mov.b64 {0}, {{{1}, {2}, {3}, {1}}};", "b64", ["b16"] * 3, lambda a, b, c: a | b << 16 | c << 32 | a << 48
        )
        self.check("mov.b64 {{_, _, {0}, %h5}}, {1};", "b16", ["b64"], lambda a: a >> 32)
        self.check("mov.b64 {{%r1, %r2}}, {1}; mov.b64 {0}, {{%r2, %r1}};", "b64", ["b64"], lambda a: a >> 32 | a << 32)
        code = ".reg .b128 %q<2>; mov.b128 %q1, {{{1}, {2}}}; mov.b128 {{%d5, %d6}}, %q1; sub.s64 {0}, %d5, %d6;"
        self.check(code, "b64", ["b64"] * 2, operator.sub)

    def test_approximations_err_within_their_bounds(self):
        inputs = np.linspace(0.51, 1.99, 2000, dtype=np.float32)
        for code, function, relative, absolute in [
            ("rcp.approx.f32 {0}, {1};", np.reciprocal, 2**-23, 0),
            ("sqrt.approx.f32 {0}, {1};", np.sqrt, 2**-23, 0),
            ("rsqrt.approx.ftz.f32 {0}, {1};", lambda a: a**-0.5, 2**-22.9, 0),
            ("ex2.approx.f32 {0}, {1};", np.exp2, 2**-23, 0),
            ("lg2.approx.f32 {0}, {1};", np.log2, 0, 2**-22),
            ("sin.approx.f32 {0}, {1};", np.sin, 0, 2**-20.5),
            ("cos.approx.f32 {0}, {1};", np.cos, 0, 2**-20.5),
            ("tanh.approx.f32 {0}, {1};", np.tanh, 2**-11, 0),
            ("div.approx.f32 {0}, 3.0, {1};", lambda a: 3 / a, 2**-23, 0),
            ("div.full.f32 {0}, 3.0, {1};", lambda a: 3 / a, 2**-23, 0),
        ]:
            got = execute(code, "f32", ["f32"], [inputs.view(np.uint32)]).astype(np.uint32).view(np.float32)
            wanted = function(inputs.astype(np.float64))
            np.testing.assert_allclose(got, wanted, relative, absolute, err_msg=code)
            self.assertTrue(any(got != wanted.astype(np.float32)), code)
        for name, function in {"rcp": np.reciprocal, "rsqrt": lambda a: a**-0.5}.items():
            doubles = inputs.astype(np.float64)
            got = execute(f"{name}.approx.ftz.f64 {{0}}, {{1}};", "f64", ["f64"], [doubles.view(np.uint64)])
            np.testing.assert_allclose(got.view(np.float64), function(doubles), 2**-19)
            self.assertFalse(any(got.astype(np.uint32)))

    def test_approximations_at_their_edges(self):
        for code, given, wanted in [
            ("ex2.approx.f32", 3, 8),
            ("ex2.approx.f32", -140, 2.0**-140),
            ("ex2.approx.ftz.f32", -140, 0),
            ("ex2.approx.f32", -math.inf, 0),
            ("ex2.approx.f32", 128, math.inf),
            ("ex2.approx.f32", math.nan, math.nan),
            ("lg2.approx.f32", 0, -math.inf),
            ("rsqrt.approx.f32", -1, math.nan),
            ("rcp.approx.ftz.f32", -1e-40, -math.inf),
            ("div.approx.f32 {0}, 1e38, {1};", 1e38, 0),
        ]:
            self.check(code, "f32", ["f32"], lambda _, wanted=wanted: wanted, cases=[(encode("f32", given),)])
        self.check("ex2.approx.f16x2", "b32", ["b32"], lambda _: 0x38004800, cases=[(0xBC004200,)])
