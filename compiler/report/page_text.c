#include "compiler/report/page_text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LONGEST_LINE = 1200, KEPT_AT_EACH_END = 400 };

/* No line grows, so `to` needs no more room than the text. */
static size_t abridge(char *to, const char *text, size_t size, int *line_count)
{
    char *end = to;
    for (const char *line = text, *stop = text + size, *next; line < stop; line = next) {
        next = memchr(line, '\n', (size_t)(stop - line));
        next = next ? next + 1 : stop;
        if (next - line > LONGEST_LINE) {
            end = stpcpy(mempcpy(end, line, KEPT_AT_EACH_END), " [...] ");
            line = next - KEPT_AT_EACH_END;
        }
        end = mempcpy(end, line, (size_t)(next - line));
        ++*line_count;
    }
    return (size_t)(end - to);
}

static const char *in_base_64(KilnArena *arena, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = kiln_alloc(arena, size / 3 + 2, 4), *end = text;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

KilnPageText kiln_pack_text(KilnArena *arena, const char *text, size_t size)
{
    KilnPageText result = {0};
    uLongf packed_size = compressBound(size);
    char *abridged = malloc(size + 1);
    unsigned char *packed = malloc(packed_size);
    if (abridged && packed &&
        compress(packed, &packed_size, (const Bytef *)abridged, abridge(abridged, text, size, &result.line_count)) ==
            Z_OK)
        result.packed = in_base_64(arena, packed, packed_size);
    free(abridged);
    free(packed);
    return result;
}
