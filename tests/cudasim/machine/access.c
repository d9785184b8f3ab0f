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
static void find_footprint(const Warp *warp, const Step *step, Use use, Lanes lanes, Footprint *restrict footprint)
{
    const uint64_t *addresses = row(warp, step->in[0]);
    uint64_t origin, size = size_of_access(step);
    uint32_t first = first_lane(lanes);
    Region *region = check_lane(warp, step, use, first, &origin);
    uint64_t address = addresses[first], start = address - origin, last = region->size - size;
    uint64_t shift = first_lane((uint32_t)size), outside = 0, irregular = 0, differences = 0;
    for (uint64_t lane = 0; lane < LANES; lane++) {
        uint64_t difference = (addresses[lane] - address) & -((uint64_t)lanes >> lane & 1), offset = start + difference;
        footprint->offsets[lane] = offset;
        outside |= offset | (last - offset);
        irregular |= difference - (lane << shift);
        differences |= difference;
    }
    footprint->region = region;
    footprint->size = (uint32_t)size;
    footprint->lanes = lanes;
    footprint->pattern = !irregular ? PATTERN_DENSE : !differences ? PATTERN_UNIFORM : PATTERN_ANY;
    if (outside >> 63 || differences & (size - 1))
        find_footprint(warp, step, use, (Lanes)1 << first, footprint);
}

static uint64_t count_sectors(const Footprint *footprint)
{
    uint64_t address = footprint->region->address;
    if (footprint->pattern == PATTERN_UNIFORM)
        return 1;
    if (footprint->pattern == PATTERN_DENSE)
        return footprint->size * LANES / SECTOR_BYTES + ((address + footprint->offsets[0]) % SECTOR_BYTES != 0);
    _Alignas(64) uint32_t sectors[LANES];
    EACH_LANE
        sectors[lane] = (uint32_t)((address + footprint->offsets[lane]) / SECTOR_BYTES);
    Lanes repeats = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        repeats |= lanes_equal_to(sectors, sectors[lane]) & ALL_LANES << 1 << lane;
    return (uint64_t)__builtin_popcount(~repeats);
}

static void observe(const Warp *warp, const Step *step, Use use, const Footprint *footprint)
{
    Launch *launch = warp->launch;
    Space space = footprint->region->space;
    if (space == SPACE_GLOBAL && settings.log) {
        launch->cost.sectors += count_sectors(footprint);
        launch->cost.bytes += footprint->size * (uint64_t)__builtin_popcount(footprint->lanes);
    }
    if (space == SPACE_GLOBAL && launch->kernel->reads_noncoherently && (use != USE_READ || step->is_noncoherent))
        check_coherence(warp, step, footprint);
    /* The check above has dealt with all that a noncoherent read could race with. */
    if (launch->races && (space == SPACE_GLOBAL || space == SPACE_SHARED) && !step->is_noncoherent)
        check_races(warp, step, use, footprint);
}

Pattern locate(Warp *warp, const Step *step, Use use, uint8_t *places[LANES])
{
    Footprint footprint;
    for (Lanes left = warp->active; left; left &= ~footprint.lanes) {
        find_footprint(warp, step, use, left, &footprint);
        observe(warp, step, use, &footprint);
        size_t stride = footprint.region->thread_stride;
        uint8_t *bytes = footprint.region->bytes + warp->first_thread * stride;
        if (footprint.pattern == PATTERN_DENSE && !stride && use != USE_UPDATE) {
            places[0] = bytes + footprint.offsets[0];
            return PATTERN_DENSE;
        }
        if (footprint.lanes == warp->active) {
            for (size_t lane = 0; lane < LANES; lane++)
                places[lane] = bytes + footprint.offsets[lane] + lane * stride;
            return stride || use == USE_UPDATE ? PATTERN_ANY : footprint.pattern;
        }
        uint32_t first = first_lane(left);
        EACH_OF(footprint.lanes)
            places[lane] = bytes + footprint.offsets[lane] + lane * stride;
        if (left == warp->active)
            EACH_OF(~warp->active)
                places[lane] = places[first];
    }
    return PATTERN_ANY;
}
