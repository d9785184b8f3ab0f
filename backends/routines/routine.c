#include "backends/routines/routine.h"

#include "backends/support/run.h"

/* About ten microseconds: below that, waking the other threads costs more than they save. */
static const double min_shared_cycles = 40000;

typedef struct Slotted {
    KilnShare task;
    void *closure;
    int64_t count, slots;
} Slotted;

static void run_slots(void *closure, int64_t begin, int64_t end, int64_t worker)
{
    (void)worker;
    const Slotted *work = closure;
    work->task(work->closure, begin * work->count / work->slots, end * work->count / work->slots, begin);
}

int64_t kiln_worker_count(const KilnCustomCall *call)
{
    return call->run ? ((const KilnRun *)call->run)->worker_count : 1;
}

void kiln_share_work(const KilnCustomCall *call, KilnShare task, void *closure, int64_t count, int64_t item_cost,
                     int64_t slots)
{
    KilnRun *run = call->run;
    if (count == 0)
        return;
    slots = kiln_smaller(slots, count);
    if (kiln_worker_count(call) < 2 || slots < 2 || (double)count * (double)item_cost < min_shared_cycles)
        task(closure, 0, count, 0);
    else if (run->worker_count <= slots)
        kiln_parallel_for(run, task, closure, count);
    else
        kiln_parallel_for(run, run_slots, &(Slotted){task, closure, count, slots}, slots);
}
