/* What the parts of the importer share.
 *
 * Tuples exist only in the syntax: an op sees the tensors of its operands in one flat list, and gives those of its
 * results in another. */
#ifndef KILN_COMPILER_IMPORT_IMPORTER_H
#define KILN_COMPILER_IMPORT_IMPORTER_H

#include "compiler/import/import.h"
#include "ir/builder.h"

/* A tensor whose size depends on data is kept at its bound, and holds anything beyond its actual size. */
typedef struct Tensor {
    KilnValue *value;
    KilnValue **sizes; /* NULL, or for each axis NULL or its actual size, an i64 scalar within the bound. */
    bool truncated;    /* By kiln.truncate, so it may only be returned. */
} Tensor;

typedef KILN_LIST(Tensor) Tensors;
typedef KILN_LIST(KilnValue *) Values;

/* What an import learns about the sizes of the entry function's arguments. */
typedef struct SizeEquation {
    KilnExpr zero;
    KilnAssertion source; /* The graph's own assertion; without one its message is NULL. */
} SizeEquation;

typedef struct SizeName {
    const char *name;
    KilnExpr size;
} SizeName;

/* One attempt at importing a program. */
typedef struct Importer {
    const SyntaxProgram *program;
    const KilnReadOptions *options;
    const KilnTable *rules;
    KilnModule *module;
    KilnDiagnostics *diagnostics;
    KilnArena *arena;

    Tensor **slots;     /* Of the function being imported. */
    int depth, deepest; /* Of regions and calls. */
    int64_t budget;     /* Ops that may still be imported. */
    int random_streams;
    KilnTable specialisations, active_functions, function_names;

    bool tracks_sizes;
    KilnTable known, least_sizes, asserted;
    KILN_LIST(SizeEquation) equations;
    KILN_LIST(SizeName) size_names;
} Importer;

typedef struct Op Op;

enum { ONE_OR_MORE = -1, ANY_NUMBER = -2 };

typedef enum RuleFlag {
    TAKES_TUPLES = 1,
    PASSES_TENSORS = 2, /* Only hands its operands on, with their actual sizes. */
    ELEMENTWISE = 4,
    READS_SIZES = 8, /* Needs to know the elements of small integer tensors. */
} RuleFlag;

/* A table of rules ends with a NULL name. That of a custom call is `@target`, and one with spaces stands for a whole
 * kind of op, which import_find_rule recognises. */
typedef struct Rule {
    const char *name;
    KilnResult (*import)(Op *op);
    int operand_count, region_count;
    unsigned flags;
    int variant; /* Tells apart the ops that share a function. */
} Rule;

extern const Rule import_elementwise_rules[], import_movement_rules[], import_indexing_rules[],
    import_reduction_rules[], import_window_rules[], import_product_rules[], import_numerical_rules[],
    import_control_rules[], import_device_rules[], import_custom_call_rules[], import_shape_rules[];

struct Op {
    Importer *im;
    KilnBuilder *b;
    const char *spelling;
    const SyntaxOp *syntax;
    const Rule *rule;
    int count;
    Tensor *tensors;
    KilnValue **operands; /* The values of `tensors`. */
    SyntaxTypes types;    /* Declared for the results. */
    Tensors results;
    bool explained; /* A failure has been reported in this op's own name. */
};

/* rules.c */
KilnTable *import_index_rules(KilnArena *arena);
#define BROADCASTING_PREFIX "chlo.broadcast_"
/* For an op with that prefix, the rule of the one that does not broadcast; else NULL. */
const Rule *import_unbroadcast_rule(const Importer *im, const char *name);
const Rule *import_find_rule(const Importer *im, const SyntaxOp *op);
/* The symbol that the options give a custom call's target, or NULL. */
const char *import_user_symbol(const Importer *im, const char *target);
/* Reports every unsupported op that `entry` reaches, and sets `tracks_sizes` and `budget`. */
KilnResult import_survey(Importer *im, const SyntaxFunction *entry);

/* regions.c */
void import_flatten_type(KilnArena *arena, const SyntaxType *type, SyntaxTypes *flat);
SyntaxTypes import_flat_types(KilnArena *arena, SyntaxValues values);
/* Checks tensors against declared types, and brings those with bounds to their bounds. */
KilnResult op_conform(Op *op, const char *role, Tensors tensors, SyntaxTypes declared);
/* Appends a region's ops to `b`. Faults in its parameters are blamed on `owner`. */
KilnResult import_region(Op *owner, KilnBuilder *b, const SyntaxRegion *region, Tensors arguments, Tensors *results);
/* A region that takes `elements` twice over, as (n first, n second). With `in_pairs`, the source has them in turn. */
KilnRegion *op_scalar_region(Op *op, const SyntaxRegion *region, int n, const KilnElement *elements, bool in_pairs);
/* The op's region, or the function that it names as a custom call. */
const SyntaxRegion *op_region(Op *op);

