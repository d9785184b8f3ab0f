/* The read-only block `kiln_weights`, which all of a library's programs share. Equal constants lie in it once. */
#ifndef KILN_PASSES_KERNEL_WEIGHTS_H
#define KILN_PASSES_KERNEL_WEIGHTS_H

#include "ir/table.h"
#include "passes/kernel/kernels.h"

typedef struct KilnWeights {
    KilnArena *arena;
    KILN_LIST(KilnWeight) placed; /* By rising offset. */
    int64_t bytes;
    KilnTable by_hash;
} KilnWeights;

KilnWeights *kiln_create_weights(KilnArena *arena);
/* Returns the constant's offset, a multiple of 64. The data must outlive the block. */
int64_t kiln_place_weight(KilnWeights *weights, const void *data, int64_t bytes);

#endif
