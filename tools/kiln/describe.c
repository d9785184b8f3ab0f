#include "tools/kiln/describe.h"

#include "compiler/report/printable.h"
#include "runtime/loader.h"

const char *describe_name(KilnArena *arena, const KilnTensorInfo *tensor)
{
    if (!tensor->source_name)
        return tensor->name;
    return kiln_format(arena, "%s (%s)", tensor->name, kiln_printable(arena, tensor->source_name));
}

const char *describe_tensor(KilnArena *arena, const KilnTensorInfo *tensor)
{
    const char *axes = "";
    for (int i = 0; i < tensor->rank; i++)
        axes = kiln_format(arena, "%s%s%s%s", axes, i ? "," : "", tensor->axes[i].bounded ? "<=" : "",
                           tensor->axes[i].text);
    return kiln_format(arena, "%s: %s[%s]", describe_name(arena, tensor), kiln_data_type_name(tensor->type), axes);
}

const char *describe_donor(const KilnFunctionInfo *function, const KilnTensorInfo *result)
{
    return result->donor >= 0 ? function->arguments[result->donor]->name : NULL;
}

const char *describe_view_base(const KilnFunctionInfo *function, const KilnTensorInfo *result)
{
    switch (result->view) {
    case KILN_VIEW_OF_ARGUMENT:
        return function->arguments[result->view_base]->name;
    case KILN_VIEW_OF_RESULT:
        return function->results[result->view_base]->name;
    case KILN_VIEW_OF_WORKSPACE:
        return "workspace";
    default:
        return NULL;
    }
}

const char *describe_device(const KilnLibraryInfo *library)
{
    return library->device == KILN_DEVICE_CPU ? "cpu" : "cuda";
}
