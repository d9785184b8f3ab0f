/* Neighbouring threads take neighbouring points, and each takes enough of them for 16-byte accesses. The emitter
 * joins them. */
#include "backends/cuda/schedule/steps.h"

enum { MIN_WIDE_POINTS = 1024 }; /* Fewer do better with a thread each. */

static void cover(const KilnCrew *crew, const KilnLeaf *leaf, const KilnWalk *walk)
{
    KilnStatement *loop = kiln_share_slots(crew, kiln_walk_length(walk));
    KilnLeaf *own = NULL;
    for (int lane = 0; lane < walk->width; lane++) {
        KilnTransform transform = {.program = crew->program};
        KilnScalar exists = kiln_walk_to(&transform, walk, loop->counter, lane);
        own = own ? own : kiln_thread_leaf(crew, kiln_append_if(crew->program, &loop->blocks[0], exists));
        own->atomic = leaf->atomic;
        own->lanes = walk->width;
        kiln_transform_stores(&transform, leaf, own);
        kiln_transform_release(&transform);
    }
}

static int choose_width(const KilnCrew *crew, const KilnLeaf *leaf, const KilnSurvey *survey, KilnExpr axis)
{
    if (!axis || leaf->sequential || leaf->atomic || kiln_is_guarded(leaf))
        return 1;
    bool may_have_tail = leaf->axes->count == 1 && !kiln_extent(axis)->has_variables;
    int width = kiln_access_width(leaf, survey, axis, may_have_tail ? kiln_expr(axis->pool, 0) : kiln_extent(axis));
    double points = kiln_likely(leaf->axes->points);
    /* A fold makes a point long, so then every thread is needed. */
    bool by_threads = crew->launch || kiln_find_scalar(survey, KILN_SCALAR_FOLD);
    while (width > 1 && 2 * points <= (by_threads ? width * kiln_crew_size(crew) : 2 * MIN_WIDE_POINTS - 1))
        width /= 2;
    return width;
}

void kiln_spread_points(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    KilnExpr axis = kiln_contiguous_axis(&leaf, survey, leaf.axes);
    KilnWalk walk = kiln_walk(leaf.axes, leaf.axes->mask, axis);
    walk.width = choose_width(crew, &leaf, survey, axis);
    KilnExpr width = kiln_expr(walk.pool, walk.width), slots = kiln_walk_length(&walk);
    bool has_tail = axis && kiln_index_alignment(kiln_extent(axis)) < walk.width;
    KilnCrew threads = kiln_crew_for(crew, kiln_expr_plus(slots, has_tail));
    cover(&threads, &leaf, &walk);
    if (!has_tail)
        return;
    kiln_restrict_axis(crew->program, &leaf, 0, kiln_expr_mul(slots, width), kiln_expr_mod(kiln_extent(axis), width));
    walk = kiln_walk(leaf.axes, leaf.axes->mask, NULL);
    cover(&threads, &leaf, &walk);
}

/* Constant indices let a thread keep its arrays in registers. */
static bool unroll(const KilnCrew *crew, const KilnLeaf *leaf, const KilnSurvey *survey)
{
    KilnExpr points = leaf->axes->points;
    if (!kiln_expr_is_constant(points) ||
        (points->constant > 1 && (kiln_find_scalar(survey, KILN_SCALAR_FOLD) ||
                                  points->constant > KILN_MAX_UNROLLED_SCALARS / (4 + survey->scalars.count))))
        return false;
    KilnWalk walk = kiln_walk(leaf->axes, leaf->axes->mask, NULL);
    for (int64_t point = 0; point < points->constant; point++) {
        KilnTransform transform = {.program = crew->program};
        kiln_walk_to(&transform, &walk, kiln_expr(walk.pool, point), 0);
        kiln_transform_stores(&transform, leaf, kiln_thread_leaf(crew, crew->block));
        kiln_transform_release(&transform);
    }
    return true;
}

void kiln_spread_lines(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey, uint64_t serial)
{
    if (kiln_crew_size(crew) == 1 && unroll(crew, &leaf, survey))
        return;
    KilnWalk lines = kiln_walk(leaf.axes, ~serial, kiln_contiguous_axis(&leaf, survey, leaf.axes));
    KilnWalk along = kiln_walk(leaf.axes, serial, NULL);
    KilnCrew threads = kiln_crew_for(crew, kiln_walk_length(&lines));
    KilnStatement *loop = kiln_share_slots(&threads, kiln_walk_length(&lines));
    KilnTransform transform = {.program = crew->program};
    KilnBlock *block =
        kiln_append_if(crew->program, &loop->blocks[0], kiln_walk_to(&transform, &lines, loop->counter, 0));
    kiln_transform_stores(&transform, &leaf, kiln_thread_leaf(crew, kiln_loop_through(&transform, &along, block)));
    kiln_transform_release(&transform);
}
