/* The numbers that steer the CUDA schedule. They describe a GPU of about a hundred multiprocessors, and come from
 * NVIDIA's published figures rather than from measurements. Times are in cycles. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_TUNING_H
#define KILN_BACKENDS_CUDA_SCHEDULE_TUNING_H

enum {
    KILN_WARP = 32,
    KILN_ACCESS_BYTES = 16,
    KILN_MAX_SHARED_BYTES = 48 << 10, /* What a kernel may declare without asking the driver for more. */

    KILN_MULTIPROCESSORS = 100,
    KILN_WORK_PER_CYCLE = 64, /* These three are of one multiprocessor. */
    KILN_BYTES_PER_CYCLE = 64,
    KILN_FIRST_CACHE_BYTES = 192 << 10,
    KILN_GRID_THREADS = 1 << 17, /* Enough to hide the latency of memory. */
    KILN_USUAL_THREADS = 256,
    KILN_MAX_BLOCK_THREADS = 512, /* More would leave each fewer than 128 registers. */

    KILN_LAUNCH_TIME = 3000, /* From one small kernel to the next, within a CUDA graph. */
    KILN_HOST_READ_TIME = 15000,
    KILN_BARRIER_TIME = 100, /* With the round trip through shared memory that it separates. */

    /* The rest of shared memory is for what single leaves pass between their threads. */
    KILN_SHARED_TEMPORARY_BYTES = 36 << 10,
    KILN_MAX_SHARED_CARRY_BYTES = 16 << 10,
    KILN_MAX_PRIVATE_BUFFER_BYTES = 1024,
    KILN_MAX_PRIVATE_BYTES = 4 << 10, /* The driver reserves this much for every thread that the device can hold. */

    KILN_MAX_UNROLLED_SCALARS = 1024,

    KILN_ANY_LENGTH = 1 << 22, /* What a symbolic fold is taken for where little else could keep the device busy. */
};

#endif
