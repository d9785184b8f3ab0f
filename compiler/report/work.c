#include "compiler/report/work.h"

#include "passes/kernel/survey.h"

typedef KILN_LIST(KilnExpr) Extents;

/* How much of a buffer a kernel reads, or how much it writes. */
typedef struct Traffic {
    const KilnFlatBuffer *buffer;
    KilnExpr accesses;
    KilnRange reach; /* Of the indices in one run. */
} Traffic;

typedef KILN_LIST(Traffic) TrafficList;

typedef struct Tally {
    const KilnKernel *kernel;
    KilnRepeats repeats;
    KilnArena arena;
    KilnTable counted;
    KilnWork work;
    TrafficList reads, writes;
} Tally;

/* Tiles of `min(tile, whole - tile * counter)` add up to `whole`. NULL for any other extent. */
static KilnExpr whole_of_tiles(KilnExpr extent, KilnExpr counter)
{
    const KilnAtom *least = kiln_expr_atom(extent), *variable = counter ? kiln_expr_atom(counter) : NULL;
    if (!least || least->kind != KILN_ATOM_MIN || !variable)
        return NULL;
    bool tile_first = kiln_expr_is_constant(least->lhs);
    KilnExpr whole, step = kiln_expr_factor(tile_first ? least->rhs : least->lhs, variable, &whole);
    return kiln_expr_is(kiln_expr_add(step, tile_first ? least->lhs : least->rhs), 0) ? whole : NULL;
}

/* The product of the extents, summed over all the runs of the kernel. */
static KilnExpr in_all_runs(Tally *tally, Extents extents)
{
    for (const KilnKernel *outer = tally->kernel->parent; outer; outer = outer->parent) {
        KilnExpr steps = tally->repeats.steps[outer->number];
        KILN_EACH(extent, extents) {
            KilnExpr whole = steps ? whole_of_tiles(*extent, outer->fused.counter) : NULL;
            if (whole) {
                *extent = whole;
                steps = NULL;
            }
        }
        if (steps)
            KILN_PUSH(&tally->arena, &extents, steps);
    }
    KilnExpr count = tally->repeats.calls, zero = kiln_expr(count->pool, 0);
    KILN_EACH(extent, extents)
        count = kiln_expr_mul(count, kiln_expr_max(kiln_bounding_count(*extent), zero));
    return count;
}

/* How many values something takes that varies along the axes of a mask, within the fold `over` if that is not NULL. */
static KilnExpr instances(Tally *tally, uint64_t mask, const KilnAxes *over)
{
    const KilnAxes *groups[] = {tally->kernel->fused.leaf.axes, over};
    Extents extents = {0};
    for (int group = 0; group < KILN_COUNT_OF(groups); group++)
        for (int i = 0; groups[group] && i < groups[group]->count; i++)
            if (groups[group]->variables[i]->axes & mask)
                KILN_PUSH(&tally->arena, &extents, kiln_extent(groups[group]->variables[i]));
    return in_all_runs(tally, extents);
}

static void count_operation(Tally *tally, KilnOp op, KilnExpr count)
{
    int weight = op == KILN_OP_MULADD ? 2 : op != KILN_OP_BITCAST;
    tally->work.operations = kiln_expr_add(tally->work.operations, kiln_expr_times(count, weight));
    if (kiln_ops[op].traits & KILN_ELEMENTARY)
        tally->work.functions = kiln_expr_add(tally->work.functions, count);
}

static KilnExpr stop_counter(void *pool, const KilnAtom *leaf)
{
    return leaf->kind == KILN_ATOM_VARIABLE && !leaf->axes && !leaf->owner ? kiln_expr(pool, 0) : NULL;
}

/* A NULL index is the whole buffer. */
static void count_access(Tally *tally, TrafficList *list, const KilnFlatBuffer *buffer, KilnExpr index, KilnExpr count)
{
    KilnRange reach = index ? kiln_expr_substitute(index, stop_counter, index->pool)->range : (KilnRange){0, INT64_MAX};
    KILN_EACH(traffic, *list) {
        if (traffic->buffer != buffer)
            continue;
        traffic->accesses = kiln_expr_add(traffic->accesses, count);
        traffic->reach.low = reach.low < traffic->reach.low ? reach.low : traffic->reach.low;
        traffic->reach.high = reach.high > traffic->reach.high ? reach.high : traffic->reach.high;
        return;
    }
    KILN_PUSH(&tally->arena, list, (Traffic){buffer, count, reach});
}

