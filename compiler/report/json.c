#include "compiler/report/json.h"

#include <inttypes.h>

#include "runtime/json.h"

static bool is_spread(const KilnJson *json)
{
    return json->spread >> json->depth & 1;
}

static void begin_item(KilnJson *json, const char *key)
{
    if (json->has_items)
        fputs(is_spread(json) ? "," : ", ", json->stream);
    if (is_spread(json))
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->has_items = true;
}

void kiln_json_open(KilnJson *json, const char *key, char bracket, KilnJsonLayout layout)
{
    begin_item(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->spread |= (uint64_t)(layout == KILN_SPREAD) << json->depth;
    json->has_items = false;
}

void kiln_json_close(KilnJson *json, char bracket)
{
    if (is_spread(json) && json->has_items)
        fprintf(json->stream, "\n%*s", 2 * (json->depth - 1), "");
    fputc(bracket, json->stream);
    json->spread &= ~(UINT64_C(1) << json->depth);
    json->has_items = true;
    if (--json->depth == 0)
        fputc('\n', json->stream);
}

void kiln_json_string(KilnJson *json, const char *key, const char *text)
{
    begin_item(json, key);
    kiln_print_json_string(json->stream, text);
}

void kiln_json_integer(KilnJson *json, const char *key, int64_t value)
{
    begin_item(json, key);
    fprintf(json->stream, "%" PRId64, value);
}

void kiln_json_bool(KilnJson *json, const char *key, bool value)
{
    begin_item(json, key);
    fputs(value ? "true" : "false", json->stream);
}

void kiln_json_size(KilnJson *json, const char *key, KilnAxisInfo size)
{
    if (size.size >= 0)
        kiln_json_integer(json, key, size.size);
    else
        kiln_json_string(json, key, size.text);
}
