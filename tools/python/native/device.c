/* The memory behind a kiln.DeviceArray. It comes from a library, which it keeps open. */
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

PyObject *allocate_on_device(PyObject *library, KilnResultSlot *slot)
{
    const KilnLibrary *opened = PyCapsule_GetPointer(library, LIBRARY_CAPSULE);
    if (!opened)
        return NULL;
    const KilnDeviceOps *device = kiln_device_ops(kiln_library_function(opened, NULL));
    if (!device) {
        raise_status(KILN_BAD_ARGUMENT, "%s was compiled for the CPU", kiln_library_info(opened)->name);
        return NULL;
    }
    DeviceMemory *memory = malloc(sizeof *memory);
    PyObject *capsule = memory ? PyCapsule_New(memory, MEMORY_CAPSULE, release_memory) : NULL;
    if (!capsule) {
        free(memory);
        return PyErr_NoMemory();
    }
    *memory = (DeviceMemory){Py_NewRef(library), device, slot->device_id, NULL, slot->buffer_bytes};
    char message[MESSAGE_ROOM];
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    int status = device->allocate(memory->device_id, memory->bytes, &memory->data, &options);
    slot->buffer = memory->data;
    if (status != KILN_OK) {
        Py_CLEAR(capsule);
        raise_status(status, "%s", message);
    }
    return capsule;
}

typedef enum Direction { UP, DOWN } Direction;

static bool transfer(const DeviceMemory *memory, void *host, Direction direction)
{
    char message[MESSAGE_ROOM];
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    PyThreadState *thread = PyEval_SaveThread();
    int status = direction == UP
                     ? memory->device->upload(memory->device_id, memory->data, host, memory->bytes, &options)
                     : memory->device->download(memory->device_id, host, memory->data, memory->bytes, &options);
    PyEval_RestoreThread(thread);
    return status == KILN_OK || raise_status(status, "%s", message);
}

PyObject *upload_device_memory(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *library;
    KilnResultSlot slot = {0};
    Py_buffer host;
    if (!PyArg_ParseTuple(arguments, "Oiy*", &library, &slot.device_id, &host))
        return NULL;
    slot.buffer_bytes = (size_t)host.len;
    PyObject *capsule = allocate_on_device(library, &slot);
    if (capsule && !transfer(PyCapsule_GetPointer(capsule, MEMORY_CAPSULE), host.buf, UP))
        Py_CLEAR(capsule);
    PyBuffer_Release(&host);
    return capsule;
}

PyObject *download_device_memory(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const DeviceMemory *memory = PyCapsule_GetPointer(capsule, MEMORY_CAPSULE);
    PyObject *copy = memory ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)memory->bytes) : NULL;
    if (copy && !transfer(memory, PyByteArray_AsString(copy), DOWN))
        Py_CLEAR(copy);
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
