/* A row's threads go along it chunk by chunk: each sums its own few elements, shuffles tell it what lies before them
 * in the chunk, and a carry holds the chunks before that. Where rows are too few to fill the device, they are cut into
 * segments, whose totals and the prefix of those come first. */
#include <math.h>

#include "backends/cuda/schedule/steps.h"

enum { MAX_SEGMENTS = 1024, MIN_SEGMENT_CHUNKS = 16, MIN_SHARED_LENGTH = 16 };

/* A running fold. `totals` and `starts` are places, by the leaf's axes with the segment for the running one. */
typedef struct Running {
    KilnMonoid monoid;
    KilnScalar *carry, *totals, *starts;
} Running;

typedef struct Scan {
    KilnProgram *program;
    KilnLeaf leaf;
    KILN_LIST(Running) folds;
    KilnExpr axis;
    KilnWalk rows, along;
    int members, segments;
    /* Of the launch being built. */
    KilnCrew crew;
    KilnExpr row, segment;
} Scan;

static KilnScalar *at_segment(const Scan *scan, const Running *fold, const KilnScalar *places, KilnExpr segment)
{
    KilnScalar *values = KILN_ARRAY(scan->program->arena, KilnScalar, fold->monoid.width);
    KilnTransform transform = {.program = scan->program};
    kiln_walk_to(&transform, &scan->rows, scan->row, 0);
    kiln_replace_axis(&transform, scan->axis, segment);
    for (int i = 0; i < fold->monoid.width; i++)
        values[i] = kiln_transform(&transform, places[i]);
    kiln_transform_release(&transform);
    return values;
}

static void assign_all(const Running *fold, KilnLeaf *leaf, const KilnScalar *places, const KilnScalar *values)
{
    for (int i = 0; i < fold->monoid.width; i++)
        kiln_assign(fold->monoid.program, leaf, places[i], values[i]);
}

static KilnScalar go_to(const Scan *scan, KilnTransform *transform, KilnExpr step, int lane)
{
    kiln_walk_to(transform, &scan->rows, scan->row, 0);
    return kiln_walk_to(transform, &scan->along, step, lane);
}

/* Has `own` advance the carry by a chunk, and gives each of `lanes`, which may be NULL, its results. */
static void take_chunk(const Scan *scan, const Running *fold, KilnExpr step, KilnGuard guard, KilnLeaf *own,
                       KilnLeaf *lanes)
{
    const KilnMonoid *monoid = &fold->monoid;
    KilnScalar *sums[KILN_ACCESS_BYTES] = {0}, *before = NULL, *others;
    for (int lane = 0; lane < scan->along.width; lane++) {
        KilnTransform transform = {.program = scan->program};
        go_to(scan, &transform, step, lane);
        KilnScalar *inputs = kiln_guarded(
            monoid, guard, kiln_inputs_at(monoid, &transform, kiln_scalar_integer(scan->program, KILN_BOOL, 1)));
        sums[lane] = lane ? kiln_join(monoid, sums[lane - 1], inputs) : inputs;
    }
    KilnScalar *total = sums[scan->along.width - 1];
    for (int distance = 1; distance < scan->members; distance *= 2) {
        total = kiln_join_across(monoid, scan->crew.launch->thread, distance, total, &others);
        before = kiln_choose(monoid, kiln_is_upper(scan->program, scan->crew.launch->thread, distance),
                             before ? kiln_join(monoid, others, before) : others, before ? before : monoid->identity);
    }
    before = before ? kiln_join(monoid, fold->carry, before) : fold->carry;
    assign_all(fold, own, fold->carry, kiln_join(monoid, fold->carry, total));
    for (int lane = 0; lanes && lane < scan->along.width; lane++) {
        kiln_replace_fold(monoid, &lanes[lane], kiln_keep(monoid, own, kiln_join(monoid, before, sums[lane])));
    }
}

