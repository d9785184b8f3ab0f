/* A parallel nest becomes a function over a range of its flattened steps, and a task that unpacks its arguments. */
#include "backends/emit/emitter.h"
#include "passes/kernel/tuning.h"

enum { BEGIN, END, WORKER, RANGE_PARAMETERS };

static KilnExpr steps_within(const KilnStatement *loop, int depth)
{
    KilnExpr own = kiln_expr_max(kiln_extent(loop->counter), kiln_expr(loop->counter->pool, 0));
    return depth == 1 ? own : kiln_expr_mul(own, steps_within(loop->blocks[0].items[0], depth - 1));
}

static const char *emit_range_function(KilnEmitter *e, KilnFrame *frame, const KilnStatement *loop)
{
    KilnMlir *m = &e->m;
    kiln_open_function(e, frame, RANGE_PARAMETERS, (MlirType[]){m->i64, m->i64, m->i64});
    kiln_bind(e, &e->worker_number_key, mlirBlockGetArgument(frame->entry, WORKER));
    if (!kiln_expr_is(e->program->plan.worker_bytes, 0)) {
        MlirValue offset = kiln_mlir_binary(m, "arith.muli", mlirBlockGetArgument(frame->entry, WORKER),
                                            kiln_emit_size(e, e->program->plan.worker_bytes));
        kiln_bind(e, &e->worker_key,
                  kiln_mlir_offset(m, kiln_bound(e, &e->worker_key), kiln_mlir_type(m, KILN_U8, 1), offset));
    }
    KilnMlirNest nest = kiln_mlir_open_for(m, mlirBlockGetArgument(frame->entry, BEGIN),
                                           mlirBlockGetArgument(frame->entry, END), 1, 0, NULL);
    MlirValue step = mlirBlockGetArgument(m->block, 0);
    for (int depth = loop->parallel_depth; depth > 1; depth--) {
        kiln_bind_locals(e, &loop->blocks[0]);
        MlirValue inner = kiln_emit_size(e, steps_within(loop->blocks[0].items[0], depth - 1));
        kiln_bind(e, kiln_expr_atom(loop->counter), kiln_mlir_binary(m, "arith.divui", step, inner));
        step = kiln_mlir_binary(m, "arith.remui", step, inner);
        loop = loop->blocks[0].items[0];
    }
    kiln_bind(e, kiln_expr_atom(loop->counter), step);
    kiln_emit_block(e, &loop->blocks[0]);
    kiln_mlir_close(m, nest, 0, NULL);
    return kiln_close_function(e, NULL, NULL);
}

/* A KilnTask. Its closure holds the captures of the range function, a word each. */
static MlirValue emit_task(KilnEmitter *e, const KilnFrame *range, const char *range_name)
{
    KilnMlir *m = &e->m;
    KilnFrame frame;
    const MlirType parameters[] = {m->pointer, m->i64, m->i64, m->i64};
    kiln_open_function(e, &frame, KILN_COUNT_OF(parameters), parameters);
    MlirValue *captures = KILN_ARRAY(&e->arena, MlirValue, range->captures.count), own[RANGE_PARAMETERS];
    for (int i = 0; i < range->captures.count; i++)
        captures[i] = kiln_mlir_load_word(m, mlirValueGetType(range->captures.items[i].outside),
                                          mlirBlockGetArgument(frame.entry, 0), i);
    for (int i = 0; i < RANGE_PARAMETERS; i++)
        own[i] = mlirBlockGetArgument(frame.entry, 1 + i);
    kiln_call_closed(e, range, range_name, RANGE_PARAMETERS, own, captures);
    const char *name = kiln_close_function(e, kiln_format(&e->arena, "%s_task", range_name), NULL);
    MlirType type = mlirFunctionTypeGet(m->context, KILN_COUNT_OF(parameters), parameters, 0, NULL);
    return kiln_mlir_function_value(m, name, type);
}

void kiln_emit_parallel_loop(KilnEmitter *e, const KilnStatement *loop)
{
    KilnMlir *m = &e->m;
    KilnFrame range;
    const char *name = emit_range_function(e, &range, loop);
    MlirValue steps = kiln_emit_size(e, steps_within(loop, loop->parallel_depth));
    KilnMlirNest choice = {0};
    if (loop->work->range.low < KILN_THREADED_WORK) {
        MlirValue zero = kiln_mlir_i64(m, 0), work = kiln_emit_size(e, loop->work);
        choice = kiln_mlir_open_if(m, kiln_mlir_test(m, KILN_SLT, work, kiln_mlir_i64(m, KILN_THREADED_WORK)), true);
        kiln_call_closed(e, &range, name, KILN_VALUES(zero, steps, zero), NULL);
        kiln_mlir_open_else(m, choice);
    }
    MlirValue closure = kiln_stack_memory(e, range.captures.count * (int64_t)sizeof(int64_t));
    for (int i = 0; i < range.captures.count; i++)
        kiln_mlir_store_word(m, range.captures.items[i].outside, closure, i);
    MlirValue task = emit_task(e, &range, name), run = kiln_bound(e, &e->run_key);
    const MlirValue arguments[] = {run, task, closure, steps};
    kiln_call_external(e, "kiln_parallel_for", NULL, KILN_COUNT_OF(arguments), arguments);
    if (choice.op.ptr)
        kiln_mlir_close(m, choice, 0, NULL);
}
