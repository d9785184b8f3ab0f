/* The kernel form: a tree of loops, branches and calls over flat buffers, whose leaves are scalar graphs. */
#ifndef KILN_PASSES_KERNEL_PROGRAM_H
#define KILN_PASSES_KERNEL_PROGRAM_H

#include "passes/kernel/scalar.h"

typedef struct KilnStatement KilnStatement;
typedef struct KilnKernel KilnKernel;
typedef KILN_LIST(KilnStatement *) KilnBlock;
typedef KILN_LIST(KilnFlatBuffer *) KilnBufferList;

typedef enum KilnStorage {
    KILN_IN_ARGUMENT,
    KILN_IN_RESULT,
    KILN_IN_WEIGHTS,
    KILN_IN_WORKSPACE, /* Every temporary, until some move to those below. */
    KILN_IN_WORKER_MEMORY,
    KILN_IN_STACK,
    KILN_IN_SHARED_MEMORY, /* Of a GPU's block. */
} KilnStorage;

struct KilnFlatBuffer {
    int id;
    KilnElement element;
    KilnExpr count;
    KilnStorage storage;
    int port;             /* An argument's or result's place among the buffers of a call. */
    const void *data;     /* Of a weight. */
    bool packs_ahead;     /* A weight that may be stored in another layout, since no other function uses it. */
    KilnFlatBuffer *twin; /* A donated argument and its result, which may be the same memory, name each other. */
    bool pinned;          /* A subroutine's parameter or result, which keeps its memory to itself. */
    /* Set by the memory plan, for buffers in use. */
    KilnExpr offset;
    const KilnBlock *scope; /* The innermost block around all of its uses. */
    int born, dies;         /* The first and last statement that need it, counted from 1 in the order of the text. */
};

typedef struct KilnStore {
    KilnScalar target; /* A LOAD, naming the place. */
    KilnScalar value;
    KilnScalar guard; /* Where set, neither the target nor the value means anything unless it holds. */
} KilnStore;

/* At each point of the axes: compute every value, then store them in order. Points are independent, apart from
 * those along `sequential` axes, which run in row-major order. */
typedef struct KilnLeaf {
    const KilnAxes *axes;
    KILN_LIST(KilnStore) stores;
    uint64_t sequential;
    uint64_t window;         /* Sequential axes that are independent while all the others stand still. */
    bool atomic;             /* Other threads of a GPU may be updating the same targets. */
    int lanes;               /* The width of its vectors, once it is scheduled. */
    const char *copy_reason; /* Set where it only copies a whole buffer. */
} KilnLeaf;

static inline bool kiln_is_guarded(const KilnLeaf *leaf)
{
    return leaf->stores.count && leaf->stores.items[0].guard;
}

typedef enum KilnStatementKind {
    KILN_LEAF,
    KILN_LOOP,    /* Runs its block `control` times. */
    KILN_WHILE,   /* Runs its first block, and then the second and itself again if `control` holds. */
    KILN_CASE,    /* Runs block number `control`, or the last. */
    KILN_ROUTINE, /* Its block is emitted as a function of its own. */
    KILN_LAUNCH,  /* Its block runs on a GPU: in `control` blocks, numbered by `counter`, of `threads` threads. */
    KILN_ALONE,   /* Within a launch, the first thread of each block runs its block. */
    KILN_BARRIER, /* The threads of a block wait for each other, and then see what the others wrote. */
    KILN_WARP_BARRIER,
    KILN_CALL,
    KILN_LIBRARY,
} KilnStatementKind;

typedef struct KilnSwap {
    KilnFlatBuffer *carry, *next;
} KilnSwap;

struct KilnStatement {
    KilnStatementKind kind;
    const KilnNode *origin; /* May be NULL. */
    const char *remark;     /* For users: what became of the origin. */
    KilnLeaf leaf;
    KILN_LIST(const KilnNode *) merged; /* The origins of the other leaves that were joined with this one. */

