#include "compiler/syntax/common.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void scan_add_function(Scanner *s, Cursor start, SyntaxProgram *program, SyntaxFunction *function)
{
    if (s->failed)
        return;
    void **slot = kiln_table_slot(&program->functions_by_name, function->name, strlen(function->name));
    if (*slot)
        scan_fail_at(s, start, "@%s is already defined on line %d", function->name,
                     ((const SyntaxFunction *)*slot)->location->line);
    *slot = function;
    KILN_PUSH(s->arena, &program->functions, function);
}

const char *scan_telling_origin(Scanner *s, const char *origin, const char *op_name)
{
    if (!origin || !op_name || !*op_name || !strstr(origin, "tensorflow/python/"))
        return origin;
    char *dotted = KILN_COPY(s->lasting, char, op_name, strlen(op_name) + 1);
    for (char *slash = strchr(dotted, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return dotted;
}

void scan_add_axis(Scanner *s, ShapeDraft *shape, int64_t size, int64_t bound)
{
    if (shape->rank == KILN_MAX_SOURCE_RANK) {
        scan_fail_at(s, s->cursor, "this tensor's rank is above kiln's limit of %d", KILN_MAX_SOURCE_RANK);
        return;
    }
    shape->sizes[shape->rank] = size;
    shape->bounds[shape->rank++] = bound;
}

SyntaxType *scan_finish_type(Scanner *s, Cursor start, KilnElement element, const ShapeDraft *shape)
{
    SyntaxType *type = KILN_NEW(s->arena, SyntaxType);
    /* Empty axes count as 1, so that strides cannot overflow either. */
    int64_t bytes = kiln_elements[element].bytes;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->sizes[axis] == SYNTAX_DYNAMIC ? shape->bounds[axis] : shape->sizes[axis];
        if (size > 1 && (__builtin_mul_overflow(bytes, size, &bytes) || bytes > KILN_MAX_TENSOR_BYTES))
            scan_fail_at(s, start, "this tensor is larger than kiln's limit of %" PRId64 " bytes",
                         KILN_MAX_TENSOR_BYTES);
        if (shape->bounds[axis] != SYNTAX_DYNAMIC && !type->bounds)
            type->bounds = KILN_COPY(s->arena, int64_t, shape->bounds, shape->rank);
    }
    type->element = element;
    type->rank = s->failed ? 0 : shape->rank;
    type->sizes = KILN_COPY(s->arena, int64_t, shape->sizes, shape->rank);
    return type;
}

void scan_refuse_element(Scanner *s, Cursor start, const char *spelling)
{
    scan_fail_at(s, start,
                 "unsupported element type '%s'; kiln has bool, integers of 4, 8, 16, 32 and 64 bits, f8E4M3FN, "
                 "f8E5M2, f16, bf16, f32, f64, and complex numbers of f32 and f64",
                 spelling);
}

static void scan_bit_pattern(Scanner *s, KilnElement element, void *data)
{
    char *end;
    errno = 0;
    uint64_t bits = strtoull(s->cursor.at, &end, 16);
    int width = kiln_elements[element].bits;
    if (errno || (width < 64 && bits >> width))
        scan_fail_at(s, s->cursor, "this bit pattern does not fit in %s", kiln_elements[element].spelling);
    kiln_store_integer(kiln_is_float(element) ? kiln_integer_element(width, false) : element, data, (int64_t)bits);
    scan_move(s, end);
}

static void scan_float_element(Scanner *s, KilnElement element, void *data)
{
    char *end;
    double value = strtod(s->cursor.at, &end);
    if (end == s->cursor.at || scan_peek(s) < ' ')
        scan_expected(s, "a number");
    kiln_store_float(element, data, value);
    scan_move(s, end);
}

static void scan_integer_element(Scanner *s, KilnElement element, void *data)
{
    if (!scan_at_number(s)) {
        scan_expected(s, element == KILN_BOOL ? "true or false" : "an integer");
        return;
    }
    bool negative = scan_peek(s) == '-';
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(s->cursor.at + negative, &end, 10);
    /* MLIR's plain integers have no sign, so either reading of the bits may be written. */
    uint64_t largest = UINT64_MAX >> (64 - kiln_elements[element].bits);
    if (negative)
        largest = kiln_is_signed(element) ? largest / 2 + 1 : 0;
    if (*end == '.' || *end == 'e')
        scan_expected(s, "an integer");
    else if (errno || magnitude > largest)
        scan_fail_at(s, s->cursor, "this integer does not fit in %s", kiln_elements[element].spelling);
    kiln_store_integer(element, data, (int64_t)(negative ? 0 - magnitude : magnitude));
    scan_move(s, end);
}

static void scan_element(Scanner *s, KilnElement element, char *data)
{
    if (kiln_is_complex(element)) {
        KilnElement part = kiln_part_element(element);
        scan_expect(s, "(");
        scan_element(s, part, data);
        scan_expect(s, ",");
        scan_element(s, part, data + kiln_elements[part].bytes);
        scan_expect(s, ")");
    } else if (scan_sees(s, "0x")) {
        scan_bit_pattern(s, element, data);
    } else if (kiln_is_float(element)) {
        scan_float_element(s, element, data);
    } else if (element == KILN_BOOL && scan_keyword(s, "true")) {
        *data = 1;
    } else if (element != KILN_BOOL || !scan_keyword(s, "false")) {
        scan_integer_element(s, element, data);
    }
}

typedef struct Lists {
    const SyntaxType *type;
    const char *open, *close;
    char *next;
} Lists;

static void scan_lists(Scanner *s, Lists *lists, int axis)
{
    const SyntaxType *type = lists->type;
    if (axis == type->rank) {
        scan_element(s, type->element, lists->next);
        lists->next += kiln_elements[type->element].bytes;
        return;
    }
    Cursor start = s->cursor;
    int64_t count = 0;
    scan_expect(s, lists->open);
    SCAN_LIST(s, lists->close) {
        if (++count > type->sizes[axis])
            break;
        scan_lists(s, lists, axis + 1);
    }
    if (count != type->sizes[axis])
        scan_fail_at(s, start, "expected %" PRId64 " elements along axis %d of %s, found %s", type->sizes[axis], axis,
                     syntax_type_text(s->arena, type),
                     count > type->sizes[axis] ? "more" : kiln_format(s->arena, "%" PRId64, count));
}

static char *allocate_elements(Scanner *s, const SyntaxType *type, int64_t count)
{
    if (s->failed)
        return NULL;
    if (syntax_count(type) == SYNTAX_DYNAMIC) {
        scan_fail_at(s, s->cursor, "a constant needs a static shape, found %s", syntax_type_text(s->arena, type));
        return NULL;
    }
    char *data = kiln_try_alloc(s->lasting, (size_t)count, (size_t)kiln_elements[type->element].bytes);
    if (!data)
        scan_fail_at(s, s->cursor, "out of memory for a constant of %s", syntax_type_text(s->arena, type));
    return data;
}

static Dense dense_of(const SyntaxType *type, const char *data, int64_t count)
{
    size_t bytes = (size_t)kiln_elements[type->element].bytes;
    return (Dense){type, data, count > 0 && memcmp(data, data + bytes, (size_t)(count - 1) * bytes) == 0};
}

Dense scan_elements(Scanner *s, const SyntaxType *type, const char *open, const char *close)
{
    bool listed = scan_sees(s, open);
    /* Each element takes a character, so a type that is too large for the text costs no memory. */
    int64_t count = listed ? syntax_count(type) : 1, room = s->source->text + s->source->size - s->cursor.at;
    char *data = allocate_elements(s, type, count <= room ? count : room + 1);
    if (!data)
        return (Dense){.type = type};
    scan_lists(s, &(Lists){type, open, close, data}, listed ? 0 : type->rank);
    return dense_of(type, data, s->failed ? 0 : count);
}

/* Has no branch on the digits, which no predictor could guess: weights are most of a large graph. */
static bool decode_hex(const char *restrict digits, int64_t byte_count, char *restrict bytes)
{
    unsigned char invalid = 0;
    for (int64_t i = 0; i < byte_count; i++) {
        unsigned char high = (unsigned char)digits[2 * i], low = (unsigned char)digits[2 * i + 1];
        invalid |= ((unsigned char)(high - '0') > 9) & ((unsigned char)((high | ' ') - 'a') > 5);
        invalid |= ((unsigned char)(low - '0') > 9) & ((unsigned char)((low | ' ') - 'a') > 5);
        bytes[i] = (char)(((high & 15) + 9 * (high >> 6)) << 4 | ((low & 15) + 9 * (low >> 6)));
    }
    return !invalid;
}

/* Older MLIR packs eight bools into a byte, and a 4-bit integer's spare bits may hold anything. */
static void normalise_narrow(KilnElement element, char *data, int64_t count, bool packed)
{
    for (int64_t i = count; i-- > 0;) {
        int value = packed ? ((unsigned char)data[i / 8] >> i % 8) & 1 : data[i];
        kiln_store_integer(element, data + i, element == KILN_BOOL ? value != 0 : value);
    }
}

Dense scan_hex_elements(Scanner *s, const SyntaxType *type, int header_bytes)
{
    Cursor start = s->cursor;
    if (!scan_sees(s, "\"0x"))
        scan_expected(s, "a string of hexadecimal digits that starts with 0x");
    scan_skip(s);
    if (s->failed)
        return (Dense){.type = type};
    const char *digits = start.at + strlen("\"0x");
    int64_t digit_count = s->token_end - 1 - digits - 2 * (int64_t)header_bytes;
    int64_t count = syntax_count(type), size = kiln_elements[type->element].bytes;
    bool packed = type->element == KILN_BOOL && count > 1 && digit_count == (count + 7) / 8 * 2;
    if (!packed && digit_count == 2 * size)
        count = 1;
    else if (!packed && count >= 0 && digit_count != 2 * count * size)
        scan_fail_at(s, start, "expected %" PRId64 " hexadecimal digits for %s, found %" PRId64, 2 * count * size,
                     syntax_type_text(s->arena, type), digit_count);
    char *data = allocate_elements(s, type, count);
    if (!data)
        return (Dense){.type = type};
    if (!decode_hex(digits + 2 * (int64_t)header_bytes, digit_count / 2, data))
        scan_fail_at(s, start, "expected only hexadecimal digits in this string");
    if (kiln_elements[type->element].bits < 8)
        normalise_narrow(type->element, data, count, packed);
    return dense_of(type, data, count);
}

void scan_label_convolution(Scanner *s, Cursor start, const char *const labels[3], Attributes *attributes)
{
    static const struct {
        const char *letters, *names[2], *spatial;
    } tensors[3] = {
        {"bf", {"input_batch_dimension", "input_feature_dimension"}, "input_spatial_dimensions"},
        {"io", {"kernel_input_feature_dimension", "kernel_output_feature_dimension"}, "kernel_spatial_dimensions"},
        {"bf", {"output_batch_dimension", "output_feature_dimension"}, "output_spatial_dimensions"},
    };
    for (int t = 0; t < 3; t++) {
        Attribute spatial = {.name = tensors[t].spatial, .kind = ATTRIBUTE_LIST};
        size_t rank = strlen(labels[t]);
        for (size_t i = 0; i < 2 || i < rank; i++) {
            int label = i < 2 ? tensors[t].letters[i] : '0' + (int)i - 2;
            const char *place = i < KILN_MAX_SOURCE_RANK ? strchr(labels[t], label) : NULL;
            if (!place) {
                scan_fail_at(s, start, "the convolution's axes '%s' lack '%c'", labels[t], label);
                return;
            }
            if (i < 2)
                KILN_PUSH(s->arena, attributes, syntax_integer(tensors[t].names[i], place - labels[t]));
            else
                syntax_append_integer(s->arena, &spatial, place - labels[t]);
        }
        KILN_PUSH(s->arena, attributes, spatial);
    }
}
