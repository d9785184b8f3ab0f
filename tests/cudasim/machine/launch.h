/* Runs a kernel over a grid. */
#ifndef CUDASIM_MACHINE_LAUNCH_H
#define CUDASIM_MACHINE_LAUNCH_H

#include "machine/kernel.h"

enum { MAX_THREADS = 1024 };

typedef struct Geometry {
    uint32_t grid[3], block[3], dynamic_shared_bytes;
} Geometry;

typedef struct Cost {
    uint64_t warp_instructions, longest_warp;
    uint64_t sectors,
        bytes; /* Of global memory: the 32-byte sectors that each access touched, and what it asked for. */
} Cost;

static inline uint64_t volume(const uint32_t extents[3])
{
    return (uint64_t)extents[0] * extents[1] * extents[2];
}

/* The kernel may use the global memory of `owner`. A fault is reported and ends the launch. */
CUresult run_kernel(const Kernel *kernel, const Geometry *geometry, uint8_t *parameters, const void *owner, Cost *cost);

#endif
