/* Reshapes leave quotients in indices, and dense arrays leave short axes that could be one long one. */
#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/transform.h"
#include "passes/kernel/tuning.h"

typedef KILN_LIST(KilnExpr) Indices;

/* One axis split in two by `divisor`, or, without one, joined with the next. */
typedef struct Change {
    int axis;
    KilnExpr divisor;
} Change;

/* A test of one axis alone, which holds or fails for a whole row of the next, and so survives their joining. */
static bool tests_one_axis(KilnScalar x)
{
    const KilnTerm *term = x->kind == KILN_SCALAR_TEST && x->index->term_count == 1 ? &x->index->terms[0] : NULL;
    return term && term->degree == 1 && !term->atoms[0]->lhs && !term->atoms[0]->owner &&
           (term->coefficient == 1 || term->coefficient == -1);
}

typedef struct Joining {
    KilnProgram *program;
    KilnExpr outer, inner;
} Joining;

static KilnScalar widen_test(void *context, KilnScalar x)
{
    const Joining *joining = context;
    if (!tests_one_axis(x) || x->axes != joining->outer->axes)
        return x;
    KilnExpr row = kiln_extent(joining->inner);
    KilnExpr within =
        x->index->terms[0].coefficient > 0 ? joining->inner : kiln_expr_sub(kiln_expr_plus(row, -1), joining->inner);
    return kiln_scalar_test(joining->program, kiln_expr(row->pool, 0),
                            kiln_expr_add(kiln_expr_mul(x->index, row), within));
}

static Indices indices_of(KilnArena *arena, const KilnSurvey *survey, uint64_t mask)
{
    Indices indices = {0};
    KILN_EACH(x, survey->scalars)
        if ((*x)->index && (*x)->index->axes & mask)
            KILN_PUSH(arena, &indices, (*x)->index);
    return indices;
}

static Indices leaf_indices(KilnArena *arena, const KilnLeaf *leaf)
{
    KilnSurvey survey = kiln_survey(arena, leaf);
    Indices indices = indices_of(arena, &survey, leaf->axes->mask);
    KILN_EACH(store, leaf->stores)
        KILN_PUSH(arena, &indices, store->target->index);
    return indices;
}

static KilnExpr find_divisor(KilnExpr index, KilnExpr variable)
{
    for (int t = 0; t < index->term_count; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (!atom->lhs || !(atom->axes & variable->axes))
                continue;
            KilnExpr stride = kiln_stride(atom->lhs, variable), extent = kiln_extent(variable);
            bool divides = atom->kind == KILN_ATOM_DIV || atom->kind == KILN_ATOM_MOD;
            if (divides && stride && kiln_expr_is(stride, 1) && atom->rhs != extent && !atom->rhs->has_variables &&
                kiln_expr_mul(kiln_expr_div(extent, atom->rhs), atom->rhs) == extent)
                return atom->rhs;
            KilnExpr inner = find_divisor(atom->lhs, variable);
            if (inner)
                return inner;
        }
    }
    return NULL;
}

/* Computed indices do not count here: the loads that they come from are checked in their own right. */
static bool mentions(KilnExpr index, uint64_t mask)
{
    for (int t = 0; t < index->term_count && index->axes & mask; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (atom->lhs ? mentions(atom->lhs, mask) || mentions(atom->rhs, mask) : !atom->owner && atom->axes & mask)
                return true;
        }
    }
    return false;
}

static bool runs_through(KilnExpr index, KilnExpr outer, KilnExpr inner)
{
    KilnExpr rest, outer_stride = kiln_expr_factor(index, kiln_expr_atom(outer), &rest);
    KilnExpr inner_stride = kiln_expr_factor(rest, kiln_expr_atom(inner), &rest);
    return !inner_stride->axes && outer_stride == kiln_expr_mul(inner_stride, kiln_extent(inner)) &&
           !mentions(rest, outer->axes | inner->axes);
}

/* `unlike` marks axes that may not be joined with the next, and `whole` those that may not be split. */
static bool find_change(const KilnAxes *axes, const Indices *indices, uint64_t unlike, uint64_t whole, Change *change)
{
    enum { MAX_AXES = 12 };
    for (int axis = 0; axis < axes->count && axes->count < MAX_AXES; axis++) {
        KILN_EACH(index, *indices) {
            *change = (Change){axis, find_divisor(*index, axes->variables[axis])};
            if (change->divisor && !(whole & axes->variables[axis]->axes))
                return true;
        }
    }
    for (int axis = axes->count - 2; axis >= 0; axis--) {
        bool joins = !(unlike & axes->variables[axis]->axes);
        KILN_EACH(index, *indices)
            joins = joins && runs_through(*index, axes->variables[axis], axes->variables[axis + 1]);
        *change = (Change){axis, NULL};
        if (joins)
            return true;
    }
    return false;
}

