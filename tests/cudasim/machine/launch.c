/* Blocks run one after another, and the warps of a block take turns between its barriers. */
#include "machine/warp.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Instructions in a turn. A warp that spins must let the others run, and short turns interleave more. */
enum { LONG_TURN = 1 << 14, SHORT_TURN = 64 };

void fault(const Warp *warp, uint32_t lane, uint32_t line, CUresult result, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    Launch *launch = warp->launch;
    launch->result = complain(result, "kernel %s, line %u, block %" PRIu64 ", thread %u: %s", launch->kernel->name,
                              line, launch->block, warp->first_thread + lane, text);
    longjmp(launch->on_fault, 1);
}

/* SplitMix64. */
uint32_t next_random(Launch *launch)
{
    uint64_t bits = launch->random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    return (uint32_t)(((bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB)) >> 32);
}

/* The numbers below `count`: in order, or shuffled if there is a seed. */
static void choose_order(Launch *launch, uint8_t *order, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++)
        order[index] = (uint8_t)index;
    for (uint32_t left = count; settings.seed && left > 1; left--) {
        uint32_t other = next_random(launch) % left;
        uint8_t moved = order[other];
        order[other] = order[left - 1];
        order[left - 1] = moved;
    }
}

static Lanes lanes_of(const Launch *launch, const Warp *warp)
{
    uint64_t count = volume(launch->geometry.block) - warp->first_thread;
    return count >= LANES ? ALL_LANES : ((Lanes)1 << count) - 1;
}

static void run_until_all_wait(Launch *launch)
{
    uint8_t order[MAX_THREADS / LANES];
    for (bool is_busy = true; is_busy;) {
        is_busy = false;
        choose_order(launch, order, launch->warp_count);
        for (uint32_t index = 0; index < launch->warp_count; index++) {
            bool is_short = settings.seed && next_random(launch) % 2;
            is_busy |= run_warp(&launch->warps[order[index]], is_short ? next_random(launch) % SHORT_TURN : LONG_TURN);
        }
    }
}

/* Lets the threads through the barrier that they wait at. Returns false if they have all ended instead. */
static bool pass_barrier(Launch *launch)
{
    Warp *end = launch->warps + launch->warp_count, *waiting = launch->warps;
    while (waiting < end && !waiting->at_barrier)
        waiting++;
    if (waiting == end)
        return false;
    uint32_t position = waiting->position[first_lane(waiting->at_barrier)];
    for (Warp *warp = launch->warps; warp < end; warp++) {
        Lanes absent = lanes_of(launch, warp) & ~(warp->at_barrier & lanes_equal_to(warp->position, position));
        if (absent)
            fault(warp, first_lane(absent), waiting->barrier_line, CUDA_ERROR_LAUNCH_FAILED,
                  "divergent barrier: this thread %s",
                  has_lane(warp->live, first_lane(absent)) ? "waits at another barrier" : "has exited");
        warp->at_barrier = 0;
        hold_back_some_lanes(warp);
    }
    launch->tally = launch->votes;
    launch->votes = 0;
    if (launch->races)
        note_barrier(launch);
    return true;
}

static uint64_t size_of_space(const Launch *launch, Space space)
{
    uint64_t bytes = launch->kernel->space_bytes[space];
    return space == SPACE_LOCAL ? bytes * launch->warp_count * LANES : bytes + launch->geometry.dynamic_shared_bytes;
}

static void run_block(Launch *launch)
{
    for (Space space = SPACE_SHARED; space <= SPACE_LOCAL; space++)
        fill_with_garbage(launch->bytes[space], size_of_space(launch, space));
    Warp *end = launch->warps + launch->warp_count;
    for (Warp *warp = launch->warps; warp < end; warp++) {
        EACH_LANE
            warp->position[lane] = 0;
        warp->live = lanes_of(launch, warp);
        warp->instructions = 0;
        warp->has_undefined = false;
        choose_order(launch, warp->lane_order, LANES);
        hold_back_some_lanes(warp);
    }
    if (launch->races)
        note_block_start(launch);
    do
        run_until_all_wait(launch);
    while (pass_barrier(launch));
    for (const Warp *warp = launch->warps; warp < end; warp++) {
        launch->cost.warp_instructions += warp->instructions;
        if (launch->cost.longest_warp < warp->instructions)
            launch->cost.longest_warp = warp->instructions;
    }
}

