/* The binary interface of libraries that kiln compiles. Every generated header carries a copy of this text.
 *
 * Within one KILN_ABI_VERSION, enumerations only gain values and structures that start with `struct_size` only gain
 * fields at their end. Nothing else changes. */
#ifndef KILN_ABI_H
#define KILN_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_ABI_VERSION 1
#define KILN_MAX_TENSOR_RANK 32
#define KILN_WORKSPACE_ALIGNMENT 64

/* Functions return these as an int. */
typedef enum KilnStatus {
    KILN_OK,
    KILN_BAD_ARGUMENT,
    KILN_BAD_SIZES,
    KILN_BAD_WORKSPACE,
    KILN_NO_MEMORY,
    KILN_UNSUPPORTED_CPU,
    KILN_CALL_FAILED,
    KILN_BAD_LIBRARY,
    KILN_NO_DEVICE,
    KILN_DEVICE_FAILED
} KilnStatus;

/* The general meaning of a status. A call's message buffer receives the particulars. */
static inline const char *kiln_status_text(int status)
{
    static const char *const texts[] = {
        "success",
        "an argument, result or option is not what the function takes",
        "the sizes disagree, are out of range or fail one of the graph's assertions",
        "the workspace is too small or misaligned",
        "out of memory",
        "this processor lacks instructions that the library was compiled for",
        "a custom call or library routine failed",
        "not a library that this runtime can load",
        "no usable device or driver",
        "the device reported an error",
    };
    return status >= KILN_OK && status <= KILN_DEVICE_FAILED ? texts[status] : "unknown status";
}

/* Stored as numpy and ml_dtypes store them: a bool or a 4-bit integer takes a byte. */
typedef enum KilnDataType {
    KILN_TYPE_BOOL,
    KILN_TYPE_I4,
    KILN_TYPE_I8,
    KILN_TYPE_I16,
    KILN_TYPE_I32,
    KILN_TYPE_I64,
    KILN_TYPE_U4,
    KILN_TYPE_U8,
    KILN_TYPE_U16,
    KILN_TYPE_U32,
    KILN_TYPE_U64,
    KILN_TYPE_F8E4M3FN,
    KILN_TYPE_F8E5M2,
    KILN_TYPE_F16,
    KILN_TYPE_BF16,
    KILN_TYPE_F32,
    KILN_TYPE_F64,
    KILN_TYPE_C64,
    KILN_TYPE_C128
} KilnDataType;

typedef enum KilnDevice { KILN_DEVICE_CPU, KILN_DEVICE_CUDA } KilnDevice;

/* Does items [begin, end) as worker number `worker`. */
typedef void (*KilnRangeTask)(void *closure, int64_t begin, int64_t end, int64_t worker);

/* Covers [0, count) with calls of `task` on disjoint ranges, and returns when all have finished. Each `worker` is
 * below the options' `thread_count`, and no two tasks with the same one run at once. */
typedef void (*KilnParallelFor)(void *context, KilnRangeTask task, void *closure, int64_t count);

/* Time that a call spent in one kernel, or in another step that is worth naming. */
typedef struct KilnTraceEvent {
    size_t struct_size;
    const char *name;     /* As in "dot at model.py:12". Both texts live until the library is closed. */
    const char *category; /* As in "kernel". */
    int64_t begin;        /* In nanoseconds of CLOCK_MONOTONIC. */
    int64_t duration;
    int64_t count;  /* Above 1, the duration sums this many runs. Sums lie end to end, and nest as their runs did. */
    int32_t device; /* A KilnDevice. */
    int32_t worker; /* 0 for the thread that reports it, else the worker that ran it on that thread's behalf. */
    int32_t kernel; /* Its number, as `kiln inspect` shows it; else 0. */
    int32_t depth;  /* Above 0, it is part of the last event of one depth less, which is reported first. */
} KilnTraceEvent;

typedef struct KilnTraceSink {
    size_t struct_size;
    /* May be called from several threads at once, until the call returns. */
    void (*record)(void *context, const KilnTraceEvent *event);
    void *context;
} KilnTraceSink;

/* Zero is the default of every field but the first: start from `{sizeof(KilnCallOptions)}`. */
typedef struct KilnCallOptions {
    size_t struct_size;
    /* Aligned to KILN_WORKSPACE_ALIGNMENT, and on the library's device. Without one, the library keeps its own. */
    void *workspace;
    size_t workspace_bytes;
    int64_t thread_count;         /* 0 is KILN_NUM_THREADS, or else the cores that the process may use. */
    KilnParallelFor parallel_for; /* Replaces the library's threads. It needs a `thread_count`. */
    void *parallel_context;
    char *message; /* Receives the reason for a failure, cut to `message_size` bytes with the NUL. */
    size_t message_size;
    void *stream;               /* The CUstream of a CUDA library. CPU libraries ignore it. */
    const KilnTraceSink *trace; /* Where set, told where the time goes. */
} KilnCallOptions;

/* An argument of the descriptor entry. */
typedef struct KilnTensor {
    const void *data; /* The element whose indices are all 0. */
    const int64_t *shape;
    const int64_t *strides; /* In elements, of any sign. NULL is dense and row-major. */
    int32_t rank;
    int32_t type;   /* A KilnDataType. */
    int32_t device; /* A KilnDevice. */
    int32_t device_id;
} KilnTensor;

