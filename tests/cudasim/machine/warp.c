/* Each lane has its own position, as on sm_70 and later, so lanes may run in any order and only collective instructions
 * make them wait. Running the lanes with the least position first brings them together again where their paths meet. */
#include "machine/warp.h"

#include <string.h>

static uint32_t least_position(const Warp *warp, Lanes lanes)
{
    uint32_t least = UINT32_MAX;
    for (uint32_t lane = 0; lanes && lane < LANES; lane++) {
        uint32_t position = warp->position[lane] | ((lanes >> lane & 1) - 1);
        least = position < least ? position : least;
    }
    return least;
}

static void move_lanes(Warp *warp, Lanes lanes, uint32_t position)
{
    uint32_t *positions = warp->position;
    EACH_LANE
        positions[lane] = has_lane(lanes, lane) ? position : positions[lane];
}

void hold_back_some_lanes(Warp *warp)
{
    if (settings.seed)
        warp->held_back = next_random(warp->launch) % 2 ? next_random(warp->launch) : 0;
}

#define RESTORE_IDLE_LANES(Value, to, from, active)                               \
    EACH_LANE                                                                     \
    {                                                                             \
        Value fresh = ((Value *)(to))[lane], old = ((const Value *)(from))[lane]; \
        ((Value *)(to))[lane] = (Value)(active) >> (Value)lane & 1 ? fresh : old; \
    }

/* Saves each result from `index` on, runs the step, and puts back what the idle lanes held. */
static void run_step_for_some_lanes(Warp *warp, const Step *step, int index)
{
    _Alignas(64) uint8_t saved[WIDE_ROW];
    void *result = row(warp, step->out[index]);
    Lanes active = warp->active;
    uint8_t kept_bytes = step->kept_bytes[index];
    if (kept_bytes == 8)
        memcpy(saved, result, WIDE_ROW);
    else if (kept_bytes)
        memcpy(saved, result, NARROW_ROW);
    if (index + 1 < step->out_count)
        run_step_for_some_lanes(warp, step, index + 1);
    else
        step->run(warp, step);
    if (kept_bytes == 8)
        RESTORE_IDLE_LANES(uint64_t, result, saved, active)
    else if (kept_bytes)
        RESTORE_IDLE_LANES(uint32_t, result, saved, active)
}

static void run_steps(Warp *warp, const Stretch *stretch)
{
    const Step *step = warp->launch->kernel->steps.items + stretch->first_step, *end = step + stretch->step_count;
    if (warp->active == warp->live)
        for (; step < end && !warp->has_undefined; step++)
            step->run(warp, step);
    for (; step < end; step++) {
        if (warp->has_undefined)
            follow_undefined(warp, step);
        if (step->out_count > 1 || step->kept_bytes[0])
            run_step_for_some_lanes(warp, step, 0);
        else
            step->run(warp, step);
    }
    warp->instructions += stretch->instruction_count;
}

/* The usual case: the whole warp has come to a collective step that names all its lanes. */
static bool is_converged(const Warp *warp, const Step *step)
{
    return warp->active == warp->live && !settings.seed &&
           lanes_equal_to(row(warp, step->in[0]), ALL_LANES) == ALL_LANES;
}

/* Of the lanes that have come to a collective step, those whose partners have all come too, or have exited. */
static Lanes lanes_with_partners(const Warp *warp, const Step *step, Lanes arrived)
{
    const Lanes *members = row(warp, step->in[0]);
    Lanes ready = 0;
    for (Lanes rest = arrived; rest;) {
        Lanes named = members[first_lane(rest)], group = rest & lanes_equal_to(members, named);
        if (group & ~named)
            fault(warp, first_lane(group & ~named), step->line, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "the member mask 0x%08x leaves out this thread's own lane", named);
        if (group == (named & warp->live))
            ready |= group;
        rest &= ~group;
    }
    return ready;
}

static void follow_table(Warp *warp, const Stretch *stretch, const uint32_t *targets)
{
    const uint32_t *choices = row(warp, stretch->selector);
    EACH_OF(warp->active) {
        if (choices[lane] >= stretch->target_count)
            fault(warp, lane, stretch->line, CUDA_ERROR_ILLEGAL_INSTRUCTION, "branch to entry %u of a table of %u",
                  choices[lane], stretch->target_count);
        warp->position[lane] = targets[choices[lane]];
    }
}

