/* Borrows the elements of an object that speaks DLPack, in its versioned form or the older one. */
#include "tools/python/native/native.h"

#include "runtime/invoke.h"

enum { READ_ONLY = 1, COPIED = 2, LEGACY_DEFAULT_STREAM = 1 };

/* DLManagedTensorVersioned, which dlpack.h has only from version 1 on. */
typedef struct VersionedTensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct VersionedTensor *);
    uint64_t flags;
    DLTensor tensor;
} VersionedTensor;

static PyObject *export_capsule(PyObject *object, PyObject *keywords)
{
    if (PyCapsule_CheckExact(object))
        return Py_NewRef(object);
    PyObject *method = PyObject_GetAttr(object, imports.dlpack_name);
    PyObject *capsule = method ? PyObject_Call(method, imports.empty_tuple, keywords) : NULL;
    if (!capsule && method && PyErr_ExceptionMatches(PyExc_TypeError)) {
        /* An older exporter knows no `max_version`. */
        PyErr_Clear();
        PyObject *fewer = PyDict_Copy(keywords);
        if (fewer && PyDict_DelItemString(fewer, "max_version") == 0)
            capsule = PyObject_Call(method, imports.empty_tuple, fewer);
        Py_XDECREF(fewer);
    }
    Py_XDECREF(method);
    return capsule;
}

static const DLTensor *tensor_in(PyObject *capsule, bool for_writing)
{
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const VersionedTensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned->major != 1)
        PyErr_Format(PyExc_BufferError, "it uses version %u of DLPack", versioned->major);
    else if (for_writing && (versioned->flags & (READ_ONLY | COPIED)))
        PyErr_SetString(PyExc_BufferError, "it cannot be written");
    else
        return &versioned->tensor;
    return NULL;
}

static bool is_on_gpu(const DLTensor *tensor)
{
    return tensor->device.device_type == kDLCUDA || tensor->device.device_type == kDLCUDAManaged;
}

/* Libraries run on the default stream. Some exporters order their work before it only if they are told its number,
 * which those of host arrays refuse. */
static PyObject *export_on_default_stream(PyObject *object)
{
    PyObject *keywords = Py_BuildValue("{s(ii)si}", "max_version", 1, 0, "stream", LEGACY_DEFAULT_STREAM);
    PyObject *capsule = keywords ? export_capsule(object, keywords) : NULL;
    Py_XDECREF(keywords);
    return capsule;
}

PyObject *borrow_dlpack(PyObject *object, int wanted_type, bool for_writing, KilnTensor *tensor)
{
    PyObject *capsule = export_capsule(object, imports.dlpack_keywords);
    const DLTensor *found = capsule ? tensor_in(capsule, for_writing) : NULL;
    if (found && is_on_gpu(found)) {
        Py_DECREF(capsule);
        capsule = export_on_default_stream(object);
        found = capsule ? tensor_in(capsule, for_writing) : NULL;
    }
    if (found) {
        *tensor = kiln_tensor_of_dlpack(found, wanted_type);
        if (tensor->device == KILN_DEVICE_CPU || is_on_gpu(found))
            return capsule;
        PyErr_Format(PyExc_BufferError, "it lies on a device of DLPack's type %d", (int)found->device.device_type);
    }
    Py_XDECREF(capsule);
    return NULL;
}
