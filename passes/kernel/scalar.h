/* The scalar expression graphs at the leaves of kernels.
 *
 * Scalars are interned, so equal pointers mean equal values within one leaf, and they fold as they are built.
 * Each knows the axes that it depends on. One that depends on a lane axis is emitted as a vector. */
#ifndef KILN_PASSES_KERNEL_SCALAR_H
#define KILN_PASSES_KERNEL_SCALAR_H

#include "passes/kernel/kernels.h"

typedef struct KilnFlatBuffer KilnFlatBuffer;
typedef const struct KilnScalarNode *KilnScalar;

/* A leaf's axes take bits from 0 upward, and those of a fold from KILN_FIRST_FOLD_BIT downward. */
enum { KILN_FIRST_FOLD_BIT = 59, KILN_STATE_BIT, KILN_LANE_BIT, KILN_TAIL_BIT, KILN_AXIS_BITS };

#define KILN_BIT(bit) (UINT64_C(1) << (bit))
#define KILN_LANES (KILN_BIT(KILN_LANE_BIT) | KILN_BIT(KILN_TAIL_BIT))

/* Interned by their extents, so leaves or folds over the same domain use the same variables. */
typedef struct KilnAxes {
    int count;
    const KilnExpr *variables; /* Outermost first. */
    uint64_t mask;
    KilnExpr points;
} KilnAxes;

typedef enum KilnScalarKind {
    KILN_SCALAR_CONSTANT,
    KILN_SCALAR_INDEX,   /* `index`, which fits the element. */
    KILN_SCALAR_TEST,    /* `index >= 0` */
    KILN_SCALAR_LOAD,    /* `buffer[index]` */
    KILN_SCALAR_ADDRESS, /* Of `buffer`, as an i64. */
    KILN_SCALAR_OP,
    /* A reduction over `over`. Its operands are n initial values, n inputs and, unless `op` says how they combine,
     * n results in terms of parameters: the old values and then the new. COMPONENT takes one of its results. */
    KILN_SCALAR_FOLD,
    KILN_SCALAR_COMPONENT,
    KILN_SCALAR_PARAMETER,

    /* These appear once a leaf has been vectorised. */
    KILN_SCALAR_STATE,   /* Accumulator `number` of the loop that is being emitted. */
    KILN_SCALAR_SHUFFLE, /* Lane i is lane `pattern[i]` of the two operands side by side. */
    KILN_SCALAR_LANE,    /* Lane `number` of the operand. */
    KILN_SCALAR_ACROSS,  /* All lanes combined by `op`. */
    /* On a GPU: the operand as it is in the thread whose number is this one's XOR `number`. Whole warps take part. */
    KILN_SCALAR_EXCHANGE,
} KilnScalarKind;

typedef enum KilnScalarFlag {
    KILN_SPECULATIVE = 1,   /* A load that may lie outside its buffer, in which case nobody uses its value. */
    KILN_FUSES_PRODUCT = 2, /* A sum of products that have no other users, so they need not be rounded. */
    KILN_RUNNING = 4,       /* A fold without axes of its own: a prefix along its leaf's sequential axis. */
    KILN_SELECTS = 8,       /* A fold that picks one input whole, and whose last input is its position. */
} KilnScalarFlag;

#define KILN_NO_OP KILN_OP_COUNT

typedef struct KilnScalarNode {
    KilnScalarKind kind;
    KilnElement element;
    KilnOp op;
    unsigned flags;
    int64_t number; /* For a CONSTANT, the element in storage form. */
    KilnExpr index;
    KilnFlatBuffer *buffer;
    const KilnAxes *over;
    const uint8_t *pattern;
    /* Derived, as are the operands of a scalar with an index: the scalars that the index is computed from. */
    int id, operand_count;
    const KilnScalar *operands;
    uint64_t axes;
} KilnScalarNode;

KilnExpr kiln_axis_variable(KilnProgram *program, int bit, KilnExpr extent);
const KilnAxes *kiln_axes(KilnProgram *program, bool of_fold, int count, const KilnExpr *extents);
/* Axes for a shape, leaving out sizes of 1. Sets `index` to a variable or 0 for each size. */
const KilnAxes *kiln_axes_of_shape(KilnProgram *program, bool of_fold, int rank, const KilnExpr *shape,
                                   KilnExpr *index);
/* A leaf's axes with one more. The others keep their variables. */
const KilnAxes *kiln_with_last_axis(KilnProgram *program, const KilnAxes *axes, KilnExpr extent);
/* Numbers the points of the axes in row-major order. */
KilnExpr kiln_point_number(const KilnAxes *axes);
/* A count that depends on sizes alone, for a buffer of `count` elements where that varies from tile to tile. */
KilnExpr kiln_bounding_count(KilnExpr count);
/* The counter of a loop around leaves. A NULL extent is not known before the loop runs. */
KilnExpr kiln_counter(KilnProgram *program, KilnExpr extent);

static inline KilnExpr kiln_extent(KilnExpr variable)
{
    return kiln_expr_atom(variable)->extent;
}

static inline int kiln_bit_of_variable(KilnExpr variable)
{
    return __builtin_ctzll(variable->axes);
}

/* The general form, which folds what it can. */
KilnScalar kiln_scalar(KilnProgram *program, KilnScalarNode model, int operand_count, const KilnScalar *operands);

KilnScalar kiln_scalar_constant(KilnProgram *program, KilnElement element, const void *data);
KilnScalar kiln_scalar_integer(KilnProgram *program, KilnElement element, int64_t value);
KilnScalar kiln_scalar_identity(KilnProgram *program, KilnOp op, KilnElement element);
KilnScalar kiln_scalar_index(KilnProgram *program, KilnElement element, KilnExpr index);
/* Whether a <= b. */
KilnScalar kiln_scalar_test(KilnProgram *program, KilnExpr a, KilnExpr b);
KilnScalar kiln_scalar_load(KilnProgram *program, KilnFlatBuffer *buffer, KilnExpr offset, bool speculative);
/* Never folds, so it can be the target of a store. */
KilnScalar kiln_scalar_place(KilnProgram *program, KilnFlatBuffer *buffer, KilnExpr offset);
KilnScalar kiln_scalar_address(KilnProgram *program, KilnFlatBuffer *buffer);
KilnScalar kiln_scalar_cast(KilnProgram *program, KilnOp op, KilnScalar x, KilnElement element);
KilnScalar kiln_scalar_binary(KilnProgram *program, KilnOp op, KilnScalar x, KilnScalar y);
KilnScalar kiln_scalar_select(KilnProgram *program, KilnScalar condition, KilnScalar if_true, KilnScalar if_false);
KilnScalar kiln_scalar_component(KilnProgram *program, KilnScalar fold, int number);

/* The value of an integer scalar as an expression, where it is made of indices and constants alone; else NULL. */
KilnExpr kiln_exact_index(KilnProgram *program, KilnScalar x);
/* An integer scalar as an index, wherever it is known to lie in [0, extent). */
KilnExpr kiln_bounded_index(KilnProgram *program, KilnScalar x, KilnExpr extent);

static inline int kiln_fold_width(KilnScalar fold)
{
    return fold->operand_count / (fold->op == KILN_NO_OP ? 3 : 2);
}

static inline bool kiln_scalar_is(KilnScalar x, int64_t bits)
{
    return x->kind == KILN_SCALAR_CONSTANT && x->number == bits;
}

#endif
