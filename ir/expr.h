/* Integer expressions: the sizes of axes, and the indices that kernels compute.
 *
 * An expression is a polynomial over atoms, kept in one normal form and interned, so equal pointers mean equal
 * values. Every expression knows its bounds, and construction uses them: `min(i, 9)` is `i` where i < 10. */
#ifndef KILN_IR_EXPR_H
#define KILN_IR_EXPR_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/table.h"

typedef const struct KilnPolynomial *KilnExpr;

typedef enum KilnAtomKind {
    KILN_ATOM_SYMBOL,   /* A size that the caller supplies. */
    KILN_ATOM_VARIABLE, /* A loop counter or a computed index. Only kernels have these. */
    KILN_ATOM_DIV,      /* Rounds down. With a divisor below 1, this and MOD have some value and do not trap. */
    KILN_ATOM_MOD,
    KILN_ATOM_MIN,
    KILN_ATOM_MAX,
} KilnAtomKind;

/* Inclusive. INT64_MIN and INT64_MAX stand for no bound. */
typedef struct KilnRange {
    int64_t low, high;
} KilnRange;

typedef struct KilnAtom {
    KilnAtomKind kind;
    int id; /* In order of creation. */
    KilnRange range;
    uint64_t axes;     /* The kernel axes that it depends on, a bit for each. */
    KilnExpr lhs, rhs; /* DIV, MOD, MIN and MAX. */
    const char *name;  /* SYMBOL and VARIABLE. */
    int number;        /* SYMBOL: its place among the module's sizes. */
    KilnExpr extent;   /* VARIABLE: where set, 0 <= variable < extent. */
    const void *owner; /* VARIABLE: for its creator's use. */
} KilnAtom;

typedef struct KilnTerm {
    int64_t coefficient;
    int degree; /* At least 1. */
    const KilnAtom *const *atoms;
} KilnTerm;

typedef struct KilnPolynomial {
    struct KilnExprPool *pool;
    int id;
    int64_t constant;
    int term_count;
    const KilnTerm *terms;
    KilnRange range;
    uint64_t axes;
    bool has_variables;
    int weight; /* The number of atoms when written out. */
} KilnPolynomial;

/* `KilnExprPool pool = {.table.arena = arena}` is ready for use, and must not move afterwards. */
typedef struct KilnExprPool {
    KilnTable table;
    int next_id;
    bool overflowed; /* Set for good once a coefficient has wrapped or an expression has grown absurdly. */
} KilnExprPool;

KilnExpr kiln_expr(KilnExprPool *pool, int64_t constant);
/* A new SYMBOL or VARIABLE, distinct from all others. The pool fills in `id`. */
KilnExpr kiln_expr_leaf(KilnExprPool *pool, KilnAtom atom);
KilnExpr kiln_expr_of_atom(KilnExprPool *pool, const KilnAtom *atom);
KilnExpr kiln_expr_of_term(KilnExprPool *pool, KilnTerm term);

KilnExpr kiln_expr_add(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_sub(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_mul(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_div(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_mod(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_min(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_max(KilnExpr a, KilnExpr b);
KilnExpr kiln_expr_plus(KilnExpr a, int64_t constant);
KilnExpr kiln_expr_times(KilnExpr a, int64_t constant);
KilnExpr kiln_expr_ceil_div(KilnExpr a, KilnExpr b);

static inline bool kiln_expr_is_constant(KilnExpr e)
{
    return e->term_count == 0;
}

static inline bool kiln_expr_is(KilnExpr e, int64_t constant)
{
    return e->term_count == 0 && e->constant == constant;
}

/* The greatest, which is 0 only for two zeros. */
int64_t kiln_common_divisor(int64_t a, int64_t b);

/* The atom that `e` consists of, or NULL. */
const KilnAtom *kiln_expr_atom(KilnExpr e);
/* Splits `e` into `factor * atom + rest`, where no term of the rest has the atom itself as a factor. */
KilnExpr kiln_expr_factor(KilnExpr e, const KilnAtom *atom, KilnExpr *rest);
bool kiln_expr_mentions(KilnExpr e, const KilnAtom *leaf);
/* True only where it holds for all values; false means "not proved". */
bool kiln_expr_proves_le(KilnExpr a, KilnExpr b);
bool kiln_expr_proves_lt(KilnExpr a, KilnExpr b);

/* Rebuilds `e` with each SYMBOL and VARIABLE replaced by what `replace` gives; NULL keeps it. */
typedef KilnExpr (*KilnExprReplacer)(void *context, const KilnAtom *leaf);
KilnExpr kiln_expr_substitute(KilnExpr e, KilnExprReplacer replace, void *context);
/* `sizes` is indexed by symbol number. `e` must have no variables. */
int64_t kiln_expr_evaluate(KilnExpr e, const int64_t *sizes);
/* As in `2*n + min(m, 4) - 1`; the functions are div, mod, min and max. */
const char *kiln_expr_text(KilnExpr e);

#endif
