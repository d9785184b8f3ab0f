/* Reads a module: its version, sizes, functions and signature. */
#include <limits.h>
#include <string.h>

#include "ir/text.h"
#include "ir/text/reader.h"
#include "ir/verify.h"

static bool accept_format_name(KilnScanner *s)
{
    static const char name[] = "kiln-ir";
    if (strncmp(s->at, name, sizeof name - 1) != 0)
        return false;
    kiln_scan_advance(s, sizeof name - 1);
    return true;
}

bool kiln_is_ir_text(const KilnSource *source)
{
    KilnScanner s = kiln_scan_start(source, NULL);
    return accept_format_name(&s);
}

KilnResult kiln_text_end_line(KilnTextReader *r)
{
    if (*r->scanner.at != '\n' && !kiln_scan_at_end(&r->scanner))
        return kiln_scan_fail(&r->scanner, "the end of the line");
    kiln_scan_skip_lines(&r->scanner);
    return KILN_DONE;
}

static KilnResult read_version(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner;
    if (!accept_format_name(s))
        return kiln_scan_fail(s, "'kiln-ir' and a version");
    KilnScanner start = *s;
    int version;
    KILN_TRY(kiln_scan_int(s, 1, INT_MAX, &version));
    if (version > KILN_IR_VERSION)
        return KILN_SCAN_FAIL_AT(&start, "this kiln reads IR up to version %d, found version %d", KILN_IR_VERSION,
                                 version);
    return kiln_text_end_line(r);
}

static KilnResult read_size_declaration(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner, start = *s;
    KilnWord word = kiln_scan_peek_word(s);
    KilnRange range = {0, KILN_MAX_SYMBOLIC_SIZE};
    kiln_scan_advance(s, (size_t)word.length);
    if (kiln_scan_accept_word(s, "in")) {
        KILN_TRY(kiln_scan_expect(s, '['));
        KILN_TRY(kiln_scan_integer(s, 0, KILN_MAX_SYMBOLIC_SIZE - 1, &range.low));
        KILN_TRY(kiln_scan_expect(s, ','));
        KILN_TRY(kiln_scan_integer(s, range.low + 1, KILN_MAX_SYMBOLIC_SIZE, &range.high));
        KILN_TRY(kiln_scan_expect(s, ']'));
    }
    KilnExpr symbol = kiln_add_size_symbol(r->module, kiln_format(&r->scratch, "%.*s", word.length, word.text), range);
    if (!kiln_word_is(word, kiln_expr_text(symbol)))
        return kiln_scan_fail(&start, "a new name for a size, other than i0, i1, ...");
    *kiln_table_slot(&r->sizes, word.text, (size_t)word.length) = (void *)symbol;
    return KILN_DONE;
}

static KilnResult read_assertion(KilnTextReader *r)
{
    KilnArena *arena = &r->module->arena;
    KilnAssertion assertion;
    KilnSizeList values = {0};
    KILN_TRY(kiln_text_read_size(r, &assertion.nonzero));
    KILN_TRY(kiln_scan_expect(&r->scanner, ','));
    KILN_TRY(kiln_scan_string(&r->scanner, arena, &assertion.message));
    while (kiln_scan_accept(&r->scanner, ',')) {
        KilnExpr value;
        KILN_TRY(kiln_text_read_size(r, &value));
        KILN_PUSH(arena, &values, value);
    }
    assertion.value_count = values.count;
    assertion.values = values.items;
    KILN_PUSH(arena, &r->module->signature.assertions, assertion);
    return KILN_DONE;
}

/* As in `@main`. */
static KilnResult read_function_name(KilnTextReader *r, const char **name)
{
    KilnScanner *s = &r->scanner;
    KILN_TRY(kiln_scan_expect(s, '@'));
    KilnWord word = kiln_scan_peek_word(s);
    if (!word.length)
        return kiln_scan_string(s, &r->scratch, name);
    *name = kiln_format(&r->scratch, "%.*s", word.length, word.text);
    kiln_scan_advance(s, (size_t)word.length);
    return KILN_DONE;
}

KilnResult kiln_text_read_known_function(KilnTextReader *r, KilnFunction **function)
{
    KilnScanner start = r->scanner;
    const char *name;
    KILN_TRY(read_function_name(r, &name));
    *function = kiln_table_find(&r->functions, name, strlen(name));
    return *function ? KILN_DONE : KILN_SCAN_FAIL_AT(&start, "@%s is not defined above this line", name);
}

static KilnResult read_function(KilnTextReader *r)
{
    KilnScanner start = r->scanner;
    const char *name;
    KILN_TRY(read_function_name(r, &name));
    void **slot = kiln_table_slot(&r->functions, name, strlen(name));
    if (*slot)
        return KILN_SCAN_FAIL_AT(&start, "@%s is already defined", name);
    KilnRegion *body;
    KILN_TRY(kiln_text_read_function_body(r, &body));
    *slot = kiln_add_function(r->module, name, body);
    return KILN_DONE;
}

