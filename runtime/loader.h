/* Loads any compiled library by path, describes it and calls it. Needs only libc.
 *
 * Functions that can fail return a KilnStatus. They take their thread count and message buffer from `options`, which
 * may be NULL. All may be called from several threads at once. */
#ifndef KILN_LOADER_H
#define KILN_LOADER_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KilnLibrary KilnLibrary;

/* A path without a slash names a file in the current folder. Opening a library runs its code: trust it as such.
 * It is the file that is at the path now, even while an older one from that path is still open. */
int kiln_library_open(const char *path, KilnLibrary **library, const KilnCallOptions *options);
/* Ends the library's threads and frees its workspaces. No call may be under way. NULL is ignored. */
void kiln_library_close(KilnLibrary *library);

/* Descriptions live until the library is closed. */
const KilnLibraryInfo *kiln_library_info(const KilnLibrary *library);
/* A NULL name gives the first function, and an unknown one NULL. */
const KilnFunctionInfo *kiln_library_function(const KilnLibrary *library, const char *name);

/* The index of the argument or result with that name, "arg0" or the graph's own; else -1. */
int kiln_find_argument(const KilnFunctionInfo *function, const char *name);
int kiln_find_result(const KilnFunctionInfo *function, const char *name);

/* Checks one tensor for each argument, and the graph's assertions, and fills the function's `size_count` sizes. */
int kiln_solve_sizes(const KilnFunctionInfo *function, const KilnTensor *arguments, int64_t *sizes,
                     const KilnCallOptions *options);
/* A result's shape and bytes, at their bounds where the data decide them. Either pointer may be NULL. */
int kiln_result_shape(const KilnFunctionInfo *function, const int64_t *sizes, int result, int64_t *shape, size_t *bytes,
                      const KilnCallOptions *options);
/* For a call with the same options. */
int kiln_workspace_bytes(const KilnFunctionInfo *function, const int64_t *sizes, size_t *bytes,
                         const KilnCallOptions *options);

/* Checks everything and calls the function. A strided argument that the library cannot read where it lies is packed
 * into a temporary first. Each slot receives its result's actual shape. */
int kiln_invoke(const KilnFunctionInfo *function, const KilnTensor *arguments, KilnResultSlot *results,
                const KilnCallOptions *options);

/* As in "f32"; "?" and 0 for a number that is no KilnDataType. */
const char *kiln_data_type_name(int type);
size_t kiln_data_type_bytes(int type);

#ifdef __cplusplus
}
#endif

#endif
