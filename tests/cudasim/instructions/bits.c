/* Logic, shifts and bit fields. */
#include "instructions/instructions.h"

static inline u64 low_bits(u64 count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline u64 reversed(u64 bits)
{
    bits = (bits >> 1 & 0x5555555555555555) | (bits & 0x5555555555555555) << 1;
    bits = (bits >> 2 & 0x3333333333333333) | (bits & 0x3333333333333333) << 2;
    return __builtin_bswap64((bits >> 4 & 0x0F0F0F0F0F0F0F0F) | (bits & 0x0F0F0F0F0F0F0F0F) << 4);
}

static inline u32 bit_length(u64 bits)
{
    return bits ? 64 - (u32)__builtin_clzll(bits) : 0;
}

/* `bits` has been extended to 64, so that its sign fills whatever lies beyond its own width. */
static inline u64 signed_field(s64 bits, u64 start, u64 length)
{
    u64 field = (u64)(bits >> (start < 63 ? start : 63)), mask = low_bits(length);
    return !length ? 0 : field & (mask ^ mask >> 1) ? field | ~mask : field & mask;
}

static inline u64 inserted(u64 field, u64 into, u64 start, u64 length)
{
    return start < 64 ? into ^ ((into ^ field << start) & low_bits(length) << start) : into;
}

static inline u32 permuted_byte(u32 low, u32 high, u32 selector)
{
    u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xFF;
    return selector & 8 ? (byte >> 7) * 0xFF : byte;
}

#define FOR_WIDTH(T, Signed)                                                                            \
    LANEWISE(and_##T, T, a &b)                                                                          \
    LANEWISE(or_##T, T, a | b)                                                                          \
    LANEWISE(xor_##T, T, a ^ b)                                                                         \
    MIXED(shl_##T, T, T, u32, u32, (T)b < WIDTH(a) ? a << (T)b : 0)                                     \
    MIXED(shr_##T, T, T, u32, u32, (T)b < WIDTH(a) ? a >> (T)b : 0)                                     \
    MIXED(shr_##Signed, T, Signed, u32, u32, a >> (T)(b < WIDTH(a) ? b : WIDTH(a) - 1))                 \
    CONVERSION(popc_##T, u32, T, __builtin_popcountll(a))                                               \
    CONVERSION(clz_##T, u32, T, WIDTH(a) - bit_length(a))                                               \
    LANEWISE(brev_##T, T, reversed(a) >> (64 - WIDTH(a)))                                               \
    CONVERSION(bfind_##T, u32, T, bit_length(a) - 1)                                                    \
    CONVERSION(bfind_##Signed, u32, Signed, bit_length((T)(a < 0 ? ~a : a)) - 1)                        \
    MIXED(bfe_##T, T, T, u32, u32, (b & 0xFF) < WIDTH(a) ? a >> (T)(b & 0xFF) & low_bits(c & 0xFF) : 0) \
    MIXED(bfe_##Signed, T, Signed, u32, u32, signed_field(a, b & 0xFF, c & 0xFF))                       \
    MIXED(bfi_##T, T, T, T, u32, inserted(a, b, c & 0xFF, d & 0xFF))
FOR_WIDTH(u32, s32)
FOR_WIDTH(u64, s64)

LANEWISE(shift_amount, u32, a == UINT32_MAX ? a : (u32)number - 1 - a)
LANEWISE(funnel_left_wrap, u32, b << (c & 31) | a >> 1 >> (~c & 31))
LANEWISE(funnel_right_wrap, u32, a >> (c & 31) | b << 1 << (~c & 31))
LANEWISE(funnel_left_clamp, u32, c < 32 ? b << c | a >> 1 >> (31 - c) : a)
LANEWISE(funnel_right_clamp, u32, c < 32 ? a >> c | b << 1 << (31 - c) : b)
LANEWISE(permute, u32,
         permuted_byte(a, b, c) | permuted_byte(a, b, c >> 4) << 8 | permuted_byte(a, b, c >> 8) << 16 |
             permuted_byte(a, b, c >> 12) << 24)

typedef struct Operation {
    const char *name, *types;
    const char *operands; /* The result and then the inputs: t is of the instruction's type, and w has 32 bits. */
    Handler *handlers[4]; /* Narrow and wide, then the same for signed types if those differ. */
} Operation;

static const Operation operations[] = {
    {"shl", BIT_TYPES, "ttw", {shl_u32, shl_u64}},
    {"shr", BIT_TYPES INTEGER_TYPES, "ttw", {shr_u32, shr_u64, shr_s32, shr_s64}},
    {"popc", "b32 b64", "wt", {popc_u32, popc_u64}},
    {"clz", "b32 b64", "wt", {clz_u32, clz_u64}},
    {"brev", "b32 b64", "tt", {brev_u32, brev_u64}},
    {"bfind", "u32 u64 s32 s64", "wt", {bfind_u32, bfind_u64, bfind_s32, bfind_s64}},
    {"bfe", "u32 u64 s32 s64", "ttww", {bfe_u32, bfe_u64, bfe_s32, bfe_s64}},
    {"bfi", "b32 b64", "tttww", {bfi_u32, bfi_u64}},
    {"prmt", "b32", "tttt", {permute}},
    {"shf", "b32", "tttt", {funnel_left_wrap, funnel_left_clamp, funnel_right_wrap, funnel_right_clamp}},
};

static void decode_operation(Decoder *decoder, const Operation *operation)
{
    const Type *type = take_type(decoder, operation->types);
    int variant = opcode_is(decoder, "shf") ? 2 * require(decoder, "l r") + require(decoder, "wrap clamp")
                                            : 2 * (type->kind == SIGNED) + (type->bits == 64);
    Step step = {.run = operation->handlers[variant]};
    Value result = read_result(decoder, *operation->operands == 't' ? type : &type_u32);
    for (int index = 1; operation->operands[index]; index++)
        step.in[index - 1] = read_source(decoder, operation->operands[index] == 't' ? type : &type_u32);
    if (type->bits == 16 && opcode_is(decoder, "shr"))
        step.in[0] = resize(decoder, step.in[0], type, 32);
    Value value = compute(decoder, width_of(decoder, result), step);
    if (opcode_is(decoder, "bfind") && take(decoder, "shiftamt"))
        value = compute(decoder, 32, (Step){shift_amount, .in = {value}, .number = type->bits});
    assign(decoder, result, value);
}

Value apply_logic(Decoder *decoder, int operation, uint32_t bits, Value left, Value right)
{
    static Handler *const handlers[][2] = {{and_u32, and_u64}, {or_u32, or_u64}, {xor_u32, xor_u64}};
    static const Role roles[] = {ROLE_AND, ROLE_OR, ROLE_COMPUTES};
    Role role = bits == 1 ? roles[operation] : ROLE_COMPUTES;
    return compute(decoder, bits, (Step){handlers[operation][bits == 64], .in = {left, right}, .role = role});
}

static void decode_logic(Decoder *decoder)
{
    const Type *type = take_type(decoder, BIT_TYPES "pred");
    bool inverts = opcode_is(decoder, "not");
    Value result = read_result(decoder, type), left = read_source(decoder, type);
    Value right = inverts ? constant(decoder, type->bits, low_bits(type->bits)) : read_source(decoder, type);
    int operation = find_word("and or xor", inverts ? "xor" : decoder->opcode);
    assign(decoder, result, apply_logic(decoder, operation, type->bits, left, right));
}

bool decode_bits(Decoder *decoder)
{
    const Operation *operation = FIND_ROW(decoder, operations);
    bool is_logic = opcode_is(decoder, "and or xor not");
    if (is_logic)
        decode_logic(decoder);
    else if (operation)
        decode_operation(decoder, operation);
    return is_logic || operation;
}
