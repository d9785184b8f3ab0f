/* Control flow, and the functions of the program. */
#include <assert.h>

#include "backends/emit/emitter.h"
#include "backends/emit/trace.h"
#include "passes/kernel/numbering.h"

MlirValue kiln_emit_size(KilnEmitter *e, KilnExpr size)
{
    kiln_begin_leaf(e, 1);
    MlirValue value = kiln_emit_index(e, size);
    kiln_end_leaf(e);
    return value;
}

/* The addresses of each carry that swaps and of its partner, in turn. */
static MlirValue *swapped_addresses(KilnEmitter *e, const KilnStatement *loop, bool exchanged)
{
    MlirValue *addresses = KILN_ARRAY(&e->arena, MlirValue, 2 * loop->swaps.count), *next = addresses;
    KILN_EACH(swap, loop->swaps) {
        *next++ = kiln_buffer_address(e, exchanged ? swap->next : swap->carry);
        *next++ = kiln_buffer_address(e, exchanged ? swap->carry : swap->next);
    }
    return addresses;
}

static void bind_swapped(KilnEmitter *e, const KilnStatement *loop, int first_argument)
{
    KILN_EACH(swap, loop->swaps) {
        kiln_bind(e, swap->carry, mlirBlockGetArgument(e->m.block, first_argument++));
        kiln_bind(e, swap->next, mlirBlockGetArgument(e->m.block, first_argument++));
    }
}

/* After an odd number of steps a carry lies in its partner, and comes home with one copy. */
static void end_swapping(KilnEmitter *e, const KilnStatement *loop, const MlirValue *homes, MlirOperation op)
{
    KilnMlir *m = &e->m;
    for (int i = 0; i < 2 * loop->swaps.count; i += 2) {
        const KilnSwap *swap = &loop->swaps.items[i / 2];
        kiln_bind(e, swap->carry, homes[i]);
        kiln_bind(e, swap->next, homes[i + 1]);
        MlirValue last = mlirOperationGetResult(op, i);
        MlirValue away = kiln_mlir_test(m, KILN_NE, kiln_mlir_unary(m, "llvm.ptrtoint", m->i64, last),
                                        kiln_mlir_unary(m, "llvm.ptrtoint", m->i64, homes[i]));
        KilnMlirNest nest = kiln_mlir_open_if(m, away, false);
        e->rules->copy(e, homes[i], last, kiln_emit_size(e, kiln_buffer_bytes(swap->carry)));
        kiln_mlir_close(m, nest, 0, NULL);
    }
}

void kiln_emit_loop(KilnEmitter *e, const KilnStatement *loop)
{
    int count = 2 * loop->swaps.count;
    const MlirValue *homes = swapped_addresses(e, loop, false);
    MlirValue zero = kiln_mlir_i64(&e->m, 0);
    KilnMlirNest nest = kiln_mlir_open_for(&e->m, zero, kiln_emit_control(e, loop->control), 1, count, homes);
    kiln_bind(e, kiln_expr_atom(loop->counter), mlirBlockGetArgument(e->m.block, 0));
    bind_swapped(e, loop, 1);
    if (e->rules->begin_step)
        e->rules->begin_step(e, loop);
    kiln_emit_block(e, &loop->blocks[0]);
    kiln_mlir_close(&e->m, nest, count, swapped_addresses(e, loop, true));
    end_swapping(e, loop, homes, nest.op);
}

