#include "compiler/library/describe.h"

#include <assert.h>
#include <string.h>

_Static_assert(KILN_TYPE_C128 + 1 == KILN_ELEMENT_COUNT && (int)KILN_TYPE_F32 == (int)KILN_F32,
               "element types are numbered as the binary interface numbers them");
_Static_assert(KILN_MAX_TENSOR_RANK == KILN_MAX_SOURCE_RANK, "callers size arrays by the largest rank");

typedef struct Describer {
    KilnImage *image;
    KilnModule *module;
    const KilnViews *views;
    KILN_LIST(KilnSizeStep) steps;
    KilnTable quantities; /* By expression or atom. */
} Describer;

/* Allocates the array that a pointer within the image points to. */
static void *allocate_at(const Describer *d, void *pointer, int count, size_t size)
{
    void *items = kiln_image_alloc(d->image, (size_t)count, size);
    kiln_image_point(d->image, pointer, items);
    return items;
}

#define ALLOCATE_AT(d, pointer, count) allocate_at(d, (void *)&(pointer), count, sizeof(__typeof__(*(pointer))))

static void set_text(KilnImage *image, const char **pointer, const char *text)
{
    kiln_image_point(image, (void *)pointer, kiln_image_text(image, text));
}

static KilnQuantity constant(int64_t value)
{
    return (KilnQuantity){value, -1};
}

static KilnQuantity step(Describer *d, KilnStepOp op, KilnQuantity lhs, KilnQuantity rhs)
{
    if (lhs.value < 0 && ((op == KILN_STEP_ADD && lhs.constant == 0) || (op == KILN_STEP_MUL && lhs.constant == 1)))
        return rhs;
    KILN_PUSH(d->image->arena, &d->steps, (KilnSizeStep){lhs, rhs, op});
    return (KilnQuantity){0, d->module->signature.sizes.count + d->steps.count - 1};
}

static KilnQuantity remember(const Describer *d, void **slot, KilnQuantity quantity)
{
    *slot = KILN_COPY(d->image->arena, KilnQuantity, &quantity, 1);
    return quantity;
}

static KilnQuantity quantity_of(Describer *d, KilnExpr e);

static KilnQuantity quantity_of_atom(Describer *d, const KilnAtom *atom)
{
    static const KilnStepOp ops[] = {[KILN_ATOM_DIV] = KILN_STEP_DIV,
                                     [KILN_ATOM_MOD] = KILN_STEP_MOD,
                                     [KILN_ATOM_MIN] = KILN_STEP_MIN,
                                     [KILN_ATOM_MAX] = KILN_STEP_MAX};
    assert(atom->kind != KILN_ATOM_VARIABLE);
    if (atom->kind == KILN_ATOM_SYMBOL)
        return (KilnQuantity){0, atom->number};
    void **known = kiln_table_slot_of(&d->quantities, atom);
    if (*known)
        return *(KilnQuantity *)*known;
    KilnQuantity lhs = quantity_of(d, atom->lhs);
    return remember(d, known, step(d, ops[atom->kind], lhs, quantity_of(d, atom->rhs)));
}

static KilnQuantity quantity_of(Describer *d, KilnExpr e)
{
    void **known = kiln_table_slot_of(&d->quantities, e);
    if (*known)
        return *(KilnQuantity *)*known;
    KilnQuantity sum = constant(e->constant);
    for (const KilnTerm *term = e->terms; term && term < e->terms + e->term_count; term++) {
        KilnQuantity product = constant(term->coefficient);
        for (int i = 0; i < term->degree; i++)
            product = step(d, KILN_STEP_MUL, product, quantity_of_atom(d, term->atoms[i]));
        sum = step(d, KILN_STEP_ADD, sum, product);
    }
    return remember(d, known, sum);
}

static void set_quantities(Describer *d, const KilnQuantity **pointer, int count, const KilnExpr *exprs)
{
    KilnQuantity *quantities = ALLOCATE_AT(d, *pointer, count);
    for (int i = 0; i < count; i++)
        quantities[i] = quantity_of(d, exprs[i]);
}

static KilnExpr note_latest_symbol(void *latest, const KilnAtom *leaf)
{
    if (leaf->number > *(int *)latest)
        *(int *)latest = leaf->number;
    return NULL;
}

/* Whether `size` is `scale * symbol + rest`, with a rest of earlier symbols only. */
static bool determines(KilnExpr size, const KilnAtom *symbol, int64_t *scale, KilnExpr *rest)
{
    for (int i = 0; i < size->term_count; i++) {
        const KilnTerm *term = &size->terms[i];
        if (term->degree != 1 || term->atoms[0] != symbol || term->coefficient <= 0)
            continue;
        int latest = KILN_NONE;
        *scale = term->coefficient;
        *rest = kiln_expr_sub(size, kiln_expr_of_term(size->pool, *term));
        kiln_expr_substitute(*rest, note_latest_symbol, &latest);
        return latest < symbol->number;
    }
    return false;
}

