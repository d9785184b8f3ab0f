/* A scatter whose updates must meet in their own order. One block takes them a batch at a time. In each round, those
 * that are left bid for their targets in a small hash table, and the earliest bidder for each goes ahead. */
#include "backends/cuda/schedule/steps.h"

enum { MAX_SERIAL_UPDATES = 64, MANY_LINES = 256, BIDS_PER_THREAD = 2 };

typedef struct Batch {
    const KilnCrew *crew;
    KilnLeaf update; /* A thread's own, whose guard is in `waiting` instead. */
    KilnScalar waiting;
} Batch;

static KilnLeaf *leaf_if(const Batch *batch, KilnBlock *block, KilnScalar condition)
{
    return kiln_thread_leaf(batch->crew, kiln_append_if(batch->crew->program, block, condition));
}

static void update_atomically(const Batch *batch, KilnBlock *block, KilnOp op, KilnScalar place, KilnScalar x)
{
    KilnProgram *program = batch->crew->program;
    KilnLeaf *leaf = leaf_if(batch, block, batch->waiting);
    leaf->atomic = true;
    kiln_assign(program, leaf, place, kiln_scalar_binary(program, op, place, x));
    kiln_append_barrier(batch->crew, block);
}

static void take_rounds(const Batch *batch, KilnBlock *block)
{
    const KilnCrew *crew = batch->crew;
    KilnProgram *program = crew->program;
    KilnExpr thread = crew->launch->thread, zero = kiln_expr(program->exprs, 0);
    int64_t size = (int64_t)BIDS_PER_THREAD * crew->launch->threads;
    KilnFlatBuffer *bids = kiln_shared_buffer(crew, KILN_U32, size);
    KilnScalar unfinished = kiln_scalar_place(program, kiln_shared_buffer(crew, KILN_U32, 1), zero);
    KilnScalar none = kiln_scalar_integer(program, KILN_U32, 0), own = kiln_scalar_index(program, KILN_U32, thread);
    /* An odd size keeps the rows of a target with a round width from all meeting in a few slots. */
    KilnScalar bid = kiln_scalar_place(
        program, bids, kiln_expr_mod(batch->update.stores.items[0].target->index, kiln_expr(program->exprs, size - 1)));

    KilnStatement *rounds = kiln_append(program, block, KILN_WHILE, 2);
    KilnBlock *round = &rounds->blocks[0];
    kiln_append_barrier(crew, round);
    KilnLeaf *clearing = kiln_thread_leaf(crew, round);
    for (int i = 0; i < BIDS_PER_THREAD; i++)
        kiln_add_store(program, clearing, bids, kiln_expr_plus(kiln_expr_times(thread, BIDS_PER_THREAD), i),
                       kiln_scalar_integer(program, KILN_U32, UINT32_MAX));
    kiln_assign(program, leaf_if(batch, round, kiln_scalar_test(program, thread, zero)), unfinished, none);
    kiln_append_barrier(crew, round);
    update_atomically(batch, round, KILN_OP_MIN, bid, own);
    KilnLeaf *winning = leaf_if(batch, kiln_append_if(program, round, batch->waiting),
                                kiln_scalar_binary(program, KILN_OP_EQ, bid, own));
    KILN_EACH(store, batch->update.stores)
        kiln_assign(program, winning, store->target, store->value);
    kiln_assign(program, winning, batch->waiting, kiln_scalar_integer(program, KILN_BOOL, 0));
    update_atomically(batch, round, KILN_OP_OR, unfinished, kiln_scalar_integer(program, KILN_U32, 1));
    rounds->control = kiln_scalar_binary(program, KILN_OP_NE, unfinished, none);
}

void kiln_scatter_in_order(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    KilnProgram *program = crew->program;
    KilnWalk all = kiln_walk(leaf.axes, leaf.axes->mask, NULL), meeting = kiln_walk(leaf.axes, leaf.sequential, NULL);
    double in_turn = kiln_likely(kiln_walk_length(&meeting));
    int64_t table_bytes = (int64_t)sizeof(uint32_t) * BIDS_PER_THREAD * (KILN_MAX_BLOCK_THREADS + KILN_WARP);
    if (in_turn <= MAX_SERIAL_UPDATES || kiln_likely(leaf.axes->points) / in_turn >= MANY_LINES ||
        (crew->launch && crew->launch->shared_bytes + table_bytes > KILN_MAX_SHARED_BYTES)) {
        kiln_spread_lines(crew, leaf, survey, leaf.sequential);
        return;
    }
    KilnCrew block =
        crew->launch ? *crew : kiln_launch_blocks(crew, kiln_expr(program->exprs, 1), KILN_MAX_BLOCK_THREADS);
    KilnExpr threads = kiln_expr(program->exprs, block.launch->threads);
    KilnStatement *loop =
        kiln_share_slots(&block, kiln_expr_mul(kiln_expr_ceil_div(kiln_walk_length(&all), threads), threads));
    KilnTransform transform = {.program = program};
    KilnScalar exists = kiln_walk_to(&transform, &all, loop->counter, 0);
    kiln_transform_leaf(&transform, &leaf);
    if (!leaf.stores.count)
        return;
    Batch batch = {&block, leaf, kiln_register(program, KILN_BOOL)};
    if (kiln_is_guarded(&leaf))
        exists = kiln_scalar_binary(program, KILN_OP_AND, exists, leaf.stores.items[0].guard);
    kiln_assign(program, kiln_thread_leaf(&block, &loop->blocks[0]), batch.waiting, exists);
    take_rounds(&batch, &loop->blocks[0]);
}
