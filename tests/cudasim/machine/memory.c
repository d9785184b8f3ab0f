#include "machine/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char *const space_names[] = {"generic", "shared", "local", "parameter", "global", "constant"};

/* The first windows are those of the spaces that a launch makes. Allocations follow. */
#define SPAN (UINT64_C(16) << WINDOW_BITS)
enum { GRANULES = SPAN >> GRANULE_BITS, FIRST_GRANULE = SPACE_GLOBAL << (WINDOW_BITS - GRANULE_BITS) };

static uint64_t origin, used;
static Region *granules[GRANULES];
static size_t next_granule = FIRST_GRANULE; /* Moves on, so that a freed address stays invalid for long. */
static struct sigaction earlier_action;

bool is_device_address(uint64_t address)
{
    return origin && address - origin < SPAN;
}

static void on_segmentation_fault(int signal, siginfo_t *information, void *context)
{
    static const char message[] = "cudasim: the host accessed device memory\n";
    if (is_device_address((uintptr_t)information->si_addr))
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    /* The access is tried again on return, and then meets whoever handled faults before. */
    sigaction(signal, &earlier_action, NULL);
    if (information->si_code <= 0)
        raise(signal);
    (void)context;
}

bool reserve_address_space(void)
{
    if (origin)
        return true;
    size_t granule = (size_t)1 << GRANULE_BITS;
    void *start = mmap(NULL, SPAN + granule, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    origin = round_up((uintptr_t)start, granule);
    struct sigaction action = {.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    return sigaction(SIGSEGV, &action, &earlier_action) == 0;
}

uint64_t window_of(Space space)
{
    return space == SPACE_GENERIC || space >= SPACE_GLOBAL ? 0 : origin + ((uint64_t)space << WINDOW_BITS);
}

Space space_of(uint64_t address)
{
    uint64_t window = (address - origin) >> WINDOW_BITS;
    return window > SPACE_GENERIC && window < SPACE_GLOBAL ? (Space)window : SPACE_GLOBAL;
}

/* Returns the first of `count` free granules, or 0. */
static size_t find_granules(size_t count)
{
    size_t run = 0;
    for (size_t tried = 0; tried < 2 * (size_t)GRANULES; tried++) {
        if (next_granule == GRANULES)
            next_granule = FIRST_GRANULE, run = 0;
        run = granules[next_granule++] ? 0 : run + 1;
        if (run == count)
            return next_granule - count;
    }
    return 0;
}

Region *create_region(Space space, uint64_t size, uint64_t alignment, const void *owner)
{
    if (size > SPAN || used + size > settings.memory)
        return NULL;
    size_t count = ((size + alignment) >> GRANULE_BITS) + 2, first = find_granules(count);
    uint8_t *bytes = first ? aligned_alloc(64, round_up(size + 1, 64)) : NULL;
    if (!bytes)
        return NULL;
    fill_with_garbage(bytes, size);
    Region *region = allocate(sizeof *region);
    uint64_t address = origin + (first << GRANULE_BITS) + alignment;
    *region = (Region){.address = address, .size = size, .bytes = bytes, .space = space, .owner = owner};
    for (size_t index = first; index < first + count; index++)
        granules[index] = region;
    used += size;
    return region;
}

void destroy_region(Region *region)
{
    for (size_t index = (region->address - origin) >> GRANULE_BITS; index < GRANULES && granules[index] == region;)
        granules[index++] = NULL;
    used -= region->size;
    free(region->bytes);
    free(region->lines);
    free(region);
}

size_t destroy_regions_of(const void *owner)
{
    size_t count = 0;
    for (size_t index = FIRST_GRANULE; used && index < GRANULES; index++)
        if (granules[index] && granules[index]->owner == owner) {
            destroy_region(granules[index]);
            count++;
        }
    return count;
}

uint64_t bytes_in_use(void)
{
    return used;
}

Region *region_near(uint64_t address)
{
    return is_device_address(address) ? granules[(address - origin) >> GRANULE_BITS] : NULL;
}

uint8_t *device_bytes(uint64_t address, uint64_t size)
{
    const Region *region = region_near(address);
    if (!region || size > region->size || address - region->address > region->size - size)
        return NULL;
    return region->bytes + (address - region->address);
}
