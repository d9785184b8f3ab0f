/* Polynomials in normal form: interning, ring arithmetic, substitution and text. */
#include "ir/expr.h"

#include <assert.h>
#include <inttypes.h>

#include "ir/expr_atom.h"

enum { MAX_TERMS = 128, MAX_DEGREE = 64, MAX_WEIGHT = 1 << 14 };

/* A polynomial under construction, with its terms in order. Their atoms are borrowed. */
typedef struct Sum {
    KilnExprPool *pool;
    int count;
    KilnTerm terms[MAX_TERMS];
} Sum;

static int64_t checked_add(KilnExprPool *pool, int64_t a, int64_t b)
{
    int64_t sum;
    pool->overflowed |= __builtin_add_overflow(a, b, &sum);
    return sum;
}

static int64_t checked_mul(KilnExprPool *pool, int64_t a, int64_t b)
{
    int64_t product;
    pool->overflowed |= __builtin_mul_overflow(a, b, &product);
    return product;
}

static bool is_unbounded(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t bound_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    if (a && b && (is_unbounded(a) || is_unbounded(b) || __builtin_mul_overflow(a, b, &product)))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return product;
}

static int64_t bound_sum(int64_t a, int64_t b, int64_t none)
{
    int64_t sum;
    return is_unbounded(a) || is_unbounded(b) || __builtin_add_overflow(a, b, &sum) ? none : sum;
}

static KilnRange range_product(KilnRange a, KilnRange b)
{
    const int64_t corners[] = {bound_product(a.low, b.low), bound_product(a.low, b.high), bound_product(a.high, b.low),
                               bound_product(a.high, b.high)};
    KilnRange range = {INT64_MAX, INT64_MIN};
    for (int i = 0; i < KILN_COUNT_OF(corners); i++) {
        range.low = corners[i] < range.low ? corners[i] : range.low;
        range.high = corners[i] > range.high ? corners[i] : range.high;
    }
    return range;
}

static void describe(KilnPolynomial *e)
{
    e->range = (KilnRange){e->constant, e->constant};
    for (int t = 0; t < e->term_count; t++) {
        const KilnTerm *term = &e->terms[t];
        KilnRange range = {term->coefficient, term->coefficient};
        for (int i = 0; i < term->degree; i++) {
            const KilnAtom *atom = term->atoms[i];
            range = range_product(range, atom->range);
            e->axes |= atom->axes;
            e->has_variables |=
                atom->lhs ? atom->lhs->has_variables || atom->rhs->has_variables : atom->kind == KILN_ATOM_VARIABLE;
            e->weight += 1 + (atom->lhs ? atom->lhs->weight + atom->rhs->weight : 0);
        }
        e->range.low = bound_sum(e->range.low, range.low, INT64_MIN);
        e->range.high = bound_sum(e->range.high, range.high, INT64_MAX);
    }
}

static KilnExpr intern(KilnExprPool *pool, int64_t constant, int count, const KilnTerm *terms)
{
    enum { KEY_WORDS = 1024 };
    int64_t key[KEY_WORDS];
    int words = 0;
    key[words++] = 0; /* Compound atoms share the table, under their kind. */
    key[words++] = constant;
    for (int t = 0; t < count; t++) {
        if (words + terms[t].degree + 1 > KEY_WORDS) {
            pool->overflowed = true;
            return kiln_expr(pool, 0);
        }
        key[words++] = terms[t].coefficient;
        for (int i = 0; i < terms[t].degree; i++)
            key[words++] = 2 * (int64_t)terms[t].atoms[i]->id + (i + 1 == terms[t].degree);
    }
    void **slot = kiln_table_slot(&pool->table, key, (size_t)words * sizeof *key);
    if (*slot)
        return *slot;
    KilnArena *arena = pool->table.arena;
    KilnTerm *owned = count ? KILN_COPY(arena, KilnTerm, terms, count) : NULL;
    for (int t = 0; t < count; t++)
        owned[t].atoms = KILN_COPY(arena, const KilnAtom *, terms[t].atoms, terms[t].degree);
    KilnPolynomial *e = KILN_NEW(arena, KilnPolynomial);
    *e = (KilnPolynomial){
        .pool = pool, .id = pool->next_id++, .constant = constant, .term_count = count, .terms = owned};
    describe(e);
    pool->overflowed |= e->weight > MAX_WEIGHT;
    *slot = e->weight > MAX_WEIGHT ? (void *)kiln_expr(pool, 0) : e;
    return *slot;
}