static KilnSizeSource find_source(Describer *d, const KilnAtom *symbol)
{
    for (int i = 0;; i++) {
        assert(i < d->module->signature.arguments.count && "the verifier found an axis for each symbol");
        const KilnType *type = d->module->signature.arguments.items[i].type;
        for (int axis = 0; axis < type->rank; axis++) {
            int64_t scale;
            KilnExpr rest;
            if (!determines(type->shape[axis], symbol, &scale, &rest))
                continue;
            KilnQuantity quantity = quantity_of(d, rest);
            return (KilnSizeSource){i, axis, scale, quantity, d->steps.count, symbol->range.low, symbol->range.high};
        }
    }
}

static void describe_sizes(Describer *d, KilnEntry *entry)
{
    entry->symbol_count = d->module->signature.sizes.count;
    entry->info.size_count = d->views->size_count;
    const char **names = (const char **)ALLOCATE_AT(d, entry->info.size_names, entry->info.size_count);
    KilnSizeSource *sources = ALLOCATE_AT(d, entry->sources, entry->info.size_count);
    for (int i = 0; i < entry->info.size_count; i++) {
        const KilnAtom *symbol = d->module->signature.sizes.items[i]->terms[0].atoms[0];
        set_text(d->image, &names[i], symbol->name);
        sources[i] = find_source(d, symbol);
    }
}

static void describe_checks(Describer *d, KilnEntry *entry)
{
    entry->check_count = d->module->signature.assertions.count;
    KilnSizeCheck *check = ALLOCATE_AT(d, entry->checks, entry->check_count);
    KILN_EACH(assertion, d->module->signature.assertions) {
        check->nonzero = quantity_of(d, assertion->nonzero);
        check->value_count = assertion->value_count;
        set_text(d->image, &check->message, assertion->message);
        set_quantities(d, &check->values, assertion->value_count, assertion->values);
        check++;
    }
}

static void describe_axis(const Describer *d, KilnAxisInfo *axis, KilnExpr size)
{
    axis->size = kiln_expr_is_constant(size) ? size->constant : -1;
    set_text(d->image, &axis->text, kiln_expr_text(size));
}

static KilnTensorLayout *describe_tensor(Describer *d, const char *name, const char *source_name, const KilnType *type,
                                         const int *size_results)
{
    KilnTensorLayout *layout = kiln_image_alloc(d->image, 1, sizeof *layout);
    KilnTensorInfo *info = &layout->info;
    info->struct_size = sizeof *info;
    info->rank = type->rank;
    info->type = (int32_t)type->element;
    info->donor = info->view_base = KILN_NONE;
    set_text(d->image, &info->name, name);
    set_text(d->image, &info->source_name, source_name);
    KilnAxisInfo *axes = ALLOCATE_AT(d, info->axes, type->rank);
    int32_t *size_buffers = size_results ? ALLOCATE_AT(d, layout->size_buffers, type->rank) : NULL;
    for (int axis = 0; axis < type->rank; axis++) {
        describe_axis(d, &axes[axis], type->shape[axis]);
        axes[axis].bounded = size_results && size_results[axis] != KILN_NONE;
        if (size_buffers)
            size_buffers[axis] = axes[axis].bounded ? d->module->signature.arguments.count + size_results[axis] : -1;
    }
    set_quantities(d, &layout->shape, type->rank, type->shape);
    layout->bytes = quantity_of(d, kiln_type_bytes(type));
    return layout;
}

static void describe_arguments(Describer *d, KilnFunctionInfo *info)
{
    info->argument_count = d->module->signature.arguments.count;
    const KilnTensorInfo **arguments = (const KilnTensorInfo **)ALLOCATE_AT(d, info->arguments, info->argument_count);
    for (int i = 0; i < info->argument_count; i++) {
        const KilnArgument *argument = &d->module->signature.arguments.items[i];
        KilnTensorLayout *layout =
            describe_tensor(d, kiln_format(d->image->arena, "arg%d", i), argument->name, argument->type, NULL);
        if (argument->mismatches) {
            const char **mismatches = (const char **)ALLOCATE_AT(d, layout->mismatches, argument->type->rank);
            for (int axis = 0; axis < argument->type->rank; axis++)
                set_text(d->image, &mismatches[axis], argument->mismatches[axis]);
        }
        layout->first_symbol = d->views->first_symbols[i];
        layout->info.strided = layout->first_symbol != KILN_NONE;
        kiln_image_point(d->image, (void *)&arguments[i], layout);
    }
}

