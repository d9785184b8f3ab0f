/* ld.global.nc reads through a cache that writes do not update, so no byte may meet both in one launch. */
#include "machine/warp.h"

#include <inttypes.h>

typedef struct CacheLine {
    uint64_t launch;   /* The marks of earlier launches do not count. */
    uint64_t marks[2]; /* A bit for each byte: written, and read noncoherently. */
} CacheLine;

static void report(const Warp *warp, const Step *step, const Footprint *footprint, uint64_t clash)
{
    EACH_OF(footprint->lanes)
        if (clash - footprint->offsets[lane] < footprint->size)
            fault(warp, lane, step->line, CUDA_ERROR_LAUNCH_FAILED,
                  "the kernel both writes 0x%" PRIx64 " and reads it with ld.global.nc",
                  footprint->region->address + clash);
}

static inline void mark(const Warp *warp, const Step *step, const Footprint *footprint, uint64_t index, uint64_t bits)
{
    CacheLine *line = &footprint->region->lines[index];
    if (line->launch != warp->launch->serial)
        *line = (CacheLine){.launch = warp->launch->serial};
    uint64_t clashes = line->marks[!step->is_noncoherent] & bits;
    if (clashes)
        report(warp, step, footprint,
               index * LINE_BYTES + (uint64_t)__builtin_ctzll(clashes) - skew_of(footprint->region));
    line->marks[step->is_noncoherent] |= bits;
}

static uint64_t bits_of_range(uint64_t start, uint64_t size)
{
    return UINT64_MAX >> (LINE_BYTES - size) << start % LINE_BYTES;
}

void check_coherence(const Warp *warp, const Step *step, const Footprint *footprint)
{
    Region *region = footprint->region;
    if (!region->lines)
        region->lines = allocate((region->size / LINE_BYTES + 2) * sizeof(CacheLine));
    uint64_t skew = skew_of(region), start = footprint->offsets[0] + skew;
    if (footprint->pattern != PATTERN_ANY) {
        uint64_t end = footprint->offsets[LANES - 1] + skew + footprint->size;
        for (uint64_t size; start < end; start += size) {
            size = LINE_BYTES - start % LINE_BYTES < end - start ? LINE_BYTES - start % LINE_BYTES : end - start;
            mark(warp, step, footprint, start / LINE_BYTES, bits_of_range(start, size));
        }
        return;
    }
    uint64_t index = start / LINE_BYTES, bits = 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        start = footprint->offsets[lane] + skew;
        if (start / LINE_BYTES != index) {
            mark(warp, step, footprint, index, bits);
            index = start / LINE_BYTES;
            bits = 0;
        }
        bits |= bits_of_range(start, footprint->size);
    }
    mark(warp, step, footprint, index, bits);
}
