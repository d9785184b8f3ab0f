/* Any bytes, as a data file or as the contents of one intact record, give batches or an error with a message. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/stream/records.h"
#include "tests/fuzz/target.h"

enum { BATCH = 2, WIDTH = 3, COLUMNS = 3 };

static int solve(const KilnFunctionInfo *self, const KilnTensor *arguments, int64_t *sizes,
                 const KilnCallOptions *options)
{
    (void)self, (void)options;
    sizes[0] = arguments[0].shape[0];
    return KILN_OK;
}

/* Reads every byte of the batch, for the sanitiser to see. */
static int call(const KilnFunctionInfo *self, const KilnTensor *arguments, KilnResultSlot *results,
                const KilnCallOptions *options)
{
    (void)results, (void)options;
    for (const KilnTensor *argument = arguments; argument < arguments + self->argument_count; argument++)
        for (int64_t i = 0; i < argument->shape[0] * WIDTH * kiln_dtype_of(argument->type).bytes; i++)
            (void)((const volatile char *)argument->data)[i];
    return KILN_OK;
}

static void stream_file(const struct iovec *parts, int count, int fed_columns)
{
    static const KilnAxisInfo axes[] = {{-1, "n", 0}, {WIDTH, "3", 0}};
    static const KilnTensorInfo tensors[COLUMNS] = {
        {sizeof(KilnTensorInfo), "arg0", .axes = axes, .rank = 2, .type = KILN_TYPE_F32},
        {sizeof(KilnTensorInfo), "arg1", .axes = axes, .rank = 2, .type = KILN_TYPE_I32},
        {sizeof(KilnTensorInfo), "arg2", .axes = axes, .rank = 2, .type = KILN_TYPE_U8},
    };
    const KilnFunctionInfo function = {
        .struct_size = sizeof function,
        .name = "main",
        .size_count = 1,
        .argument_count = fed_columns,
        .arguments = (const KilnTensorInfo *[]){&tensors[0], &tensors[1], &tensors[2]},
        .solve = solve,
        .call = call,
    };
    KilnFeed feeds[COLUMNS + 1] = {{"arg0", "table"}, {"arg1", "i"}, {"arg2", "s"}};
    feeds[fed_columns].argument = NULL;

    int file = memfd_create("data", 0);
    ssize_t written = writev(file, parts, count);
    assert(written >= 0);
    char path[64], message[256] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    KilnStreamPlan plan = {sizeof plan, (const char *[]){path, NULL}, BATCH, feeds, .prefetch = KILN_NO_PREFETCH};
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    KilnStream *stream;
    int status = kiln_stream_open(&function, &plan, &stream, &options);
    if (status == KILN_OK)
        status = kiln_stream_run(stream);
    assert(status == KILN_OK || (status == KILN_STREAM_BAD_DATA && message[0]));
    kiln_stream_close(stream);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct iovec contents = {(void *)bytes, size};
    stream_file(&contents, 1, 1);

    uint64_t length = size;
    uint32_t checksums[] = {kiln_record_checksum((const uint8_t *)&length, sizeof length),
                            kiln_record_checksum(bytes, size)};
    const struct iovec record[] = {
        {&length, sizeof length}, {&checksums[0], sizeof *checksums}, contents, {&checksums[1], sizeof *checksums}};
    stream_file(record, 4, COLUMNS);
    return 0;
}
