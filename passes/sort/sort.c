/* A comparator that orders by keys gives way to unsigned words that order the same way. Short rows of those go through
 * a network of selects, and others to the back end's routine. Any other comparator is inlined into a merge sort.
 * A GPU has a bitonic network in place of both the routine and the merge sort. */
#include "passes/sort/sort.h"

#include "passes/regions.h"
#include "passes/sort/bitonic.h"
#include "passes/sort/keys.h"
#include "passes/sort/merge.h"
#include "passes/sort/routine.h"

enum {
    MAX_NETWORK_LENGTH = 9,
    MAX_SLOTS = 64,
    SCRATCH_ITEMS = 4 << 20, /* Scratch for more threads than two stays below this many keys. */
};

typedef struct Word {
    KilnValue *values;
    int bits;
} Word;

static int last_axis(const KilnValue *x)
{
    return x->type->rank - 1;
}

static KilnExpr row_length(const KilnValue *x)
{
    return x->type->shape[last_axis(x)];
}

/* Whether each element is its own place in its row. */
static bool counts_places(const KilnValue *x)
{
    const KilnNode *reindex = kiln_defined_by(x, KILN_OP_REINDEX);
    const KilnNode *iota = kiln_defined_by(reindex ? reindex->operands[0] : x, KILN_OP_IOTA);
    if (!iota || !reindex)
        return iota && iota->attributes.axis == last_axis(x);
    KilnReindex map = reindex->attributes.reindex;
    for (int axis = 0; axis < x->type->rank; axis++)
        if (!kiln_expr_is(map.strides[iota->attributes.axis * x->type->rank + axis], axis == last_axis(x)))
            return false;
    return kiln_expr_is(map.starts[iota->attributes.axis], 0);
}

static int bits_of(const KilnValue *x)
{
    return kiln_elements[x->type->element].bits;
}

/* The bits to flip in an integer key, read as unsigned, for it to rise. */
static int64_t flipped_bits(KilnElement element, bool descending)
{
    uint64_t sign = UINT64_C(1) << (kiln_elements[element].bits - 1);
    return (int64_t)((kiln_is_signed(element) ? sign : 0) ^ (descending ? 2 * sign - 1 : 0));
}

/* A signed integer that orders as the float does. Both zeros give 0. */
static KilnValue *signed_magnitude(KilnBuilder *b, KilnValue *x)
{
    KilnElement element = kiln_integer_element(bits_of(x), true);
    KilnValue *bits = kiln_bitcast(b, x, element);
    KilnValue *magnitude =
        kiln_binary(b, KILN_OP_AND, bits, kiln_integer_like(b, bits, kiln_element_range(element).high));
    KilnValue *is_negative = kiln_binary(b, KILN_OP_LT, bits, kiln_integer_like(b, bits, 0));
    return kiln_select(b, is_negative, kiln_unary(b, KILN_OP_NEG, magnitude), magnitude);
}

static Word word_of(KilnBuilder *b, KilnSortKey key)
{
    KilnElement element = key.values->type->element;
    int bits = bits_of(key.values);
    KilnValue *x = kiln_is_float(element) ? signed_magnitude(b, key.values) : key.values;
    if (element != KILN_BOOL)
        x = kiln_bitcast(b, x, kiln_integer_element(bits, false));
    x = kiln_convert(b, x, bits > 32 ? KILN_U64 : KILN_U32);
    int64_t flipped = flipped_bits(kiln_is_float(element) ? kiln_integer_element(bits, true) : element, key.descending);
    return (Word){kiln_binary(b, KILN_OP_XOR, x, kiln_integer_like(b, x, flipped)), bits};
}

static Word join_words(KilnBuilder *b, Word high, Word low)
{
    int bits = high.bits + low.bits;
    KilnElement element = bits > 32 ? KILN_U64 : KILN_U32;
    KilnValue *x = kiln_convert(b, high.values, element);
    x = kiln_binary(b, KILN_OP_SHL, x, kiln_integer_like(b, x, low.bits));
    return (Word){kiln_binary(b, KILN_OP_OR, x, kiln_convert(b, low.values, element)), bits};
}

