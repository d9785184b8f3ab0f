/* Making and copying nodes. The shorthands for each op are in shorthands.c. */
#include "ir/builder.h"

#include "ir/infer.h"

KilnBuilder kiln_builder_in(const KilnBuilder *b, KilnRegion *region)
{
    return (KilnBuilder){.module = b->module, .diagnostics = b->diagnostics, .location = b->location, .region = region};
}

static bool all_present(int count, KilnValue *const *values)
{
    for (int i = 0; i < count; i++)
        if (!values || !values[i])
            return false;
    return true;
}

static bool regions_are_whole(int count, KilnRegion *const *regions)
{
    for (int i = 0; i < count; i++)
        if (!regions[i] || !all_present(regions[i]->result_count, regions[i]->results))
            return false;
    return true;
}

/* Strides that select nothing are zeroed, so that equal maps are equal arrays. */
static KilnReindex normal_map(KilnModule *module, int operand_rank, const KilnType *result, KilnReindex map)
{
    KilnExpr zero = kiln_expr(&module->exprs, 0);
    bool empty = kiln_expr_is(result->count, 0);
    KilnExpr *starts = KILN_ARRAY(&module->arena, KilnExpr, operand_rank);
    KilnExpr *strides = KILN_ARRAY(&module->arena, KilnExpr, operand_rank * result->rank);
    for (int axis = 0; axis < operand_rank; axis++) {
        starts[axis] = empty ? zero : map.starts[axis];
        for (int along = 0, at = axis * result->rank; along < result->rank; along++, at++)
            strides[at] = empty || kiln_expr_is(result->shape[along], 1) ? zero : map.strides[at];
    }
    return (KilnReindex){starts, strides};
}

static const KilnLibraryCall *copy_library_call(KilnArena *arena, const KilnNode *node)
{
    KilnLibraryCall call = *node->attributes.library;
    int buffer_count = node->operand_count + call.result_count;
    const KilnType **declared = KILN_ARRAY(arena, const KilnType *, buffer_count);
    for (int i = 0; i < buffer_count; i++) {
        if (call.declared_types)
            declared[i] = call.declared_types[i];
        else
            declared[i] =
                i < node->operand_count ? node->operands[i]->type : call.result_types[i - node->operand_count];
    }
    call.declared_types = declared;
    call.symbol = kiln_format(arena, "%s", call.symbol);
    call.config = kiln_format(arena, "%s", call.config ? call.config : "");
    call.integers = KILN_COPY(arena, int64_t, call.integers, call.integer_count);
    call.result_types = KILN_COPY(arena, const KilnType *, call.result_types, call.result_count);
    return KILN_COPY(arena, KilnLibraryCall, &call, 1);
}

static void own_attributes(KilnModule *module, KilnNode *node)
{
    KilnAttributes *attributes = &node->attributes;
    int rank = node->operand_count ? node->operands[0]->type->rank : 0;
    if (node->op == KILN_OP_REINDEX)
        attributes->reindex = normal_map(module, rank, attributes->type, attributes->reindex);
    else if (node->op == KILN_OP_PAD)
        attributes->pad = KILN_COPY(&module->arena, KilnPadAxis, attributes->pad, rank);
    else if (node->op == KILN_OP_LIBRARY)
        attributes->library = copy_library_call(&module->arena, node);
}

static KilnResult add_results(KilnBuilder *b, KilnNode *node)
{
    KilnArena *arena = &b->module->arena;
    const KilnType *first_types[4];
    KilnInference inference = {.module = b->module,
                               .diagnostics = b->diagnostics,
                               .arena = arena,
                               .results = {first_types, 0, KILN_COUNT_OF(first_types)}};
    KILN_TRY(kiln_infer(&inference, node));
    node->result_count = inference.results.count;
    node->results = KILN_ARRAY(arena, KilnValue *, node->result_count);
    for (int i = 0; i < node->result_count; i++) {
        node->results[i] = kiln_value_create(b->module, inference.results.items[i], i);
        node->results[i]->node = node;
    }
    /* A conversion takes only its element from the stated type, so it can be rebuilt on an operand of any shape. */
    node->attributes.type = kiln_op_states_type(node->op) ? node->results[0]->type : NULL;
    return KILN_DONE;
}

