/* Several threads share each point's folds. They join their parts by shuffles within a warp, through shared memory
 * between warps, and in a second launch between blocks, so the result is the same in every run. */
#include <math.h>

#include "backends/cuda/schedule/steps.h"

enum {
    MAX_SIBLINGS = 16,
    MAX_PARTS = 1024,
    MIN_ROW_MEMBERS = 4, /* With 16 bytes each, they fill two sectors. */
    ROW_STEPS = 4,       /* What a member should take at least, where it only needs shuffles or would idle. */
    MIN_STEPS = 8,
    COLUMNS_IN_BLOCK = 8, /* One sector. A block reads from its caches, and needs its threads for the members. */
};

/* In a block, `adjacent` threads take neighbouring points, and so do the next `members - 1` groups of as many. */
typedef struct Plan {
    int members, adjacent;
    int parts;            /* Of the longest folds, each in a block of its own. */
    const KilnAxes *over; /* Theirs. */
    KilnExpr axis;        /* The leaf's contiguous one. */
    KilnExpr part;        /* The axis of the parts, in a leaf that computes them. */
} Plan;

typedef struct Reducer {
    const KilnCrew *crew;
    const Plan *plan;
    KilnBlock *block;
    KilnScalar exists; /* Whether the thread has a point. */
    KilnExpr member, part;
} Reducer;

static bool is_shareable(KilnScalar x)
{
    return x->kind == KILN_SCALAR_FOLD && kiln_may_regroup(x, x->over->points);
}

/* Whether a fold needs the result of another that can be shared: of any, or of one over these axes. */
static bool waits(KilnScalar fold, const KilnAxes *over)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, fold);
    bool found = false;
    KILN_EACH(x, survey.scalars)
        found |= *x != fold && is_shareable(*x) && (!over || (*x)->over == over);
    kiln_arena_release(&arena);
    return found;
}

/* The members take the steps in turn, so that their loads lie together, or in stretches where order matters. */
static KilnScalar *part_of_member(const Reducer *r, const KilnMonoid *monoid)
{
    KilnProgram *program = monoid->program;
    const KilnAxes *over = monoid->fold->over;
    bool in_parts = r->part && over == r->plan->over;
    int64_t members = (int64_t)r->plan->members * (in_parts ? r->plan->parts : 1);
    KilnExpr member = in_parts ? kiln_expr_add(kiln_expr_times(r->part, r->plan->members), r->member) : r->member;

    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, monoid->fold);
    KilnLeaf bare = {.axes = kiln_axes(program, false, 0, NULL)};
    KilnWalk walk = kiln_walk(over, over->mask, monoid->commutes ? kiln_contiguous_axis(&bare, &survey, over) : NULL);
    KilnExpr axis = walk.variables[walk.count - 1];
    walk.width = kiln_access_width(&bare, &survey, axis, kiln_extent(axis));
    while (walk.width > 1 && kiln_likely(over->points) * 2 <= (double)(walk.width * members))
        walk.width /= 2;
    kiln_arena_release(&arena);

    KilnExpr steps = kiln_expr_ceil_div(kiln_walk_length(&walk), kiln_expr(walk.pool, members)), step;
    const KilnAxes *own = kiln_axes_of_shape(program, true, 1, &steps, &step);
    step = monoid->commutes ? kiln_expr_add(kiln_expr_times(step, members), member)
                            : kiln_expr_add(kiln_expr_mul(member, steps), step);
    KilnScalar *inputs = NULL;
    for (int lane = 0; lane < walk.width; lane++) {
        KilnTransform transform = {.program = program};
        KilnScalar *next = kiln_inputs_at(monoid, &transform, kiln_walk_to(&transform, &walk, step, lane));
        inputs = inputs ? kiln_join(monoid, inputs, next) : next;
    }
    return kiln_fold_over(monoid, own, monoid->identity, inputs);
}

/* Has `sending` store what each warp has, and returns the total of the warps that share a point. */
static KilnScalar *join_warps(const Reducer *r, const KilnMonoid *monoid, const KilnScalar *values, KilnLeaf *sending)
{
    KilnProgram *program = monoid->program;
    const KilnStatement *launch = r->crew->launch;
    int adjacent = r->plan->adjacent, warps = r->plan->members * adjacent / KILN_WARP;
    KilnExpr column = kiln_expr_mod(launch->thread, kiln_expr(program->exprs, adjacent));
    KilnExpr warp = kiln_expr_div(launch->thread, kiln_expr(program->exprs, KILN_WARP));
    KilnExpr first = kiln_expr_times(kiln_expr_div(warp, kiln_expr(program->exprs, warps)), warps);
    const KilnAxes *over = kiln_axes(program, true, 1, (KilnExpr[]){kiln_expr(program->exprs, warps)});
    KilnScalar *received = KILN_ARRAY(program->arena, KilnScalar, monoid->width);
    for (int i = 0; i < monoid->width; i++) {
        KilnFlatBuffer *buffer =
            kiln_shared_buffer(r->crew, values[i]->element, (int64_t)launch->threads / KILN_WARP * adjacent);
        kiln_add_store(program, sending, buffer, kiln_expr_add(kiln_expr_times(warp, adjacent), column), values[i]);
        received[i] = kiln_scalar_place(
            program, buffer,
            kiln_expr_add(kiln_expr_times(kiln_expr_add(first, over->variables[0]), adjacent), column));
    }
    return kiln_fold_over(monoid, over, monoid->identity, received);
}

