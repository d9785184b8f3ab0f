/* Finds the elements of a Python object, by the cheapest protocol that it speaks. */
#include "tools/python/native/native.h"

#include <string.h>

#include "runtime/layout.h"

/* DECLINED leaves the object to the next protocol. It may leave an exception too, which says why. */
typedef enum Outcome { BORROWED, DECLINED } Outcome;

static Outcome borrow_number(Operand *operand, PyObject *object, int type, KilnTensor *tensor)
{
    int overflow = 0;
    if (PyFloat_CheckExact(object) && type == KILN_TYPE_F32)
        operand->scalar.f32 = (float)PyFloat_AsDouble(object);
    else if (PyFloat_CheckExact(object) && type == KILN_TYPE_F64)
        operand->scalar.f64 = PyFloat_AsDouble(object);
    else if (PyLong_CheckExact(object) && type == KILN_TYPE_I64)
        operand->scalar.i64 = PyLong_AsLongLongAndOverflow(object, &overflow);
    else if (PyLong_CheckExact(object) && type == KILN_TYPE_I32) {
        long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
        overflow |= __builtin_add_overflow(value, 0, &operand->scalar.i32);
    } else
        return DECLINED;
    *tensor = (KilnTensor){.data = &operand->scalar, .type = type};
    return overflow ? DECLINED : BORROWED;
}

/* -1 for a type that kiln lacks. NumPy's buffers have no format for the types of ml_dtypes. */
static int type_of_ndarray(PyObject *array, int wanted)
{
    PyObject *dtype = PyObject_GetAttr(array, imports.dtype_name);
    if (!dtype)
        return -1;
    int type = wanted;
    if (PyObject_RichCompareBool(dtype, PyTuple_GetItem(imports.dtypes, wanted), Py_EQ) != 1) {
        PyObject *number = PyDict_GetItem(imports.type_numbers, dtype);
        type = number ? (int)PyLong_AsLong(number) : -1;
    }
    Py_DECREF(dtype);
    return type;
}

static int type_of_format(const Py_buffer *buffer)
{
    const char *format = buffer->format ? buffer->format + strspn(buffer->format, "@=<") : "B";
    if (format[0] == 'Z')
        return strcmp(format, "Zf") == 0 ? KILN_TYPE_C64 : strcmp(format, "Zd") == 0 ? KILN_TYPE_C128 : -1;
    if (strlen(format) != 1)
        return -1;
    int doublings = __builtin_ctzll((unsigned long long)buffer->itemsize);
    if (strchr("bhilq", *format))
        return KILN_TYPE_I8 + doublings;
    if (strchr("BHILQ", *format))
        return KILN_TYPE_U8 + doublings;
    return *format == '?'   ? KILN_TYPE_BOOL
           : *format == 'e' ? KILN_TYPE_F16
           : *format == 'f' ? KILN_TYPE_F32
           : *format == 'd' ? KILN_TYPE_F64
                            : -1;
}

/* Compiled code needs whole elements between neighbours, and each one aligned, a complex number as its parts. */
static bool describe_buffer(Operand *operand, int type, KilnTensor *tensor)
{
    const Py_buffer *buffer = &operand->buffer;
    if (type < 0 || buffer->ndim > KILN_MAX_TENSOR_RANK)
        return false;
    int64_t element = kiln_data_type_info(type)->bytes, alignment = type >= KILN_TYPE_C64 ? element / 2 : element;
    int64_t stray_bits = (int64_t)(uintptr_t)buffer->buf & (alignment - 1);
    for (int axis = 0; axis < buffer->ndim; axis++) {
        operand->shape[axis] = buffer->shape[axis];
        if (buffer->strides) {
            operand->strides[axis] = buffer->strides[axis] >> __builtin_ctzll((unsigned long long)element);
            stray_bits |= buffer->strides[axis] & (element - 1);
        }
    }
    *tensor = (KilnTensor){
        buffer->buf, operand->shape, buffer->strides ? operand->strides : NULL, buffer->ndim, type, KILN_DEVICE_CPU, 0};
    return !stray_bits;
}

static Outcome borrow_buffer(Operand *operand, PyObject *object, int wanted, int access, KilnTensor *tensor)
{
    bool is_ndarray = PyObject_TypeCheck(object, (PyTypeObject *)imports.ndarray);
    if (!PyObject_CheckBuffer(object) ||
        PyObject_GetBuffer(object, &operand->buffer, PyBUF_STRIDES | access | (is_ndarray ? 0 : PyBUF_FORMAT)) < 0)
        return DECLINED;
    int type = is_ndarray ? type_of_ndarray(object, wanted) : type_of_format(&operand->buffer);
    /* NumPy's scalars are buffers too, but convert as Python's numbers do. */
    bool is_other_scalar = !is_ndarray && type != wanted && (operand->buffer.ndim == 0 || !PySequence_Check(object));
    if (is_other_scalar || !describe_buffer(operand, type, tensor)) {
        PyBuffer_Release(&operand->buffer);
        return DECLINED;
    }
    operand->owner = Py_NewRef(object);
    return BORROWED;
}

/* Clears the exception, and gives it or None. */
static PyObject *take_exception(void)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value ? value : Py_NewRef(Py_None);
}

bool borrow_argument(Operand *operand, PyObject *object, const KilnTensorInfo *info, bool must_outlive_call,
                     KilnTensor *tensor)
{
    if (!must_outlive_call && borrow_number(operand, object, info->type, tensor) == BORROWED)
        return true;
    if (borrow_buffer(operand, object, info->type, PyBUF_SIMPLE, tensor) == BORROWED)
        return true;
    PyErr_Clear();
    bool is_from_numpy = PyObject_TypeCheck(object, (PyTypeObject *)imports.ndarray) ||
                         PyObject_TypeCheck(object, (PyTypeObject *)imports.numpy_scalar);
    operand->owner = is_from_numpy ? NULL : borrow_dlpack(object, info->type, false, tensor);
    if (operand->owner)
        return true;

    PyObject *array = PyObject_CallFunction(imports.adapt, "OyyiN", object, info->name, info->source_name, info->type,
                                            take_exception());
    if (!array)
        return false;
    Outcome outcome = borrow_buffer(operand, array, info->type, PyBUF_SIMPLE, tensor);
    Py_DECREF(array);
    return outcome == BORROWED ||
           raise_status(KILN_BAD_ARGUMENT, "%s must have at most %d axes", info->name, KILN_MAX_TENSOR_RANK);
}

/* JAX's arrays are read-only, but say so only through their buffers, so an object that has one must give that. */
bool borrow_destination(Operand *operand, PyObject *object, const KilnTensorInfo *info, KilnTensor *tensor)
{
    if (PyObject_CheckBuffer(object))
        borrow_buffer(operand, object, info->type, PyBUF_WRITABLE, tensor);
    else
        operand->owner = borrow_dlpack(object, info->type, true, tensor);
    if (operand->owner)
        return true;
    PyErr_Clear();
    return raise_status(KILN_BAD_ARGUMENT, "the array for %s must be a writable, aligned array of %s", info->name,
                        kiln_data_type_name(info->type));
}

void release_operand(Operand *operand)
{
    if (operand->buffer.obj)
        PyBuffer_Release(&operand->buffer);
    Py_XDECREF(operand->owner);
}
