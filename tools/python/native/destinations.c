/* Checks the arrays that a caller passes as `out`. Compiled code takes for granted that they fit and lie apart. */
#include "tools/python/native/native.h"

#include <inttypes.h>

#include "runtime/layout.h"

enum { TYPE_TEXT_ROOM = 256 };

typedef struct Extent {
    uintptr_t begin, end;
} Extent;

static const char *type_text(char text[TYPE_TEXT_ROOM], int type, int rank, const int64_t *shape)
{
    int length = snprintf(text, TYPE_TEXT_ROOM, "%s[", kiln_data_type_name(type));
    for (int axis = 0; axis < rank && length < TYPE_TEXT_ROOM; axis++)
        length += snprintf(text + length, TYPE_TEXT_ROOM - length, "%s%" PRId64, axis ? "," : "", shape[axis]);
    if (length < TYPE_TEXT_ROOM)
        snprintf(text + length, TYPE_TEXT_ROOM - length, "]");
    return text;
}

bool check_destination(const KilnTensorInfo *info, const int64_t *shape, const KilnTensor *destination)
{
    bool has_type = destination->type == info->type && destination->rank == info->rank, has_shape = has_type;
    for (int axis = 0; axis < info->rank; axis++) {
        if (info->axes[axis].bounded)
            return raise_status(KILN_BAD_ARGUMENT, "out must have None for %s, whose size depends on the data",
                                info->name);
        has_shape = has_shape && destination->shape[axis] == shape[axis];
    }
    char wanted[TYPE_TEXT_ROOM], found[TYPE_TEXT_ROOM];
    if (!has_shape)
        return raise_status(has_type ? KILN_BAD_SIZES : KILN_BAD_ARGUMENT, "the array for %s must be %s, but is %s",
                            info->name, type_text(wanted, info->type, info->rank, shape),
                            type_text(found, destination->type, destination->rank, destination->shape));
    return kiln_is_dense(destination) ||
           raise_status(KILN_BAD_ARGUMENT, "the array for %s must be C-contiguous", info->name);
}

/* From the lowest byte to the highest. An empty array has none. */
static Extent extent_of(const KilnTensor *tensor)
{
    int64_t element = kiln_data_type_info(tensor->type)->bytes, below = 0, above = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        if (tensor->shape[axis] == 0)
            return (Extent){0};
        int64_t reach = (tensor->shape[axis] - 1) * (tensor->strides ? tensor->strides[axis] : above);
        if (reach < 0)
            below -= reach;
        else
            above += reach;
    }
    return (Extent){(uintptr_t)tensor->data - below * element, (uintptr_t)tensor->data + above * element};
}

static bool overlap(const KilnTensor *tensor, const KilnTensor *destination, Extent written)
{
    Extent extent = tensor->data && tensor->device == destination->device ? extent_of(tensor) : (Extent){0};
    return extent.begin < written.end && written.begin < extent.end;
}

bool check_overlaps(const KilnFunctionInfo *function, const KilnTensor *arguments, const KilnTensor *destinations)
{
    for (int i = 0; i < function->result_count; i++) {
        const KilnTensor *destination = &destinations[i];
        if (!destination->data)
            continue;
        const KilnTensorInfo *info = function->results[i];
        Extent written = extent_of(destination);
        for (int other = 0; other < function->argument_count; other++) {
            const KilnTensor *argument = &arguments[other];
            bool in_place = other == info->donor && argument->data == destination->data && kiln_is_dense(argument);
            if (!in_place && overlap(argument, destination, written))
                return raise_status(
                    KILN_BAD_ARGUMENT, "the array for %s overlaps %s, %s", info->name, function->arguments[other]->name,
                    other == info->donor ? "but is not the same array" : "which the graph does not donate to it");
        }
        for (int other = 0; other < i; other++)
            if (overlap(&destinations[other], destination, written))
                return raise_status(KILN_BAD_ARGUMENT, "the arrays for %s and %s overlap",
                                    function->results[other]->name, info->name);
    }
    return true;
}
