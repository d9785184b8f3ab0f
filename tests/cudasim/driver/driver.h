/* What the parts of the driver share. One lock is held through each call, and work runs only within calls that wait. */
#ifndef CUDASIM_DRIVER_DRIVER_H
#define CUDASIM_DRIVER_DRIVER_H

#include "driver/api.h"
#include "machine/launch.h"

#include <pthread.h>

#define TRY(expression)                  \
    do {                                 \
        CUresult failure = (expression); \
        if (failure)                     \
            return failure;              \
    } while (0)

/* call.c */
extern CudasimCounts counts;
typedef enum Need { NEEDS_NOTHING, NEEDS_DRIVER, NEEDS_CONTEXT } Need;
CUresult begin_call(const char *function, Need need);
void end_call(const CUresult *admission);
/* Takes the lock until the function returns, and sets `admission` to why the call must fail, if it must. */
#define ADMIT(need) __attribute__((cleanup(end_call))) const CUresult admission = begin_call(__func__, need)
#define ENTER(need) \
    ADMIT(need);    \
    TRY(admission)
/* Says what is wrong with the current call. */
PRINTF(2) CUresult refuse_call(CUresult result, const char *format, ...);
/* Without a geometry it is a matrix product. */
void log_launch(const char *name, const Geometry *geometry, const Cost *cost, bool is_replayed);

/* Whatever a handle points to starts with this. It is never freed, so that a stale handle is always recognised. */
typedef struct Object {
    const struct ObjectKind *kind;
    Context *context;
    struct Object *older;
    bool is_live;
} Object;

typedef struct ObjectKind {
    const char *name;
    size_t size;
    void (*release)(Object *object); /* Or NULL. */
    bool is_counted;
} ObjectKind;

/* context.c */
struct Context {
    Object object;
    int device;
    uint64_t id, retain_count;
    CUresult fault;         /* Once a kernel has failed, so does all else. */
    LIST(Stream *) streams; /* The legacy stream first. */
};
Context *current_context(void); /* Or NULL. */
void *create_object(const ObjectKind *kind, Context *context);
CUresult check_object(const void *handle, const ObjectKind *kind);
CUresult check_own_object(const void *handle, const ObjectKind *kind); /* It must be of the current context. */
CUresult destroy_object(void *handle, const ObjectKind *kind);
void finish_all_contexts(void);

/* device.c */
CUresult check_device(int device);
uint32_t most_shared_bytes(void); /* For a block of a kernel that has asked for them. */

/* Something for a stream to do. Its maker puts it first in a larger struct, which graphs and streams then share. */
typedef struct Work {
    CUresult (*run)(struct Work *work, Context *context, bool is_replayed);
    void (*release)(struct Work *work); /* Or NULL. */
    bool is_launch;
    size_t references;
} Work;

typedef struct Queued {
    Work *work;
    uint64_t serial;
    bool is_replayed;
} Queued;

struct Stream {
    Object object;
    bool is_blocking, is_per_thread;
    pthread_t thread;
    LIST(Queued) queue;
    size_t done;
    Graph *capture;
};

struct Graph {
    Object object;
    LIST(Work *) nodes;
    /* While it is being captured: */
    Stream *origin;
    pthread_t thread;
    int mode;
    bool is_invalidated;
};

/* stream.c */
void add_legacy_stream(Context *context);
/* Checks a stream's handle, and replaces one that stands for a default stream. */
CUresult identify_stream(Stream **stream);
CUresult find_stream(Stream **stream);                          /* The same, for a stream that is about to be used. */
CUresult submit(Stream *stream, Work *work);                    /* Takes the work, even if it fails. */
uint64_t enqueue(Stream *stream, Work *work, bool is_replayed); /* Never captures. Returns the work's serial number. */
void drop_work(Work *work);
bool is_pending(const Stream *stream, uint64_t serial);
void run_until(Stream *stream, uint64_t serial);
void finish_context(Context *context);
CUresult wait_for_stream(Stream *stream, uint64_t serial);
CUresult wait_for_context(Context *context);

/* graph.c */
CUresult spoil_capture(Graph *capture, CUresult result);
Graph *capture_behind(const Stream *stream); /* For the legacy stream, a capture that it would wait for; or NULL. */
/* Each fails, and spoils the capture, if the call is not allowed while one is under way. */
CUresult check_not_captured(Stream *stream);
CUresult check_unsafe_call(void);

/* allocation.c */
void free_allocations_of(const Context *context);
/* When work is submitted, its memory may still await its turn to be allocated. When it runs, it may not. */
CUresult check_range(DeviceAddress address, uint64_t bytes);
CUresult reach_range(DeviceAddress address, uint64_t bytes, uint8_t **found);

#endif
