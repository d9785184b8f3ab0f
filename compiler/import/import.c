/* Chooses the entry function, settles the sizes of its arguments, and imports it. */
#include <inttypes.h>
#include <string.h>

#include "compiler/import/symbols.h"
#include "ir/verify.h"

/* A trial that fails has often learnt what would have let it go on. */
enum { MOST_TRIALS = 4 };
enum { MOST_SUGGESTIONS = 8, MOST_OPEN_AXES = 4096 };

/* The sizes of the entry function's arguments. */
typedef struct Arguments {
    SyntaxTypes declared;
    KilnExpr **shapes;
    Symbols symbols;
} Arguments;

static KilnResult find_entry(const Importer *im, const SyntaxFunction **entry)
{
    const SyntaxProgram *program = im->program;
    const char *name = im->options->entry ? im->options->entry : "main", *others = "";
    *entry = im->options->entry ? syntax_function(program, name) : program->entry;
    if (*entry)
        return KILN_DONE;
    int count = 0;
    KILN_EACH(function, program->functions)
        if ((*function)->is_public && count++ < MOST_SUGGESTIONS)
            others = kiln_format(im->arena, "%s%s%s", others,
                                 *others ? ", " : "; choose one with --entry: ", (*function)->name);
    return kiln_fail(im->diagnostics, &(KilnLocation){.source = program->source}, "there is no function @%s%s", name,
                     others);
}

static int find_argument(Importer *im, const SyntaxFunction *entry, int count, const char *wanted)
{
    const char *const *names = import_argument_names(im, entry);
    for (int i = 0; i < count; i++)
        if (kiln_names_argument(wanted, entry->name, i, names[i]))
            return i;
    return KILN_NONE;
}

/* A shape passes over an argument whose sizes are all settled otherwise. */
static bool is_meant_for(const SyntaxType *declared, const KilnFixedShape *fixed)
{
    bool is_equal = fixed->rank == declared->rank;
    for (int axis = 0; axis < declared->rank; axis++) {
        if (declared->sizes[axis] == SYNTAX_DYNAMIC)
            return true;
        is_equal = is_equal && declared->sizes[axis] == fixed->shape[axis];
    }
    return is_equal;
}

static KilnResult fix_shape(Importer *im, const SyntaxFunction *entry, Arguments *arguments,
                            const KilnFixedShape *fixed, bool *used)
{
    const KilnLocation *file = &(KilnLocation){.source = im->program->source};
    int index = find_argument(im, entry, arguments->declared.count, fixed->argument);
    if (used && (index == KILN_NONE || !is_meant_for(arguments->declared.items[index], fixed)))
        return KILN_DONE;
    if (index == KILN_NONE)
        return kiln_fail(im->diagnostics, file, "--shape names '%s', which is none of the %d arguments of @%s",
                         fixed->argument, arguments->declared.count, entry->name);
    const SyntaxType *declared = arguments->declared.items[index];
    const char *type = syntax_type_text(im->arena, declared);
    if (used) {
        *used = true;
        type = kiln_format(im->arena, "%s in @%s; --shape FUNCTION:ARG=... fixes one function's", type, entry->name);
    }
    if (fixed->rank != declared->rank)
        return kiln_fail(im->diagnostics, file, "--shape gives %s %d axes, but it is %s", fixed->argument, fixed->rank,
                         type);
    for (int axis = 0; axis < declared->rank; axis++) {
        int64_t size = fixed->shape[axis];
        if (size < 0 || (declared->sizes[axis] != SYNTAX_DYNAMIC && declared->sizes[axis] != size))
            return kiln_fail(im->diagnostics, file, "--shape gives axis %d of %s the size %" PRId64 ", but it is %s",
                             axis, fixed->argument, size, type);
        arguments->shapes[index][axis] = kiln_expr(&im->module->exprs, size);
    }
    return KILN_DONE;
}

