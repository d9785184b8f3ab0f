/* Loads and stores. */
#include "instructions/instructions.h"

#define TRANSFERS(Element, Lane, count)                                               \
    static void load_##Element##_##count(Warp *warp, const Step *step)                \
    {                                                                                 \
        _Alignas(64) u8 *places[LANES];                                               \
        Pattern pattern = locate(warp, step, USE_READ, places);                       \
        const Element *first = (const Element *)places[0];                            \
        for (size_t index = 0; index < count; index++) {                              \
            Lane *restrict results = row(warp, step->out[index]);                     \
            for (size_t lane = 0; pattern == PATTERN_DENSE && lane < LANES; lane++)   \
                results[lane] = first[lane * count + index];                          \
            for (size_t lane = 0; pattern == PATTERN_UNIFORM && lane < LANES; lane++) \
                results[lane] = first[index];                                         \
            for (size_t lane = 0; pattern == PATTERN_ANY && lane < LANES; lane++)     \
                results[lane] = ((const Element *)places[lane])[index];               \
        }                                                                             \
    }                                                                                 \
    static void store_##Element##_##count(Warp *warp, const Step *step)               \
    {                                                                                 \
        _Alignas(64) u8 *places[LANES];                                               \
        const Lane *values[count];                                                    \
        for (size_t index = 0; index < count; index++)                                \
            values[index] = row(warp, step->in[1 + index]);                           \
        if (locate(warp, step, USE_WRITE, places) == PATTERN_DENSE) {                 \
            Element *restrict first = (Element *)places[0];                           \
            for (size_t lane = 0; lane < LANES; lane++)                               \
                for (size_t index = 0; index < count; index++)                        \
                    first[lane * count + index] = (Element)values[index][lane];       \
            return;                                                                   \
        }                                                                             \
        EACH_IN_TURN(warp)                                                            \
            for (size_t index = 0; index < count; index++)                            \
                ((Element *)places[lane])[index] = (Element)values[index][lane];      \
    }
#define VECTORS(Element, Lane) TRANSFERS(Element, Lane, 1) TRANSFERS(Element, Lane, 2) TRANSFERS(Element, Lane, 4)
VECTORS(u8, u32)
VECTORS(u16, u32)
VECTORS(u32, u32)
TRANSFERS(u64, u64, 1)
TRANSFERS(u64, u64, 2)

#define BY_COUNT(name) {name##_1, name##_2, name##_4}
static Handler *const loads[4][3] = {
    BY_COUNT(load_u8), BY_COUNT(load_u16), BY_COUNT(load_u32), {load_u64_1, load_u64_2}};
static Handler *const stores[4][3] = {
    BY_COUNT(store_u8), BY_COUNT(store_u16), BY_COUNT(store_u32), {store_u64_1, store_u64_2}};

/* The number is an offset into the launch's parameters, which was checked when the step was made. */
static void load_parameter(Warp *warp, const Step *step)
{
    const u8 *bytes = warp->launch->bytes[SPACE_PARAMETER] + step->number;
    for (int index = 0; index < step->count; index++, bytes += step->size) {
        u64 value = step->size == 8   ? *(const u64 *)bytes
                    : step->size == 4 ? *(const u32 *)bytes
                    : step->size == 2 ? *(const u16 *)bytes
                                      : *bytes;
        void *results = row(warp, step->out[index]);
        if (step->size == 8)
            EACH_LANE
                ((u64 *)results)[lane] = value;
        else
            EACH_LANE
                ((u32 *)results)[lane] = (u32)value;
    }
}

const Type *take_access_modifiers(Decoder *decoder, const char *types, Step *step)
{
    enum { WEAK, VOLATILE, RELAXED, ACQUIRE, RELEASE, BOTH };
    int order = choose(decoder, "weak volatile relaxed acquire release acq_rel");
    step->is_strong = order > WEAK;
    step->acquires = order == ACQUIRE || order == BOTH;
    step->releases = order == RELEASE || order == BOTH;
    take(decoder, "cta cluster gpu sys");
    step->space = take(decoder, "shared::cta") ? SPACE_SHARED
                  : take(decoder, "param::entry param::func")
                      ? SPACE_PARAMETER
                      : (u8)(1 + choose(decoder, "shared local param global const"));
    step->count = (u8)(1 << (1 + choose(decoder, "v2 v4")));
    step->role = ROLE_HAS_EFFECT;
    const Type *type = take_type(decoder, types);
    step->size = (u8)(type->bits / 8);
    if (step->size * step->count > 16)
        refuse_instruction(decoder);
    if (decoder->kernel->smallest_access > step->size * step->count && step->space != SPACE_PARAMETER &&
        step->space != SPACE_LOCAL)
        decoder->kernel->smallest_access = step->size * step->count;
    return type;
}

