#include "backends/support/exports.h"

#include "backends/support/processor.h"

/* Where none fits, calls of the last say what the processor lacks. */
static const KilnLibraryInfo *choose(const KilnVariant *variant)
{
    while (!variant->is_last && kiln_missing_feature(variant->features))
        variant++;
    return &variant->info;
}

const KilnLibraryInfo *kiln_export_describe(const KilnVariant *variants, int function, const KilnWord *words)
{
    (void)function;
    return words[0].small == KILN_ABI_VERSION ? choose(variants) : NULL;
}

int kiln_export_typed_call(const KilnVariant *variants, int function, const KilnWord *words)
{
    return kiln_entry_typed_call(choose(variants)->functions[function], words);
}

/* (arguments, results, options) */
int kiln_export_descriptor_call(const KilnVariant *variants, int function, const KilnWord *words)
{
    const KilnFunctionInfo *info = choose(variants)->functions[function];
    return info->call(info, words[0].pointer, words[1].pointer, words[2].pointer);
}

/* (sizes..., result, shape, options) */
int kiln_export_result_shape(const KilnVariant *variants, int function, const KilnWord *words)
{
    const KilnFunctionInfo *info = choose(variants)->functions[function];
    const KilnWord *rest = words + info->size_count;
    return info->measure(info, &words->integer, rest[0].small, rest[1].pointer, NULL, rest[2].pointer);
}

/* (sizes..., bytes, options) */
int kiln_export_workspace_bytes(const KilnVariant *variants, int function, const KilnWord *words)
{
    const KilnFunctionInfo *info = choose(variants)->functions[function];
    const KilnWord *rest = words + info->size_count;
    return info->measure(info, &words->integer, 0, NULL, rest[0].pointer, rest[1].pointer);
}
