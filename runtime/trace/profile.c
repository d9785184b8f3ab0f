/* The rows of a trace, in order. */
#include "runtime/trace/collected.h"

static KilnTraceRow *merge(KilnTraceRow *a, KilnTraceRow *b)
{
    KilnTraceRow *head, **tail = &head;
    while (a && b) {
        KilnTraceRow **longer = a->sum.nanoseconds >= b->sum.nanoseconds ? &a : &b;
        *tail = *longer;
        tail = &(*longer)->sibling;
        *longer = *tail;
    }
    *tail = a ? a : b;
    return head;
}

KilnTraceRow *kiln_sort_trace_rows(KilnTraceRow *rows)
{
    if (!rows)
        return NULL;
    if (!rows->sibling) {
        rows->children = kiln_sort_trace_rows(rows->children);
        return rows;
    }
    KilnTraceRow *middle = rows;
    for (const KilnTraceRow *ahead = rows->sibling; ahead && ahead->sibling; ahead = ahead->sibling->sibling)
        middle = middle->sibling;
    KilnTraceRow *second = middle->sibling;
    middle->sibling = NULL;
    return merge(kiln_sort_trace_rows(rows), kiln_sort_trace_rows(second));
}

static void visit_rows(const KilnTraceRow *rows, void (*visit)(void *, const KilnProfileRow *), void *context)
{
    for (const KilnTraceRow *row = rows; row; row = row->sibling) {
        visit(context, &row->sum);
        visit_rows(row->children, visit, context);
    }
}

void kiln_trace_profile(KilnTrace *trace, void (*visit)(void *context, const KilnProfileRow *row), void *context)
{
    pthread_mutex_lock(&trace->lock);
    trace->roots = kiln_sort_trace_rows(trace->roots);
    visit_rows(trace->roots, visit, context);
    pthread_mutex_unlock(&trace->lock);
}
