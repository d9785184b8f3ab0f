/* The .npy format: a magic string, a version, a Python dictionary that describes the array, and its elements. */
#include <inttypes.h>
#include <string.h>

#include "runtime/arrays/internal.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, LENGTH_AT = MAGIC_BYTES + 2, DATA_ALIGNMENT = 64 };

typedef struct Text {
    const char *at, *end;
} Text;

size_t kiln_array_count(const KilnArray *array)
{
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= (size_t)array->shape[axis];
    return count;
}

size_t kiln_array_bytes(const KilnArray *array)
{
    return kiln_array_count(array) * (size_t)array->dtype.bytes;
}

bool kiln_is_npy(KilnBytes bytes)
{
    return bytes.size >= MAGIC_BYTES && memcmp(bytes.data, MAGIC, MAGIC_BYTES) == 0;
}

static void skip_spaces(Text *text)
{
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t' || *text->at == '\n'))
        text->at++;
}

static bool take(Text *text, const char *word)
{
    skip_spaces(text);
    size_t size = strlen(word);
    if ((size_t)(text->end - text->at) < size || memcmp(text->at, word, size) != 0)
        return false;
    text->at += size;
    return true;
}

static bool take_string(Text *text, Text *string)
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    *string = (Text){text->at, memchr(text->at, text->at[-1], (size_t)(text->end - text->at))};
    if (!string->end)
        return false;
    text->at = string->end + 1;
    return true;
}

static bool take_number(Text *text, int64_t *number)
{
    skip_spaces(text);
    const char *start = text->at;
    for (*number = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *text->at - '0', number))
            return false;
    return text->at > start;
}

static bool is_word(Text text, const char *word)
{
    return take(&text, word) && text.at == text.end;
}

static bool malformed(KilnArrayError *error, const char *wanted)
{
    return kiln_array_fail(error, "the array's header is damaged: expected %s", wanted);
}

static bool read_dtype(Text *text, KilnArray *array, KilnArrayError *error)
{
    Text descr;
    if (take(text, "["))
        return kiln_array_fail(error, "expected an array of numbers, but it holds records with named fields");
    if (!take_string(text, &descr))
        return malformed(error, "a dtype in quotes");
    Text rest = descr;
    array->big_endian = take(&rest, ">");
    (void)(array->big_endian || take(&rest, "<") || take(&rest, "|") || take(&rest, "="));
    if (take(&rest, "O"))
        return kiln_array_fail(error, "expected an array of numbers, but it holds pickled Python objects");
    char kind = rest.at < rest.end ? *rest.at++ : '\0';
    int64_t bytes;
    if (take_number(&rest, &bytes) && rest.at == rest.end && bytes <= INT8_MAX) {
        /* ml_dtypes describes f8e5m2 as `f1`, and its other 8-bit types as `V1`. */
        array->dtype = (KilnDtype){kind == 'f' && bytes == 1 ? 'V' : kind, (int)bytes};
        if (kiln_dtype_name(array->dtype))
            return true;
    }
    int shown = descr.end - descr.at < 16 ? (int)(descr.end - descr.at) : 16;
    return kiln_array_fail(error, "expected bools, integers, floats or complex numbers, but the dtype is '%.*s'", shown,
                           descr.at);
}

static bool read_order(Text *text, KilnArray *array, KilnArrayError *error)
{
    array->column_major = take(text, "True");
    return array->column_major || take(text, "False") || malformed(error, "True or False");
}

static bool read_shape(Text *text, KilnArray *array, KilnArrayError *error)
{
    if (!take(text, "("))
        return malformed(error, "a shape in parentheses");
    for (array->rank = 0; !take(text, ")"); array->rank++) {
        if (array->rank == KILN_ARRAY_MAX_RANK)
            return kiln_array_fail(error, "the array has more than %d axes", KILN_ARRAY_MAX_RANK);
        if (!take_number(text, &array->shape[array->rank]))
            return malformed(error, "a size");
        take(text, "L"); /* Python 2's long integers. */
        take(text, ",");
    }
    return true;
}

