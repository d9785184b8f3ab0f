/* `kiln inspect --json`. */
#include <string.h>

#include "runtime/loader.h"
#include "tools/kiln/describe.h"
#include "tools/kiln/inspect/inspection.h"

/* Raised only when a key goes or changes its meaning. docs/command-line.md lists the keys. */
enum { JSON_VERSION = 1 };

static void json_names(KilnJson *json, const char *key, int count, const char *const *names)
{
    kiln_json_open(json, key, '[', KILN_ONE_LINE);
    for (int i = 0; i < count; i++)
        kiln_json_string(json, NULL, names[i]);
    kiln_json_close(json, ']');
}

static void open_tensor(KilnJson *json, const KilnTensorInfo *tensor)
{
    kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
    kiln_json_string(json, "name", tensor->name);
    kiln_json_string(json, "source_name", tensor->source_name);
    kiln_json_string(json, "type", kiln_data_type_name(tensor->type));
    kiln_json_open(json, "shape", '[', KILN_ONE_LINE);
    for (int axis = 0; axis < tensor->rank; axis++)
        kiln_json_size(json, NULL, tensor->axes[axis]);
    kiln_json_close(json, ']');
}

static void json_result(KilnJson *json, const KilnFunctionInfo *function, const KilnTensorInfo *result)
{
    open_tensor(json, result);
    kiln_json_open(json, "bounded_axes", '[', KILN_ONE_LINE);
    for (int axis = 0; axis < result->rank; axis++)
        if (result->axes[axis].bounded)
            kiln_json_integer(json, NULL, axis);
    kiln_json_close(json, ']');
    kiln_json_string(json, "donor", describe_donor(function, result));
    kiln_json_string(json, "view_of", describe_view_base(function, result));
    kiln_json_close(json, '}');
}

static void json_function(KilnJson *json, const KilnFunctionInfo *function)
{
    kiln_json_open(json, NULL, '{', KILN_SPREAD);
    kiln_json_string(json, "name", function->name);
    json_names(json, "sizes", function->size_count, function->size_names);
    kiln_json_open(json, "arguments", '[', KILN_SPREAD);
    for (int i = 0; i < function->argument_count; i++) {
        open_tensor(json, function->arguments[i]);
        kiln_json_bool(json, "strided", function->arguments[i]->strided);
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
    kiln_json_open(json, "results", '[', KILN_SPREAD);
    for (int i = 0; i < function->result_count; i++)
        json_result(json, function, function->results[i]);
    kiln_json_close(json, ']');
    kiln_json_open(json, "workspace", '{', KILN_ONE_LINE);
    kiln_json_size(json, "shared_bytes", function->shared_workspace);
    kiln_json_size(json, "per_thread_bytes", function->per_thread_workspace);
    kiln_json_close(json, '}');
    kiln_json_bool(json, "uses_threads", function->uses_threads);
    kiln_json_close(json, '}');
}

static void json_target(KilnJson *json, const KilnLibraryFile *file, KilnArena *arena)
{
    const KilnLibraryInfo *library = file->info;
    kiln_json_open(json, "target", '{', KILN_ONE_LINE);
    kiln_json_string(json, "device", describe_device(library));
    kiln_json_string(json, "triple", library->triple);
    kiln_json_string(json, "cpu", library->cpu);
    kiln_json_string(json, "gpu_arch", file->gpu_arch);
    kiln_json_open(json, "cpus", '[', KILN_ONE_LINE);
    for (char *rest = kiln_format(arena, "%s", library->cpus); rest;)
        kiln_json_string(json, NULL, strsep(&rest, ","));
    kiln_json_close(json, ']');
    kiln_json_close(json, '}');
}

static void json_kernels(KilnJson *json, const Inspection *inspection)
{
    kiln_json_open(json, "kernels", '[', KILN_SPREAD);
    KILN_EACH(unit, inspection->units) {
        KILN_EACH(kernel, unit->kernels) {
            kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
            kiln_json_string(json, "function", unit->function);
            kiln_json_string(json, "cpu", unit->cpu);
            kiln_json_kernel(json, kernel);
            kiln_json_close(json, '}');
        }
    }
    kiln_json_close(json, ']');
}

void print_inspection_as_json(const Inspection *inspection, KilnArena *arena)
{
    const KilnLibraryFile *file = &inspection->file;
    KilnJson *json = &(KilnJson){.stream = stdout};
    kiln_json_open(json, NULL, '{', KILN_SPREAD);
    kiln_json_integer(json, "version", JSON_VERSION);
    kiln_json_string(json, "name", file->info->name);
    kiln_json_string(json, "compiler", file->info->compiler);
    json_target(json, file, arena);
    json_names(json, "needs", file->needs.count, file->needs.items);
    json_names(json, "routines", file->routines.count, file->routines.items);
    kiln_json_bool(json, "calls_on_host", file->calls_on_host);
    kiln_json_open(json, "functions", '[', KILN_SPREAD);
    for (int i = 0; i < file->info->function_count; i++)
        json_function(json, file->info->functions[i]);
    kiln_json_close(json, ']');
    if (inspection->units.count)
        json_kernels(json, inspection);
    else
        kiln_json_string(json, "kernels", NULL);
    kiln_json_string(json, "explanation", inspection->explanation);
    kiln_json_close(json, '}');
}
