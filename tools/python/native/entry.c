/* The type that kiln.Function derives from. It matches what Python passes to the entry's arguments and results. */
#include <string.h>

#include "tools/python/native/native.h"

static PyObject *new_entry(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *capsule;
    int index, gives_views;
    long long thread_count;
    if (!PyArg_ParseTuple(arguments, "OiLp", &capsule, &index, &thread_count, &gives_views))
        return NULL;
    const KilnLibrary *library = PyCapsule_GetPointer(capsule, LIBRARY_CAPSULE);
    if (!library)
        return NULL;
    const KilnLibraryInfo *info = kiln_library_info(library);
    if (index < 0 || index >= info->function_count)
        return PyErr_Format(PyExc_IndexError, "the library has no entry %d", index);
    Entry *entry = (Entry *)PyType_GenericAlloc(type, 0);
    if (entry) {
        entry->library = Py_NewRef(capsule);
        entry->function = info->functions[index];
        entry->thread_count = thread_count;
        entry->gives_views = gives_views && info->device == KILN_DEVICE_CPU;
    }
    return (PyObject *)entry;
}

static void delete_entry(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(((Entry *)self)->library);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static bool bind_keywords(const KilnFunctionInfo *function, PyObject *keywords, PyObject **arguments, PyObject **out)
{
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name)
            return false;
        if (strcmp(name, "out") == 0) {
            *out = value;
            continue;
        }
        int index = kiln_find_argument(function, name);
        if (index < 0)
            return raise_status(KILN_BAD_ARGUMENT, "%s has no argument named '%s'", function->name, name);
        if (arguments[index])
            return raise_status(KILN_BAD_ARGUMENT, "%s is given '%s' twice", function->name, name);
        arguments[index] = value;
    }
    return true;
}

static bool bind_arguments(const KilnFunctionInfo *function, PyObject *positional, PyObject *keywords,
                           PyObject **arguments, PyObject **out)
{
    int count = function->argument_count;
    Py_ssize_t given = PyTuple_Size(positional);
    if (given > count)
        return raise_status(KILN_BAD_ARGUMENT, "%s takes %d argument%s, but is given %zd", function->name, count,
                            count == 1 ? "" : "s", given);
    for (int i = 0; i < given; i++)
        arguments[i] = PyTuple_GetItem(positional, i);
    if (keywords && !bind_keywords(function, keywords, arguments, out))
        return false;
    for (int i = (int)given; i < count; i++) {
        const KilnTensorInfo *info = function->arguments[i];
        if (!arguments[i])
            return raise_status(KILN_BAD_ARGUMENT, "%s is not given its argument '%s'", function->name,
                                info->source_name ? info->source_name : info->name);
    }
    return true;
}

static bool bind_destinations(const KilnFunctionInfo *function, PyObject *out, PyObject **destinations)
{
    int count = function->result_count;
    if (!PyTuple_Check(out) && count == 1) {
        destinations[0] = out;
        return true;
    }
    if (!PyTuple_Check(out) || PyTuple_Size(out) != count)
        return raise_status(KILN_BAD_ARGUMENT, "out must be a tuple with an array or None for each of %d results",
                            count);
    for (int i = 0; i < count; i++)
        destinations[i] = PyTuple_GetItem(out, i);
    return true;
}

static PyObject *call(PyObject *self, PyObject *positional, PyObject *keywords)
{
    const Entry *entry = (const Entry *)self;
    const KilnFunctionInfo *function = entry->function;
    PyObject **arguments = PyMem_Calloc((size_t)function->argument_count + function->result_count, sizeof *arguments);
    if (!arguments)
        return PyErr_NoMemory();
    PyObject **destinations = arguments + function->argument_count, *out = Py_None, *results = NULL;
    if (bind_arguments(function, positional, keywords, arguments, &out) &&
        (out == Py_None || bind_destinations(function, out, destinations)))
        results = call_entry(entry, arguments, out == Py_None ? NULL : destinations);
    PyMem_Free(arguments);
    return results;
}

static PyType_Slot slots[] = {{Py_tp_new, new_entry}, {Py_tp_dealloc, delete_entry}, {Py_tp_call, call}, {0}};

PyType_Spec entry_spec = {"kiln._native.Entry", sizeof(Entry), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
