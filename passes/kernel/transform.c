#include "passes/kernel/transform.h"

#include <string.h>

void kiln_replace_axis(KilnTransform *transform, KilnExpr variable, KilnExpr replacement)
{
    transform->mask |= variable->axes;
    transform->replacements[kiln_bit_of_variable(variable)] = replacement;
}

void kiln_transform_release(KilnTransform *transform)
{
    kiln_arena_release(&transform->arena);
    transform->done = (KilnTable){0};
}

static KilnExpr replace_variable(void *context, const KilnAtom *atom)
{
    KilnTransform *transform = context;
    if (!atom->owner)
        return atom->axes ? transform->replacements[__builtin_ctzll(atom->axes)] : NULL;
    KilnScalar source = kiln_transform(transform, atom->owner);
    return source == atom->owner ? NULL : kiln_bounded_index(transform->program, source, atom->extent);
}

KilnExpr kiln_transform_index(KilnTransform *transform, KilnExpr index)
{
    return index->has_variables ? kiln_expr_substitute(index, replace_variable, transform) : index;
}

static KilnScalar rebuild_indexed(KilnTransform *transform, KilnScalar x)
{
    KilnProgram *program = transform->program;
    if (!transform->mask && !x->operand_count)
        return x;
    KilnExpr index = kiln_transform_index(transform, x->index);
    if (index == x->index)
        return x;
    if (x->kind == KILN_SCALAR_INDEX)
        return kiln_scalar_index(program, x->element, index);
    if (x->kind == KILN_SCALAR_TEST)
        return kiln_scalar_test(program, kiln_expr(program->exprs, 0), index);
    return kiln_scalar_load(program, x->buffer, index, x->flags & KILN_SPECULATIVE);
}

static KilnScalar rebuild(KilnTransform *transform, KilnScalar x)
{
    if (x->index)
        return rebuild_indexed(transform, x);
    if (x->kind == KILN_SCALAR_OP && x->op == KILN_OP_SELECT) {
        KilnScalar condition = kiln_transform(transform, x->operands[0]);
        if (condition->kind == KILN_SCALAR_CONSTANT)
            return kiln_transform(transform, x->operands[condition->number ? 1 : 2]);
    }
    KilnScalar *operands = KILN_ARRAY(&transform->arena, KilnScalar, x->operand_count);
    bool changed = false;
    for (int i = 0; i < x->operand_count; i++) {
        operands[i] = kiln_transform(transform, x->operands[i]);
        changed |= operands[i] != x->operands[i];
    }
    return changed ? kiln_scalar(transform->program, *x, x->operand_count, operands) : x;
}

KilnScalar kiln_transform(KilnTransform *transform, KilnScalar x)
{
    if (!x || (transform->mask && !(x->axes & transform->mask)))
        return x;
    transform->done.arena = &transform->arena;
    void **slot = kiln_table_slot_of(&transform->done, x);
    if (!*slot) {
        KilnScalar rebuilt = rebuild(transform, x);
        /* What a scalar folds to is an operand that has been through the hook, or a constant or an index. */
        bool folded = rebuilt->kind != x->kind || rebuilt->op != x->op;
        *slot = (void *)(transform->hook && !folded ? transform->hook(transform->context, rebuilt) : rebuilt);
    }
    return *slot;
}

void kiln_transform_stores(KilnTransform *transform, const KilnLeaf *from, KilnLeaf *to)
{
    KILN_EACH(store, from->stores) {
        KilnScalar guard = kiln_transform(transform, store->guard);
        if (guard && kiln_scalar_is(guard, 0))
            continue;
        KilnExpr offset = kiln_transform_index(transform, store->target->index);
        kiln_add_store(transform->program, to, store->target->buffer, offset, kiln_transform(transform, store->value));
        to->stores.items[to->stores.count - 1].guard = guard && !kiln_scalar_is(guard, 1) ? guard : NULL;
    }
}

void kiln_transform_leaf(KilnTransform *transform, KilnLeaf *leaf)
{
    KilnLeaf old = *leaf;
    memset(&leaf->stores, 0, sizeof leaf->stores);
    kiln_transform_stores(transform, &old, leaf);
    kiln_transform_release(transform);
}

KilnScalar kiln_at(KilnProgram *program, KilnScalar x, KilnExpr variable, KilnExpr replacement)
{
    KilnTransform transform = {.program = program};
    kiln_replace_axis(&transform, variable, replacement);
    x = kiln_transform(&transform, x);
    kiln_transform_release(&transform);
    return x;
}

typedef struct Mover {
    KilnScalarHook move;
    void *context;
} Mover;

static KilnScalar move_load(void *context, KilnScalar x)
{
    const Mover *mover = context;
    return x->kind == KILN_SCALAR_LOAD ? mover->move(mover->context, x) : x;
}

void kiln_move_places(KilnProgram *program, KilnStatement *statement, KilnScalarHook move, void *context)
{
    KilnTransform transform = {program, move_load, .context = &(Mover){move, context}};
    statement->control = kiln_transform(&transform, statement->control);
    kiln_transform_leaf(&transform, &statement->leaf);
    KILN_EACH(store, statement->leaf.stores)
        store->target = move(context, store->target);
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            kiln_move_places(program, *inner, move, context);
}

KilnScalar kiln_moved_place(KilnProgram *program, KilnScalar place, KilnFlatBuffer *buffer, KilnExpr index)
{
    KilnScalarNode model = *place;
    model.buffer = buffer;
    model.index = index;
    return kiln_scalar(program, model, 0, NULL);
}

static uint64_t without_bit(uint64_t mask, int bit)
{
    return (mask & (KILN_BIT(bit) - 1)) | (mask >> (bit + 1) << bit);
}