static const KilnAxes *apply_change(KilnTransform *transform, const KilnAxes *old, bool of_fold, Change change)
{
    KilnExpr extents[KILN_AXIS_BITS] = {0};
    int at = change.axis, shift = change.divisor ? 1 : -1;
    for (int i = 0; i < old->count; i++)
        extents[i > at ? i + shift : i] = kiln_extent(old->variables[i]);
    if (change.divisor) {
        extents[at] = kiln_expr_div(extents[at], change.divisor);
        extents[at + 1] = change.divisor;
    } else {
        extents[at] = kiln_expr_mul(extents[at], kiln_extent(old->variables[at]));
    }
    const KilnAxes *axes = kiln_axes(transform->program, of_fold, old->count + shift, extents);
    for (int i = 0; i < old->count; i++)
        kiln_replace_axis(transform, old->variables[i], axes->variables[i > at ? i + shift : i]);
    kiln_replace_axis(transform, old->variables[at],
                      change.divisor
                          ? kiln_expr_add(kiln_expr_mul(axes->variables[at], change.divisor), axes->variables[at + 1])
                          : kiln_expr(transform->program->exprs, 0));
    return axes;
}

enum { MAX_CHANGES = 40 };

static KilnScalar normalise_fold(void *context, KilnScalar fold)
{
    KilnProgram *program = context;
    for (int round = 0; fold->kind == KILN_SCALAR_FOLD && !(fold->flags & KILN_SELECTS) && round < MAX_CHANGES;
         round++) {
        KilnTransform transform = {.program = program};
        KilnSurvey survey = kiln_survey_of(&transform.arena, fold);
        Indices indices = indices_of(&transform.arena, &survey, fold->over->mask);
        Change change;
        /* The axes of a fold within this one's inputs would be taken for its own. */
        bool alone = kiln_find_scalar(&survey, KILN_SCALAR_FOLD) == fold;
        if (alone && find_change(fold->over, &indices, 0, 0, &change)) {
            const KilnAxes *over = apply_change(&transform, fold->over, true, change);
            int width = kiln_fold_width(fold);
            KilnScalar *inputs = KILN_ARRAY(&transform.arena, KilnScalar, width);
            for (int i = 0; i < width; i++)
                inputs[i] = kiln_transform(&transform, fold->operands[width + i]);
            fold = kiln_fold_like(program, fold, over, fold->operands, inputs);
        } else {
            round = MAX_CHANGES;
        }
        kiln_transform_release(&transform);
    }
    return fold;
}

static uint64_t changed_mask(uint64_t mask, Change change)
{
    uint64_t below = mask & (KILN_BIT(change.axis + 1) - 1), above = mask >> change.axis;
    return below | (change.divisor ? above << (change.axis + 1) : above >> 1 << change.axis);
}

/* Lets the pixels of a padded image join with their few channels. */
static void widen_tests_over_short_rows(KilnProgram *program, KilnLeaf *leaf)
{
    const KilnAxes *axes = leaf->axes;
    if (axes->count < 2 || kiln_extent(axes->variables[axes->count - 1])->range.high >= KILN_SHORT_AXIS)
        return;
    Joining joining = {program, axes->variables[axes->count - 2], axes->variables[axes->count - 1]};
    KilnLeaf trial = *leaf;
    kiln_transform_leaf(&(KilnTransform){.program = program, .hook = widen_test, .context = &joining}, &trial);
    KilnArena arena = {0};
    Indices indices = leaf_indices(&arena, &trial);
    bool joins = true;
    KILN_EACH(index, indices)
        joins = joins && runs_through(*index, joining.outer, joining.inner);
    kiln_arena_release(&arena);
    if (joins)
        *leaf = trial;
}

void kiln_normalise_axes(KilnProgram *program, KilnLeaf *leaf)
{
    bool has_folds = kiln_has_folds(leaf);
    widen_tests_over_short_rows(program, leaf);
    for (int round = 0; round < MAX_CHANGES; round++) {
        KilnTransform transform = {.program = program};
        Indices indices = leaf_indices(&transform.arena, leaf);
        uint64_t unlike = (leaf->sequential ^ leaf->sequential >> 1) | (leaf->window ^ leaf->window >> 1);
        Change change;
        if (!find_change(leaf->axes, &indices, unlike, has_folds ? leaf->sequential : 0, &change)) {
            kiln_transform_release(&transform);
            break;
        }
        leaf->axes = apply_change(&transform, leaf->axes, false, change);
        leaf->sequential = changed_mask(leaf->sequential, change);
        leaf->window = changed_mask(leaf->window, change);
        kiln_transform_leaf(&transform, leaf);
    }
    if (has_folds)
        kiln_transform_leaf(&(KilnTransform){.program = program, .hook = normalise_fold, .context = program}, leaf);
}