static bool read_dictionary(Text text, KilnArray *array, KilnArrayError *error)
{
    static const struct {
        const char *key;
        bool (*read)(Text *text, KilnArray *array, KilnArrayError *error);
    } fields[] = {{"descr", read_dtype}, {"fortran_order", read_order}, {"shape", read_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof fields[0] };
    static const char keys[] = "the keys 'descr', 'fortran_order' and 'shape'";

    if (!take(&text, "{"))
        return malformed(error, "a dictionary");
    unsigned seen = 0;
    while (!take(&text, "}")) {
        Text key;
        if (!take_string(&text, &key) || !take(&text, ":"))
            return malformed(error, keys);
        int field = 0;
        while (field < FIELD_COUNT && !is_word(key, fields[field].key))
            field++;
        if (field == FIELD_COUNT)
            return malformed(error, keys);
        if (!fields[field].read(&text, array, error))
            return false;
        seen |= 1U << field;
        take(&text, ",");
    }
    return seen == (1U << FIELD_COUNT) - 1 || malformed(error, keys);
}

static bool check_size(const KilnArray *array, size_t available, KilnArrayError *error)
{
    /* An empty axis does not excuse the others, whose product makes the strides. */
    int64_t span = array->dtype.bytes;
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] && __builtin_mul_overflow(span, array->shape[axis], &span))
            return kiln_array_fail(error, "the array's shape is too large to be real");
    if (kiln_array_bytes(array) > available)
        return kiln_array_fail(error, "the array is truncated: expected %zu bytes of data, found %zu",
                               kiln_array_bytes(array), available);
    return true;
}

bool kiln_parse_npy(KilnBytes bytes, size_t file_size, KilnArray *array, KilnArrayError *error)
{
    uint32_t length = 0;
    if (!kiln_is_npy(bytes))
        return kiln_array_fail(error, "expected an .npy file, but it does not start like one");
    if (bytes.size < LENGTH_AT + sizeof length)
        return kiln_array_fail(error, "the array is truncated within its header");
    int version = bytes.data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return kiln_array_fail(error, "expected version 1, 2 or 3 of the .npy format, found %d", version);
    size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    memcpy(&length, bytes.data + LENGTH_AT, length_bytes);
    size_t header_at = LENGTH_AT + length_bytes, data_at = header_at + length;
    if (data_at > bytes.size)
        return kiln_array_fail(error, "the array is truncated within its header");
    array->data = bytes.data + data_at;
    return read_dictionary((Text){(const char *)bytes.data + header_at, array->data}, array, error) &&
           check_size(array, file_size - data_at, error);
}

void kiln_format_npy_header(const KilnArray *array, KilnNpyHeader *header)
{
    char *start = header->bytes, *dictionary = start + LENGTH_AT + sizeof(uint16_t), *at = dictionary;
    bool has_order = array->dtype.bytes > 1 && array->dtype.kind != 'V';
    int order = !has_order ? '|' : array->big_endian ? '>' : '<';
    at += sprintf(at, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (", order, array->dtype.kind,
                  array->dtype.bytes, array->column_major ? "True" : "False");
    for (int axis = 0; axis < array->rank; axis++)
        at += sprintf(at, "%s%" PRId64, axis ? ", " : "", array->shape[axis]);
    at += sprintf(at, "%s), }", array->rank == 1 ? "," : "");
    while ((at - start + 1) % DATA_ALIGNMENT)
        *at++ = ' ';
    *at++ = '\n';

    uint16_t length = (uint16_t)(at - dictionary);
    memcpy(start, MAGIC, MAGIC_BYTES);
    start[MAGIC_BYTES] = 1;
    start[MAGIC_BYTES + 1] = 0;
    memcpy(start + LENGTH_AT, &length, sizeof length);
    header->size = (size_t)(at - start);
}

void kiln_write_npy(FILE *stream, const KilnArray *array)
{
    KilnNpyHeader header;
    kiln_format_npy_header(array, &header);
    fwrite(header.bytes, 1, header.size, stream);
    if (kiln_array_bytes(array))
        fwrite(array->data, 1, kiln_array_bytes(array), stream);
}