KilnNode *kiln_build(KilnBuilder *b, KilnOp op, int operand_count, KilnValue *const *operands,
                     const KilnAttributes *attributes, int region_count, KilnRegion *const *regions)
{
    if (!all_present(operand_count, operands) || !regions_are_whole(region_count, regions)) {
        b->failed = true;
        return NULL;
    }
    KilnArena *arena = &b->module->arena;
    KilnNode *node = KILN_NEW(arena, KilnNode);
    node->op = op;
    node->location = b->location;
    node->operand_count = operand_count;
    node->operands = KILN_COPY(arena, KilnValue *, operands, operand_count);
    node->region_count = region_count;
    node->regions = KILN_COPY(arena, KilnRegion *, regions, region_count);
    if (attributes)
        node->attributes = *attributes;
    own_attributes(b->module, node);
    if (add_results(b, node) != KILN_DONE) {
        b->failed = true;
        return NULL;
    }
    for (int i = 0; i < region_count; i++)
        regions[i]->owner = node;
    kiln_node_insert(node, b->region, b->before);
    return node;
}

typedef struct Copier {
    KilnArena scratch;
    KilnTable copies; /* Values that are absent belong to the regions around, and stand for themselves. */
} Copier;

static void record_copies(Copier *copier, int count, KilnValue *const *originals, KilnValue *const *copies)
{
    for (int i = 0; i < count; i++)
        *kiln_table_slot_of(&copier->copies, originals[i]) = copies[i];
}

static KilnValue **copies_of(Copier *copier, KilnArena *arena, int count, KilnValue *const *originals)
{
    KilnValue **copies = KILN_ARRAY(arena, KilnValue *, count);
    for (int i = 0; i < count; i++) {
        KilnValue *copy = kiln_table_get(&copier->copies, originals[i]);
        copies[i] = copy ? copy : originals[i];
    }
    return copies;
}

static KilnRegion *copy_region(Copier *copier, const KilnBuilder *b, const KilnRegion *region);

/* JAX gives no line of the user's to the ops within its own functions, only to the calls of them. */
static const KilnLocation *location_of_copy(const KilnBuilder *b, const KilnLocation *original)
{
    if (!original || original->origin || !b->location || !b->location->origin)
        return original ? original : b->location;
    KilnLocation *copy = KILN_COPY(&b->module->arena, KilnLocation, original, 1);
    copy->origin = b->location->origin;
    return copy;
}

static bool copy_node(Copier *copier, KilnBuilder *b, const KilnNode *node)
{
    KilnBuilder at = *b;
    at.location = location_of_copy(b, node->location);
    KilnRegion **regions = KILN_ARRAY(&copier->scratch, KilnRegion *, node->region_count);
    for (int i = 0; i < node->region_count; i++)
        regions[i] = copy_region(copier, &at, node->regions[i]);
    KilnValue **operands = copies_of(copier, &copier->scratch, node->operand_count, node->operands);
    KilnNode *copy =
        kiln_build(&at, node->op, node->operand_count, operands, &node->attributes, node->region_count, regions);
    if (copy)
        record_copies(copier, node->result_count, node->results, copy->results);
    return copy != NULL;
}

/* Returns the region's results, which are all NULL after a failure. */
static KilnValue **copy_nodes(Copier *copier, KilnBuilder *b, const KilnRegion *region, KilnValue *const *arguments)
{
    bool whole = all_present(region->parameter_count, arguments) && all_present(region->result_count, region->results);
    if (whole)
        record_copies(copier, region->parameter_count, region->parameters, arguments);
    for (const KilnNode *node = region->first; node && whole; node = node->next)
        whole = copy_node(copier, b, node);
    if (whole)
        return copies_of(copier, &b->module->arena, region->result_count, region->results);
    b->failed = true;
    return KILN_ARRAY(&b->module->arena, KilnValue *, region->result_count);
}

static KilnRegion *copy_region(Copier *copier, const KilnBuilder *b, const KilnRegion *region)
{
    const KilnType **types = KILN_ARRAY(&copier->scratch, const KilnType *, region->parameter_count);
    for (int i = 0; i < region->parameter_count; i++)
        types[i] = region->parameters[i]->type;
    KilnRegion *copy = kiln_region_create(b->module, region->parameter_count, types);
    KilnBuilder inside = kiln_builder_in(b, copy);
    copy->results = copy_nodes(copier, &inside, region, copy->parameters);
    copy->result_count = region->result_count;
    return inside.failed ? NULL : copy;
}

KilnValue **kiln_inline_region(KilnBuilder *b, const KilnRegion *region, KilnValue *const *arguments)
{
    Copier copier = {.copies.arena = &copier.scratch};
    KilnValue **results = copy_nodes(&copier, b, region, arguments);
    kiln_arena_release(&copier.scratch);
    return results;
}

KilnRegion *kiln_clone_region(KilnBuilder *b, const KilnRegion *region)
{
    Copier copier = {.copies.arena = &copier.scratch};
    KilnRegion *copy = region ? copy_region(&copier, b, region) : NULL;
    kiln_arena_release(&copier.scratch);
    b->failed |= !copy;
    return copy;
}
