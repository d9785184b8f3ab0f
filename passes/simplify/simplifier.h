/* The rules of the simplifier. Each is a KilnRule for some ops, and moves toward one normal form:
 *
 *  - Whatever is affine is one REINDEX of something that is not a REINDEX, and a splat is one of a scalar.
 *  - Work is done before it is broadcast.
 *  - One window is read with scalar starts and written with UPDATE.
 *  - An integer that is a size expression is that SIZE, converted and splat as needed.
 *
 * No rule moves a region to a new node; it copies it, so that the nodes noted for sharing stay where they were. */
#ifndef KILN_PASSES_SIMPLIFY_SIMPLIFIER_H
#define KILN_PASSES_SIMPLIFY_SIMPLIFIER_H

#include "ir/query.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/integers.h"
#include "passes/regions.h"
#include "passes/reindexing.h"

/* Looking at one update takes one unit of fuel. */
enum { KILN_FREE_FUEL = 1 << 20, KILN_FUEL_PER_VALUE = 32, KILN_FUEL_PER_LAYER = 64 };

typedef struct KilnSimplifier {
    KilnArena *scratch;
    KilnIntegers integers;
    KilnConstants constants;
    KilnTable shared;
    KilnTable part_offsets;   /* By concatenation. */
    KILN_LIST(uintptr_t) key; /* Of the node that is being shared. */
    int64_t fuel; /* For searching through concatenations and updates, which could otherwise take quadratic time. */
} KilnSimplifier;

typedef bool KilnSimplifyRule(KilnSimplifier *s, KilnBuilder *b, KilnNode *node);

/* algebra.c */
KilnSimplifyRule kiln_apply_identities;
/* bounds.c */
KilnSimplifyRule kiln_use_bounds;
/* fold.c */
KilnSimplifyRule kiln_fold, kiln_simplify_constant;
/* movement.c */
KilnSimplifyRule kiln_work_before_broadcast, kiln_split_index_vector, kiln_simplify_reindex, kiln_simplify_reshape,
    kiln_simplify_pad, kiln_simplify_concat;
/* windows.c */
KilnSimplifyRule kiln_simplify_gather, kiln_simplify_update, kiln_simplify_scatter;
/* trivial.c */
KilnSimplifyRule kiln_simplify_empty, kiln_simplify_reduction, kiln_simplify_dot, kiln_simplify_control;
/* share.c */
KilnSimplifyRule kiln_share;

/* The scalar that `value` repeats, or NULL. */
static inline KilnValue *kiln_splat_of(const KilnValue *value)
{
    const KilnNode *reindex = kiln_defined_by(value, KILN_OP_REINDEX);
    return reindex && reindex->operands[0]->type->rank == 0 ? reindex->operands[0] : NULL;
}

#endif
