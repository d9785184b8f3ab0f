/* A block computes a square tile of a product. It brings slices of both factors into shared memory, and each thread
 * keeps a small square of sums in registers. The factors are any expressions, so a convolution is such a product too,
 * with its windows and padding in their indices. */
#include <math.h>

#include "backends/cuda/schedule/product.h"

enum {
    SIDE = 16, /* Of the block, in threads. */
    SLICE = 16,
    MAX_SQUARE = 4,
    MIN_SIDE = 12,
    MIN_DEPTH = 8,
    MIN_PRODUCTS = 1 << 16,
    MIN_PART_DEPTH = 256,
    MAX_PARTS = 64,
    MAX_PLAIN_DEPTH = 4096, /* Beyond this each slice is summed by itself, so that rounding errors grow more slowly. */
    MAX_EPILOGUE = 120,     /* It is written out for each sum of a thread. */
};

typedef struct Tiler {
    KilnProgram *program;
    KilnProduct product;
    int square, tile, parts;
    KilnCrew crew;
    KilnExpr batch, first_row, first_column, part;
    KilnScalar sums[MAX_SQUARE][MAX_SQUARE];
} Tiler;

static KilnExpr number(const Tiler *t, int64_t value)
{
    return kiln_expr(t->program->exprs, value);
}

static int64_t pitch_of(const Tiler *t)
{
    return t->tile + MAX_SQUARE;
}

static bool runs_in_depth(const Tiler *t, KilnScalar factor, const KilnWalk *lines)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, factor);
    KilnLeaf bare = {.axes = kiln_axes(t->program, false, 0, NULL)};
    const KilnWalk *depth = &t->product.depth;
    bool deep = kiln_traffic_along(&bare, &survey, depth->variables[depth->count - 1]) >
                kiln_traffic_along(&bare, &survey, lines->variables[lines->count - 1]);
    kiln_arena_release(&arena);
    return deep;
}

/* Has `leaf` copy a slice of a factor, by depth and then by line. Past the end of the sum it is `nothing`. */
static KilnFlatBuffer *stage_slice(const Tiler *t, KilnLeaf *leaf, KilnScalar factor, const KilnWalk *lines,
                                   KilnExpr first_line, KilnExpr first_depth, KilnScalar nothing)
{
    KilnFlatBuffer *slice = kiln_shared_buffer(&t->crew, factor->element, SLICE * pitch_of(t));
    bool deep = runs_in_depth(t, factor, lines);
    KilnExpr run = number(t, deep ? SLICE : t->tile), fast = kiln_expr_mod(t->crew.launch->thread, run);
    for (int i = 0; i < t->square; i++) {
        KilnExpr slow =
            kiln_expr_plus(kiln_expr_div(t->crew.launch->thread, run), (int64_t)i * SIDE * SIDE / run->constant);
        KilnExpr depth = deep ? fast : slow, line = deep ? slow : fast;
        KilnTransform transform = {.program = t->program};
        kiln_walk_to(&transform, &t->product.batches, t->batch, 0);
        kiln_walk_to(&transform, lines, kiln_expr_add(first_line, line), 0);
        KilnScalar exists = kiln_walk_to(&transform, &t->product.depth, kiln_expr_add(first_depth, depth), 0);
        kiln_add_store(t->program, leaf, slice, kiln_expr_add(kiln_expr_times(depth, pitch_of(t)), line),
                       kiln_scalar_select(t->program, exists, kiln_transform(&transform, factor), nothing));
        kiln_transform_release(&transform);
    }
    return slice;
}

static KilnExpr own_row(const Tiler *t, int i)
{
    return kiln_expr_plus(kiln_expr_times(kiln_expr_div(t->crew.launch->thread, number(t, SIDE)), t->square), i);
}

static KilnExpr own_column(const Tiler *t, int j)
{
    return kiln_expr_plus(kiln_expr_times(kiln_expr_mod(t->crew.launch->thread, number(t, SIDE)), t->square), j);
}

