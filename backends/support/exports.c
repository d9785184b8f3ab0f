#include "backends/support/exports.h"

const KilnLibraryInfo *kiln_export_describe(const KilnLibraryInfo *library, const KilnWord *words)
{
    return words[0].small == KILN_ABI_VERSION ? library : NULL;
}

int kiln_export_typed_call(const KilnLibraryInfo *library, const KilnWord *words)
{
    return kiln_entry_typed_call(library->functions[0], words);
}

/* (arguments, results, options) */
int kiln_export_descriptor_call(const KilnLibraryInfo *library, const KilnWord *words)
{
    return kiln_entry_call(library->functions[0], words[0].pointer, words[1].pointer, words[2].pointer);
}

/* (sizes..., result, shape, options) */
int kiln_export_result_shape(const KilnLibraryInfo *library, const KilnWord *words)
{
    const KilnWord *rest = words + library->functions[0]->size_count;
    return kiln_entry_measure(library->functions[0], &words->integer, rest[0].small, rest[1].pointer, NULL,
                              rest[2].pointer);
}

/* (sizes..., bytes, options) */
int kiln_export_workspace_bytes(const KilnLibraryInfo *library, const KilnWord *words)
{
    const KilnWord *rest = words + library->functions[0]->size_count;
    return kiln_entry_measure(library->functions[0], &words->integer, 0, NULL, rest[0].pointer, rest[1].pointer);
}
