/* One cost model chooses between storing a value and computing it within each of its users.
 *
 * A forward walk prices an element of each value. A backward walk then counts how often its users would compute
 * that element, and stores the value where the repeats cost more than the memory traffic. Merging and tiling later
 * take back many of these stores. */
#include "passes/kernel/fuse.h"

#include <limits.h>

#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"

/* Uses that come through the same reader ask for the same index, and so share one computation. */
enum { TRACKED_READERS = 4 };

typedef struct Reader {
    const void *identity;
    double repeats, copies;
} Reader;

typedef struct Facts {
    int users;
    const KilnNode *last_user;
    double cost;
    bool widened; /* Computed from narrower elements. */
    int reshapes; /* On the longest path of fused operands. Each can double the length of an index. */
    Reader readers[TRACKED_READERS];
    int reader_count;
    double repeats, copies; /* Computations of each element, and places in the code. */
    int last_needed;        /* The position of the last stored node that it would be computed within. */
    int overwritten_at;
    struct Facts *root; /* The facts of that node. */
    int fused_count;    /* Of a root: the nodes that are computed within it. */
} Facts;

typedef struct Fusion {
    Facts *facts;
    bool *stored;
    KilnNode *node;
    int position;
    bool for_gpu;
} Fusion;

int kiln_overwritten_operands(const KilnNode *node, int *first)
{
    *first = node->op == KILN_OP_LOOP;
    bool overwrites = node->op == KILN_OP_UPDATE || node->op == KILN_OP_SCATTER || node->op == KILN_OP_LOOP ||
                      node->op == KILN_OP_WHILE;
    return overwrites ? node->result_count : 0;
}

static bool is_view(const KilnNode *node)
{
    return node && (node->op == KILN_OP_REINDEX || node->op == KILN_OP_RESHAPE);
}

KilnValue *kiln_viewed_value(KilnValue *value)
{
    enum { LONGEST_CHAIN = 16 };
    for (int step = 0; step < LONGEST_CHAIN && is_view(value->node); step++)
        value = value->node->operands[0];
    return value;
}

static bool is_folded_axis(const KilnNode *node, int axis)
{
    if (node->op == KILN_OP_DOT)
        return axis >= node->operands[0]->type->rank - node->attributes.contracted_rank;
    return node->attributes.axes >> axis & 1;
}

KilnExpr kiln_folded_count(const KilnNode *node)
{
    const KilnType *type = node->operands[0]->type;
    KilnExpr count = kiln_expr(type->count->pool, 1);
    for (int axis = 0; axis < type->rank; axis++)
        if (is_folded_axis(node, axis))
            count = kiln_expr_mul(count, type->shape[axis]);
    return count;
}

bool kiln_is_short_fold(const KilnNode *node)
{
    const KilnType *type = node->operands[0]->type;
    for (int axis = 0; axis < type->rank; axis++)
        if (is_folded_axis(node, axis) && type->shape[axis]->range.high >= KILN_SHORT_AXIS)
            return kiln_expr_is(kiln_folded_count(node), 0);
    KilnExpr count = kiln_folded_count(node);
    return kiln_expr_is_constant(count) && count->constant <= KILN_MAX_UNROLLED_STEPS;
}

static bool is_fold(const KilnNode *node)
{
    return node->op == KILN_OP_REDUCE || node->op == KILN_OP_DOT;
}

static double count_of(const KilnValue *value)
{
    double count = kiln_estimate(value->type->count);
    return count < 1 ? 1 : count;
}

bool kiln_pads_gaps(const KilnNode *node)
{
    for (int axis = 0; node->op == KILN_OP_PAD && axis < node->results[0]->type->rank; axis++)
        if (!kiln_expr_is(node->attributes.pad[axis].interior, 0))
            return true;
    return false;
}

static bool can_fuse(const KilnNode *node)
{
    if (is_fold(node))
        return node->result_count == 1 && kiln_is_short_fold(node);
    if (node->op == KILN_OP_PAD)
        return !kiln_pads_gaps(node);
    return node->op != KILN_OP_UPDATE && kiln_has_trait(node, KILN_ELEMENTWISE | KILN_MOVES_DATA | KILN_SOURCE);
}

