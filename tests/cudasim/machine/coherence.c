/* ld.global.nc reads through a cache that writes do not update, so no byte may meet both in one launch. */
#include "machine/warp.h"

#include <inttypes.h>

enum { LINE_BYTES = 64 };

typedef struct CacheLine {
    uint64_t launch;   /* The marks of earlier launches do not count. */
    uint64_t marks[2]; /* A bit for each byte: written, and read noncoherently. */
} CacheLine;

/* Returns the offset of a byte of the range that bears the other mark, or -1. */
static int64_t mark(CacheLine *lines, uint64_t launch, bool is_read, uint64_t start, uint64_t end)
{
    while (start < end) {
        CacheLine *line = &lines[start / LINE_BYTES];
        uint64_t skipped = start % LINE_BYTES, room = LINE_BYTES - skipped;
        uint64_t count = end - start < room ? end - start : room, bits = UINT64_MAX >> (64 - count) << skipped;
        if (line->launch != launch)
            *line = (CacheLine){.launch = launch};
        if (line->marks[!is_read] & bits)
            return (int64_t)(start - skipped) + __builtin_ctzll(line->marks[!is_read] & bits);
        line->marks[is_read] |= bits;
        start += count;
    }
    return -1;
}

void check_coherence(const Warp *warp, const Step *step, const Footprint *footprint)
{
    Region *region = footprint->region;
    if (!region->lines)
        region->lines = allocate((region->size / LINE_BYTES + 1) * sizeof(CacheLine));
    uint64_t size = footprint->is_dense ? footprint->size * LANES : footprint->size, previous = UINT64_MAX;
    EACH_OF(footprint->is_dense ? 1 : footprint->lanes) {
        uint64_t start = footprint->offsets[lane];
        if (start == previous)
            continue;
        previous = start;
        int64_t clash = mark(region->lines, warp->launch->serial, step->is_noncoherent, start, start + size);
        if (clash >= 0)
            fault(warp, lane + (uint32_t)(((uint64_t)clash - start) / footprint->size), step->line,
                  CUDA_ERROR_LAUNCH_FAILED, "the kernel both writes 0x%" PRIx64 " and reads it with ld.global.nc",
                  region->address + (uint64_t)clash);
    }
}
