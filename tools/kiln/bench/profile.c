#include "tools/kiln/bench/profile.h"

#include <string.h>

#include "compiler/report/printable.h"
#include "tools/kiln/calling/duration.h"

typedef struct Table {
    KilnArena *arena;
    double calls, nanoseconds; /* Of all calls. */
    double in_kernels;
    bool has_workers;
    int kernel_count;
} Table;

static bool is_call(const KilnProfileRow *row)
{
    return strcmp(row->category, "call") == 0;
}

static void add_up(void *context, const KilnProfileRow *row)
{
    Table *table = context;
    if (is_call(row)) {
        table->calls += (double)row->count;
        table->nanoseconds += (double)row->nanoseconds;
        return;
    }
    table->kernel_count++;
    table->has_workers |= row->worker_nanoseconds > 0;
    table->in_kernels += row->depth ? 0 : (double)row->nanoseconds;
}

static void print_time(const Table *table, double nanoseconds)
{
    double seconds = 1e-9 * nanoseconds / table->calls;
    TimeUnit unit = time_unit_for(seconds);
    printf(" %6.1f %-2s", seconds * unit.in_a_second, unit.name);
}

static void print_share(const Table *table, double nanoseconds)
{
    printf("%5.1f%%", 100 * nanoseconds / table->nanoseconds);
    print_time(table, nanoseconds);
}

static void print_row(void *context, const KilnProfileRow *row)
{
    const Table *table = context;
    if (is_call(row))
        return;
    print_share(table, (double)row->nanoseconds);
    if (row->worker_nanoseconds)
        print_time(table, (double)row->worker_nanoseconds);
    else if (table->has_workers)
        printf("%10s", "");
    printf(" %9.7g %6.0d", (double)(int64_t)(10 * (double)row->count / table->calls + 0.5) / 10, row->kernel);
    printf("  %*s%s\n", 2 * row->depth, "", kiln_printable(table->arena, row->name));
}

bool print_profile(KilnTrace *trace, KilnArena *arena)
{
    Table table = {.arena = arena};
    kiln_trace_profile(trace, add_up, &table);
    if (!table.kernel_count)
        return false;
    printf("\n share      time%s      runs kernel\n", table.has_workers ? "   workers" : "");
    kiln_trace_profile(trace, print_row, &table);
    if (table.nanoseconds > table.in_kernels) {
        print_share(&table, table.nanoseconds - table.in_kernels);
        printf("%*s  outside kernels, with the cost of tracing\n", table.has_workers ? 27 : 17, "");
    }
    return true;
}
