/* The wire format of protocol buffers. */
#ifndef KILN_STREAM_WIRE_H
#define KILN_STREAM_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Records are some hundred bytes of tiny fields, so a call for each would cost as much as reading it. */
#define WIRE_INLINE static inline __attribute__((always_inline))

typedef enum WireType { WIRE_VARINT, WIRE_FIXED64, WIRE_SIZED, WIRE_GROUP, WIRE_GROUP_END, WIRE_FIXED32 } WireType;

#define WIRE_TAG(number, type) ((uint64_t)(number) << 3 | (type))

typedef struct Wire {
    const unsigned char *at, *end;
} Wire;

typedef struct WireField {
    uint64_t tag;
    Wire value; /* Without its length. */
} WireField;

WIRE_INLINE size_t wire_size(Wire wire)
{
    return (size_t)(wire.end - wire.at);
}

/* These return false where the bytes are malformed. */
WIRE_INLINE bool wire_read_varint(Wire *wire, uint64_t *number)
{
    uint64_t sum = 0;
#pragma GCC unroll 10
    for (int shift = 0; shift < 64; shift += 7) {
        if (__builtin_expect(wire->at == wire->end, 0))
            return false;
        uint64_t byte = *wire->at++;
        sum |= (byte & 0x7f) << shift;
        if (__builtin_expect(byte < 0x80, 1)) {
            *number = sum;
            return true;
        }
    }
    return false;
}

WIRE_INLINE bool wire_cut(Wire *wire, uint64_t size, Wire *part)
{
    if (size > wire_size(*wire))
        return false;
    *part = (Wire){wire->at, wire->at + size};
    wire->at = part->end;
    return true;
}

/* Returns the end of a value of any type that starts the wire, or NULL. Groups are skipped whole. */
__attribute__((noinline)) static const unsigned char *wire_skip_value(Wire wire, uint64_t tag)
{
    for (int64_t depth = 0;;) {
        uint64_t size = 0, number;
        Wire value;
        switch (tag & 7) {
        case WIRE_VARINT:
            if (!wire_read_varint(&wire, &number))
                return NULL;
            break;
        case WIRE_SIZED:
            if (!wire_read_varint(&wire, &size))
                return NULL;
            break;
        case WIRE_FIXED32:
            size = 4;
            break;
        case WIRE_FIXED64:
            size = 8;
            break;
        case WIRE_GROUP:
            depth++;
            break;
        case WIRE_GROUP_END:
            depth--;
            break;
        default:
            return NULL;
        }
        if (tag >> 3 == 0 || depth < 0 || !wire_cut(&wire, size, &value))
            return NULL;
        if (depth == 0)
            return wire.at;
        if (!wire_read_varint(&wire, &tag))
            return NULL;
    }
}

WIRE_INLINE bool wire_read_field(Wire *wire, WireField *field)
{
    /* Nearly every field is short and sized, and has one of the first fifteen numbers. */
    const unsigned char *at = wire->at;
    if (__builtin_expect(wire_size(*wire) >= 2 && (at[0] & 0x87) == WIRE_SIZED && at[0] > 7 && at[1] < 0x80, 1)) {
        field->tag = at[0];
        wire->at += 2;
        return wire_cut(wire, at[1], &field->value);
    }
    uint64_t size;
    if (!wire_read_varint(wire, &field->tag))
        return false;
    if ((field->tag & 7) == WIRE_SIZED && field->tag > 7)
        return wire_read_varint(wire, &size) && wire_cut(wire, size, &field->value);
    const unsigned char *end = wire_skip_value(*wire, field->tag);
    return end && wire_cut(wire, (uint64_t)(end - wire->at), &field->value);
}

#endif
