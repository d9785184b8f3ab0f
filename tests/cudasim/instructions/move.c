/* Moves, packing and unpacking, and changing the space of an address. */
#include "instructions/instructions.h"

/* The number is the width of the part, or where it starts. */
LANEWISE(join_narrow, u32, (a & ((1U << (u32)number) - 1)) | b << (u32)number)
CONVERSION(join_wide, u64, u32, a | (u64)b << 32)
LANEWISE(part_of_narrow, u32, a >> (u32)number)
CONVERSION(part_of_wide, u32, u64, a >> number)
LANEWISE(add_window, u64, a + number)

static Value join(Decoder *decoder, Value low, Value high, uint32_t bits)
{
    return compute(decoder, 2 * bits, (Step){bits == 32 ? join_wide : join_narrow, .in = {low, high}, .number = bits});
}

static Value part_of(Decoder *decoder, Value whole, uint32_t bits, int index)
{
    Handler *handler = width_of(decoder, whole) == 64 ? part_of_wide : part_of_narrow;
    return compute(decoder, bits, (Step){handler, .in = {whole}, .number = (s64)bits * index});
}

Value half_of_pair(Decoder *decoder, Value pair, int index)
{
    return index ? part_of(decoder, pair, 16, 1) : pair;
}

Value make_pair(Decoder *decoder, Value low, Value high)
{
    return join(decoder, low, high, 16);
}

/* Gives the type of the parts in the braces at `list`. */
static const Type *type_of_parts(Decoder *decoder, const Type *type, const Token *list, int *count)
{
    static const Type *const types[] = {&type_b8, &type_b16, &type_b32, &type_b64};
    *count = 1;
    for (const Token *end = end_of_brackets(decoder->reader, list); list < end; list++)
        *count += *list->name->text == ',';
    for (size_t index = 0; type->kind == BITS && index < COUNT(types); index++)
        if (types[index]->bits * *count == type->bits && (*count == 2 || (*count == 4 && type->bits < 128)))
            return types[index];
    refuse(decoder->reader, "a .%s value cannot have %d parts", type->name, *count);
}

static void decode_unpacking(Decoder *decoder, const Type *type)
{
    int count;
    const Type *part = type_of_parts(decoder, type, decoder->reader->token, &count);
    Value results[4];
    read_vector(decoder, read_result, part, count, results);
    Value whole = read_source(decoder, type);
    for (int index = 0; index < count; index++)
        assign(decoder, results[index], type->bits == 128 ? whole + index : part_of(decoder, whole, part->bits, index));
}

static void decode_packing(Decoder *decoder, const Type *type, Value result)
{
    int count;
    const Type *part = type_of_parts(decoder, type, decoder->reader->token + 1, &count);
    Value parts[4] = {0};
    read_vector(decoder, read_source, part, count, parts);
    if (type->bits == 128) {
        assign(decoder, result, parts[0]);
        assign(decoder, result + 1, parts[1]);
        return;
    }
    Value value = join(decoder, parts[0], parts[1], part->bits);
    if (count == 4)
        value = join(decoder, value, join(decoder, parts[2], parts[3], part->bits), 2 * part->bits);
    assign(decoder, result, value);
}

static void decode_mov(Decoder *decoder)
{
    const Type *type = take_type(decoder, BIT_TYPES INTEGER_TYPES "f32 f64 pred b128");
    if (is_next(decoder->reader, "{")) {
        decode_unpacking(decoder, type);
        return;
    }
    Value result = read_result(decoder, type);
    if (is_next(decoder->reader, ",") && *decoder->reader->token[1].name->text == '{') {
        decode_packing(decoder, type, result);
        return;
    }
    Value value = read_source(decoder, type);
    assign(decoder, result, value);
    if (type->bits == 128)
        assign(decoder, result + 1, value + 1);
}

static void decode_cvta(Decoder *decoder)
{
    bool leaves_generic = take(decoder, "to");
    u64 window = window_of(SPACE_SHARED + require(decoder, "shared local param global const"));
    const Type *type = take_type(decoder, "u64");
    Value result = read_result(decoder, type), address = read_source(decoder, type);
    emit(decoder, (Step){add_window, {result}, {address}, .number = (s64)(leaves_generic ? -window : window)});
}

bool decode_move(Decoder *decoder)
{
    if (!opcode_is(decoder, "mov cvta"))
        return false;
    (opcode_is(decoder, "mov") ? decode_mov : decode_cvta)(decoder);
    return true;
}
