/* Joins leaves over the same axes. Siblings then read their inputs once, and a consumer takes its producer's values
 * from registers, so a chain of ops after a reduction or a dot becomes its epilogue. */

#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/transform.h"
#include "passes/kernel/tuning.h"

/* How far back a leaf looks for a partner, which keeps the pass linear. */
enum { WINDOW = 48, MAX_VECTOR_STORES = 64 /* Each is a stream for the prefetcher to follow. */ };

typedef KILN_LIST(KilnScalar) Places;

typedef struct Accesses {
    Places loads, stores;
} Accesses;

typedef struct Entry {
    KilnStatement *statement;
    KilnFootprint footprint;
    /* For a leaf. */
    KilnSurvey survey;
    KilnTable accesses; /* By memory. */
    KilnTable values;   /* From each place that it stores to the value left there. */
    bool folds, contracts;
} Entry;

typedef struct Merger {
    KilnProgram *program;
    KilnArena arena;
    KILN_LIST(Entry *) entries;
} Merger;

/* Whether two places differ whichever points of the leaf each is taken at. */
static bool never_meet(KilnExpr a, KilnExpr b)
{
    if (a->range.high < b->range.low || b->range.high < a->range.low)
        return true;
    KilnExpr gap = kiln_expr_sub(a, b);
    if (!kiln_expr_is_constant(gap))
        return false;
    int64_t step = 0;
    for (int t = 0; t < a->term_count; t++)
        if (kiln_expr_of_term(a->pool, a->terms[t])->axes)
            step = kiln_common_divisor(step, a->terms[t].coefficient);
    return step ? gap->constant % step != 0 : gap->constant != 0;
}

static bool meets_only_itself(KilnScalar place, const Places *others)
{
    KILN_EACH(other, *others) {
        bool same = (*other)->index == place->index && (*other)->buffer->element == place->buffer->element;
        if (!same && !never_meet(place->index, (*other)->index))
            return false;
    }
    return true;
}

static Accesses *accesses_to(Entry *entry, KilnFlatBuffer *buffer)
{
    void **slot = kiln_table_slot_of(&entry->accesses, kiln_memory_of(buffer));
    return *slot ? *slot : (*slot = KILN_NEW(entry->accesses.arena, Accesses));
}

static void record(Merger *merger, Entry *entry, const KilnLeaf *leaf)
{
    int known = entry->survey.scalars.count;
    KILN_EACH(store, leaf->stores) {
        kiln_survey_store(&entry->survey, store);
        KILN_PUSH(&merger->arena, &accesses_to(entry, store->target->buffer)->stores, store->target);
        *kiln_table_slot_of(&entry->values, store->target) = (void *)store->value;
    }
    for (int i = known; i < entry->survey.scalars.count; i++) {
        KilnScalar x = entry->survey.scalars.items[i];
        if (x->kind == KILN_SCALAR_LOAD)
            KILN_PUSH(&merger->arena, &accesses_to(entry, x->buffer)->loads, x);
        entry->folds |= x->kind == KILN_SCALAR_FOLD;
        entry->contracts |= kiln_is_contraction(x, leaf->axes);
    }
}

typedef struct Forwarding {
    KilnProgram *program;
    Entry *producer;
    bool blocked;
} Forwarding;

static KilnScalar forward_load(void *context, KilnScalar x)
{
    Forwarding *forwarding = context;
    if (x->kind != KILN_SCALAR_LOAD || !kiln_writes(&forwarding->producer->footprint, x->buffer))
        return x;
    KilnScalar value =
        kiln_table_get(&forwarding->producer->values, kiln_scalar_place(forwarding->program, x->buffer, x->index));
    forwarding->blocked |= !meets_only_itself(x, &accesses_to(forwarding->producer, x->buffer)->stores);
    /* A donated argument and its result name one place by two buffers, and nothing is passed between those. */
    forwarding->blocked |= !value && x->buffer->twin;
    return value ? value : x;
}

/* Appends the later leaf's stores to the earlier leaf, if the two may run point by point. */
static bool join(Merger *merger, Entry *earlier, const Entry *later)
{
    KilnLeaf *leaf = &earlier->statement->leaf, added = later->statement->leaf;
    Forwarding forwarding = {merger->program, earlier, false};
    KilnTransform transform = {.program = merger->program, .hook = forward_load, .context = &forwarding};
    kiln_transform_leaf(&transform, &added);
    if (forwarding.blocked)
        return false;
    KILN_EACH(store, added.stores) {
        const Accesses *accesses = accesses_to(earlier, store->target->buffer);
        if (leaf->axes->count && !(meets_only_itself(store->target, &accesses->loads) &&
                                   meets_only_itself(store->target, &accesses->stores)))
            return false;
    }
    KILN_EACH(store, added.stores)
        KILN_PUSH(merger->program->arena, &leaf->stores, *store);
    leaf->copy_reason = NULL;
    record(merger, earlier, &added);
    kiln_extend_footprint(&earlier->footprint, later->statement);
    KILN_PUSH(merger->program->arena, &earlier->statement->merged,
              (later->contracts ? earlier : later)->statement->origin);
    KILN_EACH(origin, later->statement->merged)
        KILN_PUSH(merger->program->arena, &earlier->statement->merged, *origin);
    if (later->contracts)
        earlier->statement->origin = later->statement->origin;
    return true;
}

