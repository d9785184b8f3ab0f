#include "backends/cuda/schedule/cost.h"

#include <math.h>

#include "backends/cuda/schedule/product.h"

enum {
    LARGER = 16,
    /* Below this a body that kiln does not know gains little from threads, so it may as well run as it is written. */
    MIN_REGROUPED_STEPS = 256,
    STEPS_PER_THREAD = 8,
    MIN_TEAMS_FOR_ANY_SIZE = 32,
    RESIDENT_BLOCKS = 8 * KILN_MULTIPROCESSORS,
    UNTILED_DOT_PENALTY = 4, /* Two loads for each product, at half the pace of arithmetic. */
    SCATTERED_WORK = KILN_WORK_PER_CYCLE / 2,
};

/* What a thread does in a cycle when each instruction waits for an earlier one. */
static const double lone_pace = 0.5;

double kiln_likely(KilnExpr size)
{
    return fmax(
        fmin((double)size->range.high, kiln_expr_is_constant(size) ? INFINITY : LARGER * fmax(kiln_estimate(size), 1)),
        1);
}

int kiln_power_of_two(double wanted, int least, int most)
{
    int power = least;
    while (power < wanted && power < most)
        power *= 2;
    return power;
}

bool kiln_may_regroup(KilnScalar fold, KilnExpr steps)
{
    return fold->op != KILN_NO_OP || fold->flags & KILN_SELECTS || steps->range.high >= MIN_REGROUPED_STEPS;
}

double kiln_parallelism(const KilnLeaf *leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    double points = kiln_likely(leaf->axes->points), most = points;
    KILN_EACH(item, survey.scalars) {
        KilnScalar fold = *item;
        if (fold->kind != KILN_SCALAR_FOLD)
            continue;
        if (fold->flags & KILN_RUNNING) {
            KilnExpr length = kiln_extent(leaf->axes->variables[__builtin_ctzll(leaf->sequential)]);
            most = points / kiln_likely(length) *
                   fmin(kiln_may_regroup(fold, length) ? KILN_WARP : 1, kiln_likely(length));
        } else if (kiln_may_regroup(fold, fold->over->points)) {
            most = fmax(most, points * kiln_likely(fold->over->points) / STEPS_PER_THREAD);
        }
    }
    kiln_arena_release(&arena);
    return most;
}

static double device_time(double work)
{
    return work / (KILN_WORK_PER_CYCLE * KILN_MULTIPROCESSORS);
}

/* Each element of a gather or a scatter in a large buffer is a transaction of its own. */
static bool is_scattered(KilnScalar place)
{
    bool computed = false;
    for (int i = 0; place->kind == KILN_SCALAR_LOAD && i < place->operand_count; i++)
        computed |= place->operands[i]->axes != 0;
    return computed && kiln_likely(kiln_buffer_bytes(place->buffer)) > KILN_SHARED_TEMPORARY_BYTES;
}

/* Only a product with a launch of its own is tiled. */
static double work_of(KilnProgram *program, const KilnStatement *statement, bool has_launch)
{
    const KilnLeaf *leaf = &statement->leaf;
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    double work = kiln_likely(kiln_work(program, statement)), points = kiln_likely(leaf->axes->points);
    if (!has_launch && kiln_find_scalar(&survey, KILN_SCALAR_FOLD) &&
        kiln_find_product(leaf, &survey, &(KilnProduct){0}))
        work *= UNTILED_DOT_PENALTY;
    KILN_EACH(x, survey.scalars)
        work += is_scattered(*x) ? points * SCATTERED_WORK : 0;
    kiln_arena_release(&arena);
    return work;
}

/* What a leaf moves beyond the first-level cache, at the pace of one multiprocessor. */
static double streaming_time(const KilnLeaf *leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    double bytes = kiln_traffic_along(leaf, &survey, NULL) * kiln_elements[leaf->stores.items[0].target->element].bytes;
    kiln_arena_release(&arena);
    return bytes > KILN_FIRST_CACHE_BYTES ? bytes / KILN_BYTES_PER_CYCLE : 0;
}

static double leaf_time_within(KilnProgram *program, const KilnStatement *statement, double teams, bool alone)
{
    KilnExpr exact = kiln_work(program, statement);
    /* A few blocks would be stuck with whatever size the caller brings. */
    if (teams < MIN_TEAMS_FOR_ANY_SIZE && (double)exact->range.high > kiln_likely(exact))
        return INFINITY;
    double work = work_of(program, statement, false);
    double pace = lone_pace * (alone ? 1 : fmax(kiln_parallelism(&statement->leaf) / teams, 1));
    double latency = (alone ? 0 : KILN_BARRIER_TIME) + work / teams / fmin(pace, KILN_WORK_PER_CYCLE);
    if (teams == 1 && statement->leaf.stores.count)
        latency = fmax(latency, streaming_time(&statement->leaf));
    return fmax(latency * fmax(teams / (alone ? KILN_GRID_THREADS : RESIDENT_BLOCKS), 1), device_time(work));
}

static double repeats_of(KilnProgram *program, const KilnStatement *statement)
{
    return kiln_likely(kiln_repeats(statement, program->exprs));
}

/* A block may leave any statement to its first thread. */
static double time_by_blocks(KilnProgram *program, const KilnStatement *statement, double teams)
{
    double by_one = kiln_time_within(program, statement, teams, true) * fmax(teams / RESIDENT_BLOCKS, 1);
    return fmin(by_one + KILN_BARRIER_TIME, kiln_time_within(program, statement, teams, false));
}

double kiln_time_within(KilnProgram *program, const KilnStatement *statement, double teams, bool alone)
{
    if (statement->kind == KILN_LEAF)
        return leaf_time_within(program, statement, teams, alone);
    if (statement->kind == KILN_CALL || statement->kind == KILN_LIBRARY || statement->kind == KILN_LAUNCH)
        return INFINITY;
    double time = 1;
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            time += alone ? kiln_time_within(program, *inner, teams, true) : time_by_blocks(program, *inner, teams);
    return time * repeats_of(program, statement);
}

double kiln_time_in_block(KilnProgram *program, const KilnStatement *statement)
{
    return fmin(kiln_time_within(program, statement, 1, true), kiln_time_within(program, statement, 1, false));
}

double kiln_time_apart(KilnProgram *program, const KilnStatement *statement)
{
    /* Twice the work, as what it hands to its neighbours goes through device memory. */
    if (statement->kind == KILN_LEAF)
        return KILN_LAUNCH_TIME + 2 * device_time(work_of(program, statement, true));
    double time = statement->kind == KILN_WHILE ? KILN_HOST_READ_TIME : 0;
    for (int i = 0; i < statement->block_count; i++)
        time += kiln_time_ungrouped(program, &statement->blocks[i]);
    return fmax(time, KILN_LAUNCH_TIME) * repeats_of(program, statement);
}

double kiln_time_ungrouped(KilnProgram *program, const KilnBlock *block)
{
    double time = 0;
    bool in_run = false;
    KILN_EACH(statement, *block) {
        double apart = kiln_time_apart(program, *statement), in_block = kiln_time_in_block(program, *statement);
        time += in_block > apart ? apart : in_block + (in_run ? 0 : KILN_LAUNCH_TIME);
        in_run = in_block <= apart;
    }
    return time;
}

bool kiln_fits_block(KilnProgram *program, const KilnStatement *statement)
{
    return kiln_time_in_block(program, statement) <= kiln_time_apart(program, statement);
}
