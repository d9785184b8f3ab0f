/* HLO's opcodes and attributes, under StableHLO's names. Attributes that kiln has no use for are skipped. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/reader.h"
#include "compiler/stablehlo/parse.h"
#include "compiler/syntax/common.h"

typedef struct Translation {
    const char *from, *to;
} Translation;

static const char *translate(const Translation *table, const char *text)
{
    for (; table->from; table++)
        if (strcmp(table->from, text) == 0)
            return table->to;
    return NULL;
}

const char *hlo_op_name(KilnArena *arena, const char *opcode)
{
    static const Translation renamed[] = {
        {"acos", "chlo.acos"},
        {"acosh", "chlo.acosh"},
        {"asin", "chlo.asin"},
        {"asinh", "chlo.asinh"},
        {"atanh", "chlo.atanh"},
        {"bitcast", "hlo.bitcast"},
        {"broadcast", "broadcast_in_dim"},
        {"call", "func.call"},
        {"conditional", "case"},
        {"cosh", "chlo.cosh"},
        {"dot", "dot_general"},
        {"dynamic-reshape", "hlo.dynamic_reshape"},
        {"fusion", "hlo.fusion"},
        {"mulhi", "chlo.mulhi"},
        {"opt-barrier", "optimization_barrier"},
        {"rng", "hlo.rng"},
        {"sinh", "chlo.sinh"},
        {0},
    };
    const char *name = translate(renamed, opcode);
    if (name)
        return name;
    char *spelling = kiln_format(arena, "%s", opcode);
    for (char *dash = spelling; (dash = strchr(dash, '-'));)
        *dash = '_';
    return spelling;
}

void hlo_skip_value(Scanner *s)
{
    do
        scan_skip(s);
    while (!scan_at_end(s) && scan_is_attached(s) && !strchr(",})", scan_peek(s)));
}

Attribute hlo_value(Scanner *s)
{
    static const Translation words[] = {
        {"rng_three_fry", "THREE_FRY"}, {"rng_philox", "PHILOX"}, {"rng_default", "DEFAULT"},
        {"rng_uniform", "UNIFORM"},     {"rng_normal", "NORMAL"}, {0},
    };
    if (scan_peek(s) == '"')
        return syntax_text(NULL, scan_string(s));
    if (scan_at_number(s) || scan_sees(s, "true") || scan_sees(s, "false"))
        return stablehlo_parse_attribute(s);
    if (scan_peek(s) == '%' || scan_at_word(s)) {
        const char *word = hlo_name(s, "a value"), *meaning = translate(words, word);
        return syntax_text(NULL, meaning ? meaning : word);
    }
    Attribute list = {.kind = ATTRIBUTE_LIST};
    scan_expect(s, "{");
    if (!scan_enter(s))
        return list;
    SCAN_LIST(s, "}") {
        Attribute item = hlo_value(s);
        KILN_PUSH(s->arena, &list.items, item);
    }
    scan_leave(s);
    return list;
}

Attribute hlo_record(Scanner *s)
{
    Attribute record = {.kind = ATTRIBUTE_DICTIONARY};
    scan_expect(s, "{");
    while (!s->failed && !scan_accept(s, "}")) {
        const char *name = scan_word(s, "a field or '}'");
        scan_expect(s, "=");
        if (scan_peek(s) == '"')
            KILN_PUSH(s->arena, &record.items, syntax_text(name, scan_string(s)));
        else if (scan_at_number(s))
            KILN_PUSH(s->arena, &record.items, syntax_integer(name, scan_integer(s)));
        else
            hlo_skip_value(s);
    }
    return record;
}

static void add(Scanner *s, SyntaxOp *op, const char *name, Attribute value)
{
    value.name = name;
    KILN_PUSH(s->arena, &op->attributes, value);
}

/* `1_2x3_4` is a list for each axis. */
static Attribute read_per_axis(Scanner *s)
{
    Cursor start = s->cursor;
    Attribute axes = {.kind = ATTRIBUTE_LIST}, axis = axes;
    for (const char *at = scan_word(s, "numbers for each axis"); !s->failed;) {
        char *end;
        syntax_append_integer(s->arena, &axis, strtoll(at, &end, 10));
        if (end == at || !strchr("x_", *end))
            scan_fail_at(s, start, "expected numbers with 'x' between the axes, as in 3x3 or 0_1x0_1");
        if (*end != '_') {
            KILN_PUSH(s->arena, &axes.items, axis);
            axis.items = (Attributes){0};
        }
        if (!*end)
            break;
        at = end + 1;
    }
    return axes;
}

