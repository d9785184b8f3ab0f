#include "backends/cuda/schedule/reach.h"

#include "passes/kernel/survey.h"

typedef struct Tracer {
    KilnReach *reaches;
    KilnStatement *launch;
    bool alone;
} Tracer;

static void note_use(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    (void)place, (void)writes;
    const Tracer *tracer = context;
    KilnReach *reach = &tracer->reaches[buffer->id];
    bool confined = buffer->storage == KILN_IN_WORKSPACE && !buffer->pinned && tracer->launch &&
                    (!reach->used || reach->launch == tracer->launch);
    *reach = (KilnReach){true, confined ? tracer->launch : NULL,
                         confined && tracer->alone && (!reach->used || reach->alone)};
}

static void trace_block(Tracer tracer, const KilnBlock *block)
{
    KILN_EACH(item, *block) {
        KilnStatement *statement = *item;
        kiln_visit_own_uses(statement, note_use, &tracer);
        for (int i = 0; i < statement->carried.count && !tracer.launch; i++)
            note_use(&tracer, statement->carried.items[i], NULL, true);
        Tracer inner = tracer;
        inner.launch = statement->kind == KILN_LAUNCH ? statement : tracer.launch;
        inner.alone |= statement->kind == KILN_ALONE || statement->threads == 1;
        for (int i = 0; i < statement->block_count; i++)
            trace_block(inner, &statement->blocks[i]);
    }
}

KilnReach *kiln_find_reaches(const KilnProgram *program, KilnArena *arena)
{
    Tracer tracer = {.reaches = KILN_ARRAY(arena, KilnReach, program->buffers.count)};
    KILN_EACH(routine, program->routines)
        trace_block(tracer, *routine);
    return tracer.reaches;
}
