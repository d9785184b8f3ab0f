#include "backends/cpu/schedule/schedule.h"

#include "backends/cpu/schedule/steps.h"
#include "passes/kernel/tuning.h"

/* Below this, a call would cost more than LLVM gains from knowing that a kernel's buffers are distinct. */
enum { MIN_ROUTINE_WORK = 4000 };

KilnSite kiln_share_loop(const KilnSite *site, KilnStatement *loop, KilnExpr work)
{
    loop->work = work;
    loop->parallel_depth = work && !site->threaded && work->range.high >= KILN_THREADED_WORK;
    return (KilnSite){.program = site->program,
                      .target = site->target,
                      .block = &loop->blocks[0],
                      .threaded = site->threaded || loop->parallel_depth};
}

void kiln_follow_plan(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan)
{
    KilnProgram *program = site->program;
    KilnLeaf *leaf = &statement->leaf;
    KilnExpr work = kiln_work(program, statement);
    if (plan->vector_axis == KILN_NONE && plan->chains == 0)
        work = kiln_expr_times(work, KILN_SCALAR_WORK);
    if (plan->packs)
        kiln_pack_operands(site, statement, plan);
    if (plan->chains)
        kiln_spread_folds(program, leaf, plan);
    KilnSite inner = *site;
    if (kiln_estimate(work) >= MIN_ROUTINE_WORK && (leaf->axes->count || plan->chains)) {
        KilnStatement *routine = kiln_append(program, site->block, KILN_ROUTINE, 1);
        routine->origin = statement->origin;
        inner.block = &routine->blocks[0];
    }
    kiln_cover(&inner, statement, plan, work);
}

void kiln_schedule_plainly(const KilnSite *site, KilnStatement *statement)
{
    KilnPlan plan = kiln_choose_plan(site, &statement->leaf);
    if (plan.splits_epilogue) {
        kiln_split_off_folds(site, statement);
        plan = kiln_choose_plan(site, &statement->leaf);
    }
    if (!kiln_block_dot(site, statement, &plan))
        kiln_follow_plan(site, statement, &plan);
}

void kiln_schedule_leaf(const KilnSite *site, KilnStatement *statement)
{
    if (!statement->leaf.stores.count)
        return;
    kiln_normalise_axes(site->program, &statement->leaf);
    if (kiln_restructure_scatter(site, statement) || kiln_block_prefix(site, statement))
        return;
    kiln_share_long_folds(site, statement);
    kiln_schedule_plainly(site, statement);
}

/* Leaves a word for users on the first statement that a copy or a scatter turns into. */
static void schedule_and_remark(const KilnSite *site, KilnStatement *statement)
{
    const KilnLeaf leaf = statement->leaf;
    int first = site->block->count;
    site->program->scheduling = statement->kernel;
    kiln_schedule_leaf(site, statement);
    site->program->scheduling = NULL;
    if (site->block->count == first)
        return;
    KilnStatement *scheduled = site->block->items[first];
    const KilnStatement *top = scheduled->kind == KILN_ROUTINE ? scheduled->blocks[0].items[0] : scheduled;
    scheduled->remark =
        kiln_remark_on(site->program, statement->origin, &leaf,
                       top->parallel_depth || site->threaded ? "each thread writing its own part" : "on one thread");
}

static void schedule_block(KilnSite site, KilnBlock *block)
{
    KilnBlock unscheduled = *block;
    *block = (KilnBlock){0};
    site.block = block;
    KILN_EACH(item, unscheduled) {
        KilnStatement *statement = *item;
        if (statement->kind == KILN_LEAF) {
            schedule_and_remark(&site, statement);
            continue;
        }
        KilnArena arena = {0};
        KilnFootprint footprint = {.uses.arena = &arena};
        bool repeats = statement->kind == KILN_LOOP || statement->kind == KILN_WHILE;
        if (repeats)
            kiln_extend_footprint(&footprint, statement);
        KilnSite inner = {site.program,
                          site.target,
                          NULL,
                          site.threaded || statement->parallel_depth,
                          &site,
                          statement,
                          repeats ? &footprint : NULL};
        for (int i = 0; i < statement->block_count; i++)
            schedule_block(inner, &statement->blocks[i]);
        KILN_PUSH(site.program->arena, block, statement);
        kiln_arena_release(&arena);
    }
}

void kiln_schedule_for_cpu(KilnProgram *program, const KilnCpuTarget *target)
{
    KILN_EACH(routine, program->routines)
        schedule_block((KilnSite){.program = program, .target = target}, *routine);
}
