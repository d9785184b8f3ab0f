/* Sorts items that hold 32 bits of a key above the key's place. A row's least key is subtracted first, so the leading
 * 32 bits that differ settle nearly everything; ties among wider keys are then sorted again by the bits left over. */
#include "backends/routines/sort.h"

#include <string.h>

#include "passes/sort/routine.h"
#include "runtime/abi.h"

enum {
    MAX_RANKED = 96, /* Up to here, comparing all pairs in vectors beats clearing and summing counts. */
    MAX_DIGIT_BITS = 11,
    BUCKETS = 1 << MAX_DIGIT_BITS,
    MIN_SPLIT_ITEMS = 1 << 15,                  /* Longer rows are first split into buckets that fit the cache. */
    MAX_CHUNKS = 2 * MIN_SPLIT_ITEMS / BUCKETS, /* Their counts fit the spare items. */
    SELECTION_RATIO = 8,
    CYCLES_PER_ITEM = 16,
};

typedef uint64_t Item;
typedef int32_t Lanes __attribute__((vector_size(16)));

typedef struct Row {
    const void *keys;
    bool is_wide;
    KilnSortOutput output;
    void *sorted;
    int64_t count, keep;
    uint64_t least;
    int bits, dropped_bits; /* Of key - least: those in an item, and those below them. */
    Item *items, *spare;
} Row;

static inline uint32_t key_of(Item item)
{
    return (uint32_t)(item >> 32);
}

static inline uint64_t key_at(const Row *row, int64_t place)
{
    return row->is_wide ? ((const uint64_t *)row->keys)[place] : ((const uint32_t *)row->keys)[place];
}

static inline Item item_at(const Row *row, int64_t place)
{
    return (key_at(row, place) - row->least) >> row->dropped_bits << 32 | (uint64_t)place;
}

/* Puts each item behind all that have smaller keys. */
static void sort_by_rank(const Item *from, Item *to, int64_t count)
{
    enum { LANES = sizeof(Lanes) / sizeof(int32_t), TOGETHER = 4, BLOCK = LANES * TOGETHER };
    int32_t keys[MAX_RANKED], ranks[MAX_RANKED];
    uint8_t ties[MAX_RANKED] = {0};
    for (int64_t i = 0; i < (count + BLOCK - 1) / BLOCK * BLOCK; i++)
        keys[i] = i < count ? (int32_t)(key_of(from[i]) ^ UINT32_C(1) << 31) : 0;
    for (int64_t first = 0; first < count; first += BLOCK) {
        Lanes block[TOGETHER], smaller[TOGETHER] = {0};
        memcpy(block, keys + first, sizeof block);
        for (int64_t i = 0; i < count; i++)
            for (int v = 0; v < TOGETHER; v++)
                smaller[v] -= block[v] > keys[i];
        memcpy(ranks + first, smaller, sizeof smaller);
    }
    for (int64_t i = 0; i < count; i++)
        to[ranks[i] + ties[ranks[i]]++] = from[i];
}

/* One pass for each digit, the least first. Each pass also counts the next one's digits. */
static Item *sort_by_digits(Item *from, Item *to, int64_t count, int bits)
{
    int widest = count < BUCKETS / 2 ? 8 : MAX_DIGIT_BITS, passes = (bits + widest - 1) / widest;
    int width = (bits + passes - 1) / passes;
    uint32_t counts[BUCKETS], next[BUCKETS], mask = (UINT32_C(1) << width) - 1;
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (int64_t i = 0; i < count; i++)
        counts[key_of(from[i]) & mask]++;
    for (int pass = 0; pass < passes; pass++) {
        for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
            next[digit] = total;
            total += counts[digit];
            counts[digit] = 0;
        }
        int shift = 32 + pass * width;
        bool is_last = pass == passes - 1;
        for (int64_t i = 0; i < count; i++) {
            Item item = from[i], digits = item >> shift;
            to[next[digits & mask]++] = item;
            if (!is_last)
                counts[digits >> width & mask]++;
        }
        Item *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* The keys differ only in their low `bits`. Returns whichever array holds the result. */
static Item *sort_items(Item *items, Item *spare, int64_t count, int bits)
{
    if (count < 2 || bits == 0)
        return items;
    if (count > MAX_RANKED)
        return sort_by_digits(items, spare, count, bits);
    sort_by_rank(items, spare, count);
    return spare;
}

static void break_ties(const Row *row, Item *items, Item *spare, int64_t count)
{
    for (int64_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && key_of(items[end]) == key_of(items[first]);)
            end++;
        if (end - first == 1)
            continue;
        for (int64_t i = first; i < end; i++) {
            uint32_t place = (uint32_t)items[i];
            items[i] = (key_at(row, place) - row->least) << 32 | place;
        }
        if (sort_items(items + first, spare + first, end - first, row->dropped_bits) != items + first)
            memcpy(items + first, spare + first, (size_t)(end - first) * sizeof *items);
    }
}

