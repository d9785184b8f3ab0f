#include "compiler/report/members.h"

#include "passes/kernel/fuse.h"

typedef struct Lister {
    const KilnProgram *program;
    KilnTable origins, seen;
    KilnMembers members;
} Lister;

static void add_member(Lister *lister, const KilnNode *node)
{
    void **seen = kiln_table_slot_of(&lister->seen, node);
    if (*seen || node->op == KILN_OP_CONSTANT)
        return;
    *seen = (void *)node;
    /* Other kernels fill what an op overwrites, and compute the other parts of a stored concatenation. */
    int first = 0, filled = kiln_overwritten_operands(node, &first);
    if (node->op == KILN_OP_CONCAT && lister->program->stored[node->results[0]->id])
        filled = node->operand_count;
    for (int i = 0; i < node->operand_count; i++) {
        const KilnValue *operand = node->operands[i];
        bool is_recomputed = i >= first + filled && !lister->program->stored[operand->id];
        if (is_recomputed || (operand->node && kiln_table_get(&lister->origins, operand->node)))
            add_member(lister, operand->node);
    }
    KILN_PUSH(lister->seen.arena, &lister->members, node);
}

static void add_members_of_leaf(Lister *lister, const KilnStatement *leaf)
{
    KilnMembers origins = {0};
    for (int i = 0; i <= leaf->merged.count; i++) {
        const KilnNode *origin = i < leaf->merged.count ? leaf->merged.items[i] : leaf->origin;
        /* A leaf that is put down to control flow or a library only moves its values. */
        if (!origin || kiln_has_trait(origin, KILN_CONTROL) || origin->op == KILN_OP_LIBRARY)
            continue;
        *kiln_table_slot_of(&lister->origins, origin) = (void *)origin;
        KILN_PUSH(lister->origins.arena, &origins, origin);
    }
    KILN_EACH(origin, origins)
        add_member(lister, *origin);
}

KilnMembers kiln_list_members(KilnArena *arena, const KilnProgram *program, const KilnKernel *kernel)
{
    const KilnStatement *statement = &kernel->fused;
    Lister lister = {program, .origins.arena = arena, .seen.arena = arena};
    bool only_groups = statement->kind == KILN_LAUNCH || statement->kind == KILN_ALONE ||
                       (statement->kind == KILN_LOOP && !statement->carried.count);
    if (statement->kind == KILN_LEAF && !statement->leaf.copy_reason)
        add_members_of_leaf(&lister, statement);
    else if (statement->kind != KILN_LEAF && statement->origin && !only_groups)
        KILN_PUSH(arena, &lister.members, statement->origin);
    return lister.members;
}