KilnExpr kiln_expr(KilnExprPool *pool, int64_t constant)
{
    return intern(pool, constant, 0, NULL);
}

KilnExpr kiln_expr_of_term(KilnExprPool *pool, KilnTerm term)
{
    if (!term.degree || !term.coefficient)
        return kiln_expr(pool, term.coefficient);
    return intern(pool, 0, 1, &term);
}

KilnExpr kiln_expr_of_atom(KilnExprPool *pool, const KilnAtom *atom)
{
    return kiln_expr_of_term(pool, (KilnTerm){1, 1, &atom});
}

KilnExpr kiln_expr_leaf(KilnExprPool *pool, KilnAtom atom)
{
    atom.id = pool->next_id++;
    return kiln_expr_of_atom(pool, KILN_COPY(pool->table.arena, KilnAtom, &atom, 1));
}

KilnExpr kiln_expr_compound(KilnAtomKind kind, KilnExpr lhs, KilnExpr rhs, KilnRange range)
{
    KilnExprPool *pool = lhs->pool;
    if (range.low == range.high && !is_unbounded(range.low))
        return kiln_expr(pool, range.low);
    const int64_t key[] = {kind, lhs->id, rhs->id};
    void **slot = kiln_table_slot(&pool->table, key, sizeof key);
    if (!*slot)
        *slot = (void *)kiln_expr_leaf(
            pool, (KilnAtom){.kind = kind, .range = range, .axes = lhs->axes | rhs->axes, .lhs = lhs, .rhs = rhs});
    return *slot;
}

const KilnAtom *kiln_expr_atom(KilnExpr e)
{
    bool alone = !e->constant && e->term_count == 1 && e->terms[0].coefficient == 1 && e->terms[0].degree == 1;
    return alone ? e->terms[0].atoms[0] : NULL;
}

/* Higher degrees and then younger atoms come first. That is a monomial order, which long division needs. */
static int compare_monomials(const KilnTerm *a, const KilnTerm *b)
{
    if (a->degree != b->degree)
        return b->degree - a->degree;
    for (int i = 0; i < a->degree; i++)
        if (a->atoms[i] != b->atoms[i])
            return b->atoms[i]->id - a->atoms[i]->id;
    return 0;
}

static void append(Sum *sum, KilnTerm term)
{
    if (sum->count == MAX_TERMS)
        sum->pool->overflowed = true;
    else if (term.coefficient)
        sum->terms[sum->count++] = term;
}

KilnExpr kiln_expr_plain_sum(KilnExpr a, KilnExpr b)
{
    if (kiln_expr_is(a, 0) || kiln_expr_is(b, 0))
        return kiln_expr_is(a, 0) ? b : a;
    Sum sum;
    sum.pool = a->pool;
    sum.count = 0;
    for (int i = 0, j = 0; i < a->term_count || j < b->term_count;) {
        int order = i == a->term_count ? 1 : j == b->term_count ? -1 : compare_monomials(&a->terms[i], &b->terms[j]);
        KilnTerm term = order <= 0 ? a->terms[i++] : b->terms[j++];
        if (order == 0)
            term.coefficient = checked_add(a->pool, term.coefficient, b->terms[j++].coefficient);
        append(&sum, term);
    }
    return intern(a->pool, checked_add(a->pool, a->constant, b->constant), sum.count, sum.terms);
}

KilnExpr kiln_expr_add(KilnExpr a, KilnExpr b)
{
    KilnExpr sum = kiln_expr_plain_sum(a, b);
    return a->term_count && b->term_count ? kiln_expr_recombine(sum) : sum;
}

KilnExpr kiln_expr_plus(KilnExpr a, int64_t constant)
{
    return constant ? intern(a->pool, checked_add(a->pool, a->constant, constant), a->term_count, a->terms) : a;
}

