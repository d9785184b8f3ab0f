#include "ir/table.h"

#include <stdint.h>
#include <string.h>

typedef struct Item {
    void *value;
    size_t key_size;
    char key[];
} Item;

typedef struct KilnTableEntry {
    uint64_t hash;
    Item *item;
} Entry;

uint64_t kiln_hash_bytes(const void *data, size_t size)
{
    const char *bytes = data;
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8)
            memcpy(&word, bytes + at, 8);
        else
            memcpy(&word, bytes + at, size - at);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    return hash ^ (hash >> 32);
}

static Entry *probe(const KilnTable *table, uint64_t hash, const void *key, size_t key_size)
{
    for (size_t at = hash;; at++) {
        Entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->item)
            return entry;
        if (entry->hash == hash && entry->item->key_size == key_size &&
            (!key_size || !memcmp(entry->item->key, key, key_size)))
            return entry;
    }
}

static void grow(KilnTable *table)
{
    KilnTable old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : 16;
    table->entries = KILN_ARRAY(table->arena, Entry, table->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        Entry entry = old.entries[i];
        if (entry.item)
            *probe(table, entry.hash, entry.item->key, entry.item->key_size) = entry;
    }
}

void **kiln_table_slot(KilnTable *table, const void *key, size_t key_size)
{
    if (2 * table->count >= table->capacity)
        grow(table);
    uint64_t hash = kiln_hash_bytes(key, key_size);
    Entry *entry = probe(table, hash, key, key_size);
    if (!entry->item) {
        *entry = (Entry){hash, kiln_alloc(table->arena, 1, sizeof(Item) + key_size)};
        entry->item->key_size = key_size;
        if (key_size)
            memcpy(entry->item->key, key, key_size);
        table->count++;
    }
    return &entry->item->value;
}

void *kiln_table_find(const KilnTable *table, const void *key, size_t key_size)
{
    if (!table->count)
        return NULL;
    const Item *item = probe(table, kiln_hash_bytes(key, key_size), key, key_size)->item;
    return item ? item->value : NULL;
}