enum { DISPERSED = -1 };

/* Returns where all the active lanes go on, or DISPERSED once it has moved them itself. */
static int64_t leave_stretch(Warp *warp, const Stretch *stretch)
{
    const uint32_t *targets = warp->launch->kernel->targets.items + stretch->first_target;
    if (warp->has_undefined && stretch->target_count > 1)
        require_defined(warp, stretch->selector, stretch->line);
    switch (stretch->ending) {
    case END_JUMP:
        return targets[0];
    case END_BRANCH: {
        Lanes passing = warp->active & lanes_equal_to(row(warp, stretch->selector), 0);
        if (!passing || passing == warp->active)
            return targets[!passing];
        move_lanes(warp, warp->active, targets[1]);
        move_lanes(warp, passing, targets[0]);
        break;
    }
    case END_TABLE:
        follow_table(warp, stretch, targets);
        break;
    case END_BARRIER:
        if (!warp->at_barrier)
            warp->barrier_line = stretch->line;
        warp->at_barrier |= warp->active;
        move_lanes(warp, warp->active, targets[0]);
        break;
    case END_EXIT:
        warp->live &= ~warp->active;
        warp->gathering = 0; /* They may have waited for these lanes. */
        break;
    }
    return DISPERSED;
}

/* Runs the lanes that are furthest behind until they part, wait, or catch up with others. */
static void run_together(Warp *warp, Lanes runnable, uint64_t deadline)
{
    const Kernel *kernel = warp->launch->kernel;
    uint32_t position = least_position(warp, runnable);
    warp->active = runnable & lanes_equal_to(warp->position, position);
    uint32_t others = least_position(warp, runnable & ~warp->active);
    for (;;) {
        const Stretch *stretch = &kernel->stretches.items[position];
        if (stretch->gathers && !is_converged(warp, &kernel->steps.items[stretch->first_step])) {
            move_lanes(warp, warp->active, position);
            Lanes arrived = warp->active | (warp->gathering & lanes_equal_to(warp->position, position));
            warp->active = lanes_with_partners(warp, &kernel->steps.items[stretch->first_step], arrived);
            warp->gathering = (warp->gathering | arrived) & ~warp->active;
            if (!warp->active)
                return;
            hold_back_some_lanes(warp);
        }
        run_steps(warp, stretch);
        if (warp->instructions > settings.step_limit)
            fault(warp, first_lane(warp->active), stretch->line, CUDA_ERROR_LAUNCH_TIMEOUT,
                  "the warp has not ended within CUDASIM_STEP_LIMIT instructions");
        int64_t next = leave_stretch(warp, stretch);
        if (next == DISPERSED)
            return;
        position = (uint32_t)next;
        if (position >= others || warp->instructions > deadline || (warp->active & warp->held_back))
            break;
    }
    move_lanes(warp, warp->active, position);
}

bool run_warp(Warp *warp, uint64_t budget)
{
    uint64_t deadline = warp->instructions + budget;
    for (Lanes runnable; (runnable = warp->live & ~warp->at_barrier & ~warp->gathering);) {
        if (warp->instructions > deadline) {
            /* Lanes that spin may be waiting for the others, which get the next turn. */
            warp->held_back = settings.seed || warp->instructions > settings.step_limit / 64 ? warp->active : 0;
            return true;
        }
        if (!(runnable & ~warp->held_back))
            warp->held_back = 0;
        run_together(warp, runnable & ~warp->held_back, deadline);
    }
    if (warp->gathering) {
        const Kernel *kernel = warp->launch->kernel;
        uint32_t lane = first_lane(warp->gathering);
        const Step *step = &kernel->steps.items[kernel->stretches.items[warp->position[lane]].first_step];
        fault(warp, lane, step->line, CUDA_ERROR_LAUNCH_FAILED,
              "the member mask 0x%08x names lanes that do not arrive here with that mask",
              ((const Lanes *)row(warp, step->in[0]))[lane]);
    }
    return false;
}
