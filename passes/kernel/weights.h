/* The read-only block `kiln_weights`, which all of a library's programs share. Equal constants lie in it once. */
#ifndef KILN_PASSES_KERNEL_WEIGHTS_H
#define KILN_PASSES_KERNEL_WEIGHTS_H

#include "ir/table.h"

/* The block, and each constant in it. */
enum { KILN_WEIGHT_ALIGNMENT = 64 };

typedef struct KilnWeight {
    const void *data;
    int64_t offset, bytes;
} KilnWeight;

typedef struct KilnWeights {
    KilnArena *arena;
    KILN_LIST(KilnWeight) placed; /* By rising offset. */
    int64_t bytes;
    KilnTable by_hash;
} KilnWeights;

KilnWeights *kiln_create_weights(KilnArena *arena);
/* What a constant takes in the block. */
int64_t kiln_weight_room(int64_t bytes);
/* Returns the constant's offset. The data must outlive the block. */
int64_t kiln_place_weight(KilnWeights *weights, const void *data, int64_t bytes);

#endif
