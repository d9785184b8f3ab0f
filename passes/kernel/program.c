#include "passes/kernel/program.h"

enum { MOST_WORKERS = 1 << 16 };

KilnProgram *kiln_program_create(const KilnPipeline *pipeline, KilnModule *module)
{
    KilnProgram *program = KILN_NEW(&module->arena, KilnProgram);
    program->module = module;
    program->for_gpu = pipeline->for_gpu;
    program->weights = pipeline->weights;
    program->arena = program->interned.arena = &module->arena;
    program->exprs = &module->exprs;
    program->worker_count =
        kiln_expr_leaf(program->exprs, (KilnAtom){KILN_ATOM_VARIABLE, .name = "workers", .range = {1, MOST_WORKERS}});
    return program;
}

const KilnMemoryPlan *kiln_memory_plan(const KilnProgram *program)
{
    return &program->plan;
}

KilnFlatBuffer *kiln_buffer(KilnProgram *program, KilnElement element, KilnExpr count, KilnStorage storage)
{
    KilnFlatBuffer *buffer = KILN_NEW(program->arena, KilnFlatBuffer);
    *buffer = (KilnFlatBuffer){.id = program->buffers.count, .element = element, .count = count, .storage = storage};
    KILN_PUSH(program->arena, &program->buffers, buffer);
    return buffer;
}

KilnExpr kiln_buffer_bytes(const KilnFlatBuffer *buffer)
{
    return kiln_expr_times(buffer->count, kiln_elements[buffer->element].bytes);
}

KilnStatement *kiln_append(KilnProgram *program, KilnBlock *block, KilnStatementKind kind, int block_count)
{
    KilnStatement *statement = KILN_NEW(program->arena, KilnStatement);
    statement->kind = kind;
    statement->kernel = program->scheduling;
    statement->block_count = block_count;
    statement->blocks = block_count ? KILN_ARRAY(program->arena, KilnBlock, block_count) : NULL;
    KILN_PUSH(program->arena, block, statement);
    return statement;
}

KilnStatement *kiln_append_leaf(KilnProgram *program, KilnBlock *block, const KilnAxes *axes)
{
    KilnStatement *statement = kiln_append(program, block, KILN_LEAF, 0);
    statement->leaf.axes = axes ? axes : kiln_axes(program, false, 0, NULL);
    return statement;
}

KilnStatement *kiln_append_loop(KilnProgram *program, KilnBlock *block, KilnExpr count)
{
    KilnStatement *loop = kiln_append(program, block, KILN_LOOP, 1);
    loop->control = kiln_scalar_index(program, KILN_I64, count);
    loop->counter = kiln_counter(program, count);
    return loop;
}

KilnBlock *kiln_append_if(KilnProgram *program, KilnBlock *block, KilnScalar condition)
{
    if (kiln_scalar_is(condition, 1))
        return block;
    KilnStatement *branch = kiln_append(program, block, KILN_CASE, 2);
    branch->control = condition;
    return &branch->blocks[1];
}

void kiln_remove_statement(KilnBlock *block, int index)
{
    block->count--;
    for (int i = index; i < block->count; i++)
        block->items[i] = block->items[i + 1];
}

void kiln_add_store(KilnProgram *program, KilnLeaf *leaf, KilnFlatBuffer *buffer, KilnExpr offset, KilnScalar value)
{
    KILN_PUSH(program->arena, &leaf->stores, (KilnStore){kiln_scalar_place(program, buffer, offset), value, NULL});
}

KilnExpr kiln_flat_offset(KilnProgram *program, int rank, const KilnExpr *shape, const KilnExpr *index)
{
    KilnExpr offset = kiln_expr(program->exprs, 0);
    for (int axis = 0; axis < rank; axis++)
        offset = kiln_expr_add(kiln_expr_mul(offset, shape[axis]), index[axis]);
    return offset;
}

static void visit_block(KilnProgram *program, KilnBlock *block, void (*visit)(KilnProgram *, KilnBlock *))
{
    KILN_EACH(statement, *block)
        for (int i = 0; i < (*statement)->block_count; i++)
            visit_block(program, &(*statement)->blocks[i], visit);
    visit(program, block);
}

void kiln_for_each_block(KilnProgram *program, void (*visit)(KilnProgram *, KilnBlock *))
{
    KILN_EACH(routine, program->routines)
        visit_block(program, *routine, visit);
}
