/* Chooses a leaf's vector axis by pricing each candidate. */
#include <math.h>

#include "backends/cpu/schedule/choice.h"
#include "passes/kernel/tuning.h"

enum {
    ACROSS_COST = 10, /* Combining the lanes of a vector. */
    SPLIT_COST = 8,   /* Passing a fold's result through memory. */
    MIN_PACKED_REUSE = 8,
};

double kiln_typical_extent(const KilnAxes *axes, int axis)
{
    return fmax(kiln_estimate(kiln_extent(axes->variables[axis])), 1);
}

static double lanes_in_use(KilnExpr variable, int lanes)
{
    double extent = fmax(kiln_estimate(kiln_extent(variable)), 1);
    return extent / ceil(extent / lanes);
}

static bool moves_in_runs(KilnExpr index, KilnExpr variable)
{
    KilnExpr stride = kiln_stride(index, variable);
    return stride && kiln_expr_is_constant(stride) && stride->constant >= -1 && stride->constant <= KILN_SHORT_AXIS;
}

double kiln_access_cost(KilnExpr index, KilnExpr variable, int lanes)
{
    if (!moves_in_runs(index, variable))
        return lanes_in_use(variable, lanes);
    KilnExpr stride = kiln_stride(index, variable);
    return stride->constant < 0 ? 2 : stride->constant <= 1 ? 1 : 1 + (double)stride->constant / 2;
}

double kiln_scalar_cost(KilnScalar x, KilnExpr variable, int lanes)
{
    if (x->kind == KILN_SCALAR_LOAD && variable)
        return kiln_access_cost(x->index, variable, lanes);
    if (x->kind == KILN_SCALAR_OP)
        return kiln_op_cost(x->op);
    return x->kind == KILN_SCALAR_LOAD || x->kind == KILN_SCALAR_INDEX || x->kind == KILN_SCALAR_TEST;
}

static void survey_step(KilnSurvey *survey, KilnScalar x, uint64_t mask)
{
    void **seen = x->axes & mask ? kiln_table_slot_of(&survey->seen, x) : NULL;
    if (!seen || *seen)
        return;
    *seen = (void *)x;
    for (int i = 0; i < x->operand_count; i++)
        survey_step(survey, x->operands[i], mask);
    KILN_PUSH(survey->seen.arena, &survey->scalars, x);
}

/* One step of a fold. A `packed` factor costs one contiguous load. */
static double step_cost(KilnScalar fold, KilnExpr variable, int lanes, KilnScalar packed)
{
    KilnArena arena = {0};
    KilnSurvey step = {.seen.arena = &arena};
    if (packed)
        *kiln_table_slot_of(&step.seen, packed) = (void *)packed;
    for (int i = 0; i < fold->operand_count; i++)
        survey_step(&step, fold->operands[i], fold->over->mask | KILN_BIT(KILN_STATE_BIT));
    double cost = packed ? 2 : 1;
    KILN_EACH(x, step.scalars) {
        /* Outside a fold, most strided loads end up transposed in registers. Here they stay gathers. */
        bool gathers = (*x)->kind == KILN_SCALAR_LOAD && variable && !moves_in_runs((*x)->index, variable);
        cost += kiln_scalar_cost(*x, variable, lanes) * (gathers ? 2 : 1);
    }
    kiln_arena_release(&arena);
    return cost;
}

static bool may_regroup(KilnScalar fold)
{
    if (fold->op != KILN_NO_OP)
        return true;
    KilnScalar first_position = fold->flags & KILN_SELECTS ? fold->operands[1] : NULL;
    return first_position && first_position->kind == KILN_SCALAR_CONSTANT &&
           kiln_load_integer(first_position->element, &first_position->number) <= 0;
}

static double best_fold_cost(KilnScalar fold, int lanes, int *axis)
{
    double steps = kiln_estimate(fold->over->points), best = steps * step_cost(fold, NULL, 1, NULL);
    *axis = KILN_NONE;
    for (int i = 0; i < fold->over->count && lanes > 1 && may_regroup(fold); i++) {
        KilnExpr variable = fold->over->variables[i];
        double cost = steps * step_cost(fold, variable, lanes, NULL) / lanes_in_use(variable, lanes) +
                      ACROSS_COST * kiln_fold_width(fold);
        if (cost <= best)
            best = cost, *axis = i;
    }
    return best;
}

int kiln_choose_fold_axis(KilnScalar fold, int lanes)
{
    int axis;
    best_fold_cost(fold, lanes, &axis);
    return axis;
}

static int lanes_for(const KilnChoice *choice, KilnExpr extent)
{
    int lanes = choice->most_lanes;
    while (lanes > 2 && extent->range.high <= lanes / 2)
        lanes /= 2;
    return lanes;
}

KilnScalar kiln_factor_along(const KilnChoice *choice, int axis)
{
    if (!choice->contraction)
        return NULL;
    const KilnScalar *factors = choice->contraction->operands[1]->operands;
    bool first = factors[0]->axes & KILN_BIT(axis), second = factors[1]->axes & KILN_BIT(axis);
    return first == second ? NULL : factors[second];
}

static double reuse_of(const KilnChoice *choice, KilnScalar factor)
{
    double reuse = 1;
    for (int axis = 0; axis < choice->leaf->axes->count; axis++)
        reuse *= factor->axes & KILN_BIT(axis) ? 1 : kiln_typical_extent(choice->leaf->axes, axis);
    return reuse;
}

