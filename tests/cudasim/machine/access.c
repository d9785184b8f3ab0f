/* From the addresses of a warp to checked bytes. The lanes of a warp nearly always stay within one region. */
#include "machine/warp.h"

#include <inttypes.h>

enum { SECTOR_BYTES = 32 };

static const char *const use_names[] = {"read", "write", "atomic update"};

static uint32_t size_of_access(const Step *step)
{
    return (uint32_t)step->size * step->count;
}

static Region *find_region(const Launch *launch, Space space, uint64_t address)
{
    if (space >= SPACE_GLOBAL)
        return region_near(address);
    uint64_t index = (address >> GRANULE_BITS) - 1;
    return index < launch->kernel->variables[space].count ? &launch->regions[space][index] : NULL;
}

/* The region that one lane accesses, and what to take from its address to get an offset into it. */
static Region *check_lane(const Warp *warp, const Step *step, Use use, uint32_t lane, uint64_t *origin)
{
    uint64_t given = ((const uint64_t *)row(warp, step->in[0]))[lane] + (uint64_t)step->number;
    Space space = step->space == SPACE_GENERIC ? space_of(given) : step->space;
    uint64_t address = step->space == SPACE_GENERIC ? given - window_of(space) : given;
    uint32_t size = size_of_access(step);
    Region *region = find_region(warp->launch, space, address);
#define REFUSE(result, format, ...)                                                                         \
    fault(warp, lane, step->line, result, "%s %s of %u bytes at 0x%" PRIx64 " " format, space_names[space], \
          use_names[use], size, address, __VA_ARGS__)
    if (!region || region->is_dormant)
        REFUSE(CUDA_ERROR_ILLEGAL_ADDRESS, "is %s",
               space < SPACE_GLOBAL || is_device_address(address) ? "out of bounds: nothing is allocated there"
                                                                  : "not in device memory: it is a host address");
    uint64_t offset = address - region->address;
    if (size > region->size || offset > region->size - size)
        REFUSE(CUDA_ERROR_ILLEGAL_ADDRESS, "is out of bounds: offset %" PRId64 " in %" PRIu64 " bytes", (int64_t)offset,
               region->size);
    if (address & (size - 1))
        REFUSE(CUDA_ERROR_MISALIGNED_ADDRESS, "is %s", "misaligned");
    bool is_read_only = region->space == SPACE_CONSTANT || region->space == SPACE_PARAMETER;
    if ((step->space != SPACE_GENERIC && region->space != space) || (is_read_only && use != USE_READ) ||
        (region->space == SPACE_LOCAL && use == USE_UPDATE))
        REFUSE(CUDA_ERROR_ILLEGAL_ADDRESS, "is in %s memory", space_names[region->space]);
    if (space >= SPACE_GLOBAL && region->owner != warp->launch->owner)
        REFUSE(CUDA_ERROR_ILLEGAL_ADDRESS, "is in the memory of %s", "another context");
#undef REFUSE
    *origin = given - offset - (uint64_t)step->number;
    return region;
}

/* Takes the first of `lanes`, and with it all the others if they stay within its region. */
static void find_footprint(const Warp *warp, const Step *step, Use use, Lanes lanes, Footprint *footprint)
{
    const uint64_t *addresses = row(warp, step->in[0]);
    uint64_t origin, size = size_of_access(step);
    uint32_t first = first_lane(lanes);
    Region *region = check_lane(warp, step, use, first, &origin);
    uint64_t start = addresses[first] - origin, last = region->size - size;
    uint64_t shift = first_lane((uint32_t)size), outside = 0, irregular = 0;
    for (uint64_t lane = 0; lane < LANES; lane++) {
        uint64_t is_active = -((uint64_t)lanes >> lane & 1);
        uint64_t offset = start + ((addresses[lane] - origin - start) & is_active);
        footprint->offsets[lane] = offset;
        outside |= offset | (last - offset);
        irregular |= offset - start - (lane << shift);
    }
    bool is_sound = !(outside >> 63) && !(irregular & (size - 1));
    footprint->region = region;
    footprint->size = (uint32_t)size;
    footprint->lanes = is_sound ? lanes : (Lanes)1 << first;
    footprint->is_dense = is_sound && !irregular;
}

static void count_traffic(Cost *cost, const Footprint *footprint)
{
    uint64_t sectors[LANES], count = 0, highest = 0;
    EACH_OF(footprint->lanes) {
        uint64_t sector = (footprint->region->address + footprint->offsets[lane]) / SECTOR_BYTES;
        uint64_t index = sector > highest ? 0 : count;
        while (index && sectors[index - 1] != sector)
            index--;
        if (!index)
            sectors[count++] = sector;
        highest = sector > highest ? sector : highest;
        cost->bytes += footprint->size;
    }
    cost->sectors += count;
}

static void observe(const Warp *warp, const Step *step, Use use, const Footprint *footprint)
{
    Launch *launch = warp->launch;
    Space space = footprint->region->space;
    if (space == SPACE_GLOBAL && settings.log)
        count_traffic(&launch->cost, footprint);
    if (space == SPACE_GLOBAL && launch->kernel->reads_noncoherently && (use != USE_READ || step->is_noncoherent))
        check_coherence(warp, step, footprint);
    /* The check above has dealt with all that a noncoherent read could race with. */
    if (launch->races && (space == SPACE_GLOBAL || space == SPACE_SHARED) && !step->is_noncoherent)
        check_races(warp, step, use, footprint);
}

bool locate(Warp *warp, const Step *step, Use use, uint8_t *places[LANES])
{
    Footprint footprint;
    for (Lanes left = warp->active; left; left &= ~footprint.lanes) {
        find_footprint(warp, step, use, left, &footprint);
        observe(warp, step, use, &footprint);
        size_t stride = footprint.region->thread_stride;
        uint8_t *bytes = footprint.region->bytes + warp->first_thread * stride;
        if (footprint.lanes == warp->active) {
            for (size_t lane = 0; lane < LANES; lane++)
                places[lane] = bytes + footprint.offsets[lane] + lane * stride;
            return footprint.is_dense && !stride;
        }
        uint32_t first = first_lane(left);
        EACH_OF(footprint.lanes)
            places[lane] = bytes + footprint.offsets[lane] + lane * stride;
        if (left == warp->active)
            EACH_OF(~warp->active)
                places[lane] = places[first];
    }
    return false;
}
