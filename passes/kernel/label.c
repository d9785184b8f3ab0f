#include "passes/kernel/label.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The length of the text without a ":NUMBER" at its end. */
static int before_last_number(const char *text, int length)
{
    int at = length;
    while (at > 0 && isdigit((unsigned char)text[at - 1]))
        at--;
    return at > 0 && at < length && text[at - 1] == ':' ? at - 1 : length;
}

int kiln_split_origin(const char *origin, int *line)
{
    int length = (int)strlen(origin), path = before_last_number(origin, before_last_number(origin, length));
    long number = path < length ? strtol(origin + path + 1, NULL, 10) : 0;
    *line = number < INT_MAX / 2 ? (int)number : 0;
    return path;
}

const char *kiln_location_label(KilnArena *arena, const KilnLocation *location)
{
    if (location && location->origin) {
        const char *text = basename(location->origin);
        int line, length = kiln_split_origin(text, &line);
        return text[length] ? kiln_format(arena, "%.*s:%d", length, text, line) : kiln_format(arena, "%s", text);
    }
    if (!location || !location->source)
        return NULL;
    return kiln_format(arena, "%s:%d", basename(location->source->path), location->line);
}

static bool is_loop(const KilnNode *node)
{
    return node && (node->op == KILN_OP_LOOP || node->op == KILN_OP_WHILE);
}

static const char *describe(KilnArena *arena, const KilnStatement *statement)
{
    const KilnNode *origin = statement->origin;
    if (statement->kind == KILN_ALONE)
        return "one thread of each block";
    if (!origin)
        return statement->kind == KILN_CASE ? "if" : statement->kind == KILN_LOOP ? "tiles" : "copy";
    const char *op = origin->op == KILN_OP_LIBRARY ? origin->attributes.library->symbol : kiln_ops[origin->op].spelling;
    if (statement->kind == KILN_LAUNCH)
        return kiln_format(arena, "launch for %s", op);
    /* A leaf that is put down to control flow only moves its values. */
    if (statement->leaf.copy_reason || (statement->kind == KILN_LEAF && kiln_has_trait(origin, KILN_CONTROL)))
        return kiln_format(arena, "copy for %s", op);
    /* Of the loops that are numbered, only those of the graph have carries. */
    if (statement->kind == KILN_LOOP && !(is_loop(origin) && statement->carried.count))
        return kiln_format(arena, "tiles up to %s", op);
    return op;
}

const char *kiln_statement_label(KilnArena *arena, const KilnStatement *statement)
{
    const char *what = describe(arena, statement);
    const char *where = kiln_location_label(arena, statement->origin ? statement->origin->location : NULL);
    return where ? kiln_format(arena, "%s at %s", what, where) : what;
}
