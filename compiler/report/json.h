/* Writes JSON, and keeps track of its commas. */
#ifndef KILN_COMPILER_REPORT_JSON_H
#define KILN_COMPILER_REPORT_JSON_H

#include <stdbool.h>
#include <stdio.h>

#include "runtime/abi.h"

/* `KilnJson json = {.stream = stream}` is ready for one value. */
typedef struct KilnJson {
    FILE *stream;
    int depth;
    uint64_t spread; /* A bit for each depth whose items get a line each. */
    bool has_items;
} KilnJson;

typedef enum KilnJsonLayout { KILN_ONE_LINE, KILN_SPREAD } KilnJsonLayout;

/* Within an array, and for the outermost value, the key is NULL. A bracket is one of "[{" or "]}". */
void kiln_json_open(KilnJson *json, const char *key, char bracket, KilnJsonLayout layout);
void kiln_json_close(KilnJson *json, char bracket);
/* NULL is null. */
void kiln_json_string(KilnJson *json, const char *key, const char *text);
void kiln_json_integer(KilnJson *json, const char *key, int64_t value);
void kiln_json_bool(KilnJson *json, const char *key, bool value);
/* A number, or else its text: an expression in the size parameters. */
void kiln_json_size(KilnJson *json, const char *key, KilnAxisInfo size);

#endif
