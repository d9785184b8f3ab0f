/* In each step of the network, element i meets element `i ^ mask`, and the lower of the two takes the one that comes
 * first. Merging two sorted runs starts with the mask that mirrors them, and goes on with each lower bit in turn. As
 * every exchange has that one direction, what lies past the end of a row may be left out.
 *
 * Rows are cut into tiles. Steps that stay within a tile have loops of their own, which one block can run. */
#include "passes/sort/bitonic.h"

#include "passes/regions.h"
#include "passes/sort/keys.h"

enum { TILE_BITS = 10, TILE = 1 << TILE_BITS, MAX_KEPT_IN_TILE = TILE / 4 };

/* What moves through the network: words, of which the last ends in the element's place. Each is [rows, length]. */
typedef struct Items {
    const KilnNode *sort;
    bool has_keys;
    int count;
    KilnValue *words[KILN_MAX_SORT_KEYS + 1];
} Items;

static KilnExpr number(const KilnBuilder *b, int64_t value)
{
    return kiln_expr(&b->module->exprs, value);
}

static KilnExpr size_of(const Items *items, int axis)
{
    return items->words[0]->type->shape[axis];
}

static KilnValue *as_rows(KilnBuilder *b, KilnValue *x, KilnExpr rows, KilnExpr length)
{
    return kiln_reshape(b, x, 2, (KilnExpr[]){rows, length});
}

static void reshape(KilnBuilder *b, Items *items, KilnExpr rows, KilnExpr length)
{
    for (int i = 0; i < items->count; i++)
        items->words[i] = as_rows(b, items->words[i], rows, length);
}

static KilnValue *positions(KilnBuilder *b, const KilnValue *like, int axis)
{
    KilnElement element = like->type->shape[axis]->range.high <= INT32_MAX / 2 ? KILN_I32 : KILN_I64;
    return kiln_iota(b, kiln_with_element(b->module, like->type, element), axis);
}

static KilnValue *elements_at(KilnBuilder *b, KilnValue *x, KilnValue *rows, KilnValue *columns)
{
    KilnValue *taken = kiln_gather(b, x, (KilnValue *[]){rows, columns}, (KilnExpr[]){number(b, 1), number(b, 1)});
    return rows ? kiln_reshape(b, taken, 2, rows->type->shape) : NULL;
}

static KilnValue *words_precede(KilnBuilder *b, int count, KilnValue *const *x, KilnValue *const *y)
{
    KilnValue *below = kiln_binary(b, KILN_OP_LT, x[0], y[0]);
    if (count == 1)
        return below;
    return kiln_select(b, kiln_binary(b, KILN_OP_EQ, x[0], y[0]), words_precede(b, count - 1, x + 1, y + 1), below);
}

/* Here a place is that in the flattened operands, and those that fill up tiles have the greatest. */
static KilnValue *comparator_holds(KilnBuilder *b, const KilnNode *sort, KilnValue *x, KilnValue *y)
{
    int count = sort->operand_count;
    KilnValue **arguments = KILN_ARRAY(&b->module->arena, KilnValue *, 2 * count);
    for (int i = 0; i < 2 * count; i++) {
        KilnValue *operand = sort->operands[i % count], *flat = kiln_reshape(b, operand, 1, &operand->type->count);
        KilnValue *taken = kiln_gather(b, flat, i < count ? &x : &y, (KilnExpr[]){number(b, 1)});
        arguments[i] = kiln_reshape(b, taken, 2, x->type->shape);
    }
    KilnValue **results = kiln_map_region(b, &b->module->arena, sort->regions[0], arguments);
    return results ? results[0] : NULL;
}

static KilnValue *precedes(KilnBuilder *b, const Items *items, KilnValue *const *x, KilnValue *const *y)
{
    KilnValue *by_words = words_precede(b, items->count, x, y);
    if (items->has_keys || !by_words)
        return by_words;
    KilnValue *first = comparator_holds(b, items->sort, x[0], y[0]),
              *last = comparator_holds(b, items->sort, y[0], x[0]);
    KilnValue *are_real =
        kiln_binary(b, KILN_OP_NE, kiln_binary(b, KILN_OP_MAX, x[0], y[0]), kiln_integer_like(b, x[0], -1));
    return kiln_select(b, kiln_binary(b, KILN_OP_AND, are_real, kiln_binary(b, KILN_OP_NE, first, last)), first,
                       by_words);
}

