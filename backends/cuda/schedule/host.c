/* What stays on the host: launches, and the loops and branches around them. The host waits for the device only where
 * it must know a value to go on. A branch needs no such wait, as its kernels can test its condition themselves. */
#include "backends/cuda/schedule/schedule.h"
#include "backends/cuda/schedule/steps.h"
#include "passes/kernel/stages.h"

enum { SEQUENCE_LAUNCHES = 64 }; /* Enough to make the cost of starting a CUDA graph small. */

typedef struct Setting {
    bool repeated, conditional;
} Setting;

static bool reads_memory(KilnScalar x)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x);
    bool found = kiln_find_scalar(&survey, KILN_SCALAR_LOAD);
    kiln_arena_release(&arena);
    return found;
}

/* Whether any statement of the host within this one passes a test. */
static bool holds(const KilnStatement *statement, bool (*test)(const KilnStatement *))
{
    for (int i = 0; i < statement->block_count && statement->kind != KILN_LAUNCH; i++)
        KILN_EACH(inner, statement->blocks[i])
            if (test(*inner) || holds(*inner, test))
                return true;
    return false;
}

static bool is_loop(const KilnStatement *statement)
{
    return statement->kind == KILN_LOOP;
}

static bool is_periodic(const KilnStatement *statement)
{
    return statement->period;
}

static bool needs_host(const KilnStatement *statement)
{
    return statement->kind == KILN_WHILE || statement->kind == KILN_LIBRARY || statement->kind == KILN_CALL ||
           (is_loop(statement) && reads_memory(statement->control));
}

/* Computes a scalar on the device, where it has the same value as for its other users. */
static KilnScalar set_aside(const KilnCrew *host, KilnScalar x)
{
    KilnProgram *program = host->program;
    KilnFlatBuffer *buffer = kiln_buffer(program, x->element, kiln_expr(program->exprs, 1), KILN_IN_WORKSPACE);
    KilnLeaf leaf = {.axes = kiln_axes(program, false, 0, NULL)};
    kiln_add_store(program, &leaf, buffer, kiln_expr(program->exprs, 0), x);
    kiln_spread_leaf(host, leaf);
    return leaf.stores.items[0].target;
}

static void run_only_if(KilnProgram *program, const KilnBlock *block, KilnScalar condition)
{
    KILN_EACH(item, *block) {
        KilnStatement *statement = *item;
        for (int i = 0; i < statement->block_count && statement->kind != KILN_LAUNCH; i++)
            run_only_if(program, &statement->blocks[i], condition);
        if (statement->kind != KILN_LAUNCH)
            continue;
        KilnBlock body = statement->blocks[0];
        statement->blocks[0] = (KilnBlock){0};
        *kiln_append_if(program, &statement->blocks[0], condition) = body;
    }
}

static void schedule_block(KilnProgram *program, KilnBlock *block, Setting setting);

static void branch_on_device(const KilnCrew *host, KilnStatement *branch, Setting setting)
{
    KilnProgram *program = host->program;
    KilnScalar index = kiln_scalar_cast(program, KILN_OP_CONVERT, branch->control, KILN_U32);
    index = set_aside(host, kiln_scalar_binary(program, KILN_OP_MIN, index,
                                               kiln_scalar_integer(program, KILN_U32, branch->block_count - 1)));
    for (int i = 0; i < branch->block_count; i++) {
        schedule_block(program, &branch->blocks[i], (Setting){setting.repeated, true});
        run_only_if(program, &branch->blocks[i],
                    kiln_scalar_binary(program, KILN_OP_EQ, index, kiln_scalar_integer(program, KILN_U32, i)));
        KILN_EACH(statement, branch->blocks[i])
            KILN_PUSH(program->arena, host->block, *statement);
    }
}

static int count_launches(const KilnStatement *statement)
{
    int count = statement->kind == KILN_LAUNCH || statement->kind == KILN_LEAF;
    for (int i = 0; i < statement->block_count && statement->kind != KILN_LAUNCH; i++)
        KILN_EACH(inner, statement->blocks[i])
            count += count_launches(*inner);
    return count;
}

/* An even period, so that buffers which swap are where they were when it began. Around another such loop, steps
 * that differed by their phase would multiply its sequences. */
static void choose_period(KilnProgram *program, KilnStatement *loop)
{
    int period = holds(loop, is_periodic) ? 1 : (SEQUENCE_LAUNCHES / (2 * count_launches(loop) + 1) + 1) * 2;
    if (kiln_extent(loop->counter) && kiln_extent(loop->counter)->range.high <= 2 * (int64_t)period)
        return;
    loop->period = period;
    KILN_PUSH(program->arena, &loop->inputs,
              kiln_buffer(program, KILN_U32, kiln_expr(program->exprs, 1), KILN_IN_WORKSPACE));
}

static void schedule_control(const KilnCrew *host, KilnStatement *statement, Setting setting)
{
    KilnProgram *program = host->program;
    KilnScalar control = statement->control;
    bool reads = reads_memory(control);
    /* One wait costs less than the launches of a whole loop that may not be wanted. */
    if (statement->kind == KILN_CASE && reads && !holds(statement, needs_host) &&
        (setting.repeated || setting.conditional || !holds(statement, is_loop))) {
        branch_on_device(host, statement, setting);
        return;
    }
    if (reads && (control->kind != KILN_SCALAR_LOAD || control->operand_count))
        statement->control = set_aside(host, control);
    /* The host would swap them even where the kernels did nothing. */
    if (statement->carried.count && !setting.conditional)
        kiln_swap_in_loop(program, statement);
    for (int i = 0; i < statement->block_count; i++)
        schedule_block(program, &statement->blocks[i],
                       (Setting){setting.repeated || statement->kind != KILN_CASE, setting.conditional});
    if (is_loop(statement))
        choose_period(program, statement);
    KILN_PUSH(program->arena, host->block, statement);
}

static void schedule_block(KilnProgram *program, KilnBlock *block, Setting setting)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    KILN_EACH(item, old) {
        KilnStatement *statement = *item;
        KilnCrew host = {program, block, statement->origin, .conditional = setting.conditional};
        program->scheduling = statement->kernel;
        if (statement->kind == KILN_LEAF) {
            kiln_spread_leaf(&host, statement->leaf);
        } else if (statement->kind == KILN_LAUNCH) {
            kiln_schedule_launch(program, statement);
            KILN_PUSH(program->arena, block, statement);
        } else {
            schedule_control(&host, statement, setting);
        }
    }
}

void kiln_schedule_for_cuda(KilnProgram *program)
{
    KILN_EACH(routine, program->routines)
        schedule_block(program, *routine, (Setting){0});
    program->scheduling = NULL;
}
