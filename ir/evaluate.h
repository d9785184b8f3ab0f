/* The reference evaluator: naive on purpose, and independent of the kernels that it is compared with. */
#ifndef KILN_IR_EVALUATE_H
#define KILN_IR_EVALUATE_H

#include "ir/graph.h"

/* Runs a LIBRARY node on dense buffers: its operands, then its results. */
typedef KilnResult (*KilnLibraryRunner)(void *context, const KilnNode *node, const int64_t *sizes, void *const *buffers,
                                        KilnDiagnostics *diagnostics);

/* Makes an evaluation round differently, within what compiled code may do. That can keep a loop from ending, so the
 * evaluation fails after `most_steps` ops. */
typedef struct KilnJitter {
    uint64_t seed; /* 0 only counts the steps. */
    int64_t steps, most_steps;
} KilnJitter;

/* The gap between 1 and the next float, or between those of a complex element's parts. */
double kiln_epsilon(KilnElement element);

typedef struct KilnEvaluation {
    const int64_t *sizes;          /* By symbol number. The caller has checked the signature's assertions. */
    KilnLibraryRunner run_library; /* Without one, a LIBRARY node is an error. */
    void *library_context;
    KilnDiagnostics *diagnostics;
    KilnJitter *jitter; /* May be NULL. */
} KilnEvaluation;

/* Buffers are dense and in storage form; `results` has one for every result of the entry function, hidden or not. */
KilnResult kiln_evaluate(const KilnModule *module, const KilnEvaluation *evaluation, const void *const *arguments,
                         void *const *results);
/* One node, whose regions use no outer values. */
KilnResult kiln_evaluate_node(const KilnModule *module, const KilnNode *node, const KilnEvaluation *evaluation,
                              const void *const *operands, void *const *results);
/* One element of an elementwise op. `element` is the type of the last operand. */
void kiln_evaluate_element(KilnOp op, KilnElement element, KilnElement result_element, const void *const *operands,
                           void *result);

#endif