static KilnScalar *first_carry(const Scan *scan, const Running *fold)
{
    KilnExpr zero = kiln_expr(scan->program->exprs, 0);
    KilnScalar *initial = at_segment(scan, fold, fold->monoid.initial, zero);
    if (scan->segments == 1)
        return initial;
    KilnExpr previous = kiln_expr_max(kiln_expr_plus(scan->segment, -1), zero);
    return kiln_choose(&fold->monoid, kiln_is_below(scan->program, zero, scan->segment),
                       at_segment(scan, fold, fold->starts, previous), initial);
}

/* Goes through every segment of every row, and stores either the leaf's values or only the totals. */
static void sweep(Scan *scan, const KilnCrew *crew, bool totals_only)
{
    KilnProgram *program = scan->program;
    KilnExpr members = kiln_expr(program->exprs, scan->members), rows = kiln_walk_length(&scan->rows);
    KilnExpr together = kiln_expr(program->exprs, scan->members > 1 ? KILN_WARP : 1),
             count = kiln_expr_times(rows, scan->segments);
    KilnExpr slots = kiln_expr_mul(kiln_expr_ceil_div(kiln_expr_mul(count, members), together), together);
    scan->crew = kiln_crew_for(crew, slots);
    KilnStatement *loop = kiln_share_slots(&scan->crew, slots);
    KilnExpr item = kiln_expr_div(loop->counter, members), member = kiln_expr_mod(loop->counter, members);
    KilnScalar exists = kiln_is_below(program, item, count);
    scan->row = scan->segments > 1 ? kiln_expr_mod(item, rows) : item;
    scan->segment = kiln_expr_min(kiln_expr_div(item, rows), kiln_expr(program->exprs, scan->segments - 1));
    scan->segment = scan->segments > 1 ? scan->segment : kiln_expr(program->exprs, 0);
    exists = kiln_scalar_binary(program, KILN_OP_AND, exists,
                                kiln_walk_to(&(KilnTransform){.program = program}, &scan->rows, scan->row, 0));

    KilnLeaf *starting = kiln_thread_leaf(crew, &loop->blocks[0]), lanes[KILN_ACCESS_BYTES];
    KilnExpr chunks = kiln_expr_ceil_div(kiln_walk_length(&scan->along), kiln_expr_times(members, scan->segments));
    KilnStatement *chunk = kiln_append_loop(program, &loop->blocks[0], chunks);
    KilnExpr step = kiln_expr_add(
        kiln_expr_mul(kiln_expr_add(kiln_expr_mul(scan->segment, chunks), chunk->counter), members), member);
    KilnScalar within =
        kiln_scalar_binary(program, KILN_OP_AND, exists, go_to(scan, &(KilnTransform){.program = program}, step, 0));
    KilnGuard guard = kiln_append_guard(crew, &chunk->blocks[0], within);
    KilnLeaf *own = kiln_thread_leaf(crew, &chunk->blocks[0]), *storing = NULL;
    for (int lane = 0; lane < scan->along.width; lane++)
        lanes[lane] = scan->leaf;
    KILN_EACH(fold, scan->folds) {
        fold->carry = kiln_keep(&fold->monoid, starting, totals_only ? fold->monoid.identity : first_carry(scan, fold));
        take_chunk(scan, fold, step, guard, own, totals_only ? NULL : lanes);
    }
    if (totals_only) {
        KilnScalar leads = kiln_scalar_binary(program, KILN_OP_AND, exists,
                                              kiln_is_below(program, member, kiln_expr(program->exprs, 1)));
        storing = kiln_thread_leaf(crew, kiln_append_if(program, &loop->blocks[0], leads));
        KILN_EACH(fold, scan->folds)
            assign_all(fold, storing, at_segment(scan, fold, fold->totals, scan->segment), fold->carry);
        return;
    }
    storing = kiln_thread_leaf(crew, kiln_append_if(program, &chunk->blocks[0], within));
    storing->lanes = scan->along.width;
    for (int lane = 0; lane < scan->along.width; lane++) {
        KilnTransform transform = {.program = program};
        go_to(scan, &transform, step, lane);
        kiln_transform_stores(&transform, &lanes[lane], storing);
        kiln_transform_release(&transform);
    }
}