static void run_grid(Launch *launch)
{
    if (setjmp(launch->on_fault))
        return;
    /* A generator of full period visits each number below a power of two once, with no table. */
    uint64_t blocks = volume(launch->geometry.grid), period = 1, multiplier = 1, increment = 1, flip = 0, state = 0;
    while (period < blocks)
        period *= 2;
    if (settings.seed) {
        multiplier = 4 * (uint64_t)next_random(launch) + 1;
        increment = next_random(launch) | 1;
        flip = next_random(launch);
    }
    for (uint64_t visited = 0; visited < period; visited++, state = state * multiplier + increment) {
        launch->block = (state ^ flip) & (period - 1);
        if (launch->block < blocks)
            run_block(launch);
    }
}

static void make_regions(Launch *launch, Space space)
{
    const Kernel *kernel = launch->kernel;
    launch->regions[space] = allocate(kernel->variables[space].count * sizeof(Region));
    for (size_t index = 0; index < kernel->variables[space].count; index++) {
        const Variable *variable = &kernel->variables[space].items[index];
        launch->regions[space][index] = (Region){
            .address = variable->address,
            .size = variable->is_dynamic ? launch->geometry.dynamic_shared_bytes : variable->size,
            .bytes = launch->bytes[space] + (variable->is_dynamic ? kernel->space_bytes[space] : variable->offset),
            .thread_stride = space == SPACE_LOCAL ? kernel->space_bytes[space] : 0,
            .space = space,
        };
    }
}

static void make_warps(Launch *launch)
{
    const Kernel *kernel = launch->kernel;
    launch->warps = allocate(launch->warp_count * sizeof(Warp));
    launch->registers = allocate(launch->warp_count * kernel->register_bytes);
    fill_with_garbage(launch->registers, launch->warp_count * kernel->register_bytes);
    for (uint32_t index = 0; index < launch->warp_count; index++)
        launch->warps[index] = (Warp){.registers = launch->registers + index * kernel->register_bytes,
                                      .constants_end = kernel->constants + kernel->constant_bytes,
                                      .launch = launch,
                                      .first_thread = index * LANES};
}

CUresult run_kernel(const Kernel *kernel, const Geometry *geometry, uint8_t *parameters, const void *owner, Cost *cost)
{
    static uint64_t serial;
    Launch launch = {.kernel = kernel, .geometry = *geometry, .owner = owner, .serial = ++serial};
    launch.random = settings.seed << 32 ^ serial;
    launch.warp_count = (uint32_t)((volume(geometry->block) + LANES - 1) / LANES);
    for (Space space = SPACE_SHARED; space <= SPACE_PARAMETER; space++) {
        launch.bytes[space] = space == SPACE_PARAMETER ? parameters : allocate(size_of_space(&launch, space));
        make_regions(&launch, space);
    }
    make_warps(&launch);
    if (settings.finds_races)
        start_finding_races(&launch);

    /* The device does not share the caller's rounding, or its treatment of subnormals. */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    run_grid(&launch);
    fesetenv(&environment);

    if (launch.races)
        stop_finding_races(&launch);
    for (uint32_t index = 0; index < launch.warp_count; index++)
        free(launch.warps[index].undefined);
    for (Space space = SPACE_SHARED; space <= SPACE_PARAMETER; space++)
        free(launch.regions[space]);
    free(launch.bytes[SPACE_SHARED]);
    free(launch.bytes[SPACE_LOCAL]);
    free(launch.registers);
    free(launch.warps);
    *cost = launch.cost;
    return launch.result;
}
