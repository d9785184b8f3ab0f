/* The variables of kernels: axes, loop counters and computed indices. */
#include "passes/kernel/program.h"

/* Keys in the table that scalars share, which are told apart by their first word and their length. */
enum { AXIS_KEY = -1, AXES_KEY = -2, INDEX_KEY = -3 };

static KilnAtom variable_below(KilnExpr extent, const char *name)
{
    int64_t high = extent->range.high == INT64_MAX ? INT64_MAX : extent->range.high - 1;
    return (KilnAtom){KILN_ATOM_VARIABLE, .name = name, .extent = extent, .range = {0, high < 0 ? 0 : high}};
}

static const char *axis_name(KilnArena *arena, int bit)
{
    if (bit > KILN_FIRST_FOLD_BIT)
        return bit == KILN_LANE_BIT ? "lane" : "tail";
    bool of_fold = bit > KILN_FIRST_FOLD_BIT / 2;
    return kiln_format(arena, "%c%d", of_fold ? 'r' : 'i', of_fold ? KILN_FIRST_FOLD_BIT - bit : bit);
}

KilnExpr kiln_axis_variable(KilnProgram *program, int bit, KilnExpr extent)
{
    const int key[] = {AXIS_KEY, bit, extent->id};
    void **slot = kiln_table_slot(&program->interned, key, sizeof key);
    if (!*slot) {
        KilnAtom atom = variable_below(extent, axis_name(program->arena, bit));
        atom.axes = KILN_BIT(bit);
        *slot = (void *)kiln_expr_leaf(program->exprs, atom);
    }
    return *slot;
}

const KilnAxes *kiln_axes(KilnProgram *program, bool of_fold, int count, const KilnExpr *extents)
{
    if (count > KILN_FIRST_FOLD_BIT) {
        program->too_many_axes = true;
        count = KILN_FIRST_FOLD_BIT;
    }
    int key[KILN_AXIS_BITS + 2] = {AXES_KEY, of_fold};
    for (int i = 0; i < count; i++)
        key[i + 2] = extents[i]->id;
    void **slot = kiln_table_slot(&program->interned, key, (size_t)(count + 2) * sizeof *key);
    if (*slot)
        return *slot;
    KilnExpr *variables = KILN_ARRAY(program->arena, KilnExpr, count);
    KilnAxes *axes = *slot = KILN_NEW(program->arena, KilnAxes);
    *axes = (KilnAxes){count, variables, 0, kiln_expr(program->exprs, 1)};
    for (int i = 0; i < count; i++) {
        variables[i] = kiln_axis_variable(program, of_fold ? KILN_FIRST_FOLD_BIT - i : i, extents[i]);
        axes->mask |= variables[i]->axes;
        axes->points = kiln_expr_mul(axes->points, extents[i]);
    }
    return axes;
}

const KilnAxes *kiln_axes_of_shape(KilnProgram *program, bool of_fold, int rank, const KilnExpr *shape, KilnExpr *index)
{
    KilnExpr extents[KILN_MAX_RANK] = {0};
    int count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (!kiln_expr_is(shape[axis], 1))
            extents[count++] = shape[axis];
    const KilnAxes *axes = kiln_axes(program, of_fold, count, extents);
    for (int axis = 0, next = 0; axis < rank; axis++)
        index[axis] = kiln_expr_is(shape[axis], 1) || next == axes->count ? kiln_expr(program->exprs, 0)
                                                                          : axes->variables[next++];
    return axes;
}

const KilnAxes *kiln_with_last_axis(KilnProgram *program, const KilnAxes *axes, KilnExpr extent)
{
    KilnExpr extents[KILN_AXIS_BITS];
    for (int i = 0; i <= axes->count; i++)
        extents[i] = i < axes->count ? kiln_extent(axes->variables[i]) : extent;
    return kiln_axes(program, false, axes->count + 1, extents);
}

KilnExpr kiln_point_number(const KilnAxes *axes)
{
    KilnExpr number = kiln_expr(axes->points->pool, 0);
    for (int i = 0; i < axes->count; i++)
        number = kiln_expr_add(kiln_expr_mul(number, kiln_extent(axes->variables[i])), axes->variables[i]);
    return number;
}

static KilnExpr bounding_atom(KilnExprPool *pool, const KilnAtom *atom)
{
    KilnExpr whole = kiln_expr_of_atom(pool, atom);
    if (!whole->has_variables)
        return whole;
    if (atom->kind == KILN_ATOM_MIN && !(atom->lhs->has_variables && atom->rhs->has_variables))
        return atom->lhs->has_variables ? atom->rhs : atom->lhs;
    if (atom->kind == KILN_ATOM_MAX)
        return kiln_expr_max(kiln_bounding_count(atom->lhs), kiln_bounding_count(atom->rhs));
    if (atom->kind == KILN_ATOM_DIV && !atom->rhs->has_variables)
        return kiln_expr_div(kiln_bounding_count(atom->lhs), atom->rhs);
    return kiln_expr(pool, atom->range.high);
}

/* Counters are never negative, and appear in an extent as `min(tile, size - tile * counter)`. */
KilnExpr kiln_bounding_count(KilnExpr count)
{
    KilnExpr bound = kiln_expr(count->pool, count->constant);
    for (int t = 0; t < count->term_count; t++) {
        KilnExpr product = kiln_expr(count->pool, count->terms[t].coefficient);
        for (int i = 0; i < count->terms[t].degree; i++)
            product = kiln_expr_mul(product, bounding_atom(count->pool, count->terms[t].atoms[i]));
        if (count->terms[t].coefficient > 0 || !kiln_expr_of_term(count->pool, count->terms[t])->has_variables)
            bound = kiln_expr_add(bound, product);
    }
    return bound;
}

KilnExpr kiln_counter(KilnProgram *program, KilnExpr extent)
{
    const char *name = kiln_format(program->arena, "t%d", program->counter_count++);
    KilnAtom open_ended = {KILN_ATOM_VARIABLE, .name = name, .range = {0, INT64_MAX}};
    return kiln_expr_leaf(program->exprs, extent ? variable_below(extent, name) : open_ended);
}

KilnExpr kiln_exact_index(KilnProgram *program, KilnScalar x)
{
    if (x->kind == KILN_SCALAR_INDEX)
        return x->index;
    if (x->kind != KILN_SCALAR_CONSTANT || !kiln_is_integer(x->element))
        return NULL;
    /* Larger constants are hashes and masks rather than indices, and could overflow a product. */
    int64_t value = kiln_load_integer(x->element, &x->number);
    bool modest = value <= KILN_MAX_TENSOR_BYTES && value >= (kiln_is_signed(x->element) ? -KILN_MAX_TENSOR_BYTES : 0);
    return modest ? kiln_expr(program->exprs, value) : NULL;
}

KilnExpr kiln_bounded_index(KilnProgram *program, KilnScalar x, KilnExpr extent)
{
    KilnExpr zero = kiln_expr(program->exprs, 0), exact = kiln_exact_index(program, x);
    if (extent->range.high <= 1)
        return zero;
    if (exact && kiln_expr_proves_le(zero, exact) && kiln_expr_proves_lt(exact, extent))
        return exact;
    const int key[] = {INDEX_KEY, x->id, extent->id};
    void **slot = kiln_table_slot(&program->interned, key, sizeof key);
    if (!*slot) {
        KilnAtom atom = variable_below(extent, kiln_format(program->arena, "%%%d", x->id));
        atom.axes = x->axes;
        atom.owner = x;
        *slot = (void *)kiln_expr_leaf(program->exprs, atom);
    }
    return *slot;
}
