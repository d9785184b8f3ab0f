/* The state shared by the files that turn a scheduled program into MLIR. */
#ifndef KILN_BACKENDS_EMIT_EMITTER_H
#define KILN_BACKENDS_EMIT_EMITTER_H

#include "backends/emit/mlir.h"
#include "passes/kernel/survey.h"

typedef struct KilnCapture {
    MlirValue outside;
    bool distinct; /* A buffer that no other parameter reaches. */
} KilnCapture;

/* A function under construction. Whatever it uses from the function around it becomes a parameter. */
typedef struct KilnFrame {
    struct KilnFrame *outer;
    MlirBlock entry, resume;
    KilnTable bindings; /* From buffers, atoms and the keys below to values. */
    KILN_LIST(KilnCapture) captures;
} KilnFrame;

/* Values of scalars and indices that are available where code is being emitted. */
typedef struct KilnKnown {
    struct KilnKnown *outer;
    KilnTable values;
} KilnKnown;

typedef struct KilnEmitter {
    KilnMlir m;
    KilnProgram *program;
    int vector_bytes;
    KilnArena arena;
    MlirBlock module;
    KilnTable declared, locals; /* Symbols; and from a block to the list of buffers that it is the scope of. */
    int function_count;
    KilnFrame *frame;
    char run_key, workspace_key, worker_key;

    /* The current leaf. */
    KilnArena leaf_arena;
    KilnKnown *known;
    KilnSurvey survey;
    int lanes;
} KilnEmitter;

/* functions.c */
void kiln_bind(KilnEmitter *e, const void *key, MlirValue value);
MlirValue kiln_bound(KilnEmitter *e, const void *key);
MlirValue kiln_buffer_address(KilnEmitter *e, const KilnFlatBuffer *buffer);
/* Gives addresses to the buffers that live in a block. */
void kiln_bind_locals(KilnEmitter *e, const KilnBlock *block);
MlirValue kiln_stack_memory(KilnEmitter *e, int64_t bytes);
/* The function's own parameters come before those that it captures. */
void kiln_open_function(KilnEmitter *e, KilnFrame *frame, int parameter_count, const MlirType *parameters);
/* Without a name it gets one of its own, which is returned. */
const char *kiln_close_function(KilnEmitter *e, const char *name, const MlirValue *result);
/* Calls the function that was just closed. NULL captures are those of the current function. */
void kiln_call_closed(KilnEmitter *e, const KilnFrame *frame, const char *name, int count, const MlirValue *arguments,
                      const MlirValue *captures);
/* Declares the function on first use. A NULL result type is void. */
MlirValue kiln_call_external(KilnEmitter *e, const char *name, const MlirType *result, int count,
                             const MlirValue *arguments);

/* scalars.c. Emission starts a leaf, asks for values, and ends it. */
void kiln_begin_leaf(KilnEmitter *e, int lanes);
void kiln_end_leaf(KilnEmitter *e);
/* A vector if it depends on a lane, else a scalar. */
MlirValue kiln_emit_scalar(KilnEmitter *e, KilnScalar x);
MlirValue kiln_emit_as(KilnEmitter *e, KilnScalar x, int lanes);
MlirValue kiln_recall(const KilnEmitter *e, const void *key);
MlirValue kiln_remember(KilnEmitter *e, const void *key, MlirValue value);
void kiln_emit_leaf(KilnEmitter *e, const KilnLeaf *leaf);

/* folds.c: emits a fold together with its siblings, and remembers their components. */
void kiln_emit_fold(KilnEmitter *e, KilnScalar fold);

/* arithmetic.c. `element` is the type of the last operand. */
MlirValue kiln_emit_op(KilnEmitter *e, KilnOp op, KilnElement element, KilnElement result, const MlirValue *operands);

/* indices.c. A uniform index is an i64, and one that depends on a lane is a vector of `kiln_index_element`. */
KilnElement kiln_index_element(KilnExpr index);
MlirValue kiln_emit_index(KilnEmitter *e, KilnExpr index);
/* The terms that depend on a lane; `uniform` is set to the rest. */
KilnExpr kiln_varying_part(KilnExpr index, KilnExpr *uniform);

/* memory.c */
MlirValue kiln_emit_load(KilnEmitter *e, KilnScalar load);
void kiln_emit_store(KilnEmitter *e, const KilnStore *store);

/* library.c */
void kiln_emit_library_call(KilnEmitter *e, const KilnStatement *call);
/* NULL until a library call fails. */
MlirValue kiln_emit_failure(KilnEmitter *e);
MlirValue kiln_emit_no_failure(KilnEmitter *e);

/* parallel.c */
void kiln_emit_parallel_loop(KilnEmitter *e, const KilnStatement *loop);

/* statements.c */
void kiln_emit_block(KilnEmitter *e, const KilnBlock *block);
/* A uniform index, outside any leaf. */
MlirValue kiln_emit_size(KilnEmitter *e, KilnExpr size);
MlirModule kiln_emit_program(KilnProgram *program, int vector_bytes, MlirContext context);

#endif
