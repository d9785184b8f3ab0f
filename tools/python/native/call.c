/* One call: borrows the arguments, gives each result a place, runs the entry without the GIL and wraps the results. */
#include "tools/python/native/native.h"

#include <sys/mman.h>

#include "runtime/invoke.h"

/* Results start on a cache line, which also lets JAX adopt them without a copy. */
enum { RESULT_ALIGNMENT = 64, PAGE_BYTES = 4096, HUGE_PAGES_FROM = 4 << 20 };

typedef enum Place { IN_DESTINATION, IN_NEW_MEMORY, ON_DEVICE, IN_ARGUMENT, IN_RESULT } Place;

typedef struct Result {
    Operand memory; /* Its owner is a destination, a bytearray or device memory. A view has none. */
    Place place;
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} Result;

typedef struct Call {
    const Entry *entry;
    const KilnFunctionInfo *function;
    PyObject *const *given; /* NULL, or the caller's destination or None for each result. */
    bool gives_views;
    const KilnTensor *on_device; /* An argument that lies on a device, where new results then go too. */
    KilnCallOptions options;
    Operand *operands;
    Result *results;
    KilnTensor *arguments, *destinations;
    KilnResultSlot *slots;
    int64_t *sizes;
} Call;

static bool succeeded(const Call *call, int status)
{
    return status == KILN_OK || raise_status(status, "%s", call->options.message);
}

static bool borrow_arguments(Call *call, PyObject *const *objects)
{
    for (int i = 0; i < call->function->argument_count; i++) {
        KilnTensor *argument = &call->arguments[i];
        if (!borrow_argument(&call->operands[i], objects[i], call->function->arguments[i], call->gives_views, argument))
            return false;
        if (argument->device != KILN_DEVICE_CPU && kiln_device_ops(call->function))
            call->on_device = argument;
    }
    return succeeded(call, kiln_solve_sizes(call->function, call->arguments, call->sizes, &call->options));
}

static Place choose_place(const Call *call, int index)
{
    KilnViewKind view = call->gives_views ? call->function->results[index]->view : KILN_VIEW_NONE;
    if (call->given && call->given[index] != Py_None)
        return IN_DESTINATION;
    if (view == KILN_VIEW_OF_ARGUMENT && !kiln_is_view_of_packed(call->function, call->arguments, index))
        return IN_ARGUMENT;
    return view == KILN_VIEW_OF_RESULT ? IN_RESULT : call->on_device ? ON_DEVICE : IN_NEW_MEMORY;
}

static PyObject *allocate_on_host(KilnResultSlot *slot)
{
    size_t bytes = slot->buffer_bytes;
    /* Python mishandles the failure to create a bytearray of a given size, but not the failure to grow one. */
    PyObject *memory = PyByteArray_FromStringAndSize(NULL, 0);
    if (!memory || bytes > PY_SSIZE_T_MAX / 2 || PyByteArray_Resize(memory, (Py_ssize_t)bytes + RESULT_ALIGNMENT) < 0) {
        Py_XDECREF(memory);
        return PyErr_Format(PyExc_MemoryError, "cannot allocate %zu bytes for a result", bytes);
    }
    char *start = PyByteArray_AsString(memory);
    slot->buffer = start + -(uintptr_t)start % RESULT_ALIGNMENT;
    /* As NumPy does: the faults of fresh small pages would take longer than most kernels. */
    if (bytes >= HUGE_PAGES_FROM)
        madvise(start + -(uintptr_t)start % PAGE_BYTES, bytes - PAGE_BYTES, MADV_HUGEPAGE);
    return memory;
}

static bool place_result(Call *call, int index)
{
    const KilnTensorInfo *info = call->function->results[index];
    Result *result = &call->results[index];
    KilnResultSlot *slot = &call->slots[index];
    KilnTensor *destination = &call->destinations[index];
    result->place = choose_place(call, index);
    slot->shape = result->shape;
    if (result->place == IN_ARGUMENT || result->place == IN_RESULT) {
        slot->strides = result->strides;
        return true;
    }
    if (!succeeded(call, kiln_result_shape(call->function, call->sizes, index, result->shape, &slot->buffer_bytes,
                                           &call->options)))
        return false;
    if (result->place == IN_NEW_MEMORY)
        return (result->memory.owner = allocate_on_host(slot));
    if (result->place == ON_DEVICE) {
        slot->device = call->on_device->device;
        slot->device_id = call->on_device->device_id;
        return (result->memory.owner = allocate_on_device(call->entry->library, slot));
    }
    if (!borrow_destination(&result->memory, call->given[index], info, destination))
        return false;
    slot->buffer = (void *)destination->data;
    slot->device = destination->device;
    slot->device_id = destination->device_id;
    return check_destination(info, result->shape, destination);
}

