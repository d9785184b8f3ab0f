/* The graph as the evaluator runs it: a block of steps for each region, in which each tensor knows its last use. */
#ifndef KILN_IR_EVALUATE_PLAN_H
#define KILN_IR_EVALUATE_PLAN_H

#include "ir/evaluate.h"
#include "ir/evaluate/tensor.h"
#include "ir/infer.h"

typedef struct KilnBlock KilnBlock;

typedef struct KilnStep {
    const KilnNode *node; /* NULL for a block's last step, whose operands are the block's results. */
    KilnBlock *block;
    KilnEvalTensor **operands, **results;
    KilnBlock **regions;   /* A call has its callee here. */
    KilnEvalTensor *dying; /* The first of the tensors that are last used here. */
    KilnCursor *cursors;   /* One for each operand and each result of an op that walks any number of them. */
    KilnExpr misfit;       /* NULL, or a size that is negative and must not be if the step is to run. */
} KilnStep;

/* A block has tensors of its own for the outer values that it uses. */
typedef struct KilnImport {
    KilnEvalTensor *inner, *outer;
} KilnImport;

struct KilnBlock {
    const KilnRegion *region;
    KilnBlock *parent;
    KilnEvalTensor **parameters;
    KILN_LIST(KilnImport) imports;
    KilnStep *steps, *end;
    KilnStep *planning; /* The step that is being planned. */
    KilnStep *caller;   /* Functions do not recurse, so each has one caller at a time. */
};

typedef struct KilnEvaluator {
    const KilnEvaluation *evaluation;
    KilnArena arena;
    KilnInference inference;
    KilnTable tensors_by_value, blocks_by_function;
    KILN_LIST(KilnEvalTensor *) tensors;
    KILN_LIST(KilnBlock *) functions;
    int depth;
} KilnEvaluator;

/* Plans a function's body and all that it calls. Fails where the sizes give an impossible shape. */
KilnResult kiln_plan_evaluation(KilnEvaluator *evaluator, const KilnRegion *body, KilnBlock **block);

/* The block's parameters are filled. Afterwards its results stay until kiln_release_dying on its last step. */
KilnResult kiln_run_block(KilnEvaluator *evaluator, KilnBlock *block);
void kiln_release_dying(const KilnStep *step);

int64_t kiln_size_value(const KilnEvaluator *evaluator, KilnExpr size);
KilnResult kiln_report_no_memory(const KilnEvaluator *evaluator, const KilnStep *step);
KilnResult kiln_allocate_results(const KilnEvaluator *evaluator, const KilnStep *step);
/* Makes a result a writable copy of the operand of the same index, or takes its memory if nothing else needs it. */
KilnResult kiln_reuse_operand(const KilnEvaluator *evaluator, const KilnStep *step, int index);

typedef KilnResult (*KilnStepFunction)(KilnEvaluator *evaluator, KilnStep *step);

/* Runs a step of an evaluation that has a `jitter`. */
KilnResult kiln_run_jittered(KilnEvaluator *evaluator, KilnStep *step, KilnStepFunction run);

#define KILN_ELEMENTWISE_OP(...)
#define KILN_OP(name, spelling, traits, rule) KilnResult kiln_step_##rule(KilnEvaluator *evaluator, KilnStep *step);
#include "ir/ops.def"
#undef KILN_OP
#undef KILN_ELEMENTWISE_OP

#endif
