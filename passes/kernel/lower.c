/* Lowers regions and control flow. A loop's carries each have one buffer, which its steps update in place. */
#include <assert.h>

#include "passes/kernel/fuse.h"
#include "passes/kernel/lowering.h"
#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"

static void lower_nodes(KilnScope *scope, const KilnRegion *region);

/* Results of a region that read what another result overwrites go through a temporary. */
static bool *find_clashes(KilnScope *scope, const KilnRegion *region, KilnFlatBuffer *const *targets)
{
    KilnLowering *lowering = scope->lowering;
    bool *clashes = KILN_ARRAY(&lowering->arena, bool, region->result_count);
    KilnTable read_later = {.arena = &lowering->arena};
    KilnSurvey survey = {.seen.arena = &lowering->arena};
    for (int i = region->result_count - 1, noted = 0; i >= 0; i--) {
        if (kiln_dense_buffer(lowering, region->results[i]) == targets[i])
            continue;
        KilnPoint point = kiln_point_of(lowering->program, region->results[i]->type);
        KilnScalar x = kiln_element(lowering, region->results[i], point.index, false);
        clashes[i] = kiln_table_get(&read_later, targets[i]) || kiln_reads_elsewhere(x, targets[i], point.offset);
        for (kiln_survey_scalar(&survey, x); noted < survey.scalars.count; noted++) {
            KilnFlatBuffer *buffer = survey.scalars.items[noted]->buffer;
            if (buffer)
                *kiln_table_slot_of(&read_later, kiln_memory_of(buffer)) = buffer;
        }
    }
    return clashes;
}

/* A result that the caller may take as a view, and pass NULL for. Nothing is computed straight into it. */
static bool is_optional(const KilnProgram *program, const KilnFlatBuffer *target)
{
    const KilnSignature *signature = &program->module->signature;
    int output = target->port - signature->arguments.count;
    return target->storage == KILN_IN_RESULT && output < signature->outputs.count &&
           signature->outputs.items[output].optional;
}

static KilnBlock *block_for_result(const KilnScope *scope, KilnFlatBuffer *target)
{
    KilnProgram *program = scope->lowering->program;
    if (!is_optional(program, target))
        return scope->block;
    KilnScalar address = kiln_scalar_address(program, target), null = kiln_scalar_integer(program, KILN_I64, 0);
    return kiln_append_if(program, scope->block, kiln_scalar_binary(program, KILN_OP_NE, address, null));
}

static void deliver_results(KilnScope *scope, const KilnRegion *region, KilnFlatBuffer *const *targets)
{
    KilnProgram *program = scope->lowering->program;
    const char *reason = region->owner ? "the new value could not be computed where the old one lay"
                                       : "the result is an argument, a constant or another result";
    bool *clashes = find_clashes(scope, region, targets);
    KilnFlatBuffer **waiting = KILN_ARRAY(&scope->lowering->arena, KilnFlatBuffer *, region->result_count);
    scope->node = region->owner;
    for (int i = 0; i < region->result_count; i++) {
        KilnScope inner = *scope;
        waiting[i] = clashes[i] ? kiln_temporary(scope, region->results[i]->type) : NULL;
        inner.block = waiting[i] ? scope->block : block_for_result(scope, targets[i]);
        kiln_fill(&inner, waiting[i] ? waiting[i] : targets[i], region->results[i], reason);
    }
    for (int i = 0; i < region->result_count; i++) {
        if (!waiting[i])
            continue;
        KilnScope inner = *scope;
        inner.block = block_for_result(scope, targets[i]);
        KilnPoint point = kiln_point_of(program, region->results[i]->type);
        KilnLeaf *leaf = &kiln_new_leaf(&inner, point.axes)->leaf;
        leaf->copy_reason = "the new value is computed from other elements of the old one";
        kiln_add_store(program, leaf, targets[i], point.offset,
                       kiln_scalar_load(program, waiting[i], point.offset, false));
    }
}

/* Computes a region's results into `targets`, which start out holding `contents` where those are not NULL. */
static void lower_region(KilnLowering *lowering, const KilnRegion *region, KilnBlock *block,
                         KilnFlatBuffer *const *targets, KilnValue *const *contents)
{

    KilnScope scope;
    assert(targets || !region->result_count);
    kiln_open_scope(&scope, lowering, region, block);
    for (int i = 0; i < region->result_count; i++) {
        if (is_optional(lowering->program, targets[i]))
            continue;
        kiln_lend(&scope, targets[i], contents ? contents[i] : NULL);
        kiln_wish(&scope, region->results[i], targets[i]);
    }
    lower_nodes(&scope, region);
    deliver_results(&scope, region, targets);
}

typedef struct Captures {
    KilnLowering *lowering;
    const KilnNode *node;
    KilnTable seen, buffers;
} Captures;

