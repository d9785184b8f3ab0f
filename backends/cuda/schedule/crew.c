/* Launches, and the pieces that the code of their threads is made of. */
#include "backends/cuda/schedule/steps.h"

KilnCrew kiln_crew_of(KilnProgram *program, KilnStatement *launch)
{
    launch->thread = kiln_counter(program, kiln_expr(program->exprs, launch->threads));
    return (KilnCrew){program, &launch->blocks[0], launch->origin, launch, launch->thread, .step = launch->threads};
}

KilnCrew kiln_launch_blocks(const KilnCrew *host, KilnExpr blocks, int threads)
{
    KilnStatement *launch = kiln_append_loop(host->program, host->block, blocks);
    launch->kind = KILN_LAUNCH;
    launch->origin = host->origin;
    launch->threads = threads;
    return kiln_crew_of(host->program, launch);
}

KilnCrew kiln_crew_for(const KilnCrew *crew, KilnExpr slots)
{
    if (crew->launch)
        return *crew;
    int threads = kiln_power_of_two((double)slots->range.high, KILN_WARP, KILN_USUAL_THREADS);
    KilnCrew grid = kiln_launch_blocks(crew, kiln_expr_ceil_div(slots, kiln_expr(slots->pool, threads)), threads);
    grid.first = kiln_expr_add(kiln_expr_times(grid.launch->counter, threads), grid.launch->thread);
    grid.step = 0;
    return grid;
}

KilnStatement *kiln_share_slots(const KilnCrew *crew, KilnExpr slots)
{
    KilnStatement *loop = kiln_append_loop(crew->program, crew->block, slots);
    loop->first = crew->first;
    loop->step = crew->first && slots->range.high > crew->step ? crew->step : 0;
    return loop;
}

int kiln_crew_size(const KilnCrew *crew)
{
    if (crew->launch && !crew->first)
        return 1;
    return crew->step ? crew->step : KILN_GRID_THREADS;
}

KilnLeaf *kiln_thread_leaf(const KilnCrew *crew, KilnBlock *block)
{
    KilnStatement *statement = kiln_append_leaf(crew->program, block, NULL);
    statement->origin = crew->origin;
    return &statement->leaf;
}

void kiln_append_barrier(const KilnCrew *crew, KilnBlock *block)
{
    if (!block->count || block->items[block->count - 1]->kind != KILN_BARRIER)
        kiln_append(crew->program, block, KILN_BARRIER, 0);
}

void kiln_put_in_shared_memory(KilnStatement *launch, KilnFlatBuffer *buffer)
{
    buffer->storage = KILN_IN_SHARED_MEMORY;
    launch->shared_bytes += (kiln_buffer_bytes(buffer)->constant / KILN_ACCESS_BYTES + 1) * KILN_ACCESS_BYTES;
}

KilnFlatBuffer *kiln_shared_buffer(const KilnCrew *crew, KilnElement element, int64_t count)
{
    KilnFlatBuffer *buffer =
        kiln_buffer(crew->program, element, kiln_expr(crew->program->exprs, count), KILN_IN_WORKSPACE);
    kiln_put_in_shared_memory(crew->launch, buffer);
    return buffer;
}

KilnScalar kiln_register(KilnProgram *program, KilnElement element)
{
    KilnFlatBuffer *buffer = kiln_buffer(program, element, kiln_expr(program->exprs, 1), KILN_IN_STACK);
    return kiln_scalar_place(program, buffer, kiln_expr(program->exprs, 0));
}

void kiln_assign(KilnProgram *program, KilnLeaf *leaf, KilnScalar place, KilnScalar value)
{
    KILN_PUSH(program->arena, &leaf->stores, (KilnStore){place, value, NULL});
}

KilnScalar kiln_is_below(KilnProgram *program, KilnExpr a, KilnExpr b)
{
    return kiln_scalar_test(program, kiln_expr_plus(a, 1), b);
}