static void sum_slices(Tiler *t)
{
    KilnProgram *program = t->program;
    const KilnProduct *p = &t->product;
    KilnScalar identity = kiln_scalar_identity(program, KILN_OP_ADD, p->fold->element);
    KilnLeaf *starting = kiln_thread_leaf(&t->crew, t->crew.block);
    KilnExpr slices = kiln_expr_ceil_div(kiln_walk_length(&p->depth), number(t, (int64_t)SLICE * t->parts));
    KilnStatement *loop = kiln_append_loop(program, t->crew.block, slices);
    KilnExpr first = kiln_expr_times(kiln_expr_add(kiln_expr_mul(t->part, slices), loop->counter), SLICE);
    KilnLeaf *staging = kiln_thread_leaf(&t->crew, &loop->blocks[0]);
    /* The identity is -0, and so is its product with +0. */
    KilnFlatBuffer *left = stage_slice(t, staging, p->left, &p->rows, t->first_row, first, identity);
    KilnFlatBuffer *right = stage_slice(t, staging, p->right, &p->columns, t->first_column, first,
                                        kiln_scalar_integer(program, p->fold->element, 0));
    kiln_append_barrier(&t->crew, &loop->blocks[0]);
    KilnLeaf *summing = kiln_thread_leaf(&t->crew, &loop->blocks[0]);
    kiln_append_barrier(&t->crew, &loop->blocks[0]);

    const KilnAxes *over = kiln_axes(program, true, 1, (KilnExpr[]){number(t, SLICE)});
    KilnExpr depth = kiln_expr_times(over->variables[0], pitch_of(t));
    bool restarts = p->fold->element == KILN_F32 && slices->range.high > MAX_PLAIN_DEPTH / SLICE;
    for (int i = 0; i < t->square; i++) {
        for (int j = 0; j < t->square; j++) {
            KilnScalar sum = t->sums[i][j] = kiln_register(program, p->fold->element);
            KilnScalar term = kiln_scalar_binary(
                program, KILN_OP_MUL, kiln_scalar_place(program, left, kiln_expr_add(depth, own_row(t, i))),
                kiln_scalar_place(program, right, kiln_expr_add(depth, own_column(t, j))));
            KilnScalar next = kiln_scalar_component(
                program, kiln_fold_like(program, p->fold, over, restarts ? &identity : &sum, &term), 0);
            kiln_assign(program, starting, sum, identity);
            kiln_assign(program, summing, sum, restarts ? kiln_scalar_binary(program, KILN_OP_ADD, sum, next) : next);
        }
    }
}

/* A thread's columns are stored together where they exist together. */
static void store_sums(const Tiler *t, const KilnLeaf *leaf)
{
    KilnProgram *program = t->program;
    KilnMonoid monoid = kiln_monoid_of(program, t->product.fold);
    KilnWalk columns = t->product.columns;
    columns.width =
        kiln_index_alignment(kiln_extent(columns.variables[columns.count - 1])) >= t->square ? t->square : 1;
    KilnLeaf *storing = NULL;
    for (int i = 0; i < t->square; i++) {
        for (int j = 0; j < t->square; j++) {
            KilnLeaf own = *leaf;
            kiln_replace_fold(&monoid, &own, kiln_join(&monoid, monoid.initial, &t->sums[i][j]));
            KilnTransform transform = {.program = program};
            KilnExpr column = kiln_expr_div(kiln_expr_add(t->first_column, own_column(t, j)), number(t, columns.width));
            kiln_walk_to(&transform, &t->product.batches, t->batch, 0);
            KilnScalar exists =
                kiln_walk_to(&transform, &t->product.rows, kiln_expr_add(t->first_row, own_row(t, i)), 0);
            exists = kiln_scalar_binary(program, KILN_OP_AND, exists,
                                        kiln_walk_to(&transform, &columns, column, j % columns.width));
            if (j % columns.width == 0)
                storing = kiln_thread_leaf(&t->crew, kiln_append_if(program, t->crew.block, exists));
            kiln_transform_stores(&transform, &own, storing);
            kiln_transform_release(&transform);
        }
    }
}