static KilnResult read_definitions(KilnTextReader *r)
{
    for (;;) {
        if (kiln_scan_accept_word(&r->scanner, "size"))
            KILN_TRY(read_size_declaration(r));
        else if (kiln_scan_accept_word(&r->scanner, "assert"))
            KILN_TRY(read_assertion(r));
        else if (kiln_scan_accept_word(&r->scanner, "func"))
            KILN_TRY(read_function(r));
        else
            return r->module->functions.count ? KILN_DONE : kiln_scan_fail(&r->scanner, "'size', 'assert' or 'func'");
        KILN_TRY(kiln_text_end_line(r));
    }
}

/* The signature. */

static KilnResult read_entry(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner;
    KilnModule *module = r->module;
    KilnFunction *entry = module->functions.items[module->functions.count - 1];
    int hidden = 0;
    if (kiln_scan_accept_word(s, "entry")) {
        KILN_TRY(kiln_text_read_known_function(r, &entry));
        if (kiln_scan_accept_key(s, "hidden"))
            KILN_TRY(kiln_scan_int(s, 0, entry->body->result_count, &hidden));
        KILN_TRY(kiln_text_end_line(r));
    }
    kiln_set_entry(module, entry);
    module->signature.outputs.count -= hidden;
    return KILN_DONE;
}

static KilnResult read_name_and_type(KilnTextReader *r, const char **name, const KilnType **type)
{
    if (kiln_scan_accept_key(&r->scanner, "name"))
        KILN_TRY(kiln_scan_string(&r->scanner, &r->module->arena, name));
    return kiln_scan_accept_key(&r->scanner, "type") ? kiln_text_read_type(r, type) : KILN_DONE;
}

static KilnResult read_argument(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner;
    KilnSignature *signature = &r->module->signature;
    int index;
    KILN_TRY(kiln_scan_int(s, 0, signature->arguments.count - 1, &index));
    KilnArgument *argument = &signature->arguments.items[index];
    KILN_TRY(read_name_and_type(r, &argument->name, &argument->type));
    argument->mismatches = NULL;
    if (!kiln_scan_accept_key(s, "mismatches"))
        return KILN_DONE;
    const char **messages = KILN_ARRAY(&r->module->arena, const char *, argument->type->rank);
    argument->mismatches = messages;
    KILN_TRY(kiln_scan_expect(s, '['));
    for (int axis = 0; axis < argument->type->rank; axis++) {
        KILN_TRY(axis ? kiln_scan_expect(s, ',') : KILN_DONE);
        if (!kiln_scan_accept_word(s, "_"))
            KILN_TRY(kiln_scan_string(s, &r->module->arena, &messages[axis]));
    }
    return kiln_scan_expect(s, ']');
}

static KilnResult read_size_results(KilnTextReader *r, KilnOutput *output)
{
    KilnScanner *s = &r->scanner;
    int *results = KILN_ARRAY(&r->module->arena, int, output->type->rank);
    output->size_results = results;
    KILN_TRY(kiln_scan_expect(s, '['));
    for (int axis = 0; axis < output->type->rank; axis++) {
        results[axis] = KILN_NONE;
        KILN_TRY(axis ? kiln_scan_expect(s, ',') : KILN_DONE);
        if (!kiln_scan_accept_word(s, "_"))
            KILN_TRY(kiln_scan_int(s, r->module->signature.outputs.count, r->module->entry->body->result_count - 1,
                                   &results[axis]));
    }
    return kiln_scan_expect(s, ']');
}

static KilnResult read_output(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner;
    KilnSignature *signature = &r->module->signature;
    int index;
    KILN_TRY(kiln_scan_int(s, 0, signature->outputs.count - 1, &index));
    KilnOutput *output = &signature->outputs.items[index];
    KILN_TRY(read_name_and_type(r, &output->name, &output->type));
    if (kiln_scan_accept_key(s, "donor"))
        KILN_TRY(kiln_scan_int(s, 0, signature->arguments.count - 1, &output->donor));
    output->size_results = NULL;
    if (kiln_scan_accept_key(s, "sizes"))
        KILN_TRY(read_size_results(r, output));
    output->optional = kiln_scan_accept_word(s, "optional");
    return KILN_DONE;
}

static KilnResult read_module(KilnTextReader *r)
{
    KilnScanner *s = &r->scanner;
    KILN_TRY(read_version(r));
    KILN_TRY(read_definitions(r));
    KILN_TRY(read_entry(r));
    while (!kiln_scan_at_end(s)) {
        if (kiln_scan_accept_word(s, "argument"))
            KILN_TRY(read_argument(r));
        else if (kiln_scan_accept_word(s, "output"))
            KILN_TRY(read_output(r));
        else
            return kiln_scan_fail(s, "'func', 'entry', 'argument' or 'output', in that order");
        KILN_TRY(kiln_text_end_line(r));
    }
    return kiln_verify(r->module, s->diagnostics);
}

KilnResult kiln_read_ir(const KilnSource *source, KilnModule *module, KilnDiagnostics *diagnostics)
{
    KilnTextReader r = {.scanner = kiln_scan_start(source, diagnostics),
                        .module = module,
                        .sizes.arena = &r.scratch,
                        .functions.arena = &r.scratch,
                        .values.arena = &r.scratch};
    KilnResult result = read_module(&r);
    kiln_arena_release(&r.scratch);
    return result;
}