/* Both partners ask the same question, so the result is a permutation even if the comparator is no order at all. */
static void exchange(KilnBuilder *b, Items *items, KilnValue *mask)
{
    KilnValue *rows = positions(b, items->words[0], 0), *own = positions(b, items->words[0], 1);
    KilnValue *partner =
        kiln_binary(b, KILN_OP_XOR, own, kiln_splat(b, kiln_convert(b, mask, own->type->element), own->type));
    KilnValue *length = kiln_splat(b, kiln_convert(b, kiln_size(b, size_of(items, 1)), own->type->element), own->type);
    partner = kiln_select(b, kiln_binary(b, KILN_OP_LT, partner, length), partner, own);
    KilnValue *is_lower = kiln_binary(b, KILN_OP_LT, own, partner);
    Items others = *items, lower = *items, upper = *items;
    for (int i = 0; i < items->count; i++) {
        others.words[i] = elements_at(b, items->words[i], kiln_convert(b, rows, own->type->element), partner);
        lower.words[i] = kiln_select(b, is_lower, items->words[i], others.words[i]);
        upper.words[i] = kiln_select(b, is_lower, others.words[i], items->words[i]);
    }
    KilnValue *swaps = precedes(b, items, upper.words, lower.words);
    for (int i = 0; i < items->count; i++)
        items->words[i] = kiln_select(b, swaps, others.words[i], items->words[i]);
}

typedef void (*Step)(KilnBuilder *b, Items *items, KilnValue *counter, KilnValue *context);

static void repeat(KilnBuilder *b, Items *items, KilnValue *count, Step step, KilnValue *context)
{
    KilnRegion *body = kiln_loop_body(b, items->count, items->words);
    if (!body)
        return;
    KilnBuilder inner = kiln_builder_in(b, body);
    Items carries = *items;
    for (int i = 0; i < items->count; i++)
        carries.words[i] = body->parameters[1 + i];
    step(&inner, &carries, body->parameters[0], context);
    kiln_region_set_results(b->module, body, items->count, carries.words);
    KilnNode *loop = kiln_loop(b, count, items->count, items->words, body);
    for (int i = 0; loop && i < items->count; i++)
        items->words[i] = loop->results[i];
}

static void take_listed_step(KilnBuilder *b, Items *items, KilnValue *counter, KilnValue *masks)
{
    exchange(b, items, kiln_reshape(b, kiln_gather(b, masks, &counter, (KilnExpr[]){number(b, 1)}), 0, NULL));
}

/* Sorts each tile, or else only finishes the merging of longer runs. */
static void step_within_tiles(KilnBuilder *b, Items *items, int tile, bool sorts)
{
    int32_t *masks = KILN_ARRAY(&b->module->arena, int32_t, TILE_BITS *TILE_BITS);
    int count = 0;
    for (int run = sorts ? 1 : tile; run < tile || (run == tile && !sorts); run *= 2)
        for (int bit = sorts ? run : run / 2; bit > 0; bit /= 2)
            masks[count++] = bit == run ? 2 * run - 1 : bit;
    KilnExpr rows = size_of(items, 0), length = size_of(items, 1);
    reshape(b, items, kiln_expr_mul(rows, kiln_expr_div(length, number(b, tile))), number(b, tile));
    repeat(b, items, kiln_integer(b, KILN_I64, count), take_listed_step,
           kiln_constant(b, kiln_type(b->module, KILN_I32, 1, (KilnExpr[]){number(b, count)}), masks));
    reshape(b, items, rows, length);
}

static void step_across_tiles(KilnBuilder *b, Items *items, KilnValue *counter, KilnValue *run)
{
    KilnValue *one = kiln_integer(b, KILN_I64, 1),
              *mirror = kiln_binary(b, KILN_OP_SUB, kiln_binary(b, KILN_OP_SHL, run, one), one);
    exchange(
        b, items,
        kiln_select(b, kiln_binary(b, KILN_OP_LT, counter, one), mirror, kiln_binary(b, KILN_OP_SHR, run, counter)));
}

static void merge_runs(KilnBuilder *b, Items *items, KilnValue *level, KilnValue *tile)
{
    repeat(b, items, kiln_binary(b, KILN_OP_ADD, level, kiln_integer(b, KILN_I64, 1)), step_across_tiles,
           kiln_binary(b, KILN_OP_SHL, tile, level));
    step_within_tiles(b, items, TILE, false);
}