static void describe_view(Describer *d, KilnTensorLayout *layout, const KilnResultView *view)
{
    int result = view->base - d->module->signature.arguments.count;
    if (result < 0) {
        layout->info.view = KILN_VIEW_OF_ARGUMENT;
        layout->info.view_base = view->base;
    } else if (result < d->module->signature.outputs.count) {
        layout->info.view = KILN_VIEW_OF_RESULT;
        layout->info.view_base = result;
    } else {
        layout->info.view = KILN_VIEW_OF_WORKSPACE;
    }
    layout->base = view->base;
    layout->offset_buffer = view->offset_buffer;
    layout->offset = quantity_of(d, view->offset);
    set_quantities(d, &layout->strides, layout->info.rank, view->strides);
}

static void describe_results(Describer *d, KilnFunctionInfo *info)
{
    info->result_count = d->module->signature.outputs.count;
    const KilnTensorInfo **results = (const KilnTensorInfo **)ALLOCATE_AT(d, info->results, info->result_count);
    for (int i = 0; i < info->result_count; i++) {
        const KilnOutput *output = &d->module->signature.outputs.items[i];
        KilnTensorLayout *layout = describe_tensor(d, kiln_format(d->image->arena, "out%d", i), output->name,
                                                   output->type, output->size_results);
        layout->info.donor = output->donor;
        if (d->views->results[i].base != KILN_NONE)
            describe_view(d, layout, &d->views->results[i]);
        kiln_image_point(d->image, (void *)&results[i], layout);
    }
}

static void describe_workspace(Describer *d, KilnEntry *entry, const KilnMemoryPlan *plan)
{
    const KilnRegion *body = d->module->entry->body;
    entry->hidden_count = body->result_count - entry->info.result_count;
    KilnQuantity *offsets = ALLOCATE_AT(d, entry->hidden_offsets, entry->hidden_count);
    KilnExpr end = plan->workspace_bytes, alignment = kiln_expr(&d->module->exprs, KILN_WORKSPACE_ALIGNMENT);
    for (int i = 0; i < entry->hidden_count; i++) {
        offsets[i] = quantity_of(d, end);
        KilnExpr bytes = kiln_type_bytes(body->results[entry->info.result_count + i]->type);
        end = kiln_expr_add(end, kiln_expr_mul(kiln_expr_ceil_div(bytes, alignment), alignment));
    }
    entry->shared_bytes = quantity_of(d, end);
    entry->worker_bytes = quantity_of(d, plan->worker_bytes);
    entry->info.uses_threads = plan->uses_threads;
    describe_axis(d, &entry->info.shared_workspace, end);
    describe_axis(d, &entry->info.per_thread_workspace, plan->worker_bytes);
}

#define SET_FUNCTION(image, pointer, function) \
    ((pointer) = (function), kiln_image_name(image, (void *)&(pointer), #function))

KilnEntry *kiln_describe_function(KilnImage *image, KilnModule *module, const char *name, const KilnViews *views,
                                  const KilnMemoryPlan *plan)
{
    Describer d = {.image = image, .module = module, .views = views, .quantities.arena = image->arena};
    KilnEntry *entry = kiln_image_alloc(image, 1, sizeof *entry);
    entry->info.struct_size = sizeof entry->info;
    set_text(image, &entry->info.name, name);
    SET_FUNCTION(image, entry->info.solve, kiln_entry_solve);
    SET_FUNCTION(image, entry->info.measure, kiln_entry_measure);
    SET_FUNCTION(image, entry->info.call, kiln_entry_call);

    describe_sizes(&d, entry); /* First, so that no step before a size's own uses that size. */
    describe_checks(&d, entry);
    describe_arguments(&d, &entry->info);
    describe_results(&d, &entry->info);
    describe_workspace(&d, entry, plan);

    entry->step_count = d.steps.count;
    KilnSizeStep *steps = ALLOCATE_AT(&d, entry->steps, entry->step_count);
    for (int i = 0; i < entry->step_count; i++)
        steps[i] = d.steps.items[i];
    return entry;
}

KilnVariant *kiln_describe_library(KilnImage *image, const char *name, KilnDevice device, KilnCpuTargets targets,
                                   int function_count)
{
    KilnVariant *variants = kiln_image_alloc(image, (size_t)targets.count, sizeof *variants);
    const char *cpus = targets.items[0].cpu;
    for (int i = 1; i < targets.count; i++)
        cpus = kiln_format(image->arena, "%s,%s", cpus, targets.items[i].cpu);
    for (int i = 0; i < targets.count; i++) {
        KilnLibraryInfo *library = &variants[i].info;
        library->struct_size = sizeof *library;
        library->device = device;
        set_text(image, &library->name, name);
        set_text(image, &library->compiler, "kiln " KILN_VERSION);
        set_text(image, &library->triple, targets.items[i].triple);
        set_text(image, &library->cpu, targets.items[i].cpu);
        set_text(image, &library->cpus, cpus);
        library->function_count = function_count;
        kiln_image_point(image, (void *)&library->functions,
                         kiln_image_alloc(image, (size_t)function_count, sizeof(void *)));
        variants[i].features = targets.items[i].required_features;
    }
    variants[targets.count - 1].is_last = true;
    return variants;
}
