/* What the lanes of a warp, or the threads of a block, do together. The first input of a warp's step is its member
 * mask; by the time the step runs, every live lane that an active lane names is active too. */
#include "instructions/instructions.h"

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

static void track_shuffle(Warp *warp, const Step *step, const u32 sources[LANES], Lanes undefined)
{
    Lanes given = undefined_lanes(warp, step->in[1]);
    Lanes unknown_source = undefined_lanes(warp, step->in[2]) | undefined_lanes(warp, step->in[3]);
    for (u32 lane = 0; given && lane < LANES; lane++)
        undefined |= (Lanes)has_lane(given, sources[lane]) << lane;
    set_undefined_lanes(warp, step->out[0], (undefined | unknown_source) & warp->active);
    if (step->out_count > 1)
        set_undefined_lanes(warp, step->out[1], unknown_source);
}

static void shuffle(Warp *warp, const Step *step)
{
    const u32 *members = row(warp, step->in[0]), *values = row(warp, step->in[1]);
    const u32 *offsets = row(warp, step->in[2]), *limits = row(warp, step->in[3]);
    _Alignas(64) u32 sources[LANES], in_range[LANES], results[LANES];
    u32 mode = step->mode;
    Lanes active = warp->active, undefined = 0;
    for (u32 lane = 0; lane < LANES; lane++) {
        u32 offset = offsets[lane] & 31, segment = limits[lane] >> 8 & 31;
        s32 bound = (s32)((lane & segment) | (limits[lane] & 31 & ~segment));
        s32 source = (s32)(mode == SHUFFLE_UP          ? lane - offset
                           : mode == SHUFFLE_DOWN      ? lane + offset
                           : mode == SHUFFLE_BUTTERFLY ? lane ^ offset
                                                       : (lane & segment) | (offset & ~segment));
        in_range[lane] = mode == SHUFFLE_UP ? source >= bound : source <= bound;
        sources[lane] = in_range[lane] ? (u32)source : lane;
        undefined |= (~(members[lane] & active) >> sources[lane] & 1) << lane;
    }
    for (u32 lane = 0; lane < LANES; lane++)
        results[lane] = values[sources[lane]];
    if ((undefined & active) || warp->has_undefined)
        track_shuffle(warp, step, sources, undefined);
    memcpy(row(warp, step->out[0]), results, sizeof results);
    if (step->out_count > 1)
        memcpy(row(warp, step->out[1]), in_range, sizeof in_range);
}

enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };

static void vote(Warp *warp, const Step *step)
{
    const Lanes *members = row(warp, step->in[0]);
    Lanes ayes = lanes_equal_to(row(warp, step->in[1]), 1);
    u32 *results = row(warp, step->out[0]);
    for (u32 lane = 0; lane < LANES; lane++) {
        Lanes voters = members[lane] & warp->active, ballot = ayes & voters;
        results[lane] = step->mode == VOTE_BALLOT ? ballot
                        : step->mode == VOTE_ANY  ? ballot != 0
                                                  : ballot == voters || (step->mode == VOTE_UNIFORM && !ballot);
    }
}

enum { REDUCE_ADD, REDUCE_AND, REDUCE_OR, REDUCE_XOR, REDUCE_MIN, REDUCE_MAX };

/* The number flips the sign bit of signed values, which then compare as unsigned ones. */
static u32 combined(const Step *step, u32 a, u32 b)
{
    if (step->mode >= REDUCE_MIN)
        return ((a ^ (u32)step->number) < (b ^ (u32)step->number)) == (step->mode == REDUCE_MIN) ? a : b;
    return step->mode == REDUCE_ADD   ? a + b
           : step->mode == REDUCE_AND ? a & b
           : step->mode == REDUCE_OR  ? a | b
                                      : a ^ b;
}

static void reduce(Warp *warp, const Step *step)
{
    const u32 *members = row(warp, step->in[0]), *values = row(warp, step->in[1]);
    u32 *results = row(warp, step->out[0]);
    for (Lanes left = warp->active, group; left; left &= ~group) {
        group = members[first_lane(left)] & left;
        u32 total = values[first_lane(group)];
        EACH_OF(group &(group - 1))
            total = combined(step, total, values[lane]);
        EACH_OF(group)
            results[lane] = total;
    }
}

static void match_any(Warp *warp, const Step *step)
{
    const u32 *members = row(warp, step->in[0]);
    const u64 *values = row(warp, step->in[1]);
    u32 *results = row(warp, step->out[0]);
    for (u32 own = 0; own < LANES; own++) {
        Lanes equal = 0;
        for (u32 lane = 0; lane < LANES; lane++)
            equal |= (Lanes)(values[lane] == values[own]) << lane;
        results[own] = equal & members[own] & warp->active;
    }
}

