/* Decides aliasing: which buffer holds each value, and when a buffer may be written again. */
#include <limits.h>

#include "passes/kernel/fuse.h"
#include "passes/kernel/lowering.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"
#include "passes/reindexing.h"

static int *position_in(KilnTable *table, const void *key)
{
    void **slot = kiln_table_slot_of(table, key);
    return *slot ? *slot : (*slot = KILN_NEW(table->arena, int));
}

/* Readers are met last first, so a value that has been marked has its answer, and so has all that it fuses. */
static void mark_read(void *context, KilnValue **use)
{
    KilnScope *scope = context;
    int *last = position_in(&scope->last_reads, *use);
    if (*last)
        return;
    *last = scope->position;
    if (!scope->lowering->stored[(*use)->id] && (*use)->node)
        kiln_visit_inputs((*use)->node, mark_read, scope);
}

void kiln_open_scope(KilnScope *scope, KilnLowering *lowering, const KilnRegion *region, KilnBlock *block)
{
    *scope = (KilnScope){.lowering = lowering, .block = block, .position = INT_MAX};
    scope->last_reads.arena = scope->busy.arena = scope->wishes.arena = &lowering->arena;
    for (int i = 0; i < region->result_count; i++)
        mark_read(scope, &region->results[i]);
    scope->position = 0;
    KILN_FOR_EACH_NODE(node, region)
        scope->position++;
    KILN_FOR_EACH_NODE_REVERSED(node, region) {
        if (!node->result_count || lowering->stored[node->results[0]->id])
            kiln_visit_inputs(node, mark_read, scope);
        scope->position--;
    }
}

void kiln_lend(KilnScope *scope, KilnFlatBuffer *buffer, const KilnValue *contents)
{
    int *busy = position_in(&scope->busy, kiln_memory_of(buffer));
    const int *last_read = contents ? kiln_table_get(&scope->last_reads, contents) : NULL;
    int needed = last_read && *last_read > scope->position ? *last_read : scope->position;
    *busy = needed > *busy ? needed : *busy;
}

void kiln_settle(KilnScope *scope, const KilnValue *value, KilnFlatBuffer *buffer)
{
    scope->lowering->homes[value->id].buffer = buffer;
    kiln_lend(scope, buffer, value);
}

KilnValue *kiln_same_bytes(const KilnLowering *lowering, KilnValue *value)
{
    while (!lowering->stored[value->id] && (kiln_defined_by(value, KILN_OP_RESHAPE) ||
                                            (kiln_defined_by(value, KILN_OP_REINDEX) && kiln_keeps_order(value->node))))
        value = value->node->operands[0];
    return value;
}

KilnFlatBuffer *kiln_dense_buffer(const KilnLowering *lowering, KilnValue *value)
{
    value = kiln_same_bytes(lowering, value);
    KilnHome *home = &lowering->homes[value->id];
    if (!home->buffer && kiln_defined_by(value, KILN_OP_CONSTANT)) {
        home->buffer = kiln_buffer(lowering->program, value->type->element, value->type->count, KILN_IN_WEIGHTS);
        home->buffer->data = value->node->attributes.data;
        home->buffer->packs_ahead = !kiln_is_shared_constant(lowering->program->module, value);
    }
    return home->buffer;
}

void kiln_wish(KilnScope *scope, KilnValue *value, KilnFlatBuffer *buffer)
{
    for (;;) {
        value = kiln_same_bytes(scope->lowering, value);
        /* A small carry is better off in registers, and copied out after its loop. */
        if (value->node && kiln_has_trait(value->node, KILN_CONTROL) && buffer->storage == KILN_IN_RESULT &&
            kiln_buffer_bytes(buffer)->range.high <= KILN_MAX_STACK_BUFFER_BYTES)
            return;
        void **wish = kiln_table_slot_of(&scope->wishes, value);
        int first;
        if (*wish)
            return;
        *wish = buffer;
        if (!value->node || !kiln_overwritten_operands(value->node, &first))
            return;
        value = value->node->operands[first + value->index];
    }
}

bool kiln_is_free_after(const KilnScope *scope, KilnFlatBuffer *buffer)
{
    const int *busy = buffer && buffer->storage != KILN_IN_ARGUMENT ? kiln_table_get(&scope->busy, buffer) : NULL;
    return busy && *busy <= scope->position;
}

/* As kiln_is_free_after, but the current node does not need it either. */
static bool is_free(const KilnScope *scope, KilnFlatBuffer *buffer)
{
    return kiln_is_free_after(scope, buffer) && *(const int *)kiln_table_get(&scope->busy, buffer) < scope->position;
}

KilnFlatBuffer *kiln_temporary(const KilnScope *scope, const KilnType *type)
{
    return kiln_buffer(scope->lowering->program, type->element, type->count, KILN_IN_WORKSPACE);
}

KilnFlatBuffer *kiln_buffer_for(KilnScope *scope, const KilnValue *value)
{
    KilnFlatBuffer *wish = kiln_table_get(&scope->wishes, value);
    return is_free(scope, wish) ? wish : kiln_temporary(scope, value->type);
}

bool kiln_reads_elsewhere(KilnScalar x, KilnFlatBuffer *buffer, KilnExpr offset)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x);
    bool found = false;
    KILN_EACH(load, survey.scalars)
        found |=
            (*load)->buffer && kiln_memory_of((*load)->buffer) == kiln_memory_of(buffer) && (*load)->index != offset;
    kiln_arena_release(&arena);
    return found;
}
