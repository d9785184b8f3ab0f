/* Cache blocking for dots. A panel of the vector factor is read once for each tile of rows, so it should stay in the
 * second-level cache: a deep dot is taken a block of its depth at a time, and where rows are few each panel is packed
 * just before its use, by the thread that uses it. */
#include <math.h>

#include "backends/cpu/schedule/steps.h"

enum { PANEL_BYTES = 256 << 10, MIN_ROW_TILES = 3, FEW_ROWS = 256, MIN_PANELS = 4 };

typedef struct Deepener {
    KilnScalar fold, sum;
} Deepener;

static KilnScalar read_sum(void *context, KilnScalar x)
{
    const Deepener *deepener = context;
    return x->kind == KILN_SCALAR_COMPONENT && x->operands[0] == deepener->fold ? deepener->sum : x;
}

static void schedule_by_depth(const KilnSite *site, KilnStatement *statement, KilnScalar fold, int64_t steps)
{
    KilnProgram *program = site->program;
    const KilnAxes *axes = statement->leaf.axes;
    KilnFlatBuffer *sums = kiln_buffer(program, fold->element, kiln_bounding_count(axes->points), KILN_IN_WORKSPACE);
    Deepener deepener = {fold, kiln_scalar_place(program, sums, kiln_point_number(axes))};
    KilnStatement start = {KILN_LEAF, statement->origin, .leaf.axes = axes}, step = start;
    kiln_add_store(program, &start.leaf, sums, deepener.sum->index, fold->operands[0]);
    kiln_schedule_leaf(site, &start);

    KilnExpr extent = kiln_extent(fold->over->variables[0]), depth = kiln_expr(program->exprs, steps);
    KilnStatement *loop = kiln_append_loop(program, site->block, kiln_expr_ceil_div(extent, depth));
    KilnExpr first = kiln_expr_mul(loop->counter, depth);
    KilnScalar part = kiln_part_of_fold(program, fold, 0, first,
                                        steps == 1 ? depth : kiln_expr_min(depth, kiln_expr_sub(extent, first)));
    kiln_add_store(program, &step.leaf, sums, deepener.sum->index,
                   kiln_scalar_binary(program, fold->op, deepener.sum, part));
    KilnSite inner = kiln_share_loop(site, loop, NULL);
    KilnPlan plan = kiln_choose_plan(&inner, &step.leaf);
    kiln_follow_plan(&inner, &step, &plan);

    kiln_transform_leaf(&(KilnTransform){.program = program, .hook = read_sum, .context = &deepener}, &statement->leaf);
    kiln_schedule_leaf(site, statement);
}

static void schedule_by_panel(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan, KilnExpr width)
{
    KilnProgram *program = site->program;
    KilnExpr extent = kiln_extent(statement->leaf.axes->variables[plan->vector_axis]);
    KilnExpr panels = kiln_expr_div(extent, width), rest = kiln_expr_mod(extent, width);
    KilnStatement *loop = kiln_append_loop(program, site->block, panels), whole = *statement;

    kiln_restrict_axis(program, &whole.leaf, plan->vector_axis, kiln_expr_mul(loop->counter, width), width);
    KilnSite inner = kiln_share_loop(site, loop, kiln_work(program, statement));
    kiln_follow_plan(&inner, &whole, plan);
    if (kiln_expr_is(rest, 0))
        return;
    kiln_restrict_axis(program, &statement->leaf, plan->vector_axis, kiln_expr_mul(panels, width), rest);
    kiln_schedule_plainly(site, statement);
}

bool kiln_block_dot(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan)
{
    const KilnAxes *axes = statement->leaf.axes;
    if (!plan->factor || plan->row_axis == KILN_NONE || kiln_is_invariant(site, plan->factor) ||
        (plan->factor->buffer && plan->factor->buffer->packs_ahead))
        return false;
    double rows = 1;
    for (int axis = 0; axis < axes->count; axis++)
        rows *= plan->factor->axes & KILN_BIT(axis) ? 1 : kiln_estimate(kiln_extent(axes->variables[axis]));
    int64_t width = (int64_t)plan->lanes * plan->unroll[plan->vector_axis];
    const KilnAxes *over = plan->dot->over;
    double blocks = kiln_estimate(over->points) * (double)width * kiln_elements[plan->dot->element].bytes / PANEL_BYTES;
    double depth = kiln_estimate(kiln_extent(over->variables[0]));
    if (blocks >= 2 && rows >= MIN_ROW_TILES * plan->unroll[plan->row_axis] && kiln_expr_is_constant(over->points)) {
        schedule_by_depth(site, statement, plan->dot, (int64_t)ceil(depth / ceil(blocks)));
        return true;
    }
    KilnExpr extent = kiln_extent(axes->variables[plan->vector_axis]);
    if (!plan->packs || rows > FEW_ROWS || !kiln_expr_is_constant(extent) || extent->constant < MIN_PANELS * width ||
        kiln_estimate(axes->points) > rows * (double)extent->constant)
        return false;
    schedule_by_panel(site, statement, plan, kiln_expr(site->program->exprs, width));
    return true;
}