static KilnResult read_arguments(Importer *im, const SyntaxFunction *entry, bool *shapes_used, Arguments *arguments)
{
    SyntaxTypes declared = import_flat_types(im->arena, entry->body.parameters);
    *arguments = (Arguments){declared,
                             KILN_ARRAY(im->arena, KilnExpr *, declared.count),
                             {.module = im->module, .arena = im->arena, .solutions.arena = im->arena}};
    for (int i = 0; i < declared.count; i++)
        arguments->shapes[i] = KILN_ARRAY(im->arena, KilnExpr, declared.items[i]->rank);
    for (int i = 0; i < im->options->shape_count; i++)
        KILN_TRY(fix_shape(im, entry, arguments, &im->options->shapes[i], shapes_used ? &shapes_used[i] : NULL));
    for (int i = 0; i < declared.count; i++) {
        for (int axis = 0; axis < declared.items[i]->rank; axis++) {
            int64_t size = declared.items[i]->sizes[axis];
            if (size != SYNTAX_DYNAMIC)
                arguments->shapes[i][axis] = kiln_expr(&im->module->exprs, size);
            else if (!arguments->shapes[i][axis])
                arguments->shapes[i][axis] = symbols_add_axis(&arguments->symbols, i, axis);
        }
    }
    if (arguments->symbols.axes.count > MOST_OPEN_AXES)
        return kiln_fail(im->diagnostics, entry->location,
                         "the arguments of @%s have %d axes of unknown size, above kiln's limit of %d", entry->name,
                         arguments->symbols.axes.count, MOST_OPEN_AXES);
    return KILN_DONE;
}

static const KilnType *const *argument_types(Importer *im, Arguments *arguments)
{
    KILN_EACH(axis, arguments->symbols.axes)
        arguments->shapes[axis->argument][axis->axis] = axis->size;
    const KilnType **types = KILN_ARRAY(im->arena, const KilnType *, arguments->declared.count);
    for (int i = 0; i < arguments->declared.count; i++) {
        const SyntaxType *declared = arguments->declared.items[i];
        types[i] = kiln_type(im->module, declared->element, declared->rank, arguments->shapes[i]);
    }
    return types;
}

/* Each trial starts from a copy of `fresh`, and leaves nothing in the module but unused memory. */
static void settle_symbols(const Importer *fresh, const SyntaxFunction *entry, Arguments *arguments)
{
    KilnModule *module = fresh->module;
    bool again = true;
    for (int round = 0; again && round < MOST_TRIALS; round++) {
        Importer trial = *fresh;
        trial.diagnostics = &(KilnDiagnostics){0};
        again = import_entry(&trial, entry, argument_types(&trial, arguments)) != KILN_DONE;
        again &= symbols_solve(&arguments->symbols, &trial);
        module->signature = (KilnSignature){0};
        module->functions.count = module->value_count = 0;
        module->entry = NULL;
        module->exprs.overflowed = false;
    }
    symbols_declare(&arguments->symbols);
}

static void note_hoisted_constants(const Importer *im, const SyntaxFunction *entry)
{
    int count = 0;
    KILN_EACH(argument, entry->arguments) {
        const Attribute *constant = syntax_find(&argument->attributes, "jax.const");
        count += constant && constant->integer;
    }
    if (count)
        kiln_note(
            im->diagnostics, &(KilnLocation){.source = im->program->source},
            "the first %d of the arguments stand%s for arrays that the function closes over, whose values JAX "
            "left out of the text; pass them, or embed them with jax.export or JAX_EMBEDDED_CONSTANTS_MAX_BYTES=-1",
            count, count == 1 ? "s" : "");
}

KilnResult import_program(const SyntaxProgram *program, const KilnReadOptions *options, bool *shapes_used,
                          KilnArena *scratch, KilnModule *module, KilnDiagnostics *diagnostics)
{
    Importer im = {.program = program,
                   .options = options,
                   .rules = import_index_rules(scratch),
                   .module = module,
                   .diagnostics = diagnostics,
                   .arena = scratch};
    im.specialisations = im.active_functions = im.function_names = im.known = im.least_sizes = im.asserted =
        (KilnTable){.arena = scratch};
    const SyntaxFunction *entry;
    Arguments arguments;
    KILN_TRY(find_entry(&im, &entry));
    KILN_TRY(import_survey(&im, entry));
    KILN_TRY(read_arguments(&im, entry, shapes_used, &arguments));
    if (arguments.symbols.axes.count)
        settle_symbols(&im, entry, &arguments);
    KILN_TRY(import_entry(&im, entry, argument_types(&im, &arguments)));
    symbols_add_mismatches(&arguments.symbols);
    note_hoisted_constants(&im, entry);
    return kiln_guard_sizes(module, diagnostics);
}