/* Sorts the row's items [first, end), which belong in those same places, and writes the ones that are wanted. */
static void finish_range(const Row *shared, int64_t first, int64_t end, int bits)
{
    const Row row = *shared;
    Item *items = row.items + first, *spare = row.spare + first;
    Item *sorted = sort_items(items, spare, end - first, bits);
    if (row.dropped_bits)
        break_ties(&row, sorted, sorted == items ? spare : items, end - first);
    int64_t count = kiln_smaller(end, row.keep) - first;
    if (row.output == KILN_SORT_PLACES)
        for (int64_t i = 0; i < count; i++)
            ((uint32_t *)row.sorted)[first + i] = (uint32_t)sorted[i];
    else if (row.is_wide)
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)row.sorted)[first + i] =
                row.dropped_bits ? key_at(&row, (uint32_t)sorted[i]) : row.least + key_of(sorted[i]);
    else
        for (int64_t i = 0; i < count; i++)
            ((uint32_t *)row.sorted)[first + i] = (uint32_t)row.least + key_of(sorted[i]);
}

typedef struct Span {
    uint64_t least, greatest;
} Span;

static Span measure(const Row *row, int64_t first, int64_t end)
{
    if (row->is_wide) {
        const uint64_t *keys = row->keys;
        Span span = {UINT64_MAX, 0};
        for (int64_t i = first; i < end; i++)
            span =
                (Span){keys[i] < span.least ? keys[i] : span.least, keys[i] > span.greatest ? keys[i] : span.greatest};
        return span;
    }
    const uint32_t *keys = row->keys;
    uint32_t least = UINT32_MAX, greatest = 0;
    for (int64_t i = first; i < end; i++) {
        least = keys[i] < least ? keys[i] : least;
        greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    return (Span){least, greatest};
}

static void set_span(Row *row, Span span)
{
    int bits = span.least == span.greatest ? 0 : 64 - __builtin_clzll(span.greatest - span.least);
    row->least = span.least;
    row->bits = (int)kiln_smaller(bits, 32);
    row->dropped_bits = bits - row->bits;
}

/* A bound on the keys that are wanted: deal the row into groups, and `keep` of them have a key no greater than it. */
static uint32_t bound_wanted_keys(const Row *row)
{
    int64_t groups = kiln_smaller((2 * row->keep + 31) / 32 * 32, row->count);
    uint32_t *least = (uint32_t *)row->spare;
    memset(least, 0xff, (size_t)groups * sizeof *least);
    for (int64_t first = 0; first + groups <= row->count; first += groups) {
        const uint32_t *narrow = (const uint32_t *)row->keys + first;
        if (row->is_wide)
            for (int64_t g = 0; g < groups; g++)
                least[g] = (uint32_t)kiln_smaller(least[g], key_of(item_at(row, first + g)));
        else
            for (int64_t g = 0; g < groups; g++)
                least[g] = narrow[g] < least[g] ? narrow[g] : least[g];
    }
    for (int64_t g = 0; g < groups; g++)
        row->items[g] = (Item)least[g] << 32;
    return key_of(sort_items(row->items, row->spare, groups, row->bits)[row->keep - 1]);
}

static bool any_at_most(const uint32_t *keys, int count, uint32_t bound)
{
    uint32_t any = 0;
    for (int i = 0; i < count; i++)
        any |= keys[i] <= bound;
    return any;
}

static void select_least(Row row)
{
    enum { BLOCK = 16 };
    set_span(&row, row.is_wide ? measure(&row, 0, row.count) : (Span){0, UINT32_MAX});
    uint32_t bound = bound_wanted_keys(&row);
    int64_t found = 0;
    for (int64_t first = 0; first < row.count; first += BLOCK) {
        int64_t end = kiln_smaller(first + BLOCK, row.count);
        if (!row.is_wide && end == first + BLOCK && !any_at_most((const uint32_t *)row.keys + first, BLOCK, bound))
            continue;
        for (int64_t i = first; i < end; i++) {
            row.items[found] = item_at(&row, i);
            found += key_of(row.items[found]) <= bound;
        }
    }
    finish_range(&row, 0, found, row.bits);
}

/* A long row, cut into chunks that threads deal into buckets by the leading digit. */
typedef struct Split {
    Row row;
    int64_t chunks;
    Span spans[MAX_CHUNKS];
    int low_bits;
    uint32_t (*next)[BUCKETS]; /* For each chunk: first its counts, then where its next items go. */
    uint32_t starts[BUCKETS + 1];
} Split;

static int64_t chunk_start(const Split *split, int64_t chunk)
{
    return split->row.count * chunk / split->chunks;
}

static void measure_chunks(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    Split *split = closure;
    for (int64_t chunk = begin; chunk < end; chunk++)
        split->spans[chunk] = measure(&split->row, chunk_start(split, chunk), chunk_start(split, chunk + 1));
}

static void count_chunks(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const Split *split = closure;
    const Row row = split->row;
    int shift = 32 + split->low_bits;
    for (int64_t chunk = begin; chunk < end; chunk++) {
        uint32_t *counts = memset(split->next[chunk], 0, sizeof *split->next);
        for (int64_t i = chunk_start(split, chunk), last = chunk_start(split, chunk + 1); i < last; i++)
            counts[item_at(&row, i) >> shift]++;
    }
}

static void deal_chunks(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const Split *split = closure;
    const Row row = split->row;
    int shift = 32 + split->low_bits;
    for (int64_t chunk = begin; chunk < end; chunk++) {
        uint32_t *next = split->next[chunk];
        for (int64_t i = chunk_start(split, chunk), last = chunk_start(split, chunk + 1); i < last; i++) {
            Item item = item_at(&row, i);
            row.items[next[item >> shift]++] = item;
        }
    }
}

/* Finishes the buckets that start in these chunks. */
static void finish_chunks(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const Split *split = closure;
    int64_t first = chunk_start(split, begin), last = kiln_smaller(chunk_start(split, end), split->row.keep);
    for (const uint32_t *start = split->starts; *start < last; start++)
        if (start[0] >= first && start[1] > start[0])
            finish_range(&split->row, start[0], start[1], split->low_bits);
}

static void split_and_sort(const KilnCustomCall *call, const Row *row)
{
    Split split = {.row = *row, .next = (uint32_t (*)[BUCKETS])row->spare};
    split.chunks = kiln_smaller(kiln_worker_count(call), MAX_CHUNKS);
    int64_t cost = CYCLES_PER_ITEM * row->count / split.chunks;
    kiln_share_work(call, measure_chunks, &split, split.chunks, cost, split.chunks);
    Span span = split.spans[0];
    for (const Span *other = split.spans + 1; other < split.spans + split.chunks; other++) {
        span.least = other->least < span.least ? other->least : span.least;
        span.greatest = other->greatest > span.greatest ? other->greatest : span.greatest;
    }
    set_span(&split.row, span);
    split.low_bits = (int)kiln_larger(split.row.bits - MAX_DIGIT_BITS, 0);
    kiln_share_work(call, count_chunks, &split, split.chunks, cost, split.chunks);
    uint32_t total = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        for (int64_t chunk = 0; chunk < split.chunks; chunk++) {
            uint32_t count = split.next[chunk][bucket];
            split.next[chunk][bucket] = total;
            total += count;
        }
        split.starts[bucket + 1] = total;
    }
    kiln_share_work(call, deal_chunks, &split, split.chunks, cost, split.chunks);
    split.chunks *= 8; /* Buckets vary in size, so finer shares even the threads out. */
    kiln_share_work(call, finish_chunks, &split, split.chunks, cost, split.chunks);
}

