#include "runtime/stream/stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/layout.h"

void kiln_free_stack(KilnStack *stack)
{
    kiln_spool_clear(&stack->values);
    kiln_spool_clear(&stack->shapes);
    kiln_spool_clear(&stack->padded);
}

/* Of the axes of a value from `axis` on. */
static size_t bytes_from(const KilnStack *stack, const int64_t *shape, int axis)
{
    size_t bytes = 0;
    kiln_dense_bytes(stack->type, stack->rank - axis, shape + axis, &bytes);
    return bytes;
}

bool kiln_push_on_stack(KilnStack *stack, const KilnTensor *value, KilnSide *side)
{
    if (!kiln_spool_append(&stack->values, value->data, bytes_from(stack, value->shape, 0), side) ||
        !kiln_spool_append(&stack->shapes, value->shape, (size_t)stack->rank * sizeof *value->shape, side))
        return false;
    int64_t *largest = stack->shape + 1;
    bool is_first = stack->shape[0]++ == 0;
    for (int axis = 0; axis < stack->rank; axis++) {
        stack->is_ragged |= !is_first && largest[axis] != value->shape[axis];
        largest[axis] = is_first ? value->shape[axis] : MAX(largest[axis], value->shape[axis]);
    }
    stack->is_padded = false;
    return true;
}

/* Copies a value into the corner of one of the largest shape. */
static void copy_into_corner(const KilnStack *stack, const int64_t *shape, int axis, const char *from, char *to)
{
    size_t from_step = bytes_from(stack, shape, axis + 1), to_step = bytes_from(stack, stack->shape + 1, axis + 1);
    if (from_step == to_step)
        memcpy(to, from, (size_t)shape[axis] * from_step);
    else
        for (size_t i = 0; from_step && i < (size_t)shape[axis]; i++)
            copy_into_corner(stack, shape, axis + 1, from + i * from_step, to + i * to_step);
}

static bool pad(KilnStack *stack, const char *values, const int64_t *shapes, KilnSide *side)
{
    size_t bytes = bytes_from(stack, stack->shape + 1, 0);
    char *padded = kiln_side_alloc(side, bytes, 1);
    bool done = padded;
    kiln_spool_clear(&stack->padded);
    for (int64_t step = 0; done && step < stack->shape[0]; step++, shapes += stack->rank) {
        memset(padded, 0, bytes);
        copy_into_corner(stack, shapes, 0, values, padded);
        values += bytes_from(stack, shapes, 0);
        done = kiln_spool_append(&stack->padded, padded, bytes, side);
    }
    free(padded);
    return done;
}

bool kiln_view_stack(KilnStack *stack, KilnStreamResult *result, KilnSide *side)
{
    const void *values, *shapes = NULL;
    if (!kiln_spool_contents(&stack->values, &values, side))
        return false;
    if (stack->is_ragged && !(kiln_spool_contents(&stack->shapes, &shapes, side) &&
                              (stack->is_padded || (stack->is_padded = pad(stack, values, shapes, side))) &&
                              kiln_spool_contents(&stack->padded, &values, side)))
        return false;
    *result = (KilnStreamResult){
        .value = {.data = values, .shape = stack->shape, .rank = stack->rank + 1, .type = stack->type},
        .step_shapes = shapes,
    };
    return true;
}