static void read_window(HloReader *r, SyntaxOp *op)
{
    static const Translation of_reduction[] = {
        {"size", "window_dimensions"},    {"stride", "window_strides"},       {"pad", "padding"},
        {"lhs_dilate", "base_dilations"}, {"rhs_dilate", "window_dilations"}, {0},
    };
    static const Translation of_convolution[] = {
        {"lhs_dilate", "lhs_dilation"}, {"rhs_dilate", "rhs_dilation"}, {"rhs_reversal", "window_reversal"}, {0}};
    Scanner *s = r->s;
    scan_expect(s, "{");
    while (!s->failed && !scan_accept(s, "}")) {
        Cursor start = s->cursor;
        const char *field = scan_word(s, "a field of the window");
        const char *name = strcmp(op->name, "convolution") == 0 ? translate(of_convolution, field) : NULL;
        if (!name && !(name = translate(of_reduction, field)))
            scan_fail_at(s, start, "expected a field of the window, found '%s'", field);
        scan_expect(s, "=");
        add(s, op, name, read_per_axis(s));
    }
}

/* Turns a list for each axis into one list for each of three names. */
static void add_columns(Scanner *s, SyntaxOp *op, Attributes axes, const char *const names[3], int64_t fallback)
{
    for (int column = 0; column < 3; column++) {
        Attribute list = {.kind = ATTRIBUTE_LIST};
        KILN_EACH(axis, axes)
            syntax_append_integer(s->arena, &list,
                                  column < axis->items.count ? axis->items.items[column].integer : fallback);
        add(s, op, names[column], list);
    }
}

static void read_padding(HloReader *r, SyntaxOp *op)
{
    static const char *const names[] = {"edge_padding_low", "edge_padding_high", "interior_padding"};
    add_columns(r->s, op, read_per_axis(r->s).items, names, 0);
}

static void read_slice(HloReader *r, SyntaxOp *op)
{
    static const char *const names[] = {"start_indices", "limit_indices", "strides"};
    Scanner *s = r->s;
    Attributes axes = {0};
    scan_expect(s, "{");
    SCAN_LIST(s, "}") {
        Attribute axis = {.kind = ATTRIBUTE_LIST};
        scan_expect(s, "[");
        do
            syntax_append_integer(s->arena, &axis, scan_integer(s));
        while (scan_accept(s, ":"));
        scan_expect(s, "]");
        KILN_PUSH(s->arena, &axes, axis);
    }
    add_columns(s, op, axes, names, 1);
}

static void read_labels(HloReader *r, SyntaxOp *op)
{
    Scanner *s = r->s;
    Cursor start = s->cursor;
    char *input = kiln_format(s->arena, "%s", scan_word(s, "axis labels")), *kernel = strchr(input, '_');
    if (kernel)
        *kernel++ = '\0';
    scan_expect(s, "->");
    const char *output = scan_word(s, "axis labels");
    scan_label_convolution(s, start, (const char *[]){input, kernel ? kernel : "", output}, &op->attributes);
}

static void read_dimensions(HloReader *r, SyntaxOp *op)
{
    static const Translation lists[] = {
        {"broadcast_in_dim", "broadcast_dimensions"}, {"transpose", "permutation"}, {0}};
    Attribute value = hlo_value(r->s);
    const char *name = translate(lists, op->name);
    add(r->s, op, name ? name : "dimensions", value);
    if (value.items.count == 1)
        add(r->s, op, "dimension", value.items.items[0]);
}

