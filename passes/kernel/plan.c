/* The static memory plan. A temporary lives in the innermost block around all of its uses, from the first statement
 * of that block that uses it to the last, and shares its bytes with those that are dead meanwhile. */
#include <stdlib.h>

#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"
#include "passes/kernel/weights.h"

enum { ALIGNMENT = 64, PAGE_BYTES = 4096 };

/* A statement's place in the tree, and the span of times that it and its contents take. */
typedef struct Site {
    const struct Site *parent;
    const KilnBlock *block;
    int depth, begin, end;
    bool threaded;
} Site;

typedef struct Life {
    KilnFlatBuffer *buffer;
    const Site *first, *last; /* Siblings. */
    bool used;
} Life;

typedef struct Slot {
    KilnExpr bytes;
    int64_t start; /* Where `bytes` is constant. */
    int free_after;
    KilnBufferList tenants;
} Slot;

typedef struct Pool {
    KILN_LIST(Slot) fixed;    /* Those in use, by rising start. */
    KILN_LIST(Slot) symbolic; /* They follow all the fixed ones. */
    int64_t fixed_bytes;
} Pool;

typedef struct Planner {
    KilnProgram *program;
    KilnArena arena;
    Life *lives;
    const Site *site;
    int time;
    Pool shared, private;
    int64_t stack_bytes;
} Planner;

static void extend_life(Life *life, const Site *site)
{
    if (!life->first || life->buffer->pinned) {
        life->first = life->last = site;
        return;
    }
    while (life->first->block != site->block) {
        if (life->first->depth >= site->depth)
            life->first = life->last = life->first->parent;
        else
            site = site->parent;
    }
    life->last = site;
}

static void note_use(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    (void)place, (void)writes;
    Planner *planner = context;
    planner->lives[buffer->id].used = true;
    if (buffer->storage == KILN_IN_WORKSPACE)
        extend_life(&planner->lives[buffer->id], planner->site);
}

static void trace_block(Planner *planner, const KilnBlock *block, const Site *parent, bool threaded)
{
    KILN_EACH(item, *block) {
        const KilnStatement *statement = *item;
        Site *site = KILN_NEW(&planner->arena, Site);
        *site = (Site){parent, block, parent ? parent->depth + 1 : 0, ++planner->time, 0, threaded};
        planner->site = site;
        /* A GPU's blocks do not keep pace with each other, so all that a launch uses lasts throughout. */
        bool at_once = statement->kind == KILN_LAUNCH;
        (at_once ? kiln_visit_uses : kiln_visit_own_uses)(statement, note_use, planner);
        KILN_EACH(buffer, statement->carried)
            if ((*buffer)->storage == KILN_IN_WORKSPACE)
                extend_life(&planner->lives[(*buffer)->id], site);
        planner->program->plan.uses_threads |= statement->parallel_depth || statement->kind == KILN_LIBRARY;
        for (int i = 0; i < statement->block_count && !at_once; i++)
            trace_block(planner, &statement->blocks[i], site, threaded || statement->parallel_depth);
        site->end = planner->time;
    }
}

static KilnExpr aligned_bytes(const KilnFlatBuffer *buffer)
{
    KilnExpr bytes = kiln_buffer_bytes(buffer);
    bytes = kiln_expr_times(kiln_expr_ceil_div(bytes, kiln_expr(bytes->pool, ALIGNMENT)), ALIGNMENT);
    /* Arrays a whole number of pages apart compete for the same cache sets, and alias in the load queue. */
    return kiln_expr_is_constant(bytes) && bytes->constant >= PAGE_BYTES && bytes->constant % PAGE_BYTES == 0
               ? kiln_expr_plus(bytes, (int64_t)5 * ALIGNMENT)
               : bytes;
}

static void place_fixed(Planner *planner, Pool *pool, KilnFlatBuffer *buffer, int begin, int end)
{
    Slot slot = {aligned_bytes(buffer), 0, end, {0}};
    int kept = 0, at = -1;
    KILN_EACH(other, pool->fixed) {
        if (other->free_after < begin)
            continue;
        if (at < 0 && other->start - slot.start >= slot.bytes->constant)
            at = kept;
        else if (at < 0)
            slot.start = other->start + other->bytes->constant;
        pool->fixed.items[kept++] = *other;
    }
    pool->fixed.count = kept;
    KILN_PUSH(&planner->arena, &pool->fixed, slot);
    for (int i = kept; at >= 0 && i >= at; i--)
        pool->fixed.items[i] = i == at ? slot : pool->fixed.items[i - 1];
    buffer->offset = kiln_expr(planner->program->exprs, slot.start);
    if (slot.start + slot.bytes->constant > pool->fixed_bytes)
        pool->fixed_bytes = slot.start + slot.bytes->constant;
}

