/* The numbers that steer fusion and tiling. Costs count simple vector instructions for one element. */
#ifndef KILN_PASSES_KERNEL_TUNING_H
#define KILN_PASSES_KERNEL_TUNING_H

enum {
    KILN_LOAD_COST = 1,
    KILN_COSTLY_OP_COST = 8,
    KILN_ELEMENTARY_OP_COST = 20,
    /* Storing a value and loading it again, which is what recomputing it must beat. */
    KILN_CACHED_STORE_COST = 3,
    KILN_UNCACHED_STORE_COST = 12,
    KILN_CACHED_BYTES = 256 << 10,
    KILN_MAX_WIDENING_COST = 24, /* Enough for an f16 or a scaled integer. */
    KILN_MAX_THREAD_SCALAR_COST = 16,

    /* These bound the code that fusion makes, and with it compile time and the depth of recursion. */
    KILN_MAX_FUSED_COST = 600,
    KILN_MAX_DUPLICATED_COST = 64,
    KILN_MAX_LEAF_SCALARS = 1500,
    KILN_MAX_INDEX_WEIGHT = 24,

    /* An axis shorter than this fills too little of a vector to beat scalars in registers. */
    KILN_SHORT_AXIS = 8,
    KILN_MAX_UNROLLED_POINTS = 64,
    KILN_MAX_UNROLLED_STEPS = 16, /* Of a fold over short axes, such as a window. */

    /* What a symbolic size is taken for when costs are compared. */
    KILN_TYPICAL_SIZE = 256,

    /* About five microseconds of a core. Handing out work takes less, but moving its data between cores does not. */
    KILN_THREADED_WORK = 600000,
    KILN_SCALAR_WORK = 8, /* How much longer work takes without vectors. */

    /* A tile's arrays should stay in the first-level cache, or in the second where a dot needs many rows. */
    KILN_TILE_BYTES = 32 << 10,
    KILN_DOT_TILE_BYTES = 384 << 10,
    KILN_MAX_PRIVATE_SUM_BYTES = 128 << 10, /* Each tile goes through its own copy in every step. */

    /* Small temporaries go on the stack, where LLVM can turn them into registers. */
    KILN_MAX_STACK_BUFFER_BYTES = 512,
    KILN_MAX_STACK_BYTES = 96 << 10,
};

#endif