static void join_lanes(Warp *warp, const Step *step)
{
    const Lanes *members = row(warp, step->in[0]);
    for (Lanes left = warp->active; warp->launch->races && left; left &= ~members[first_lane(left)])
        note_warp_barrier(warp, members[first_lane(left)] & left);
}

/* Reads the member mask, which is the last operand. */
static void emit_gathering(Decoder *decoder, Step step)
{
    step.in[0] = read_source(decoder, &type_b32);
    fall_into(decoder, new_stretch(decoder));
    decoder->kernel->stretches.items[decoder->stretch].gathers = true;
    emit(decoder, step);
}

static void decode_exchange(Decoder *decoder)
{
    Step step = {.role = ROLE_HAS_EFFECT};
    require(decoder, "sync");
    if (opcode_is(decoder, "shfl")) {
        step = (Step){shuffle, .role = ROLE_SHUFFLES, .mode = (u8)require(decoder, "up down bfly idx")};
        step.out[0] = read_result(decoder, take_type(decoder, "b32"));
        step.out[1] = read_second_predicate(decoder);
        for (int index = 1; index <= 3; index++)
            step.in[index] = read_source(decoder, &type_b32);
    } else if (opcode_is(decoder, "vote")) {
        step.run = vote;
        step.mode = (u8)require(decoder, "all any uni ballot");
        step.out[0] = read_result(decoder, take_type(decoder, step.mode == VOTE_BALLOT ? "b32" : "pred"));
        step.in[1] = read_source(decoder, &type_pred);
    } else if (opcode_is(decoder, "redux")) {
        step.run = reduce;
        step.mode = (u8)require(decoder, "add and or xor min max");
        const Type *type = take_type(decoder, step.mode == REDUCE_ADD || step.mode >= REDUCE_MIN ? "u32 s32" : "b32");
        step.number = type->kind == SIGNED ? INT32_MIN : 0;
        step.out[0] = read_result(decoder, type);
        step.in[1] = read_source(decoder, type);
    } else {
        step.run = match_any;
        require(decoder, "any");
        const Type *type = take_type(decoder, "b32 b64");
        step.out[0] = read_result(decoder, &type_b32);
        step.in[1] = resize(decoder, read_source(decoder, type), type, 64);
    }
    emit_gathering(decoder, step);
}

static void cast_votes(Warp *warp, const Step *step)
{
    warp->launch->votes += (u32)__builtin_popcount(warp->active & lanes_equal_to(row(warp, step->in[0]), 1));
}

LANEWISE(count_of_votes, u32, warp->launch->tally)
LANEWISE(all_voted, u32, warp->launch->tally == volume(warp->launch->geometry.block))
LANEWISE(any_voted, u32, warp->launch->tally != 0)
LANEWISE(active_lanes, u32, warp->active)

/* Only barriers of the whole block are known. All threads must come to the same instruction, so its number is moot. */
static void decode_barrier(Decoder *decoder)
{
    static Handler *const tallies[] = {count_of_votes, all_voted, any_voted};
    take(decoder, "cta");
    take(decoder, "aligned");
    int tally = require(decoder, "sync red") ? require(decoder, "popc and or") : -1;
    Value result = tally < 0 ? 0 : read_result(decoder, take_type(decoder, tally ? "pred" : "u32"));
    start_operand(decoder);
    if (expect_integer(decoder->reader) > 15)
        refuse(decoder->reader, "a block has 16 barriers");
    if (result)
        emit(decoder, (Step){cast_votes, .in = {read_source(decoder, &type_pred)}, .role = ROLE_HAS_EFFECT});
    uint32_t next = new_stretch(decoder);
    add_target(decoder, next);
    end_stretch(decoder, END_BARRIER, 0, next);
    if (result)
        emit(decoder, (Step){tallies[tally], .out = {result}});
}

bool decode_collective(Decoder *decoder)
{
    if (opcode_is(decoder, "shfl vote redux match")) {
        decode_exchange(decoder);
    } else if (opcode_is(decoder, "bar") && take(decoder, "warp")) {
        require(decoder, "sync");
        emit_gathering(decoder, (Step){join_lanes, .role = ROLE_HAS_EFFECT});
    } else if (opcode_is(decoder, "bar barrier")) {
        decode_barrier(decoder);
    } else if (opcode_is(decoder, "activemask")) {
        emit(decoder, (Step){active_lanes, .out = {read_result(decoder, take_type(decoder, "b32"))}});
    } else {
        return false;
    }
    return true;
}
