/* DLPack tensors with any strides: slicing and transposing them in constant time, and calling functions on them.
 * Functions that can fail return a KilnStatus, and write their message through `options`, which may be NULL. */
#ifndef KILN_VIEWS_H
#define KILN_VIEWS_H

#include <dlpack/dlpack.h>

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A tensor with room for its own shape and strides. It points into itself, so copy it with kiln_view_of. It never
 * owns the elements. */
typedef struct KilnView {
    DLTensor tensor;
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} KilnView;

int kiln_view_of(KilnView *view, const DLTensor *tensor, const KilnCallOptions *options);
/* Keeps `count` indices of an axis: start, start + step, and so on. The step may be negative. */
int kiln_view_slice(KilnView *view, int axis, int64_t start, int64_t count, int64_t step,
                    const KilnCallOptions *options);
/* Axis a becomes what was axis `order[a]`. */
int kiln_view_transpose(KilnView *view, const int *order, const KilnCallOptions *options);

/* A 4-bit integer takes a byte, so it appears as the 8-bit type. No lanes for a number that is no KilnDataType. */
DLDataType kiln_dlpack_type(int type);

typedef enum KilnResultForm {
    KILN_DENSE_RESULTS, /* Row-major, each in memory of its own. */
    KILN_VIEW_RESULTS   /* Left where they lie, where the library can. */
} KilnResultForm;

/* Calls a function on one tensor for each argument, and allocates one for each result, of its actual shape. The
 * caller ends each with its deleter, in any order, even after closing the library. A view of an argument, or of a
 * workspace that the options supply, lasts only as long as that memory. After a failure every result is NULL.
 * A CUDA function takes tensors on the host or the device, and gives dense ones on the host. */
int kiln_invoke_dlpack(const KilnFunctionInfo *function, const DLTensor *arguments, DLManagedTensor **results,
                       KilnResultForm form, const KilnCallOptions *options);

#ifdef __cplusplus
}
#endif

#endif
