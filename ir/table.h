/* A hash table from byte strings to pointers. It cannot be iterated, so no output depends on addresses. */
#ifndef KILN_IR_TABLE_H
#define KILN_IR_TABLE_H

#include <stdint.h>

#include "ir/arena.h"

/* `KilnTable table = {.arena = arena}` is empty and ready for use. */
typedef struct KilnTable {
    KilnArena *arena;
    struct KilnTableEntry *entries;
    size_t count, capacity;
} KilnTable;

uint64_t kiln_hash_bytes(const void *data, size_t size);

/* The place of the key's value, NULL at first. The key is copied, and the place never moves. */
void **kiln_table_slot(KilnTable *table, const void *key, size_t key_size);
/* NULL where the key is absent. */
void *kiln_table_find(const KilnTable *table, const void *key, size_t key_size);

/* The same with an address as the key. */
static inline void **kiln_table_slot_of(KilnTable *table, const void *address)
{
    return kiln_table_slot(table, (const void *)&address, sizeof address);
}

static inline void *kiln_table_get(const KilnTable *table, const void *address)
{
    return kiln_table_find(table, (const void *)&address, sizeof address);
}

#endif
