#include "passes/kernel/numbering.h"

#include "passes/kernel/label.h"

static void number_block(KilnProgram *program, const KilnBlock *block, const KilnKernel *parent)
{
    KILN_EACH(item, *block) {
        KilnStatement *statement = *item;
        KilnKernel *kernel = KILN_NEW(program->arena, KilnKernel);
        statement->kernel = kernel;
        *kernel = (KilnKernel){program->kernels.count + 1, kiln_statement_label(program->arena, statement), parent,
                               *statement};
        KilnLeaf *leaf = &kernel->fused.leaf;
        leaf->stores.items = KILN_COPY(program->arena, KilnStore, leaf->stores.items, leaf->stores.count);
        leaf->stores.capacity = leaf->stores.count;
        KILN_PUSH(program->arena, &program->kernels, kernel);
        for (int i = 0; i < statement->block_count; i++)
            number_block(program, &statement->blocks[i], kernel);
    }
}

void kiln_number_kernels(KilnProgram *program)
{
    KILN_EACH(routine, program->routines)
        number_block(program, *routine, NULL);
}
