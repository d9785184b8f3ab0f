/* What happens around each call: the lock, the counts, the log, and failures on demand. */
#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CudasimCounts counts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *current_function;
static pid_t initialised_by;
static char failing_function[64];
static uint64_t calls_until_failure;

static CUresult injected_failure(const char *function)
{
    bool is_counted = calls_until_failure && (!*failing_function || !strcmp(failing_function, function));
    if (!(is_counted && !--calls_until_failure) && counts.calls != settings.failing_call)
        return CUDA_SUCCESS;
    return strstr(function, "Alloc") || strstr(function, "Create") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

CUresult begin_call(const char *function, Need need)
{
    pthread_mutex_lock(&lock);
    current_function = function;
    counts.calls++;
    if (!strcmp(function, "cuInit"))
        read_settings();
    TRY(injected_failure(function));
    if (need >= NEEDS_DRIVER && !initialised_by)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (need < NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    const Context *context = current_context();
    if (!context)
        return refuse_call(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
    return context->object.is_live ? context->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void end_call(const CUresult *admission)
{
    (void)admission;
    pthread_mutex_unlock(&lock);
}

CUresult refuse_call(CUresult result, const char *format, ...)
{
    char text[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return complain(result, "%s: %s", current_function, text);
}

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!settings.devices)
        return CUDA_ERROR_NO_DEVICE;
    if (!reserve_address_space())
        return refuse_call(CUDA_ERROR_OUT_OF_MEMORY, "cannot reserve the device's addresses");
    initialised_by = getpid();
    return CUDA_SUCCESS;
}

void cudasim_counts(CudasimCounts *copy)
{
    pthread_mutex_lock(&lock);
    *copy = counts;
    copy->live_bytes = bytes_in_use();
    pthread_mutex_unlock(&lock);
}

void cudasim_fail_call(const char *function, uint64_t nth)
{
    pthread_mutex_lock(&lock);
    snprintf(failing_function, sizeof failing_function, "%s", function ? function : "");
    calls_until_failure = nth;
    pthread_mutex_unlock(&lock);
}

/* Each line is one write to a file opened for appending, so that processes can share a log. */
void log_launch(const char *name, const Geometry *geometry, const Cost *cost, bool is_replayed)
{
    if (!settings.log)
        return;
    char details[256] = "";
    if (geometry)
        snprintf(details, sizeof details,
                 " grid=%u,%u,%u block=%u,%u,%u instructions=%" PRIu64 " longest_warp=%" PRIu64 " bytes=%" PRIu64
                 " sectors=%" PRIu64,
                 geometry->grid[0], geometry->grid[1], geometry->grid[2], geometry->block[0], geometry->block[1],
                 geometry->block[2], cost->warp_instructions, cost->longest_warp, cost->bytes, cost->sectors);
    int file = open(settings.log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || dprintf(file, "%s%s replayed=%d\n", name, details, is_replayed) < 0) {
        /* Going on would pass a test of how few launches there are. */
        complain(CUDA_ERROR_UNKNOWN, "cannot write to %s: %s", settings.log, strerror(errno));
        _Exit(EXIT_FAILURE);
    }
    close(file);
}

/* Work that nobody waited for still runs, so that it is logged and its faults are seen. */
__attribute__((destructor)) static void shut_down(void)
{
    if (initialised_by != getpid() || pthread_mutex_trylock(&lock) != 0)
        return;
    finish_all_contexts();
    if (settings.summarises)
        complain(CUDA_SUCCESS,
                 "launches=%" PRIu64 " graph_launches=%" PRIu64 " synchronisations=%" PRIu64 " allocations=%" PRIu64
                 " calls=%" PRIu64 " live_objects=%" PRIu64,
                 counts.launches, counts.graph_launches, counts.synchronisations, counts.allocations, counts.calls,
                 counts.live_objects);
    pthread_mutex_unlock(&lock);
}
