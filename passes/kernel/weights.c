#include "passes/kernel/weights.h"

#include <string.h>

#include "ir/signature.h"

typedef struct Constant {
    const void *data;
    int64_t bytes, offset;
} Constant;

KilnWeights *kiln_create_weights(KilnArena *arena)
{
    return KILN_COPY(arena, KilnWeights, (&(KilnWeights){.arena = arena, .by_hash.arena = arena}), 1);
}

/* The key is a hash, because a table would copy the whole constant. */
static Constant *find_constant(KilnWeights *weights, const void *data, int64_t bytes)
{
    for (uint64_t hash = kiln_hash_bytes(data, (size_t)bytes);; hash++) {
        void **slot = kiln_table_slot(&weights->by_hash, &hash, sizeof hash);
        if (!*slot)
            return *slot = KILN_COPY(weights->arena, Constant, (&(Constant){data, bytes, KILN_NONE}), 1);
        Constant *known = *slot;
        if (known->bytes == bytes && (!bytes || memcmp(known->data, data, (size_t)bytes) == 0))
            return known;
    }
}

int64_t kiln_weight_room(int64_t bytes)
{
    return (bytes + KILN_WEIGHT_ALIGNMENT - 1) / KILN_WEIGHT_ALIGNMENT * KILN_WEIGHT_ALIGNMENT;
}

int64_t kiln_place_weight(KilnWeights *weights, const void *data, int64_t bytes)
{
    Constant *constant = find_constant(weights, data, bytes);
    if (constant->offset == KILN_NONE) {
        constant->offset = weights->bytes;
        KILN_PUSH(weights->arena, &weights->placed, (KilnWeight){data, constant->offset, bytes});
        weights->bytes += kiln_weight_room(bytes);
    }
    return constant->offset;
}
