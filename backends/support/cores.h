/* How many threads a call uses when its caller does not say. */
#ifndef KILN_BACKENDS_SUPPORT_CORES_H
#define KILN_BACKENDS_SUPPORT_CORES_H

#include <stdint.h>

enum { KILN_MAX_THREADS = 256 };

/* KILN_NUM_THREADS, or else the cores that the process may use. It is found once, so that a workspace measured for
 * one call fits the next. */
int64_t kiln_default_thread_count(void);

/* The cores that the process's affinity and its control groups allow. */
int64_t kiln_usable_cores(void);

/* The tightest quota, rounded up to whole cores, from the group named in the file `membership` up to the top of the
 * hierarchy mounted at `mount`. INT64_MAX where there is none. */
int64_t kiln_quota_cores(const char *membership, const char *mount);

#endif
