/* Finding the rule for an op, and saying what to do about the ops that have none. */
#include <string.h>

#include "compiler/expand/linalg.h"
#include "compiler/expand/special.h"
#include "compiler/import/importer.h"

/* A function is imported once for each set of argument sizes, which only a contrived program makes many. */
enum { IMPORTS_FOR_EACH_OP = 100, SPARE_IMPORTS = 200000 };

KilnTable *import_index_rules(KilnArena *arena)
{
    static const Rule *const families[] = {
        import_elementwise_rules, import_movement_rules,    import_indexing_rules,  import_reduction_rules,
        import_window_rules,      import_product_rules,     import_numerical_rules, import_control_rules,
        import_device_rules,      import_custom_call_rules, import_shape_rules,
    };
    KilnTable *index = KILN_NEW(arena, KilnTable);
    index->arena = arena;
    for (int i = 0; i < KILN_COUNT_OF(families); i++)
        for (const Rule *rule = families[i]; rule->name; rule++)
            *kiln_table_slot(index, rule->name, strlen(rule->name)) = (void *)rule;
    return index;
}

static const Rule *rule_named(const Importer *im, const char *name)
{
    return kiln_table_find(im->rules, name, strlen(name));
}

const char *import_user_symbol(const Importer *im, const char *target)
{
    for (int i = 0; i < im->options->custom_target_count; i++) {
        const KilnCustomTarget *custom = &im->options->custom_targets[i];
        if (strcmp(custom->target, target) == 0)
            return custom->symbol ? custom->symbol : custom->target;
    }
    return NULL;
}

static const char *custom_call_target(const SyntaxOp *op)
{
    if (strcmp(op->name, "custom_call") != 0)
        return NULL;
    const char *target = syntax_find_text(&op->attributes, "call_target_name");
    return target ? target : "";
}

static const Rule *rule_or_special(const Importer *im, const char *name)
{
    const Rule *rule = rule_named(im, name);
    bool special = !rule && strncmp(name, "chlo.", strlen("chlo.")) == 0 && kiln_find_special(name + strlen("chlo."));
    return special ? rule_named(im, "a special function") : rule;
}

const Rule *import_unbroadcast_rule(const Importer *im, const char *name)
{
    if (strncmp(name, BROADCASTING_PREFIX, strlen(BROADCASTING_PREFIX)) != 0)
        return NULL;
    name += strlen(BROADCASTING_PREFIX);
    const Rule *rule = rule_named(im, kiln_find_special(name) ? "a special function" : name);
    return rule && rule->flags & ELEMENTWISE && rule->region_count == 0 ? rule : NULL;
}

const Rule *import_find_rule(const Importer *im, const SyntaxOp *op)
{
    if (strpbrk(op->name, " @"))
        return NULL;
    if (import_unbroadcast_rule(im, op->name))
        return rule_named(im, "a broadcasting op");
    const char *target = custom_call_target(op);
    if (target && import_user_symbol(im, target))
        return rule_named(im, "a user's call");
    if (target && kiln_is_lapack_target(target))
        return rule_named(im, "a LAPACK call");
    if (target && strstr(target, "_ffi") && kiln_find_special(target))
        return rule_named(im, "a special function");
    if (target)
        return rule_named(im, kiln_format(im->arena, "@%s", target));
    const char *composite = strcmp(op->name, "composite") == 0 ? syntax_find_text(&op->attributes, "name") : NULL;
    const Rule *own =
        composite && strncmp(composite, "chlo.", strlen("chlo.")) == 0 ? rule_or_special(im, composite) : NULL;
    return own ? own : rule_or_special(im, op->name);
}

