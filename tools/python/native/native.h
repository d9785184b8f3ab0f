/* The extension kiln._native: all that lies on the path of a call. Whatever is rare is left to kiln._arrays.
 *
 * It uses Python's stable ABI and none of NumPy's, so one build serves every Python from 3.11 on, and every NumPy.
 * As in Python's own API, a function that fails has set an exception, and returns NULL or false. */
#ifndef KILN_PYTHON_NATIVE_H
#define KILN_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/loader.h"

enum { MESSAGE_ROOM = 1024 };

#define LIBRARY_CAPSULE "kiln.library"

/* Set once, when the module is imported. */
typedef struct Imports {
    PyObject *ndarray, *numpy_scalar;
    PyObject *dtypes, *type_numbers, *adapt, *view, *device_array, *error_of_status; /* From the package. */
    PyObject *dtype_name, *dlpack_name, *dlpack_keywords, *empty_tuple;
} Imports;
extern Imports imports;

/* An entry of a library, with the options of its calls. */
typedef struct Entry {
    PyObject ob_base;
    PyObject *library; /* The capsule that keeps it open. */
    const KilnFunctionInfo *function;
    int64_t thread_count;
    bool gives_views;
} Entry;

/* An array that is borrowed from a Python object for the length of a call. It starts zeroed. */
typedef struct Operand {
    PyObject *owner; /* Keeps the elements alive. NULL for a number, which lies in `scalar`. */
    Py_buffer buffer;
    union {
        float f32;
        double f64;
        int32_t i32;
        int64_t i64;
    } scalar;
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} Operand;

/* module.c */
__attribute__((format(printf, 2, 3))) bool raise_status(int status, const char *format, ...);
PyObject *tuple_of_integers(int count, const int64_t *integers);

/* describe.c */
PyObject *describe_library(const KilnLibraryInfo *library);

/* entry.c */
extern PyType_Spec entry_spec;

/* call.c: takes one object for each argument, and NULL or one array or None for each result. */
PyObject *call_entry(const Entry *entry, PyObject *const *arguments, PyObject *const *destinations);

/* operand.c */
bool borrow_argument(Operand *operand, PyObject *object, const KilnTensorInfo *info, bool must_outlive_call,
                     KilnTensor *tensor);
bool borrow_destination(Operand *operand, PyObject *object, const KilnTensorInfo *info, KilnTensor *tensor);
void release_operand(Operand *operand);

/* dlpack.c: gives the capsule. That is not consumed, so it ends the tensor itself when its last user drops it. */
PyObject *borrow_dlpack(PyObject *object, int wanted_type, bool for_writing, KilnTensor *tensor);

/* destinations.c: `destinations` has a tensor for each result, without data where the caller gave none. */
bool check_destination(const KilnTensorInfo *info, const int64_t *shape, const KilnTensor *destination);
bool check_overlaps(const KilnFunctionInfo *function, const KilnTensor *arguments, const KilnTensor *destinations);

/* device.c */
PyObject *allocate_on_device(PyObject *library, KilnResultSlot *slot);
PyObject *upload_device_memory(PyObject *module, PyObject *arguments);
PyObject *export_device_memory(PyObject *module, PyObject *arguments);
PyObject *download_device_memory(PyObject *module, PyObject *memory);

#endif