/* Computes the leaf's first folds, which share a loop, in all members. Returns false if none are left. */
static bool reduce_next_folds(const Reducer *r, KilnLeaf *leaf)
{
    KilnProgram *program = r->crew->program;
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    KilnScalar folds[MAX_SIBLINGS];
    int count = 0;
    KILN_EACH(x, survey.scalars)
        if (count < MAX_SIBLINGS && is_shareable(*x) && (!count || ((*x)->over == folds[0]->over && !waits(*x, NULL))))
            folds[count++] = *x;
    kiln_arena_release(&arena);
    if (!count)
        return false;

    KilnExpr thread = r->crew->launch->thread;
    int group = r->plan->members * r->plan->adjacent;
    KilnGuard guard = kiln_append_guard(r->crew, r->block, r->exists);
    KilnLeaf *own = kiln_thread_leaf(r->crew, r->block), *sending = NULL, *receiving = NULL;
    if (group > KILN_WARP) {
        KilnExpr lane = kiln_expr_mod(thread, kiln_expr(program->exprs, KILN_WARP));
        sending = kiln_thread_leaf(
            r->crew, kiln_append_if(program, r->block,
                                    kiln_is_below(program, lane, kiln_expr(program->exprs, r->plan->adjacent))));
        kiln_append_barrier(r->crew, r->block);
        receiving = kiln_thread_leaf(r->crew, r->block);
        /* Only a block with more to do can come back and overwrite what was sent. */
        if (r->crew->step)
            kiln_append_barrier(r->crew, r->block);
    }
    for (int i = 0; i < count; i++) {
        KilnMonoid monoid = kiln_monoid_of(program, folds[i]);
        KilnScalar *total = kiln_guarded(&monoid, guard, part_of_member(r, &monoid)), *others;
        for (int distance = r->plan->adjacent; distance < group && distance < KILN_WARP; distance *= 2)
            total = kiln_join_across(&monoid, thread, distance, total, &others);
        total = kiln_keep(&monoid, own, total);
        if (sending)
            total = kiln_keep(&monoid, receiving, join_warps(r, &monoid, total, sending));
        kiln_replace_fold(&monoid, leaf, kiln_join(&monoid, monoid.initial, total));
    }
    return true;
}

static bool works_in_place(KilnLeaf leaf)
{
    KilnArena arena = {0};
    KilnFootprint footprint = {.uses.arena = &arena};
    kiln_extend_footprint(&footprint, &(KilnStatement){.leaf = leaf});
    bool found = false;
    KILN_EACH(store, leaf.stores)
        found |= kiln_reads(&footprint, store->target->buffer);
    kiln_arena_release(&arena);
    return found;
}

static void reduce(const KilnCrew *crew, KilnLeaf leaf, const Plan *plan)
{
    KilnProgram *program = crew->program;
    KilnWalk walk = kiln_walk(leaf.axes, leaf.axes->mask, plan->axis);
    KilnExpr adjacent = kiln_expr(walk.pool, plan->adjacent), group = kiln_expr_times(adjacent, plan->members);
    KilnExpr together = kiln_expr(walk.pool, group->constant <= KILN_WARP ? KILN_WARP
                                             : crew->launch               ? crew->launch->threads
                                                                          : KILN_USUAL_THREADS);
    KilnExpr slots = kiln_expr_mul(kiln_expr_ceil_div(kiln_walk_length(&walk), adjacent), group);
    slots = kiln_expr_mul(kiln_expr_ceil_div(slots, together), together);
    KilnCrew threads = kiln_crew_for(crew, slots);
    KilnStatement *loop = kiln_share_slots(&threads, slots);
    KilnExpr thread = threads.launch->thread;
    KilnExpr point =
        kiln_expr_add(kiln_expr_mul(kiln_expr_div(loop->counter, group), adjacent), kiln_expr_mod(thread, adjacent));

    KilnTransform transform = {.program = program};
    KilnScalar exists = kiln_walk_to(&transform, &walk, point, 0);
    Reducer reducer = {&threads,
                       plan,
                       &loop->blocks[0],
                       exists,
                       kiln_expr_div(kiln_expr_mod(thread, group), adjacent),
                       plan->part ? kiln_transform_index(&transform, plan->part) : NULL};
    kiln_transform_leaf(&transform, &leaf);
    bool overwrites_inputs = works_in_place(leaf);
    while (reduce_next_folds(&reducer, &leaf))
        continue;
    /* Shuffles do not order accesses to memory. */
    if (overwrites_inputs && group->constant <= KILN_WARP)
        kiln_append(program, reducer.block, KILN_WARP_BARRIER, 0);
    KilnScalar leads = kiln_is_below(program, reducer.member, kiln_expr(walk.pool, 1));
    kiln_thread_leaf(crew,
                     kiln_append_if(program, reducer.block, kiln_scalar_binary(program, KILN_OP_AND, exists, leads)))
        ->stores = leaf.stores;
}