KilnScalar kiln_packable_factor(const KilnChoice *choice, int axis)
{
    KilnScalar factor = kiln_factor_along(choice, axis);
    KilnScalar load = factor ? kiln_packed_load(factor) : NULL;
    if (!load)
        return NULL;
    /* Sliding windows would be packed many times over. */
    double elements = kiln_estimate(choice->contraction->over->points) * kiln_estimate(choice->leaf->axes->points) /
                      reuse_of(choice, factor);
    if (elements > 2 * kiln_estimate(load->buffer->count))
        return NULL;
    /* A narrow factor that is read but a few times is less to read as it is. */
    bool comes_free = factor == load && (load->buffer->packs_ahead || kiln_is_invariant(choice->site, load));
    return comes_free || reuse_of(choice, factor) >= MIN_PACKED_REUSE ? factor : NULL;
}

static bool may_vectorise(const KilnChoice *choice, int axis)
{
    const KilnLeaf *leaf = choice->leaf;
    KilnExpr variable = leaf->axes->variables[axis];
    if (leaf->sequential & ~leaf->window & variable->axes)
        return choice->fold_count > 0;
    return !kiln_is_guarded(leaf) || !(leaf->stores.items[0].guard->axes & variable->axes);
}

/* The scalar work at each point that no fold needs. */
static double epilogue_cost(KilnChoice *choice)
{
    KilnSurvey folds = {.seen.arena = &choice->arena};
    KILN_EACH(x, choice->survey.scalars)
        kiln_survey_scalar(&folds, (*x)->kind == KILN_SCALAR_FOLD ? *x : NULL);
    double cost = 0;
    KILN_EACH(x, choice->survey.scalars)
        cost += (*x)->axes && !kiln_table_get(&folds.seen, *x) ? kiln_scalar_cost(*x, NULL, 1) : 0;
    return cost;
}

/* The cost of one point with vectors along `axis`, or with only folds vectorised. */
static double point_cost(const KilnChoice *choice, int axis)
{
    const KilnLeaf *leaf = choice->leaf;
    KilnExpr variable = axis == KILN_NONE ? NULL : leaf->axes->variables[axis];
    int lanes = variable ? lanes_for(choice, kiln_extent(variable)) : choice->most_lanes, fold_axis;
    /* A register tile takes most of the loads out of a dot's steps. */
    KilnScalar factor = variable ? kiln_factor_along(choice, axis) : NULL;
    bool tiles = factor && reuse_of(choice, factor) >= KILN_CHAINS;
    double cost = 0;
    KILN_EACH(store, leaf->stores)
        cost += variable ? 1.5 * kiln_access_cost(store->target->index, variable, lanes) : 1.5;
    KILN_EACH(item, choice->survey.scalars) {
        KilnScalar x = *item;
        if (x->kind == KILN_SCALAR_FOLD && x->flags & KILN_RUNNING)
            cost += variable && variable->axes & leaf->sequential ? 3 * log2(lanes) : 1;
        else if (x->kind == KILN_SCALAR_FOLD && variable)
            cost += kiln_estimate(x->over->points) * step_cost(x, variable, lanes, kiln_packable_factor(choice, axis)) *
                    (tiles && x == choice->contraction ? 0.5 : 1);
        else if (x->kind == KILN_SCALAR_FOLD)
            cost += best_fold_cost(x, lanes, &fold_axis);
        else if (!(x->axes & ~leaf->axes->mask) || leaf->sequential)
            cost += kiln_scalar_cost(x, variable, lanes);
    }
    return variable ? cost / lanes_in_use(variable, lanes) : cost;
}

static void study(KilnChoice *choice)
{
    int widest = 1;
    KILN_EACH(item, choice->survey.scalars) {
        KilnScalar x = *item;
        bool is_data = x->kind == KILN_SCALAR_LOAD || x->kind == KILN_SCALAR_FOLD || kiln_is_float(x->element);
        int bytes = kiln_elements[x->element].bytes;
        if (x->axes || x->kind == KILN_SCALAR_FOLD)
            widest = (int)fmax(widest, is_data ? bytes : fmin(bytes, 4));
        choice->fold_count += x->kind == KILN_SCALAR_FOLD;
        if (kiln_is_contraction(x, choice->leaf->axes) &&
            (!choice->contraction || kiln_estimate(x->over->points) > kiln_estimate(choice->contraction->over->points)))
            choice->contraction = x;
    }
    KILN_EACH(store, choice->leaf->stores)
        widest = (int)fmax(widest, kiln_elements[store->value->element].bytes);
    choice->most_lanes = choice->site->target->vector_bytes / widest;
}

KilnPlan kiln_choose_plan(const KilnSite *site, const KilnLeaf *leaf)
{
    KilnChoice choice = {.site = site, .leaf = leaf};
    choice.survey = kiln_survey(&choice.arena, leaf);
    study(&choice);
    KilnPlan plan = {.lanes = choice.most_lanes, .vector_axis = KILN_NONE, .row_axis = KILN_NONE};
    double best = point_cost(&choice, KILN_NONE);
    if (choice.fold_count && !leaf->sequential && kiln_estimate(leaf->axes->points) >= KILN_CHAINS) {
        double saved = epilogue_cost(&choice) * (1 - 1 / fmin(plan.lanes, kiln_estimate(leaf->axes->points))) -
                       SPLIT_COST * choice.fold_count;
        plan.splits_epilogue = saved > 0;
        best -= fmax(saved, 0);
    }
    for (int axis = 0; axis < leaf->axes->count; axis++) {
        plan.unroll[axis] = 1;
        plan.order[axis] = axis;
        double cost = may_vectorise(&choice, axis) ? point_cost(&choice, axis) : INFINITY;
        if (cost <= best) {
            best = cost;
            plan.vector_axis = axis;
            plan.splits_epilogue = false;
            plan.lanes = lanes_for(&choice, kiln_extent(leaf->axes->variables[axis]));
        }
    }
    kiln_shape_tile(&choice, &plan);
    kiln_arena_release(&choice.arena);
    return plan;
}
