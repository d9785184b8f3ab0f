#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Settings settings;

static uint64_t number_setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return fallback;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (*end) {
        /* Going on would pass a test without the check that it asked for. */
        complain(CUDA_ERROR_INVALID_VALUE, "%s must be a number, not '%s'", name, text);
        exit(EXIT_FAILURE);
    }
    return value;
}

void read_settings(void)
{
    const char *log = getenv("CUDASIM_LOG");
    free(settings.log);
    settings = (Settings){
        .seed = number_setting("CUDASIM_SEED", 0),
        .devices = number_setting("CUDASIM_DEVICES", 1),
        .architecture = number_setting("CUDASIM_ARCH", 90),
        .memory = number_setting("CUDASIM_MEMORY", UINT64_C(16) << 30),
        .failing_call = number_setting("CUDASIM_FAIL_CALL", 0),
        .step_limit = number_setting("CUDASIM_STEP_LIMIT", UINT64_C(1) << 31),
        .finds_races = number_setting("CUDASIM_RACES", 0),
        .finds_write_races = number_setting("CUDASIM_WRITE_RACES", 0),
        .summarises = number_setting("CUDASIM_SUMMARY", 0),
        .log = log && *log ? duplicate(log, strlen(log) + 1) : NULL,
    };
    settings.finds_races |= settings.finds_write_races;
}

static void *or_end(void *memory)
{
    if (!memory) {
        complain(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t bytes)
{
    return memset(or_end(aligned_alloc(64, round_up(bytes + !bytes, 64))), 0, bytes);
}

void *duplicate(const void *bytes, size_t count)
{
    void *copy = or_end(malloc(count + !count));
    return count ? memcpy(copy, bytes, count) : copy;
}

void *with_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 8;
    return or_end(realloc(items, *capacity * item_size));
}

void fill_with_garbage(void *bytes, size_t count)
{
    const uint64_t garbage = GARBAGE;
    for (size_t word = 0; word < count / 8; word++)
        memcpy((char *)bytes + 8 * word, &garbage, 8);
    memcpy((char *)bytes + count / 8 * 8, &garbage, count % 8);
}

CUresult complain(CUresult result, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "cudasim: %s\n", text);
    return result;
}
