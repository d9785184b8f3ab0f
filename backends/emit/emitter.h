/* The state shared by the files that turn a scheduled program into MLIR. */
#ifndef KILN_BACKENDS_EMIT_EMITTER_H
#define KILN_BACKENDS_EMIT_EMITTER_H

#include "backends/emit/mlir.h"
#include "backends/support/run.h"
#include "passes/kernel/survey.h"

/* Begins the name of whatever only the program sees. With the dot, no custom call's function can have the same. */
#define KILN_LOCAL_PREFIX "program."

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

typedef struct KilnEmitter KilnEmitter;

/* What differs between the code of a CPU, of a GPU, and of the host that drives one. */
typedef struct KilnEmitRules {
    MlirValue (*load)(KilnEmitter *e, KilnScalar load);
    void (*store)(KilnEmitter *e, const KilnStore *store);
    /* An elementary function, or the remainder of floats. */
    MlirValue (*function)(KilnEmitter *e, KilnOp op, KilnElement element, const MlirValue *operands);
    MlirValue (*exchange)(KilnEmitter *e, KilnScalar exchange);
    MlirValue (*weights)(KilnEmitter *e);
    void (*copy)(KilnEmitter *e, MlirValue to, MlirValue from, MlirValue bytes);
    /* Given the address of a KilnCustomCall. */
    MlirValue (*call_library)(KilnEmitter *e, const KilnStatement *call, MlirValue record);
    /* Where set, it is offered each statement first, and says whether it emitted it. */
    bool (*statement)(KilnEmitter *e, const KilnStatement *statement);
    void (*begin_step)(KilnEmitter *e, const KilnStatement *loop); /* May be NULL. */
    bool narrow_indices;                                           /* All are in 32 bits where they fit. */
} KilnEmitRules;

struct KilnEmitter {
    /* The back end sets these. */
    KilnMlir m;
    KilnProgram *program;
    const KilnEmitRules *rules;
    int vector_bytes;

    KilnArena arena;
    MlirBlock module;
    KilnTable declared, locals; /* Symbols; and from a block to the list of buffers that it is the scope of. */
    int function_count;
    KilnFrame *frame;
    char run_key, workspace_key, worker_key, worker_number_key;

    /* The current leaf. */
    KilnArena leaf_arena;
    KilnKnown *known;
    KilnSurvey survey;
    int lanes;
};

/* functions.c */
void kiln_bind(KilnEmitter *e, const void *key, MlirValue value);
MlirValue kiln_bound(KilnEmitter *e, const void *key);
MlirValue kiln_buffer_address(KilnEmitter *e, const KilnFlatBuffer *buffer);
/* That of the library's own copy of the weights. */
MlirValue kiln_host_weights(KilnEmitter *e);
/* Adds them to the module, and returns their address. */
MlirValue kiln_constant_bytes(KilnEmitter *e, const char *name, MlirStringRef bytes, int alignment);
MlirValue kiln_at_offset(KilnEmitter *e, MlirValue base, KilnExpr bytes);
/* Gives addresses to the buffers that live in a block. */
void kiln_bind_locals(KilnEmitter *e, const KilnBlock *block);
MlirValue kiln_stack_memory(KilnEmitter *e, int64_t bytes);
/* The function's own parameters come before those that it captures. */
void kiln_open_function(KilnEmitter *e, KilnFrame *frame, int parameter_count, const MlirType *parameters);
/* Takes a value of the function around the current one as a further parameter. */
MlirValue kiln_capture(KilnEmitter *e, KilnCapture capture);
/* Returns to the function around the current one, whose parameters are given their attributes. */
void kiln_leave_function(KilnEmitter *e, MlirOperation function);
MlirType kiln_function_type(KilnEmitter *e, bool returns_pointer);
/* Without a name it gets one of its own, which is returned. */
const char *kiln_close_function(KilnEmitter *e, const char *name, const MlirValue *result);
/* Calls the function that was just closed. NULL captures are those of the current function. */
void kiln_call_closed(KilnEmitter *e, const KilnFrame *frame, const char *name, int count, const MlirValue *arguments,
                      const MlirValue *captures);
/* Does nothing after the first time. */
void kiln_declare_external(KilnEmitter *e, const char *name, MlirType type);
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

/* The value of a scalar that stands outside any leaf. */
MlirValue kiln_emit_control(KilnEmitter *e, KilnScalar x);

/* folds.c: emits a fold together with its siblings, and remembers their components. */
void kiln_emit_fold(KilnEmitter *e, KilnScalar fold);

/* arithmetic.c. `element` is the type of the last operand. */
MlirValue kiln_emit_op(KilnEmitter *e, KilnOp op, KilnElement element, KilnElement result, const MlirValue *operands);
/* The `function` of code that runs on a CPU: a call into backends/math/. */
MlirValue kiln_call_maths(KilnEmitter *e, KilnOp op, KilnElement element, const MlirValue *operands);

/* indices.c. An index has the type `kiln_index_element`, which on a CPU is an i64 unless it depends on a lane. */
KilnElement kiln_index_element(const KilnEmitter *e, KilnExpr index);
MlirValue kiln_emit_index(KilnEmitter *e, KilnExpr index);
MlirValue kiln_emit_index_as(KilnEmitter *e, KilnExpr index, KilnElement element, int lanes);
/* The terms that depend on a lane; `uniform` is set to the rest. */
KilnExpr kiln_varying_part(KilnExpr index, KilnExpr *uniform);

/* library.c */
void kiln_emit_library_call(KilnEmitter *e, const KilnStatement *call);
/* NULL until a library call fails. */
MlirValue kiln_emit_failure(KilnEmitter *e);
MlirValue kiln_emit_no_failure(KilnEmitter *e);

/* parallel.c */
void kiln_emit_parallel_loop(KilnEmitter *e, const KilnStatement *loop);

/* statements.c */
void kiln_emit_block(KilnEmitter *e, const KilnBlock *block);
void kiln_emit_loop(KilnEmitter *e, const KilnStatement *loop);
/* A uniform index, outside any leaf. */
MlirValue kiln_emit_size(KilnEmitter *e, KilnExpr size);
MlirModule kiln_emit_program(KilnEmitter *e);

#endif