/* Where the descriptor entry puts a result. It writes `data` and what `shape` and `strides` point to. */
typedef struct KilnResultSlot {
    void *buffer; /* Room for the dense result at its bounds. May be NULL for a view that needs none. */
    size_t buffer_bytes;
    int64_t *shape;   /* NULL, or receives the actual shape. */
    int64_t *strides; /* NULL asks for a dense result in `buffer`. With `shape` and `strides`, a view will do. */
    const void *data; /* Receives the address of the first element. */
    int32_t device;   /* Of `buffer`. */
    int32_t device_id;
} KilnResultSlot;

typedef struct KilnAxisInfo {
    int64_t size;     /* -1 where it depends on the size parameters. */
    const char *text; /* As in "64" or "2*n + 1". */
    int64_t bounded;  /* 1 where the data decide the size, and this is only its bound. */
} KilnAxisInfo;

/* Where a result lies when the caller accepts a view. */
typedef enum KilnViewKind {
    KILN_VIEW_NONE,        /* In its own buffer. */
    KILN_VIEW_OF_ARGUMENT, /* Within argument `view_base`. */
    KILN_VIEW_OF_RESULT,   /* Within the buffer of result `view_base`. */
    KILN_VIEW_OF_WORKSPACE /* Within the workspace if the caller passes one, and else in its own buffer. */
} KilnViewKind;

typedef struct KilnTensorInfo {
    size_t struct_size;
    const char *name;        /* "arg0" or "out0". */
    const char *source_name; /* From the graph, or NULL. */
    const KilnAxisInfo *axes;
    int32_t rank;
    int32_t type;    /* A KilnDataType. */
    int32_t strided; /* 1 for an argument that is read where it lies, whatever its strides. */
    int32_t donor;   /* The argument whose memory may be passed for this result too, or -1. */
    int32_t view;    /* A KilnViewKind. */
    int32_t view_base;
} KilnTensorInfo;

/* Lets a program keep arrays on a library's device, and time work there, without linking that device's own interface.
 * Each returns a KilnStatus. It uses the options' stream, and the context that a call on tensors with this `device_id`
 * would use. */
typedef struct KilnDeviceOps {
    size_t struct_size;
    /* Aligned to 256 bytes, and NULL for no bytes. Release it before the library is closed. */
    int (*allocate)(int32_t device_id, size_t bytes, void **memory, const KilnCallOptions *options);
    /* These four wait for the stream. */
    int (*release)(int32_t device_id, void *memory, const KilnCallOptions *options);
    int (*upload)(int32_t device_id, void *memory, const void *host, size_t bytes, const KilnCallOptions *options);
    int (*download)(int32_t device_id, void *host, const void *memory, size_t bytes, const KilnCallOptions *options);
    int (*wait)(int32_t device_id, const KilnCallOptions *options);
    /* Calls `work`, which returns a status, between two events on the stream, and waits for the second. */
    int (*time)(int32_t device_id, int (*work)(void *closure), void *closure, double *seconds,
                const KilnCallOptions *options);
} KilnDeviceOps;

typedef struct KilnFunctionInfo KilnFunctionInfo;

/* One entry point. Its three operations take the description itself first, and options that may be NULL. */
struct KilnFunctionInfo {
    size_t struct_size;
    const char *name; /* As in "main". */
    int32_t size_count, argument_count, result_count;
    int32_t uses_threads;
    const char *const *size_names;
    const KilnTensorInfo *const *arguments;
    const KilnTensorInfo *const *results;
    /* The workspace is `shared + threads * per_thread` bytes. */
    KilnAxisInfo shared_workspace, per_thread_workspace;

    /* Checks the arguments' types and shapes and the graph's assertions, and finds the size parameters. */
    int (*solve)(const KilnFunctionInfo *self, const KilnTensor *arguments, int64_t *sizes,
                 const KilnCallOptions *options);
    /* Gives the shape of result `result` at its bounds, where `shape` is set, and the bytes of workspace for the
     * options' thread count, where `workspace_bytes` is. */
    int (*measure)(const KilnFunctionInfo *self, const int64_t *sizes, int32_t result, int64_t *shape,
                   size_t *workspace_bytes, const KilnCallOptions *options);
    /* The descriptor entry. It refuses an argument in host memory that is neither dense nor `strided`. */
    int (*call)(const KilnFunctionInfo *self, const KilnTensor *arguments, KilnResultSlot *results,
                const KilnCallOptions *options);
    const KilnDeviceOps *device_ops; /* Older libraries end before it: read it with kiln_device_ops. */
};

/* NULL for a function that runs on the CPU. */
static inline const KilnDeviceOps *kiln_device_ops(const KilnFunctionInfo *function)
{
    return function->struct_size > offsetof(KilnFunctionInfo, device_ops) ? function->device_ops : NULL;
}

typedef struct KilnLibraryInfo {
    size_t struct_size;
    const char *name;
    const char *compiler; /* As in "kiln 0.1.0". */
    const char *triple, *cpu;
    int32_t device; /* A KilnDevice. */
    int32_t function_count;
    const KilnFunctionInfo *const *functions;
    const char *cpus; /* All that it has code for, best first and with commas. `cpu` is the one that serves here. */
} KilnLibraryInfo;

/* The type of NAME_describe, which a shared library also exports as KILN_DESCRIBE_SYMBOL. It returns NULL for an ABI
 * version that the library does not speak. */
typedef const KilnLibraryInfo *(*KilnDescribe)(int32_t abi_version);
#define KILN_DESCRIBE_SYMBOL "kiln_describe"

#ifdef __cplusplus
}
#endif

#endif