static void read_order(HloReader *r, SyntaxOp *op)
{
    if (strcmp(scan_word(r->s, "an order"), "TOTAL") == 0)
        add(r->s, op, "compare_type", syntax_text(NULL, "TOTALORDER"));
}

/* Groups may also be given as a reshaped range of devices, which is left opaque unless it is the first alone. */
static void read_replica_groups(HloReader *r, SyntaxOp *op)
{
    Scanner *s = r->s;
    if (scan_peek(s) == '{') {
        add(s, op, "replica_groups", hlo_value(s));
    } else if (!scan_accept(s, "[1,1]<=[1]")) {
        hlo_skip_value(s);
        add(s, op, "replica_groups", (Attribute){0});
    }
}

/* A string, JSON, or an MLIR dictionary, which may itself be in a string. */
static void read_backend_config(HloReader *r, SyntaxOp *op)
{
    Scanner *s = r->s;
    Cursor start = s->cursor;
    const char *text = scan_peek(s) == '"' ? scan_string(s) : (hlo_skip_value(s), scan_text_since(s, start));
    KilnSource source = {s->source->path, text, strlen(text)};
    Scanner inner = scan_start(&source, s->arena, s->arena, &(KilnDiagnostics){0});
    Attribute dictionary = *text == '{' ? stablehlo_parse_attribute(&inner) : (Attribute){0};
    add(s, op, "backend_config", dictionary.text && !inner.failed ? dictionary : syntax_text(NULL, text));
}

static void append_layouts(KilnArena *arena, Attribute *layouts, const SyntaxType *type)
{
    Attribute layout = {.kind = ATTRIBUTE_LIST};
    for (int i = 0; i < type->rank; i++)
        syntax_append_integer(arena, &layout, type->layout ? type->layout[i] : type->rank - 1 - i);
    if (!type->is_tuple)
        KILN_PUSH(arena, &layouts->items, layout);
    KILN_EACH(member, type->members)
        append_layouts(arena, layouts, *member);
}

static void read_layout_constraints(HloReader *r, SyntaxOp *op)
{
    Scanner *s = r->s;
    Attribute operands = {.kind = ATTRIBUTE_LIST}, results = operands;
    scan_expect(s, "{");
    SCAN_LIST(s, "}")
        append_layouts(s->arena, &operands, hlo_shape(s));
    append_layouts(s->arena, &results, op->results.items[0]->type);
    add(s, op, "operand_layouts", operands);
    add(s, op, "result_layouts", results);
}

static const SyntaxFunction *read_computation(HloReader *r)
{
    Cursor start = r->s->cursor;
    const char *name = hlo_name(r->s, "a computation");
    const SyntaxFunction *function = syntax_function(r->program, name);
    if (!function)
        scan_fail_at(r->s, start, "the computation %s is not defined above", name);
    return function;
}

static void read_region(HloReader *r, SyntaxOp *op, int place)
{
    const SyntaxFunction *function = read_computation(r);
    if (!function)
        return;
    if (strcmp(op->name, "func.call") == 0) {
        add(r->s, op, "callee", syntax_text(NULL, function->name));
        return;
    }
    while (op->regions.count <= place)
        KILN_PUSH(r->s->arena, &op->regions, NULL);
    op->regions.items[place] = &function->body;
}

static void read_first_region(HloReader *r, SyntaxOp *op)
{
    read_region(r, op, 0);
}

static void read_second_region(HloReader *r, SyntaxOp *op)
{
    read_region(r, op, 1);
}

static void read_branches(HloReader *r, SyntaxOp *op)
{
    scan_expect(r->s, "{");
    SCAN_LIST(r->s, "}")
        read_region(r, op, op->regions.count);
}

static const Attribute *row_of(HloReader *r, int table, const Attribute *record, const char *field)
{
    const Attribute *number = record ? syntax_find(&record->items, field) : NULL;
    return number ? kiln_table_find(&r->tables[table], &number->integer, sizeof number->integer) : NULL;
}

