/* Puts a group's members in a loop over tiles, and shrinks the buffers that only they use. */
#include "passes/kernel/group.h"
#include "passes/kernel/stages.h"
#include "passes/kernel/transform.h"
#include "passes/kernel/tuning.h"

typedef struct Shrinker {
    const KilnGroup *group;
    KilnExpr variable, start;
} Shrinker;

static bool is_internal(const KilnGroup *group, const KilnShare *share)
{
    return share->written && kiln_is_confined(share, group->users);
}

/* Moves a use of an internal buffer to where it lies once the buffer holds only one tile. */
static KilnScalar shrink_use(void *context, KilnScalar x)
{
    const Shrinker *shrinker = context;
    const KilnShare *share = kiln_share_of(&shrinker->group->partition, x->buffer);
    if (!share || !is_internal(shrinker->group, share))
        return x;
    KilnExpr rest, stride = kiln_expr_factor(x->index, kiln_expr_atom(shrinker->variable), &rest);
    KilnExpr period = kiln_expr_mul(stride, shrinker->group->partition.extent);
    KilnExpr outer = kiln_expr_mul(kiln_expr_div(rest, period), stride), inner = kiln_expr_mod(rest, period);
    KilnExpr row = kiln_expr_sub(shrinker->variable, shrinker->start);
    int64_t tile = shrinker->group->tile;
    KilnExpr index =
        shrinker->group->across_rows
            ? kiln_expr_add(kiln_expr_times(kiln_expr_add(outer, inner), tile), row)
            : kiln_expr_add(kiln_expr_times(outer, tile), kiln_expr_add(kiln_expr_mul(row, stride), inner));
    return kiln_moved_place(shrinker->group->program, x, x->buffer, index);
}

/* Each tile adds to a sum of its own from zero, and those are added up in order after the loop. */
static void sum_privately(KilnProgram *program, const KilnMember *member, KilnStatement *loop, KilnBlock *after,
                          KilnExpr start, KilnExpr length)
{
    KilnLeaf *leaf = &member->statement->leaf;
    KilnLeaf *zeroing = &kiln_append_leaf(program, &loop->blocks[0], leaf->axes)->leaf;
    KilnLeaf *total = &kiln_append_leaf(program, after, leaf->axes)->leaf;
    KilnExpr tiles = kiln_extent(loop->counter);
    const KilnAxes *over = kiln_axes(program, true, 1, &tiles);
    KilnExpr point = kiln_point_number(leaf->axes), points = kiln_bounding_count(leaf->axes->points);
    KILN_EACH(store, leaf->stores) {
        KilnScalar fold = kiln_added_fold(store);
        KilnFlatBuffer *sums = kiln_buffer(program, fold->element, kiln_expr_mul(tiles, points), KILN_IN_WORKSPACE);
        KilnScalar own = kiln_scalar_place(program, sums, kiln_expr_add(kiln_expr_mul(loop->counter, points), point));
        KilnScalar each =
            kiln_scalar_place(program, sums, kiln_expr_add(kiln_expr_mul(over->variables[0], points), point));
        kiln_add_store(program, zeroing, sums, own->index, fold->operands[0]);
        kiln_add_store(program, total, store->target->buffer, store->target->index,
                       kiln_scalar_component(program, kiln_fold_like(program, fold, over, &store->target, &each), 0));
        KilnScalar part = kiln_part_of_fold(program, fold, member->axis, start, length);
        *store = (KilnStore){own, kiln_scalar_binary(program, KILN_OP_ADD, own, part), NULL};
    }
}

KilnStatement *kiln_loop_over_tiles(const KilnGroup *group, KilnBlock *block)
{
    KilnProgram *program = group->program;
    KilnExpr extent = group->partition.extent, tile = kiln_expr(program->exprs, group->tile);
    KilnStatement *loop = kiln_append_loop(program, block, kiln_expr_ceil_div(extent, tile));
    loop->work = group->work;
    loop->parallel_depth = !group->threaded && loop->work->range.high >= KILN_THREADED_WORK;
    loop->origin = group->members.items[group->members.count - 1]->origin;
    KilnExpr start = kiln_expr_mul(loop->counter, tile);
    KilnExpr length = group->tile == 1 ? tile : kiln_expr_min(tile, kiln_expr_sub(extent, start));
    KILN_EACH(member, group->partition.leaves) {
        KilnLeaf *leaf = &member->statement->leaf;
        Shrinker shrinker = {group, member->variable, start};
        kiln_move_places(program, member->statement, shrink_use, &shrinker);
        if (!(member->variable->axes & leaf->axes->mask)) {
            sum_privately(program, member, loop, block, start, length);
            continue;
        }
        kiln_restrict_axis(program, leaf, member->axis, start, length);
        if (group->across_rows)
            kiln_unroll_around(program, leaf, member->axis);
    }
    KILN_EACH(share, group->partition.shares) {
        if (!is_internal(group, share))
            continue;
        KilnExpr periods = kiln_expr_div(share->buffer->count, kiln_expr_mul(share->stride, extent));
        share->buffer->count = kiln_expr_times(kiln_expr_mul(periods, share->stride), group->tile);
    }
    KILN_EACH(member, group->members)
        KILN_PUSH(program->arena, &loop->blocks[0], *member);
    return loop;
}
