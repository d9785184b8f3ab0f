/* The temporaries of one launch go to registers or shared memory, the smallest first. Each block has its own of those
 * that remain in the workspace too, since tiling has left them the size of one block's part. */
#include <stdlib.h>

#include "backends/cuda/schedule/reach.h"
#include "backends/cuda/schedule/schedule.h"
#include "backends/cuda/schedule/steps.h"

typedef struct Placer {
    KilnProgram *program;
    const KilnReach *reaches;
    const KilnStatement *launch;
} Placer;

static int64_t fixed_bytes(const KilnFlatBuffer *buffer)
{
    KilnExpr bytes = kiln_buffer_bytes(buffer);
    return kiln_expr_is_constant(bytes) ? bytes->constant : INT32_MAX;
}

static int by_size(const void *a, const void *b)
{
    const KilnFlatBuffer *x = *(KilnFlatBuffer *const *)a, *y = *(KilnFlatBuffer *const *)b;
    return fixed_bytes(x) != fixed_bytes(y) ? (fixed_bytes(x) < fixed_bytes(y) ? -1 : 1) : x->id - y->id;
}

static bool stays_in_workspace(const Placer *placer, const KilnFlatBuffer *buffer)
{
    return placer->reaches[buffer->id].launch && buffer->storage == KILN_IN_WORKSPACE;
}

/* Where each row has one thread, the rows interleave, so that a warp's accesses lie together. */
static KilnScalar move_to_own_part(void *context, KilnScalar place)
{
    const Placer *placer = context;
    KilnExpr own = placer->launch->counter;
    if (!stays_in_workspace(placer, place->buffer))
        return place;
    KilnExpr index = placer->launch->threads == 1
                         ? kiln_expr_add(kiln_expr_mul(place->index, kiln_extent(own)), own)
                         : kiln_expr_add(kiln_expr_mul(own, place->buffer->count), place->index);
    return kiln_moved_place(placer->program, place, place->buffer, index);
}

static void place_for_launch(Placer *placer, KilnStatement *launch)
{
    KilnArena arena = {0};
    KilnFootprint footprint = {.uses.arena = &arena};
    kiln_extend_footprint(&footprint, launch);
    KilnBufferList buffers = footprint.buffers;
    if (buffers.count)
        qsort((void *)buffers.items, (size_t)buffers.count, sizeof(KilnFlatBuffer *), by_size);
    int64_t private_bytes = 0;
    KILN_EACH(item, buffers) {
        KilnFlatBuffer *buffer = *item;
        KilnReach reach = placer->reaches[buffer->id];
        int64_t bytes = fixed_bytes(buffer);
        if (reach.alone && bytes <= KILN_MAX_PRIVATE_BUFFER_BYTES && private_bytes < KILN_MAX_PRIVATE_BYTES) {
            buffer->storage = KILN_IN_STACK;
            private_bytes += bytes;
        } else if (reach.launch && launch->threads > 1 && launch->shared_bytes + bytes <= KILN_SHARED_TEMPORARY_BYTES) {
            kiln_put_in_shared_memory(launch, buffer);
        }
    }
    placer->launch = launch;
    if (!kiln_expr_is(kiln_extent(launch->counter), 1)) {
        /* Counts grow last: a place's new index is in terms of the old one. */
        kiln_move_places(placer->program, launch, move_to_own_part, placer);
        KILN_EACH(buffer, buffers)
            if (stays_in_workspace(placer, *buffer))
                (*buffer)->count = kiln_expr_mul((*buffer)->count, kiln_extent(launch->counter));
    }
    kiln_arena_release(&arena);
}

static void place_in_block(Placer *placer, const KilnBlock *block)
{
    KILN_EACH(statement, *block) {
        if ((*statement)->kind == KILN_LAUNCH)
            place_for_launch(placer, *statement);
        else
            for (int i = 0; i < (*statement)->block_count; i++)
                place_in_block(placer, &(*statement)->blocks[i]);
    }
}

void kiln_localise_temporaries(KilnProgram *program)
{
    KilnArena arena = {0};
    Placer placer = {.program = program, .reaches = kiln_find_reaches(program, &arena)};
    KILN_EACH(routine, program->routines)
        place_in_block(&placer, *routine);
    kiln_arena_release(&arena);
}
