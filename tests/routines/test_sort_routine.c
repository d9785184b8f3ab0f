/* The routine against qsort, at the lengths where it changes method and with several workers. */
#include <stdlib.h>

#include "backends/routines/sort.h"
#include "backends/support/run.h"
#include "passes/sort/routine.h"
#include "runtime/abi.h"
#include "tests/routines/harness.h"

/* Stands in for the thread pool: one item at a time, the last first, on changing workers. */
void kiln_parallel_for(KilnRun *run, KilnTask task, void *closure, int64_t count)
{
    for (int64_t item = count - 1; item >= 0; item--)
        task(closure, item, item + 1, item % run->worker_count);
}

typedef enum Spread { UNIFORM, FEW_VALUES, ALL_EQUAL, FALLING, CLUSTERS, SPREAD_COUNT } Spread;

typedef struct Entry {
    uint64_t key, place;
} Entry;

static int compare_entries(const void *left, const void *right)
{
    const Entry *x = left, *y = right;
    return x->key != y->key ? (x->key < y->key ? -1 : 1) : (x->place < y->place ? -1 : 1);
}

static uint64_t make_key(Harness *h, Spread spread, int64_t place)
{
    uint64_t bits = random_bits(h);
    const uint64_t keys[SPREAD_COUNT] = {bits, bits % 300 + 77, UINT64_MAX, ~(uint64_t)place,
                                         bits & UINT64_C(0xc0000000800003ff)};
    return keys[spread];
}

static uint64_t load(const KilnBuffer *buffer, int64_t i)
{
    return buffer->type == KILN_TYPE_U64 ? ((uint64_t *)buffer->data)[i] : ((uint32_t *)buffer->data)[i];
}

static void check(Harness *h, int64_t rows, int64_t length, int64_t keep, KilnDataType type, Spread spread)
{
    KilnArena arena = {0};
    KilnBuffer keys = {KILN_ARRAY(&arena, uint64_t, rows *length), (int64_t[]){rows, length}, 2, type};
    Entry *entries = KILN_ARRAY(&arena, Entry, rows * length);
    for (int64_t i = 0; i < rows * length; i++) {
        if (type == KILN_TYPE_U64)
            ((uint64_t *)keys.data)[i] = make_key(h, spread, i);
        else
            ((uint32_t *)keys.data)[i] = (uint32_t)make_key(h, spread, i);
        entries[i] = (Entry){load(&keys, i), (uint64_t)(i % length)};
    }
    for (int64_t row = 0; row < rows; row++)
        qsort(entries + row * length, (size_t)length, sizeof *entries, compare_entries);
    for (int64_t output = KILN_SORT_PLACES; output <= KILN_SORT_KEYS; output++) {
        int64_t slots = kiln_smaller(rows, 3);
        KilnBuffer results[] = {
            {KILN_ARRAY(&arena, uint64_t, rows *keep), (int64_t[]){rows, keep}, 2,
             output == KILN_SORT_KEYS ? type : KILN_TYPE_U32},
            {KILN_ARRAY(&arena, uint64_t, slots * 2 * length), (int64_t[]){slots, 2, length}, 3, KILN_TYPE_U64},
        };
        KilnRun run = {.worker_count = (int64_t[]){1, 2, 3, 40}[random_bits(h) % 4]};
        assert_null(
            kiln_sort_keys(&(KilnCustomCall){.operands = &keys, .results = results, .integers = &output, .run = &run}));
        for (int64_t i = 0; i < rows * keep; i++) {
            Entry wanted = entries[i / keep * length + i % keep];
            assert_int_equal(load(results, i), output == KILN_SORT_KEYS ? wanted.key : wanted.place);
        }
    }
    kiln_arena_release(&arena);
}

static void check_all_keys(Harness *h, int64_t rows, int64_t length, int64_t keep)
{
    for (Spread spread = 0; spread < SPREAD_COUNT; spread++) {
        check(h, rows, length, keep, KILN_TYPE_U32, spread);
        check(h, rows, length, keep, KILN_TYPE_U64, spread);
    }
}

static void whole_rows(void **state)
{
    const int64_t lengths[] = {0, 1, 2, 15, 17, 96, 97, 1023, 1025};
    for (int i = 0; i < KILN_COUNT_OF(lengths); i++)
        check_all_keys(*state, 7, lengths[i], lengths[i]);
}

static void long_rows(void **state)
{
    check_all_keys(*state, 1, 32768, 32768);
    check_all_keys(*state, 2, 40001, 9000);
    check(*state, 13, 33000, 33000, KILN_TYPE_U32, UNIFORM);
}

static void selections(void **state)
{
    check_all_keys(*state, 5, 49, 6);
    check_all_keys(*state, 5, 1000, 1);
    check_all_keys(*state, 5, 1001, 125);
    check_all_keys(*state, 1, 40001, 70);
}

int main(void)
{
    const struct CMUnitTest tests[] = {HARNESS_TEST(whole_rows), HARNESS_TEST(long_rows), HARNESS_TEST(selections)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