static bool is_dynamic_slice(const KilnNode *node)
{
    return node->operand_count < 2 || count_of(node->operands[1]) == 1;
}

static double own_cost(const KilnNode *node)
{
    if (kiln_has_trait(node, KILN_ELEMENTWISE))
        return kiln_op_cost(node->op);
    if (node->op == KILN_OP_GATHER)
        return is_dynamic_slice(node) ? 0 : KILN_COSTLY_OP_COST;
    if (node->op == KILN_OP_PAD || node->op == KILN_OP_CONCAT)
        return node->operand_count - 1;
    return is_fold(node) ? kiln_estimate(kiln_folded_count(node)) : 0;
}

static void count_user(void *context, KilnValue **use)
{
    const Fusion *fusion = context;
    Facts *facts = &fusion->facts[(*use)->id];
    facts->users += facts->last_user != fusion->node;
    facts->last_user = fusion->node;
}

static int element_bytes(const KilnValue *value)
{
    return kiln_elements[value->type->element].bytes;
}

static double store_cost(const KilnValue *value)
{
    double bytes = count_of(value) * element_bytes(value);
    return bytes > KILN_CACHED_BYTES ? KILN_UNCACHED_STORE_COST : KILN_CACHED_STORE_COST;
}

/* What `node` is likely to pay for an operand, before it is known whether that will be stored. */
static double operand_cost(const Fusion *fusion, const KilnNode *node, const KilnValue *operand)
{
    const Facts *facts = &fusion->facts[operand->id];
    if (count_of(operand) == 1 && count_of(node->results[0]) > 1)
        return 0;
    bool broadcast = is_view(node) && count_of(node->results[0]) >= 2 * count_of(operand);
    bool shared = facts->users > 1 && facts->cost > store_cost(operand);
    return fusion->stored[operand->id] || shared || (broadcast && facts->cost > KILN_LOAD_COST) ? KILN_LOAD_COST
                                                                                                : facts->cost;
}

static void price(const Fusion *fusion, const KilnNode *node)
{
    enum { MAX_RESHAPES = 3 };
    Facts *facts = &fusion->facts[node->results[0]->id];
    double operands = node->op == KILN_OP_CONSTANT ? KILN_LOAD_COST : 0;
    for (int i = 0; i < node->operand_count; i++) {
        const KilnValue *operand = node->operands[i];
        if (i == 0 || operand != node->operands[i - 1])
            operands += operand_cost(fusion, node, operand);
        const Facts *inner = &fusion->facts[operand->id];
        if (fusion->stored[operand->id])
            continue;
        facts->widened |= inner->widened;
        facts->reshapes = inner->reshapes > facts->reshapes ? inner->reshapes : facts->reshapes;
    }
    facts->widened |= node->op == KILN_OP_CONVERT && element_bytes(node->operands[0]) < element_bytes(node->results[0]);
    facts->reshapes += node->op == KILN_OP_RESHAPE;
    facts->cost = own_cost(node) + operands * (is_fold(node) ? own_cost(node) : 1);
    /* A fused concatenation computes every part for every element; a stored one computes each part once. */
    bool wasteful = node->op == KILN_OP_CONCAT && facts->cost > 2 * KILN_UNCACHED_STORE_COST;
    if (facts->cost > KILN_MAX_FUSED_COST || facts->reshapes > MAX_RESHAPES || wasteful)
        fusion->stored[node->results[0]->id] = true;
}

static void add_reader(Facts *facts, Reader reader, int position, Facts *root)
{
    if (position > facts->last_needed) {
        facts->last_needed = position;
        facts->root = root;
    }
    for (int i = 0; i < facts->reader_count; i++)
        if (facts->readers[i].identity == reader.identity)
            return;
    if (facts->reader_count < TRACKED_READERS)
        facts->readers[facts->reader_count++] = reader;
    facts->repeats += reader.repeats;
    facts->copies += reader.copies;
}