static void note_capture(void *context, KilnValue **use)
{
    Captures *captures = context;
    const KilnNode *node = captures->node;
    if (use >= node->operands && use < node->operands + node->operand_count)
        return;
    void **seen = kiln_table_slot_of(&captures->seen, *use);
    if (*seen)
        return;
    *seen = *use;
    KilnHome home = captures->lowering->homes[(*use)->id];
    if (home.buffer)
        *kiln_table_slot_of(&captures->buffers, kiln_memory_of(home.buffer)) = home.buffer;
    else if (!home.scalar && (*use)->node)
        kiln_visit_inputs((*use)->node, note_capture, captures);
}

static KilnBufferList claim_carries(KilnScope *scope, KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    Captures captures = {lowering, node, {.arena = &lowering->arena}, {.arena = &lowering->arena}};
    kiln_visit_inputs(node, note_capture, &captures);
    KilnBufferList carried = {0};
    int first, count = kiln_overwritten_operands(node, &first);
    for (int i = 0; i < count; i++) {
        KilnFlatBuffer *buffer = kiln_claim(scope, node->operands[first + i], node->results[i], &captures.buffers);
        *kiln_table_slot_of(&captures.buffers, buffer) = buffer;
        KILN_PUSH(lowering->program->arena, &carried, buffer);
        for (int r = 0; r < node->region_count; r++)
            lowering->homes[node->regions[r]->parameters[first + i]->id].buffer = buffer;
    }
    return carried;
}

static void lower_loop(KilnScope *scope, KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    const KilnRegion *body = node->regions[0];
    KilnScalar count = kiln_element(lowering, node->operands[0], NULL, false);
    KilnBufferList carried = claim_carries(scope, node);
    KilnStatement *loop = kiln_append(lowering->program, scope->block, KILN_LOOP, 1);
    loop->origin = node;
    loop->carried = carried;
    loop->control = count;
    loop->counter = kiln_counter(lowering->program, kiln_exact_index(lowering->program, count));
    lowering->homes[body->parameters[0]->id].scalar = kiln_scalar_index(lowering->program, KILN_I64, loop->counter);
    lower_region(lowering, body, &loop->blocks[0], carried.items, body->parameters + 1);
}

static void lower_while(KilnScope *scope, KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    KilnBufferList carried = claim_carries(scope, node);
    KilnStatement *loop = kiln_append(lowering->program, scope->block, KILN_WHILE, 2);
    loop->origin = node;
    loop->carried = carried;
    KilnFlatBuffer *goes_on = kiln_temporary(scope, node->regions[0]->results[0]->type);
    lower_region(lowering, node->regions[0], &loop->blocks[0], &goes_on, NULL);
    loop->control = kiln_scalar_place(lowering->program, goes_on, kiln_expr(lowering->program->exprs, 0));
    lower_region(lowering, node->regions[1], &loop->blocks[1], carried.items, node->regions[1]->parameters);
}

/* The outer value that a branch passes on or updates in place as its result, if this node is its last reader. */
static KilnValue *updated_by_branches(const KilnScope *scope, const KilnNode *node, int result, const KilnTable *taken)
{
    for (int i = 0; i < node->region_count; i++) {
        KilnValue *value = kiln_same_bytes(scope->lowering, node->regions[i]->results[result]);
        int first;
        while (kiln_value_region(value) == node->regions[i] && kiln_overwritten_operands(value->node, &first))
            value = kiln_same_bytes(scope->lowering, value->node->operands[first + value->index]);
        KilnFlatBuffer *buffer = scope->lowering->homes[value->id].buffer;
        if (kiln_is_free_after(scope, buffer) && !kiln_table_get(taken, buffer))
            return value;
    }
    return NULL;
}

static void lower_case(KilnScope *scope, KilnNode *node)
{
    KilnLowering *lowering = scope->lowering;
    KilnFlatBuffer **targets = KILN_ARRAY(&lowering->arena, KilnFlatBuffer *, node->result_count);
    KilnValue **contents = KILN_ARRAY(&lowering->arena, KilnValue *, node->result_count);
    KilnTable taken = {.arena = &lowering->arena};
    for (int i = 0; i < node->result_count; i++) {
        contents[i] = updated_by_branches(scope, node, i, &taken);
        targets[i] = contents[i] ? lowering->homes[contents[i]->id].buffer : kiln_buffer_for(scope, node->results[i]);
        *kiln_table_slot_of(&taken, targets[i]) = targets[i];
        kiln_settle(scope, node->results[i], targets[i]);
    }
    KilnStatement *branch = kiln_append(lowering->program, scope->block, KILN_CASE, node->region_count);
    branch->origin = node;
    branch->control = kiln_element(lowering, node->operands[0], NULL, false);
    for (int i = 0; i < node->region_count; i++)
        lower_region(lowering, node->regions[i], &branch->blocks[i], targets, contents);
}

