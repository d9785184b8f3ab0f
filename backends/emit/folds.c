/* Folds become loops with their accumulators in registers. Those over the same axes that do not need each other's
 * results share one loop, which is what makes a register tile out of an unrolled dot. */
#include "backends/emit/emitter.h"
#include "passes/kernel/transform.h"

/* An f32 sum starts afresh after this many terms, so that rounding errors do not grow with its length. */
enum { BLOCK_STEPS = 1024 };

typedef struct Group {
    KilnEmitter *e;
    const KilnAxes *over;
    KILN_LIST(KilnScalar) folds;
    KILN_LIST(KilnScalar) states; /* One for each component of each fold. */
    bool *restarts;               /* For each state, whether it is an f32 sum. */
    KilnTable seen, risky;
} Group;

/* Whether `x` needs a fold that has yet to be emitted. */
static bool waits(Group *group, KilnScalar x)
{
    void **seen = kiln_table_slot_of(&group->seen, x);
    if (!*seen) {
        bool found = false;
        if (!kiln_recall(group->e, x).ptr) {
            found = x->kind == KILN_SCALAR_COMPONENT;
            for (int i = 0; i < x->operand_count && !found; i++)
                found = waits(group, x->operands[i]);
        }
        *seen = found ? (void *)x : (void *)group;
    }
    return *seen == x;
}

/* A fold of one step at most has constant indices, so its loads look invariant even where it has none to make. */
static bool may_read_nothing(Group *group, KilnScalar x)
{
    if (group->over->points->range.low > 0 || x->kind == KILN_SCALAR_COMPONENT)
        return false;
    void **known = kiln_table_slot_of(&group->risky, x);
    if (!*known) {
        bool found = x->kind == KILN_SCALAR_LOAD && x->buffer->count->range.low <= 0;
        for (int i = 0; i < x->operand_count && !found; i++)
            found = may_read_nothing(group, x->operands[i]);
        *known = found ? (void *)x : (void *)group;
    }
    return *known == x;
}

static void hoist(Group *group, KilnScalar x)
{
    void **seen = kiln_table_slot_of(&group->seen, x);
    if (*seen)
        return;
    *seen = group;
    if (!(x->axes & (group->over->mask | KILN_BIT(KILN_STATE_BIT))) && !may_read_nothing(group, x))
        kiln_emit_scalar(group->e, x);
    else
        for (int i = 0; i < x->operand_count; i++)
            hoist(group, x->operands[i]);
}

static void hoist_operands(Group *group, KilnScalar fold)
{
    group->seen = (KilnTable){.arena = &group->e->leaf_arena};
    for (int i = 0; i < fold->operand_count; i++)
        hoist(group, fold->operands[i]);
}

static bool is_emitted(const Group *group, KilnScalar fold)
{
    return kiln_recall(group->e, kiln_scalar_component(group->e->program, fold, 0)).ptr;
}

static void gather_siblings(Group *group, KilnScalar first)
{
    enum { MAX_SIBLINGS = 32 };
    KilnEmitter *e = group->e;
    KILN_PUSH(&e->leaf_arena, &group->folds, first);
    group->seen = (KilnTable){.arena = &e->leaf_arena};
    KILN_EACH(item, e->survey.scalars) {
        KilnScalar fold = *item;
        bool ready = fold != first && fold->kind == KILN_SCALAR_FOLD && fold->over == group->over &&
                     group->folds.count < MAX_SIBLINGS && !is_emitted(group, fold);
        for (int i = 0; ready && i < fold->operand_count; i++)
            ready = !waits(group, fold->operands[i]);
        if (ready)
            KILN_PUSH(&e->leaf_arena, &group->folds, fold);
    }
}

static int lanes_of(const Group *group, int state)
{
    return group->states.items[state]->axes & KILN_LANES ? group->e->lanes : 1;
}

static void take_step(Group *group, MlirValue *values)
{
    KilnEmitter *e = group->e;
    KilnKnown known = {e->known, {.arena = &e->leaf_arena}};
    e->known = &known;
    KilnScalar *next = KILN_ARRAY(&e->leaf_arena, KilnScalar, group->states.count);
    for (int i = 0; i < group->states.count; i++)
        kiln_remember(e, group->states.items[i], values[i]);
    int first = 0;
    KILN_EACH(fold, group->folds) {
        int width = kiln_fold_width(*fold);
        kiln_accumulate(e->program, *fold, group->states.items + first, (*fold)->operands + width, next + first);
        first += width;
    }
    for (int i = 0; i < group->states.count; i++)
        values[i] = kiln_emit_as(e, next[i], lanes_of(group, i));
    e->known = known.outer;
}

static KilnMlirNest open_loop(Group *group, MlirValue begin, MlirValue end, int64_t step, MlirValue *values)
{
    KilnMlir *m = &group->e->m;
    KilnMlirNest nest = kiln_mlir_open_for(m, begin, end, step, group->states.count, values);
    for (int i = 0; i < group->states.count; i++)
        values[i] = mlirBlockGetArgument(m->block, 1 + i);
    return nest;
}

