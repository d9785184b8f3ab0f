/* Finds the statements that can join a group, and moves the others out of its way. */
#include "passes/kernel/group.h"

enum {
    MAX_SKIPPED = 24, /* Statements that a group may step over. */
    MAX_MEMBERS = 96,
};

const KilnAxes *kiln_leading_axes(const KilnStatement *statement)
{
    const KilnAxes *best = statement->leaf.axes;
    for (int i = 0; i < statement->block_count; i++) {
        KILN_EACH(inner, statement->blocks[i]) {
            const KilnAxes *axes = kiln_leading_axes(*inner);
            if (axes && (!best || kiln_estimate(axes->points) > kiln_estimate(best->points)))
                best = axes;
        }
    }
    return best;
}

static bool join(KilnGroup *group, KilnStatement *statement, int axis)
{
    return (!group->admits || group->admits(group, statement)) &&
           kiln_join_partition(&group->partition, statement, axis, group->users);
}

void kiln_gather_group(KilnGroup *group, KilnStatement *const *statements, int count, int axis)
{
    KilnArena *arena = group->partition.table.arena = &group->arena;
    if (group->partition.extent->has_variables)
        return;
    KilnFootprint members = {.uses.arena = arena}, after = {.uses.arena = arena};
    int before_count = 0, after_count = 0;
    for (int i = 0; i < count && i < group->length + MAX_SKIPPED && group->members.count < MAX_MEMBERS; i++) {
        KilnFootprint own = {.uses.arena = arena};
        kiln_extend_footprint(&own, statements[i]);
        bool held_back = kiln_conflict(&own, &after);
        if (!held_back && join(group, statements[i], i ? 0 : axis)) {
            KILN_PUSH(arena, &group->members, statements[i]);
            kiln_extend_footprint(&members, statements[i]);
            group->has_loop |= statements[i]->carried.count > 0;
            group->length = i + 1;
            before_count = group->before.count;
            after_count = group->after.count;
        } else if (i == 0) {
            break;
        } else if (held_back || kiln_conflict(&own, &members)) {
            KILN_PUSH(arena, &group->after, statements[i]);
            kiln_extend_footprint(&after, statements[i]);
        } else {
            KILN_PUSH(arena, &group->before, statements[i]);
        }
    }
    group->before.count = before_count;
    group->after.count = after_count;
}

void kiln_gather_earlier(KilnGroup *group, KilnBlock *block)
{
    KilnFootprint staying = {.uses.arena = &group->arena};
    for (int i = block->count - 1, skipped = 0; i >= 0 && skipped < MAX_SKIPPED; i--) {
        KilnStatement *statement = block->items[i];
        KilnFootprint own = {.uses.arena = &group->arena};
        kiln_extend_footprint(&own, statement);
        if (statement->kind != KILN_LEAF || kiln_conflict(&own, &staying) || !join(group, statement, 0)) {
            kiln_extend_footprint(&staying, statement);
            skipped++;
            continue;
        }
        kiln_remove_statement(block, i);
        KILN_PUSH(&group->arena, &group->members, statement);
        for (int j = group->members.count - 1; j >= 0; j--)
            group->members.items[j] = j ? group->members.items[j - 1] : statement;
    }
}

int kiln_put_back_later(const KilnGroup *group, KilnStatement **statements)
{
    int taken = group->length - group->after.count;
    for (int i = 0; i < group->after.count; i++)
        statements[taken + i] = group->after.items[i];
    return taken;
}