static void sort_tiles(KilnBuilder *b, Items *items)
{
    KilnExpr length = size_of(items, 1), zero = number(b, 0);
    int tile = 2;
    while (tile < TILE && tile < length->range.high)
        tile *= 2;
    KilnExpr spare = kiln_expr_sub(kiln_expr_times(kiln_expr_ceil_div(length, number(b, tile)), tile), length);
    for (int i = 0; i < items->count; i++)
        items->words[i] = kiln_pad(b, items->words[i], kiln_integer(b, items->words[i]->type->element, -1),
                                   (KilnPadAxis[]){{zero, zero, zero}, {zero, spare, zero}});
    step_within_tiles(b, items, tile, true);
}

/* Where few are wanted, only the first of each tile go on to the next round. */
static void drop_losers(KilnBuilder *b, Items *items, KilnExpr keep)
{
    KilnExpr rows = size_of(items, 0), tiles = kiln_expr_div(size_of(items, 1), number(b, TILE));
    reshape(b, items, kiln_expr_mul(rows, tiles), number(b, TILE));
    for (int i = 0; i < items->count; i++)
        items->words[i] = kiln_slice_axis(b, items->words[i], 1, number(b, 0), keep);
    reshape(b, items, rows, kiln_expr_mul(tiles, keep));
}

static Items items_of(KilnBuilder *b, const KilnNode *sort, int word_count, KilnValue *const *words)
{
    const KilnType *type = sort->operands[0]->type;
    KilnExpr length = type->shape[type->rank - 1],
             rows = kiln_with_size(b->module, type, type->rank - 1, number(b, 1))->count;
    KilnExpr numbered = word_count ? length : type->count;
    KilnElement element = numbered->range.high < UINT32_MAX ? KILN_U32 : KILN_U64;
    KilnValue *places = word_count ? kiln_iota(b, kiln_with_element(b->module, type, element), type->rank - 1)
                                   : kiln_iota(b, kiln_type(b->module, element, 1, &numbered), 0);
    Items items = {sort, word_count > 0, word_count + 1, {NULL}};
    for (int i = 0; i <= word_count; i++)
        items.words[i] = i < word_count ? words[i] : places;
    if (word_count && element == KILN_U32 && words[word_count - 1]->type->element == KILN_U32) {
        KilnValue *high = kiln_convert(b, words[word_count - 1], KILN_U64);
        high = kiln_binary(b, KILN_OP_SHL, high, kiln_integer_like(b, high, 32));
        items.words[--items.count - 1] = kiln_binary(b, KILN_OP_OR, high, kiln_convert(b, places, KILN_U64));
    }
    reshape(b, &items, rows, length);
    return items;
}

KilnValue *kiln_bitonic_sort(KilnBuilder *b, const KilnNode *sort, int word_count, KilnValue *const *words)
{
    Items items = items_of(b, sort, word_count, words);
    KilnExpr keep = sort->attributes.keep, length = size_of(&items, 1);
    sort_tiles(b, &items);
    while (keep->range.high <= MAX_KEPT_IN_TILE && kiln_expr_is_constant(size_of(&items, 1)) &&
           size_of(&items, 1)->constant > TILE) {
        drop_losers(b, &items, keep);
        sort_tiles(b, &items);
    }
    if (size_of(&items, 1)->range.high > TILE) {
        KilnValue *last_tile = kiln_size(b, kiln_expr_plus(kiln_expr_div(size_of(&items, 1), number(b, TILE)), -1));
        KilnValue *levels =
            kiln_binary(b, KILN_OP_SUB, kiln_integer(b, KILN_I64, 64), kiln_unary(b, KILN_OP_CLZ, last_tile));
        repeat(b, &items, levels, merge_runs, kiln_integer(b, KILN_I64, TILE));
    }
    KilnValue *places = kiln_slice_axis(b, items.words[items.count - 1], 1, number(b, 0), keep);
    if (items.count == word_count)
        places = kiln_convert(b, places, KILN_U32);
    if (!word_count && places)
        places = kiln_binary(b, KILN_OP_REM, places,
                             kiln_splat(b, kiln_convert(b, kiln_size(b, length), places->type->element), places->type));
    return kiln_reshape(b, places, sort->results[0]->type->rank, sort->results[0]->type->shape);
}
