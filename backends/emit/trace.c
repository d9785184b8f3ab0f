#include "backends/emit/trace.h"

#include <string.h>

#include "backends/support/trace.h"
#include "passes/kernel/marks.h"

static MlirValue is_set(KilnEmitter *e, MlirValue run, int64_t word)
{
    return kiln_mlir_test(&e->m, KILN_NE, kiln_mlir_load_word(&e->m, e->m.i64, run, word), kiln_mlir_i64(&e->m, 0));
}

/* LLVM lays the call, and whatever it must save for it, out of the way of untraced code. */
static void call_coldly(KilnEmitter *e, const char *name, int count, const MlirValue *arguments)
{
    kiln_call_external(e, name, NULL, count, arguments);
    MlirOperation declaration = {*kiln_table_slot(&e->declared, name, strlen(name))};
    MlirAttribute cold = kiln_mlir_string(&e->m, "cold");
    kiln_mlir_set(declaration, "passthrough", mlirArrayAttrGet(e->m.context, 1, &cold));
}

void kiln_emit_mark(KilnEmitter *e, const KilnStatement *statement)
{
    if (!statement->mark)
        return;
    KilnMlir *m = &e->m;
    int threaded = e->program->sections.items[statement->mark].threaded;
    MlirValue run = kiln_bound(e, &e->run_key);
    KilnMlirNest traced = kiln_mlir_open_if(m, is_set(e, run, KILN_WORD_OF(KilnRun, tracer)), false);
    MlirValue arguments[3] = {run, kiln_mlir_i64(m, statement->mark - (threaded == KILN_NONE ? 0 : threaded))};
    if (threaded == KILN_NONE) {
        call_coldly(e, "kiln_trace_mark", 2, arguments);
    } else {
        arguments[2] = kiln_bound(e, &e->worker_number_key);
        call_coldly(e, "kiln_trace_mark_in_task", 3, arguments);
    }
    kiln_mlir_close(m, traced, 0, NULL);
}

static MlirStringRef fill_table(KilnEmitter *e)
{
    int count = e->program->sections.count;
    size_t at = sizeof(KilnSectionTable) + (size_t)count * sizeof(KilnTimedSection), bytes = at;
    KILN_EACH(section, e->program->sections)
        bytes += strlen(section->name) + 1;
    char *data = kiln_alloc(&e->arena, bytes, 1);
    KilnSectionTable *table = (KilnSectionTable *)data;
    KILN_EACH(section, e->program->sections) {
        table->sections[table->count++] =
            (KilnTimedSection){section->kernel, section->parent, section->end, (int32_t)at};
        at = (size_t)(stpcpy(data + at, section->name) - data) + 1;
    }
    return mlirStringRefCreate(data, bytes);
}

KilnMlirNest kiln_open_traced_body(KilnEmitter *e, const char *name, MlirValue run)
{
    if (!e->program->sections.count)
        return (KilnMlirNest){0};
    KilnMlir *m = &e->m;
    KilnMlirNest nest = kiln_mlir_open_if(m, is_set(e, run, KILN_WORD_OF(KilnRun, trace)), true);
    MlirType type = mlirFunctionTypeGet(m->context, 1, &m->pointer, 1, &m->pointer);
    MlirValue table = kiln_constant_bytes(e, KILN_LOCAL_PREFIX "sections", fill_table(e), _Alignof(KilnSectionTable));
    MlirValue self = kiln_mlir_function_value(m, name, type);
    call_coldly(e, "kiln_trace_program", KILN_VALUES(run, table, self));
    kiln_mlir_open_else(m, nest);
    return nest;
}

void kiln_close_traced_body(KilnEmitter *e, KilnMlirNest nest)
{
    if (nest.op.ptr)
        kiln_mlir_close(&e->m, nest, 0, NULL);
}
