/* The host's code. It only queues work for the device, apart from reading the values that steer its loops. */
#include <string.h>

#include "backends/cuda/emit/emitter.h"
#include "passes/kernel/numbering.h"

static void call_support(KilnEmitter *e, const char *name, int count, const MlirValue *arguments)
{
    kiln_call_external(e, name, NULL, count, arguments);
}

static MlirValue run_of(KilnEmitter *e)
{
    return kiln_bound(e, &e->run_key);
}

static MlirValue read_from_device(KilnEmitter *e, KilnScalar load)
{
    int bytes = kiln_elements[load->element].bytes;
    MlirValue address = kiln_at_offset(e, kiln_buffer_address(e, load->buffer), kiln_expr_times(load->index, bytes));
    const MlirValue arguments[] = {run_of(e), address, kiln_mlir_i64(&e->m, bytes)};
    MlirValue word = kiln_call_external(e, "kiln_cuda_read", &e->m.i64, KILN_COUNT_OF(arguments), arguments);
    return kiln_emit_op(e, KILN_OP_CONVERT, KILN_U64, load->element, &word);
}

static MlirValue device_weights(KilnEmitter *e)
{
    return kiln_mlir_load_word(&e->m, e->m.pointer, run_of(e), KILN_WORD_OF(KilnRun, device_weights));
}

static void copy_on_device(KilnEmitter *e, MlirValue to, MlirValue from, MlirValue bytes)
{
    call_support(e, "kiln_cuda_copy", KILN_VALUES(run_of(e), to, from, bytes));
}

MlirValue kiln_emit_label(KilnEmitter *e, const KilnStatement *statement)
{
    const char *label = statement->kernel->label,
               *symbol = kiln_format(&e->arena, KILN_LOCAL_PREFIX "label%d", e->function_count++);
    return kiln_constant_bytes(e, symbol, mlirStringRefCreate(label, strlen(label) + 1), 1);
}

static MlirValue call_on_host(KilnEmitter *e, const KilnStatement *call, MlirValue record)
{
    const char *symbol = call->origin->attributes.library->symbol;
    const KilnMlir *m = &e->m;
    MlirType type = mlirFunctionTypeGet(m->context, 1, &m->pointer, 1, &m->pointer);
    kiln_declare_external(e, symbol, type);
    MlirValue function = kiln_mlir_function_value(m, symbol, type);
    MlirValue label = kiln_emit_label(e, call), number = kiln_mlir_i64(m, call->kernel->number);
    return kiln_call_external(e, "kiln_cuda_call_on_host", &m->pointer, KILN_VALUES(record, function, label, number));
}

static void emit_launch(KilnEmitter *e, const KilnStatement *launch)
{
    const KilnMlir *m = &e->m;
    MlirValue number = kiln_mlir_i64(m, kiln_cuda_emitter(e)->device->kernels.count);
    KilnFrame kernel;
    kiln_emit_kernel(e, launch, &kernel);
    MlirValue words = kiln_stack_memory(e, kernel.captures.count * (int64_t)sizeof(int64_t));
    for (int i = 0; i < kernel.captures.count; i++)
        kiln_mlir_store_word(m, kernel.captures.items[i].outside, words, i);
    MlirValue blocks = kiln_emit_control(e, launch->control);
    call_support(e, "kiln_cuda_launch", KILN_VALUES(run_of(e), number, blocks, words));
}

static void begin_step(KilnEmitter *e, const KilnStatement *loop)
{
    if (!loop->period)
        return;
    KilnMlir *m = &e->m;
    KilnExpr period = kiln_expr(e->program->exprs, loop->period);
    MlirValue phase = kiln_emit_size(e, kiln_expr_mod(loop->counter, period));
    KilnMlirNest starts = kiln_mlir_open_if(m, kiln_mlir_test(m, KILN_EQ, phase, kiln_mlir_i64(m, 0)), false);
    MlirValue periods = kiln_emit_size(e, kiln_expr_div(loop->counter, period));
    kiln_begin_leaf(e, 1);
    MlirValue cell = kiln_buffer_address(e, loop->inputs.items[0]);
    kiln_end_leaf(e);
    call_support(e, "kiln_cuda_next_sequence", KILN_VALUES(run_of(e), cell, periods));
    kiln_mlir_close(m, starts, 0, NULL);
}

static void emit_periodic_loop(KilnEmitter *e, const KilnStatement *loop)
{
    KilnCudaEmitter *cuda = kiln_cuda_emitter(e);
    KILN_PUSH(&e->arena, &cuda->periodic, loop);
    kiln_emit_loop(e, loop);
    cuda->periodic.count--;
}

static bool emit_statement(KilnEmitter *e, const KilnStatement *statement)
{
    if (statement->kind == KILN_LAUNCH)
        emit_launch(e, statement);
    else if (statement->kind == KILN_LEAF)
        kiln_emit_cublas_product(e, statement);
    else if (statement->period)
        emit_periodic_loop(e, statement);
    else
        return false;
    return true;
}

const KilnEmitRules kiln_cuda_host_rules = {.load = read_from_device,
                                            .function = kiln_call_maths,
                                            .weights = device_weights,
                                            .copy = copy_on_device,
                                            .call_library = call_on_host,
                                            .statement = emit_statement,
                                            .begin_step = begin_step};