    KilnScalar control;
    int block_count;
    KilnBlock *blocks;
    KilnExpr counter;
    KilnBufferList carried;    /* Buffers whose contents pass from one step to the next. */
    KILN_LIST(KilnSwap) swaps; /* Pairs that trade memory after each step. */
    /* Above 0, this loop and that many less one nested directly within it are shared among threads, provided that
     * `work` is worth it. */
    int parallel_depth;
    KilnExpr work;
    /* Where `first` is set, a GPU's threads share this loop: each starts at its own `first` and goes on by `step`, or
     * takes no second step if that is 0. */
    KilnExpr first;
    int step;
    int threads;     /* Of a LAUNCH. */
    KilnExpr thread; /* The variable that numbers them. */
    int64_t shared_bytes;
    /* Above 0, a loop around launches tells them its counter modulo this, and the quotient through its one input. So
     * each period makes the same launches, which can replay. */
    int period;

    KilnBufferList inputs, outputs; /* Of a CALL or LIBRARY. The latter's end with its configuration and integers. */
    int subroutine;

    const KilnKernel *kernel; /* What it is part of, once the kernels are numbered. */
    int mark;                 /* Above 0, a traced call notes the time here: see marks.h. */
};

struct KilnProgram {
    KilnModule *module;
    KilnArena *arena;
    KilnExprPool *exprs;
    KilnTable interned;
    int scalar_count, counter_count;
    bool too_many_axes;
    KilnBufferList buffers;
    KILN_LIST(KilnBlock *) routines; /* Subroutines before their callers, and the entry last. */
    KilnExpr worker_count;           /* A variable that is bound everywhere. */
    const void *target;              /* For the back end's own stages. */
    bool for_gpu; /* Then all work lies within launches, and a leaf outside them is a product for cuBLAS. */
    bool calls_libraries;
    struct KilnWeights *weights; /* The library's. */
    KilnMemoryPlan plan;
    const bool *stored; /* By value id: whether it has memory, or is computed within its users. */
    KILN_LIST(KilnKernel *) kernels;
    const KilnKernel *scheduling; /* New statements belong to it. */
    KILN_LIST(struct KilnSection) sections;
};

KilnProgram *kiln_program_create(const KilnPipeline *pipeline, KilnModule *module);
KilnFlatBuffer *kiln_buffer(KilnProgram *program, KilnElement element, KilnExpr count, KilnStorage storage);
KilnExpr kiln_buffer_bytes(const KilnFlatBuffer *buffer);
/* As in "arg0" or "tmp12". */
const char *kiln_buffer_name(const KilnProgram *program, const KilnFlatBuffer *buffer);

/* The one buffer that stands for all that may share this one's memory. */
static inline KilnFlatBuffer *kiln_memory_of(KilnFlatBuffer *buffer)
{
    return buffer->twin && buffer->storage == KILN_IN_ARGUMENT ? buffer->twin : buffer;
}

/* Each of these appends a new statement to `block`. */
KilnStatement *kiln_append(KilnProgram *program, KilnBlock *block, KilnStatementKind kind, int block_count);
KilnStatement *kiln_append_leaf(KilnProgram *program, KilnBlock *block, const KilnAxes *axes);
KilnStatement *kiln_append_loop(KilnProgram *program, KilnBlock *block, KilnExpr count);
/* Returns the block that runs if `condition` holds, which is `block` itself where it always does. */
KilnBlock *kiln_append_if(KilnProgram *program, KilnBlock *block, KilnScalar condition);

void kiln_remove_statement(KilnBlock *block, int index);

void kiln_add_store(KilnProgram *program, KilnLeaf *leaf, KilnFlatBuffer *buffer, KilnExpr offset, KilnScalar value);
/* The row-major offset of an index into a shape. */
KilnExpr kiln_flat_offset(KilnProgram *program, int rank, const KilnExpr *shape, const KilnExpr *index);

/* Calls `visit` on every block of the program, inner ones first. */
void kiln_for_each_block(KilnProgram *program, void (*visit)(KilnProgram *, KilnBlock *));

#endif
