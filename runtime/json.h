/* Strings in JSON, for all who write it. */
#ifndef KILN_RUNTIME_JSON_H
#define KILN_RUNTIME_JSON_H

#include <stdint.h>
#include <stdio.h>

/* The bytes of the UTF-8 character that starts here, or 0. */
static inline int kiln_character_bytes(const unsigned char *text)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0xC0 || *text >= 0xF8)
        return *text < 0x80;
    int count = *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : 2;
    uint32_t code = *text & 0x7FU >> count;
    for (int i = 1; i < count; i++) {
        if (text[i] >> 6 != 2)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= lowest[count] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? count : 0;
}

/* NULL is `null`, and a byte that is not UTF-8 becomes the replacement character. */
static inline void kiln_print_json_string(FILE *stream, const char *text)
{
    if (!text) {
        fputs("null", stream);
        return;
    }
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int count = kiln_character_bytes(at);
        if (*at == '\n')
            fputs("\\n", stream);
        else if (!count || *at < ' ')
            fprintf(stream, "\\u%04x", count ? *at : 0xFFFDU);
        else if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else
            fwrite(at, 1, (size_t)count, stream);
        at += count ? count : 1;
    }
    fputc('"', stream);
}

#endif
