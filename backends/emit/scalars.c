/* Leaves, and the scalars and vectors that they compute. */
#include <assert.h>

#include "backends/emit/emitter.h"

void kiln_begin_leaf(KilnEmitter *e, int lanes)
{
    e->lanes = lanes;
    e->known = KILN_NEW(&e->leaf_arena, KilnKnown);
    e->known->values.arena = &e->leaf_arena;
    e->survey = (KilnSurvey){.seen.arena = &e->leaf_arena};
}

void kiln_end_leaf(KilnEmitter *e)
{
    kiln_arena_release(&e->leaf_arena);
    e->known = NULL;
}

MlirValue kiln_recall(const KilnEmitter *e, const void *key)
{
    const void *value = NULL;
    for (const KilnKnown *known = e->known; known && !value; known = known->outer)
        value = kiln_table_get(&known->values, key);
    return (MlirValue){value};
}

MlirValue kiln_remember(KilnEmitter *e, const void *key, MlirValue value)
{
    *kiln_table_slot_of(&e->known->values, key) = (void *)value.ptr;
    return value;
}

MlirValue kiln_emit_as(KilnEmitter *e, KilnScalar x, int lanes)
{
    if (lanes == 1 || x->axes & KILN_LANES)
        return kiln_emit_scalar(e, x);
    const void *as_vector = &x->axes;
    MlirValue known = kiln_recall(e, as_vector);
    if (known.ptr)
        return known;
    return kiln_remember(e, as_vector,
                         x->kind == KILN_SCALAR_CONSTANT ? kiln_mlir_constant(&e->m, x->element, lanes, x->number)
                                                         : kiln_mlir_broadcast(&e->m, kiln_emit_scalar(e, x), lanes));
}

static MlirValue operation(KilnEmitter *e, KilnScalar x)
{
    MlirValue operands[3];
    for (int i = 0; i < x->operand_count; i++)
        operands[i] = kiln_emit_as(e, x->operands[i], x->axes & KILN_LANES ? e->lanes : 1);
    return kiln_emit_op(e, x->op, x->operands[x->operand_count - 1]->element, x->element, operands);
}

static MlirValue shuffle(KilnEmitter *e, KilnScalar x)
{
    int64_t pattern[64];
    for (int i = 0; i < e->lanes; i++)
        pattern[i] = x->pattern[i];
    MlirValue a = kiln_emit_as(e, x->operands[0], e->lanes), b = kiln_emit_as(e, x->operands[1], e->lanes);
    return kiln_mlir_shuffle(&e->m, a, b, e->lanes, pattern);
}

static MlirValue across(KilnEmitter *e, KilnScalar x)
{
    int64_t steps[64];
    for (int i = 0; i < e->lanes; i++)
        steps[i] = i;
    MlirValue value = kiln_emit_as(e, x->operands[0], e->lanes);
    for (int half = e->lanes / 2; half > 0; half /= 2) {
        MlirValue halves[2];
        for (int i = 0; i < 2; i++)
            halves[i] = half > 1 ? kiln_mlir_shuffle(&e->m, value, value, half, i ? steps + half : steps)
                                 : kiln_mlir_extract(&e->m, value, i);
        value = kiln_emit_op(e, x->op, x->element, x->element, halves);
    }
    return value;
}

static MlirValue test(KilnEmitter *e, KilnExpr index)
{
    MlirValue value = kiln_emit_index(e, index);
    return kiln_mlir_test(&e->m, KILN_SLE,
                          kiln_mlir_constant(&e->m, kiln_index_element(e, index), kiln_mlir_lanes(value), 0), value);
}

static MlirValue compute(KilnEmitter *e, KilnScalar x)
{
    switch (x->kind) {
    case KILN_SCALAR_CONSTANT:
        return kiln_mlir_constant(&e->m, x->element, 1, x->number);
    case KILN_SCALAR_INDEX:
        return kiln_mlir_resize(&e->m, kiln_emit_index(e, x->index), kiln_index_element(e, x->index), x->element);
    case KILN_SCALAR_TEST:
        return test(e, x->index);
    case KILN_SCALAR_LOAD:
        return e->rules->load(e, x);
    case KILN_SCALAR_ADDRESS:
        return kiln_mlir_unary(&e->m, "llvm.ptrtoint", e->m.i64, kiln_buffer_address(e, x->buffer));
    case KILN_SCALAR_COMPONENT:
        kiln_emit_fold(e, x->operands[0]);
        return kiln_recall(e, x);
    case KILN_SCALAR_SHUFFLE:
        return shuffle(e, x);
    case KILN_SCALAR_LANE:
        return kiln_mlir_extract(&e->m, kiln_emit_scalar(e, x->operands[0]), x->number);
    case KILN_SCALAR_ACROSS:
        return across(e, x);
    case KILN_SCALAR_EXCHANGE:
        return e->rules->exchange(e, x);
    default:
        assert(x->kind == KILN_SCALAR_OP);
        return operation(e, x);
    }
}

MlirValue kiln_emit_scalar(KilnEmitter *e, KilnScalar x)
{
    MlirValue known = kiln_recall(e, x);
    return known.ptr ? known : kiln_remember(e, x, compute(e, x));
}

MlirValue kiln_emit_control(KilnEmitter *e, KilnScalar x)
{
    kiln_begin_leaf(e, 1);
    MlirValue value = kiln_emit_scalar(e, x);
    kiln_end_leaf(e);
    return value;
}

/* Whether a later store of the leaf overwrites this one. */
static bool *find_overwritten(KilnEmitter *e, const KilnLeaf *leaf)
{
    bool *overwritten = KILN_ARRAY(&e->leaf_arena, bool, leaf->stores.count);
    KilnTable later = {.arena = &e->leaf_arena};
    for (int i = leaf->stores.count - 1; i >= 0; i--) {
        void **slot = kiln_table_slot_of(&later, leaf->stores.items[i].target);
        overwritten[i] = *slot;
        *slot = overwritten;
    }
    return overwritten;
}

void kiln_emit_leaf(KilnEmitter *e, const KilnLeaf *leaf)
{
    assert(!leaf->axes->count);
    kiln_begin_leaf(e, leaf->lanes);
    e->survey = kiln_survey(&e->leaf_arena, leaf);
    KilnMlirNest guarded = {0};
    if (kiln_is_guarded(leaf))
        guarded = kiln_mlir_open_if(&e->m, kiln_emit_scalar(e, leaf->stores.items[0].guard), false);
    const bool *overwritten = find_overwritten(e, leaf);
    for (int i = 0; i < leaf->stores.count; i++) {
        const KilnStore *store = &leaf->stores.items[i];
        assert(store->guard == leaf->stores.items[0].guard);
        for (int source = 0; source < store->target->operand_count && !overwritten[i]; source++)
            kiln_emit_scalar(e, store->target->operands[source]);
        if (!overwritten[i])
            kiln_emit_scalar(e, store->value);
    }
    for (int i = 0; i < leaf->stores.count; i++)
        if (!overwritten[i])
            e->rules->store(e, &leaf->stores.items[i]);
    if (guarded.op.ptr)
        kiln_mlir_close(&e->m, guarded, 0, NULL);
    kiln_end_leaf(e);
}
