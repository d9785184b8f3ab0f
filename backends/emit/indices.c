/* Index expressions. What is the same in all lanes is computed once, and the rest in 32 bits where it fits. */
#include "backends/emit/emitter.h"

static bool fits_32_bits(KilnExpr index)
{
    return index->range.low > INT32_MIN / 2 && index->range.high < INT32_MAX / 2;
}

KilnElement kiln_index_element(const KilnEmitter *e, KilnExpr index)
{
    return (index->axes & KILN_LANES || e->rules->narrow_indices) && fits_32_bits(index) ? KILN_I32 : KILN_I64;
}

KilnExpr kiln_varying_part(KilnExpr index, KilnExpr *uniform)
{
    KilnExpr varying = kiln_expr(index->pool, 0);
    for (int t = 0; t < index->term_count; t++) {
        KilnExpr term = kiln_expr_of_term(index->pool, index->terms[t]);
        if (term->axes & KILN_LANES)
            varying = kiln_expr_add(varying, term);
    }
    *uniform = kiln_expr_sub(index, varying);
    return varying;
}

MlirValue kiln_emit_index_as(KilnEmitter *e, KilnExpr index, KilnElement element, int lanes)
{
    if (kiln_expr_is_constant(index))
        return kiln_mlir_constant(&e->m, element, lanes, index->constant);
    return kiln_mlir_broadcast(
        &e->m, kiln_mlir_resize(&e->m, kiln_emit_index(e, index), kiln_index_element(e, index), element), lanes);
}

static MlirValue division(KilnEmitter *e, const KilnAtom *atom, KilnElement element, MlirValue a, MlirValue b)
{
    const KilnMlir *m = &e->m;
    int lanes = kiln_mlir_lanes(a);
    if (atom->rhs->range.low < 1)
        b = kiln_mlir_binary(m, "arith.maxsi", b, kiln_mlir_constant(m, element, lanes, 1));
    if (atom->lhs->range.low >= 0)
        return kiln_mlir_binary(m, atom->kind == KILN_ATOM_DIV ? "arith.divui" : "arith.remui", a, b);
    /* For a negative a, floor(a / b) is ~(~a / b). */
    MlirValue sign =
        kiln_mlir_binary(m, "arith.shrsi", a, kiln_mlir_constant(m, element, lanes, kiln_elements[element].bits - 1));
    MlirValue quotient = kiln_mlir_binary(
        m, "arith.xori", kiln_mlir_binary(m, "arith.divui", kiln_mlir_binary(m, "arith.xori", a, sign), b), sign);
    return atom->kind == KILN_ATOM_DIV
               ? quotient
               : kiln_mlir_binary(m, "arith.subi", a, kiln_mlir_binary(m, "arith.muli", quotient, b));
}

static MlirValue emit_atom(KilnEmitter *e, const KilnAtom *atom, KilnElement element)
{
    int lanes = atom->axes & KILN_LANES ? e->lanes : 1;
    if (atom->owner) {
        /* It is known not to be negative, and extending by zeros is the cheaper way. */
        KilnScalar source = atom->owner;
        return kiln_mlir_resize(&e->m, kiln_emit_scalar(e, source),
                                kiln_integer_element(kiln_elements[source->element].bits, false), element);
    }
    if (!atom->lhs && lanes > 1)
        return kiln_mlir_steps(&e->m, element, lanes);
    if (!atom->lhs) {
        MlirValue value = kiln_bound(e, atom);
        return kiln_mlir_resize(&e->m, value, mlirTypeEqual(mlirValueGetType(value), e->m.i64) ? KILN_U64 : KILN_U32,
                                element);
    }
    bool narrow = (lanes > 1 || e->rules->narrow_indices) && fits_32_bits(atom->lhs) && fits_32_bits(atom->rhs);
    KilnElement own = narrow ? KILN_I32 : KILN_I64;
    MlirValue a = kiln_emit_index_as(e, atom->lhs, own, lanes), b = kiln_emit_index_as(e, atom->rhs, own, lanes);
    MlirValue value = atom->kind == KILN_ATOM_MIN || atom->kind == KILN_ATOM_MAX
                          ? kiln_mlir_binary(&e->m, atom->kind == KILN_ATOM_MIN ? "arith.minsi" : "arith.maxsi", a, b)
                          : division(e, atom, own, a, b);
    return kiln_mlir_resize(&e->m, value, own, element);
}

/* Splits off one term, factor or constant at a time, so that indices which differ little share the rest. */
static MlirValue compute(KilnEmitter *e, KilnExpr index)
{
    KilnElement element = kiln_index_element(e, index);
    int lanes = index->axes & KILN_LANES ? e->lanes : 1;
    if (kiln_expr_is_constant(index))
        return kiln_mlir_constant(&e->m, element, 1, index->constant);
    if (kiln_expr_atom(index))
        return emit_atom(e, kiln_expr_atom(index), element);
    KilnTerm first = index->terms[0];
    KilnExpr a, b;
    if (index->term_count == 1 && !index->constant) {
        a = kiln_expr_of_atom(index->pool, first.atoms[0]);
        b = kiln_expr_of_term(index->pool, (KilnTerm){first.coefficient, first.degree - 1, first.atoms + 1});
        return kiln_mlir_binary(&e->m, "arith.muli", kiln_emit_index_as(e, a, element, lanes),
                                kiln_emit_index_as(e, b, element, lanes));
    }
    a = kiln_varying_part(index, &b);
    if (kiln_expr_is(a, 0) || kiln_expr_is(b, 0)) {
        b = index->constant ? kiln_expr(index->pool, index->constant) : kiln_expr_of_term(index->pool, first);
        a = kiln_expr_sub(index, b);
    }
    return kiln_mlir_binary(&e->m, "arith.addi", kiln_emit_index_as(e, a, element, lanes),
                            kiln_emit_index_as(e, b, element, lanes));
}

MlirValue kiln_emit_index(KilnEmitter *e, KilnExpr index)
{
    MlirValue known = kiln_recall(e, index);
    return known.ptr ? known : kiln_remember(e, index, compute(e, index));
}
