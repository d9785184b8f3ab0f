#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"

/* LLVM's time is about linear in functions up to this many instructions. */
enum { MAX_FUNCTION_SIZE = 2000, CALL_SIZE = 8, LAUNCH_SIZE = 24 };

static int bound_block(KilnProgram *program, KilnBlock *block);

/* The size that a statement adds to the function around it. */
static int bound_statement(KilnProgram *program, KilnStatement *statement)
{
    if (statement->kind == KILN_LAUNCH)
        return LAUNCH_SIZE;
    KilnArena arena = {0};
    int size = 1 + kiln_survey(&arena, &statement->leaf).scalars.count + 2 * statement->leaf.stores.count;
    kiln_arena_release(&arena);
    for (int i = 0; i < statement->block_count; i++)
        size += bound_block(program, &statement->blocks[i]);
    return statement->kind == KILN_ROUTINE || statement->kind == KILN_LIBRARY || statement->parallel_depth ? CALL_SIZE
                                                                                                           : size;
}

static int bound_block(KilnProgram *program, KilnBlock *block)
{
    KilnArena arena = {0};
    int *sizes = KILN_ARRAY(&arena, int, block->count), total = 0;
    for (int i = 0; i < block->count; i++)
        total += sizes[i] = bound_statement(program, block->items[i]);
    /* A lone loop stays, since it may belong to a parallel nest. */
    if (total > MAX_FUNCTION_SIZE && (block->count > 1 || block->items[0]->kind != KILN_LOOP)) {
        KilnBlock routines = {0}, *open = NULL;
        for (int i = 0, size = 0; i < block->count; size += sizes[i++]) {
            if (!open || size + sizes[i] > MAX_FUNCTION_SIZE) {
                open = &kiln_append(program, &routines, KILN_ROUTINE, 1)->blocks[0];
                size = 0;
            }
            KILN_PUSH(program->arena, open, block->items[i]);
        }
        *block = routines;
        total = routines.count * CALL_SIZE;
    }
    kiln_arena_release(&arena);
    return total;
}

void kiln_bound_functions(KilnProgram *program)
{
    KILN_EACH(routine, program->routines)
        bound_block(program, *routine);
}
