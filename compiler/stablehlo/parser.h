/* What the parts of the StableHLO parser share. */
#ifndef KILN_COMPILER_STABLEHLO_PARSER_H
#define KILN_COMPILER_STABLEHLO_PARSER_H

#include "compiler/stablehlo/parse.h"

/* What kiln keeps of a `loc(...)`. An alias may be defined after its uses, which share one of these. */
typedef struct Place {
    const char *name, *origin;
} Place;

/* Where to copy a part of a place once the whole file has been read. */
typedef struct PlaceUse {
    const char *const *from;
    const char **to;
} PlaceUse;

/* A `dense_resource<name>`, whose data stands at the end of the file. */
typedef struct Resource {
    const char *name;
    Dense *dense;
    Cursor cursor;
} Resource;

typedef struct Parser {
    Scanner *s;
    SyntaxProgram *program;
    SyntaxFunction *function;
    KilnTable values;             /* By name: the definition in scope. */
    KILN_LIST(void **) in_scope;  /* The places in `values` that open regions have filled. */
    KilnTable places, attributes; /* Aliases, by name. */
    KILN_LIST(PlaceUse) place_uses;
    KILN_LIST(Resource) resources;
    KilnTable resource_data; /* By name: the cursor at its string. */
} Parser;

/* An op while it is being read. */
typedef struct OpDraft {
    SyntaxOp *op;
    Cursor start;
    int64_t named_results;
    SyntaxTypes result_types;
} OpDraft;

/* types.c */
const SyntaxType *parse_type(Parser *p);
/* Reads a scalar type as that of a tensor of rank 0. */
const SyntaxType *parse_scalar_or_type(Parser *p);
/* Types with commas between them, and no brackets around. */
SyntaxTypes parse_types(Parser *p);
/* One type, or any number in parentheses. */
SyntaxTypes parse_result_types(Parser *p);
void parse_function_type(Parser *p, SyntaxTypes *inputs, SyntaxTypes *results);

/* attributes.c */
const char *parse_symbol(Parser *p);
/* In an op's pretty form a number has no type after it, and a colon there starts the op's own. */
Attribute parse_attribute(Parser *p, bool typed);
/* Appends to `attributes`, where the next token opens a dictionary. */
void parse_optional_dictionary(Parser *p, Attributes *attributes);
void parse_convolution_labels(Parser *p, Attributes *attributes);
void parse_file_metadata(Parser *p);
void parse_resource_data(Parser *p);

/* locations.c */
/* Never NULL. */
const Place *parse_optional_location(Parser *p);
void parse_alias(Parser *p);
void parse_use_place(Parser *p, const char *const *from, const char **to);

/* ops.c */
const char *parse_value_name(Parser *p);
const SyntaxValue *parse_operand(Parser *p);
/* The last type stands for any operands beyond the list. */
void parse_check_operands(Parser *p, const OpDraft *draft, SyntaxTypes types);
/* `(operand types) -> result types` */
void parse_op_type(Parser *p, OpDraft *draft);
/* `%name: type`, with any attributes and location. `port` may be NULL. */
const SyntaxValue *parse_parameter(Parser *p, SyntaxPort *port);
/* `{ ... }`, where the region's parameters come from the op's own syntax or from a block label. */
void parse_region(Parser *p, SyntaxRegion *region, SyntaxPorts *ports);
void parse_op_region(Parser *p, SyntaxOp *op, SyntaxValues parameters);
/* Without the dialect where that is StableHLO or its forerunner. */
const char *parse_canonical_name(const char *spelling);

/* pretty.c */
void parse_pretty_op(Parser *p, OpDraft *draft);

/* shape_ops.c */
/* Returns false, having read nothing, where the op is none of these. */
bool parse_shape_op(Parser *p, OpDraft *draft);

#endif
