/* The module itself: what it imports and exports, and opening a library. */
#include <stdarg.h>

#include "tools/python/native/native.h"

Imports imports;

bool raise_status(int status, const char *format, ...)
{
    char message[MESSAGE_ROOM];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    PyObject *error = PyObject_CallFunction(imports.error_of_status, "iy", status, message);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

PyObject *tuple_of_integers(int count, const int64_t *integers)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(integers[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static void close_library(PyObject *capsule)
{
    kiln_library_close(PyCapsule_GetPointer(capsule, LIBRARY_CAPSULE));
}

static PyObject *open_library(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    char message[MESSAGE_ROOM];
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    KilnLibrary *library;
    int status = kiln_library_open(path, &library, &options);
    if (status != KILN_OK) {
        raise_status(status, "%s", message);
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(library, LIBRARY_CAPSULE, close_library);
    if (!capsule) {
        kiln_library_close(library);
        return NULL;
    }
    return Py_BuildValue("NN", capsule, describe_library(kiln_library_info(library)));
}

static bool import_name(const char *module_name, const char *name, PyObject **object)
{
    PyObject *module = PyImport_ImportModule(module_name);
    *object = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *object;
}

static bool import_all(void)
{
    return import_name("numpy", "ndarray", &imports.ndarray) &&
           import_name("numpy", "generic", &imports.numpy_scalar) &&
           import_name("kiln._arrays", "DTYPES", &imports.dtypes) &&
           import_name("kiln._arrays", "TYPE_NUMBERS", &imports.type_numbers) &&
           import_name("kiln._arrays", "adapt", &imports.adapt) && import_name("kiln._arrays", "view", &imports.view) &&
           import_name("kiln._device", "DeviceArray", &imports.device_array) &&
           import_name("kiln._errors", "error_of_status", &imports.error_of_status) &&
           (imports.dtype_name = PyUnicode_InternFromString("dtype")) && (imports.empty_tuple = PyTuple_New(0)) &&
           (imports.dlpack_name = PyUnicode_InternFromString("__dlpack__")) &&
           (imports.dlpack_keywords = Py_BuildValue("{N(ii)}", PyUnicode_InternFromString("max_version"), 1, 0));
}

static PyMethodDef functions[] = {
    {"open_library", open_library, METH_VARARGS, "Gives a handle and a description."},
    {"export_device_memory", export_device_memory, METH_VARARGS, "Gives a DLPack capsule of a type and shape."},
    {"upload_device_memory", upload_device_memory, METH_VARARGS, "Copies a buffer to a library's device."},
    {"download_device_memory", download_device_memory, METH_O, "Gives a copy, as a bytearray."},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kiln._native", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = import_all() ? PyModule_Create(&definition) : NULL;
    PyObject *entry = module ? PyType_FromSpec(&entry_spec) : NULL;
    if (!entry || PyModule_AddObjectRef(module, "Entry", entry) < 0 ||
        PyModule_AddStringConstant(module, "version", KILN_VERSION) < 0)
        Py_CLEAR(module);
    Py_XDECREF(entry);
    return module;
}
