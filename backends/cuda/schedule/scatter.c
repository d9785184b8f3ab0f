/* Updates that may meet are applied atomically where their order makes no difference, and otherwise in order. */
#include "backends/cuda/schedule/steps.h"

enum {
    MIN_ATOMIC_BYTES = 4, /* A narrower element would have to be swapped together with its neighbours. */
    MAX_PRIVATE_BYTES = 32 << 10,
    MIN_UPDATES_PER_COPY = 8, /* For each element, so that clearing and adding up a copy is a small part of the work. */
    MIN_BLOCK_UPDATES = 4096,
    MIN_COPIES = 8,
    MAX_COPIES = 256,
};

static bool uses(KilnScalar x, KilnScalar part)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x);
    bool found = kiln_table_get(&survey.seen, part);
    kiln_arena_release(&arena);
    return found;
}

KilnScalar kiln_update_of(const KilnStore *store)
{
    KilnScalar x = store->value;
    if (x->kind != KILN_SCALAR_OP || x->operand_count != 2)
        return NULL;
    bool swapped = x->operands[1] == store->target && kiln_ops[x->op].traits & KILN_COMMUTATIVE;
    return x->operands[swapped] == store->target && !uses(x->operands[!swapped], store->target) ? x->operands[!swapped]
                                                                                                : NULL;
}

/* Whether the value depends on the point in any other way than through its target. */
static bool varies(KilnSurvey *survey, const KilnStore *store)
{
    *kiln_table_slot_of(&survey->seen, store->target) = survey;
    kiln_survey_scalar(survey, store->value);
    KILN_EACH(x, survey->scalars)
        if ((*x)->index && (*x)->axes)
            return true;
    return false;
}

/* Either each update is one more operand of a familiar op, or all of them apply the same function. */
static bool commutes(const KilnStore *store)
{
    KilnOp op = store->value->op;
    if (kiln_update_of(store) && (kiln_ops[op].traits & KILN_COMMUTATIVE || op == KILN_OP_SUB || op == KILN_OP_DIV))
        return true;
    KilnArena arena = {0};
    bool uniform = !varies(&(KilnSurvey){.seen.arena = &arena}, store);
    kiln_arena_release(&arena);
    return uniform;
}

static bool may_be_atomic(const KilnLeaf *leaf)
{
    KILN_EACH(store, leaf->stores) {
        if (kiln_elements[store->target->element].bytes < MIN_ATOMIC_BYTES || !commutes(store))
            return false;
        KILN_EACH(other, leaf->stores)
            if (other != store && uses(store->value, other->target))
                return false;
    }
    return true;
}

static void spread_atomically(const KilnCrew *crew, KilnLeaf leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, &leaf);
    leaf.atomic = true;
    kiln_spread_points(crew, leaf, &survey);
    kiln_arena_release(&arena);
}

/* Many updates of a small target, as in a histogram, would queue at its few addresses. Each block adds its share to a
 * copy in shared memory first. */
static bool spread_over_copies(const KilnCrew *host, const KilnLeaf *leaf)
{
    KilnProgram *program = host->program;
    KilnStore store = leaf->stores.items[0];
    KilnFlatBuffer *target = store.target->buffer;
    KilnScalar update = kiln_update_of(&store);
    KilnOp op = store.value->op;
    if (host->launch || leaf->stores.count > 1 || !update || !(kiln_ops[op].traits & KILN_COMMUTATIVE) ||
        !kiln_expr_is_constant(target->count) || kiln_buffer_bytes(target)->constant > MAX_PRIVATE_BYTES)
        return false;
    double updates = kiln_expr_is_constant(leaf->axes->points) ? kiln_likely(leaf->axes->points)
                                                               : (double)MAX_COPIES * MIN_BLOCK_UPDATES;
    double copies = updates / (double)(MIN_BLOCK_UPDATES + MIN_UPDATES_PER_COPY * target->count->constant);
    if (copies < MIN_COPIES)
        return false;
    int blocks = kiln_power_of_two(copies, 1, MAX_COPIES);
    KilnCrew block = kiln_launch_blocks(host, kiln_expr(program->exprs, blocks), KILN_USUAL_THREADS), grid = block;
    grid.first = kiln_expr_add(kiln_expr_times(block.launch->counter, block.step), block.first);
    grid.step *= blocks;
    KilnFlatBuffer *copy = kiln_shared_buffer(&block, target->element, target->count->constant);
    KilnExpr index;
    KilnLeaf clearing = {.axes = kiln_axes_of_shape(program, false, 1, &target->count, &index)}, adding = clearing,
             own = {.axes = leaf->axes};
    KilnScalar identity = kiln_scalar_identity(program, op, target->element),
               sum = kiln_scalar_place(program, copy, index);
    KilnScalar near = kiln_scalar_place(program, copy, store.target->index),
               far = kiln_scalar_place(program, target, index);
    kiln_assign(program, &clearing, sum, identity);
    KILN_PUSH(program->arena, &own.stores,
              (KilnStore){near, kiln_scalar_binary(program, op, near, update), store.guard});
    KilnElement bits = kiln_integer_element(kiln_elements[target->element].bits, false);
    KilnScalar changed = kiln_scalar_binary(program, KILN_OP_NE, kiln_scalar_cast(program, KILN_OP_BITCAST, sum, bits),
                                            kiln_scalar_cast(program, KILN_OP_BITCAST, identity, bits));
    KILN_PUSH(program->arena, &adding.stores, (KilnStore){far, kiln_scalar_binary(program, op, far, sum), changed});

    kiln_spread_points(&block, clearing, &(KilnSurvey){0});
    kiln_append_barrier(&block, block.block);
    spread_atomically(&grid, own);
    kiln_append_barrier(&block, block.block);
    spread_atomically(&block, adding);
    return true;
}

const char *kiln_spread_scatter(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    bool overwrites = false;
    KILN_EACH(store, leaf.stores)
        overwrites |= !uses(store->value, store->target);
    /* Of those that overwrite one element any may win, but the parts of a pair must come from the same one. */
    if (overwrites && leaf.stores.count == 1) {
        kiln_spread_points(crew, leaf, survey);
        return "by plain stores";
    }
    if (overwrites || !may_be_atomic(&leaf)) {
        kiln_scatter_in_order(crew, leaf, survey);
        return "in order where updates meet";
    }
    if (spread_over_copies(crew, &leaf))
        return "by atomics, through a copy in each block's shared memory";
    spread_atomically(crew, leaf);
    return "by atomics";
}