static void lower_call(KilnScope *scope, const KilnNode *node)
{
    KilnProgram *program = scope->lowering->program;
    const KilnStatement *callee = kiln_table_get(&scope->lowering->subroutines, node->attributes.callee);
    const char *reason = "it is passed to or from a function that is too widely used to inline";
    for (int i = 0; i < node->operand_count; i++)
        kiln_fill(scope, callee->inputs.items[i], node->operands[i], reason);
    KilnStatement *call = kiln_append(program, scope->block, KILN_CALL, 0);
    *call = *callee;
    call->origin = node;
    for (int i = 0; i < node->result_count; i++) {
        KilnFlatBuffer *buffer = kiln_buffer_for(scope, node->results[i]);
        scope->lowering->homes[node->results[i]->id].buffer = callee->outputs.items[i];
        kiln_fill(scope, buffer, node->results[i], reason);
        kiln_settle(scope, node->results[i], buffer);
    }
}

static void lower_nodes(KilnScope *scope, const KilnRegion *region)
{
    KILN_FOR_EACH_NODE(node, region) {
        scope->position++;
        scope->node = node;
        if (node->result_count && !scope->lowering->stored[node->results[0]->id])
            continue;
        if (node->op == KILN_OP_LOOP)
            lower_loop(scope, node);
        else if (node->op == KILN_OP_WHILE)
            lower_while(scope, node);
        else if (node->op == KILN_OP_CASE)
            lower_case(scope, node);
        else if (node->op == KILN_OP_CALL)
            lower_call(scope, node);
        else
            kiln_lower_op(scope, node);
    }
}

static KilnBufferList port_buffers(KilnProgram *program, int count, KilnValue *const *values, KilnStorage storage,
                                   int first_port)
{
    KilnBufferList buffers = {0};
    for (int i = 0; i < count; i++) {
        KilnFlatBuffer *buffer = kiln_buffer(program, values[i]->type->element, values[i]->type->count, storage);
        buffer->port = first_port + i;
        buffer->pinned = storage == KILN_IN_WORKSPACE;
        KILN_PUSH(program->arena, &buffers, buffer);
    }
    return buffers;
}

static void lower_function(KilnLowering *lowering, KilnFunction *function)
{
    KilnProgram *program = lowering->program;
    const KilnRegion *body = function->body;
    bool is_entry = function == program->module->entry;
    KilnStatement *call = KILN_NEW(&lowering->arena, KilnStatement);
    *kiln_table_slot_of(&lowering->subroutines, function) = call;
    *call =
        (KilnStatement){.kind = KILN_CALL,
                        .subroutine = program->routines.count,
                        .inputs = port_buffers(program, body->parameter_count, body->parameters,
                                               is_entry ? KILN_IN_ARGUMENT : KILN_IN_WORKSPACE, 0),
                        .outputs = port_buffers(program, body->result_count, body->results,
                                                is_entry ? KILN_IN_RESULT : KILN_IN_WORKSPACE, body->parameter_count)};
    for (int i = 0; i < call->inputs.count; i++)
        lowering->homes[body->parameters[i]->id].buffer = call->inputs.items[i];
    KilnValue **donors = KILN_ARRAY(&lowering->arena, KilnValue *, body->result_count);
    for (int i = 0; is_entry && i < call->outputs.count && i < program->module->signature.outputs.count; i++) {
        int donor = program->module->signature.outputs.items[i].donor;
        if (donor < 0 || donor >= call->inputs.count)
            continue;
        donors[i] = body->parameters[donor];
        call->outputs.items[i]->twin = call->inputs.items[donor];
        call->inputs.items[donor]->twin = call->outputs.items[i];
    }
    KilnBlock *block = KILN_NEW(program->arena, KilnBlock);
    KILN_PUSH(program->arena, &program->routines, block);
    lower_region(lowering, body, block, call->outputs.items, donors);
}

void kiln_lower(KilnProgram *program)
{
    KilnModule *module = program->module;
    kiln_order_readers_first(module);
    KilnLowering lowering = {.program = program};
    lowering.elements.arena = lowering.subroutines.arena = &lowering.arena;
    lowering.stored = program->stored = kiln_choose_stored_values(module, program->for_gpu, program->arena);
    lowering.homes = KILN_ARRAY(&lowering.arena, KilnHome, module->value_count);
    lowering.uses = kiln_count_uses(&(KilnPass){.module = module, .scratch = &lowering.arena});
    KILN_EACH(function, module->functions) {

        lower_function(&lowering, *function);
        if (*function == module->entry)
            break;
    }
    kiln_arena_release(&lowering.arena);
}
