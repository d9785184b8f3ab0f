/* Finds accesses by two threads of a launch that conflict and that nothing orders.
 *
 * A clock ticks at each synchronisation, and each cell of memory remembers two witnesses for each kind of access.
 * Barriers are followed exactly. Fences are followed leniently: whatever a fence and then a strong write have released
 * is visible after any strong read and then a fence, whether or not the two met at one address. */
#include "machine/warp.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_CELLS = 1024 };

/* Atomic, volatile, relaxed, acquiring and releasing accesses are strong, and do not conflict with each other. */
typedef enum Kind { KIND_READ, KIND_WRITE, KIND_STRONG_READ, KIND_STRONG_WRITE, KINDS } Kind;
static const char *const kind_names[] = {"read", "write", "atomic read", "atomic write"};

typedef struct Witness {
    uint32_t time; /* 0 for none. */
    uint32_t block;
    unsigned thread : 10, line : 22;
} Witness;

typedef Witness Cell[2];

typedef struct Shadow {
    Region *region;
    size_t page_count;
    Cell *(*pages)[KINDS];
} Shadow;

/* The accesses of a block that other blocks may see: all before one time, and each thread's before another. */
typedef struct Release {
    uint32_t all_before, own_before[MAX_THREADS];
} Release;

typedef struct Thread {
    uint32_t seen_before[LANES]; /* For each lane of its warp. */
    uint32_t fence_time, barrier_before_fence;
    bool has_read_strongly, has_acquired;
} Thread;

typedef struct Races {
    uint32_t now, block_time, barrier_time;
    bool some_have_acquired, all_have_acquired;
    bool has_finer_order; /* Than that of barriers: a warp barrier has been passed, or something released. */
    Thread *threads;
    Release **releases; /* For each block, once any has released. */
    LIST(Shadow *) shadows;
} Races;

void start_finding_races(Launch *launch)
{
    launch->races = allocate(sizeof(Races));
    launch->races->threads = allocate(launch->warp_count * LANES * sizeof(Thread));
}

void stop_finding_races(Launch *launch)
{
    Races *races = launch->races;
    for (size_t index = 0; index < races->shadows.count; index++) {
        Shadow *shadow = races->shadows.items[index];
        for (size_t page = 0; page < shadow->page_count; page++)
            for (Kind kind = 0; kind < KINDS; kind++)
                free(shadow->pages[page][kind]);
        shadow->region->shadow = NULL;
        free(shadow->pages);
        free(shadow);
    }
    for (uint64_t block = 0; races->releases && block < volume(launch->geometry.grid); block++)
        free(races->releases[block]);
    free(races->releases);
    free(races->shadows.items);
    free(races->threads);
    free(races);
}

void note_block_start(Launch *launch)
{
    Races *races = launch->races;
    races->block_time = races->barrier_time = ++races->now;
    races->some_have_acquired = races->all_have_acquired = false;
    for (Thread *thread = races->threads; thread < races->threads + launch->warp_count * LANES; thread++) {
        thread->fence_time = 0;
        thread->has_read_strongly = thread->has_acquired = false;
    }
}

void note_barrier(Launch *launch)
{
    Races *races = launch->races;
    races->barrier_time = ++races->now;
    races->all_have_acquired = races->some_have_acquired;
}

void note_warp_barrier(const Warp *warp, Lanes lanes)
{
    Races *races = warp->launch->races;
    Thread *threads = races->threads + warp->first_thread;
    uint32_t seen[LANES] = {0};
    bool has_acquired = false;
    races->now++;
    races->has_finer_order = true;
    EACH_OF(lanes) {
        for (uint32_t other = 0; other < LANES; other++)
            if (seen[other] < threads[lane].seen_before[other])
                seen[other] = threads[lane].seen_before[other];
        seen[lane] = races->now;
        has_acquired |= threads[lane].has_acquired;
    }
    EACH_OF(lanes) {
        memcpy(threads[lane].seen_before, seen, sizeof seen);
        threads[lane].has_acquired = has_acquired;
    }
}

static void acquire(Races *races, Thread *thread)
{
    if (thread->has_read_strongly)
        thread->has_acquired = races->some_have_acquired = true;
}

static void prepare_release(Races *races, Thread *thread)
{
    thread->fence_time = ++races->now;
    thread->barrier_before_fence = races->barrier_time;
}

void note_fence(const Warp *warp)
{
    Races *races = warp->launch->races;
    EACH_OF(warp->active) {
        acquire(races, &races->threads[warp->first_thread + lane]);
        prepare_release(races, &races->threads[warp->first_thread + lane]);
    }
}

static void release(const Launch *launch, uint32_t thread_index)
{
    Races *races = launch->races;
    const Thread *thread = &races->threads[thread_index];
    if (!races->releases)
        races->releases = allocate(volume(launch->geometry.grid) * sizeof(Release *));
    if (!races->releases[launch->block])
        races->releases[launch->block] = allocate(sizeof(Release));
    races->has_finer_order = true;
    Release *released = races->releases[launch->block];
    released->own_before[thread_index] = thread->fence_time;
    if (released->all_before < thread->barrier_before_fence)
        released->all_before = thread->barrier_before_fence;
}