static void close_loop(Group *group, KilnMlirNest nest, MlirValue *values)
{
    kiln_mlir_close(&group->e->m, nest, group->states.count, values);
    for (int i = 0; i < group->states.count; i++)
        values[i] = mlirOperationGetResult(nest.op, i);
}

/* Sets the sums aside and zeroes them; `add_back` undoes that. */
static MlirValue *restart(Group *group, MlirValue *values)
{
    MlirValue *earlier = KILN_COPY(&group->e->leaf_arena, MlirValue, values, group->states.count);
    for (int i = 0; i < group->states.count; i++)
        if (group->restarts[i])
            values[i] = kiln_mlir_float(&group->e->m, group->states.items[i]->element, lanes_of(group, i), -0.0);
    return earlier;
}

static void add_back(const Group *group, const MlirValue *earlier, MlirValue *values)
{
    for (int i = 0; i < group->states.count; i++)
        if (group->restarts[i])
            values[i] = kiln_mlir_binary(&group->e->m, "arith.addf", earlier[i], values[i]);
}

/* Steps of an axis in a block, or 0 where the axis and those within it are short enough to need none. */
static int64_t block_steps(const Group *group, int axis)
{
    bool any = false;
    for (int i = 0; i < group->states.count; i++)
        any |= group->restarts[i];
    double inner = 1, own = (double)kiln_extent(group->over->variables[axis])->range.high;
    for (int i = axis + 1; i < group->over->count; i++)
        inner *= (double)kiln_extent(group->over->variables[i])->range.high;
    if (!any || own * inner <= 2.0 * BLOCK_STEPS)
        return 0;
    return inner >= BLOCK_STEPS ? 1 : (int64_t)(BLOCK_STEPS / inner);
}

static void emit_axis(Group *group, int axis, const MlirValue *extents, MlirValue *values)
{
    KilnMlir *m = &group->e->m;
    if (axis == group->over->count) {
        take_step(group, values);
        return;
    }
    KilnElement counter = kiln_index_element(group->e, kiln_extent(group->over->variables[axis]));
    MlirValue begin = kiln_mlir_constant(m, counter, 1, 0), end = extents[axis], *earlier = NULL;
    int64_t steps = block_steps(group, axis);
    KilnMlirNest blocks = {0};
    if (steps) {
        blocks = open_loop(group, begin, end, steps, values);
        begin = mlirBlockGetArgument(m->block, 0);
        end = kiln_mlir_binary(m, "arith.minsi",
                               kiln_mlir_binary(m, "arith.addi", begin, kiln_mlir_constant(m, counter, 1, steps)), end);
        earlier = restart(group, values);
    }
    KilnMlirNest loop = open_loop(group, begin, end, 1, values);
    kiln_bind(group->e, kiln_expr_atom(group->over->variables[axis]), mlirBlockGetArgument(m->block, 0));
    emit_axis(group, axis + 1, extents, values);
    close_loop(group, loop, values);
    if (steps) {
        add_back(group, earlier, values);
        close_loop(group, blocks, values);
    }
}

static MlirValue *make_states(Group *group)
{
    KilnEmitter *e = group->e;
    int count = 0;
    KILN_EACH(fold, group->folds)
        count += kiln_fold_width(*fold);
    MlirValue *initial = KILN_ARRAY(&e->leaf_arena, MlirValue, count);
    group->restarts = KILN_ARRAY(&e->leaf_arena, bool, count);
    KilnExpr lane = kiln_axis_variable(e->program, KILN_LANE_BIT, kiln_expr(e->program->exprs, e->lanes));
    KILN_EACH(item, group->folds) {
        KilnScalar fold = *item;
        bool varies = fold->axes & KILN_LANES;
        hoist_operands(group, fold);
        for (int i = 0; i < kiln_fold_width(fold); i++) {
            KilnScalarNode state = {KILN_SCALAR_STATE, fold->operands[i]->element, .number = group->states.count,
                                    .index = varies ? lane : NULL, .over = group->over};
            initial[state.number] = kiln_emit_as(e, fold->operands[i], varies ? e->lanes : 1);
            group->restarts[state.number] = fold->op == KILN_OP_ADD && fold->element == KILN_F32;
            KILN_PUSH(&e->leaf_arena, &group->states, kiln_scalar(e->program, state, 0, NULL));
        }
    }
    return initial;
}

void kiln_emit_fold(KilnEmitter *e, KilnScalar fold)
{
    Group group = {.e = e, .over = fold->over, .risky.arena = &e->leaf_arena};
    hoist_operands(&group, fold);
    /* What the operands needed may have had this fold as a sibling. */
    if (is_emitted(&group, fold))
        return;
    gather_siblings(&group, fold);
    MlirValue *values = make_states(&group), *extents = KILN_ARRAY(&e->leaf_arena, MlirValue, group.over->count);
    for (int axis = 0; axis < group.over->count; axis++)
        extents[axis] = kiln_emit_index(e, kiln_extent(group.over->variables[axis]));
    emit_axis(&group, 0, extents, values);
    KILN_EACH(member, group.folds)
        for (int i = 0; i < kiln_fold_width(*member); i++)
            kiln_remember(e, kiln_scalar_component(e->program, *member, i), *values++);
}
