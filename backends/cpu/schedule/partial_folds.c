/* Threads share a long fold by computing its parts side by side. The parts depend on sizes alone, never on the number
 * of threads, so the result does not either. */
#include <math.h>

#include "backends/cpu/schedule/steps.h"
#include "passes/kernel/tuning.h"

enum { MAX_PARTS = 64, FEW_POINTS = 4096, PART_ALIGNMENT = 64 };

typedef struct Sharing {
    KilnProgram *program;
    const KilnAxes *over;
    KilnExpr parts, start, extent, slot, point; /* `slot` is the number of the part being computed. */
    const KilnAxes *axes;
    KilnLeaf *partial;
} Sharing;

static bool is_shareable(KilnScalar x)
{
    if (x->kind != KILN_SCALAR_FOLD || x->op == KILN_NO_OP || x->flags & KILN_RUNNING)
        return false;
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x->operands[1]);
    bool innermost = !kiln_find_scalar(&survey, KILN_SCALAR_FOLD);
    kiln_arena_release(&arena);
    return innermost;
}

static KilnScalar share(void *context, KilnScalar fold)
{
    const Sharing *sharing = context;
    KilnProgram *program = sharing->program;
    if (fold->over != sharing->over || !is_shareable(fold))
        return fold;
    KilnExpr points = sharing->axes->points;
    KilnFlatBuffer *buffer =
        kiln_buffer(program, fold->element, kiln_expr_mul(sharing->parts, points), KILN_IN_WORKSPACE);
    kiln_add_store(program, sharing->partial, buffer,
                   kiln_expr_add(kiln_expr_mul(sharing->slot, points), sharing->point),
                   kiln_part_of_fold(program, fold, 0, sharing->start, sharing->extent));
    const KilnAxes *over = kiln_axes(program, true, 1, &sharing->parts);
    KilnScalar part = kiln_scalar_load(program, buffer,
                                       kiln_expr_add(kiln_expr_mul(over->variables[0], points), sharing->point), false);
    return kiln_fold_like(program, fold, over, fold->operands, &part);
}

static const KilnAxes *longest_shareable(const KilnLeaf *leaf, bool *contracts)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    const KilnAxes *longest = NULL;
    KILN_EACH(x, survey.scalars)
        if ((*x)->over && (!longest || kiln_estimate((*x)->over->points) > kiln_estimate(longest->points)) &&
            is_shareable(*x))
            longest = (*x)->over;
    *contracts = kiln_has_contraction(&survey, leaf->axes);
    kiln_arena_release(&arena);
    return longest;
}

/* Steps of the outermost axis in a part, or NULL where there would be just one. */
static KilnExpr part_size(KilnProgram *program, const KilnStatement *statement, const KilnAxes *over)
{
    KilnExpr extent = kiln_extent(over->variables[0]);
    double step_work = kiln_estimate(kiln_work(program, statement)) / fmax(kiln_estimate(extent), 1);
    int64_t unit = over->count == 1 ? PART_ALIGNMENT : 1;
    KilnExpr least =
        kiln_expr(program->exprs, (int64_t)ceil(KILN_THREADED_WORK / 2.0 / fmax(step_work, 1) / (double)unit));
    KilnExpr size = kiln_expr_times(
        kiln_expr_max(kiln_expr_ceil_div(extent, kiln_expr(program->exprs, MAX_PARTS * unit)), least), unit);
    return extent->range.high < 2 * size->range.low ? NULL : size;
}

void kiln_share_long_folds(const KilnSite *site, KilnStatement *statement)
{
    KilnProgram *program = site->program;
    KilnLeaf *leaf = &statement->leaf;
    if (site->threaded || leaf->sequential || leaf->axes->points->range.high > FEW_POINTS)
        return;
    bool contracts;
    Sharing sharing = {program, longest_shareable(leaf, &contracts), .axes = leaf->axes};
    KilnExpr size = sharing.over ? part_size(program, statement, sharing.over) : NULL;
    if (!size || kiln_estimate(sharing.over->points) < kiln_estimate(leaf->axes->points) * (contracts ? 4 : 1))
        return;
    KilnExpr extent = kiln_extent(sharing.over->variables[0]);
    sharing.parts = kiln_expr_min(kiln_expr_ceil_div(extent, size), kiln_expr(program->exprs, MAX_PARTS));
    KilnStatement *loop = kiln_append_loop(program, site->block, sharing.parts);
    loop->origin = statement->origin;
    KilnSite inner = kiln_share_loop(site, loop, kiln_work(program, statement));
    sharing.slot = loop->counter;
    sharing.start = kiln_expr_mul(loop->counter, size);
    sharing.extent =
        kiln_expr_max(kiln_expr_min(size, kiln_expr_sub(extent, sharing.start)), kiln_expr(program->exprs, 0));
    sharing.point = kiln_point_number(leaf->axes);

    KilnStatement partial = {KILN_LEAF, statement->origin, .leaf.axes = leaf->axes};
    sharing.partial = &partial.leaf;
    kiln_transform_leaf(&(KilnTransform){.program = program, .hook = share, .context = &sharing}, leaf);
    inner.threaded = true; /* Whether or not the loop is, its parts are not cut up again. */
    kiln_schedule_leaf(&inner, &partial);
}