static void place_symbolic(Planner *planner, Pool *pool, KilnFlatBuffer *buffer, int begin, int end)
{
    KilnExpr bytes = aligned_bytes(buffer);
    Slot *chosen = NULL;
    KILN_EACH(slot, pool->symbolic)
        if (slot->free_after < begin && (slot->bytes == bytes || (!chosen && kiln_expr_proves_le(bytes, slot->bytes))))
            chosen = slot;
    if (!chosen) {
        KILN_PUSH(&planner->arena, &pool->symbolic, (Slot){.bytes = bytes});
        chosen = &pool->symbolic.items[pool->symbolic.count - 1];
    }
    chosen->free_after = end;
    KILN_PUSH(&planner->arena, &chosen->tenants, buffer);
}

static void place(Planner *planner, const Life *life)
{
    KilnFlatBuffer *buffer = life->buffer;
    KilnExpr bytes = kiln_buffer_bytes(buffer);
    bool fixed = kiln_expr_is_constant(bytes);
    buffer->scope = buffer->pinned ? NULL : life->first->block;
    buffer->born = life->first->begin;
    buffer->dies = life->last->end;
    if (fixed && !buffer->pinned && !planner->program->for_gpu && bytes->constant <= KILN_MAX_STACK_BUFFER_BYTES &&
        planner->stack_bytes < KILN_MAX_STACK_BYTES) {
        buffer->storage = KILN_IN_STACK;
        planner->stack_bytes += bytes->constant;
        return;
    }
    bool private = !buffer->pinned && life->first->threaded;
    buffer->storage = private ? KILN_IN_WORKER_MEMORY : KILN_IN_WORKSPACE;
    (fixed ? place_fixed : place_symbolic)(planner, private ? &planner->private : &planner->shared, buffer,
                                           life->first->begin, life->last->end);
}

static KilnExpr close_pool(const Planner *planner, const Pool *pool)
{
    KilnExpr end = kiln_expr(planner->program->exprs, pool->fixed_bytes);
    KILN_EACH(slot, pool->symbolic) {
        KILN_EACH(tenant, slot->tenants)
            (*tenant)->offset = end;
        end = kiln_expr_add(end, slot->bytes);
    }
    return end;
}

static void place_weight(KilnProgram *program, KilnFlatBuffer *buffer)
{
    int64_t bytes = kiln_buffer_bytes(buffer)->constant;
    buffer->offset = kiln_expr(program->exprs, kiln_place_weight(program->weights, buffer->data, bytes));
    program->plan.reads_weights = true;
    program->plan.weight_bytes += kiln_weight_room(bytes);
}

static int by_beginning(const void *a, const void *b)
{
    const Life *x = a, *y = b;
    return x->first->begin != y->first->begin ? x->first->begin - y->first->begin : x->buffer->id - y->buffer->id;
}

/* A subroutine may run at any time, so what it uses lasts from the first statement of the program to the last. */
static void plan_lives(Planner *planner, const Site *always, int entry_begin)
{
    int count = 0;
    for (int i = 0; i < planner->program->buffers.count; i++) {
        Life life = planner->lives[i];
        if (life.used && life.buffer->storage == KILN_IN_WEIGHTS)
            place_weight(planner->program, life.buffer);
        if (!life.used || life.buffer->storage != KILN_IN_WORKSPACE)
            continue;
        if (life.buffer->pinned || life.first->begin < entry_begin) {
            Site *first = KILN_COPY(&planner->arena, Site, life.first, 1);
            first->begin = always->begin;
            life.first = first;
            life.last = always;
        }
        planner->lives[count++] = life;
    }
    qsort(planner->lives, (size_t)count, sizeof(Life), by_beginning);
    for (int i = 0; i < count; i++)
        place(planner, &planner->lives[i]);
}

void kiln_plan_memory(KilnProgram *program)
{
    Planner planner = {.program = program};
    planner.lives = KILN_ARRAY(&planner.arena, Life, program->buffers.count);
    KILN_EACH(buffer, program->buffers)
        planner.lives[(*buffer)->id].buffer = *buffer;
    int entry_begin = 0;
    KILN_EACH(routine, program->routines) {
        entry_begin = planner.time + 1;
        trace_block(&planner, *routine, NULL, false);
    }
    plan_lives(&planner, &(Site){.end = planner.time}, entry_begin);
    program->plan.workspace_bytes = close_pool(&planner, &planner.shared);
    program->plan.worker_bytes = close_pool(&planner, &planner.private);
    kiln_arena_release(&planner.arena);
}
