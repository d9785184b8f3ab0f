/* The functions of the CUDA driver and of cuBLAS that the stand-in has. */
#ifndef CUDASIM_DRIVER_API_H
#define CUDASIM_DRIVER_API_H

#include "support.h"

#pragma GCC visibility push(default)

#include "cudasim.h"

typedef unsigned long long DeviceAddress;
typedef struct Context Context;
typedef struct LoadedModule LoadedModule;
typedef struct Function Function;
typedef struct Stream Stream;
typedef struct Event Event;
typedef struct Graph Graph;
typedef struct Blas Blas;

enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2 };
enum { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED };
enum { JIT_ERROR_LOG = 5, JIT_ERROR_LOG_SIZE = 6, FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8 };

typedef enum BlasStatus {
    BLAS_SUCCESS = 0,
    BLAS_NOT_INITIALIZED = 1,
    BLAS_ALLOC_FAILED = 3,
    BLAS_INVALID_VALUE = 7,
    BLAS_EXECUTION_FAILED = 13
} BlasStatus;

CUresult cuInit(unsigned flags);
CUresult cuDriverGetVersion(int *version);
CUresult cuGetErrorName(CUresult result, const char **name);
CUresult cuGetErrorString(CUresult result, const char **text);
CUresult cuDeviceGetCount(int *count);
CUresult cuDeviceGet(int *device, int ordinal);
CUresult cuDeviceGetName(char *name, int size, int device);
CUresult cuDeviceGetAttribute(int *value, int attribute, int device);

CUresult cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active);
CUresult cuDevicePrimaryCtxRetain(Context **context, int device);
CUresult cuDevicePrimaryCtxRelease_v2(int device);
CUresult cuCtxCreate_v2(Context **context, unsigned flags, int device);
CUresult cuCtxDestroy_v2(Context *context);
CUresult cuCtxGetCurrent(Context **context);
CUresult cuCtxSetCurrent(Context *context);
CUresult cuCtxPushCurrent_v2(Context *context);
CUresult cuCtxPopCurrent_v2(Context **context);
CUresult cuCtxGetDevice(int *device);
CUresult cuCtxGetId(Context *context, unsigned long long *id);
CUresult cuCtxSynchronize(void);

CUresult cuModuleLoadData(LoadedModule **module, const void *image);
CUresult cuModuleLoadDataEx(LoadedModule **module, const void *image, unsigned count, const int *options,
                            void **values);
CUresult cuModuleGetFunction(Function **function, LoadedModule *module, const char *name);
CUresult cuModuleUnload(LoadedModule *module);
CUresult cuFuncSetAttribute(Function *function, int attribute, int value);
CUresult cuLaunchKernel(Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream *stream, void **parameters,
                        void **extra);

CUresult cuMemAlloc_v2(DeviceAddress *address, size_t bytes);
CUresult cuMemFree_v2(DeviceAddress address);
CUresult cuMemAllocAsync(DeviceAddress *address, size_t bytes, Stream *stream);
CUresult cuMemFreeAsync(DeviceAddress address, Stream *stream);
CUresult cuPointerGetAttribute(void *value, int attribute, DeviceAddress address);
CUresult cuMemcpyHtoD_v2(DeviceAddress to, const void *from, size_t bytes);
CUresult cuMemcpyDtoH_v2(void *to, DeviceAddress from, size_t bytes);
CUresult cuMemcpyHtoDAsync_v2(DeviceAddress to, const void *from, size_t bytes, Stream *stream);
CUresult cuMemcpyDtoHAsync_v2(void *to, DeviceAddress from, size_t bytes, Stream *stream);
CUresult cuMemcpyDtoDAsync_v2(DeviceAddress to, DeviceAddress from, size_t bytes, Stream *stream);
CUresult cuMemsetD8Async(DeviceAddress to, unsigned char value, size_t count, Stream *stream);
CUresult cuMemsetD32Async(DeviceAddress to, unsigned value, size_t count, Stream *stream);
CUresult cuMemsetD2D8Async(DeviceAddress to, size_t pitch, unsigned char value, size_t width, size_t height,
                           Stream *stream);

CUresult cuStreamCreate(Stream **stream, unsigned flags);
CUresult cuStreamDestroy_v2(Stream *stream);
CUresult cuStreamSynchronize(Stream *stream);
CUresult cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags);
CUresult cuEventCreate(Event **event, unsigned flags);
CUresult cuEventRecord(Event *event, Stream *stream);
CUresult cuEventQuery(Event *event);
CUresult cuEventSynchronize(Event *event);
CUresult cuEventElapsedTime(float *milliseconds, Event *start, Event *end);
CUresult cuEventDestroy_v2(Event *event);

CUresult cuStreamIsCapturing(Stream *stream, int *status);
CUresult cuStreamBeginCapture_v2(Stream *stream, int mode);
CUresult cuStreamEndCapture(Stream *stream, Graph **graph);
CUresult cuThreadExchangeStreamCaptureMode(int *mode);
CUresult cuGraphInstantiateWithFlags(Graph **executable, Graph *graph, unsigned long long flags);
CUresult cuGraphLaunch(Graph *executable, Stream *stream);
CUresult cuGraphDestroy(Graph *graph);
CUresult cuGraphExecDestroy(Graph *executable);

BlasStatus cublasCreate_v2(Blas **blas);
BlasStatus cublasDestroy_v2(Blas *blas);
BlasStatus cublasSetStream_v2(Blas *blas, Stream *stream);
BlasStatus cublasSetWorkspace_v2(Blas *blas, void *workspace, size_t bytes);
#define GEMM_PARAMETERS(Real)                                                                                  \
    Blas *blas, int a_is_transposed, int b_is_transposed, int rows, int columns, int depth, const Real *alpha, \
        const Real *a, int a_leading, long long a_stride, const Real *b, int b_leading, long long b_stride,    \
        const Real *beta, Real *c, int c_leading, long long c_stride, int batches
BlasStatus cublasSgemmStridedBatched(GEMM_PARAMETERS(float));
BlasStatus cublasDgemmStridedBatched(GEMM_PARAMETERS(double));

#pragma GCC visibility pop

#endif