/* Elements of an operand that are read, all told, when each result of the node is computed once. */
static double reads_of(const KilnNode *node, int operand, bool stored)
{
    if (is_fold(node) && operand < (node->op == KILN_OP_DOT ? 2 : node->result_count))
        return count_of(node->results[0]) * kiln_estimate(kiln_folded_count(node));
    if (node->op == KILN_OP_SCATTER && operand >= 2 * node->result_count)
        return count_of(node->operands[operand]);
    bool by_parts = stored && (node->op == KILN_OP_CONCAT || kiln_pads_gaps(node));
    bool indexes = node->op == KILN_OP_GATHER && operand > 0;
    bool per_result = node->op != KILN_OP_UPDATE && (is_fold(node) || can_fuse(node)) && !by_parts && !indexes;
    return count_of(per_result ? node->results[0] : node->operands[operand]);
}

/* The columns of a long dot are packed before use, or else serve all of its few rows from registers. Either way a
 * narrow factor is best widened as it is read. */
static bool is_widened_as_packed(const KilnNode *node, int operand, const Facts *facts)
{
    const KilnType *type = node->operands[operand]->type;
    return node->op == KILN_OP_DOT && operand == 1 && !kiln_is_short_fold(node) && facts->widened &&
           facts->cost <= KILN_MAX_WIDENING_COST &&
           type->rank > node->attributes.batch_rank + node->attributes.contracted_rank &&
           kiln_estimate(type->shape[type->rank - 1]) >= 4 * KILN_SHORT_AXIS;
}

static const double countless = 1e9;

static void read_operand(const Fusion *fusion, const KilnNode *node, int operand)
{
    Facts *facts = &fusion->facts[node->operands[operand]->id];
    bool stored = !node->result_count || fusion->stored[node->results[0]->id];
    Facts *own = node->result_count ? &fusion->facts[node->results[0]->id] : facts;
    const Facts *user =
        stored ? &(Facts){.repeats = 1, .copies = 1, .last_needed = fusion->position, .root = own} : own;
    bool elementwise = kiln_has_trait(node, KILN_ELEMENTWISE);
    if (elementwise && user->reader_count && user->reader_count < TRACKED_READERS) {
        for (int i = 0; i < user->reader_count; i++)
            add_reader(facts, user->readers[i], user->last_needed, user->root);
        return;
    }
    double repeats = user->repeats * reads_of(node, operand, stored) / count_of(node->operands[operand]);
    if (node->op == KILN_OP_GATHER && operand == 0 && !is_dynamic_slice(node))
        repeats = repeats * KILN_COSTLY_OP_COST;
    if (is_widened_as_packed(node, operand, facts))
        repeats = 1;
    double copies = user->copies * (is_fold(node) && kiln_is_short_fold(node) ? own_cost(node) : 1);
    bool same_index = elementwise || node->op == KILN_OP_REDUCE;
    const void *identity = same_index ? (const void *)node : (const void *)&node->operands[operand];
    add_reader(facts, (Reader){identity, repeats, copies}, user->last_needed, user->root);
}

static void read_input(void *context, KilnValue **use)
{
    const Fusion *fusion = context;
    KilnNode *node = fusion->node;
    if (use >= node->operands && use < node->operands + node->operand_count)
        read_operand(fusion, node, (int)(use - node->operands));
    else
        add_reader(&fusion->facts[(*use)->id], (Reader){node, countless, 1}, fusion->position,
                   &fusion->facts[(*use)->id]);
}

/* Reading part of a value late would force a copy of all of it for the op that overwrites it meanwhile. */
static bool outlasts_operand(const Fusion *fusion, const KilnNode *node)
{
    const KilnValue *result = node->results[0];
    for (int i = 0; i < node->operand_count; i++) {
        const KilnValue *whole = kiln_viewed_value(node->operands[i]);
        int overwritten_at = fusion->facts[whole->id].overwritten_at;
        if (fusion->position < overwritten_at && overwritten_at < fusion->facts[result->id].last_needed &&
            count_of(result) < count_of(whole))
            return true;
    }
    return false;
}

