/* The thread pool and the kept workspaces. Tasks write plain memory, so that ThreadSanitizer sees any missing order. */
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/support/entry.h"
#include "backends/support/workspaces.h"

#include <cmocka.h>

enum { MAX_ITEMS = 1000, MAX_WORKERS = 8, CALLERS = 6, PAST_PATIENCE_US = 3000 };

typedef struct Tally {
    int visits[MAX_ITEMS];
    int64_t items_by_worker[MAX_WORKERS];
} Tally;

static void parallel_for(int64_t workers, const KilnCallOptions *options, KilnTask task, void *closure, int64_t count)
{
    KilnCall call = {.run.worker_count = workers, .options = options};
    kiln_parallel_for(&call.run, task, closure, count);
}

static void tally_items(void *closure, int64_t begin, int64_t end, int64_t worker)
{
    Tally *tally = closure;
    for (int64_t i = begin; i < end; i++)
        tally->visits[i]++;
    tally->items_by_worker[worker] += end - begin;
}

static bool covers_once(int64_t workers, int64_t count)
{
    Tally tally = {0};
    parallel_for(workers, NULL, tally_items, &tally, count);
    bool right = true;
    for (int i = 0; i < MAX_ITEMS; i++)
        right &= tally.visits[i] == (i < count);
    for (int64_t worker = workers; worker < MAX_WORKERS; worker++)
        right &= tally.items_by_worker[worker] == 0;
    return right;
}

/* The worker count keeps changing, so that late workers meet loops that are not for them. */
static void *cover_many_loops(void *failures)
{
    for (int i = 0; i < 3000; i++)
        *(int *)failures += !covers_once(1 + i * 5 % MAX_WORKERS, i % 3 ? i % 40 : i % MAX_ITEMS);
    return NULL;
}

static int thread_count(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    assert_non_null(folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count;
}

static void small_loops_start_no_thread(void **state)
{
    (void)state;
    int before = thread_count();
    assert_true(covers_once(1, 100));
    assert_true(covers_once(4, 1));
    assert_true(covers_once(4, 0));
    assert_int_equal(thread_count(), before);
    assert_true(covers_once(4, 2));
    assert_true(thread_count() > before);
}

static void every_item_is_done_once(void **state)
{
    (void)state;
    int failures = 0;
    cover_many_loops(&failures);
    assert_int_equal(failures, 0);
}

static void run_callers(void *(*caller)(void *failures))
{
    pthread_t threads[CALLERS];
    int failures[CALLERS] = {0};
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, caller, &failures[i]), 0);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(failures[i], 0);
}

static void callers_may_overlap(void **state)
{
    (void)state;
    run_callers(cover_many_loops);
}

/* No item ends before all have begun, so each needs a thread of its own. */
typedef struct Meeting {
    pthread_barrier_t barrier;
    float third[MAX_WORKERS];
} Meeting;

static void meet(void *closure, int64_t begin, int64_t end, int64_t worker)
{
    (void)begin, (void)end;
    Meeting *meeting = closure;
    pthread_barrier_wait(&meeting->barrier);
    if (worker > 0)
        usleep(PAST_PATIENCE_US); /* The caller falls asleep meanwhile. */
    volatile float one = 1;
    meeting->third[worker] = one / 3;
}

static Meeting *hold_meeting(Meeting *meeting, int workers)
{
    pthread_barrier_init(&meeting->barrier, NULL, (unsigned)workers);
    parallel_for(workers, NULL, meet, meeting, workers);
    pthread_barrier_destroy(&meeting->barrier);
    return meeting;
}

static void sleepers_wake(void **state)
{
    (void)state;
    for (int workers = 2; workers <= MAX_WORKERS; workers++) {
        usleep(PAST_PATIENCE_US);
        assert_true(hold_meeting(&(Meeting){0}, workers)->third[workers - 1] > 0);
    }
}

static void workers_round_as_the_caller_does(void **state)
{
    (void)state;
    fesetround(FE_DOWNWARD);
    float down = hold_meeting(&(Meeting){0}, 3)->third[2];
    fesetround(FE_TONEAREST);
    assert_true(down == 0x1.555554p-2F);
    assert_true(hold_meeting(&(Meeting){0}, 3)->third[2] == 0x1.555556p-2F);
}

static void run_as_last_worker(void *calls, KilnRangeTask task, void *closure, int64_t count)
{
    ++*(int *)calls;
    task(closure, 0, count, MAX_WORKERS - 1);
}

static void the_callers_parallel_for_replaces_the_pool(void **state)
{
    (void)state;
    int calls = 0;
    KilnCallOptions options = {
        .struct_size = sizeof options, .parallel_for = run_as_last_worker, .parallel_context = &calls};
    Tally tally = {0};
    parallel_for(MAX_WORKERS, &options, tally_items, &tally, 100);
    assert_int_equal(calls, 1);
    assert_int_equal(tally.items_by_worker[MAX_WORKERS - 1], 100);
}

#ifndef KILN_THREAD_SANITIZER /* It supports no threads after a fork. */
static void a_child_gets_threads_of_its_own(void **state)
{
    (void)state;
    assert_true(covers_once(4, 100));
    pid_t child = fork();
    if (child == 0)
        _exit(hold_meeting(&(Meeting){0}, 3)->third[2] > 0 ? 0 : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
#endif

static void *borrow_many(void *failures)
{
    char mark = (char)((uintptr_t)failures / sizeof(int));
    for (size_t bytes = 1; bytes < 3000; bytes++) {
        KilnLoan loan = kiln_borrow_workspace(bytes);
        memset(loan.memory, mark, bytes);
        *(int *)failures +=
            (uintptr_t)loan.memory % KILN_WORKSPACE_ALIGNMENT != 0 || *(volatile char *)loan.memory != mark;
        kiln_return_workspace(loan);
    }
    return NULL;
}

static void a_workspace_has_one_borrower_at_a_time(void **state)
{
    (void)state;
    run_callers(borrow_many);
    KilnLoan loans[300]; /* More than are kept. */
    for (int i = 0; i < 300; i++)
        *(int *)(loans[i] = kiln_borrow_workspace(64)).memory = i;
    for (int i = 0; i < 300; i++) {
        assert_int_equal(*(int *)loans[i].memory, i);
        kiln_return_workspace(loans[i]);
    }
}

int main(void)
{
    alarm(300); /* A lost wake-up would hang. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_loops_start_no_thread),
        cmocka_unit_test(every_item_is_done_once),
        cmocka_unit_test(callers_may_overlap),
        cmocka_unit_test(sleepers_wake),
        cmocka_unit_test(workers_round_as_the_caller_does),
        cmocka_unit_test(the_callers_parallel_for_replaces_the_pool),
#ifndef KILN_THREAD_SANITIZER
        cmocka_unit_test(a_child_gets_threads_of_its_own),
#endif
        cmocka_unit_test(a_workspace_has_one_borrower_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
