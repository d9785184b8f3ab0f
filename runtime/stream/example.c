/* An Example holds Features, which maps names to a Feature, which holds one list of bytes, floats or integers.
 * As protobuf has it, fields come in any order and unknown ones are skipped; a message that is given twice is merged;
 * and of two entries with one name, or two kinds of list, the later counts. */
#include "runtime/stream/example.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/loader.h"
#include "runtime/stream/wire.h"

enum {
    FEATURES = WIRE_TAG(1, WIRE_SIZED), /* Of an Example. */
    ENTRY = WIRE_TAG(1, WIRE_SIZED),    /* Of Features. */
    KEY = WIRE_TAG(1, WIRE_SIZED),      /* Of an entry. */
    FEATURE = WIRE_TAG(2, WIRE_SIZED),
    BYTES_LIST = WIRE_TAG(1, WIRE_SIZED), /* Of a Feature. */
    FLOAT_LIST = WIRE_TAG(2, WIRE_SIZED),
    INT64_LIST = WIRE_TAG(3, WIRE_SIZED),
    PACKED = WIRE_TAG(1, WIRE_SIZED), /* Of a list. */
    ONE_FLOAT = WIRE_TAG(1, WIRE_FIXED32),
    ONE_INT64 = WIRE_TAG(1, WIRE_VARINT),
};

/* Runs the statement that follows on each field of a message, and returns false from the function at a bad one. */
#define EACH_FIELD(field, message)                                                       \
    for (Wire field##_rest = (message); wire_size(field##_rest);)                        \
        for (WireField field, *field##_once = &field; field##_once; field##_once = NULL) \
            if (!wire_read_field(&field##_rest, &field))                                 \
                return false;                                                            \
            else

/* A feature's values. It counts them all, and keeps those that there is room for. */
typedef struct List {
    uint64_t kind;
    size_t count, capacity;
    size_t string_count;
    void *values;
} List;

bool kiln_open_decoder(KilnDecoder *decoder, KilnColumns columns, KilnSide *side)
{
    size_t longest = 0;
    for (int i = 0; i < columns.count; i++)
        longest = MAX(longest, columns.items[i].row_elements);
    *decoder = (KilnDecoder){columns, side, kiln_side_alloc(side, (size_t)columns.count, sizeof(KilnBytes)),
                             kiln_side_alloc(side, longest, sizeof(int64_t))};
    return decoder->entries && decoder->values;
}

void kiln_close_decoder(KilnDecoder *decoder)
{
    free(decoder->entries);
    free(decoder->values);
}

static Wire wire_of(KilnBytes bytes)
{
    return (Wire){bytes.data, bytes.data + bytes.size};
}

/* Calls `visit` on each entry of the feature map. */
WIRE_INLINE bool visit_entries(KilnDecoder *decoder, KilnBytes example, void (*visit)(KilnDecoder *, Wire, Wire))
{
    EACH_FIELD(features, wire_of(example))
    {
        if (features.tag != FEATURES)
            continue;
        EACH_FIELD(entry, features.value)
        {
            if (entry.tag != ENTRY)
                continue;
            Wire key = {entry.value.at, entry.value.at};
            EACH_FIELD(part, entry.value)
            {
                if (part.tag == KEY)
                    key = part.value;
            }
            visit(decoder, key, entry.value);
        }
    }
    return true;
}

WIRE_INLINE bool is_called(const KilnColumn *column, Wire key)
{
    return column->name_size == wire_size(key) && memcmp(column->name, key.at, column->name_size) == 0;
}

WIRE_INLINE void keep_if_fed(KilnDecoder *decoder, Wire key, Wire entry)
{
    for (int i = 0; i < decoder->columns.count; i++)
        if (is_called(&decoder->columns.items[i], key))
            decoder->entries[i] = (KilnBytes){entry.at, wire_size(entry)};
}

static void mention_key(KilnDecoder *decoder, Wire key, Wire entry)
{
    (void)entry;
    kiln_side_mention(decoder->side, key.at, wire_size(key));
}

WIRE_INLINE bool append_fixed(List *list, Wire values, size_t element_bytes)
{
    size_t count = wire_size(values) / element_bytes;
    if (list->count + count <= list->capacity)
        memcpy((char *)list->values + list->count * element_bytes, values.at, count * element_bytes);
    list->count += count;
    return wire_size(values) % element_bytes == 0;
}

WIRE_INLINE bool append_varints(List *list, Wire values)
{
    uint64_t *kept = list->values, number;
    size_t count = list->count, capacity = list->capacity;
    for (; wire_size(values); count++) {
        if (!wire_read_varint(&values, &number))
            return false;
        if (count < capacity)
            kept[count] = number;
    }
    list->count = count;
    return true;
}

WIRE_INLINE bool append_field(List *list, WireField field)
{
    if (list->kind == INT64_LIST)
        return (field.tag != PACKED && field.tag != ONE_INT64) || append_varints(list, field.value);
    if (list->kind == FLOAT_LIST)
        return (field.tag != PACKED && field.tag != ONE_FLOAT) || append_fixed(list, field.value, sizeof(float));
    list->string_count += field.tag == PACKED;
    return field.tag != PACKED || append_fixed(list, field.value, 1);
}

WIRE_INLINE bool read_list(Wire entry, List *list)
{
    EACH_FIELD(feature, entry)
    {
        if (feature.tag != FEATURE)
            continue;
        EACH_FIELD(kind, feature.value)
        {
            if (kind.tag != BYTES_LIST && kind.tag != FLOAT_LIST && kind.tag != INT64_LIST)
                continue;
            if (kind.tag != list->kind)
                *list = (List){.kind = kind.tag, .capacity = list->capacity, .values = list->values};
            EACH_FIELD(field, kind.value)
            {
                if (!append_field(list, field))
                    return false;
            }
        }
    }
    return true;
}

static bool check_list(const List *list, const KilnColumn *column, KilnSide *side)
{
    const KilnTensorInfo *info = column->info;
    if (list->string_count && info->type != KILN_TYPE_U8)
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "it holds bytes, which only u8 takes, but %s is %s",
                              info->name, kiln_data_type_name(info->type));
    if (list->string_count > 1)
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "expected one string of bytes, found %zu",
                              list->string_count);
    if (list->count > list->capacity)
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "it has %zu values, but a row of %s holds %zu", list->count,
                              info->name, list->capacity);
    return true;
}

static bool fail_as_malformed(KilnSide *side)
{
    return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "expected a tf.train.Example, but its encoding is malformed");
}

