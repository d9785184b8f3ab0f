#include "machine/lanewise.h"
#include "ptx/decoder.h"

#define AXES(name) name ".x " name ".y " name ".z "
static const char grid_registers[] = AXES("%tid") AXES("%ctaid") AXES("%ntid") AXES("%nctaid");
enum { THREAD_INDEX, BLOCK_INDEX, BLOCK_EXTENT, GRID_EXTENT };

static u32 coordinate(u64 index, const u32 extents[3], int axis)
{
    if (extents[1] == 1 && extents[2] == 1)
        return axis ? 0 : (u32)index;
    for (int lower = 0; lower < axis; lower++)
        index /= extents[lower];
    return (u32)(index % extents[axis]);
}

static void read_grid_register(Warp *warp, const Step *step)
{
    const Geometry *geometry = &warp->launch->geometry;
    u32 *results = row(warp, step->out[0]), first = warp->first_thread;
    int kind = step->mode / 3, axis = step->mode % 3;
    if (kind == THREAD_INDEX && !axis && geometry->block[1] * geometry->block[2] == 1) {
        EACH_LANE
            results[lane] = first + lane;
    } else if (kind == THREAD_INDEX) {
        for (u32 lane = 0; lane < LANES; lane++)
            results[lane] = coordinate(first + lane, geometry->block, axis);
    } else {
        u32 value = kind == BLOCK_INDEX    ? coordinate(warp->launch->block, geometry->grid, axis)
                    : kind == BLOCK_EXTENT ? geometry->block[axis]
                                           : geometry->grid[axis];
        EACH_LANE
            results[lane] = value;
    }
}

LANEWISE(lane_index, u32, lane)
LANEWISE(lane_mask_eq, u32, 1U << lane)
LANEWISE(lane_mask_lt, u32, (1U << lane) - 1)
LANEWISE(lane_mask_le, u32, (2U << lane) - 1)
LANEWISE(lane_mask_gt, u32, -(2U << lane))
LANEWISE(lane_mask_ge, u32, -(1U << lane))
LANEWISE(warp_size, u32, LANES)
LANEWISE(dynamic_shared_size, u32, warp->launch->geometry.dynamic_shared_bytes)
LANEWISE(invert_predicate, u32, a ^ 1)

static Value read_special_register(Decoder *decoder)
{
    static Handler *const handlers[] = {lane_index,   lane_mask_eq, lane_mask_lt, lane_mask_le,
                                        lane_mask_gt, lane_mask_ge, warp_size,    dynamic_shared_size};
    const char *name = decoder->reader->token->name->text;
    int of_grid = find_word(grid_registers, name);
    int other = find_word(
        "%laneid %lanemask_eq %lanemask_lt %lanemask_le %lanemask_gt %lanemask_ge WARP_SZ %dynamic_smem_size", name);
    if (of_grid < 0 && other < 0)
        refuse(decoder->reader, "'%s' is not declared", name);
    decoder->reader->token++;
    return compute(decoder, 32, (Step){other < 0 ? read_grid_register : handlers[other], .mode = (u8)of_grid});
}

void start_operand(Decoder *decoder)
{
    if (decoder->needs_comma)
        expect(decoder->reader, ",");
    decoder->needs_comma = true;
}

Symbol *read_symbol(Decoder *decoder, SymbolKind kind)
{
    static const char *const wanted[] = {"a register", "a variable", "a label", "a table of labels", "a function"};
    Reader *reader = decoder->reader;
    Symbol *symbol = find_symbol(reader, reader->token->name);
    if (!symbol && reader->token->kind == TOKEN_WORD)
        refuse(reader, "'%s' is not declared", reader->token->name->text);
    if (!symbol || symbol->kind != kind)
        refuse_token(reader, wanted[kind]);
    if (symbol->space == SPACE_SHARED && symbol->placed_in != decoder->kernel)
        place_variable(decoder, symbol);
    reader->token++;
    return symbol;
}

static Value read_register(Decoder *decoder, const Type *type, bool may_be_wider)
{
    const Name *name = decoder->reader->token->name;
    const Symbol *symbol = read_symbol(decoder, SYMBOL_REGISTER);
    u32 bits = symbol->type->bits;
    if (bits != type->bits && !(may_be_wider && bits > type->bits && bits <= 64))
        refuse(decoder->reader, "%s is a .%s register, where .%s is wanted", name->text, symbol->type->name,
               type->name);
    return (Value)(symbol->first + (symbol->count ? name->index : 0) * (bits == 128 ? 2 : 1));
}

static Value read_destination(Decoder *decoder, const Type *type, bool may_be_wider)
{
    start_operand(decoder);
    return accept(decoder->reader, "_") ? new_register(decoder, type->bits)
                                        : read_register(decoder, type, may_be_wider);
}

Value read_result(Decoder *decoder, const Type *type)
{
    return read_destination(decoder, type, false);
}

Value read_wider_result(Decoder *decoder, const Type *type)
{
    return read_destination(decoder, type, true);
}

Value read_second_predicate(Decoder *decoder)
{
    if (!accept(decoder->reader, "|"))
        return 0;
    decoder->needs_comma = false;
    return read_result(decoder, &type_pred);
}

static Value read_value(Decoder *decoder, const Type *type, bool may_be_wider)
{
    Reader *reader = decoder->reader;
    start_operand(decoder);
    if (type == &type_pred && accept(reader, "!"))
        return APPLY(decoder, invert_predicate, 1, read_register(decoder, type, false));
    if (type->bits > 64)
        return read_register(decoder, type, false);
    if (reader->token->kind != TOKEN_WORD)
        return constant(decoder, type->bits, read_literal(reader, type));
    const Symbol *symbol = find_symbol(reader, reader->token->name);
    if (!symbol)
        return resize(decoder, read_special_register(decoder), &type_u32, type->bits);
    if (symbol->kind != SYMBOL_VARIABLE)
        return read_register(decoder, type, may_be_wider);
    uint64_t address = read_symbol(decoder, SYMBOL_VARIABLE)->variable.address;
    return constant(decoder, type->bits, address + read_offset(reader));
}

Value read_source(Decoder *decoder, const Type *type)
{
    return read_value(decoder, type, false);
}

Value read_wider_source(Decoder *decoder, const Type *type)
{
    return resize(decoder, read_value(decoder, type, true), type, type->bits);
}

void read_vector(Decoder *decoder, Value (*read)(Decoder *, const Type *), const Type *type, int count, Value *values)
{
    start_operand(decoder);
    bool has_braces = count > 1 || is_next(decoder->reader, "{");
    if (has_braces)
        expect(decoder->reader, "{");
    decoder->needs_comma = false;
    for (int index = 0; index < count; index++)
        values[index] = read(decoder, type);
    if (has_braces)
        expect(decoder->reader, "}");
}