static bool is_plain_leaf(const Entry *entry)
{
    const KilnLeaf *leaf = &entry->statement->leaf;
    return entry->statement->kind == KILN_LEAF && !leaf->sequential && !kiln_is_guarded(leaf);
}

static bool share_memory(const Entry *a, const Entry *b)
{
    KILN_EACH(buffer, b->footprint.buffers)
        if ((*buffer)->count->range.high > 1 &&
            (kiln_reads(&a->footprint, *buffer) || kiln_writes(&a->footprint, *buffer)))
            return true;
    return false;
}

/* Folds along different axes of an array, or of different arrays, would each want another vector axis. */
static bool fold_the_same_data(const Entry *earlier, const Entry *later)
{
    uint64_t leaf_axes = later->statement->leaf.axes->mask;
    KILN_EACH(x, later->survey.scalars)
        if ((*x)->kind == KILN_SCALAR_LOAD && (*x)->axes & ~leaf_axes && kiln_table_get(&earlier->survey.seen, *x))
            return true;
    return false;
}

static bool should_join(const Entry *earlier, const Entry *later)
{
    const KilnLeaf *a = &earlier->statement->leaf, *b = &later->statement->leaf;
    /* What follows a prefix can run in its order, as long as it has no folds to put around the running one. */
    bool follows_prefix = a->sequential && earlier->folds && !later->folds;
    if (!(is_plain_leaf(earlier) || follows_prefix) || a->axes != b->axes ||
        earlier->survey.scalars.count + later->survey.scalars.count > KILN_MAX_LEAF_SCALARS)
        return false;
    if (!a->axes->count || a->stores.count >= KILN_MAX_LEAF_SCALARS)
        return a->stores.count < KILN_MAX_LEAF_SCALARS;
    /* Two dots would halve each other's register tiles. */
    if ((earlier->contracts && later->contracts) ||
        (a->stores.count >= MAX_VECTOR_STORES && a->axes->points->range.high > KILN_MAX_UNROLLED_POINTS))
        return false;
    return earlier->folds && later->folds ? fold_the_same_data(earlier, later) : share_memory(earlier, later);
}

static bool can_move_to_end(const Merger *merger, int at)
{
    for (int i = at + 1; i < merger->entries.count; i++)
        if (kiln_conflict(&merger->entries.items[at]->footprint, &merger->entries.items[i]->footprint))
            return false;
    return true;
}

/* The leaf rises to a partner, or failing that the partner sinks to it. */
static bool merge_backward(Merger *merger, const Entry *leaf)
{
    Entry **entries = merger->entries.items;
    bool can_rise = true;
    for (int count = merger->entries.count, i = count - 1; i >= 0 && i >= count - WINDOW; i--) {
        Entry *partner = entries[i];
        if (should_join(partner, leaf) && (can_rise || can_move_to_end(merger, i)) && join(merger, partner, leaf)) {
            for (int j = i; j < count && !can_rise; j++)
                entries[j] = j + 1 < count ? entries[j + 1] : partner;
            return true;
        }
        can_rise = can_rise && !kiln_conflict(&partner->footprint, &leaf->footprint);
    }
    return false;
}

static void merge_block(KilnProgram *program, KilnBlock *block)
{
    Merger merger = {.program = program};
    KILN_EACH(statement, *block) {
        Entry *entry = KILN_NEW(&merger.arena, Entry);
        entry->statement = *statement;
        entry->footprint.uses.arena = entry->survey.seen.arena = entry->accesses.arena = entry->values.arena =
            &merger.arena;
        kiln_extend_footprint(&entry->footprint, *statement);
        record(&merger, entry, &(*statement)->leaf);
        if (!is_plain_leaf(entry) || !merge_backward(&merger, entry))
            KILN_PUSH(&merger.arena, &merger.entries, entry);
    }
    block->count = 0;
    KILN_EACH(entry, merger.entries)
        block->items[block->count++] = (*entry)->statement;
    kiln_arena_release(&merger.arena);
}

void kiln_merge_leaves(KilnProgram *program)
{
    kiln_for_each_block(program, merge_block);
    kiln_drop_dead_stores(program);
}