static void launch_tiles(Tiler *t, const KilnCrew *host)
{
    KilnExpr tile = number(t, t->tile), parts = number(t, t->parts);
    KilnExpr down = kiln_expr_ceil_div(kiln_walk_length(&t->product.rows), tile),
             across = kiln_expr_ceil_div(kiln_walk_length(&t->product.columns), tile);
    KilnExpr blocks =
        kiln_expr_mul(kiln_expr_mul(kiln_walk_length(&t->product.batches), parts), kiln_expr_mul(down, across));
    t->crew = kiln_launch_blocks(host, blocks, SIDE * SIDE);
    KilnExpr strip = kiln_expr_div(t->crew.launch->counter, across), matrix = kiln_expr_div(strip, down);
    t->first_column = kiln_expr_mul(kiln_expr_mod(t->crew.launch->counter, across), tile);
    t->first_row = kiln_expr_mul(kiln_expr_mod(strip, down), tile);
    t->part = kiln_expr_mod(matrix, parts);
    t->batch = kiln_expr_div(matrix, parts);
    sum_slices(t);
}

/* The tiles' sums go through memory, and the leaf adds up their parts. */
static void store_parts(Tiler *t, const KilnCrew *host, KilnLeaf leaf)
{
    KilnProgram *program = t->program;
    KilnMonoid monoid = kiln_monoid_of(program, t->product.fold);
    KilnExpr parts = number(t, t->parts), points = leaf.axes->points, point = kiln_point_number(leaf.axes), part;
    KilnFlatBuffer *buffer =
        kiln_buffer(program, monoid.fold->element, kiln_expr_mul(parts, points), KILN_IN_WORKSPACE);
    KilnLeaf partial = {.axes = leaf.axes};
    t->product.fold = kiln_fold_like(program, monoid.fold, monoid.fold->over, monoid.identity, monoid.inputs);
    kiln_add_store(program, &partial, buffer, kiln_expr_add(kiln_expr_mul(t->part, points), point),
                   kiln_scalar_component(program, t->product.fold, 0));
    store_sums(t, &partial);
    const KilnAxes *over = kiln_axes_of_shape(program, true, 1, &parts, &part);
    KilnScalar each = kiln_scalar_place(program, buffer, kiln_expr_add(kiln_expr_mul(part, points), point));
    kiln_replace_fold(&monoid, &leaf, kiln_fold_over(&monoid, over, monoid.initial, &each));
    kiln_spread_leaf(host, leaf);
}

bool kiln_tile_dot(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey)
{
    Tiler t = {.program = host->program};
    if (!kiln_find_product(&leaf, survey, &t.product))
        return false;
    double rows = kiln_likely(kiln_walk_length(&t.product.rows)),
           columns = kiln_likely(kiln_walk_length(&t.product.columns));
    double points = kiln_likely(leaf.axes->points), depth = kiln_likely(t.product.fold->over->points);
    if (fmin(rows, columns) < MIN_SIDE || depth < MIN_DEPTH || points * depth < MIN_PRODUCTS)
        return false;
    const double largest = SIDE * MAX_SQUARE;
    t.square = fmin(rows, columns) > largest / 2 && points >= largest * largest * KILN_MULTIPROCESSORS ? MAX_SQUARE
                                                                                                       : MAX_SQUARE / 2;
    t.tile = SIDE * t.square;
    t.parts = kiln_power_of_two(
        fmin(KILN_MULTIPROCESSORS * (double)(t.tile * t.tile) / points, depth / (2 * MIN_PART_DEPTH)), 1, MAX_PARTS);
    launch_tiles(&t, host);
    if (t.parts > 1 || survey->scalars.count > MAX_EPILOGUE)
        store_parts(&t, host, leaf);
    else
        store_sums(&t, &leaf);
    return true;
}