void kiln_restrict_axis(KilnProgram *program, KilnLeaf *leaf, int axis, KilnExpr start, KilnExpr extent)
{
    const KilnAxes *old = leaf->axes;
    KilnExpr shape[KILN_AXIS_BITS] = {0}, index[KILN_AXIS_BITS];
    for (int i = 0; i < old->count; i++)
        shape[i] = i == axis ? extent : kiln_extent(old->variables[i]);
    leaf->axes = kiln_axes_of_shape(program, false, old->count, shape, index);
    if (leaf->axes->count < old->count) {
        leaf->sequential = without_bit(leaf->sequential, axis);
        leaf->window = without_bit(leaf->window, axis);
    }
    KilnTransform transform = {.program = program};
    for (int i = 0; i < old->count; i++)
        kiln_replace_axis(&transform, old->variables[i], i == axis ? kiln_expr_add(start, index[i]) : index[i]);
    kiln_transform_leaf(&transform, leaf);
}

typedef struct Arguments {
    int width;
    const KilnScalar *old, *new;
} Arguments;

static KilnScalar bind_parameter(void *context, KilnScalar x)
{
    const Arguments *arguments = context;
    if (x->kind != KILN_SCALAR_PARAMETER)
        return x;
    return x->number < arguments->width ? arguments->old[x->number] : arguments->new[x->number - arguments->width];
}

void kiln_combine(KilnProgram *program, KilnScalar fold, const KilnScalar *old, const KilnScalar *new,
                  KilnScalar *result)
{
    if (fold->op != KILN_NO_OP) {
        bool fresh = old[0] == kiln_scalar_identity(program, fold->op, old[0]->element);
        result[0] = fresh ? new[0] : kiln_scalar_binary(program, fold->op, old[0], new[0]);
        return;
    }
    int width = kiln_fold_width(fold);
    Arguments arguments = {width, NULL, new};
    KilnTransform transform = {program, bind_parameter, &arguments, .mask = KILN_BIT(KILN_STATE_BIT)};
    arguments.old = KILN_COPY(&transform.arena, KilnScalar, old, width);
    for (int i = 0; i < width; i++)
        result[i] = kiln_transform(&transform, fold->operands[2 * width + i]);
    kiln_transform_release(&transform);
}

void kiln_accumulate(KilnProgram *program, KilnScalar fold, const KilnScalar *old, const KilnScalar *new,
                     KilnScalar *result)
{
    bool fuses = fold->flags & KILN_FUSES_PRODUCT && new[0]->kind == KILN_SCALAR_OP && new[0]->op == KILN_OP_MUL;
    if (!fuses || old[0] == kiln_scalar_identity(program, KILN_OP_ADD, old[0]->element)) {
        kiln_combine(program, fold, old, new, result);
        return;
    }
    KilnScalarNode model = {.kind = KILN_SCALAR_OP, .element = old[0]->element, .op = KILN_OP_MULADD};
    result[0] = kiln_scalar(program, model, 3, (KilnScalar[]){new[0]->operands[0], new[0]->operands[1], old[0]});
}

KilnScalar kiln_fold_like(KilnProgram *program, KilnScalar model, const KilnAxes *over, const KilnScalar *initial,
                          const KilnScalar *inputs)
{
    int width = kiln_fold_width(model);
    KilnScalar *operands = KILN_COPY(program->arena, KilnScalar, model->operands, model->operand_count);
    for (int i = 0; i < width; i++) {
        operands[i] = initial[i];
        operands[width + i] = inputs[i];
    }
    KilnScalarNode fold = *model;
    fold.over = over;
    fold.element = initial[0]->element;
    return kiln_scalar(program, fold, model->operand_count, operands);
}

static const KilnAxes *inputs_over(KilnProgram *program, KilnScalar fold, KilnStretch stretch, KilnScalar *inputs)
{
    const KilnAxes *old = fold->over;
    KilnExpr shape[KILN_AXIS_BITS] = {0}, index[KILN_AXIS_BITS];
    for (int i = 0; i < old->count; i++)
        shape[i] = i == stretch.axis ? stretch.steps : kiln_extent(old->variables[i]);
    const KilnAxes *over = kiln_axes_of_shape(program, true, old->count, shape, index);
    index[stretch.axis] = kiln_expr_add(stretch.start, kiln_expr_times(index[stretch.axis], stretch.stride));
    KilnTransform transform = {.program = program};
    for (int i = 0; i < old->count; i++)
        kiln_replace_axis(&transform, old->variables[i], index[i]);
    for (int i = 0, width = kiln_fold_width(fold); i < width; i++)
        inputs[i] = kiln_transform(&transform, fold->operands[width + i]);
    kiln_transform_release(&transform);
    return over;
}

void kiln_advance_fold(KilnProgram *program, KilnScalar fold, KilnStretch stretch, KilnScalar *state)
{
    if (kiln_expr_is(stretch.steps, 0))
        return;
    int width = kiln_fold_width(fold);
    KilnScalar *inputs = KILN_ARRAY(program->arena, KilnScalar, width);
    const KilnAxes *over = inputs_over(program, fold, stretch, inputs);
    if (!over->count) {
        kiln_accumulate(program, fold, state, inputs, state);
        return;
    }
    KilnScalar part = kiln_fold_like(program, fold, over, state, inputs);
    for (int i = 0; i < width; i++)
        state[i] = kiln_scalar_component(program, part, i);
}

KilnScalar kiln_part_of_fold(KilnProgram *program, KilnScalar fold, int axis, KilnExpr start, KilnExpr extent)
{
    KilnScalar state = kiln_scalar_identity(program, fold->op, fold->element);
    kiln_advance_fold(program, fold, (KilnStretch){axis, start, extent, 1}, &state);
    return state;
}
