/* Reading an absent lane is harmless as long as the value is thrown away, as reductions over part of a warp do. So such
 * values are followed through the registers, and it is a fault once one reaches memory, an address or a branch. */
#include "machine/warp.h"

#include <stdlib.h>

Lanes undefined_lanes(const Warp *warp, Slot slot)
{
    return warp->has_undefined && slot >= 0 ? warp->undefined[slot / NARROW_ROW] : 0;
}

void set_undefined_lanes(Warp *warp, Slot slot, Lanes lanes)
{
    if (!warp->has_undefined) {
        if (!lanes)
            return;
        free(warp->undefined);
        warp->undefined = allocate(warp->launch->kernel->register_bytes / NARROW_ROW * sizeof(Lanes));
        warp->has_undefined = true;
    }
    Lanes *undefined = &warp->undefined[slot / NARROW_ROW];
    *undefined = (*undefined & ~warp->active) | (lanes & warp->active);
}

void require_defined(const Warp *warp, Slot slot, uint32_t line)
{
    Lanes lanes = undefined_lanes(warp, slot) & warp->active;
    if (lanes)
        fault(warp, first_lane(lanes), line, CUDA_ERROR_LAUNCH_FAILED,
              "use of a value that a shuffle read from an inactive lane");
}

static Lanes lanes_known_to_be(const Warp *warp, Slot predicate, bool value)
{
    return lanes_equal_to(row(warp, predicate), value) & ~undefined_lanes(warp, predicate);
}

void follow_undefined(Warp *warp, const Step *step)
{
    const Slot *in = step->in;
    Lanes lanes = 0;
    for (int index = 0; index < step->in_count; index++)
        lanes |= undefined_lanes(warp, in[index]);
    switch ((Role)step->role) {
    case ROLE_COMPUTES:
        break;
    case ROLE_SELECTS:
        lanes = undefined_lanes(warp, in[2]) | (undefined_lanes(warp, in[0]) & lanes_known_to_be(warp, in[2], true)) |
                (undefined_lanes(warp, in[1]) & lanes_known_to_be(warp, in[2], false));
        break;
    case ROLE_AND:
    case ROLE_OR:
        for (int index = 0; index < 2; index++)
            lanes &= ~lanes_known_to_be(warp, in[index], step->role == ROLE_OR);
        break;
    case ROLE_SHUFFLES:
        return; /* Only its handler knows where each value comes from. */
    case ROLE_HAS_EFFECT:
        for (int index = 0; index < step->in_count; index++)
            require_defined(warp, in[index], step->line);
        break;
    }
    for (int index = 0; index < step->out_count; index++)
        set_undefined_lanes(warp, step->out[index], lanes);
}