KilnExpr kiln_expr_times(KilnExpr a, int64_t constant)
{
    if (constant == 1)
        return a;
    Sum sum;
    sum.pool = a->pool;
    sum.count = 0;
    for (int t = 0; t < a->term_count; t++) {
        KilnTerm term = a->terms[t];
        term.coefficient = checked_mul(a->pool, term.coefficient, constant);
        append(&sum, term);
    }
    return intern(a->pool, checked_mul(a->pool, a->constant, constant), sum.count, sum.terms);
}

KilnExpr kiln_expr_sub(KilnExpr a, KilnExpr b)
{
    return kiln_expr_add(a, kiln_expr_times(b, -1));
}

static KilnExpr multiply_terms(KilnExprPool *pool, const KilnTerm *a, const KilnTerm *b)
{
    const KilnAtom *atoms[MAX_DEGREE];
    if (a->degree + b->degree > MAX_DEGREE) {
        pool->overflowed = true;
        return kiln_expr(pool, 0);
    }
    for (int i = 0, j = 0; i < a->degree || j < b->degree;) {
        bool from_a = j == b->degree || (i < a->degree && a->atoms[i]->id > b->atoms[j]->id);
        atoms[i + j] = from_a ? a->atoms[i] : b->atoms[j];
        from_a ? i++ : j++;
    }
    return kiln_expr_of_term(
        pool, (KilnTerm){checked_mul(pool, a->coefficient, b->coefficient), a->degree + b->degree, atoms});
}

KilnExpr kiln_expr_mul(KilnExpr a, KilnExpr b)
{
    if (!a->term_count || !b->term_count)
        return a->term_count ? kiln_expr_times(a, b->constant) : kiln_expr_times(b, a->constant);
    KilnExpr a_terms = intern(a->pool, 0, a->term_count, a->terms);
    KilnExpr product = kiln_expr_plain_sum(kiln_expr_times(b, a->constant), kiln_expr_times(a_terms, b->constant));
    for (int i = 0; i < a->term_count && !a->pool->overflowed; i++)
        for (int j = 0; j < b->term_count; j++)
            product = kiln_expr_plain_sum(product, multiply_terms(a->pool, &a->terms[i], &b->terms[j]));
    return product;
}

KilnExpr kiln_expr_factor(KilnExpr e, const KilnAtom *atom, KilnExpr *rest)
{
    KilnExpr factor = kiln_expr(e->pool, 0);
    Sum others;
    others.pool = e->pool;
    others.count = 0;
    for (int t = 0; t < e->term_count; t++) {
        const KilnTerm *term = &e->terms[t];
        const KilnAtom *atoms[MAX_DEGREE];
        int kept = 0;
        for (int i = 0; i < term->degree; i++)
            if (term->atoms[i] != atom || kept < i)
                atoms[kept++] = term->atoms[i];
        if (kept == term->degree)
            append(&others, *term);
        else
            factor =
                kiln_expr_plain_sum(factor, kiln_expr_of_term(e->pool, (KilnTerm){term->coefficient, kept, atoms}));
    }
    *rest = intern(e->pool, e->constant, others.count, others.terms);
    return factor;
}

static KilnExpr substitute_atom(KilnExprPool *pool, const KilnAtom *atom, KilnExprReplacer replace, void *context)
{
    static KilnExpr (*const build[])(KilnExpr, KilnExpr) = {[KILN_ATOM_DIV] = kiln_expr_div,
                                                            [KILN_ATOM_MOD] = kiln_expr_mod,
                                                            [KILN_ATOM_MIN] = kiln_expr_min,
                                                            [KILN_ATOM_MAX] = kiln_expr_max};
    KilnExpr replacement = NULL;
    if (atom->lhs) {
        KilnExpr lhs = kiln_expr_substitute(atom->lhs, replace, context);
        KilnExpr rhs = kiln_expr_substitute(atom->rhs, replace, context);
        if (lhs != atom->lhs || rhs != atom->rhs)
            replacement = build[atom->kind](lhs, rhs);
    } else {
        replacement = replace(context, atom);
    }
    return replacement ? replacement : kiln_expr_of_atom(pool, atom);
}

