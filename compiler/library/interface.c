#include "compiler/library/interface.h"

#include <string.h>

#include "ir/table.h"

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *kiln_identifier(KilnArena *arena, const char *name)
{
    char *identifier = kiln_format(arena, "%s%s", is_digit(name[0]) ? "_" : "", name);
    for (char *c = identifier; *c; c++)
        if (!is_letter(*c) && !is_digit(*c))
            *c = '_';
    return identifier;
}

bool kiln_is_bounded(const KilnTensorInfo *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->axes[axis].bounded)
            return true;
    return false;
}

static const char *repeated(KilnArena *arena, char letter, int count)
{
    return memset(kiln_alloc(arena, (size_t)count + 1, 1), letter, (size_t)count);
}

static void list_function(KilnArena *arena, const KilnLibraryInfo *library, int index, KilnExports *exports)
{
    const KilnFunctionInfo *function = library->functions[index];
    int pointers = function->argument_count + function->result_count + 1;
    for (int i = 0; i < function->result_count; i++)
        pointers += kiln_is_bounded(function->results[i]);
    const char *sizes = repeated(arena, 'l', function->size_count);
    const char *entry = kiln_identifier(arena, kiln_format(arena, "%s_%s", library->name, function->name));
    const KilnExport own[KILN_EXPORTS_PER_FUNCTION] = {
        [KILN_EXPORT_TYPED_CALL] = {entry, "kiln_export_typed_call",
                                    kiln_format(arena, "i%s%s", sizes, repeated(arena, 'p', pointers)), index},
        [KILN_EXPORT_RESULT_SHAPE] = {kiln_format(arena, "%s_result_shape", entry), "kiln_export_result_shape",
                                      kiln_format(arena, "i%sipp", sizes), index},
        [KILN_EXPORT_WORKSPACE_BYTES] = {kiln_format(arena, "%s_workspace_bytes", entry), "kiln_export_workspace_bytes",
                                         kiln_format(arena, "i%spp", sizes), index},
        [KILN_EXPORT_DESCRIPTOR_CALL] = {kiln_format(arena, "%s_call", entry), "kiln_export_descriptor_call", "ippp",
                                         index}};
    for (int i = 0; i < KILN_COUNT_OF(own); i++)
        KILN_PUSH(arena, exports, own[i]);
}

KilnResult kiln_list_exports(KilnArena *arena, const KilnLibraryInfo *library, KilnExports *exports,
                             KilnDiagnostics *diagnostics)
{
    KILN_PUSH(arena, exports,
              (KilnExport){kiln_format(arena, "%s_describe", library->name), "kiln_export_describe", "pi", 0});
    for (int i = 0; i < library->function_count; i++)
        list_function(arena, library, i, exports);
    KilnTable taken = {.arena = arena};
    KILN_EACH(export, *exports) {
        void **slot = kiln_table_slot(&taken, export->name, strlen(export->name));
        if (*slot)
            return kiln_fail(diagnostics, NULL,
                             "the function '%s' needs the C name %s, which the library has given away already",
                             library->functions[export->function]->name, export->name);
        *slot = export;
    }
    return KILN_DONE;
}
