/* A step that cannot update a carry in place ends by copying a temporary over it. The two can trade places instead. */
#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"

static bool is_in(const KilnBufferList *buffers, const KilnFlatBuffer *buffer)
{
    KILN_EACH(item, *buffers)
        if (*item == buffer)
            return true;
    return false;
}

/* The pair that a statement copies between, if it is a whole step-local temporary over a whole large carry. */
static KilnSwap copied_pair(const KilnStatement *loop, const KilnStatement *copy)
{
    if (copy->kind != KILN_LEAF || !copy->leaf.copy_reason || copy->leaf.stores.count != 1)
        return (KilnSwap){0};
    const KilnStore *store = &copy->leaf.stores.items[0];
    KilnSwap pair = {store->target->buffer, store->value->buffer};
    bool whole = pair.next && pair.next->count == pair.carry->count && copy->leaf.axes->points == pair.carry->count;
    bool worthwhile = whole && kiln_estimate(kiln_buffer_bytes(pair.carry)) > KILN_MAX_STACK_BUFFER_BYTES;
    if (!worthwhile || !is_in(&loop->carried, pair.carry) || is_in(&loop->carried, pair.next) ||
        pair.next->storage != KILN_IN_WORKSPACE)
        return (KilnSwap){0};
    return pair;
}

void kiln_swap_in_loop(KilnProgram *program, KilnStatement *loop)
{
    KilnBlock *body = &loop->blocks[loop->block_count - 1];
    KilnArena arena = {0};
    KilnFootprint all = {.uses.arena = &arena}, later = {.uses.arena = &arena};
    KILN_EACH(statement, *body)
        kiln_extend_footprint(&all, *statement);
    for (int i = body->count - 1; i >= 0; i--) {
        KilnStatement *statement = body->items[i];
        KilnSwap pair = copied_pair(loop, statement);
        /* Only what a step computes for itself is written in the body without being carried. */
        bool trades = pair.carry && kiln_writes(&all, pair.next) && !kiln_reads(&later, pair.carry) &&
                      !kiln_writes(&later, pair.carry) && !kiln_writes(&later, pair.next);
        kiln_extend_footprint(&later, statement);
        if (!trades)
            continue;
        KILN_PUSH(program->arena, &loop->swaps, pair);
        KILN_PUSH(program->arena, &loop->carried, pair.next);
        kiln_remove_statement(body, i);
    }
    kiln_arena_release(&arena);
}

static void swap_in_block(KilnProgram *program, KilnBlock *block)
{
    KILN_EACH(statement, *block)
        if ((*statement)->carried.count)
            kiln_swap_in_loop(program, *statement);
}

void kiln_swap_carries(KilnProgram *program)
{
    kiln_for_each_block(program, swap_in_block);
}
