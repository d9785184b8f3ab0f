/* Runs statements that share a parallel axis tile by tile. What one writes is then still in the cache when the next
 * reads it, their temporaries shrink to a tile, and threads go around whole loops rather than inside each step. */
#include "passes/kernel/group.h"
#include "passes/kernel/stages.h"

typedef struct Tiler {
    KilnProgram *program;
    KilnUsers users;
} Tiler;

static void tile_block(const Tiler *tiler, KilnBlock *block, bool threaded);

static void apply(const Tiler *tiler, KilnGroup *group, KilnBlock *block)
{
    tile_block(tiler, &group->before, group->threaded);
    KILN_EACH(statement, group->before)
        KILN_PUSH(tiler->program->arena, block, *statement);
    if (group->has_loop)
        kiln_gather_earlier(group, block);
    KilnStatement *loop = kiln_loop_over_tiles(group, block);
    if (!group->across_rows)
        tile_block(tiler, &loop->blocks[0], group->threaded || loop->parallel_depth);
}

/* Returns how many statements it took. */
static int tile_from(const Tiler *tiler, KilnStatement **statements, int count, KilnBlock *block, bool threaded)
{
    enum { MIN_WORK = 2000 };
    const KilnAxes *axes = kiln_leading_axes(statements[0]);
    if (!axes || !axes->count || kiln_estimate(kiln_work(tiler->program, statements[0])) < MIN_WORK)
        return 0;
    int taken = 0;
    for (int axis = 0; axis < axes->count && axis < KILN_TRIED_AXES && !taken; axis++) {
        KilnGroup group = {tiler->program, &tiler->users, .partition.extent = kiln_extent(axes->variables[axis]),
                           .threaded = threaded};
        kiln_gather_group(&group, statements, count, axis);
        if (group.members.count && kiln_size_tiles(&group)) {
            apply(tiler, &group, block);
            taken = kiln_put_back_later(&group, statements);
        }
        kiln_arena_release(&group.arena);
    }
    return taken;
}

static void tile_block(const Tiler *tiler, KilnBlock *block, bool threaded)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    for (int i = 0; i < old.count;) {
        int taken = tile_from(tiler, old.items + i, old.count - i, block, threaded);
        for (int inner = 0; !taken && inner < old.items[i]->block_count; inner++)
            tile_block(tiler, &old.items[i]->blocks[inner], threaded);
        if (!taken)
            KILN_PUSH(tiler->program->arena, block, old.items[i]);
        i += taken ? taken : 1;
    }
}

void kiln_tile(KilnProgram *program)
{
    KilnArena arena = {0};
    Tiler tiler = {program, kiln_count_users(program, &arena)};
    KILN_EACH(routine, program->routines)
        tile_block(&tiler, *routine, false);
    kiln_arena_release(&arena);
}
