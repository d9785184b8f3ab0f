#include "backends/support/cores.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_ROOM = 4096 };

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* A file that cannot be read is empty. */
static void read_text(const char *folder, const char *name, char *text, size_t room)
{
    char path[2 * TEXT_ROOM];
    snprintf(path, sizeof path, "%s%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, room - 1);
    text[size > 0 ? size : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* Version 2 keeps "quota period" in one file, and version 1 each in its own. No quota reads "max" or -1. */
static int64_t group_quota(const char *folder, bool unified)
{
    char text[64], *rest;
    read_text(folder, unified ? "/cpu.max" : "/cpu.cfs_quota_us", text, sizeof text);
    int64_t quota = strtoll(text, &rest, 10);
    if (!unified)
        read_text(folder, "/cpu.cfs_period_us", rest = text, sizeof text);
    int64_t period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

static int64_t hierarchy_quota(const char *mount, const char *group, bool unified)
{
    char folder[TEXT_ROOM];
    int top = snprintf(folder, sizeof folder, "%s%s", mount, unified ? "" : "/cpu");
    if (top >= TEXT_ROOM)
        return INT64_MAX;
    snprintf(folder + top, sizeof folder - (size_t)top, "%s", group);
    int64_t cores = group_quota(folder, unified);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        cores = smaller(cores, group_quota(folder, unified));
    }
    return cores;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int64_t kiln_quota_cores(const char *membership, const char *mount)
{
    char text[TEXT_ROOM], *lines = text;
    read_text(membership, "", text, sizeof text);
    int64_t cores = INT64_MAX;
    for (char *line; (line = strsep(&lines, "\n"));) { /* Each reads "number:controllers:group". */
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool unified = line && !controllers[0];
        if (unified || (line && lists_cpu(controllers)))
            cores = smaller(cores, hierarchy_quota(mount, line, unified));
    }
    return cores;
}

int64_t kiln_usable_cores(void)
{
    cpu_set_t allowed;
    int64_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : smaller(cores, kiln_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int64_t kiln_default_thread_count(void)
{
    static _Atomic int64_t known;
    int64_t count = atomic_load_explicit(&known, memory_order_relaxed);
    if (count > 0)
        return count;
    const char *setting = getenv("KILN_NUM_THREADS");
    char *end = NULL;
    int64_t found = setting ? strtoll(setting, &end, 10) : 0;
    if (found < 1 || *end)
        found = kiln_usable_cores();
    return atomic_compare_exchange_strong(&known, &count, found) ? found : count;
}
