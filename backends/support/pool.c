/* The thread pool. The caller is worker 0, and threads start when a loop first needs them.
 *
 * A loop is dealt out as one share for each worker, so that equal loops give a worker the same items. A share is cut
 * into chunks, which its owner claims from the front and everyone else from the back. So the caller waits only for
 * chunks that have begun, never for a thread to wake. One loop has the pool at a time, and a loop that finds it taken
 * runs on its caller alone: the cores are busy then anyway. */
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/support/cores.h"
#include "backends/support/entry.h"
#include "backends/support/processor.h"
#include "backends/support/trace.h"
#include "runtime/clock.h"
#include "runtime/options.h"

enum {
    CHUNKS = 16, /* In a share. Each claim takes half of those left, so a share is at most five calls. */
    /* Waking a sleeper takes some 50 microseconds. An idle worker spins, then offers its core to others between looks,
     * and at last sleeps. */
    WORKER_SPIN_NS = 20000,
    WORKER_PATIENCE_NS = 500000,
    /* The caller never offers its core, which on a busy machine would cost it a whole time slice. */
    CALLER_PATIENCE_NS = 100000,
    CALLER_SLEEPS = 1 << 30,
};

/* Changed as one word, so a thread that is late for one loop either misses it or rightly joins the next. */
typedef struct Claims {
    _Alignas(8) uint16_t loop; /* Changes with each share. */
    uint16_t worker_count;     /* Only workers below it may claim. */
    uint16_t front, back;
} Claims;

/* Handing out a share moves one cache line. Its plain fields may be read only while holding a chunk. */
typedef struct Share {
    _Alignas(128) _Atomic Claims claims;
    atomic_uint unfinished; /* Chunks, and the flag CALLER_SLEEPS. */
    atomic_bool owner_sleeps;
    uint32_t float_mode, chunk_count;
    KilnTask task;
    void *closure;
    int64_t begin, count;
} Share;

static struct {
    Share shares[KILN_MAX_THREADS];
    atomic_uint alarm; /* Idle workers sleep on it. */
    atomic_bool stopping;
    /* The rest belongs to whoever has taken the pool. */
    _Alignas(128) atomic_bool taken;
    bool watches_forks;
    uint16_t loop;
    int started;
    pthread_t threads[KILN_MAX_THREADS];
} pool;

