/* Folds in pieces. A body that kiln does not know gains a flag that stands for its missing identity. */
#include "backends/cuda/schedule/steps.h"

static KilnScalar *new_values(const KilnMonoid *monoid)
{
    return KILN_ARRAY(monoid->program->arena, KilnScalar, monoid->width);
}

KilnScalar *kiln_choose(const KilnMonoid *monoid, KilnScalar condition, const KilnScalar *if_true,
                        const KilnScalar *if_false)
{
    KilnScalar *values = new_values(monoid);
    for (int i = 0; i < monoid->width; i++)
        values[i] = kiln_scalar_select(monoid->program, condition, if_true[i], if_false[i]);
    return values;
}

/* An argmax commutes once it puts its two sides in the order of their positions. */
static KilnScalar model_with_flag(const KilnMonoid *monoid)
{
    KilnProgram *program = monoid->program;
    int width = monoid->width;
    KilnScalar *operands = KILN_ARRAY(program->arena, KilnScalar, 3 * width), *a = operands, *b = a + width,
               *results = b + width;
    for (int i = 0; i < 2 * width; i++) {
        KilnScalarNode parameter = {KILN_SCALAR_PARAMETER, monoid->identity[i % width]->element, .number = i};
        operands[i] = kiln_scalar(program, parameter, 0, NULL);
    }
    KilnScalar swaps = monoid->commutes ? kiln_scalar_binary(program, KILN_OP_LT, b[width - 1], a[width - 1])
                                        : kiln_scalar_integer(program, KILN_BOOL, 0);
    kiln_combine(program, monoid->fold, kiln_choose(monoid, swaps, b, a) + 1, kiln_choose(monoid, swaps, a, b) + 1,
                 results + 1);
    for (int i = 1; i < width; i++)
        results[i] = kiln_scalar_select(program, b[0], kiln_scalar_select(program, a[0], results[i], b[i]), a[i]);
    results[0] = kiln_scalar_binary(program, KILN_OP_OR, a[0], b[0]);
    KilnScalarNode model = {KILN_SCALAR_FOLD, KILN_BOOL, KILN_NO_OP, monoid->fold->flags & KILN_SELECTS,
                            .over = kiln_axes(program, true, 0, NULL)};
    return kiln_scalar(program, model, 3 * width, operands);
}

KilnMonoid kiln_monoid_of(KilnProgram *program, KilnScalar fold)
{
    int own = kiln_fold_width(fold), added = fold->op == KILN_NO_OP;
    KilnMonoid monoid = {program, fold, .width = own + added, .added = added,
                         .commutes = !added || fold->flags & KILN_SELECTS};
    monoid.identity = new_values(&monoid);
    monoid.initial = new_values(&monoid);
    monoid.inputs = new_values(&monoid);
    monoid.initial[0] = monoid.inputs[0] = kiln_scalar_integer(program, KILN_BOOL, 1);
    for (int i = 0; i < own; i++) {
        monoid.initial[added + i] = fold->operands[i];
        monoid.inputs[added + i] = fold->operands[own + i];
    }
    for (int i = 0; i < monoid.width; i++)
        monoid.identity[i] = added ? kiln_scalar_integer(program, monoid.initial[i]->element, 0)
                                   : kiln_scalar_identity(program, fold->op, fold->element);
    KilnScalarNode plain = *fold;
    plain.flags = 0;
    monoid.model = added ? model_with_flag(&monoid) : kiln_scalar(program, plain, fold->operand_count, fold->operands);
    return monoid;
}

KilnScalar *kiln_join(const KilnMonoid *monoid, const KilnScalar *earlier, const KilnScalar *later)
{
    KilnScalar *values = new_values(monoid);
    kiln_combine(monoid->program, monoid->model, earlier, later, values);
    return values;
}

KilnScalar *kiln_inputs_at(const KilnMonoid *monoid, KilnTransform *transform, KilnScalar exists)
{
    KilnScalar *values = new_values(monoid);
    for (int i = 0; i < monoid->width; i++)
        values[i] = kiln_transform(transform, monoid->inputs[i]);
    kiln_transform_release(transform);
    values[0] = monoid->added ? exists : kiln_scalar_select(monoid->program, exists, values[0], monoid->identity[0]);
    return values;
}

KilnScalar *kiln_fold_over(const KilnMonoid *monoid, const KilnAxes *over, const KilnScalar *initial,
                           const KilnScalar *inputs)
{
    if (!over->count)
        return kiln_join(monoid, initial, inputs);
    KilnScalar *values = new_values(monoid),
               fold = kiln_fold_like(monoid->program, monoid->model, over, initial, inputs);
    for (int i = 0; i < monoid->width; i++)
        values[i] = kiln_scalar_component(monoid->program, fold, i);
    return values;
}

KilnScalar kiln_is_upper(KilnProgram *program, KilnExpr thread, int distance)
{
    return kiln_scalar_test(program, kiln_expr(program->exprs, distance),
                            kiln_expr_mod(thread, kiln_expr(program->exprs, 2 * (int64_t)distance)));
}

KilnScalar *kiln_join_across(const KilnMonoid *monoid, KilnExpr thread, int distance, const KilnScalar *own,
                             KilnScalar **others)
{
    *others = new_values(monoid);
    for (int i = 0; i < monoid->width; i++)
        (*others)[i] = kiln_scalar(
            monoid->program, (KilnScalarNode){KILN_SCALAR_EXCHANGE, own[i]->element, .number = distance}, 1, &own[i]);
    if (monoid->commutes)
        return kiln_join(monoid, own, *others);
    KilnScalar upper = kiln_is_upper(monoid->program, thread, distance);
    return kiln_join(monoid, kiln_choose(monoid, upper, *others, own), kiln_choose(monoid, upper, own, *others));
}

KilnScalar *kiln_keep(const KilnMonoid *monoid, KilnLeaf *leaf, const KilnScalar *values)
{
    KilnScalar *places = new_values(monoid);
    for (int i = 0; i < monoid->width; i++) {
        places[i] = kiln_register(monoid->program, values[i]->element);
        kiln_assign(monoid->program, leaf, places[i], values[i]);
    }
    return places;
}

KilnGuard kiln_append_guard(const KilnCrew *crew, KilnBlock *block, KilnScalar has_work)
{
    if (kiln_scalar_is(has_work, 1))
        return (KilnGuard){0};
    KilnLeaf *before = kiln_thread_leaf(crew, block);
    return (KilnGuard){before, kiln_thread_leaf(crew, kiln_append_if(crew->program, block, has_work))};
}

KilnScalar *kiln_guarded(const KilnMonoid *monoid, KilnGuard guard, KilnScalar *values)
{
    if (!guard.within)
        return values;
    KilnScalar *places = kiln_keep(monoid, guard.before, monoid->identity);
    for (int i = 0; i < monoid->width; i++)
        kiln_assign(monoid->program, guard.within, places[i], values[i]);
    return places;
}

typedef struct Replacement {
    KilnScalar fold;
    const KilnScalar *values;
} Replacement;

static KilnScalar replace_component(void *context, KilnScalar x)
{
    const Replacement *replacement = context;
    return x->kind == KILN_SCALAR_COMPONENT && x->operands[0] == replacement->fold ? replacement->values[x->number] : x;
}

void kiln_replace_fold(const KilnMonoid *monoid, KilnLeaf *leaf, const KilnScalar *values)
{
    Replacement replacement = {monoid->fold, values + monoid->added};
    kiln_transform_leaf(
        &(KilnTransform){.program = monoid->program, .hook = replace_component, .context = &replacement}, leaf);
}
