/* From an array as its file holds it to dense, row-major elements of the wanted type. */
#include <sys/param.h>

#include "runtime/arrays/elements.h"
#include "runtime/arrays/internal.h"

/* Visits the stored elements in row-major order. */
typedef struct Walk {
    const KilnArray *array;
    size_t offset;
    size_t strides[KILN_ARRAY_MAX_RANK];
    int64_t index[KILN_ARRAY_MAX_RANK];
} Walk;

static Walk start_walk(const KilnArray *array, size_t first)
{
    Walk walk = {.array = array};
    size_t stride = (size_t)array->dtype.bytes;
    for (int i = 0; i < array->rank; i++) {
        int axis = array->column_major ? i : array->rank - 1 - i;
        walk.strides[axis] = stride;
        stride *= (size_t)array->shape[axis];
    }
    for (int axis = array->rank - 1; first && axis >= 0; axis--) {
        walk.index[axis] = (int64_t)(first % (size_t)array->shape[axis]);
        walk.offset += (size_t)walk.index[axis] * walk.strides[axis];
        first /= (size_t)array->shape[axis];
    }
    return walk;
}

static void advance(Walk *walk)
{
    for (int axis = walk->array->rank - 1; axis >= 0; axis--) {
        walk->offset += walk->strides[axis];
        if (++walk->index[axis] < walk->array->shape[axis])
            return;
        walk->offset -= walk->strides[axis] * (size_t)walk->index[axis];
        walk->index[axis] = 0;
    }
}

static void fetch(const Walk *walk, unsigned char *element)
{
    KilnDtype dtype = walk->array->dtype;
    const unsigned char *stored = (const unsigned char *)walk->array->data + walk->offset;
    /* Sizes are powers of two, so this mask reverses the bytes of each part. */
    int flip = walk->array->big_endian ? (dtype.kind == 'c' ? dtype.bytes / 2 : dtype.bytes) - 1 : 0;
    for (int i = 0; i < dtype.bytes; i++)
        element[i] = stored[i ^ flip];
}

bool kiln_copy_elements(const KilnArray *array, size_t first, size_t count, KilnDataType to, void *destination,
                        KilnMisfit *misfit)
{
    size_t stored_bytes = (size_t)array->dtype.bytes, wanted_bytes = (size_t)kiln_dtype_of(to).bytes;
    if (!array->column_major && !array->big_endian)
        return kiln_convert_elements(array->dtype, (const char *)array->data + first * stored_bytes, count, to,
                                     destination, misfit);
    enum { BLOCK = 256 };
    unsigned char block[BLOCK * KILN_MAX_ELEMENT_BYTES];
    Walk walk = start_walk(array, first);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t size = MIN(count - done, BLOCK);
        for (size_t i = 0; i < size; i++, advance(&walk))
            fetch(&walk, block + i * stored_bytes);
        if (!kiln_convert_elements(array->dtype, block, size, to, (char *)destination + done * wanted_bytes, misfit)) {
            misfit->position += done;
            return false;
        }
    }
    return true;
}

bool kiln_copy_array(const KilnArray *array, KilnDataType type, void *destination, KilnArrayError *error)
{
    KilnMisfit misfit;
    return kiln_check_conversion(array->dtype, type, error) &&
           (kiln_copy_elements(array, 0, kiln_array_count(array), type, destination, &misfit) ||
            kiln_array_fail(error, "element %zu has the value %s, which does not fit", misfit.position, misfit.value));
}
