/* The memory behind a kiln.DeviceArray. It comes from the library that computed it, which it keeps open. */
#include "tools/python/native/native.h"

#include "runtime/layout.h"
#include "runtime/views.h"

#define MEMORY_CAPSULE "kiln.device_memory"

typedef struct DeviceMemory {
    PyObject *library;
    const KilnDeviceOps *device;
    int32_t device_id;
    void *data;
    size_t bytes;
} DeviceMemory;

typedef struct Export {
    DLManagedTensor managed; /* Its context is the memory's capsule. */
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} Export;

static void release_memory(PyObject *capsule)
{
    DeviceMemory *memory = PyCapsule_GetPointer(capsule, MEMORY_CAPSULE);
    if (memory->data)
        memory->device->release(memory->device_id, memory->data, NULL);
    Py_DECREF(memory->library);
    free(memory);
}

PyObject *allocate_on_device(const Entry *entry, KilnResultSlot *slot)
{
    DeviceMemory *memory = malloc(sizeof *memory);
    PyObject *capsule = memory ? PyCapsule_New(memory, MEMORY_CAPSULE, release_memory) : NULL;
    if (!capsule) {
        free(memory);
        return PyErr_NoMemory();
    }
    *memory = (DeviceMemory){Py_NewRef(entry->library), kiln_device_ops(entry->function), slot->device_id, NULL,
                             slot->buffer_bytes};
    char message[MESSAGE_ROOM];
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    int status = memory->device->allocate(memory->device_id, memory->bytes, &memory->data, &options);
    slot->buffer = memory->data;
    if (status != KILN_OK) {
        Py_CLEAR(capsule);
        raise_status(status, "%s", message);
    }
    return capsule;
}

PyObject *download_device_memory(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const DeviceMemory *memory = PyCapsule_GetPointer(capsule, MEMORY_CAPSULE);
    PyObject *copy = memory ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)memory->bytes) : NULL;
    if (!copy)
        return NULL;
    char message[MESSAGE_ROOM], *host = PyByteArray_AsString(copy);
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    PyThreadState *thread = PyEval_SaveThread();
    int status = memory->device->download(memory->device_id, host, memory->data, memory->bytes, &options);
    PyEval_RestoreThread(thread);
    if (status != KILN_OK) {
        Py_CLEAR(copy);
        raise_status(status, "%s", message);
    }
    return copy;
}

/* A consumer may call this from any thread, even after Python has ended. */
static void delete_export(DLManagedTensor *managed)
{
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(managed->manager_ctx);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void delete_unconsumed(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        delete_export(PyCapsule_GetPointer(capsule, "dltensor"));
}

PyObject *export_device_memory(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *owner, *shape;
    int type;
    if (!PyArg_ParseTuple(arguments, "OiO!", &owner, &type, &PyTuple_Type, &shape))
        return NULL;
    const DeviceMemory *memory = PyCapsule_GetPointer(owner, MEMORY_CAPSULE);
    if (!memory)
        return NULL;
    Export *export = malloc(sizeof *export);
    PyObject *capsule = export ? PyCapsule_New(export, "dltensor", delete_unconsumed) : NULL;
    if (!capsule) {
        free(export);
        return PyErr_NoMemory();
    }
    int rank = (int)Py_MIN(PyTuple_Size(shape), KILN_MAX_TENSOR_RANK);
    for (int axis = 0; axis < rank; axis++)
        export->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    kiln_dense_strides(rank, export->shape, export->strides);
    export->managed = (DLManagedTensor){.dl_tensor = {.data = memory->data,
                                                      .device = {kDLCUDA, memory->device_id},
                                                      .ndim = rank,
                                                      .dtype = kiln_dlpack_type(type),
                                                      .shape = export->shape,
                                                      .strides = export->strides},
                                        .manager_ctx = Py_NewRef(owner),
                                        .deleter = delete_export};
    return capsule;
}
