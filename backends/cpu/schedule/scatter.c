/* A scatter applies its updates in order, which leaves two things to gain. Single elements have their places and
 * values computed ahead in vectors. Wide rows go to threads that each own a range of the target. */
#include "backends/cpu/schedule/steps.h"
#include "passes/kernel/tuning.h"

enum { STRIP = 128, MIN_STAGED_COST = 3, MIN_OWNED_ROW = 16 };

typedef struct Staging {
    KilnProgram *program;
    const KilnLeaf *scatter;
    KilnExpr slot; /* Of an update within its strip. */
    KilnLeaf *ahead;
    KilnTable staged;
} Staging;

static KilnScalar stage(Staging *staging, KilnScalar x)
{
    KilnProgram *program = staging->program;
    KilnFlatBuffer *strip = kiln_buffer(program, x->element, kiln_expr(program->exprs, STRIP), KILN_IN_WORKSPACE);
    kiln_add_store(program, staging->ahead, strip, staging->slot, x);
    return kiln_scalar_place(program, strip, staging->slot);
}

static bool reads_target(const Staging *staging, KilnScalar x)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x);
    bool reads = false;
    KILN_EACH(store, staging->scatter->stores)
        reads |= kiln_table_get(&survey.seen, store->target) != NULL;
    kiln_arena_release(&arena);
    return reads;
}

/* Rebuilds a combining expression on the staged offset, staging each largest part that does not read a target. */
static KilnScalar combine_staged(Staging *staging, KilnScalar x, KilnExpr offset)
{
    void **done = kiln_table_slot_of(&staging->staged, x);
    if (*done)
        return *done;
    if (!reads_target(staging, x)) {
        bool at_hand = x->kind == KILN_SCALAR_LOAD && !x->operand_count;
        *done = (void *)(x->axes & staging->slot->axes && !at_hand ? stage(staging, x) : x);
    } else if (x->kind == KILN_SCALAR_LOAD) {
        *done = (void *)kiln_scalar_place(staging->program, x->buffer, offset);
    } else {
        KilnScalar operands[3] = {0};
        for (int i = 0; i < x->operand_count; i++)
            operands[i] = combine_staged(staging, x->operands[i], offset);
        *done = (void *)kiln_scalar(staging->program, *x, x->operand_count, operands);
    }
    return *done;
}

/* Splits a leaf over one strip into one that runs ahead in vectors and one that applies what it found. */
static void schedule_strip(const KilnSite *site, KilnStatement *strip)
{
    KilnProgram *program = site->program;
    KilnArena arena = {0};
    KilnStatement ahead = {KILN_LEAF, strip->origin, .leaf.axes = strip->leaf.axes}, apply = ahead;
    Staging staging = {program, &strip->leaf, strip->leaf.axes->variables[0], &ahead.leaf, {.arena = &arena}};
    const KilnStore *first = &strip->leaf.stores.items[0];
    KilnExpr count = first->target->buffer->count;
    KilnElement element = count->range.high < INT32_MAX ? KILN_I32 : KILN_I64;
    KilnScalar place = kiln_scalar_index(program, element, first->target->index),
               nowhere = kiln_scalar_integer(program, element, -1);
    place = stage(&staging, first->guard ? kiln_scalar_select(program, first->guard, place, nowhere) : place);
    KilnExpr offset = kiln_bounded_index(program, place, count);
    KILN_EACH(store, strip->leaf.stores) {
        kiln_add_store(program, &apply.leaf, store->target->buffer, offset,
                       combine_staged(&staging, store->value, offset));
        if (first->guard)
            apply.leaf.stores.items[apply.leaf.stores.count - 1].guard =
                kiln_scalar_binary(program, KILN_OP_LT, nowhere, place);
    }
    apply.leaf.sequential = strip->leaf.sequential;
    kiln_arena_release(&arena);
    kiln_schedule_plainly(site, &ahead);
    kiln_schedule_plainly(site, &apply);
}

static KilnStatement *loop_over_axis(const KilnSite *site, KilnStatement *statement, int axis, KilnExpr step)
{
    KilnExpr extent = kiln_extent(statement->leaf.axes->variables[axis]);
    KilnStatement *loop = kiln_append_loop(site->program, site->block, kiln_expr_ceil_div(extent, step));
    loop->origin = statement->origin;
    KilnExpr start = kiln_expr_times(kiln_expr_mul(loop->counter, step), !kiln_expr_proves_le(extent, step));
    kiln_restrict_axis(site->program, &statement->leaf, axis, start,
                       kiln_expr_is(step, 1) ? step : kiln_expr_min(step, kiln_expr_sub(extent, start)));
    return loop;
}