/* A stable sort already breaks ties that way. */
static bool is_rising_place(KilnSortKey key)
{
    return !key.descending && counts_places(key.values) &&
           row_length(key.values)->range.high <= kiln_element_range(key.values->type->element).high;
}

static int pack_keys(KilnBuilder *b, const KilnSortKey *keys, int key_count, Word *words)
{
    int count = 0;
    for (int i = 0; i < key_count && !is_rising_place(keys[i]); i++) {
        Word word = word_of(b, keys[i]);
        if (count > 0 && words[count - 1].bits + word.bits <= 64)
            words[count - 1] = join_words(b, words[count - 1], word);
        else
            words[count++] = word;
    }
    return count;
}

static KilnValue *call_routine(KilnBuilder *b, KilnValue *words, KilnExpr keep, KilnSortOutput output)
{
    if (!words)
        return NULL;
    KilnModule *module = b->module;
    KilnExprPool *pool = &module->exprs;
    KilnExpr two = kiln_expr(pool, 2), length = row_length(words);
    KilnExpr slots = kiln_expr_max(kiln_expr_div(kiln_expr(pool, SCRATCH_ITEMS), length), two);
    KilnExpr rows = kiln_with_size(module, words->type, last_axis(words), kiln_expr(pool, 1))->count;
    slots = kiln_expr_min(kiln_expr_min(slots, kiln_expr(pool, MAX_SLOTS)), rows);
    const KilnType *sorted = kiln_with_size(module, words->type, last_axis(words), keep);
    const KilnType *types[] = {output == KILN_SORT_PLACES ? kiln_with_element(module, sorted, KILN_U32) : sorted,
                               kiln_type(module, KILN_U64, 3, (KilnExpr[]){slots, two, length})};
    KilnLibraryCall call = {.symbol = "kiln_sort_keys",
                            .integer_count = 1,
                            .integers = &(int64_t){output},
                            .result_count = KILN_COUNT_OF(types),
                            .result_types = types};
    return kiln_result(kiln_library(b, call, 1, &words), 0);
}

/* Each row of x at the places that the same row of `places` lists. */
static KilnValue *permute(KilnBuilder *b, KilnValue *x, KilnValue *places)
{
    if (!x || !places)
        return NULL;
    if (counts_places(x))
        return kiln_convert(b, places, x->type->element);
    KilnValue *starts[KILN_MAX_RANK];
    KilnExpr window[KILN_MAX_RANK];
    for (int axis = 0; axis < x->type->rank; axis++) {
        const KilnType *type = kiln_with_element(b->module, places->type, KILN_I64);
        starts[axis] = axis == last_axis(x) ? places : kiln_iota(b, type, axis);
        window[axis] = kiln_expr(&b->module->exprs, 1);
    }
    return kiln_reshape(b, kiln_gather(b, x, starts, window), places->type->rank, places->type->shape);
}

/* The least significant word first, as in a radix sort. */
static KilnValue *places_by_words(KilnBuilder *b, const KilnNode *sort, const Word *words, int count)
{
    KilnValue *places = NULL;
    for (int i = count - 1; i >= 0; i--) {
        bool is_first = i == count - 1;
        KilnExpr keep = i == 0 ? sort->attributes.keep : row_length(sort->operands[0]);
        KilnValue *values = is_first ? words[i].values : permute(b, words[i].values, places);
        KilnValue *step = call_routine(b, values, keep, KILN_SORT_PLACES);
        places = is_first ? step : permute(b, places, step);
    }
    return places;
}

/* Integers that are their own key can be had back from the sorted words. */
static KilnValue *sort_integers(KilnBuilder *b, KilnSortKey key, Word word, KilnExpr keep)
{
    KilnElement element = key.values->type->element;
    KilnValue *sorted = call_routine(b, word.values, keep, KILN_SORT_KEYS);
    sorted = kiln_binary(b, KILN_OP_XOR, sorted, kiln_integer_like(b, sorted, flipped_bits(element, key.descending)));
    return kiln_convert(b, sorted, element);
}

static KilnValue *kept_part(KilnBuilder *b, const KilnNode *sort, KilnValue *x)
{
    return kiln_slice_axis(b, x, last_axis(sort->operands[0]), kiln_expr(&b->module->exprs, 0), sort->attributes.keep);
}

