/* What is known of integer and bool values: their bounds, and whether they are affine. Both are in terms of sizes. */
#ifndef KILN_PASSES_ANALYSIS_INTEGERS_H
#define KILN_PASSES_ANALYSIS_INTEGERS_H

#include "passes/pass.h"

/* Facts about true values, not wrapped ones. They hold wherever an element is computed, so they say nothing about an
 * empty tensor or the body of a loop that does not run. */
typedef struct KilnFacts {
    KilnExpr low, high; /* Inclusive. NULL is no bound, which only 64-bit types lack. */
    /* Where `offset` is set, element i is `offset + strides * i + scale * base`. */
    KilnExpr offset;
    const KilnExpr *strides;
    const KilnValue *base; /* A scalar that is not affine in any other, such as a loop's counter; or NULL. */
    int64_t scale;
} KilnFacts;

/* Facts are found on demand and remembered, so this needs no refreshing while rewrites keep each value's meaning. */
typedef struct KilnIntegers {
    KilnModule *module;
    KilnTable known;
    int depth;
    int64_t *least_sizes; /* By symbol number: what the signature's assertions leave possible. */
} KilnIntegers;

/* No loop runs for longer, and no bound lies further from zero. */
#define KILN_LARGEST_BOUND (INT64_C(1) << 60)

KilnIntegers kiln_integers(const KilnPass *pass);
const KilnFacts *kiln_facts(KilnIntegers *integers, const KilnValue *value);
/* The size expression that every element equals, or NULL. */
KilnExpr kiln_exact_value(KilnIntegers *integers, const KilnValue *value);
/* As kiln_expr_proves_le, for sizes that have passed the signature's assertions. */
bool kiln_size_le(KilnIntegers *integers, KilnExpr a, KilnExpr b);
/* Whether every window of that size which begins at `start` fits an axis. */
bool kiln_window_fits(KilnIntegers *integers, const KilnValue *start, KilnExpr window, KilnExpr axis_size);
/* Whether converting `value` to an integer type changes no element. */
bool kiln_fits_element(KilnIntegers *integers, const KilnValue *value, KilnElement element);
/* Whether a LOOP's body is sure to run. */
bool kiln_loop_runs(KilnIntegers *integers, const KilnNode *loop);

/* As kiln_expr_proves_le, for bounds that may be missing. */
static inline bool kiln_bound_le(KilnExpr high, KilnExpr low)
{
    return high && low && kiln_expr_proves_le(high, low);
}

static inline bool kiln_bound_lt(KilnExpr high, KilnExpr low)
{
    return high && low && kiln_expr_proves_lt(high, low);
}

static inline bool kiln_is_nonnegative(const KilnFacts *facts)
{
    return facts->low && facts->low->range.low >= 0;
}

static inline bool kiln_is_integral(KilnElement element)
{
    return element == KILN_BOOL || kiln_is_integer(element);
}

#endif