static bool is_selection(int64_t count, int64_t keep)
{
    return count > MAX_RANKED / 2 && keep * SELECTION_RATIO <= count;
}

static void sort_row(const KilnCustomCall *call, Row row)
{
    if (is_selection(row.count, row.keep)) {
        select_least(row);
    } else if (row.count >= MIN_SPLIT_ITEMS) {
        split_and_sort(call, &row);
    } else {
        bool needs_span = row.is_wide || row.count > MAX_RANKED;
        set_span(&row, needs_span ? measure(&row, 0, row.count) : (Span){0, UINT32_MAX});
        for (int64_t i = 0; i < row.count; i++)
            row.items[i] = item_at(&row, i);
        finish_range(&row, 0, row.count, row.bits);
    }
}

static void sort_rows(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    const KilnCustomCall *call = closure;
    const KilnBuffer *keys = &call->operands[0], *sorted = &call->results[0];
    Row row = {.is_wide = keys->type == KILN_TYPE_U64,
               .output = (KilnSortOutput)call->integers[0],
               .count = kiln_last_size(keys, 1),
               .keep = kiln_last_size(sorted, 1)};
    row.items = (Item *)call->results[1].data + slot * 2 * row.count;
    row.spare = row.items + row.count;
    for (int64_t i = begin; i < end; i++) {
        row.keys = (const char *)keys->data + i * row.count * (row.is_wide ? 8 : 4);
        row.sorted = (char *)sorted->data + i * row.keep * (sorted->type == KILN_TYPE_U64 ? 8 : 4);
        sort_row(call, row);
    }
}

const char *kiln_sort_keys(const KilnCustomCall *call)
{
    int64_t count = kiln_last_size(call->operands, 1), keep = kiln_last_size(call->results, 1);
    int64_t rows = kiln_extent(call->operands, 0, call->operands->rank - 1), slots = call->results[1].shape[0];
    if (count > UINT32_MAX)
        return "kiln sorts rows of fewer than 2^32 elements";
    if (keep == 0)
        return NULL;
    bool has_few_rows = rows < 4 * kiln_worker_count(call) || slots < kiln_worker_count(call);
    if (count >= MIN_SPLIT_ITEMS && !is_selection(count, keep) && has_few_rows) {
        sort_rows((void *)call, 0, rows, 0);
        return NULL;
    }
    KilnCustomCall within_task = *call;
    within_task.run = NULL;
    kiln_share_work(call, sort_rows, &within_task, rows,
                    is_selection(count, keep) ? 2 * count : CYCLES_PER_ITEM * count, slots);
    return NULL;
}
