/* `loc(...)`, of which kiln keeps the outermost name and the innermost line of the user's source. */
#include <inttypes.h>
#include <string.h>

#include "compiler/stablehlo/parser.h"
#include "compiler/syntax/common.h"

static const Place nowhere;

static Place *aliased_place(Parser *p, const char *name)
{
    void **slot = kiln_table_slot(&p->places, name, strlen(name));
    if (!*slot)
        *slot = KILN_NEW(p->s->arena, Place);
    return *slot;
}

static const Place *parse_place(Parser *p);

/* `"file":line:column`, perhaps with the end of a range; or `"name"`, perhaps around another place. */
static Place parse_quoted_place(Parser *p)
{
    Scanner *s = p->s;
    const char *text = scan_string(s);
    if (scan_accept(s, ":")) {
        int64_t line = scan_integer(s), column = scan_accept(s, ":") ? scan_integer(s) : 0;
        if (scan_keyword(s, "to"))
            while (scan_at_number(s) || scan_peek(s) == ':')
                scan_skip(s);
        return (Place){.origin = kiln_format(s->lasting, "%s:%" PRId64 ":%" PRId64, text, line, column)};
    }
    Place place = {.name = text};
    if (scan_accept(s, "(")) {
        place.origin = scan_telling_origin(s, parse_place(p)->origin, text);
        scan_expect(s, ")");
    }
    return place;
}

static void add_fallback(Place *place, const Place *fallback)
{
    if (!place->origin)
        place->origin = fallback->origin;
}

static const Place *parse_place(Parser *p)
{
    Scanner *s = p->s;
    if (scan_accept(s, "#"))
        return aliased_place(p, scan_word(s, "a location"));
    if (scan_keyword(s, "unknown") || !scan_enter(s))
        return &nowhere;
    Place *place = KILN_NEW(s->arena, Place);
    if (scan_accept(s, "callsite(")) {
        add_fallback(place, parse_place(p));
        scan_expect_keyword(s, "at");
        add_fallback(place, parse_place(p));
        scan_expect(s, ")");
    } else if (scan_keyword(s, "fused")) {
        if (scan_peek(s) == '<')
            scan_skip(s);
        scan_expect(s, "[");
        const char *name = NULL;
        SCAN_LIST(s, "]") {
            const Place *part = parse_place(p);
            name = name ? name : part->name;
            add_fallback(place, part);
        }
        place->origin = scan_telling_origin(s, place->origin, name);
    } else {
        *place = parse_quoted_place(p);
    }
    scan_leave(s);
    return place;
}

const Place *parse_optional_location(Parser *p)
{
    if (!scan_accept(p->s, "loc("))
        return &nowhere;
    const Place *place = parse_place(p);
    scan_expect(p->s, ")");
    return place;
}

void parse_alias(Parser *p)
{
    Scanner *s = p->s;
    Cursor start = s->cursor;
    scan_expect(s, "#");
    if (!scan_is_attached(s))
        scan_fail_at(s, start, "expected an alias after '#'; a comment starts with //");
    const char *name = scan_word(s, "an alias");
    scan_expect(s, "=");
    if (scan_sees(s, "loc(")) {
        const Place *place = parse_optional_location(p);
        *aliased_place(p, name) = *place;
    } else {
        Attribute attribute = parse_attribute(p, true);
        *kiln_table_slot(&p->attributes, name, strlen(name)) = KILN_COPY(s->arena, Attribute, &attribute, 1);
    }
}

void parse_use_place(Parser *p, const char *const *from, const char **to)
{
    if (from != &nowhere.name && from != &nowhere.origin)
        KILN_PUSH(p->s->arena, &p->place_uses, (PlaceUse){from, to});
}