/* The user's line stands in the metadata itself, or in the tables that it points into. */
static const char *origin_of(HloReader *r, const Attribute *metadata)
{
    const Attribute *frame = row_of(r, HLO_FRAMES, metadata, "stack_frame_id");
    const Attribute *place = row_of(r, HLO_LOCATIONS, frame, "file_location_id");
    const Attribute *file =
        place ? row_of(r, HLO_FILES, place, "file_name_id") : syntax_find(&metadata->items, "source_file");
    const Attribute *line = place ? syntax_find(&place->items, "line") : syntax_find(&metadata->items, "source_line");
    if (!file || file->kind != ATTRIBUTE_TEXT || !line)
        return NULL;
    return kiln_format(r->s->lasting, "%s:%" PRId64, file->text, line->integer);
}

static void read_attribute(HloReader *r, SyntaxOp *op, const char *key)
{
    static const struct {
        const char *key;
        void (*read)(HloReader *r, SyntaxOp *op);
    } readers[] = {
        {"dimensions", read_dimensions},
        {"slice", read_slice},
        {"window", read_window},
        {"padding", read_padding},
        {"dim_labels", read_labels},
        {"order", read_order},
        {"replica_groups", read_replica_groups},
        {"backend_config", read_backend_config},
        {"operand_layout_constraints", read_layout_constraints},
        {"to_apply", read_first_region},
        {"calls", read_first_region},
        {"condition", read_first_region},
        {"body", read_second_region},
        {"select", read_first_region},
        {"scatter", read_second_region},
        {"true_computation", read_first_region},
        {"false_computation", read_second_region},
        {"branch_computations", read_branches},
    };
    static const Translation renamed[] = {
        {"custom_call_target", "call_target_name"},
        {"direction", "comparison_direction"},
        {"distribution", "rng_distribution"},
        {"algorithm", "rng_algorithm"},
        {"dynamic_slice_sizes", "slice_sizes"},
        {"lhs_batch_dims", "lhs_batching_dimensions"},
        {"lhs_contracting_dims", "lhs_contracting_dimensions"},
        {"rhs_batch_dims", "rhs_batching_dimensions"},
        {"rhs_contracting_dims", "rhs_contracting_dimensions"},
        {"type", "compare_type"},
        {0},
    };
    static const char kept[] = " batch_group_count called_computations collapsed_slice_dims epsilon exponent_bits "
                               "feature_group_count feature_index fft_length fft_type index index_vector_dim "
                               "input_batching_dims inserted_window_dims iota_dimension k largest left_side lower "
                               "mantissa_bits offset_dims operand_batching_dims scatter_dims_to_operand_dims "
                               "scatter_indices_batching_dims slice_sizes source_target_pairs start_index_map "
                               "start_indices_batching_dims transpose_a unit_diagonal update_window_dims ";
    for (int i = 0; i < KILN_COUNT_OF(readers); i++) {
        if (strcmp(readers[i].key, key) == 0) {
            readers[i].read(r, op);
            return;
        }
    }
    const char *name = strstr(kept, kiln_format(r->s->arena, " %s ", key)) ? key : translate(renamed, key);
    if (name)
        add(r->s, op, name, hlo_value(r->s));
    else
        hlo_skip_value(r->s);
}

const char *hlo_read_attributes(HloReader *r, SyntaxOp *op)
{
    Scanner *s = r->s;
    Cursor start = s->cursor;
    const char *name = NULL;
    while (scan_accept(s, ",")) {
        const char *key = scan_word(s, "an attribute");
        scan_expect(s, "=");
        if (strcmp(key, "metadata") == 0) {
            Attribute metadata = hlo_record(s);
            name = syntax_find_text(&metadata.items, "op_name");
            op->location->origin = scan_telling_origin(s, origin_of(r, &metadata), name);
        } else {
            read_attribute(r, op, key);
        }
    }
    if (op->regions.count && !op->regions.items[0])
        scan_fail_at(s, start, "%s lacks the first of its two computations", op->spelling);
    return name;
}
