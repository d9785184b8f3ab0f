/* The statements of one launch. All threads of a block go through its loops and branches together, and a barrier
 * stands wherever one may touch what another has yet to finish with. */
#include "backends/cuda/schedule/steps.h"
#include "passes/kernel/numbering.h"

enum { MANY_ROWS = 16384, ROWS_PER_BLOCK = 128 };

static void schedule_alone(KilnCrew crew, KilnBlock statements, KilnBlock *block)
{
    *block = (KilnBlock){0};
    crew.block = block;
    crew.first = NULL;
    KILN_EACH(item, statements) {
        KilnStatement *statement = *item;
        crew.program->scheduling = statement->kernel;
        crew.origin = statement->origin;
        if (statement->kind == KILN_LEAF) {
            kiln_spread_leaf(&crew, statement->leaf);
            continue;
        }
        for (int i = 0; i < statement->block_count; i++)
            schedule_alone(crew, statement->blocks[i], &statement->blocks[i]);
        KILN_PUSH(crew.program->arena, block, statement);
    }
}

/* `pending` is what the block may have touched since the last barrier. */
static void wait_if_needed(const KilnCrew *crew, KilnFootprint *pending, const KilnFootprint *next)
{
    if (!kiln_conflict(pending, next))
        return;
    kiln_append_barrier(crew, crew->block);
    *pending = (KilnFootprint){.uses.arena = pending->uses.arena};
}

static void schedule_together(KilnCrew crew, KilnBlock *block, KilnFootprint *pending);

static void schedule_control(KilnCrew crew, KilnStatement *statement, const KilnFootprint *whole)
{
    KilnArena arena = {0};
    const KilnStatement control = {.kind = statement->kind, .control = statement->control};
    for (int i = 0; i < statement->block_count; i++) {
        KilnFootprint pending = {.uses.arena = &arena};
        kiln_extend_footprint(&pending, &control);
        crew.block = &statement->blocks[i];
        schedule_together(crew, crew.block, &pending);
        /* Whatever comes next in a loop, its test included, may be any part of it. */
        if (statement->kind != KILN_CASE)
            wait_if_needed(&crew, &pending, whole);
    }
    kiln_arena_release(&arena);
}

static void schedule_together(KilnCrew crew, KilnBlock *block, KilnFootprint *pending)
{
    KilnProgram *program = crew.program;
    KilnBlock statements = *block;
    *block = (KilnBlock){0};
    crew.block = block;
    KILN_EACH(item, statements) {
        KilnStatement *statement = *item;
        KilnFootprint own = {.uses.arena = pending->uses.arena};
        kiln_extend_footprint(&own, statement);
        program->scheduling = statement->kernel;
        crew.origin = statement->origin;
        wait_if_needed(&crew, pending, &own);
        kiln_extend_footprint(pending, statement);
        if (statement->kind == KILN_LEAF) {
            kiln_spread_leaf(&crew, statement->leaf);
        } else if (statement->kind == KILN_ALONE) {
            KilnScalar is_first = kiln_is_below(program, crew.launch->thread, kiln_expr(program->exprs, 1));
            schedule_alone(crew, statement->blocks[0], kiln_append_if(program, block, is_first));
        } else {
            schedule_control(crew, statement, &own);
            KILN_PUSH(program->arena, block, statement);
        }
    }
}

/* Blocks of one thread would leave the rest of each warp idle, so the rows become the threads of larger ones. */
static void pack_rows(KilnProgram *program, KilnStatement *launch)
{
    KilnBlock statements = launch->blocks[0];
    KilnExpr row = launch->counter, rows = kiln_extent(row);
    launch->threads =
        kiln_likely(rows) >= MANY_ROWS ? ROWS_PER_BLOCK : kiln_power_of_two((double)rows->range.high, 1, KILN_WARP);
    KilnExpr blocks = kiln_expr_ceil_div(rows, kiln_expr(program->exprs, launch->threads));
    launch->control = kiln_scalar_index(program, KILN_I64, blocks);
    launch->counter = kiln_counter(program, blocks);
    launch->blocks[0] = (KilnBlock){0};
    KilnCrew crew = kiln_crew_of(program, launch);
    crew.first = kiln_expr_add(kiln_expr_times(launch->counter, launch->threads), launch->thread);
    crew.step = 0;
    KilnStatement *loop = kiln_share_slots(&crew, rows);
    loop->counter = row;
    schedule_alone(crew, statements, &loop->blocks[0]);
}

void kiln_schedule_launch(KilnProgram *program, KilnStatement *launch)
{
    if (launch->threads == 1) {
        pack_rows(program, launch);
        return;
    }
    KilnArena arena = {0};
    schedule_together(kiln_crew_of(program, launch), &launch->blocks[0], &(KilnFootprint){.uses.arena = &arena});
    kiln_arena_release(&arena);
}
