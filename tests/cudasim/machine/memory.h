/* The device's address space. Its addresses are reserved on the host but never mapped, and the bytes live elsewhere,
 * so the host faults if it touches one. */
#ifndef CUDASIM_MACHINE_MEMORY_H
#define CUDASIM_MACHINE_MEMORY_H

#include "support.h"

typedef enum Space { SPACE_GENERIC, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAMETER, SPACE_GLOBAL, SPACE_CONSTANT } Space;
extern const char *const space_names[];

/* No two regions share a granule, so a shift finds the region of an address, and an overrun meets no neighbour. */
enum { GRANULE_BITS = 20, WINDOW_BITS = 34 };

/* An allocation or a variable. */
typedef struct Region {
    uint64_t address, size; /* The address is in the region's own space. */
    uint64_t id;            /* Of an allocation. None is given twice. */
    uint8_t *bytes;
    size_t thread_stride; /* Not 0 where each thread has its own copy. */
    Space space;
    const void *owner;
    bool is_variable;
    bool is_dormant;         /* A stream has yet to allocate it, or has freed it. */
    struct CacheLine *lines; /* See coherence.c. */
    struct Shadow *shadow;   /* See races.c. */
} Region;

enum { LINE_BYTES = 64 };

/* Where a region starts within a line. With this added to their offsets, aligned accesses never straddle two lines. */
static inline uint64_t skew_of(const Region *region)
{
    return region->address % LINE_BYTES;
}

bool reserve_address_space(void);
bool is_device_address(uint64_t address);

/* What to add to an address in `space` to make it generic. */
uint64_t window_of(Space space);
/* Whose window holds a generic address. */
Space space_of(uint64_t address);

/* Full of garbage, and aligned no better than asked. NULL if the device is full. */
Region *create_region(Space space, uint64_t size, uint64_t alignment, const void *owner);
void destroy_region(Region *region);
size_t destroy_regions_of(const void *owner); /* Returns their number. */
uint64_t bytes_in_use(void);

/* The global or constant region that an address lies in or just beside, or NULL. */
Region *region_near(uint64_t address);
/* The bytes of a range, or NULL unless one region holds them all. */
uint8_t *device_bytes(uint64_t address, uint64_t size);

#endif
