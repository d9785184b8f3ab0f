#include "tools/kiln/calling/print.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/type.h"

enum { MOST_SHOWN_WHOLE = 1000, EDGE_ITEMS = 3, LINE_COLUMNS = 100, NUMBER_BYTES = 32 };

typedef struct Printer {
    const KilnTensor *tensor;
    bool abridged;
    bool measuring; /* The first of two walks only finds the width. */
    int width;
} Printer;

static void format_float(char *text, KilnElement element, const void *data)
{
    double value = kiln_load_float(element, data);
    for (int digits = 1; isfinite(value) && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*g", digits, value);
        uint64_t stored = 0;
        kiln_store_float(element, &stored, strtod(text, NULL));
        if (memcmp(&stored, data, (size_t)kiln_elements[element].bytes) == 0)
            break;
    }
    /* Whole numbers of a readable length are spelt out: 100, not 1e+02. */
    if (!isfinite(value) || (fabs(value) < 1e9 && value == trunc(value)))
        snprintf(text, NUMBER_BYTES, "%.0f", isnan(value) ? NAN : value);
}

static void format_element(char *text, KilnElement element, const char *data)
{
    if (kiln_is_complex(element)) {
        KilnElement part = kiln_part_element(element);
        char real[NUMBER_BYTES] = "", imaginary[NUMBER_BYTES] = "";
        format_float(real, part, data);
        format_float(imaginary, part, data + kiln_elements[part].bytes);
        sprintf(text, "%s%s%sj", real, *imaginary == '-' ? "" : "+", imaginary);
    } else if (kiln_is_float(element)) {
        format_float(text, element, data);
    } else if (element == KILN_BOOL) {
        sprintf(text, "%s", *data ? "true" : "false");
    } else if (kiln_is_signed(element)) {
        sprintf(text, "%" PRId64, kiln_load_integer(element, data));
    } else {
        sprintf(text, "%" PRIu64, (uint64_t)kiln_load_integer(element, data));
    }
}

static void put(const Printer *printer, const char *text)
{
    if (!printer->measuring)
        fputs(text, stdout);
}

static void put_element(Printer *printer, int64_t position)
{
    KilnElement element = (KilnElement)printer->tensor->type;
    char text[3 * NUMBER_BYTES];
    format_element(text, element, (const char *)printer->tensor->data + position * kiln_elements[element].bytes);
    if (!printer->measuring)
        printf("%*s", printer->width, text);
    else if ((int)strlen(text) > printer->width)
        printer->width = (int)strlen(text);
}

/* What stands between `shown` items of an axis and the next. */
static void put_gap(const Printer *printer, int axis, int64_t shown)
{
    int inner_axes = printer->tensor->rank - 1 - axis;
    if (printer->measuring)
        return;
    if (inner_axes == 0 && shown % (LINE_COLUMNS / (printer->width + 1)) != 0)
        putchar(' ');
    else
        printf("%s%*s", inner_axes > 1 ? "\n\n" : "\n", axis + 1, "");
}

/* `position` counts the blocks of this depth that come before. */
static void put_block(Printer *printer, int axis, int64_t position)
{
    if (axis == printer->tensor->rank) {
        put_element(printer, position);
        return;
    }
    int64_t size = printer->tensor->shape[axis];
    put(printer, "[");
    for (int64_t i = 0, shown = 0; i < size; i++, shown++) {
        if (shown)
            put_gap(printer, axis, shown);
        if (printer->abridged && i == EDGE_ITEMS && size > 2 * EDGE_ITEMS) {
            put(printer, "...");
            i = size - EDGE_ITEMS - 1;
        } else {
            put_block(printer, axis + 1, position * size + i);
        }
    }
    put(printer, "]");
}

void print_tensor(const char *name, const KilnTensor *tensor)
{
    uint64_t count = 1;
    printf("%s: %s[", name, kiln_elements[tensor->type].spelling);
    for (int axis = 0; axis < tensor->rank; axis++) {
        printf("%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
        count *= (uint64_t)tensor->shape[axis];
    }
    fputs(count && tensor->rank > 1 ? "] =\n" : "] = ", stdout);
    Printer printer = {.tensor = tensor, .abridged = count > MOST_SHOWN_WHOLE, .measuring = true};
    if (count) {
        put_block(&printer, 0, 0);
        printer.measuring = false;
        put_block(&printer, 0, 0);
    }
    puts(count ? "" : "[]");
}