static bool is_synchronised(const Races *races, Witness earlier, Witness later)
{
    const Thread *thread = &races->threads[later.thread];
    if (earlier.block == later.block && earlier.thread / LANES == later.thread / LANES &&
        earlier.time < thread->seen_before[earlier.thread % LANES])
        return true;
    const Release *released = races->releases ? races->releases[earlier.block] : NULL;
    return released && (thread->has_acquired || races->all_have_acquired) &&
           (earlier.time < released->all_before || earlier.time < released->own_before[earlier.thread]);
}

static inline bool happens_before(const Races *races, Witness earlier, Witness later)
{
    if (earlier.block == later.block && (earlier.time < races->barrier_time || earlier.thread == later.thread))
        return true;
    return races->has_finer_order && is_synchronised(races, earlier, later);
}

static bool conflict(Kind one, Kind other)
{
    bool one_writes = one == KIND_WRITE || one == KIND_STRONG_WRITE;
    bool other_writes = other == KIND_WRITE || other == KIND_STRONG_WRITE;
    if (one == KIND_WRITE && other == KIND_WRITE)
        return settings.finds_write_races;
    return (one_writes || other_writes) && (one < KIND_STRONG_READ || other < KIND_STRONG_READ);
}

/* Of unordered witnesses it keeps two that lie far apart, as whatever comes next is least likely to follow both. */
static inline void remember(const Races *races, Cell cell, Witness witness, uint32_t oldest)
{
    if (cell[0].time < oldest || happens_before(races, cell[0], witness))
        cell[0] = witness;
    else if (cell[1].time < oldest || cell[0].thread / LANES != witness.thread / LANES ||
             happens_before(races, cell[1], witness))
        cell[1] = witness;
}

static Shadow *shadow_of(Races *races, Region *region, uint32_t cell_bytes)
{
    if (!region->shadow) {
        Shadow *shadow = region->shadow = allocate(sizeof(Shadow));
        shadow->region = region;
        shadow->page_count = (region->size + skew_of(region)) / cell_bytes / PAGE_CELLS + 1;
        shadow->pages = allocate(shadow->page_count * sizeof *shadow->pages);
        APPEND(races->shadows, shadow);
    }
    return region->shadow;
}

static _Noreturn void report(const Warp *warp, const Region *region, uint64_t cell, Kind kind, Witness witness,
                             Kind other, Witness earlier)
{
    fault(warp, witness.thread % LANES, witness.line, CUDA_ERROR_LAUNCH_FAILED,
          "race in %s memory at 0x%" PRIx64 ": this %s and the %s at line %u by block %u, thread %u",
          space_names[region->space], region->address - skew_of(region) + cell * warp->launch->kernel->smallest_access,
          kind_names[kind], kind_names[other], (unsigned)earlier.line, earlier.block, (unsigned)earlier.thread);
}

/* The cells of one access, which lie in one page. */
static inline void check_cells(const Warp *warp, const Shadow *shadow, uint64_t first, uint32_t count, Kind kind,
                               unsigned conflicts, Witness witness)
{
    const Races *races = warp->launch->races;
    /* Each block has shared memory of its own. */
    uint32_t oldest = shadow->region->space == SPACE_SHARED ? races->block_time : 1;
    Cell **pages = shadow->pages[first / PAGE_CELLS];
    for (; conflicts; conflicts &= conflicts - 1) {
        Kind other = (Kind)__builtin_ctz(conflicts);
        for (uint32_t index = 0; pages[other] && index < 2 * count; index++) {
            Witness earlier = pages[other][first % PAGE_CELLS + index / 2][index % 2];
            if (earlier.time >= oldest && !happens_before(races, earlier, witness))
                report(warp, shadow->region, first + index / 2, kind, witness, other, earlier);
        }
    }
    if (!pages[kind])
        pages[kind] = allocate(PAGE_CELLS * sizeof(Cell));
    for (uint32_t index = 0; index < count; index++)
        remember(races, pages[kind][first % PAGE_CELLS + index], witness, oldest);
}

void check_races(const Warp *warp, const Step *step, Use use, const Footprint *footprint)
{
    const Launch *launch = warp->launch;
    Races *races = launch->races;
    uint32_t cell_bytes = launch->kernel->smallest_access, shift = first_lane(cell_bytes);
    const Shadow *shadow = shadow_of(races, footprint->region, cell_bytes);
    Kind kind = (step->is_strong ? KIND_STRONG_READ : KIND_READ) + (use != USE_READ);
    unsigned conflicts = 0;
    for (Kind other = 0; other < KINDS; other++)
        conflicts |= (unsigned)conflict(kind, other) << other;
    EACH_OF(footprint->lanes) {
        uint32_t thread_index = warp->first_thread + lane;
        Thread *thread = &races->threads[thread_index];
        if (step->releases)
            prepare_release(races, thread);
        if (kind == KIND_STRONG_WRITE && thread->fence_time)
            release(launch, thread_index);
        Witness witness = {races->now, (uint32_t)launch->block, thread_index, step->line};
        check_cells(warp, shadow, (footprint->offsets[lane] + skew_of(footprint->region)) >> shift,
                    footprint->size >> shift, kind, conflicts, witness);
        thread->has_read_strongly |= step->is_strong && use != USE_WRITE;
        if (step->acquires)
            acquire(races, thread);
    }
}
