#include "runtime/stream/side.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/clock.h"

KilnPhase kiln_side_enter(KilnSide *side, KilnPhase phase)
{
    static const struct {
        const char *name, *category;
    } titles[] = {
        [KILN_READING] = {"read", "input"},
        [KILN_DECODING] = {"decode", "input"},
        [KILN_WAITING] = {"wait for input", "wait"},
        [KILN_CALLING] = {"call", "call"},
    };
    KilnPhase ended = side->phase;
    if (phase == ended)
        return ended;
    int64_t began = side->phase_began, now = kiln_nanoseconds();
    side->phase = phase;
    side->phase_began = now;
    if (ended == KILN_IDLE)
        return ended;
    atomic_fetch_add_explicit(&side->spent[ended], now - began, memory_order_relaxed);
    if (side->trace) {
        KilnTraceEvent event = {
            .struct_size = sizeof event,
            .name = titles[ended].name,
            .category = titles[ended].category,
            .begin = began,
            .duration = now - began,
            .count = 1,
        };
        side->trace->record(side->trace->context, &event);
    }
    return ended;
}

bool kiln_side_fail(KilnSide *side, int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(side->message, sizeof side->message, format, values);
    va_end(values);
    side->status = status;
    return false;
}

void kiln_side_explain(KilnSide *side, const char *format, ...)
{
    size_t used = strlen(side->message);
    va_list values;
    va_start(values, format);
    vsnprintf(side->message + used, sizeof side->message - used, format, values);
    va_end(values);
}

void kiln_side_mention(KilnSide *side, const unsigned char *name, size_t size)
{
    static const char lead[] = "; found ";
    kiln_side_explain(side, "%s'", strstr(side->message, lead) ? ", " : lead);
    for (size_t i = 0; i < size && i < sizeof side->message; i++)
        kiln_side_explain(side, name[i] < ' ' ? "\\x%02x" : "%c", name[i]);
    kiln_side_explain(side, "'");
}

void kiln_side_explain_shape(KilnSide *side, int rank, const int64_t *shape)
{
    kiln_side_explain(side, "[");
    for (int axis = 0; axis < rank; axis++) {
        kiln_side_explain(side, "%s", axis ? "," : "");
        kiln_side_explain(side, shape[axis] < 0 ? "?" : "%" PRId64, shape[axis]);
    }
    kiln_side_explain(side, "]");
}

bool kiln_side_blame(KilnSide *side, const char *format, ...)
{
    char cause[sizeof side->message];
    memcpy(cause, side->message, sizeof cause);
    va_list values;
    va_start(values, format);
    vsnprintf(side->message, sizeof side->message, format, values);
    va_end(values);
    kiln_side_explain(side, ": %s", cause);
    return false;
}

bool kiln_side_fail_to(KilnSide *side, const char *action)
{
    return kiln_side_fail(side, KILN_STREAM_FILE_FAILED, "cannot %s: %s", action, strerror(errno));
}

bool kiln_side_may_continue(KilnSide *side)
{
    return !side->stop->requested || kiln_side_fail(side, KILN_STREAM_STOPPED, "the stream was stopped");
}

void *kiln_side_alloc(KilnSide *side, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        kiln_side_fail(side, KILN_NO_MEMORY, "out of memory for %zu times %zu bytes", count, size);
    return memory;
}

char *kiln_side_copy_text(KilnSide *side, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = kiln_side_alloc(side, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}
