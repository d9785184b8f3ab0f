/* The state of a running launch. */
#ifndef CUDASIM_MACHINE_WARP_H
#define CUDASIM_MACHINE_WARP_H

#include "machine/launch.h"

#include <setjmp.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

typedef uint32_t Lanes;
#define ALL_LANES UINT32_MAX

#define EACH_LANE _Pragma("omp simd") for (uint32_t lane = 0; lane < LANES; lane++)
#define EACH_OF(lanes) for (uint32_t rest = (lanes), lane; rest && (lane = first_lane(rest), true); rest &= rest - 1)
/* The active lanes, in the order in which their stores and atomics take effect. */
#define EACH_IN_TURN(warp)                                                                         \
    for (uint32_t rest = settings.seed ? ALL_LANES : (warp)->active, lane; rest; rest &= rest - 1) \
        if (lane = (warp)->lane_order[first_lane(rest)], has_lane((warp)->active, lane))

typedef struct Launch {
    const Kernel *kernel;
    Geometry geometry;
    const void *owner;
    uint64_t serial, random;
    uint64_t block; /* Blocks run one at a time. */
    uint32_t warp_count;
    uint32_t votes, tally; /* Of bar.red: for the next barrier, and for the last one. */
    Warp *warps;
    uint8_t *registers, *bytes[SPACE_GLOBAL];
    Region *regions[SPACE_GLOBAL];
    struct Races *races;
    Cost cost;
    CUresult result;
    jmp_buf on_fault;
} Launch;

struct Warp {
    _Alignas(64) uint32_t position[LANES]; /* The stretch that each lane runs next. */
    uint8_t *registers;
    const uint8_t *constants_end;
    Launch *launch;
    Lanes active, live;
    Lanes at_barrier, gathering, held_back;
    uint32_t first_thread, barrier_line;
    uint64_t instructions;
    uint8_t lane_order[LANES];
    bool has_undefined;
    Lanes *undefined; /* For each narrow row of the registers. */
};

static inline void *row(const Warp *warp, Slot slot)
{
    return (slot < 0 ? (uint8_t *)warp->constants_end : warp->registers) + slot;
}

static inline uint32_t first_lane(Lanes lanes)
{
    return (uint32_t)__builtin_ctz(lanes);
}

static inline bool has_lane(Lanes lanes, uint32_t lane)
{
    return lanes >> lane & 1;
}

static inline Lanes lanes_equal_to(const uint32_t *values, uint32_t value)
{
#ifdef __AVX512F__
    __m512i wanted = _mm512_set1_epi32((int)value);
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(values), wanted) |
           (Lanes)_mm512_cmpeq_epi32_mask(_mm512_loadu_si512(values + 16), wanted) << 16;
#else
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        lanes |= (Lanes)(values[lane] == value) << lane;
    return lanes;
#endif
}

/* launch.c */
PRINTF(5)
_Noreturn void fault(const Warp *warp, uint32_t lane, uint32_t line, CUresult result, const char *format, ...);
uint32_t next_random(Launch *launch);

/* warp.c: runs until no lane can, or for about `budget` instructions. Returns whether any lane can still run. */
bool run_warp(Warp *warp, uint64_t budget);
void hold_back_some_lanes(Warp *warp);

/* undefined.c: follows the values that a shuffle read from absent lanes, and faults where one is used. */
Lanes undefined_lanes(const Warp *warp, Slot slot);
void set_undefined_lanes(Warp *warp, Slot slot, Lanes lanes);
void follow_undefined(Warp *warp, const Step *step);
void require_defined(const Warp *warp, Slot slot, uint32_t line);

typedef enum Use { USE_READ, USE_WRITE, USE_UPDATE } Use;

typedef enum Pattern {
    PATTERN_ANY,
    PATTERN_DENSE,  /* All lanes, one after another. */
    PATTERN_UNIFORM /* All at one place. */
} Pattern;

/* What some lanes access in one region. The other lanes have the offset of the first of these. */
typedef struct Footprint {
    _Alignas(64) uint64_t offsets[LANES];
    Region *region;
    Lanes lanes;
    uint32_t size;
    Pattern pattern;
} Footprint;

/* access.c: checks the access of each active lane at in[0] + number, and finds its bytes. An idle lane gets those of an
 * active one. Where it returns a dense pattern, only the first place is set. */
Pattern locate(Warp *warp, const Step *step, Use use, uint8_t *places[LANES]);

/* coherence.c */
void check_coherence(const Warp *warp, const Step *step, const Footprint *footprint);

/* races.c */
void start_finding_races(Launch *launch);
void stop_finding_races(Launch *launch);
void note_block_start(Launch *launch);
void note_barrier(Launch *launch);
void note_warp_barrier(const Warp *warp, Lanes lanes);
void note_fence(const Warp *warp);
void check_races(const Warp *warp, const Step *step, Use use, const Footprint *footprint);

#endif