static bool decode_row(KilnDecoder *decoder, const KilnColumn *column, KilnBytes entry, unsigned char *row)
{
    List list = {.capacity = column->row_elements, .values = decoder->values};
    if (!read_list(wire_of(entry), &list))
        return fail_as_malformed(decoder->side);
    if (!check_list(&list, column, decoder->side))
        return false;
    KilnDtype dtype = list.kind == INT64_LIST   ? (KilnDtype){'i', sizeof(int64_t)}
                      : list.kind == FLOAT_LIST ? (KilnDtype){'f', sizeof(float)}
                                                : (KilnDtype){'u', 1};
    KilnMisfit misfit;
    if (list.count < list.capacity)
        memset(row, 0, column->row_bytes);
    return kiln_convert_elements(dtype, list.values, list.count, column->info->type, row, &misfit) ||
           kiln_column_misfit(column, &misfit, decoder->side);
}

/* Takes a field with that tag off the wire, if it is the next and runs to the end. */
WIRE_INLINE bool enter_only_field(Wire *wire, uint64_t tag)
{
    uint64_t size;
    return wire_size(*wire) && *wire->at++ == tag && wire_read_varint(wire, &size) && size == wire_size(*wire);
}

WIRE_INLINE bool copy_floats(Wire values, const KilnColumn *column, unsigned char *row, size_t *filled)
{
    *filled = wire_size(values);
    if (*filled > column->row_bytes || *filled % sizeof(float))
        return false;
    memcpy(row, values.at, *filled);
    return true;
}

WIRE_INLINE bool narrow_varints(Wire values, const KilnColumn *column, unsigned char *row, size_t *filled)
{
    uint64_t number, high_bits = 0;
    size_t size = 0;
    for (size_t room = column->row_bytes; wire_size(values); size += sizeof(int32_t)) {
        if (size == room || !wire_read_varint(&values, &number))
            return false;
        high_bits |= number;
        memcpy(row + size, &number, sizeof(int32_t));
    }
    *filled = size;
    return high_bits <= INT32_MAX;
}

/* Most rows are one packed list, of floats for f32 or of indices for i32, which can go straight to their place. This
 * takes those, and leaves all else, faults included, to decode_row. */
WIRE_INLINE bool decode_usual_row(const KilnColumn *column, Wire entry, unsigned char *row)
{
    int type = column->info->type;
    WireField key;
    size_t filled;
    if ((type != KILN_TYPE_F32 && type != KILN_TYPE_I32) || !wire_read_field(&entry, &key) || key.tag != KEY ||
        !enter_only_field(&entry, FEATURE) ||
        !enter_only_field(&entry, type == KILN_TYPE_F32 ? FLOAT_LIST : INT64_LIST) || !enter_only_field(&entry, PACKED))
        return false;
    if (type == KILN_TYPE_F32 ? !copy_floats(entry, column, row, &filled)
                              : !narrow_varints(entry, column, row, &filled))
        return false;
    if (filled < column->row_bytes)
        memset(row + filled, 0, column->row_bytes - filled);
    return true;
}

bool kiln_decode_example(KilnDecoder *decoder, KilnBytes example, unsigned char *const *buffers, int64_t row)
{
    KilnSide *side = decoder->side;
    if (!visit_entries(decoder, example, keep_if_fed))
        return fail_as_malformed(side);
    for (int i = 0; i < decoder->columns.count; i++) {
        const KilnColumn *column = &decoder->columns.items[i];
        KilnBytes entry = decoder->entries[i];
        decoder->entries[i].data = NULL;
        if (!entry.data) {
            kiln_side_fail(side, KILN_STREAM_BAD_DATA, "the feature '%s' is missing", column->name);
            visit_entries(decoder, example, mention_key);
            return false;
        }
        unsigned char *place = buffers[i] + (size_t)row * column->row_bytes;
        if (!decode_usual_row(column, wire_of(entry), place) && !decode_row(decoder, column, entry, place))
            return kiln_side_blame(side, "feature '%s'", column->name);
    }
    return true;
}
