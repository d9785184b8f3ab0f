/* Integer arithmetic. Operands of 16 bits are extended to 32 where their upper bits matter. */
#include "instructions/instructions.h"

/* The manual leaves the result of a division by zero open. Dividing by -1 wraps. */
LANEWISE(div_u32, u32, b ? (u32)((f64)a / b) : (u32)GARBAGE)
LANEWISE(div_s32, s32, !b ? (s32)GARBAGE : b == -1 ? (s32) - (u32)a : (s32)((f64)a / b))
LANEWISE(div_u64, u64, b ? a / b : GARBAGE)
LANEWISE(div_s64, s64, !b ? (s64)GARBAGE : b == -1 ? (s64) - (u64)a : a / b)

#define FOR_WIDTH(T)                                                    \
    LANEWISE(add_##T, T, a + b)                                         \
    LANEWISE(sub_##T, T, a - b)                                         \
    LANEWISE(mul_##T, T, a *b)                                          \
    LANEWISE(mad_##T, T, a *b + c)                                      \
    LANEWISE(neg_##T, T, -a)                                            \
    LANEWISE(abs_##T, T, a >> (WIDTH(a) - 1) ? -a : a)                  \
    LANEWISE(remainder_##T, T, b ? a - b *c : (T)GARBAGE)               \
    MIXED(addc_##T, T, T, T, u32, a + b + c)                            \
    MIXED(subc_##T, T, T, T, u32, a - b - c)                            \
    MIXED(carry_##T, u32, T, T, u32, (a + b < a) | (a + b + c < a + b)) \
    MIXED(borrow_##T, u32, T, T, u32, (a < b) | (a - b < c))
FOR_WIDTH(u32)
FOR_WIDTH(u64)

#define FOR_TYPE(T, Unsigned, Double)                                               \
    LANEWISE(min_##T, T, a < b ? a : b)                                             \
    LANEWISE(max_##T, T, a > b ? a : b)                                             \
    LANEWISE(sad_##T, T, (Unsigned)c + (a < b ? (Unsigned)b - a : (Unsigned)a - b)) \
    LANEWISE(high_##T, T, (Double)a *b >> WIDTH(a))
FOR_TYPE(u32, u32, u64)
FOR_TYPE(s32, u32, s64)
FOR_TYPE(u64, u64, unsigned __int128)
FOR_TYPE(s64, u64, __int128)
CONVERSION(wide_u32, u64, u32, (u64)a *b)
CONVERSION(wide_s32, s64, s32, (s64)a *b)

#define BY_WIDTH(name) {name##_u32, name##_u32, name##_u64, name##_u64}
#define BY_TYPE(name) {name##_u32, name##_s32, name##_u64, name##_s64}
#define PICK(handlers, type) pick((Handler *const[])handlers, type)

static Handler *pick(Handler *const handlers[4], const Type *type)
{
    return handlers[2 * (type->bits == 64) + (type->kind == SIGNED)];
}

typedef struct Operation {
    const char *name, *types;
    int input_count;
    bool needs_upper_bits;
    Handler *handlers[4];
} Operation;

#define PAIRS "u16x2 s16x2"
static const Operation operations[] = {
    {"add", INTEGER_TYPES PAIRS, 2, false, BY_WIDTH(add)}, {"sub", INTEGER_TYPES, 2, false, BY_WIDTH(sub)},
    {"neg", "s16 s32 s64", 1, false, BY_WIDTH(neg)},       {"abs", "s16 s32 s64", 1, true, BY_WIDTH(abs)},
    {"min", INTEGER_TYPES PAIRS, 2, true, BY_TYPE(min)},   {"max", INTEGER_TYPES PAIRS, 2, true, BY_TYPE(max)},
    {"div", INTEGER_TYPES, 2, true, BY_TYPE(div)},         {"rem", INTEGER_TYPES, 2, true, BY_TYPE(div)},
    {"sad", INTEGER_TYPES, 3, true, BY_TYPE(sad)},
};

static Value apply(Decoder *decoder, const Operation *operation, const Type *type, const Value inputs[3],
                   bool rectifies)
{
    uint32_t bits = type->bits < 32 ? 32 : type->bits;
    Step step = {.run = pick(operation->handlers, type)};
    for (int index = 0; index < operation->input_count; index++)
        step.in[index] = operation->needs_upper_bits ? resize(decoder, inputs[index], type, bits) : inputs[index];
    Value value = compute(decoder, bits, step);
    if (opcode_is(decoder, "rem"))
        return APPLY(decoder, PICK(BY_WIDTH(remainder), type), bits, step.in[0], step.in[1], value);
    return rectifies ? APPLY(decoder, max_s32, 32, value, constant(decoder, 32, 0)) : value;
}

static void decode_operation(Decoder *decoder, const Operation *operation)
{
    const Type *type = take_type(decoder, operation->types);
    bool rectifies =
        opcode_is(decoder, "min max") && (type == &type_s32 || type == &type_s16x2) && take(decoder, "relu");
    Value result = read_result(decoder, type), inputs[3] = {0}, halves[2];
    for (int index = 0; index < operation->input_count; index++)
        inputs[index] = read_source(decoder, type);
    for (int half = 0; type->half && half < 2; half++) {
        Value parts[3] = {half_of_pair(decoder, inputs[0], half), half_of_pair(decoder, inputs[1], half)};
        halves[half] = apply(decoder, operation, type->half, parts, rectifies);
    }
    assign(decoder, result,
           type->half ? make_pair(decoder, halves[0], halves[1]) : apply(decoder, operation, type, inputs, rectifies));
}

enum { LOW, HIGH, WIDE };

static Value multiply(Decoder *decoder, int part, const Type *type, Value a, Value b)
{
    if (part == LOW)
        return APPLY(decoder, PICK(BY_WIDTH(mul), type), type->bits, a, b);
    if (type->bits == 16) {
        Value product = APPLY(decoder, mul_u32, 32, resize(decoder, a, type, 32), resize(decoder, b, type, 32));
        return part == WIDE ? product : half_of_pair(decoder, product, 1);
    }
    if (part == WIDE)
        return APPLY(decoder, type->kind == SIGNED ? wide_s32 : wide_u32, 64, a, b);
    return APPLY(decoder, PICK(BY_TYPE(high), type), type->bits, a, b);
}

static void decode_product(Decoder *decoder)
{
    int part = require(decoder, "lo hi wide");
    const Type *type = take_type(decoder, part == WIDE ? "u16 u32 s16 s32" : INTEGER_TYPES);
    const Type *result_type = part != WIDE ? type : type->bits == 16 ? &type_u32 : &type_u64;
    Value result = read_result(decoder, result_type), a = read_source(decoder, type), b = read_source(decoder, type);
    Value c = opcode_is(decoder, "mad") ? read_source(decoder, result_type) : 0;
    Value value = c && part == LOW ? APPLY(decoder, PICK(BY_WIDTH(mad), type), type->bits, a, b, c)
                                   : multiply(decoder, part, type, a, b);
    if (c && part != LOW)
        value = APPLY(decoder, PICK(BY_WIDTH(add), result_type), result_type->bits, value, c);
    assign(decoder, result, value);
}

/* add.cc, addc and their kin. */
static void decode_chain(Decoder *decoder, bool sets_carry)
{
    const Type *type = take_type(decoder, "u32 s32 u64 s64");
    Value result = read_result(decoder, type), a = read_source(decoder, type), b = read_source(decoder, type);
    if (opcode_is(decoder, "mad madc")) {
        a = multiply(decoder, require(decoder, "lo hi"), type, a, b);
        b = read_source(decoder, type);
    }
    bool subtracts = opcode_is(decoder, "sub subc");
    Value carry = opcode_is(decoder, "addc subc madc") ? decoder->carry : constant(decoder, 32, 0);
    Handler *add = subtracts ? PICK(BY_WIDTH(subc), type) : PICK(BY_WIDTH(addc), type);
    Handler *overflow = subtracts ? PICK(BY_WIDTH(borrow), type) : PICK(BY_WIDTH(carry), type);
    Value sum = APPLY(decoder, add, type->bits, a, b, carry);
    if (sets_carry)
        assign(decoder, decoder->carry, APPLY(decoder, overflow, 32, a, b, carry));
    assign(decoder, result, sum);
}

bool decode_integer(Decoder *decoder)
{
    bool sets_carry = opcode_is(decoder, "add sub mad addc subc madc") && take(decoder, "cc");
    const Operation *operation = FIND_ROW(decoder, operations);
    if (sets_carry || opcode_is(decoder, "addc subc madc"))
        decode_chain(decoder, sets_carry);
    else if (opcode_is(decoder, "mul mad"))
        decode_product(decoder);
    else if (operation)
        decode_operation(decoder, operation);
    else
        return false;
    return true;
}
