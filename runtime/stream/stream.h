/* Calls a compiled function once for each batch of rows in .npy, .npz and TFRecord files:
 *
 *     KilnStreamPlan plan = {
 *         .struct_size = sizeof plan,
 *         .files = (const char *[]){"part0.tfrecord", "part1.tfrecord", NULL},
 *         .batch = 1000,
 *         .feeds = (KilnFeed[]){{"arg1", "pixels"}, {"arg2", "label"}, {NULL}},
 *         .carries = (KilnCarry[]){{"out0", "arg0"}, {NULL}},
 *         .inputs = (KilnInput[]){{"arg0", weights}, {NULL}},
 *     };
 *     KilnStream *stream;
 *     int status = kiln_stream_open(function, &plan, &stream, &options);
 *     if (status == KILN_OK)
 *         status = kiln_stream_run(stream);
 *     if (status == KILN_OK)
 *         status = kiln_stream_result(stream, 0, &trained);
 *     ...
 *     kiln_stream_close(stream);
 *
 * Functions that can fail return a KilnStatus or a KilnStreamStatus, and give the reason in the message buffer of the
 * options. A stream belongs to one thread at a time, except for kiln_stream_stop. */
#ifndef KILN_STREAM_H
#define KILN_STREAM_H

#include <stdbool.h>

#include "runtime/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum KilnStreamStatus {
    KILN_STREAM_ENDED = 64,  /* There are no more batches. */
    KILN_STREAM_STOPPED,     /* By kiln_stream_stop. */
    KILN_STREAM_BAD_DATA,    /* A file is damaged, or does not suit the function. */
    KILN_STREAM_SHORT_BATCH, /* Rows are left over that the function cannot take. See `drop_remainder`. */
    KILN_STREAM_FILE_FAILED  /* The system could not open, read or write a file. */
} KilnStreamStatus;

/* Arguments and results are called "arg0" and "out0", or by their names in the graph. */

/* Gives an argument the next rows of a column, along its first axis. */
typedef struct KilnFeed {
    const char *argument;
    const char *column; /* The stem of an .npy file, a key of an .npz file, or a feature of a TFRecord file. */
} KilnFeed;

/* Passes a result to the next step, in place where the graph donates that argument to it. */
typedef struct KilnCarry {
    const char *result, *argument;
} KilnCarry;

/* The value of an argument that is not fed, or the first value of a carried one. The stream copies it. */
typedef struct KilnInput {
    const char *argument;
    KilnTensor value; /* In host memory, with any strides. */
} KilnInput;

enum { KILN_NO_PREFETCH = -1 };

/* Each list ends with a NULL name, and only `files` and `feeds` are required. From `epochs` on, zero is the default. */
typedef struct KilnStreamPlan {
    size_t struct_size;
    const char *const *files; /* Shards in order. Array files with different columns lie side by side. */
    int64_t batch;            /* Rows in a step. */
    const KilnFeed *feeds;
    const KilnCarry *carries;
    const KilnInput *inputs;

    int64_t epochs;   /* Passes over the files; one by default. Each ends with its own short batch. */
    int64_t prefetch; /* How many batches, or groups of small ones, a thread reads ahead; or KILN_NO_PREFETCH. */
    const char *temporary_folder; /* For stacked results of over a megabyte. The default is TMPDIR, or /tmp. */
    bool drop_remainder;          /* Leaves out a short last batch. */
    bool latest_only;             /* Stacks nothing, for callers that look at each step with kiln_stream_latest. */
} KilnStreamPlan;

/* Later releases may add fields at the end. */
typedef struct KilnStreamProgress {
    int64_t steps, rows, dropped_rows;        /* Over all epochs so far. */
    double share;                             /* Of the whole, from 0 to 1; or -1 where a pipe hides the length. */
    double seconds;                           /* From opening the stream to the end of the latest step. */
    double reading_seconds, decoding_seconds; /* What the input took, on whichever thread. */
    double waiting_seconds, calling_seconds;  /* What the caller's thread spent on waiting for it, and on the steps. */
} KilnStreamProgress;

typedef struct KilnStreamResult {
    KilnTensor value; /* Dense, in host memory. */
    /* NULL, unless the result is stacked and its shape changed between steps. Then `value` is padded with zeros to the
     * largest, and here are the true shapes: `value.rank - 1` sizes for each step. */
    const int64_t *step_shapes;
} KilnStreamResult;

typedef struct KilnStream KilnStream;

/* Checks the plan against the function and the files' headers, and starts to read. Every step is called with `options`,
 * which may be NULL; what they point to must outlive the stream, as must the function's library. The plan need not.
 * Their trace sink also hears of reading, decoding, waiting and calls. A failure leaves `*stream` NULL. */
int kiln_stream_open(const KilnFunctionInfo *function, const KilnStreamPlan *plan, KilnStream **stream,
                     const KilnCallOptions *options);
/* NULL is ignored. */
void kiln_stream_close(KilnStream *stream);

/* Calls the function on the next batch. Once it has returned anything but KILN_OK, it always returns that. The batches
 * before a damaged record run first, and their results stay valid. A failed call leaves them unspecified. */
int kiln_stream_step(KilnStream *stream);
/* Takes all remaining steps. Returns KILN_OK at the end of the data. */
int kiln_stream_run(KilnStream *stream);
/* Lets the step under way finish, and ends any wait for input. Safe on any thread and in a signal handler. */
void kiln_stream_stop(KilnStream *stream);

/* What these three give lives until the next step. `result` is an index, as from kiln_find_result. */
const KilnStreamProgress *kiln_stream_progress(const KilnStream *stream);
/* What the latest step returned. Before the first, only carried results have a value. */
int kiln_stream_latest(KilnStream *stream, int result, KilnTensor *value);
/* A carried result's latest value, or any other result of all steps so far, stacked along a new first axis. */
int kiln_stream_result(KilnStream *stream, int result, KilnStreamResult *output);

/* False for an .npy file whose stem no feed names. `file` is an index in the plan's files. */
bool kiln_stream_reads_file(const KilnStream *stream, int file);

#ifdef __cplusplus
}
#endif

#endif