/* Gives the folds their places for totals and starts, and returns the leaf that computes the second from the first. */
static KilnLeaf prefix_of_totals(Scan *scan)
{
    KilnProgram *program = scan->program;
    KilnLeaf leaf = {.axes = scan->leaf.axes, .sequential = scan->leaf.sequential};
    KilnExpr segments = kiln_expr(program->exprs, scan->segments), index = kiln_expr(program->exprs, 0),
             rows = kiln_walk_length(&scan->rows);
    for (int i = 0; i < scan->rows.count; i++)
        index = kiln_expr_add(kiln_expr_mul(index, kiln_extent(scan->rows.variables[i])), scan->rows.variables[i]);
    index = scan->members > 1 ? kiln_expr_add(kiln_expr_mul(index, segments), scan->axis)
                              : kiln_expr_add(kiln_expr_mul(scan->axis, rows), index);
    KILN_EACH(fold, scan->folds) {
        int width = fold->monoid.width;
        fold->totals = KILN_ARRAY(program->arena, KilnScalar, 2 * width);
        fold->starts = fold->totals + width;
        for (int i = 0; i < 2 * width; i++) {
            KilnElement element = fold->monoid.identity[i % width]->element;
            fold->totals[i] = kiln_scalar_place(
                program, kiln_buffer(program, element, kiln_expr_mul(rows, segments), KILN_IN_WORKSPACE), index);
        }
        KilnScalarNode model = *fold->monoid.model;
        model.flags = KILN_RUNNING;
        KilnScalar running = kiln_fold_like(program, &model, model.over, fold->monoid.initial, fold->totals);
        for (int i = 0; i < width; i++)
            kiln_assign(program, &leaf, fold->starts[i], kiln_scalar_component(program, running, i));
    }
    kiln_restrict_axis(program, &leaf, kiln_bit_of_variable(scan->axis), kiln_expr(program->exprs, 0), segments);
    return leaf;
}

static void choose_shape(Scan *scan, const KilnCrew *crew, const KilnSurvey *survey, bool contiguous)
{
    KilnExpr extent = kiln_extent(scan->axis);
    double rows = kiln_likely(kiln_walk_length(&scan->rows)), length = kiln_likely(extent);
    bool regroups = kiln_crew_size(crew) > 1 && length >= MIN_SHARED_LENGTH;
    KILN_EACH(fold, scan->folds)
        regroups &= kiln_may_regroup(fold->monoid.fold, extent);
    if (!regroups)
        return;
    if (contiguous || rows < KILN_WARP) {
        scan->along.width = kiln_access_width(&scan->leaf, survey, scan->axis, extent);
        scan->members = kiln_power_of_two(length / scan->along.width, 1, KILN_WARP);
    }
    if (rows < KILN_MULTIPROCESSORS)
        length = fmax(length, fmin((double)extent->range.high, KILN_ANY_LENGTH));
    double segments = fmin(KILN_GRID_THREADS / (rows * scan->members),
                           length / (scan->members * scan->along.width * MIN_SEGMENT_CHUNKS));
    if (!crew->launch && segments >= 4)
        scan->segments = kiln_power_of_two(segments, 1, MAX_SEGMENTS);
}

void kiln_spread_prefix(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    KilnExpr contiguous = kiln_contiguous_axis(&leaf, survey, leaf.axes);
    Scan scan = {crew->program,
                 leaf,
                 .axis = leaf.axes->variables[__builtin_ctzll(leaf.sequential)],
                 .rows = kiln_walk(leaf.axes, ~leaf.sequential, contiguous),
                 .along = kiln_walk(leaf.axes, leaf.sequential, NULL),
                 .members = 1,
                 .segments = 1};
    KILN_EACH(x, survey->scalars)
        if ((*x)->kind == KILN_SCALAR_FOLD)
            KILN_PUSH(crew->program->arena, &scan.folds, (Running){.monoid = kiln_monoid_of(crew->program, *x)});
    choose_shape(&scan, crew, survey, contiguous == scan.axis);
    if (scan.segments > 1) {
        KilnLeaf starts = prefix_of_totals(&scan);
        sweep(&scan, crew, true);
        kiln_spread_leaf(crew, starts);
    }
    sweep(&scan, crew, false);
}