static bool place_results(Call *call)
{
    for (int i = 0; i < call->function->result_count; i++)
        if (!place_result(call, i))
            return false;
    return !call->given || check_overlaps(call->function, call->arguments, call->destinations);
}

/* A call on host arrays alone has waited already. Arrays on a device too are borrowed only until the call returns. */
static int wait_for_device(const Call *call)
{
    const KilnDeviceOps *device = kiln_device_ops(call->function);
    if (!device)
        return KILN_OK;
    const KilnTensor *on_device = call->on_device;
    for (int i = 0; !on_device && i < call->function->result_count; i++)
        if (call->destinations[i].device != KILN_DEVICE_CPU)
            on_device = &call->destinations[i];
    return on_device ? device->wait(on_device->device_id, &call->options) : KILN_OK;
}

static bool run(const Call *call)
{
    PyThreadState *thread = PyEval_SaveThread();
    int status = kiln_invoke(call->function, call->arguments, call->slots, &call->options);
    if (status == KILN_OK)
        status = wait_for_device(call);
    PyEval_RestoreThread(thread);
    return succeeded(call, status);
}

static PyObject *wrap_result(const Call *call, int index)
{
    const KilnTensorInfo *info = call->function->results[index];
    const Result *result = &call->results[index];
    const KilnResultSlot *slot = &call->slots[index];
    if (result->place == IN_DESTINATION)
        return Py_NewRef(call->given[index]);
    PyObject *shape = tuple_of_integers(info->rank, result->shape), *memory = result->memory.owner;
    PyObject *dtype = PyTuple_GetItem(imports.dtypes, info->type);
    if (result->place == IN_NEW_MEMORY)
        return PyObject_CallFunction(imports.ndarray, "NOOn", shape, dtype, memory,
                                     (Py_ssize_t)((char *)slot->buffer - PyByteArray_AsString(memory)));
    if (result->place == ON_DEVICE)
        return PyObject_CallFunction(imports.device_array, "OiiN", memory, slot->device_id, info->type, shape);
    const Operand *base =
        result->place == IN_ARGUMENT ? &call->operands[info->view_base] : &call->results[info->view_base].memory;
    return PyObject_CallFunction(imports.view, "OKONN", base->owner, (unsigned long long)(uintptr_t)slot->data, dtype,
                                 shape, tuple_of_integers(info->rank, result->strides));
}

static PyObject *wrap_results(const Call *call)
{
    if (call->function->result_count == 1)
        return wrap_result(call, 0);
    PyObject *tuple = PyTuple_New(call->function->result_count);
    for (int i = 0; tuple && i < call->function->result_count; i++) {
        PyObject *result = wrap_result(call, i);
        if (!result || PyTuple_SetItem(tuple, i, result) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* All of a call's arrays lie in one zeroed block, which starts with `operands`. */
static bool allocate_arrays(Call *call)
{
    size_t arguments = call->function->argument_count, results = call->function->result_count;
    call->operands = PyMem_Calloc(
        1, arguments * (sizeof(Operand) + sizeof(KilnTensor)) + results * (sizeof(Result) + sizeof(KilnTensor)) +
               (results + 1) * sizeof(KilnResultSlot) + call->function->size_count * sizeof(int64_t));
    if (!call->operands)
        return false;
    call->results = (Result *)(call->operands + arguments);
    call->arguments = (KilnTensor *)(call->results + results);
    call->destinations = call->arguments + arguments;
    call->slots = (KilnResultSlot *)(call->destinations + results);
    call->sizes = (int64_t *)(call->slots + results + 1);
    return true;
}

PyObject *call_entry(const Entry *entry, PyObject *const *arguments, PyObject *const *destinations)
{
    char message[MESSAGE_ROOM];
    message[0] = '\0';
    /* A view might show an argument that is being updated in place, so a call with destinations gives none. */
    Call call = {.entry = entry,
                 .function = entry->function,
                 .given = destinations,
                 .gives_views = entry->gives_views && !destinations,
                 .options = {sizeof call.options, .thread_count = entry->thread_count, .message = message,
                             .message_size = sizeof message}};
    if (!allocate_arrays(&call))
        return PyErr_NoMemory();
    bool ran = borrow_arguments(&call, arguments) && place_results(&call) && run(&call);
    PyObject *results = ran ? wrap_results(&call) : NULL;

    /* Releasing may run Python code, which must not see the call's exception. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (int i = 0; i < call.function->argument_count; i++)
        release_operand(&call.operands[i]);
    for (int i = 0; i < call.function->result_count; i++)
        release_operand(&call.results[i].memory);
    PyErr_Restore(type, value, traceback);
    PyMem_Free(call.operands);
    return results;
}
