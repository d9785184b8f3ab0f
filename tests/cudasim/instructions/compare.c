/* Comparisons, and choosing by their results. */
#include "instructions/instructions.h"

#include <float.h>

#define FOR_TYPE(T)                                    \
    CONVERSION(eq_##T, u32, T, (a == b) ^ (u32)number) \
    CONVERSION(lt_##T, u32, T, (a < b) ^ (u32)number)
#define FOR_REAL(T)                                               \
    FOR_TYPE(T)                                                   \
    CONVERSION(le_##T, u32, T, (a <= b) ^ (u32)number)            \
    CONVERSION(ne_##T, u32, T, ((a < b) | (a > b)) ^ (u32)number) \
    CONVERSION(num_##T, u32, T, ((a == a) & (b == b)) ^ (u32)number)
FOR_TYPE(u32)
FOR_TYPE(s32)
FOR_TYPE(u64)
FOR_TYPE(s64)
FOR_REAL(f32)
FOR_REAL(f64)

/* A relation is one of the handlers above, perhaps with its operands swapped or its result inverted. */
typedef struct Relation {
    enum { EQ, LT, LE, NE, NUM } handler;
    bool swaps, inverts;
} Relation;

static Relation take_relation(Decoder *decoder, const Type *type)
{
    static const Relation of_integers[] = {{EQ, 0, 0}, {EQ, 0, 1}, {LT, 0, 0}, {LT, 1, 1}, {LT, 1, 0},
                                           {LT, 0, 1}, {LT, 0, 0}, {LT, 1, 1}, {LT, 1, 0}, {LT, 0, 1}};
    static const Relation of_reals[] = {{EQ, 0, 0}, {NE, 0, 0}, {LT, 0, 0},  {LE, 0, 0}, {LT, 1, 0},
                                        {LE, 1, 0}, {NE, 0, 1}, {EQ, 0, 1},  {LE, 1, 1}, {LT, 1, 1},
                                        {LE, 0, 1}, {LT, 0, 1}, {NUM, 0, 0}, {NUM, 0, 1}};
    if (is_real(type))
        return of_reals[require(decoder, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan")];
    return of_integers[require(decoder, type->kind == BITS     ? "eq ne"
                                        : type->kind == SIGNED ? "eq ne lt le gt ge"
                                                               : "eq ne lt le gt ge lo ls hi hs")];
}

static Value compare(Decoder *decoder, Relation relation, bool flushes, const Type *type, Value a, Value b)
{
    static Handler *const integers[][2] = {{eq_u32, lt_u32}, {eq_s32, lt_s32}, {eq_u64, lt_u64}, {eq_s64, lt_s64}};
    static Handler *const reals[][5] = {{eq_f32, lt_f32, le_f32, ne_f32, num_f32},
                                        {eq_f64, lt_f64, le_f64, ne_f64, num_f64}};
    bool is_wide = type->bits == 64;
    Step step = {(is_real(type) ? reals[is_wide] : integers[2 * is_wide + (type->kind == SIGNED)])[relation.handler],
                 .in = {relation.swaps ? b : a, relation.swaps ? a : b}, .number = relation.inverts};
    for (int index = 0; index < 2; index++) {
        Value input = flush_if(decoder, flushes, step.in[index], type);
        step.in[index] = is_wide         ? input
                         : is_real(type) ? convert_real(decoder, input, type, &type_f32, NEAREST)
                                         : resize(decoder, input, type, 32);
    }
    return compute(decoder, 1, step);
}

static void decode_setp(Decoder *decoder)
{
    const Type *type = take_type(decoder, BIT_TYPES INTEGER_TYPES REAL_TYPES REAL_PAIRS);
    Relation relation = take_relation(decoder, type);
    int logic = choose(decoder, "and or xor");
    bool flushes = is_real(type) && take(decoder, "ftz");
    Value results[2], values[2];
    results[0] = read_result(decoder, &type_pred);
    results[1] = read_second_predicate(decoder);
    Value a = read_source(decoder, type), b = read_source(decoder, type);
    Value c = logic < 0 ? 0 : read_source(decoder, &type_pred);
    for (int index = 0; index < 2 && results[index]; index++) {
        if (type->half) {
            values[index] = compare(decoder, relation, flushes, type->half, half_of_pair(decoder, a, index),
                                    half_of_pair(decoder, b, index));
        } else {
            values[index] = compare(decoder, relation, flushes, type, a, b);
            relation.inverts = !relation.inverts;
        }
        if (c)
            values[index] = apply_logic(decoder, logic, 1, values[index], c);
    }
    for (int index = 0; index < 2 && results[index]; index++)
        assign(decoder, results[index], values[index]);
}

LANEWISE(select_narrow, u32, c ? a : b)
MIXED(select_wide, u64, u64, u64, u32, c ? a : b)

static void decode_selp(Decoder *decoder)
{
    const Type *type = take_type(decoder, BIT_TYPES INTEGER_TYPES "f32 f64");
    Value result = read_result(decoder, type), a = read_source(decoder, type), b = read_source(decoder, type);
    emit(decoder, (Step){type->bits == 64 ? select_wide : select_narrow,
                         {result},
                         {a, b, read_source(decoder, &type_pred)},
                         .role = ROLE_SELECTS});
}

/* The number has a bit for each class that passes: 0, subnormal, normal, infinite and NaN. */
#define CLASS(magnitude, least) ((magnitude != 0) + !(magnitude < least) + !(magnitude < INFINITY) + (a != a))
CONVERSION(classify_f32, u32, f32, (u32)number >> CLASS(fabsf(a), FLT_MIN) & 1)
CONVERSION(classify_f64, u32, f64, (u32)number >> CLASS(fabs(a), DBL_MIN) & 1)

/* Zero counts as normal. */
static void decode_testp(Decoder *decoder)
{
    static const s64 classes[] = {0x07, 0x08, 0x0F, 0x10, 0x05, 0x02};
    s64 passing = classes[require(decoder, "finite infinite number notanumber normal subnormal")];
    const Type *type = take_type(decoder, "f32 f64");
    Value result = read_result(decoder, &type_pred);
    emit(decoder, (Step){type->bits == 64 ? classify_f64 : classify_f32,
                         {result},
                         {read_source(decoder, type)},
                         .number = passing});
}

bool decode_comparison(Decoder *decoder)
{
    if (!opcode_is(decoder, "setp selp testp"))
        return false;
    (opcode_is(decoder, "setp") ? decode_setp : opcode_is(decoder, "selp") ? decode_selp : decode_testp)(decoder);
    return true;
}
