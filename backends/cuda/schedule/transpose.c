/* Where a leaf reads along one axis and writes along another, a block reads a square tile into shared memory the first
 * way, and computes from it the second way. */
#include "backends/cuda/schedule/steps.h"

enum {
    TILE = 32,
    PITCH = TILE + 1, /* A column then lies in 32 different banks. */
    MIN_SIDE = 16,
    MIN_POINTS = 4096,
    MAX_TILES = 4,
};

typedef struct Stager {
    const KilnCrew *crew;
    KilnExpr read, written; /* The two axes. */
    KilnExpr read_start, written_start;
    KilnLeaf reading;
} Stager;

static bool runs_along(KilnScalar place, KilnExpr variable)
{
    KilnExpr stride = place->kind == KILN_SCALAR_LOAD ? kiln_stride(place->index, variable) : NULL;
    return stride && (kiln_expr_is(stride, 1) || kiln_expr_is(stride, -1));
}

/* The long axis that a place runs along, or NULL. */
static KilnExpr long_axis_of(KilnScalar place, const KilnAxes *axes)
{
    for (int i = axes->count - 1; i >= 0; i--)
        if (runs_along(place, axes->variables[i]) && kiln_likely(kiln_extent(axes->variables[i])) >= MIN_SIDE)
            return axes->variables[i];
    return NULL;
}

static bool lies_across(KilnScalar x, KilnExpr written)
{
    return x->kind == KILN_SCALAR_LOAD && !x->operand_count && x->axes & written->axes && !runs_along(x, written);
}

static KilnScalar stage(void *context, KilnScalar x)
{
    Stager *stager = context;
    if (!lies_across(x, stager->written) || !runs_along(x, stager->read) || stager->reading.stores.count == MAX_TILES)
        return x;
    KilnExpr row = kiln_expr_sub(stager->written, stager->written_start),
             column = kiln_expr_sub(stager->read, stager->read_start);
    KilnScalar place =
        kiln_scalar_place(stager->crew->program, kiln_shared_buffer(stager->crew, x->element, (int64_t)TILE * PITCH),
                          kiln_expr_add(kiln_expr_times(row, PITCH), column));
    kiln_assign(stager->crew->program, &stager->reading, place, x);
    return place;
}

/* Covers a tile with `fast` along the threads of a warp. */
static void cover_tile(const Stager *stager, KilnLeaf leaf, const KilnWalk *rest, KilnExpr position, KilnExpr fast)
{
    const KilnCrew *crew = stager->crew;
    KilnProgram *program = crew->program;
    KilnExpr tile = kiln_expr(program->exprs, TILE);
    KilnStatement *loop = kiln_share_slots(crew, kiln_expr_mul(tile, tile));
    KilnExpr lane = kiln_expr_mod(crew->launch->thread, tile), line = kiln_expr_div(loop->counter, tile);
    KilnExpr read = kiln_expr_add(stager->read_start, fast == stager->read ? lane : line);
    KilnExpr written = kiln_expr_add(stager->written_start, fast == stager->read ? line : lane);
    KilnScalar exists =
        kiln_scalar_binary(program, KILN_OP_AND, kiln_is_below(program, read, kiln_extent(stager->read)),
                           kiln_is_below(program, written, kiln_extent(stager->written)));
    KilnTransform transform = {.program = program};
    kiln_walk_to(&transform, rest, position, 0);
    kiln_replace_axis(&transform, stager->read, read);
    kiln_replace_axis(&transform, stager->written, written);
    kiln_transform_stores(&transform, &leaf, kiln_thread_leaf(crew, kiln_append_if(program, &loop->blocks[0], exists)));
    kiln_transform_release(&transform);
}

bool kiln_tile_transpose(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey)
{
    KilnProgram *program = host->program;
    Stager stager = {.written = long_axis_of(leaf.stores.items[0].target, leaf.axes)};
    if (!stager.written || kiln_is_guarded(&leaf) || kiln_likely(leaf.axes->points) < MIN_POINTS)
        return false;
    KILN_EACH(x, survey->scalars)
        if (!stager.read && lies_across(*x, stager.written))
            stager.read = long_axis_of(*x, leaf.axes);
    if (!stager.read)
        return false;

    KilnWalk rest = kiln_walk(leaf.axes, ~(stager.read->axes | stager.written->axes), NULL);
    KilnExpr tile = kiln_expr(program->exprs, TILE);
    KilnExpr across = kiln_expr_ceil_div(kiln_extent(stager.written), tile),
             down = kiln_expr_ceil_div(kiln_extent(stager.read), tile);
    KilnCrew crew = kiln_launch_blocks(host, kiln_expr_mul(kiln_walk_length(&rest), kiln_expr_mul(across, down)),
                                       KILN_USUAL_THREADS);
    KilnExpr strip = kiln_expr_div(crew.launch->counter, across), position = kiln_expr_div(strip, down);
    stager.crew = &crew;
    stager.written_start = kiln_expr_mul(kiln_expr_mod(crew.launch->counter, across), tile);
    stager.read_start = kiln_expr_mul(kiln_expr_mod(strip, down), tile);
    kiln_transform_leaf(&(KilnTransform){.program = program, .hook = stage, .context = &stager}, &leaf);
    cover_tile(&stager, stager.reading, &rest, position, stager.read);
    kiln_append_barrier(&crew, crew.block);
    cover_tile(&stager, leaf, &rest, position, stager.written);
    return true;
}
