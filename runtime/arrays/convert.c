/* Converts runs of elements, with a range check. C's own types take loops of their own; whatever those do not settle
 * goes element by element through a KilnNumber. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/arrays/elements.h"
#include "runtime/arrays/internal.h"

enum { BLOCK = 256 };

#define DTYPE(kind, bytes) ((kind) << 8 | (bytes))

/* Casts `count` elements of any alignment, and returns whether `keeps_value` held for each `x` and its cast `y`. */
#define RETURN_CAST(From, To, keeps_value)                             \
    do {                                                               \
        bool kept = true;                                              \
        for (size_t i = 0; i < count; i++) {                           \
            From x;                                                    \
            memcpy(&x, (const char *)source + i * sizeof x, sizeof x); \
            To y = (To)x;                                              \
            memcpy((char *)destination + i * sizeof y, &y, sizeof y);  \
            kept &= (keeps_value);                                     \
        }                                                              \
        return kept;                                                   \
    } while (0)

/* clang-format off */
static bool cast_to_int64(KilnDtype from, const void *source, size_t count, void *destination)
{
    switch (DTYPE(from.kind, from.bytes)) {
    case DTYPE('b', 1): RETURN_CAST(uint8_t, int64_t, y <= 1);
    case DTYPE('i', 1): RETURN_CAST(int8_t, int64_t, true); /* NOLINT(bugprone-signed-char-misuse): it is a number. */
    case DTYPE('i', 2): RETURN_CAST(int16_t, int64_t, true);
    case DTYPE('i', 4): RETURN_CAST(int32_t, int64_t, true);
    case DTYPE('u', 1): RETURN_CAST(uint8_t, int64_t, true);
    case DTYPE('u', 2): RETURN_CAST(uint16_t, int64_t, true);
    case DTYPE('u', 4): RETURN_CAST(uint32_t, int64_t, true);
    case DTYPE('u', 8): RETURN_CAST(uint64_t, int64_t, y >= 0);
    default: return false;
    }
}

static bool cast_from_int64(const void *source, size_t count, KilnDataType to, void *destination)
{
    switch (to) {
    case KILN_TYPE_BOOL: RETURN_CAST(int64_t, bool, y == x);
    case KILN_TYPE_I8: RETURN_CAST(int64_t, int8_t, y == x);
    case KILN_TYPE_I16: RETURN_CAST(int64_t, int16_t, y == x);
    case KILN_TYPE_I32: RETURN_CAST(int64_t, int32_t, y == x);
    case KILN_TYPE_I64: RETURN_CAST(int64_t, int64_t, true);
    case KILN_TYPE_U8: RETURN_CAST(int64_t, uint8_t, y == x);
    case KILN_TYPE_U16: RETURN_CAST(int64_t, uint16_t, y == x);
    case KILN_TYPE_U32: RETURN_CAST(int64_t, uint32_t, y == x);
    case KILN_TYPE_U64: RETURN_CAST(int64_t, uint64_t, x >= 0);
    case KILN_TYPE_F32: RETURN_CAST(int64_t, float, true);
    case KILN_TYPE_F64: RETURN_CAST(int64_t, double, true);
    default: return false;
    }
}
/* clang-format on */

/* False where the types have no loop, or a value needs a closer look. */
static bool cast_block(KilnDtype from, const void *source, size_t count, KilnDataType to, void *destination)
{
    if (from.kind == 'i' && from.bytes == sizeof(int64_t))
        return cast_from_int64(source, count, to, destination);
    if (from.kind == 'f' && from.bytes == sizeof(double) && to == KILN_TYPE_F32)
        RETURN_CAST(double, float, !isinf(y));
    if (from.kind == 'f' && from.bytes == sizeof(float) && to == KILN_TYPE_F64)
        RETURN_CAST(float, double, true);
    int64_t wide[BLOCK];
    return cast_to_int64(from, source, count, wide) && cast_from_int64(wide, count, to, destination);
}

static void describe_misfit(KilnNumber number, KilnMisfit *misfit)
{
    long double larger =
        number.imaginary * number.imaginary > number.real * number.real ? number.imaginary : number.real;
    bool is_integer = larger > -0x1p64L && larger < 0x1p64L && (larger >= 0x1p53L || larger <= -0x1p53L);
    snprintf(misfit->value, sizeof misfit->value, "%.*Lg", is_integer ? 20 : DBL_DIG + 1, larger);
}

static bool is_stored_as(KilnDtype dtype, KilnDataType type)
{
    KilnDtype wanted = kiln_dtype_of(type);
    return dtype.kind == wanted.kind && dtype.bytes == wanted.bytes;
}

bool kiln_array_has_type(const KilnArray *array, KilnDataType type)
{
    return is_stored_as(array->dtype, type);
}

bool kiln_check_conversion(KilnDtype from, KilnDataType to, KilnArrayError *error)
{
    if (from.kind == 'V' && !is_stored_as(from, to))
        return kiln_array_fail(error, "its elements are bare bytes, which cannot be converted");
    if (from.kind == 'c' && kiln_dtype_of(to).kind != 'c')
        return kiln_array_fail(error, "its imaginary parts would be lost");
    return true;
}

bool kiln_convert_elements(KilnDtype from, const void *source, size_t count, KilnDataType to, void *destination,
                           KilnMisfit *misfit)
{
    size_t from_bytes = (size_t)from.bytes, to_bytes = (size_t)kiln_dtype_of(to).bytes;
    /* A bool goes through a number, which makes any stray byte a 1. */
    if (count && is_stored_as(from, to) && to != KILN_TYPE_BOOL) {
        memcpy(destination, source, count * from_bytes);
        return true;
    }
    const unsigned char *in = source;
    unsigned char *out = destination;
    for (size_t start = 0; start < count; start += BLOCK) {
        size_t end = MIN(start + BLOCK, count);
        if (cast_block(from, in + start * from_bytes, end - start, to, out + start * to_bytes))
            continue;
        for (size_t i = start; i < end; i++) {
            KilnNumber number = kiln_decode_element(from, in + i * from_bytes);
            if (!kiln_encode_element(to, number, out + i * to_bytes)) {
                misfit->position = i;
                describe_misfit(number, misfit);
                return false;
            }
        }
    }
    return true;
}
