/* What the stand-in driver offers to tests beyond the driver's own functions. Get these with dlsym, or link to it. */
#ifndef CUDASIM_CUDASIM_H
#define CUDASIM_CUDASIM_H

#include <stdint.h>

typedef struct CudasimCounts {
    uint64_t calls;    /* Of the driver and of cuBLAS. */
    uint64_t launches; /* Kernels and matrix products put on a stream, directly or by a graph. */
    uint64_t graph_launches;
    uint64_t synchronisations; /* Calls in which the host waits for the device. */
    uint64_t allocations;
    uint64_t live_objects; /* Allocations, modules, streams, events, graphs and cuBLAS handles. */
    uint64_t live_bytes;
} CudasimCounts;

void cudasim_counts(CudasimCounts *counts);

/* Makes one call fail, the `nth` from now, counting from 1. With a `function`, only its calls count. 0 cancels. */
void cudasim_fail_call(const char *function, uint64_t nth);

/* Frees an allocation and makes a new one at its address, as a real driver often does and this one never. */
int cudasim_reallocate(unsigned long long address);

#endif
