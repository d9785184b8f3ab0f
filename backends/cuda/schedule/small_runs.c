/* Whatever one block does in less time than a launch takes shares a launch with its neighbours. A loop of small steps
 * thereby runs within one kernel. */
#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/schedule.h"

enum { MAX_MEMBERS = 48 }; /* The time to compile a kernel grows faster than its length. */

static void launch_in_block(KilnProgram *program, KilnBlock *block)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    for (int i = 0; i < old.count;) {
        int length = 0;
        while (i + length < old.count && length < MAX_MEMBERS && kiln_fits_block(program, old.items[i + length]))
            length++;
        if (length > 1 || (length == 1 && old.items[i]->kind != KILN_LEAF)) {
            KilnStatement *launch = kiln_append_loop(program, block, kiln_expr(program->exprs, 1));
            launch->kind = KILN_LAUNCH;
            while (length--)
                KILN_PUSH(program->arena, &launch->blocks[0], old.items[i++]);
            continue;
        }
        KilnStatement *statement = old.items[i++];
        for (int inner = 0; inner < statement->block_count && statement->kind != KILN_LAUNCH; inner++)
            launch_in_block(program, &statement->blocks[inner]);
        KILN_PUSH(program->arena, block, statement);
    }
}

void kiln_launch_small_runs(KilnProgram *program)
{
    KILN_EACH(routine, program->routines)
        launch_in_block(program, *routine);
}
