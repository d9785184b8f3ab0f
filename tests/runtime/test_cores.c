/* The default thread count: affinity, the quotas of the mock hierarchies in cgroups/, and KILN_NUM_THREADS. */
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "backends/support/cores.h"

#include <cmocka.h>

#define QUOTA(membership) kiln_quota_cores(KILN_TEST_FOLDER "/cgroups/" membership, KILN_TEST_FOLDER "/cgroups/mount")

static void the_tightest_quota_counts(void **state)
{
    (void)state;
    assert_int_equal(QUOTA("in_job"), 3); /* Its parent allows 2.5 cores, and it has no limit of its own. */
    assert_int_equal(QUOTA("in_version_1"), 4);
    assert_int_equal(QUOTA("in_root"), INT64_MAX);
    assert_int_equal(QUOTA("absent"), INT64_MAX);
}

static void affinity_limits_the_cores(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(kiln_usable_cores(), 1);
}

static void the_variable_is_read_once(void **state)
{
    (void)state;
    setenv("KILN_NUM_THREADS", "7", 1);
    assert_int_equal(kiln_default_thread_count(), 7);
    setenv("KILN_NUM_THREADS", "3", 1);
    assert_int_equal(kiln_default_thread_count(), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_counts),
        cmocka_unit_test(affinity_limits_the_cores),
        cmocka_unit_test(the_variable_is_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
