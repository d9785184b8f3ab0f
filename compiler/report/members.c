#include "compiler/report/members.h"

#include "passes/kernel/fuse.h"

typedef struct Lister {
    const KilnProgram *program;
    KilnTable seen;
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
    for (int i = first + filled; i < node->operand_count; i++)
        if (!lister->program->stored[node->operands[i]->id])
            add_member(lister, node->operands[i]->node);
    KILN_PUSH(lister->seen.arena, &lister->members, node);
}

/* A leaf that is put down to control flow only moves its values. */
static void add_origin(Lister *lister, const KilnNode *origin)
{
    if (origin && !kiln_has_trait(origin, KILN_CONTROL) && origin->op != KILN_OP_LIBRARY)
        add_member(lister, origin);
}

KilnMembers kiln_list_members(KilnArena *arena, const KilnProgram *program, const KilnKernel *kernel)
{
    const KilnStatement *statement = &kernel->fused;
    Lister lister = {program, .seen.arena = arena};
    if (statement->kind != KILN_LEAF) {
        bool only_groups =
            statement->kind == KILN_LAUNCH || (statement->kind == KILN_LOOP && !statement->carried.count);
        if (statement->origin && !only_groups)
            KILN_PUSH(arena, &lister.members, statement->origin);
    } else if (!statement->leaf.copy_reason) {
        KILN_EACH(origin, statement->merged)
            add_origin(&lister, *origin);
        add_origin(&lister, statement->origin);
    }
    return lister.members;
}