/* Windows and gathers come back to the same elements, so the accesses are only one bound on those that they touch. */
static KilnExpr bytes_of(Tally *tally, const TrafficList *list)
{
    KilnExpr runs = instances(tally, 0, NULL), bytes = kiln_expr(runs->pool, 0);
    KILN_EACH(traffic, *list) {
        KilnExpr touched = kiln_bounding_count(traffic->buffer->count);
        int64_t span;
        if (!__builtin_sub_overflow(traffic->reach.high, traffic->reach.low, &span) && span < touched->range.low)
            touched = kiln_expr(runs->pool, span + 1);
        if (kiln_estimate(touched) * kiln_estimate(runs) < kiln_estimate(traffic->accesses))
            touched = kiln_expr_mul(touched, runs);
        else
            touched = traffic->accesses;
        bytes = kiln_expr_add(bytes, kiln_expr_times(touched, kiln_elements[traffic->buffer->element].bytes));
    }
    return bytes;
}

static bool is_new(Tally *tally, KilnScalar x, const KilnAxes *over)
{
    const void *key[] = {x, over && x->axes & over->mask ? over : NULL};
    void **slot = kiln_table_slot(&tally->counted, (const void *)key, sizeof key);
    bool was_unseen = !*slot;
    *slot = (void *)x;
    return was_unseen;
}

static void count_scalar(Tally *tally, KilnScalar x, const KilnAxes *over);

static void count_fold(Tally *tally, KilnScalar fold)
{
    int width = kiln_fold_width(fold);
    for (int i = 0; i < 2 * width; i++)
        count_scalar(tally, fold->operands[i], fold->over);
    KilnExpr steps = instances(tally, fold->axes | fold->over->mask, fold->over);
    if (fold->op != KILN_NO_OP)
        count_operation(tally, fold->op, kiln_expr_times(steps, width));
    KilnSurvey combiner = {.seen.arena = &tally->arena};
    for (int i = 2 * width; i < fold->operand_count; i++)
        kiln_survey_scalar(&combiner, fold->operands[i]);
    KILN_EACH(x, combiner.scalars)
        if ((*x)->kind == KILN_SCALAR_OP)
            count_operation(tally, (*x)->op, steps);
}

static void count_scalar(Tally *tally, KilnScalar x, const KilnAxes *over)
{
    if (!x || !is_new(tally, x, over))
        return;
    if (x->kind == KILN_SCALAR_FOLD) {
        count_fold(tally, x);
        return;
    }
    for (int i = 0; i < x->operand_count; i++)
        count_scalar(tally, x->operands[i], over);
    if (x->kind == KILN_SCALAR_OP)
        count_operation(tally, x->op, instances(tally, x->axes, over));
    else if (x->kind == KILN_SCALAR_LOAD)
        count_access(tally, &tally->reads, x->buffer, x->index, instances(tally, x->axes, over));
}

static void count_leaf(Tally *tally, const KilnLeaf *leaf)
{
    KILN_EACH(store, leaf->stores) {
        count_scalar(tally, store->guard, NULL);
        count_scalar(tally, store->value, NULL);
        for (int i = 0; i < store->target->operand_count; i++)
            count_scalar(tally, store->target->operands[i], NULL);
        count_access(tally, &tally->writes, store->target->buffer, store->target->index,
                     instances(tally, store->target->axes, NULL));
    }
}

static void count_whole_buffers(Tally *tally, TrafficList *list, int count, KilnFlatBuffer *const *buffers)
{
    for (int i = 0; i < count; i++)
        count_access(tally, list, buffers[i], NULL, kiln_expr_mul(buffers[i]->count, instances(tally, 0, NULL)));
}

KilnExpr kiln_count_runs(const KilnKernel *kernel, KilnRepeats repeats)
{
    Tally tally = {.kernel = kernel, .repeats = repeats};
    KilnExpr runs = instances(&tally, 0, NULL);
    kiln_arena_release(&tally.arena);
    return runs;
}

KilnWork kiln_count_work(const KilnKernel *kernel, KilnRepeats repeats)
{
    const KilnStatement *statement = &kernel->fused;
    KilnExpr zero = kiln_expr(repeats.calls->pool, 0);
    Tally tally = {kernel, repeats, .counted.arena = &tally.arena, .work = {.operations = zero, .functions = zero}};
    count_leaf(&tally, &statement->leaf);
    if (statement->kind == KILN_LIBRARY) {
        count_whole_buffers(&tally, &tally.reads, statement->origin->operand_count, statement->inputs.items);
        count_whole_buffers(&tally, &tally.writes, statement->outputs.count, statement->outputs.items);
    }
    tally.work.bytes_read = bytes_of(&tally, &tally.reads);
    tally.work.bytes_written = bytes_of(&tally, &tally.writes);
    kiln_arena_release(&tally.arena);
    return tally.work;
}
