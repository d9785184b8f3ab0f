/* The graph IR: SSA values, nodes with several results and regions, functions, and the module that owns them. */
#ifndef KILN_IR_GRAPH_H
#define KILN_IR_GRAPH_H

#include "ir/diagnostics.h"
#include "ir/signature.h"

typedef enum KilnOp {
#define KILN_OP(name, ...) KILN_OP_##name,
#define KILN_ELEMENTWISE_OP KILN_OP
#include "ir/ops.def"
#undef KILN_ELEMENTWISE_OP
#undef KILN_OP
    KILN_OP_COUNT
} KilnOp;

typedef enum KilnOpTrait {
    KILN_ELEMENTWISE = 1,
    KILN_COMMUTATIVE = 2,
    KILN_COSTLY = 4,     /* One slow instruction. */
    KILN_ELEMENTARY = 8, /* A function of the vector maths library. */
    KILN_SOURCE = 16,
    KILN_MOVES_DATA = 32,
    KILN_SCALAR_REGION = 64,
    KILN_CONTROL = 128,
} KilnOpTrait;

typedef struct KilnOpInfo {
    const char *spelling;
    unsigned traits;
    int operand_count; /* Of an elementwise op. */
    unsigned classes;  /* The KilnElementClass set that an elementwise op accepts. */
} KilnOpInfo;

extern const KilnOpInfo kiln_ops[KILN_OP_COUNT];

typedef struct KilnNode KilnNode;
typedef struct KilnRegion KilnRegion;
typedef struct KilnFunction KilnFunction;

typedef struct KilnValue {
    const KilnType *type;
    KilnNode *node;                /* NULL for a region's parameter. */
    KilnRegion *region;            /* For a parameter; see kiln_value_region. */
    int index;                     /* Among the node's results or the region's parameters. */
    int id;                        /* Below the module's `value_count`, so analyses can keep plain arrays. */
    struct KilnValue *replacement; /* Set by a rewrite; its later uses are redirected there. */
} KilnValue;

typedef struct KilnReindex {
    const KilnExpr *starts;  /* One for each operand axis. */
    const KilnExpr *strides; /* [operand axis * result rank + result axis]; 0 along result axes of size 1. */
} KilnReindex;

typedef struct KilnPadAxis {
    KilnExpr low, high, interior;
} KilnPadAxis;

typedef struct KilnLibraryCall {
    const char *symbol;
    const char *config; /* The graph's own text for a user's call; never NULL. */
    int integer_count;
    const int64_t *integers;
    int result_count;
    const KilnType *const *result_types;
    /* How the callee sees the operands and then the results. Passes that change how an element is represented
     * leave these alone and keep the bytes the same. Scratch memory is a result that nobody uses. */
    const KilnType *const *declared_types;
} KilnLibraryCall;

typedef struct KilnAttributes {
    const KilnType *type; /* Of the result, where kiln_op_states_type. */
    union {
        const void *data; /* CONSTANT: in storage form, owned by the module's arena and never copied. */
        KilnExpr size;    /* SIZE */
        KilnExpr keep;    /* SORT */
        uint64_t axes;    /* REDUCE */
        struct {
            int axis;      /* IOTA, CONCAT and PREFIX */
            bool reversed; /* PREFIX */
        };
        struct {
            int batch_rank, contracted_rank; /* DOT */
        };
        KilnReindex reindex;
        const KilnPadAxis *pad;
        KilnFunction *callee;
        const KilnLibraryCall *library;
    };
} KilnAttributes;

struct KilnNode {
    KilnOp op;
    int operand_count, result_count, region_count;
    KilnValue **operands, **results;
    KilnRegion **regions;
    KilnAttributes attributes;
    const KilnLocation *location; /* May be NULL. */
    KilnRegion *parent;
    KilnNode *previous, *next;
};

/* Nodes stand after the values that they use. */
struct KilnRegion {
    int parameter_count, result_count;
    KilnValue **parameters, **results;
    KilnNode *first, *last;
    KilnNode *owner; /* NULL for a function's body. */
};

struct KilnFunction {
    const char *name;
    KilnRegion *body;
};

struct KilnModule {
    KilnArena arena;
    KilnExprPool exprs;
    KilnTable types, size_names;
    int value_count;
    KILN_LIST(KilnFunction *) functions; /* Callees stand before their callers. */
    KilnFunction *entry;
    KilnSignature signature;
    KilnTable shared_data; /* Of constants that a library's other modules use too, and that it should store once. */
};

KilnModule *kiln_module_create(void);
void kiln_module_destroy(KilnModule *module);
KilnFunction *kiln_add_function(KilnModule *module, const char *name, KilnRegion *body);
/* Makes `function` the entry, with a plain signature: its parameters are the arguments and its results the outputs. */
void kiln_set_entry(KilnModule *module, KilnFunction *function);
/* Appends a symbol to the signature's sizes. Its name is made into a distinct identifier if it is not one. */
KilnExpr kiln_add_size_symbol(KilnModule *module, const char *name, KilnRange range);

KilnValue *kiln_value_create(KilnModule *module, const KilnType *type, int index);
KilnRegion *kiln_region_create(KilnModule *module, int parameter_count, const KilnType *const *parameter_types);
/* A NULL among the results fails the node that later takes the region. */
void kiln_region_set_results(KilnModule *module, KilnRegion *region, int count, KilnValue *const *results);
KilnRegion *kiln_value_region(const KilnValue *value);
/* Whether `inner` is `outer` or lies within it. */
bool kiln_region_contains(const KilnRegion *outer, const KilnRegion *inner);

/* A NULL `before` appends. */
void kiln_node_insert(KilnNode *node, KilnRegion *region, KilnNode *before);
/* The node keeps its `parent`, so its values still know their region. */
void kiln_node_remove(KilnNode *node);

/* Calls `visit` with each operand of `node`, and with each outer value that its regions use or return. */
void kiln_visit_inputs(KilnNode *node, void (*visit)(void *context, KilnValue **use), void *context);

static inline bool kiln_has_trait(const KilnNode *node, unsigned traits)
{
    return kiln_ops[node->op].traits & traits;
}

/* Whether the op has an `attributes.type`. */
static inline bool kiln_op_states_type(KilnOp op)
{
    return op == KILN_OP_CONSTANT || op == KILN_OP_IOTA || op == KILN_OP_UNDEFINED || op == KILN_OP_REINDEX ||
           op == KILN_OP_RESHAPE || op == KILN_OP_GATHER || op == KILN_OP_CONVERT || op == KILN_OP_BITCAST;
}

/* The node that defines `value`, if it has that op; else NULL. */
static inline KilnNode *kiln_defined_by(const KilnValue *value, KilnOp op)
{
    return value->node && value->node->op == op ? value->node : NULL;
}

static inline bool kiln_is_shared_constant(const KilnModule *module, const KilnValue *value)
{
    return kiln_defined_by(value, KILN_OP_CONSTANT) &&
           kiln_table_get(&module->shared_data, value->node->attributes.data);
}

/* The current node may be removed meanwhile. */
#define KILN_FOR_EACH_NODE(node, region) \
    for (KilnNode *node = (region)->first, *node##_next; node && (node##_next = node->next, true); node = node##_next)
#define KILN_FOR_EACH_NODE_REVERSED(node, region)                                                     \
    for (KilnNode *node = (region)->last, *node##_next; node && (node##_next = node->previous, true); \
         node = node##_next)

#endif
