/* A kernel's parameters may take 4 KB. One that uses more buffers than fit finds their addresses in a table, which
 * smaller kernels fill just before it. */
#include "backends/cuda/schedule/parameters.h"

#include "backends/cuda/schedule/steps.h"

enum { MAX_BUFFER_PARAMETERS = 384 }; /* The rest is for sizes and counters. */

typedef struct Collector {
    KilnTable seen;
    KilnBufferList buffers;
} Collector;

static void collect(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    (void)place, (void)writes;
    Collector *collector = context;
    void **seen = kiln_table_slot_of(&collector->seen, buffer);
    if (!*seen)
        KILN_PUSH(collector->seen.arena, &collector->buffers, buffer);
    *seen = buffer;
}

KilnBufferList kiln_buffers_of_launch(KilnArena *arena, const KilnStatement *launch)
{
    Collector collector = {.seen.arena = arena};
    KILN_EACH(statement, launch->blocks[0])
        kiln_visit_uses(*statement, collect, &collector);
    return collector.buffers;
}

static void fill_table(KilnProgram *program, KilnBlock *block, KilnStatement *launch, const KilnBufferList *buffers)
{
    KilnExpr one = kiln_expr(program->exprs, 1);
    KilnFlatBuffer *table =
        kiln_buffer(program, KILN_I64, kiln_expr(program->exprs, buffers->count), KILN_IN_WORKSPACE);
    KilnCrew host = {program, block, .origin = launch->origin};
    KilnLeaf *filling = NULL;
    program->scheduling = launch->kernel;
    for (int i = 0; i < buffers->count; i++) {
        if (i % MAX_BUFFER_PARAMETERS == 0) {
            KilnCrew crew = kiln_launch_blocks(&host, one, 1);
            filling = kiln_thread_leaf(&crew, crew.block);
        }
        kiln_add_store(program, filling, table, kiln_expr_times(one, i),
                       kiln_scalar_address(program, buffers->items[i]));
        KILN_PUSH(program->arena, &launch->inputs, buffers->items[i]);
    }
    KILN_PUSH(program->arena, &launch->inputs, table);
}

static void bound_in_block(KilnProgram *program, KilnBlock *block)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    KILN_EACH(statement, old) {
        KilnArena arena = {0};
        KilnBufferList all = (*statement)->kind == KILN_LAUNCH ? kiln_buffers_of_launch(&arena, *statement)
                                                               : (KilnBufferList){0},
                       passed = {0};
        KILN_EACH(buffer, all)
            if (!kiln_is_on_chip(*buffer))
                KILN_PUSH(&arena, &passed, *buffer);
        if (passed.count > MAX_BUFFER_PARAMETERS)
            fill_table(program, block, *statement, &passed);
        KILN_PUSH(program->arena, block, *statement);
        kiln_arena_release(&arena);
    }
}

void kiln_bound_parameters(KilnProgram *program)
{
    kiln_for_each_block(program, bound_in_block);
}
