/* A carry that outlives its launch lies in device memory, where each step would wait for it. The loop gets a temporary
 * copy of its block's part instead, which the next stage puts in shared memory or in registers. */
#include "backends/cuda/schedule/reach.h"
#include "backends/cuda/schedule/schedule.h"
#include "backends/cuda/schedule/tuning.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/transform.h"

/* Block b uses `length` elements of the buffer, from `b * stride` on. */
typedef struct Window {
    KilnFlatBuffer *buffer, *copy;
    KilnExpr stride, length;
    bool read, written, refused;
} Window;

typedef struct Keeper {
    KilnProgram *program;
    KilnArena arena;
    const KilnReach *reaches;
    int known_buffers;
    const KilnStatement *launch;
    KilnTable by_memory;
    KILN_LIST(Window *) windows;
} Keeper;

static void note_use(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    Keeper *keeper = context;
    void **slot = kiln_table_slot_of(&keeper->by_memory, kiln_memory_of(buffer));
    KilnExpr rest = NULL,
             stride = place ? kiln_expr_factor(place->index, kiln_expr_atom(keeper->launch->counter), &rest) : NULL;
    bool whole =
        stride && kiln_expr_is(stride, 0) && !kiln_expr_mentions(rest, kiln_expr_atom(keeper->launch->counter));
    if (!*slot) {
        Window first = {buffer, .stride = stride, .length = whole ? buffer->count : stride};
        *slot = KILN_COPY(&keeper->arena, Window, &first, 1);
        KILN_PUSH(&keeper->arena, &keeper->windows, *slot);
    }
    Window *window = *slot;
    window->read |= !writes;
    window->written |= writes;
    window->refused |= !stride || stride != window->stride || buffer != window->buffer ||
                       !(whole || (rest->range.low >= 0 && kiln_expr_proves_lt(rest, stride)));
}

static bool is_worth_keeping(const Keeper *keeper, const Window *window, bool alone)
{
    const KilnFlatBuffer *buffer = window->buffer;
    KilnReach reach = buffer->id < keeper->known_buffers ? keeper->reaches[buffer->id] : (KilnReach){0};
    bool is_near = alone ? reach.alone : reach.launch != NULL;
    int64_t most =
        (alone ? KILN_MAX_PRIVATE_BUFFER_BYTES : KILN_MAX_SHARED_CARRY_BYTES) / kiln_elements[buffer->element].bytes;
    return window->read && window->written && !window->refused && !is_near && kiln_expr_is_constant(window->length) &&
           window->length->constant > 0 && window->length->constant <= most;
}

static KilnExpr start_of(const Keeper *keeper, const Window *window)
{
    return kiln_expr_mul(keeper->launch->counter, window->stride);
}

static KilnScalar move_to_copy(void *context, KilnScalar place)
{
    const Keeper *keeper = context;
    const Window *window = kiln_table_get(&keeper->by_memory, kiln_memory_of(place->buffer));
    return window && window->copy ? kiln_moved_place(keeper->program, place, window->copy,
                                                     kiln_expr_sub(place->index, start_of(keeper, window)))
                                  : place;
}

static void copy_windows(const Keeper *keeper, const KilnStatement *loop, KilnBlock *block, bool inward)
{
    KilnProgram *program = keeper->program;
    KILN_EACH(item, keeper->windows) {
        const Window *window = *item;
        if (!window->copy)
            continue;
        KilnExpr start = start_of(keeper, window), index;
        KilnExpr length = kiln_expr_min(window->length, kiln_expr_sub(window->buffer->count, start));
        KilnStatement *copy = kiln_append_leaf(program, block, kiln_axes_of_shape(program, false, 1, &length, &index));
        KilnScalar near = kiln_scalar_place(program, window->copy, index);
        KilnScalar far = kiln_scalar_place(program, window->buffer, kiln_expr_add(start, index));
        copy->origin = loop->origin;
        KILN_PUSH(program->arena, &copy->leaf.stores, (KilnStore){inward ? near : far, inward ? far : near, NULL});
    }
}

static void keep_for_loop(Keeper *keeper, KilnStatement *loop, KilnBlock *block, bool alone)
{
    keeper->by_memory = (KilnTable){.arena = &keeper->arena};
    keeper->windows.count = 0;
    kiln_visit_uses(loop, note_use, keeper);
    KILN_EACH(window, keeper->windows)
        if (is_worth_keeping(keeper, *window, alone))
            (*window)->copy =
                kiln_buffer(keeper->program, (*window)->buffer->element, (*window)->length, KILN_IN_WORKSPACE);
    copy_windows(keeper, loop, block, true);
    kiln_move_places(keeper->program, loop, move_to_copy, keeper);
    KILN_EACH(carry, loop->carried) {
        const Window *window = kiln_table_get(&keeper->by_memory, kiln_memory_of(*carry));
        *carry = window && window->copy ? window->copy : *carry;
    }
    KILN_PUSH(keeper->program->arena, block, loop);
    copy_windows(keeper, loop, block, false);
}

/* `served` says that a loop around the block has its carries near already. */
static void keep_in_block(Keeper *keeper, KilnBlock *block, bool alone, bool served)
{
    KilnBlock old = *block;
    *block = (KilnBlock){0};
    KILN_EACH(item, old) {
        KilnStatement *statement = *item;
        bool loops = keeper->launch && (statement->kind == KILN_LOOP || statement->kind == KILN_WHILE);
        bool lone = statement->kind == KILN_ALONE || statement->threads == 1;
        if (loops && !served)
            keep_for_loop(keeper, statement, block, alone);
        else
            KILN_PUSH(keeper->program->arena, block, statement);
        const KilnStatement *outer = keeper->launch;
        keeper->launch = statement->kind == KILN_LAUNCH ? statement : outer;
        for (int i = 0; i < statement->block_count; i++)
            keep_in_block(keeper, &statement->blocks[i], alone || lone, (served || loops) && !lone);
        keeper->launch = outer;
    }
}

void kiln_keep_carries_near(KilnProgram *program)
{
    Keeper keeper = {.program = program, .known_buffers = program->buffers.count};
    keeper.reaches = kiln_find_reaches(program, &keeper.arena);
    KILN_EACH(routine, program->routines)
        keep_in_block(&keeper, *routine, false, false);
    kiln_arena_release(&keeper.arena);
}
