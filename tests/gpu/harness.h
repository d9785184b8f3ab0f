/* Runs the support code of CUDA libraries on the stand-in driver, with hand-written host code and PTX. */
#ifndef KILN_TESTS_GPU_HARNESS_H
#define KILN_TESTS_GPU_HARNESS_H

#include "backends/cuda/support/entry.h"
#include "backends/cuda/support/host.h"
#include "driver/api.h"
#include "tests/library/harness.h"

#define assert_done(call) assert_int_equal(call, 0)

/* Each test has a new context, in which the support code has nothing yet. */
int set_up_device(void **state);
int tear_down_device(void **state);
#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_device, tear_down_device)
void renew_context(void);

CudasimCounts counts_now(void);
/* NULL contents leave it undefined. It lasts as long as the context. */
void *on_device(const void *contents, size_t bytes);
Stream *new_stream(void);

enum { COUNT_OF_NUMBERS = 100, NUMBERS_BYTES = 4 * COUNT_OF_NUMBERS, WORKSPACE_BYTES = 4096 };

/* A function from i32[COUNT_OF_NUMBERS] to the same, with a workspace, `code` and the weights {1000}. */
typedef const char *(*Program)(KilnRun *run);
KilnEntry *make_function(Fixture *f, Program program);
extern const KilnCudaCode code;

/* For programs: each of `to` becomes that of `from`, plus `constant`, plus what `cell` holds unless it is NULL. */
void launch_add(KilnRun *run, void *to, const void *from, int64_t constant, const void *cell);
/* Adds 1 + 2 + 3 + 4 + 5, by way of the workspace. */
const char *add_15(KilnRun *run);

/* `first`, `first` + 1 and so on. */
int32_t *host_numbers(Fixture *f, int32_t first);
int32_t *device_numbers(Fixture *f, int32_t first);
/* Waits for the whole context. */
void expect_numbers(Fixture *f, const void *device, int32_t first);

int call_typed(const KilnEntry *entry, const void *argument, void *result, const KilnCallOptions *options);
int call_described(const KilnEntry *entry, const void *argument, void *result, KilnDevice device, int device_id,
                   const KilnCallOptions *options);

#endif