static const Symbol *read_variable(Decoder *decoder, Step *step)
{
    const Symbol *variable = read_symbol(decoder, SYMBOL_VARIABLE);
    if (step->space == SPACE_PARAMETER && variable->is_argument)
        step->space = SPACE_LOCAL;
    if (step->space != SPACE_GENERIC && step->space != variable->space)
        refuse(decoder->reader, "%s is not in %s memory", variable->name->text, space_names[step->space]);
    u64 window = step->space == SPACE_GENERIC ? window_of(variable->space) : 0;
    step->in[0] = constant(decoder, 64, window + variable->variable.address);
    return variable;
}

const Symbol *read_address(Decoder *decoder, Step *step)
{
    Reader *reader = decoder->reader;
    start_operand(decoder);
    expect(reader, "[");
    const Symbol *symbol = find_symbol(reader, reader->token->name), *variable = NULL;
    if (symbol && symbol->kind == SYMBOL_VARIABLE) {
        variable = read_variable(decoder, step);
    } else {
        bool is_short = symbol && symbol->type && symbol->type->bits == 32 && step->space != SPACE_GENERIC &&
                        step->space < SPACE_GLOBAL;
        const Type *type = is_short ? &type_u32 : &type_u64;
        decoder->needs_comma = false;
        step->in[0] = resize(decoder, read_source(decoder, type), type, 64);
    }
    step->number = (s64)read_offset(reader);
    if (step->number != (s32)step->number)
        refuse(reader, "the offset of an address must fit in 32 bits");
    expect(reader, "]");
    return variable;
}

static const Type *take_transfer_modifiers(Decoder *decoder, Step *step)
{
    take(decoder, "ca cg cs lu cv wb wt");
    take(decoder, "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate");
    take(decoder, "L2::64B L2::128B L2::256B");
    return take_access_modifiers(decoder, BIT_TYPES BYTE_TYPES INTEGER_TYPES "b8 b128 f32 f64", step);
}

/* A register of 128 bits moves as its two halves. */
static void split_if_long(Step *step, Value *values)
{
    if (step->size == 16) {
        step->size = 8;
        step->count = 2;
        values[1] = values[0] + 1;
    }
}

static bool lies_within(const Symbol *variable, const Step *step)
{
    u64 size = (u64)step->size * step->count;
    return step->number >= 0 && (u64)step->number + size <= variable->variable.size &&
           (variable->variable.address + (u64)step->number) % size == 0;
}

static void decode_load(Decoder *decoder)
{
    Step step = {0};
    const Type *type = take_transfer_modifiers(decoder, &step);
    step.is_noncoherent = step.space == SPACE_GLOBAL && (take(decoder, "nc") || opcode_is(decoder, "ldu"));
    decoder->kernel->reads_noncoherently |= step.is_noncoherent;
    Value results[4];
    read_vector(decoder, read_wider_result, type, step.count, results);
    const Symbol *variable = read_address(decoder, &step);
    split_if_long(&step, results);
    step.run = loads[first_lane(step.size)][step.count / 2];
    if (variable && step.space == SPACE_PARAMETER && lies_within(variable, &step)) {
        step.run = load_parameter;
        step.number += (s64)variable->variable.offset;
    }
    /* The handlers fill a narrow row with zeros above what they load. */
    for (int index = 0; index < step.count; index++) {
        uint32_t bits = width_of(decoder, results[index]);
        bool fits = bits <= type->bits || (bits < 64 && type->kind != SIGNED);
        step.out[index] = fits ? results[index] : new_temporary(decoder, type->bits);
    }
    emit(decoder, step);
    for (int index = 0; index < step.count; index++)
        if (step.out[index] != results[index])
            assign(decoder, results[index], resize(decoder, step.out[index], type, width_of(decoder, results[index])));
}

static void decode_store(Decoder *decoder)
{
    Step step = {0};
    const Type *type = take_transfer_modifiers(decoder, &step);
    read_address(decoder, &step);
    read_vector(decoder, read_wider_source, type, step.count, step.in + 1);
    split_if_long(&step, step.in + 1);
    step.run = stores[first_lane(step.size)][step.count / 2];
    emit(decoder, step);
}

bool decode_transfer(Decoder *decoder)
{
    if (!opcode_is(decoder, "ld ldu st"))
        return false;
    (opcode_is(decoder, "st") ? decode_store : decode_load)(decoder);
    return true;
}