/* One launch stores the parts of the longest folds, and the leaf then folds those. */
static void reduce_in_parts(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey, Plan plan)
{
    KilnProgram *program = host->program;
    KilnExpr parts = kiln_expr(program->exprs, plan.parts), point = kiln_point_number(leaf.axes),
             points = leaf.axes->points;
    KilnLeaf partial = {.axes = kiln_with_last_axis(program, leaf.axes, parts)};
    const KilnAxes *over = kiln_axes(program, true, 1, &parts);
    plan.part = partial.axes->variables[leaf.axes->count];
    KILN_EACH(x, survey->scalars) {
        if (!is_shareable(*x) || (*x)->over != plan.over || waits(*x, plan.over))
            continue;
        KilnMonoid monoid = kiln_monoid_of(program, *x);
        KilnScalar *values = kiln_fold_over(&monoid, plan.over, monoid.identity, monoid.inputs);
        for (int i = 0; i < monoid.width; i++) {
            KilnFlatBuffer *buffer =
                kiln_buffer(program, values[i]->element, kiln_expr_mul(points, parts), KILN_IN_WORKSPACE);
            kiln_add_store(program, &partial, buffer, kiln_expr_add(kiln_expr_mul(plan.part, points), point),
                           values[i]);
            values[i] =
                kiln_scalar_place(program, buffer, kiln_expr_add(kiln_expr_mul(over->variables[0], points), point));
        }
        kiln_replace_fold(&monoid, &leaf, kiln_fold_over(&monoid, over, monoid.initial, values));
    }
    reduce(host, partial, &plan);
    kiln_spread_leaf(host, leaf);
}

static Plan choose_plan(const KilnCrew *crew, const KilnLeaf *leaf, const KilnSurvey *survey)
{
    Plan plan = {1, 1, 1, .axis = kiln_contiguous_axis(leaf, survey, leaf->axes)};
    int64_t scratch = 0;
    KILN_EACH(x, survey->scalars) {
        if (is_shareable(*x) && (!plan.over || kiln_likely((*x)->over->points) > kiln_likely(plan.over->points)))
            plan.over = (*x)->over;
        scratch += is_shareable(*x) ? kiln_fold_width(*x) + 1 : 0;
    }
    if (!plan.over)
        return plan;
    double points = kiln_likely(leaf->axes->points), steps = kiln_likely(plan.over->points),
           wanted = kiln_crew_size(crew);
    if (points * KILN_USUAL_THREADS < wanted)
        steps = fmax(steps, fmin((double)plan.over->points->range.high, KILN_ANY_LENGTH));
    KilnExpr along = kiln_contiguous_axis(leaf, survey, plan.over);
    if (plan.axis && kiln_traffic_along(leaf, survey, plan.axis) > kiln_traffic_along(leaf, survey, along))
        plan.adjacent = kiln_power_of_two(points, 1, crew->launch ? COLUMNS_IN_BLOCK : KILN_WARP);
    else
        plan.members = kiln_power_of_two(steps / (4 * ROW_STEPS), MIN_ROW_MEMBERS, KILN_WARP);

    int threads = crew->launch ? crew->launch->threads : KILN_USUAL_THREADS;
    scratch *= (int64_t)sizeof(double) * (threads / KILN_WARP * plan.adjacent + 2);
    bool has_room = (crew->launch ? crew->launch->shared_bytes : 0) + scratch <= KILN_MAX_SHARED_BYTES;
    for (int group = 2 * plan.members * plan.adjacent; group <= (has_room ? threads : KILN_WARP); group *= 2)
        if (2 * points * plan.members <= wanted &&
            steps >= plan.members * (group <= KILN_WARP || crew->launch ? ROW_STEPS : 2 * MIN_STEPS))
            plan.members *= 2;
    double parts = fmin(wanted / (points * plan.members), steps / plan.members / (2 * MIN_STEPS));
    plan.parts = !crew->launch && parts >= 4 ? kiln_power_of_two(parts, 1, MAX_PARTS) : 1;
    return plan;
}

bool kiln_spread_reduction(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    Plan plan = choose_plan(crew, &leaf, survey);
    if (plan.parts > 1)
        reduce_in_parts(crew, leaf, survey, plan);
    else if (plan.members > 1)
        reduce(crew, leaf, &plan);
    return plan.parts > 1 || plan.members > 1;
}
