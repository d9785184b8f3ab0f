/* The state shared by the files that turn a graph into kernels. */
#ifndef KILN_PASSES_KERNEL_LOWERING_H
#define KILN_PASSES_KERNEL_LOWERING_H

#include "passes/analysis/uses.h"
#include "passes/kernel/program.h"

/* Where a value's elements come from. With neither, they are computed from its node's operands. */
typedef struct KilnHome {
    KilnFlatBuffer *buffer;
    KilnScalar scalar; /* Every element is this, which reads no memory. */
} KilnHome;

typedef struct KilnLowering {
    KilnProgram *program;
    KilnArena arena;
    const bool *stored;
    KilnHome *homes; /* By value id. */
    KilnUses uses;
    KilnTable elements;    /* From a value and an index to its scalar. */
    KilnTable subroutines; /* From a function to the CALL statement that stands for it. */
} KilnLowering;

/* A region on its way into a block. Its nodes have positions from 1, and its results are read last of all. */
typedef struct KilnScope {
    KilnLowering *lowering;
    KilnBlock *block;
    const KilnNode *node;
    int position;
    KilnTable last_reads; /* From a value to the position of its last reader. */
    KilnTable busy;       /* From each buffer that the region may write to the last position that needs its contents. */
    KilnTable wishes;     /* From a value to the buffer that it must end up in. */
} KilnScope;

/* elements.c: graph values as scalar graphs. */

/* With `speculative`, the index may lie outside the value; the element is then arbitrary, but safe to compute. */
KilnScalar kiln_element(KilnLowering *lowering, const KilnValue *value, const KilnExpr *index, bool speculative);
/* A start of a window, clamped to [0, limit]. */
KilnExpr kiln_clamped_start(KilnProgram *program, KilnScalar start, KilnExpr limit);
/* The same integer in a type of at least 32 bits that also holds `limit`. */
KilnScalar kiln_widened_start(KilnProgram *program, KilnScalar start, KilnExpr limit);

/* What is asked of a node: its element at an index. */
typedef struct KilnRequest {
    KilnLowering *lowering;
    KilnProgram *program;
    const KilnNode *node;
    const KilnExpr *index;
    bool speculative;
} KilnRequest;

static inline KilnScalar kiln_operand_at(const KilnRequest *request, int operand, const KilnExpr *index)
{
    return kiln_element(request->lowering, request->node->operands[operand], index, request->speculative);
}

/* folds.c */

KilnScalar kiln_reduced(const KilnRequest *request, int result);
KilnScalar kiln_dotted(const KilnRequest *request);
/* A region of scalars as a fold without axes, initial values or inputs of its own, for kiln_fold_like. */
KilnScalar kiln_combining_fold(KilnLowering *lowering, const KilnRegion *region);
/* The results of a PREFIX node, given its inputs. Without KILN_RUNNING it takes just one step. */
void kiln_running_fold(KilnLowering *lowering, const KilnNode *node, unsigned flags, const KilnScalar *inputs,
                       KilnScalar *results);

/* places.c: which buffer holds what, and until when. */

void kiln_open_scope(KilnScope *scope, KilnLowering *lowering, const KilnRegion *region, KilnBlock *block);
/* Lets the region write `buffer` once it is done with `contents`, which may be NULL. */
void kiln_lend(KilnScope *scope, KilnFlatBuffer *buffer, const KilnValue *contents);
/* Asks for `value`, and whatever is updated in place to become it, to be computed straight into `buffer`. */
void kiln_wish(KilnScope *scope, KilnValue *value, KilnFlatBuffer *buffer);
void kiln_settle(KilnScope *scope, const KilnValue *value, KilnFlatBuffer *buffer);
/* The stored value that `value` is, byte for byte, or else the fused value that it is a reshape of. */
KilnValue *kiln_same_bytes(const KilnLowering *lowering, KilnValue *value);
/* The buffer that holds `value` densely, or NULL. */
KilnFlatBuffer *kiln_dense_buffer(const KilnLowering *lowering, KilnValue *value);
/* Whether the region may write `buffer`, and nothing needs its contents after the current node. */
bool kiln_is_free_after(const KilnScope *scope, KilnFlatBuffer *buffer);
KilnFlatBuffer *kiln_temporary(const KilnScope *scope, const KilnType *type);
/* The buffer wished for `value` if that is free, else a temporary. */
KilnFlatBuffer *kiln_buffer_for(KilnScope *scope, const KilnValue *value);
/* Whether `x` reads the memory of `buffer` anywhere but at `offset`, which may be NULL. */
bool kiln_reads_elsewhere(KilnScalar x, KilnFlatBuffer *buffer, KilnExpr offset);

/* lower_ops.c: the leaves of ops without control flow. */

/* A value at the point of a leaf over its whole shape. */
typedef struct KilnPoint {
    const KilnAxes *axes;
    KilnExpr index[KILN_MAX_RANK], offset;
} KilnPoint;

KilnPoint kiln_point_of(KilnProgram *program, const KilnType *type);
KilnStatement *kiln_new_leaf(KilnScope *scope, const KilnAxes *axes);
/* Writes `value` to `buffer`. The reason is recorded where that is a mere copy. */
void kiln_fill(KilnScope *scope, KilnFlatBuffer *buffer, KilnValue *value, const char *reason);
/* A buffer that holds an operand of the current node and may be overwritten with `result`.
 * It is none of the buffers in `kept`, whose contents the node still needs. */
KilnFlatBuffer *kiln_claim(KilnScope *scope, KilnValue *operand, const KilnValue *result, const KilnTable *kept);
void kiln_lower_op(KilnScope *scope, KilnNode *node);

/* lower_updates.c */

void kiln_lower_update(KilnScope *scope, KilnNode *node);
void kiln_lower_scatter(KilnScope *scope, KilnNode *node);

#endif