KilnExpr kiln_expr_substitute(KilnExpr e, KilnExprReplacer replace, void *context)
{
    if (!e->term_count)
        return e;
    KilnExpr sum = kiln_expr(e->pool, e->constant);
    for (int t = 0; t < e->term_count; t++) {
        KilnExpr product = kiln_expr(e->pool, e->terms[t].coefficient);
        for (int i = 0; i < e->terms[t].degree; i++)
            product = kiln_expr_mul(product, substitute_atom(e->pool, e->terms[t].atoms[i], replace, context));
        sum = kiln_expr_plain_sum(sum, product);
    }
    return kiln_expr_recombine(sum);
}

static int64_t evaluate_atom(const KilnAtom *atom, const int64_t *sizes)
{
    assert(atom->kind != KILN_ATOM_VARIABLE);
    if (atom->kind == KILN_ATOM_SYMBOL)
        return sizes[atom->number];
    int64_t a = kiln_expr_evaluate(atom->lhs, sizes), b = kiln_expr_evaluate(atom->rhs, sizes);
    if (atom->kind == KILN_ATOM_MIN || atom->kind == KILN_ATOM_MAX)
        return (a < b) == (atom->kind == KILN_ATOM_MIN) ? a : b;
    b = b < 1 ? 1 : b;
    return atom->kind == KILN_ATOM_DIV ? kiln_floor_div(a, b) : a % b + (a % b < 0 ? b : 0);
}

int64_t kiln_expr_evaluate(KilnExpr e, const int64_t *sizes)
{
    uint64_t sum = (uint64_t)e->constant;
    for (int t = 0; t < e->term_count; t++) {
        uint64_t product = (uint64_t)e->terms[t].coefficient;
        for (int i = 0; i < e->terms[t].degree; i++)
            product *= (uint64_t)evaluate_atom(e->terms[t].atoms[i], sizes);
        sum += product;
    }
    return (int64_t)sum;
}

static const char *atom_text(KilnArena *arena, const KilnAtom *atom)
{
    static const char *const names[] = {
        [KILN_ATOM_DIV] = "div", [KILN_ATOM_MOD] = "mod", [KILN_ATOM_MIN] = "min", [KILN_ATOM_MAX] = "max"};
    if (!atom->lhs)
        return atom->name;
    return kiln_format(arena, "%s(%s, %s)", names[atom->kind], kiln_expr_text(atom->lhs), kiln_expr_text(atom->rhs));
}

static const char *append_term_text(KilnArena *arena, const char *text, KilnTerm term)
{
    bool negative = term.coefficient < 0;
    uint64_t magnitude = negative ? -(uint64_t)term.coefficient : (uint64_t)term.coefficient;
    text = kiln_format(arena, "%s%s", text, *text ? (negative ? " - " : " + ") : (negative ? "-" : ""));
    bool has_number = magnitude != 1 || !term.degree;
    if (has_number)
        text = kiln_format(arena, "%s%" PRIu64, text, magnitude);
    for (int i = term.degree - 1; i >= 0; i--)
        text = kiln_format(arena, "%s%s%s", text, has_number || i < term.degree - 1 ? "*" : "",
                           atom_text(arena, term.atoms[i]));
    return text;
}

/* Terms are printed oldest atom first, so that an index reads from its outer axis to its inner one. */
const char *kiln_expr_text(KilnExpr e)
{
    KilnArena *arena = e->pool->table.arena;
    const char *text = "";
    for (int t = e->term_count - 1; t >= 0; t--)
        text = append_term_text(arena, text, e->terms[t]);
    return e->constant || !e->term_count ? append_term_text(arena, text, (KilnTerm){.coefficient = e->constant}) : text;
}

bool kiln_expr_mentions(KilnExpr e, const KilnAtom *leaf)
{
    for (int t = 0; t < e->term_count; t++) {
        for (int i = 0; i < e->terms[t].degree; i++) {
            const KilnAtom *atom = e->terms[t].atoms[i];
            if (atom == leaf ||
                (atom->lhs && (kiln_expr_mentions(atom->lhs, leaf) || kiln_expr_mentions(atom->rhs, leaf))))
                return true;
        }
    }
    return false;
}