static void sleep_on(atomic_uint *word, unsigned value)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake_all_on(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

typedef struct Wait {
    int looks;
    int64_t since;
} Wait;

/* Passes a moment, and returns false once it is time to sleep instead. */
static bool keep_spinning(Wait *wait, int64_t spin_ns, int64_t patience_ns)
{
    kiln_pause();
    if (++wait->looks % 64 != 0)
        return true;
    int64_t now = kiln_nanoseconds();
    if (!wait->since)
        wait->since = now;
    int64_t waited = now - wait->since;
    if (waited >= spin_ns && waited < patience_ns)
        sched_yield();
    return waited < patience_ns;
}

/* Where part `index` of `count` items starts, among `parts` that differ by one item at most. */
static int64_t part_start(int64_t count, int64_t parts, int64_t index)
{
    return count / parts * index + count % parts * index / parts;
}

static void run_chunks(Share *share, unsigned first, unsigned count, int worker)
{
    if (worker > 0 && kiln_float_mode() != share->float_mode)
        kiln_set_float_mode(share->float_mode);
    share->task(share->closure, share->begin + part_start(share->count, share->chunk_count, first),
                share->begin + part_start(share->count, share->chunk_count, first + count), worker);
    if (atomic_fetch_sub_explicit(&share->unfinished, count, memory_order_release) == (CALLER_SLEEPS | count))
        wake_all_on(&share->unfinished);
}

static void drain(Share *share, int worker)
{
    bool is_owner = share == &pool.shares[worker];
    Claims seen = atomic_load_explicit(&share->claims, memory_order_relaxed);
    while (seen.front < seen.back && worker < seen.worker_count) {
        Claims left = seen;
        unsigned count = (seen.back - seen.front + 1U) / 2;
        if (is_owner)
            left.front += count;
        else
            left.back -= count;
        if (atomic_compare_exchange_weak_explicit(&share->claims, &seen, left, memory_order_acquire,
                                                  memory_order_relaxed)) {
            run_chunks(share, is_owner ? seen.front : left.back, count, worker);
            seen = left;
        }
    }
}

static void drain_all(int worker, int worker_count)
{
    for (int i = worker; i < worker_count; i++)
        drain(&pool.shares[i], worker);
    for (int i = 0; i < worker; i++)
        drain(&pool.shares[i], worker);
}

static bool has_news(Share *share, uint16_t last_loop)
{
    Claims claims = atomic_load(&share->claims);
    return claims.loop != last_loop || claims.front < claims.back || atomic_load(&pool.stopping);
}

static void await_share(Share *share, uint16_t last_loop)
{
    for (Wait wait = {0}; keep_spinning(&wait, WORKER_SPIN_NS, WORKER_PATIENCE_NS);)
        if (has_news(share, last_loop))
            return;
    for (;;) {
        unsigned alarm = atomic_load(&pool.alarm);
        atomic_store(&share->owner_sleeps, true);
        if (has_news(share, last_loop))
            break;
        sleep_on(&pool.alarm, alarm);
    }
    atomic_store(&share->owner_sleeps, false);
}

static void *work(void *own_share)
{
    Share *share = own_share;
    while (!atomic_load(&pool.stopping)) {
        Claims claims = atomic_load_explicit(&share->claims, memory_order_relaxed);
        drain_all((int)(share - pool.shares), claims.worker_count);
        await_share(share, claims.loop);
    }
    return NULL;
}

static void ring_alarm(void)
{
    atomic_fetch_add(&pool.alarm, 1);
    wake_all_on(&pool.alarm);
}

/* A child has none of the threads, and perhaps a loop that nobody will finish. */
static void forget_workers(void)
{
    for (int i = 0; i <= pool.started; i++) {
        atomic_store(&pool.shares[i].claims, (Claims){0});
        atomic_store(&pool.shares[i].owner_sleeps, false);
    }
    pool.started = 0;
    atomic_store(&pool.taken, false);
}

/* At load, since a fork could otherwise come between another thread's taking the pool and its asking for this. */
__attribute__((constructor)) static void watch_forks(void)
{
    pool.watches_forks = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

/* Makes do with fewer where the system refuses a thread. */
static void start_workers(int count)
{
    if (!pool.watches_forks)
        return;
    sigset_t blocked, previous; /* The program's signals are meant for its own threads. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    while (pool.started < count &&
           pthread_create(&pool.threads[pool.started], NULL, work, &pool.shares[pool.started + 1]) == 0)
        pool.started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static bool take_pool(void)
{
    return !atomic_exchange_explicit(&pool.taken, true, memory_order_acquire);
}

/* At exit another thread may have the pool, which is then left to end with the process. */
__attribute__((destructor)) static void stop_workers(void)
{
    if (!take_pool() || pool.started == 0)
        return;
    atomic_store(&pool.stopping, true);
    ring_alarm();
    for (int i = 0; i < pool.started; i++)
        pthread_join(pool.threads[i], NULL);
}

static void deal(KilnTask task, void *closure, int64_t count, int worker_count)
{
    uint16_t loop = ++pool.loop;
    uint32_t float_mode = kiln_float_mode();
    for (int i = worker_count - 1; i >= 0; i--) {
        Share *share = &pool.shares[i];
        int64_t begin = part_start(count, worker_count, i), length = part_start(count, worker_count, i + 1) - begin;
        uint16_t chunk_count = length < CHUNKS ? (uint16_t)length : CHUNKS;
        share->float_mode = float_mode;
        share->chunk_count = chunk_count;
        share->task = task;
        share->closure = closure;
        share->begin = begin;
        share->count = length;
        atomic_store_explicit(&share->unfinished, chunk_count, memory_order_relaxed);
        atomic_store_explicit(&share->claims, ((Claims){loop, (uint16_t)worker_count, 0, chunk_count}),
                              memory_order_release);
    }
}

/* The fence pairs with await_share: either a worker sees its share, or this sees that it sleeps. */
static void wake_sleepers(int worker_count)
{
    atomic_thread_fence(memory_order_seq_cst);
    bool any = false;
    for (int i = 1; i < worker_count; i++)
        if (atomic_load_explicit(&pool.shares[i].owner_sleeps, memory_order_relaxed))
            any |= atomic_exchange(&pool.shares[i].owner_sleeps, false);
    if (any)
        ring_alarm();
}

static void await_chunks(Share *share)
{
    Wait wait = {0};
    while (atomic_load_explicit(&share->unfinished, memory_order_acquire) != 0) {
        if (keep_spinning(&wait, CALLER_PATIENCE_NS, CALLER_PATIENCE_NS))
            continue;
        for (unsigned left; (left = atomic_fetch_or(&share->unfinished, CALLER_SLEEPS) & ~CALLER_SLEEPS) != 0;)
            sleep_on(&share->unfinished, left | CALLER_SLEEPS);
        return;
    }
}

static void run_on_pool(KilnTask task, void *closure, int64_t count, int worker_count)
{
    if (pool.started + 1 < worker_count)
        start_workers(worker_count - 1);
    if (pool.started + 1 < worker_count)
        worker_count = pool.started + 1;
    deal(task, closure, count, worker_count);
    wake_sleepers(worker_count);
    drain_all(0, worker_count);
    for (int i = 0; i < worker_count; i++)
        await_chunks(&pool.shares[i]);
    atomic_store_explicit(&pool.taken, false, memory_order_release);
}

void kiln_parallel_for(KilnRun *run, KilnTask task, void *closure, int64_t count)
{
    if (count <= 0)
        return;
    KilnTracedTask traced;
    if (run->tracer) {
        traced = (KilnTracedTask){run->tracer, task, closure};
        task = kiln_run_traced_task;
        closure = &traced;
    }
    int64_t worker_count = run->worker_count < count ? run->worker_count : count;
    const KilnCallOptions *options = worker_count > 1 ? ((const KilnCall *)run)->options : NULL;
    if (KILN_OPTION(options, parallel_for))
        options->parallel_for(KILN_OPTION(options, parallel_context), task, closure, count);
    else if (worker_count > 1 && take_pool())
        run_on_pool(task, closure, count, (int)worker_count);
    else
        task(closure, 0, count, 0);
}
