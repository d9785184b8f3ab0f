/* Gives each value a row. PTX seldom uses a register twice, so those that live within one stretch share rows, which
 * keeps a warp in the processor's cache. Equal constants share a row too. */
#include "ptx/decoder.h"

#include <stdlib.h>

typedef struct Life {
    const Stretch *home;
    const Step *last_use; /* For the selector, the end of the stretch. */
    bool is_kept, has_slot;
    Slot slot;
} Life;

typedef struct Allocator {
    Kernel *kernel;
    const ValueInfo *values;
    Life *lives;
    LIST(Slot) free_rows[2]; /* Narrow and wide. */
} Allocator;

static bool is_wide(const ValueInfo *value)
{
    return value->bits >= 64;
}

static void note_use(Life *life, const Stretch *stretch, const Step *step, bool is_read)
{
    life->is_kept |= life->home ? life->home != stretch : is_read;
    life->home = stretch;
    life->last_use = step;
}

static void find_lives(Allocator *allocator, const Stretch *stretch)
{
    const Step *step = allocator->kernel->steps.items + stretch->first_step;
    for (const Step *end = step + stretch->step_count; step < end; step++) {
        for (int index = 0; index < step->in_count; index++)
            note_use(&allocator->lives[step->in[index]], stretch, step, true);
        for (int index = 0; index < step->out_count; index++)
            note_use(&allocator->lives[step->out[index]], stretch, step, false);
    }
    if (stretch->selector)
        note_use(&allocator->lives[stretch->selector], stretch, step, true);
}

static int compare_constants(const void *left, const void *right)
{
    const ValueInfo *one = *(const ValueInfo *const *)left, *other = *(const ValueInfo *const *)right;
    if (one->constant != other->constant)
        return one->constant < other->constant ? -1 : 1;
    return is_wide(one) - is_wide(other);
}

static void place_constants(Allocator *allocator, size_t value_count)
{
    Kernel *kernel = allocator->kernel;
    const ValueInfo **constants = allocate(value_count * sizeof *constants);
    size_t count = 0;
    for (size_t index = 0; index < value_count; index++)
        if (allocator->values[index].is_constant && allocator->lives[index].home)
            constants[count++] = &allocator->values[index];
    qsort(constants, count, sizeof *constants, compare_constants);
    for (size_t index = 0; index < count; index++) {
        if (!index || compare_constants(&constants[index - 1], &constants[index]))
            kernel->constant_bytes += is_wide(constants[index]) ? WIDE_ROW : NARROW_ROW;
        Life *life = &allocator->lives[constants[index] - allocator->values];
        life->slot = -(Slot)kernel->constant_bytes;
        life->has_slot = true;
    }
    kernel->constants = allocate(kernel->constant_bytes);
    for (size_t index = 0; index < count; index++) {
        Slot slot = allocator->lives[constants[index] - allocator->values].slot;
        void *lanes = kernel->constants + kernel->constant_bytes + slot;
        for (int lane = 0; lane < LANES; lane++)
            if (is_wide(constants[index]))
                ((uint64_t *)lanes)[lane] = constants[index]->constant;
            else
                ((uint32_t *)lanes)[lane] = (uint32_t)constants[index]->constant;
    }
    free(constants);
}

static Slot slot_of(Allocator *allocator, Value value)
{
    Life *life = &allocator->lives[value];
    bool wide = is_wide(&allocator->values[value]);
    if (life->has_slot)
        return life->slot;
    life->has_slot = true;
    if (!life->is_kept && allocator->free_rows[wide].count)
        return life->slot = allocator->free_rows[wide].items[--allocator->free_rows[wide].count];
    life->slot = (Slot)allocator->kernel->register_bytes;
    allocator->kernel->register_bytes += wide ? WIDE_ROW : NARROW_ROW;
    return life->slot;
}

static void release(Allocator *allocator, Value value, const Step *step)
{
    Life *life = &allocator->lives[value];
    if (life->is_kept || life->last_use != step)
        return;
    APPEND(allocator->free_rows[is_wide(&allocator->values[value])], life->slot);
    life->last_use = NULL;
}

static void place_values(Allocator *allocator, Stretch *stretch)
{
    Step *step = allocator->kernel->steps.items + stretch->first_step;
    for (const Step *end = step + stretch->step_count; step < end; step++) {
        const Step values = *step;
        for (int index = 0; index < step->in_count; index++)
            step->in[index] = slot_of(allocator, values.in[index]);
        for (int index = 0; index < step->out_count; index++) {
            step->out[index] = slot_of(allocator, values.out[index]);
            if (allocator->lives[values.out[index]].is_kept)
                step->kept_bytes[index] = is_wide(&allocator->values[values.out[index]]) ? 8 : 4;
        }
        for (int index = 0; index < step->in_count; index++)
            release(allocator, values.in[index], step);
        for (int index = 0; index < step->out_count; index++)
            release(allocator, values.out[index], step);
    }
    Value selector = stretch->selector;
    if (selector) {
        stretch->selector = slot_of(allocator, selector);
        release(allocator, selector, step);
    }
}

void allocate_registers(Decoder *decoder)
{
    Kernel *kernel = decoder->kernel;
    Allocator allocator = {kernel, decoder->values.items, .lives = allocate(decoder->values.count * sizeof(Life))};
    for (size_t index = 0; index < kernel->stretches.count; index++)
        find_lives(&allocator, &kernel->stretches.items[index]);
    place_constants(&allocator, decoder->values.count);
    for (size_t index = 0; index < kernel->stretches.count; index++)
        place_values(&allocator, &kernel->stretches.items[index]);
    /* Handlers may read a wide row at slot 0 for the inputs that they do not have. */
    kernel->register_bytes += WIDE_ROW;
    free(allocator.free_rows[0].items);
    free(allocator.free_rows[1].items);
    free(allocator.lives);
}
