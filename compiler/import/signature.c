/* The entry function, and what callers see of it: names, donations and the actual sizes of results. */
#include <string.h>

#include "compiler/import/importer.h"

typedef KILN_LIST(const char *) Names;

/* One that looks like a position, or the one that TensorFlow gives to every argument. */
static bool is_generic(const char *name)
{
    bool prefixed = strncmp(name, "arg", 3) == 0 || strncmp(name, "out", 3) == 0;
    return (prefixed && name[3] && !name[3 + strspn(name + 3, "0123456789")]) || strcmp(name, "XLA_Args") == 0;
}

/* Drops the names that would not tell one tensor from the others. The rest move to the module. */
static const char **distinct(Importer *im, Names names)
{
    KilnTable first = {.arena = im->arena};
    const char **kept = KILN_ARRAY(im->arena, const char *, names.count);
    for (int i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!name || !*name || is_generic(name))
            continue;
        void **slot = kiln_table_slot(&first, name, strlen(name));
        if (*slot) {
            *(const char **)*slot = NULL;
        } else {
            kept[i] = kiln_format(&im->module->arena, "%s", name);
            *slot = (void *)&kept[i];
        }
    }
    return kept;
}

static void add_names(Importer *im, Names *names, const SyntaxType *type, const char *name)
{
    for (int i = syntax_tensor_count(type); i > 0; i--)
        KILN_PUSH(im->arena, names, type->is_tuple ? NULL : name);
}

/* A shape-polymorphic export wraps the user's function, which alone has the names. By slot. */
static const char **wrapped_names(Importer *im, const SyntaxFunction *entry)
{
    const char **names = KILN_ARRAY(im->arena, const char *, entry->slot_count);
    KILN_EACH(item, entry->body.ops) {
        const char *name = syntax_find_text(&(*item)->attributes, "callee");
        const SyntaxFunction *callee =
            name && strcmp(name, "_wrapped_jax_export_main") == 0 ? syntax_function(im->program, name) : NULL;
        for (int i = 0; callee && i < callee->arguments.count && i < (*item)->operands.count; i++)
            names[(*item)->operands.items[i]->slot] = callee->arguments.items[i].name;
    }
    return names;
}

const char **import_argument_names(Importer *im, const SyntaxFunction *entry)
{
    const char **wrapped = wrapped_names(im, entry);
    Names names = {0};
    for (int i = 0; i < entry->body.parameters.count; i++) {
        const SyntaxValue *parameter = entry->body.parameters.items[i];
        const SyntaxPort *port = i < entry->arguments.count ? &entry->arguments.items[i] : &(SyntaxPort){0};
        const char *name = syntax_find_text(&port->attributes, "jax.arg_info");
        add_names(im, &names, parameter->type, name ? name : port->name ? port->name : wrapped[parameter->slot]);
    }
    return distinct(im, names);
}

static const char **result_names(Importer *im, const SyntaxFunction *entry)
{
    Names names = {0};
    for (int i = 0; i < entry->result_types.count; i++)
        add_names(im, &names, entry->result_types.items[i],
                  i < entry->results.count ? syntax_find_text(&entry->results.items[i].attributes, "jax.result_info")
                                           : NULL);
    return distinct(im, names);
}

/* A donation is a permission, so one that does not fit is passed over. */
static bool donate(KilnSignature *signature, bool *given, int64_t argument, int64_t result)
{
    if (argument < 0 || argument >= signature->arguments.count || result < 0 || result >= signature->outputs.count)
        return false;
    KilnOutput *output = &signature->outputs.items[result];
    if (given[argument] || output->donor != KILN_NONE || output->size_results ||
        output->type != signature->arguments.items[argument].type)
        return false;
    output->donor = (int)argument;
    return given[argument] = true;
}

static void add_donations(Importer *im, const SyntaxFunction *entry)
{
    KilnSignature *signature = &im->module->signature;
    bool *given = KILN_ARRAY(im->arena, bool, signature->arguments.count);
    if (entry == im->program->entry)
        KILN_EACH(donation, im->program->donations)
            donate(signature, given, donation->argument, donation->result);
    if (entry->arguments.count != signature->arguments.count || entry->result_types.count != signature->outputs.count)
        return;
    for (int i = 0; i < entry->arguments.count; i++) {
        const Attribute *alias = syntax_find(&entry->arguments.items[i].attributes, "tf.aliasing_output");
        if (alias)
            donate(signature, given, i, alias->integer);
    }
    for (int i = 0; i < entry->arguments.count; i++) {
        const Attribute *donor = syntax_find(&entry->arguments.items[i].attributes, "jax.buffer_donor");
        for (int result = 0; donor && donor->integer && !given[i] && result < signature->outputs.count; result++)
            donate(signature, given, i, result);
    }
}

/* Returns the function's results: the outputs, then their actual sizes. */
static Values add_outputs(Importer *im, Tensors results, const char *const *names)
{
    KilnArena *arena = &im->module->arena;
    Values values = {0};
    KILN_EACH(result, results)
        KILN_PUSH(im->arena, &values, result->value);
    for (int i = 0; i < results.count; i++) {
        Tensor result = results.items[i];
        int *places = result.sizes ? KILN_ARRAY(arena, int, result.value->type->rank) : NULL;
        for (int axis = 0; places && axis < result.value->type->rank; axis++) {
            places[axis] = result.sizes[axis] ? values.count : KILN_NONE;
            if (result.sizes[axis])
                KILN_PUSH(im->arena, &values, result.sizes[axis]);
        }
        KILN_PUSH(
            arena, &im->module->signature.outputs,
            (KilnOutput){.name = names[i], .type = result.value->type, .donor = KILN_NONE, .size_results = places});
    }
    return values;
}

KilnResult import_entry(Importer *im, const SyntaxFunction *entry, const KilnType *const *types)
{
    KilnModule *module = im->module;
    int count = import_flat_types(im->arena, entry->body.parameters).count;
    const char **names = import_argument_names(im, entry);
    KilnRegion *body = kiln_region_create(module, count, types);
    Tensors arguments = {0}, results;
    for (int i = 0; i < count; i++) {
        KILN_PUSH(im->arena, &arguments, (Tensor){.value = body->parameters[i]});
        KILN_PUSH(&module->arena, &module->signature.arguments, (KilnArgument){.name = names[i], .type = types[i]});
    }
    KilnBuilder b = {.module = module, .diagnostics = im->diagnostics, .location = entry->location, .region = body};
    Op op = {.im = im, .b = &b, .spelling = kiln_format(im->arena, "@%s", entry->name)};
    KILN_TRY(import_function_body(&op, &b, entry, arguments, &results));
    Values values = add_outputs(im, results, result_names(im, entry));
    kiln_region_set_results(module, body, values.count, values.items);
    module->entry = import_add_function(im, entry->name, body);
    add_donations(im, entry);
    return KILN_DONE;
}