static void emit_while(KilnEmitter *e, const KilnStatement *loop)
{
    KilnMlir *m = &e->m;
    int count = 2 * loop->swaps.count;
    const MlirValue *homes = swapped_addresses(e, loop, false);
    const MlirBlock blocks[] = {kiln_mlir_block(m, count, homes), kiln_mlir_block(m, count, homes)};
    MlirType *types = KILN_ARRAY(&e->arena, MlirType, count);
    MlirValue *passed = KILN_ARRAY(&e->arena, MlirValue, 1 + count);
    for (int i = 0; i < count; i++) {
        types[i] = m->pointer;
        passed[1 + i] = mlirBlockGetArgument(blocks[0], i);
    }
    KilnMlirNest nest = {
        kiln_mlir_op(m, (KilnMlirOp){"scf.while", count, homes, count, types, .region_count = 2, .regions = blocks}),
        m->block};
    m->block = blocks[0];
    bind_swapped(e, loop, 0);
    kiln_emit_block(e, &loop->blocks[0]);
    passed[0] = kiln_emit_control(e, loop->control);
    if (e->program->calls_libraries)
        passed[0] = kiln_mlir_binary(m, "arith.andi", passed[0], kiln_emit_no_failure(e));
    kiln_mlir_op(m, (KilnMlirOp){.name = "scf.condition", .operand_count = 1 + count, .operands = passed});
    m->block = blocks[1];
    bind_swapped(e, loop, 0);
    kiln_emit_block(e, &loop->blocks[1]);
    kiln_mlir_close(m, nest, count, swapped_addresses(e, loop, true));
    end_swapping(e, loop, homes, nest.op);
}

/* A binary search, which keeps the nesting shallow. As an unsigned number, an index out of range is above them all. */
static void emit_branches(KilnEmitter *e, const KilnStatement *branch, MlirValue index, int first, int end)
{
    if (end - first == 1) {
        kiln_emit_block(e, &branch->blocks[first]);
        return;
    }
    int middle = (first + end) / 2;
    MlirValue below =
        kiln_mlir_test(&e->m, KILN_ULT, index, kiln_mlir_constant(&e->m, branch->control->element, 1, middle));
    KilnMlirNest nest = kiln_mlir_open_if(&e->m, below, true);
    emit_branches(e, branch, index, first, middle);
    kiln_mlir_open_else(&e->m, nest);
    emit_branches(e, branch, index, middle, end);
    kiln_mlir_close(&e->m, nest, 0, NULL);
}

static void emit_routine(KilnEmitter *e, const KilnStatement *statement)
{
    KilnFrame frame;
    kiln_open_function(e, &frame, 0, NULL);
    if (statement->kind == KILN_LIBRARY)
        kiln_emit_library_call(e, statement);
    else
        kiln_emit_block(e, &statement->blocks[0]);
    kiln_call_closed(e, &frame, kiln_close_function(e, NULL, NULL), 0, NULL, NULL);
}

static const char *subroutine_name(KilnEmitter *e, int number)
{
    return kiln_format(&e->arena, KILN_LOCAL_PREFIX "subroutine%d", number);
}

static void emit_statement(KilnEmitter *e, const KilnStatement *statement)
{
    if (e->rules->statement && e->rules->statement(e, statement))
        return;
    switch (statement->kind) {
    case KILN_LEAF:
        kiln_emit_leaf(e, &statement->leaf);
        break;
    case KILN_LOOP:
        (statement->parallel_depth ? kiln_emit_parallel_loop : kiln_emit_loop)(e, statement);
        break;
    case KILN_WHILE:
        emit_while(e, statement);
        break;
    case KILN_CASE:
        emit_branches(e, statement, kiln_emit_control(e, statement->control), 0, statement->block_count);
        break;
    case KILN_ROUTINE:
    case KILN_LIBRARY:
        emit_routine(e, statement);
        break;
    case KILN_CALL:
        kiln_call_closed(e, &(KilnFrame){0}, subroutine_name(e, statement->subroutine),
                         KILN_VALUES(kiln_bound(e, &e->run_key)), NULL);
        break;
    default:
        assert(!"the rules emit what only their machine has");
    }
}

void kiln_emit_block(KilnEmitter *e, const KilnBlock *block)
{
    kiln_bind_locals(e, block);
    MlirLocation outside = e->m.location;
    KILN_EACH(statement, *block) {
        /* Line numbers lead from machine code back to kernels. */
        e->m.location = kiln_mlir_line(e->m.context, 1 + ((*statement)->kernel ? (*statement)->kernel->number : 0));
        kiln_emit_mark(e, *statement);
        emit_statement(e, *statement);
    }
    e->m.location = outside;
}

