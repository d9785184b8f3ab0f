/* Orders the stretches so that lanes that have parted meet again early: a stretch comes after all that lead to it, and
 * what follows a loop comes after the whole loop. Results do not depend on this order, but speed does. */
#include "ptx/decoder.h"

#include <stdlib.h>

#define NONE UINT32_MAX
enum { MOST_HOPS = 8 };

typedef struct Node {
    uint32_t rank; /* In reverse postorder, or NONE if nothing leads here. */
    uint32_t visited_targets, last_search;
    uint32_t loop; /* The head of the innermost loop around it, or NONE. */
    uint32_t first_member, next_member, position;
    LIST(uint32_t) sources;
} Node;

typedef LIST(uint32_t) Indices;

static uint32_t *targets_of(const Kernel *kernel, uint32_t stretch)
{
    return kernel->targets.items + kernel->stretches.items[stretch].first_target;
}

static void skip_empty_stretches(Kernel *kernel)
{
    for (uint32_t *target = kernel->targets.items; target < kernel->targets.items + kernel->targets.count; target++)
        for (int hop = 0; hop < MOST_HOPS; hop++) {
            const Stretch *stretch = &kernel->stretches.items[*target];
            if (stretch->ending == END_JUMP && !stretch->step_count)
                *target = *targets_of(kernel, *target);
        }
}

static Indices find_postorder(const Kernel *kernel, Node *nodes)
{
    Indices postorder = {0}, path = {0};
    APPEND(path, 0);
    while (path.count) {
        uint32_t last = LAST(path);
        if (nodes[last].visited_targets == kernel->stretches.items[last].target_count) {
            APPEND(postorder, last);
            nodes[last].rank = NONE - (uint32_t)postorder.count;
            path.count--;
            continue;
        }
        uint32_t target = targets_of(kernel, last)[nodes[last].visited_targets++];
        if (!nodes[target].sources.count)
            APPEND(path, target);
        APPEND(nodes[target].sources, last);
    }
    free(path.items);
    return postorder;
}

/* Whatever comes after a head and leads back to it is in its loop. */
static void claim_members(Node *nodes, uint32_t head)
{
    Indices pending = {0};
    for (APPEND(pending, head); pending.count;) {
        const Node *member = &nodes[pending.items[--pending.count]];
        for (size_t index = 0; index < member->sources.count; index++) {
            Node *source = &nodes[member->sources.items[index]];
            if (source->rank <= nodes[head].rank || source->last_search == head)
                continue;
            source->last_search = head;
            if (source->loop == NONE)
                source->loop = head;
            APPEND(pending, member->sources.items[index]);
        }
    }
    free(pending.items);
}

static void number_from(Node *nodes, uint32_t first, uint32_t *position)
{
    for (uint32_t member = first; member != NONE; member = nodes[member].next_member) {
        nodes[member].position = (*position)++;
        number_from(nodes, nodes[member].first_member, position);
    }
}

/* Nothing may lead back to the entry. */
void order_stretches(Kernel *kernel)
{
    skip_empty_stretches(kernel);
    size_t count = kernel->stretches.count;
    Node *nodes = allocate(count * sizeof *nodes);
    for (size_t index = 0; index < count; index++)
        nodes[index] = (Node){.rank = NONE, .last_search = NONE, .loop = NONE, .first_member = NONE};
    Indices postorder = find_postorder(kernel, nodes);
    for (size_t index = 0; index < postorder.count; index++)
        claim_members(nodes, postorder.items[index]);
    uint32_t outermost = NONE, reached = 0;
    for (size_t index = 0; index < postorder.count; index++) {
        Node *node = &nodes[postorder.items[index]];
        uint32_t *first = node->loop == NONE ? &outermost : &nodes[node->loop].first_member;
        node->next_member = *first;
        *first = postorder.items[index];
    }
    number_from(nodes, outermost, &reached);

    Stretch *ordered = allocate(reached * sizeof *ordered);
    for (size_t index = 0; index < count; index++) {
        if (nodes[index].rank != NONE)
            ordered[nodes[index].position] = kernel->stretches.items[index];
        free(nodes[index].sources.items);
    }
    for (size_t index = 0; index < kernel->targets.count; index++)
        kernel->targets.items[index] = nodes[kernel->targets.items[index]].position;
    free(kernel->stretches.items);
    kernel->stretches.items = ordered;
    kernel->stretches.count = kernel->stretches.capacity = reached;
    free(postorder.items);
    free(nodes);
}
