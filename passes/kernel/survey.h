/* What leaves and statements consist of, what they touch and what they cost. */
#ifndef KILN_PASSES_KERNEL_SURVEY_H
#define KILN_PASSES_KERNEL_SURVEY_H

#include "passes/kernel/program.h"

/* Distinct scalars, operands first. `KilnSurvey survey = {.seen.arena = arena}` is empty. */
typedef struct KilnSurvey {
    KilnTable seen;
    KILN_LIST(KilnScalar) scalars;
} KilnSurvey;

void kiln_survey_scalar(KilnSurvey *survey, KilnScalar x);
/* Everything that the store computes, which leaves out its target. */
void kiln_survey_store(KilnSurvey *survey, const KilnStore *store);
KilnSurvey kiln_survey(KilnArena *arena, const KilnLeaf *leaf);
KilnSurvey kiln_survey_of(KilnArena *arena, KilnScalar x);
/* The first surveyed scalar of that kind, or NULL. */
KilnScalar kiln_find_scalar(const KilnSurvey *survey, KilnScalarKind kind);

bool kiln_has_folds(const KilnLeaf *leaf);

/* Calls `visit` for each use of a buffer by the statement itself, or by all that it contains as well.
 * `place` is the load or target, or NULL where the use is of the whole buffer. */
typedef void (*KilnUseVisitor)(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes);
void kiln_visit_own_uses(const KilnStatement *statement, KilnUseVisitor visit, void *context);
void kiln_visit_uses(const KilnStatement *statement, KilnUseVisitor visit, void *context);

/* The memory that statements read and write. `KilnFootprint footprint = {.uses.arena = arena}` is empty. */
typedef struct KilnFootprint {
    KilnTable uses;
    KilnBufferList buffers;
} KilnFootprint;

void kiln_extend_footprint(KilnFootprint *footprint, const KilnStatement *statement);
bool kiln_reads(const KilnFootprint *footprint, KilnFlatBuffer *buffer);
bool kiln_writes(const KilnFootprint *footprint, KilnFlatBuffer *buffer);
/* Whether the order of the two matters. */
bool kiln_conflict(const KilnFootprint *a, const KilnFootprint *b);

/* How far `index` moves with each step of an axis: an expression without axes, or NULL where the steps are uneven. */
KilnExpr kiln_stride(KilnExpr index, KilnExpr variable);

/* A typical value of a size. */
double kiln_estimate(KilnExpr size);
int kiln_op_cost(KilnOp op);
/* A sum of products in which each factor serves several points of the leaf. */
bool kiln_is_contraction(KilnScalar fold, const KilnAxes *axes);
bool kiln_has_contraction(const KilnSurvey *survey, const KilnAxes *axes);
/* Then a register tile leaves one instruction of each step. */
bool kiln_reuses_both_factors(KilnScalar fold, const KilnAxes *axes);
/* How often a statement runs its blocks, or typically does where the data decide. */
KilnExpr kiln_repeats(const KilnStatement *statement, KilnExprPool *pool);
/* The cost of running a statement once, in terms of sizes and the counters around it. */
KilnExpr kiln_work(KilnProgram *program, const KilnStatement *statement);

#endif
