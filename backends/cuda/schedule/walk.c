/* From the number of a thread's step to a point of some axes. */
#include "backends/cuda/schedule/steps.h"

KilnWalk kiln_walk(const KilnAxes *axes, uint64_t mask, KilnExpr last)
{
    KilnWalk walk = {.width = 1, .pool = axes->points->pool};
    for (int i = 0; i < axes->count; i++)
        if (axes->variables[i]->axes & mask && axes->variables[i] != last)
            walk.variables[walk.count++] = axes->variables[i];
    if (last && last->axes & mask)
        walk.variables[walk.count++] = last;
    return walk;
}

static KilnExpr steps_along(const KilnWalk *walk, int i)
{
    return kiln_expr_div(kiln_extent(walk->variables[i]),
                         kiln_expr(walk->pool, i + 1 == walk->count ? walk->width : 1));
}

/* The last tile is counted through as if it were whole, since dividing by a constant is so much cheaper. */
static KilnExpr span_along(const KilnWalk *walk, int i)
{
    KilnExpr steps = steps_along(walk, i);
    return steps->has_variables ? kiln_expr(walk->pool, steps->range.high) : steps;
}

KilnExpr kiln_walk_length(const KilnWalk *walk)
{
    KilnExpr length = kiln_expr(walk->pool, 1);
    for (int i = 0; i < walk->count; i++)
        length = kiln_expr_mul(length, span_along(walk, i));
    return length;
}

KilnScalar kiln_walk_to(KilnTransform *transform, const KilnWalk *walk, KilnExpr step, int lane)
{
    KilnProgram *program = transform->program;
    KilnScalar exists = kiln_is_below(program, step, kiln_walk_length(walk));
    if (!kiln_scalar_is(exists, 1))
        step = kiln_expr_min(step, kiln_expr_max(kiln_expr_plus(kiln_walk_length(walk), -1), kiln_expr(walk->pool, 0)));
    for (int i = walk->count - 1; i >= 0; i--) {
        KilnExpr span = span_along(walk, i), steps = steps_along(walk, i), index = i ? kiln_expr_mod(step, span) : step;
        step = kiln_expr_div(step, span);
        if (steps != span) {
            exists = kiln_scalar_binary(program, KILN_OP_AND, exists, kiln_is_below(program, index, steps));
            index = kiln_expr_min(index, kiln_expr_plus(steps, -1));
        }
        kiln_replace_axis(transform, walk->variables[i],
                          i + 1 == walk->count ? kiln_expr_plus(kiln_expr_times(index, walk->width), lane) : index);
    }
    return exists;
}

KilnBlock *kiln_loop_through(KilnTransform *transform, const KilnWalk *walk, KilnBlock *block)
{
    for (int i = 0; i < walk->count; i++) {
        KilnStatement *loop = kiln_append_loop(transform->program, block, kiln_extent(walk->variables[i]));
        kiln_replace_axis(transform, walk->variables[i], loop->counter);
        block = &loop->blocks[0];
    }
    return block;
}