static void schedule_in_strips(KilnSite site, KilnStatement statement)
{
    KilnExprPool *exprs = site.program->exprs;
    KilnExpr work = kiln_expr_times(kiln_work(site.program, &statement), KILN_SCALAR_WORK);
    for (bool last = false; !last;) {
        last = statement.leaf.axes->count == 1;
        bool independent = !(statement.leaf.sequential & 1);
        KilnStatement *loop = loop_over_axis(&site, &statement, 0, kiln_expr(exprs, last ? STRIP : 1));
        site = kiln_share_loop(&site, loop, independent ? work : NULL);
    }
    site.threaded = true; /* A strip is too little to share. */
    schedule_strip(&site, &statement);
}

/* Every thread goes through all the updates and applies those in its range, so each element sees them in order. */
static void schedule_by_owner(const KilnSite *site, KilnStatement statement, KilnExpr row_start)
{
    KilnProgram *program = site->program;
    KilnStatement *loop = kiln_append_loop(program, site->block, program->worker_count);
    loop->origin = statement.origin;
    KilnSite inner = kiln_share_loop(site, loop, kiln_work(program, &statement));
    KilnExpr share = kiln_expr_ceil_div(statement.leaf.stores.items[0].target->buffer->count, program->worker_count);
    KilnScalar within =
        kiln_scalar_index(program, KILN_I64, kiln_expr_sub(row_start, kiln_expr_mul(loop->counter, share)));
    KilnScalar owned =
        kiln_scalar_binary(program, KILN_OP_LT, kiln_scalar_cast(program, KILN_OP_BITCAST, within, KILN_U64),
                           kiln_scalar_index(program, KILN_U64, share));
    statement.leaf.stores.items =
        KILN_COPY(program->arena, KilnStore, statement.leaf.stores.items, statement.leaf.stores.count);
    KILN_EACH(store, statement.leaf.stores)
        store->guard = store->guard ? kiln_scalar_binary(program, KILN_OP_AND, store->guard, owned) : owned;
    kiln_schedule_plainly(&inner, &statement);
}

/* The start of the row that an update covers, where rows are whole and so never overlap in part; else NULL. */
static KilnExpr whole_row_start(const KilnLeaf *leaf)
{
    KilnExpr row = leaf->axes->variables[leaf->axes->count - 1], start;
    KilnExpr stride = kiln_expr_factor(leaf->stores.items[0].target->index, kiln_expr_atom(row), &start);
    bool whole = leaf->sequential == (leaf->axes->mask & ~row->axes) && kiln_expr_is(stride, 1) &&
                 !(start->axes & row->axes) && kiln_expr_is(kiln_expr_mod(start, kiln_extent(row)), 0);
    return whole && kiln_estimate(kiln_extent(row)) >= MIN_OWNED_ROW ? start : NULL;
}

static int cost_along(const KilnLeaf *leaf, KilnExpr variable)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    int cost = 0;
    KILN_EACH(x, survey.scalars)
        cost += (*x)->kind == KILN_SCALAR_OP && (*x)->axes & variable->axes ? kiln_op_cost((*x)->op) : 0;
    kiln_arena_release(&arena);
    return cost;
}

bool kiln_restructure_scatter(const KilnSite *site, const KilnStatement *statement)
{
    const KilnLeaf *leaf = &statement->leaf;
    if (!leaf->sequential || kiln_has_folds(leaf))
        return false;
    KilnExpr row_start = whole_row_start(leaf), last = leaf->axes->variables[leaf->axes->count - 1];
    if (row_start && !site->threaded &&
        kiln_estimate(kiln_work(site->program, statement)) >= 4.0 * KILN_THREADED_WORK) {
        schedule_by_owner(site, *statement, row_start);
        return true;
    }
    bool single =
        leaf->sequential & ~leaf->window & last->axes && leaf->stores.items[0].target->index->axes & last->axes;
    if (!single || cost_along(leaf, last) <= MIN_STAGED_COST || kiln_estimate(kiln_extent(last)) < STRIP / 8.0)
        return false;
    schedule_in_strips(*site, *statement);
    return true;
}