/* op.c. A getter that fails reports why and returns something harmless, and the next REQUIRE returns. */
KilnResult op_fail(Op *op, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define REQUIRE(op, condition, ...)   \
    do {                              \
        KILN_TRY(op_status(op));      \
        if (!(condition)) {           \
            op_fail(op, __VA_ARGS__); \
            return KILN_FAILED;       \
        }                             \
    } while (0)

static inline KilnResult op_status(const Op *op)
{
    return op->b->failed ? KILN_FAILED : KILN_DONE;
}

static inline KilnExpr op_number(const Op *op, int64_t value)
{
    return kiln_expr(&op->im->module->exprs, value);
}

KilnResult op_yield(Op *op, KilnValue *result);
KilnResult op_yield_all(Op *op, const KilnNode *node);

#define REQUIRED INT64_MIN

typedef struct Axes {
    int count;
    int items[KILN_MAX_RANK];
    uint64_t set;
} Axes;

static inline bool axes_have(const Axes *axes, int axis)
{
    return axes->set >> axis & 1;
}

void axes_add(Axes *axes, int axis);
/* The axes below `rank` that are not in `set`. */
Axes axes_except(int rank, uint64_t set);

/* Also looks among a custom call's or a composite's own attributes. */
const Attribute *op_attribute(const Op *op, const char *name);
int64_t op_integer(Op *op, const char *name, int64_t fallback);
/* The place of the attribute's text among `choices`, which end with NULL. */
int op_choice(Op *op, const char *name, const char *const *choices, int64_t fallback);
int op_axis(Op *op, const char *name, int rank);
/* Distinct axes below `rank`; none where the attribute is absent. */
Axes op_axes(Op *op, const char *name, int rank);
Axes op_axes_from(Op *op, const Attribute *attribute, const char *name, int rank);
int op_list_length(const Op *op, const char *name);
const KilnExpr *op_sizes(Op *op, const char *name, int count, int64_t fallback);
/* The elements of an operand, which must follow from the arguments' sizes. */
const KilnExpr *op_known_sizes(Op *op, int operand, int count);
/* The declared type of a result, which must be static. */
const KilnType *op_result_type(Op *op, int index);
KilnElement op_result_element(Op *op, int index);
KilnResult op_want_class(Op *op, const KilnValue *x, unsigned classes);
KilnResult op_want_scalar(Op *op, const char *role, const KilnValue *x, KilnElement element);

/* A reindex in the making, each of whose axes steps along at most one axis of the operand. */
typedef struct View {
    int rank;
    KilnExpr shape[KILN_MAX_RANK], strides[KILN_MAX_RANK];
    int along[KILN_MAX_RANK];
} View;

/* A NULL stride is 1. */
void view_add(View *view, KilnExpr size, int along, KilnExpr stride);
void view_add_axes(View *view, const KilnValue *x, const Axes *axes);
KilnValue *view_of(KilnBuilder *b, KilnValue *x, const View *view);

/* sizes.c */
bool import_proves_le(Importer *im, KilnExpr a, KilnExpr b);
KilnExpr import_min(Importer *im, KilnExpr a, KilnExpr b);
KilnExpr import_max(Importer *im, KilnExpr a, KilnExpr b);
/* 1 where it holds and 0 elsewhere. */
KilnExpr import_is_le(Importer *im, KilnExpr a, KilnExpr b);
KilnExpr import_is_equal(Importer *im, KilnExpr a, KilnExpr b);
void import_learn_le(Importer *im, KilnExpr a, KilnExpr b);
void import_assert(Importer *im, KilnAssertion assertion);
/* Each of these is an error where it cannot hold, and an assertion where it may not. */
KilnResult op_want_le(Op *op, const char *what, KilnExpr a, KilnExpr b);
KilnResult op_want_equal(Op *op, const char *what, KilnExpr a, KilnExpr b);
/* `x` with sizes that must equal its own, or NULL. */
KilnValue *op_with_shape(Op *op, const char *role, KilnValue *x, int rank, const KilnExpr *shape);
KilnValue *op_with_size(Op *op, const char *role, KilnValue *x, int axis, KilnExpr size);
/* Gives some operands the shape of the first of them. */
KilnResult op_unify_shapes(Op *op, int first, int count);

/* known.c */
/* The elements of a small integer or bool tensor, with a variable for each that depends on data; else NULL. */
const KilnExpr *import_known(Importer *im, const KilnValue *value);
/* The same, but NULL unless all follow from the arguments' sizes. */
const KilnExpr *import_known_fully(Importer *im, const KilnValue *value);
void import_set_known(Importer *im, const KilnValue *value, const KilnExpr *elements);
void import_track(Importer *im, const KilnNode *node);

/* arithmetic.c */
KilnValue *expand_convert(KilnBuilder *b, KilnValue *x, KilnElement element);
/* A signed integer that is ordered as IEEE 754's total order has it. Other elements are their own keys. */
KilnValue *expand_order_key(KilnBuilder *b, KilnValue *x);
/* EQ, NE, LT or LE of any elements. */
KilnValue *expand_compare(KilnBuilder *b, KilnOp op, KilnValue *x, KilnValue *y);
/* Any binary op, also where the IR lacks it for bool, integer or complex elements. */
KilnValue *expand_binary(KilnBuilder *b, KilnOp op, KilnValue *x, KilnValue *y);
KilnValue *expand_clamp(KilnBuilder *b, KilnValue *low, KilnValue *x, KilnValue *high);
KilnValue *expand_log2(KilnBuilder *b, KilnValue *x);
KilnValue *expand_sign(KilnBuilder *b, KilnValue *x);
KilnValue *expand_round_away(KilnBuilder *b, KilnValue *x);
KilnValue *expand_is_finite(KilnBuilder *b, KilnValue *x);
KilnValue *expand_reduce_precision(KilnBuilder *b, KilnValue *x, int64_t exponent_bits, int64_t mantissa_bits);
KilnValue *expand_bitcast(KilnBuilder *b, KilnValue *x, const KilnType *type);

/* movement.c */
/* Axis a of `x` becomes axis `axes[a]`, and is repeated if its size turns out to be 1. */
KilnValue *op_broadcast(Op *op, KilnValue *x, int rank, const KilnExpr *shape, const Axes *axes);

/* reductions.c */
/* The region of an op that combines its first `n` operands with the next `n`. Converts them to its elements. */
KilnRegion *op_combiner(Op *op, int n);

/* control.c */
/* Tensors as plain values: each followed by its actual sizes. */
Values import_pack(Importer *im, Tensors tensors);
Tensors import_unpack(Importer *im, Tensors like, KilnValue *const *values);
KilnRegion *import_region_for(Importer *im, Values parameters);
Tensors op_tensors(const Op *op);
KilnResult op_pass_operands(Op *op);

/* calls.c */
KilnResult op_call(Op *op, const char *attribute);
/* Imports a function's body into `b`, and checks what it returns. */
KilnResult import_function_body(Op *owner, KilnBuilder *b, const SyntaxFunction *function, Tensors arguments,
                                Tensors *results);
KilnFunction *import_add_function(Importer *im, const char *name, KilnRegion *body);

/* bounded*.c */
KilnResult op_import_bounded(Op *op);
/* The actual size of an axis, as an i64 scalar. */
KilnValue *import_actual_size(KilnBuilder *b, Tensor tensor, int axis);
void import_set_actual_size(Importer *im, Tensor *tensor, int axis, KilnValue *size);
/* Integers as i64, where a u64 saturates. */
KilnValue *import_as_index(KilnBuilder *b, KilnValue *x);
/* Pads or cuts the end of an axis to `size`. */
KilnValue *import_extend(KilnBuilder *b, KilnValue *x, int axis, KilnExpr size);
/* A reshape to the declared bounds. Any further operands give the actual sizes, in one list or one by one. */
KilnResult op_reshape_bounded(Op *op);
/* Adds a row that marks the first `size` elements, and returns a comparator that puts those before the others. */
KilnRegion *import_sort_spares_last(Op *op, Values *rows, KilnValue *size, const KilnRegion *comes_first);
/* `size`, an integer scalar, as an i64 from 0 to `bound`. */
KilnValue *import_clamp_size(KilnBuilder *b, KilnValue *size, KilnExpr bound);

/* signature.c */
/* Imports the entry function with these types for its arguments, and fills in the signature. */
KilnResult import_entry(Importer *im, const SyntaxFunction *entry, const KilnType *const *types);
/* For each tensor among the entry function's arguments, its name or NULL. */
const char **import_argument_names(Importer *im, const SyntaxFunction *entry);

#endif
