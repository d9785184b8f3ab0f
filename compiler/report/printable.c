#include "compiler/report/printable.h"

#include <string.h>

#include "runtime/json.h"

/* Control characters run up to U+009F, and U+FFFE and U+FFFF are no characters. */
static int printable_bytes(const unsigned char *at)
{
    int count = kiln_character_bytes(at);
    if (*at < ' ' || *at == 0x7F || (count == 2 && *at == 0xC2 && at[1] < 0xA0))
        return 0;
    return count == 3 && *at == 0xEF && at[1] == 0xBF && at[2] >= 0xBE ? 0 : count;
}

const char *kiln_printable(KilnArena *arena, const char *text)
{
    char *result = kiln_alloc(arena, strlen(text) + 1, strlen("\\xNN")), *end = result;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int count = printable_bytes(at);
        end = count ? mempcpy(end, at, (size_t)count) : end + sprintf(end, "\\x%02x", *at);
        at += count ? count : 1;
    }
    return result;
}