static const char *advice_for_target(KilnArena *arena, const char *target)
{
    static const char *const other_platforms[] = {"cu", "hip", "tpu_", "__gpu", "__cu", "mosaic", "triton"};
    if (strstr(target, "callback"))
        return "compiled code cannot call back into Python; remove jax.debug.print and the callbacks, or write the "
               "function in C and call it through jax.ffi.ffi_call and --custom-call";
    if (strncmp(target, "lapack_", strlen("lapack_")) == 0 || strncmp(target, "blas_", strlen("blas_")) == 0)
        return "kiln has the lapack_*_ffi routines listed in docs/support.md; export with a current JAX";
    const char *advice = kiln_format(arena, "to supply it as a C function, pass --custom-call %s --link FILE", target);
    for (int i = 0; i < KILN_COUNT_OF(other_platforms); i++)
        if (strncmp(target, other_platforms[i], strlen(other_platforms[i])) == 0)
            return kiln_format(arena, "%s; if it comes from a GPU or TPU export, export for the CPU instead", advice);
    return advice;
}

static const char *advice_for_op(const SyntaxOp *op)
{
    static const struct {
        const char *part, *advice;
    } kinds[] = {
        {"infeed", "pass the data as an argument instead"},
        {"outfeed", "return the data as a result instead"},
        {"send", "kiln compiles for one device and has no host callbacks; return the data as a result instead"},
        {"recv", "kiln compiles for one device and has no host callbacks; pass the data as an argument instead"},
        {"quantize", "export the model with plain integer tensors and explicit scales"},
        {"tf.", "lower TensorFlow's ops first, with jit_compile=True and experimental_get_compiler_ir"},
    };
    for (int i = 0; i < KILN_COUNT_OF(kinds); i++)
        if (strstr(op->name, kinds[i].part))
            return kinds[i].advice;
    return "kiln reads StableHLO, CHLO and HLO, as docs/support.md lists";
}

typedef struct Survey {
    Importer *im;
    KILN_LIST(const SyntaxFunction *) reached;
    KilnTable seen_functions, reported;
} Survey;

static void reach(Survey *survey, const SyntaxFunction *function)
{
    if (!function || kiln_table_get(&survey->seen_functions, function))
        return;
    *kiln_table_slot_of(&survey->seen_functions, function) = survey;
    KILN_PUSH(survey->im->arena, &survey->reached, function);
}

static void reach_named(Survey *survey, const Attribute *symbol)
{
    if (symbol && symbol->kind == ATTRIBUTE_TEXT)
        reach(survey, syntax_function(survey->im->program, symbol->text));
}

static void report(Survey *survey, const SyntaxOp *op)
{
    Importer *im = survey->im;
    const char *target = custom_call_target(op), *name = target ? target : op->spelling;
    void **slot = kiln_table_slot(&survey->reported, name, strlen(name));
    if (*slot)
        return;
    *slot = survey;
    kiln_fail(im->diagnostics, op->location, "unsupported %s '%s': %s", target ? "custom call" : "op", name,
              target ? advice_for_target(im->arena, target) : advice_for_op(op));
}

static void survey_region(Survey *survey, const SyntaxRegion *region)
{
    Importer *im = survey->im;
    KILN_EACH(item, region->ops) {
        const SyntaxOp *op = *item;
        const Rule *rule = import_find_rule(im, op);
        im->budget += IMPORTS_FOR_EACH_OP;
        if (!rule)
            report(survey, op);
        else
            im->tracks_sizes |=
                (rule->flags & READS_SIZES) || syntax_find(&op->attributes, "indices_of_shape_operands");
        reach_named(survey, syntax_find(&op->attributes, "callee"));
        if (rule && strcmp(rule->name, "composite") == 0)
            reach_named(survey, syntax_find(&op->attributes, "decomposition"));
        const Attribute *called = syntax_find(&op->attributes, "called_computations");
        if (called)
            reach_named(survey, called->items.items);
        KILN_EACH(inner, op->regions) {
            if ((*inner)->function)
                reach(survey, (*inner)->function);
            else
                survey_region(survey, *inner);
        }
    }
}

KilnResult import_survey(Importer *im, const SyntaxFunction *entry)
{
    Survey survey = {.im = im, .seen_functions.arena = im->arena, .reported.arena = im->arena};
    im->budget = SPARE_IMPORTS;
    reach(&survey, entry);
    for (int i = 0; i < survey.reached.count; i++)
        survey_region(&survey, &survey.reached.items[i]->body);
    return survey.reported.count ? KILN_FAILED : KILN_DONE;
}
