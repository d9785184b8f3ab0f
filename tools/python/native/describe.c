/* A library's description as nested tuples, which kiln._library turns into its own classes. Names are bytes, since a
 * graph may give any. */
#include "tools/python/native/native.h"

typedef PyObject *(*DescribeItem)(const void *items, int index);

static PyObject *describe_all(const void *items, int count, DescribeItem describe)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = describe(items, i);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe_axis(const void *items, int index)
{
    const KilnAxisInfo *axis = (const KilnAxisInfo *)items + index;
    return Py_BuildValue("LyL", (long long)axis->size, axis->text, (long long)axis->bounded);
}

static PyObject *describe_tensor(const void *items, int index)
{
    const KilnTensorInfo *tensor = ((const KilnTensorInfo *const *)items)[index];
    return Py_BuildValue("yyiNi", tensor->name, tensor->source_name, tensor->type,
                         describe_all(tensor->axes, tensor->rank, describe_axis), tensor->donor);
}

static PyObject *describe_function(const void *items, int index)
{
    const KilnFunctionInfo *function = ((const KilnFunctionInfo *const *)items)[index];
    return Py_BuildValue("yNN", function->name,
                         describe_all(function->arguments, function->argument_count, describe_tensor),
                         describe_all(function->results, function->result_count, describe_tensor));
}

PyObject *describe_library(const KilnLibraryInfo *library)
{
    return Py_BuildValue("yyyN", library->name, library->device == KILN_DEVICE_CUDA ? "cuda" : "cpu", library->cpu,
                         describe_all(library->functions, library->function_count, describe_function));
}
