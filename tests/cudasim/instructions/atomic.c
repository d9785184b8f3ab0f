/* Atomic updates and fences. Only one lane runs at a time, so what matters is their order. */
#include "instructions/formats.h"
#include "instructions/instructions.h"

typedef enum Update {
    AND,
    OR,
    XOR,
    EXCHANGE,
    COMPARE_AND_SWAP,
    ADD,
    INCREMENT,
    DECREMENT,
    MIN,
    MAX,
    MIN_SIGNED,
    MAX_SIGNED,
    ADD_F16,
    ADD_BF16,
    ADD_F32,
    ADD_F64
} Update;

static u64 add_halves(Update update, u64 old, u64 b)
{
    u64 sums = 0;
    for (int shift = 0; shift < 32; shift += 16) {
        u32 left = (u32)old >> shift, right = (u32)b >> shift;
        sums |= (u64)(update == ADD_F16 ? f16_of((f64)f32_of_f16(left) + f32_of_f16(right))
                                        : bf16_of((f64)f32_of_bf16(left) + f32_of_bf16(right)))
                << shift;
    }
    return sums;
}

/* In global memory subnormals are flushed, and in shared memory they are not. */
static u64 add_singles(f32 old, f32 b, bool is_global)
{
    return bits_of_f32(canonical_f32(is_global ? flushed_f32(flushed_f32(old) + flushed_f32(b)) : old + b));
}

static u64 updated(const Step *step, u64 old, u64 b, u64 c, bool is_global)
{
    int spare = 64 - 8 * step->size;
    switch ((Update)step->mode) {
    case AND:
        return old & b;
    case OR:
        return old | b;
    case XOR:
        return old ^ b;
    case EXCHANGE:
        return b;
    case COMPARE_AND_SWAP:
        return old << spare == b << spare ? c : old;
    case ADD:
        return old + b;
    case INCREMENT:
        return old >= b ? 0 : old + 1;
    case DECREMENT:
        return !old || old > b ? b : old - 1;
    case MIN:
    case MAX:
        return (old < b) == (step->mode == MIN) ? old : b;
    case MIN_SIGNED:
    case MAX_SIGNED:
        return ((s64)(old << spare) < (s64)(b << spare)) == (step->mode == MIN_SIGNED) ? old : b;
    case ADD_F16:
    case ADD_BF16:
        return add_halves(step->mode, old, b);
    case ADD_F32:
        return add_singles(f32_of((u32)old), f32_of((u32)b), is_global);
    case ADD_F64:
        break;
    }
    return bits_of_f64(f64_of(old) + f64_of(b));
}

static u64 lane_value(const Warp *warp, const Step *step, int input, u32 lane)
{
    const void *values = row(warp, step->in[input]);
    return step->size == 8 ? ((const u64 *)values)[lane] : ((const u32 *)values)[lane];
}

static void update_memory(Warp *warp, const Step *step)
{
    _Alignas(64) u8 *places[LANES];
    locate(warp, step, USE_UPDATE, places);
    const u64 *addresses = row(warp, step->in[0]);
    EACH_IN_TURN(warp) {
        bool is_global = (step->space == SPACE_GENERIC ? space_of(addresses[lane]) : step->space) == SPACE_GLOBAL;
        u8 *place = places[lane];
        u64 old = step->size == 8 ? *(u64 *)place : step->size == 4 ? *(u32 *)place : *(u16 *)place;
        u64 fresh = updated(step, old, lane_value(warp, step, 1, lane), lane_value(warp, step, 2, lane), is_global);
        void *results = row(warp, step->out[0]);
        if (step->size == 8)
            *(u64 *)place = fresh, ((u64 *)results)[lane] = old;
        else if (step->size == 4)
            *(u32 *)place = (u32)fresh, ((u32 *)results)[lane] = (u32)old;
        else
            *(u16 *)place = (u16)fresh, ((u32 *)results)[lane] = (u32)old;
    }
}

static void decode_update(Decoder *decoder)
{
    static const char *const types[] = {[AND] = "b32 b64",
                                        [OR] = "b32 b64",
                                        [XOR] = "b32 b64",
                                        [EXCHANGE] = "b32 b64",
                                        [COMPARE_AND_SWAP] = BIT_TYPES,
                                        [ADD] = (REAL_TYPES REAL_PAIRS "u32 s32 u64"),
                                        [INCREMENT] = "u32",
                                        [DECREMENT] = "u32",
                                        [MIN] = "u32 s32 u64 s64",
                                        [MAX] = "u32 s32 u64 s64"};
    Update update = require(decoder, "and or xor exch cas add inc dec min max");
    Step step = {.run = update_memory};
    const Type *type = take_access_modifiers(decoder, types[update], &step), *element = type->half ? type->half : type;
    bool returns = opcode_is(decoder, "atom");
    if (step.count > 1 || (!returns && (update == EXCHANGE || update == COMPARE_AND_SWAP)) ||
        (is_real(type) && element->bits == 16 && !take(decoder, "noftz")))
        refuse_instruction(decoder);
    step.is_strong = true;
    step.mode = element == &type_f16                    ? ADD_F16
                : element == &type_bf16                 ? ADD_BF16
                : element == &type_f32                  ? ADD_F32
                : element == &type_f64                  ? ADD_F64
                : type->kind == SIGNED && update >= MIN ? update + MIN_SIGNED - MIN
                                                        : update;
    step.out[0] = returns ? read_result(decoder, type) : new_temporary(decoder, type->bits);
    read_address(decoder, &step);
    step.in[1] = read_source(decoder, type);
    if (update == COMPARE_AND_SWAP)
        step.in[2] = read_source(decoder, type);
    emit(decoder, step);
}

static void fence(Warp *warp, const Step *step)
{
    (void)step;
    if (warp->launch->races)
        note_fence(warp);
}

static void decode_fence(Decoder *decoder)
{
    if (opcode_is(decoder, "fence"))
        take(decoder, "sc acq_rel acquire release");
    require(decoder, opcode_is(decoder, "fence") ? "cta cluster gpu sys" : "cta gl sys");
    emit(decoder, (Step){.run = fence});
}

bool decode_atomic(Decoder *decoder)
{
    if (!opcode_is(decoder, "atom red fence membar"))
        return false;
    (opcode_is(decoder, "atom red") ? decode_update : decode_fence)(decoder);
    return true;
}