/* Only neighbours are exchanged, which keeps ties in order. */
typedef struct Network {
    int axis, length;
    KilnValue *exchanges[MAX_NETWORK_LENGTH][MAX_NETWORK_LENGTH]; /* By round and place. */
} Network;

/* The first value to go through decides the exchanges, and the others follow it. */
static KilnValue *run_network(KilnBuilder *b, Network *network, KilnValue *x)
{
    KilnValue *row[MAX_NETWORK_LENGTH];
    for (int i = 0; i < network->length; i++)
        row[i] = kiln_take(b, x, network->axis, i);
    for (int round = 0; round < network->length; round++)
        for (int i = round % 2; i + 1 < network->length; i += 2) {
            KilnValue *first = row[i], *second = row[i + 1], **exchanges = &network->exchanges[round][i];
            if (!*exchanges)
                *exchanges = kiln_binary(b, KILN_OP_LT, second, first);
            row[i] = kiln_select(b, *exchanges, second, first);
            row[i + 1] = kiln_select(b, *exchanges, first, second);
        }
    return kiln_stack(b, network->length, row, network->axis);
}

static void permute_all(KilnBuilder *b, const KilnNode *sort, KilnValue *places, KilnValue **results)
{
    for (int i = 0; i < sort->operand_count; i++)
        results[i] = permute(b, sort->operands[i], places);
}

static KilnValue *places_by_network(KilnBuilder *b, const KilnNode *sort, const Word *words, int count)
{
    KilnValue *values[KILN_MAX_SORT_KEYS];
    for (int i = 0; i < count; i++)
        values[i] = words[i].values;
    return b->failed ? NULL : kiln_bitonic_sort(b, sort, count, values);
}

static void sort_by_keys(KilnBuilder *b, const KilnNode *sort, const KilnSortKey *keys, int key_count, bool for_gpu,
                         KilnValue **results)
{
    KilnValue *first = sort->operands[0];
    KilnExpr length = row_length(first);
    Word words[KILN_MAX_SORT_KEYS];
    int word_count = pack_keys(b, keys, key_count, words);
    if (word_count == 0) {
        for (int i = 0; i < sort->operand_count; i++)
            results[i] = kept_part(b, sort, sort->operands[i]);
    } else if (word_count == 1 && kiln_expr_is_constant(length) && length->constant <= MAX_NETWORK_LENGTH) {
        Network network = {.axis = last_axis(first), .length = (int)length->constant};
        run_network(b, &network, words[0].values);
        for (int i = 0; i < sort->operand_count; i++)
            results[i] = kept_part(b, sort, run_network(b, &network, sort->operands[i]));
    } else if (for_gpu) {
        permute_all(b, sort, places_by_network(b, sort, words, word_count), results);
    } else if (key_count == 1 && sort->operand_count == 1 && keys[0].values == first &&
               kiln_is_integer(first->type->element)) {
        results[0] = sort_integers(b, keys[0], words[0], sort->attributes.keep);
    } else {
        permute_all(b, sort, places_by_words(b, sort, words, word_count), results);
    }
}

static bool lower_sort(void *context, KilnBuilder *b, KilnNode *node)
{
    const KilnPass *pass = context;
    if (node->op != KILN_OP_SORT)
        return false;
    KilnValue **results = KILN_ARRAY(pass->scratch, KilnValue *, node->result_count);
    bool is_trivial = row_length(node->operands[0])->range.high <= 1 || kiln_expr_is(node->results[0]->type->count, 0);
    KilnSortKey keys[KILN_MAX_SORT_KEYS];
    int key_count = is_trivial ? 0 : kiln_find_sort_keys(b, node, keys);
    if (key_count < 0 && pass->for_gpu && kiln_is_elementwise_region(node->regions[0]))
        permute_all(b, node, places_by_network(b, node, NULL, 0), results);
    else if (key_count < 0)
        permute_all(b, node, kept_part(b, node, kiln_merge_sort(b, node)), results);
    else if (!b->failed)
        sort_by_keys(b, node, keys, key_count, pass->for_gpu, results);
    return kiln_replace_all(node, results);
}

KilnResult kiln_lower_sorts(KilnPass *pass)
{
    return kiln_rewrite(pass, lower_sort, pass);
}
