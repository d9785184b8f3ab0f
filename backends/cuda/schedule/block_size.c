/* How many threads the blocks of a launch get, and what is left to the first of them alone. */
#include <math.h>

#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/schedule.h"
#include "backends/cuda/schedule/tuning.h"

enum { POINTS_PER_THREAD = 4 };

/* Returns the most threads that a leaf that is not left alone keeps busy, or 0 where there is none. */
static double set_lone_work_apart(KilnProgram *program, KilnBlock *block)
{
    KilnBlock old = *block, *lone = NULL;
    *block = (KilnBlock){0};
    double widest = 0;
    KILN_EACH(item, old) {
        KilnStatement *statement = *item;
        if (kiln_time_within(program, statement, 1, true) < kiln_time_within(program, statement, 1, false)) {
            lone = lone ? lone : &kiln_append(program, block, KILN_ALONE, 1)->blocks[0];
            KILN_PUSH(program->arena, lone, statement);
            continue;
        }
        lone = NULL;
        widest = fmax(widest, statement->kind == KILN_LEAF ? kiln_parallelism(&statement->leaf) : 1);
        for (int i = 0; i < statement->block_count; i++)
            widest = fmax(widest, set_lone_work_apart(program, &statement->blocks[i]));
        KILN_PUSH(program->arena, block, statement);
    }
    return widest;
}

/* Users know a launch by its heaviest part. */
static const KilnNode *main_origin(KilnProgram *program, const KilnBlock *block)
{
    const KilnNode *origin = NULL;
    double most = 0;
    KILN_EACH(statement, *block) {
        double work = kiln_likely(kiln_work(program, *statement));
        if ((*statement)->origin && work > most) {
            origin = (*statement)->origin;
            most = work;
        }
    }
    return origin;
}

static void size_launches(KilnProgram *program, KilnBlock *block)
{
    KILN_EACH(item, *block) {
        KilnStatement *launch = *item;
        if (launch->kind != KILN_LAUNCH)
            continue;
        launch->origin = main_origin(program, &launch->blocks[0]);
        if (launch->threads)
            continue;
        KilnBlock members = launch->blocks[0];
        double widest = set_lone_work_apart(program, &launch->blocks[0]);
        if (widest == 0) {
            launch->blocks[0] = members;
            launch->threads = 1;
        } else if (kiln_likely(kiln_extent(launch->counter)) < 2 * KILN_MULTIPROCESSORS) {
            launch->threads = kiln_power_of_two(widest, KILN_WARP, KILN_MAX_BLOCK_THREADS);
        } else {
            launch->threads = kiln_power_of_two(widest / POINTS_PER_THREAD, KILN_WARP, KILN_USUAL_THREADS);
        }
    }
}

void kiln_size_blocks(KilnProgram *program)
{
    kiln_for_each_block(program, size_launches);
}
