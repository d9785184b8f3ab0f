#include "machine/lanewise.h"
#include "ptx/decoder.h"

#include <inttypes.h>

/* In bytes, for a block, a thread and a launch. */
static const uint64_t space_limits[] = {
    [SPACE_SHARED] = DEFAULT_SHARED_BYTES, [SPACE_LOCAL] = 512 << 10, [SPACE_PARAMETER] = 4096};

/* Inlining could otherwise grow a short text beyond all bounds. */
enum { MOST_VALUES = 1 << 23 };

static Value new_value(Decoder *decoder, ValueInfo info)
{
    if (decoder->values.count >= MOST_VALUES)
        refuse(decoder->reader, "the kernel is too large");
    APPEND(decoder->values, info);
    return (Value)decoder->values.count - 1;
}

Value new_register(Decoder *decoder, uint32_t bits)
{
    Value value = new_value(decoder, (ValueInfo){.bits = bits});
    if (bits == 128)
        new_value(decoder, (ValueInfo){.bits = 64});
    return value;
}

Value new_temporary(Decoder *decoder, uint32_t bits)
{
    return new_value(decoder, (ValueInfo){.bits = bits, .is_temporary = true});
}

Value constant(Decoder *decoder, uint32_t bits, uint64_t number)
{
    return new_value(decoder, (ValueInfo){bits, .is_constant = true, .constant = bits < 64 ? (u32)number : number});
}

uint32_t width_of(const Decoder *decoder, Value value)
{
    return decoder->values.items[value].bits;
}

void emit(Decoder *decoder, Step step)
{
    while (step.out_count < COUNT(step.out) && step.out[step.out_count])
        step.out_count++;
    while (step.in_count < COUNT(step.in) && step.in[step.in_count])
        step.in_count++;
    step.line = decoder->start->line;
    APPEND(decoder->kernel->steps, step);
    decoder->kernel->stretches.items[decoder->stretch].step_count++;
}

Value compute(Decoder *decoder, uint32_t bits, Step step)
{
    step.out[0] = new_temporary(decoder, bits);
    emit(decoder, step);
    return step.out[0];
}

LANEWISE(move_narrow, u32, a)
LANEWISE(move_wide, u64, a)

void assign(Decoder *decoder, Value destination, Value value)
{
    Kernel *kernel = decoder->kernel;
    if (decoder->values.items[value].is_temporary && LAST(kernel->steps).out[0] == value)
        LAST(kernel->steps).out[0] = destination;
    else
        emit(decoder, (Step){width_of(decoder, destination) < 64 ? move_narrow : move_wide, {destination}, {value}});
}

/* The number is that of the upper bits that mean nothing. */
CONVERSION(cut, u32, u64, a)
LANEWISE(extend_unsigned, u32, a << (u32)number >> (u32)number)
LANEWISE(extend_signed, u32, (s32)(a << (u32)number) >> (u32)number)
CONVERSION(widen_unsigned, u64, u32, a)
CONVERSION(widen_signed, s64, s32, a)

Value resize(Decoder *decoder, Value value, const Type *type, uint32_t bits)
{
    bool is_signed = type->kind == SIGNED;
    if (width_of(decoder, value) == 64 && (type->bits < 64 || bits < 64))
        value = APPLY(decoder, cut, 32, value);
    if (bits <= type->bits)
        return value;
    if (type->bits < 32)
        value = compute(decoder, 32,
                        (Step){is_signed ? extend_signed : extend_unsigned, .in = {value}, .number = 32 - type->bits});
    return bits < 64 ? value : APPLY(decoder, is_signed ? widen_signed : widen_unsigned, 64, value);
}

uint32_t new_stretch(Decoder *decoder)
{
    APPEND(decoder->kernel->stretches, (Stretch){.ending = END_EXIT});
    return (uint32_t)decoder->kernel->stretches.count - 1;
}

void add_target(Decoder *decoder, uint32_t stretch)
{
    APPEND(decoder->kernel->targets, stretch);
    decoder->kernel->stretches.items[decoder->stretch].target_count++;
}

void end_stretch(Decoder *decoder, Ending ending, Value selector, uint32_t next)
{
    Kernel *kernel = decoder->kernel;
    Stretch *stretch = &kernel->stretches.items[decoder->stretch];
    stretch->ending = ending;
    stretch->selector = selector;
    stretch->line = decoder->start->line;
    decoder->stretch = next;
    kernel->stretches.items[next].first_step = (uint32_t)kernel->steps.count;
    kernel->stretches.items[next].first_target = (uint32_t)kernel->targets.count;
}

void fall_into(Decoder *decoder, uint32_t next)
{
    add_target(decoder, next);
    end_stretch(decoder, END_JUMP, 0, next);
}

void place_variable(Decoder *decoder, Symbol *symbol)
{
    Kernel *kernel = decoder->kernel;
    Space space = symbol->space;
    Variable *variable = &symbol->variable;
    /* Shared memory may be addressed in 32 bits. */
    uint64_t granule = kernel->variables[space].count + 1;
    if (granule >> ((space == SPACE_SHARED ? 32 : WINDOW_BITS) - GRANULE_BITS))
        refuse(decoder->reader, "the kernel has too many %s variables", space_names[space]);
    variable->address = (granule << GRANULE_BITS) + symbol->alignment;
    variable->offset = round_up(decoder->space_used[space], symbol->alignment);
    uint64_t used = decoder->space_used[space] = variable->offset + variable->size;
    if (used > space_limits[space])
        refuse(decoder->reader, "kernel %s needs %" PRIu64 " bytes of %s memory, and the limit is %" PRIu64,
               kernel->name, used, space_names[space], space_limits[space]);
    if (kernel->space_bytes[space] < used)
        kernel->space_bytes[space] = used;
    APPEND(kernel->variables[space], *variable);
    symbol->placed_in = kernel;
}