static bool is_worth_storing(const Fusion *fusion, const KilnNode *node)
{
    const KilnValue *value = node->results[0];
    const Facts *facts = &fusion->facts[value->id];
    if (kiln_has_trait(node, KILN_SOURCE))
        return false;
    if (outlasts_operand(fusion, node))
        return true;
    if (is_view(node) || (node->op == KILN_OP_GATHER && is_dynamic_slice(node) && facts->repeats < countless))
        return false;
    /* The forward walk takes a shared value for stored, so it misses the size of a graph that keeps rejoining. */
    if (facts->root && ++facts->root->fused_count > KILN_MAX_FUSED_COST)
        return true;
    /* On a GPU, storing a scalar may take a launch, while each thread computes it only once. */
    if (fusion->for_gpu && count_of(value) == 1 && facts->repeats < countless &&
        facts->cost <= KILN_MAX_THREAD_SCALAR_COST && facts->copies <= KILN_MAX_DUPLICATED_COST)
        return false;
    double arithmetic = facts->cost > KILN_LOAD_COST ? facts->cost - KILN_LOAD_COST : 1;
    return (facts->repeats - 1) * arithmetic > store_cost(value) ||
           (facts->copies > 1 && facts->copies * facts->cost > KILN_MAX_DUPLICATED_COST);
}

static void count_users(Fusion *fusion, const KilnRegion *region)
{
    KILN_FOR_EACH_NODE(node, region) {
        fusion->node = node;
        kiln_visit_inputs(node, count_user, fusion);
    }
    for (int i = 0; i < region->result_count; i++)
        fusion->facts[region->results[i]->id].users++;
}

static int price_region(const Fusion *fusion, const KilnRegion *region)
{
    int position = 0;
    for (int i = 0; i < region->parameter_count; i++)
        fusion->stored[region->parameters[i]->id] = true;
    KILN_FOR_EACH_NODE(node, region) {
        position++;
        for (int i = 0; i < node->result_count; i++)
            fusion->stored[node->results[i]->id] = !can_fuse(node);
        if (can_fuse(node))
            price(fusion, node);
        int first, count = kiln_overwritten_operands(node, &first);
        for (int i = first; i < first + count; i++) {
            const KilnValue *target = kiln_viewed_value(node->operands[i]);
            if (kiln_value_region(target) == region)
                fusion->facts[target->id].overwritten_at = position;
        }
    }
    return position;
}

static void fuse_region(Fusion *fusion, const KilnRegion *region)
{
    count_users(fusion, region);
    fusion->position = price_region(fusion, region);
    for (int i = 0; i < region->result_count; i++) {
        Facts *facts = &fusion->facts[region->results[i]->id];
        add_reader(facts, (Reader){(const void *)&region->results[i], 1, 1}, INT_MAX, facts);
    }
    KILN_FOR_EACH_NODE_REVERSED(node, region) {
        if (can_fuse(node) && is_worth_storing(fusion, node))
            fusion->stored[node->results[0]->id] = true;
        fusion->node = node;
        kiln_visit_inputs(node, read_input, fusion);
        fusion->position--;
    }
    KILN_FOR_EACH_NODE(node, region)
        for (int i = 0; i < node->region_count && kiln_has_trait(node, KILN_CONTROL); i++)
            fuse_region(fusion, node->regions[i]);
}

bool *kiln_choose_stored_values(const KilnModule *module, bool for_gpu, KilnArena *arena)
{
    KilnArena scratch = {0};
    Fusion fusion = {.facts = KILN_ARRAY(&scratch, Facts, module->value_count),
                     .stored = KILN_ARRAY(arena, bool, module->value_count),
                     .for_gpu = for_gpu};
    KILN_EACH(function, module->functions)
        fuse_region(&fusion, (*function)->body);
    kiln_arena_release(&scratch);
    return fusion.stored;
}