static void bind_run(KilnEmitter *e, MlirValue run)
{
    const KilnMlir *m = &e->m;
    kiln_bind(e, &e->run_key, run);
    kiln_bind(e, &e->workspace_key, kiln_mlir_load_word(m, m->pointer, run, KILN_WORD_OF(KilnRun, workspace)));
    kiln_bind(e, &e->worker_key, kiln_mlir_load_word(m, m->pointer, run, KILN_WORD_OF(KilnRun, worker_memory)));
    kiln_bind(e, kiln_expr_atom(e->program->worker_count),
              kiln_mlir_load_word(m, m->i64, run, KILN_WORD_OF(KilnRun, worker_count)));
    MlirValue sizes = kiln_mlir_load_word(m, m->pointer, run, KILN_WORD_OF(KilnRun, sizes));
    KILN_EACH(size, e->program->module->signature.sizes)
        kiln_bind(e, kiln_expr_atom(*size), kiln_mlir_load_word(m, m->i64, sizes, kiln_expr_atom(*size)->number));
}

static void emit_subroutine(KilnEmitter *e, int number)
{
    KilnFrame frame;
    kiln_open_function(e, &frame, 1, &e->m.pointer);
    bind_run(e, mlirBlockGetArgument(frame.entry, 0));
    kiln_emit_block(e, e->program->routines.items[number]);
    kiln_close_function(e, subroutine_name(e, number), NULL);
}

/* The body is a routine of its own so that it gets the caller's buffers as distinct parameters. */
static void emit_entry(KilnEmitter *e)
{
    const KilnMlir *m = &e->m;
    KilnFrame frame, body;
    kiln_open_function(e, &frame, 1, &m->pointer);
    MlirValue run = mlirBlockGetArgument(frame.entry, 0);
    KilnMlirNest untraced = kiln_open_traced_body(e, KILN_PROGRAM_SYMBOL, run);
    bind_run(e, run);
    MlirValue ports = kiln_mlir_load_word(m, m->pointer, run, KILN_WORD_OF(KilnRun, buffers));
    KILN_EACH(buffer, e->program->buffers)
        if ((*buffer)->storage == KILN_IN_ARGUMENT || (*buffer)->storage == KILN_IN_RESULT)
            kiln_bind(e, *buffer, kiln_mlir_load_word(m, m->pointer, ports, (*buffer)->port));
    kiln_open_function(e, &body, 0, NULL);
    kiln_emit_block(e, e->program->routines.items[e->program->routines.count - 1]);
    kiln_call_closed(e, &body, kiln_close_function(e, KILN_LOCAL_PREFIX "entry", NULL), 0, NULL, NULL);
    kiln_close_traced_body(e, untraced);
    MlirValue result = kiln_emit_failure(e);
    kiln_close_function(e, KILN_PROGRAM_SYMBOL, &result);
}

MlirModule kiln_emit_program(KilnEmitter *e)
{
    const KilnProgram *program = e->program;
    MlirModule module = mlirModuleCreateEmpty(e->m.location);
    e->m.block = e->module = mlirModuleGetBody(module);
    e->declared.arena = e->locals.arena = &e->arena;
    KILN_EACH(buffer, program->buffers) {
        void **locals = (*buffer)->scope ? kiln_table_slot_of(&e->locals, (*buffer)->scope) : NULL;
        if (locals && !*locals)
            *locals = KILN_NEW(&e->arena, KilnBufferList);
        if (locals)
            KILN_PUSH(&e->arena, (KilnBufferList *)*locals, *buffer);
    }
    if (program->plan.reads_weights)
        kiln_mlir_set(kiln_mlir_global(&e->m, KILN_WEIGHTS_SYMBOL, 0, MlirLLVMLinkageExternal), "constant",
                      mlirUnitAttrGet(e->m.context));
    for (int i = 0; i + 1 < program->routines.count; i++)
        emit_subroutine(e, i);
    emit_entry(e);
    kiln_arena_release(&e->arena);
    return module;
}
