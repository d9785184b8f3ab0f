/* Statements that share a parallel axis run in one launch, as those of a CPU run in one loop over tiles. That makes a
 * softmax one kernel, and takes each row of a batch through a whole scan. */
#include <math.h>

#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/schedule.h"
#include "backends/cuda/schedule/tuning.h"
#include "passes/kernel/group.h"
#include "passes/kernel/stages.h"

enum {
    MIN_LEADING_WORK = 500, /* Smaller leaves join a group, but do not start one. */
    MAX_THREAD_POINTS = 64,
    MAX_THREAD_WORK = 4096,
    BUSY_BLOCK = 128,
    MAX_SUMMED_BYTES = 256 << 20,
};

/* What the leaves of a group are like, for one row. */
typedef struct Rows {
    double count;
    double points, work, parallelism; /* The most of any leaf. */
    double summed_bytes;
    bool adjacent; /* The shared axis is the contiguous one, so neighbouring threads should take neighbouring rows. */
} Rows;

static Rows describe_rows(KilnGroup *group)
{
    Rows rows = {.count = kiln_likely(group->partition.extent)};
    double along = 0, all = 0;
    KILN_EACH(member, group->partition.leaves) {
        const KilnLeaf *leaf = &member->statement->leaf;
        KilnSurvey survey = kiln_survey(&group->arena, leaf);
        along += member->repeats * kiln_traffic_along(leaf, &survey, member->variable);
        all += member->repeats * kiln_traffic_along(leaf, &survey, NULL);
        rows.points = fmax(rows.points, kiln_likely(leaf->axes->points) / rows.count);
        rows.work = fmax(rows.work, kiln_likely(kiln_work(group->program, member->statement)) / rows.count);
        rows.parallelism = fmax(rows.parallelism, kiln_parallelism(leaf) / rows.count);
    }
    KILN_EACH(share, group->partition.shares)
        rows.summed_bytes += share->summed ? kiln_likely(kiln_buffer_bytes(share->buffer)) : 0;
    rows.adjacent = 2 * along > all;
    return rows;
}

static double time_of(const KilnGroup *group, double teams, bool alone)
{
    KilnBlock members = group->members;
    return kiln_time_within(group->program, &(KilnStatement){KILN_ROUTINE, .block_count = 1, .blocks = &members}, teams,
                            alone);
}

static bool admits(const KilnGroup *group, const KilnStatement *statement)
{
    double rows = kiln_likely(group->partition.extent), apart = kiln_time_apart(group->program, statement);
    return kiln_time_within(group->program, statement, rows, false) < apart ||
           kiln_time_within(group->program, statement, rows, true) < apart;
}

/* Sets the group's tile, and returns the time that its launch saves. */
static double shape_group(KilnGroup *group, bool *alone)
{
    if (group->members.count < 2 && !group->has_loop)
        return 0;
    Rows rows = describe_rows(group);
    group->tile = rows.adjacent
                      ? kiln_power_of_two(rows.count, 1, KILN_WARP)
                      : kiln_power_of_two(fmin(BUSY_BLOCK / rows.parallelism, rows.count / (2 * KILN_MULTIPROCESSORS)),
                                          1, BUSY_BLOCK);
    double blocks = ceil(rows.count / (double)group->tile);
    bool suits_threads = (rows.adjacent || (rows.points <= MAX_THREAD_POINTS && rows.work <= MAX_THREAD_WORK)) &&
                         rows.summed_bytes <= KILN_MAX_PRIVATE_BUFFER_BYTES;
    double by_blocks = blocks * rows.summed_bytes > MAX_SUMMED_BYTES ? INFINITY : time_of(group, blocks, false);
    double by_threads = suits_threads ? time_of(group, rows.count, true) : INFINITY;
    *alone = by_threads <= by_blocks;
    group->tile = *alone ? 1 : group->tile;
    return kiln_time_ungrouped(group->program, &group->members) - fmin(by_blocks, by_threads) - KILN_LAUNCH_TIME;
}

static void group_block(KilnProgram *program, const KilnUsers *users, KilnBlock *block);

static void launch_group(KilnGroup *group, bool alone, KilnBlock *block)
{
    KilnProgram *program = group->program;
    group_block(program, group->users, &group->before);
    KILN_EACH(statement, group->before)
        KILN_PUSH(program->arena, block, *statement);
    kiln_gather_earlier(group, block);
    KilnStatement *launch = kiln_loop_over_tiles(group, block);
    launch->kind = KILN_LAUNCH;
    launch->threads = alone;
    for (int i = 0; alone && i < group->partition.leaves.count; i++)
        kiln_unroll_around(program, &group->partition.leaves.items[i].statement->leaf, KILN_NONE);
}

/* Returns how many statements it took. */
static int group_from(KilnProgram *program, const KilnUsers *users, KilnStatement **statements, int count,
                      KilnBlock *block)
{
    const KilnAxes *axes = kiln_leading_axes(statements[0]);
    if (!axes || kiln_likely(kiln_work(program, statements[0])) < MIN_LEADING_WORK)
        return 0;
    KilnGroup groups[KILN_TRIED_AXES] = {0}, *best = NULL;
    double most = 0;
    bool best_alone = false;
    for (int axis = 0; axis < axes->count && axis < KILN_TRIED_AXES; axis++) {
        groups[axis] = (KilnGroup){program, users, .partition.extent = kiln_extent(axes->variables[axis]),
                                   .admits = admits, .threaded = true};
        kiln_gather_group(&groups[axis], statements, count, axis);
        bool alone = false;
        double saved = shape_group(&groups[axis], &alone);
        if (saved > most) {
            best = &groups[axis];
            best_alone = alone;
            most = saved;
        }
    }
    if (best)
        launch_group(best, best_alone, block);
    int taken = best ? kiln_put_back_later(best, statements) : 0;
    for (int axis = 0; axis < KILN_TRIED_AXES; axis++)
        kiln_arena_release(&groups[axis].arena);
    return taken;
}

static void group_block(KilnProgram *program, const KilnUsers *users, KilnBlock *block)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    for (int i = 0; i < old.count;) {
        int taken = group_from(program, users, old.items + i, old.count - i, block);
        /* Launches within a small loop would keep it from running whole in one block. */
        bool descends = !taken && old.items[i]->block_count && !kiln_fits_block(program, old.items[i]);
        for (int inner = 0; descends && inner < old.items[i]->block_count; inner++)
            group_block(program, users, &old.items[i]->blocks[inner]);
        if (!taken)
            KILN_PUSH(program->arena, block, old.items[i]);
        i += taken ? taken : 1;
    }
}

void kiln_launch_rows(KilnProgram *program)
{
    KilnArena arena = {0};
    KilnUsers users = kiln_count_users(program, &arena);
    KILN_EACH(routine, program->routines)
        group_block(program, &users, *routine);
    kiln_arena_release(&arena);
}
