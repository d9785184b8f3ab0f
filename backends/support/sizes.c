#include "backends/support/sizes.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/layout.h"
#include "runtime/options.h"

enum { MESSAGE_ROOM = 1024 };

typedef struct Text {
    char characters[MESSAGE_ROOM];
    size_t length;
} Text;

__attribute__((format(printf, 2, 3))) static void append(Text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text->characters + text->length, MESSAGE_ROOM - text->length, format, values);
    va_end(values);
    text->length = text->length + (size_t)length < MESSAGE_ROOM ? text->length + (size_t)length : MESSAGE_ROOM - 1;
}

/* False on overflow. Division is that of ir/expr.h: it rounds down, and a divisor below 1 counts as 1. */
static bool apply(KilnStepOp op, int64_t lhs, int64_t rhs, int64_t *result)
{
    int64_t divisor = rhs < 1 ? 1 : rhs;
    switch (op) {
    case KILN_STEP_ADD:
        return !__builtin_add_overflow(lhs, rhs, result);
    case KILN_STEP_MUL:
        return !__builtin_mul_overflow(lhs, rhs, result);
    case KILN_STEP_DIV:
        *result = lhs / divisor - (lhs % divisor < 0);
        break;
    case KILN_STEP_MOD:
        *result = lhs % divisor + (lhs % divisor < 0 ? divisor : 0);
        break;
    case KILN_STEP_MIN:
        *result = lhs < rhs ? lhs : rhs;
        break;
    case KILN_STEP_MAX:
        *result = lhs > rhs ? lhs : rhs;
        break;
    }
    return true;
}

static int run_steps(const KilnEntry *entry, int64_t begin, int64_t end, int64_t *values,
                     const KilnCallOptions *options)
{
    for (int64_t i = begin; i < end; i++) {
        const KilnSizeStep *step = &entry->steps[i];
        if (!apply((KilnStepOp)step->op, kiln_quantity(step->lhs, values), kiln_quantity(step->rhs, values),
                   &values[entry->symbol_count + i]))
            return kiln_report(options, KILN_BAD_SIZES, "the sizes are too large: an array's bytes overflow 64 bits");
    }
    return KILN_OK;
}

/* The number in a leading `{12}`, or -1. */
static int64_t placeholder(const char *text, int64_t limit, const char **after)
{
    int64_t number = 0;
    const char *c = text + 1;
    for (; text[0] == '{' && *c >= '0' && *c <= '9' && number < limit; c++)
        number = number * 10 + (*c - '0');
    *after = c + 1;
    return c > text + 1 && *c == '}' && number < limit ? number : -1;
}

static int report_filled(const char *message, int64_t count, const int64_t *numbers, const KilnCallOptions *options)
{
    Text text = {0};
    for (const char *c = message, *after; *c;) {
        int64_t index = placeholder(c, count, &after);
        if (index < 0) {
            append(&text, "%c", *c++);
        } else {
            append(&text, "%" PRId64, numbers[index]);
            c = after;
        }
    }
    return kiln_report(options, KILN_BAD_SIZES, "%s", text.characters);
}

__attribute__((cold)) static int fail_check(const KilnSizeCheck *check, const int64_t *values,
                                            const KilnCallOptions *options)
{
    int64_t numbers[check->value_count + 1];
    kiln_quantities((int)check->value_count, check->values, values, numbers);
    return report_filled(check->message, check->value_count, numbers, options);
}

/* The graph's own assertions come first, because their messages speak the user's language. */
static int check_sizes(const KilnEntry *entry, int64_t *values, const KilnCallOptions *options)
{
    KILN_PASS_STATUS(run_steps(entry, 0, entry->step_count, values, options));
    for (int i = 0; i < entry->check_count; i++)
        if (kiln_quantity(entry->checks[i].nonzero, values) == 0)
            return fail_check(&entry->checks[i], values, options);
    for (int i = 0; i < entry->info.size_count; i++) {
        const KilnSizeSource *source = &entry->sources[i];
        if (values[i] < source->low || values[i] > source->high)
            return kiln_report(options, KILN_BAD_SIZES,
                               "size %s, from axis %d of %s, must lie between %" PRId64 " and %" PRId64
                               ", but is %" PRId64,
                               entry->info.size_names[i], source->axis, entry->info.arguments[source->argument]->name,
                               source->low, source->high, values[i]);
    }
    return KILN_OK;
}

/* Sets the symbols of one strided argument, whose strides are NULL if it is dense. False where they reach too far. */
static bool place_strided(const KilnTensorLayout *layout, const int64_t *strides, int64_t *values)
{
    int rank = layout->info.rank;
    int64_t *symbols = values + layout->first_symbol, below = 0, span = 1;
    bool is_empty = kiln_quantity(layout->bytes, values) == 0;
    for (int axis = rank - 1; axis >= 0 && !is_empty; axis--) {
        int64_t last = kiln_quantity(layout->shape[axis], values) - 1, reach;
        symbols[axis] = last == 0 ? 0 : strides ? strides[axis] : span;
        if (__builtin_mul_overflow(symbols[axis], last, &reach) || reach > KILN_MAX_STRIDED_SPAN - span ||
            reach < span - KILN_MAX_STRIDED_SPAN)
            return false;
        below += reach < 0 ? -reach : 0;
        span += reach < 0 ? -reach : reach;
    }
    symbols[rank] = below;
    symbols[rank + 1] = is_empty ? 0 : span;
    return true;
}

/* Without tensors, the arguments are dense and have the shapes that the sizes give them. */
static int place_strided_arguments(const KilnEntry *entry, const KilnTensor *arguments, int64_t *values,
                                   const KilnCallOptions *options)
{
    for (int i = 0; i < entry->info.argument_count; i++) {
        const KilnTensorLayout *layout = kiln_argument_layout(entry, i);
        if (layout->info.strided && !place_strided(layout, arguments ? arguments[i].strides : NULL, values))
            return kiln_report(options, KILN_BAD_ARGUMENT, "the strides of %s reach too far", layout->info.name);
    }
    return run_steps(entry, 0, entry->step_count, values, options);
}

/* Shapes never depend on strides, so the steps run once without them to give the shapes, and then again. */
static int complete_values(const KilnEntry *entry, const KilnTensor *arguments, int64_t *values,
                           const KilnCallOptions *options)
{
    for (int i = entry->info.size_count; i < entry->symbol_count; i++)
        values[i] = 0;
    KILN_PASS_STATUS(check_sizes(entry, values, options));
    if (entry->symbol_count == entry->info.size_count)
        return KILN_OK;
    return place_strided_arguments(entry, arguments, values, options);
}

int kiln_values_from_sizes(const KilnEntry *entry, const int64_t *sizes, int64_t *values,
                           const KilnCallOptions *options)
{
    for (int i = 0; i < entry->info.size_count; i++)
        values[i] = sizes[i];
    return complete_values(entry, NULL, values, options);
}

/* Reports `arg0 must be f32[n,64], with n = 3, but is f32[4,64]`. Without values, the sizes are left out. */
__attribute__((cold)) static int fail_argument(const KilnEntry *entry, int index, const KilnTensor *tensor,
                                               const int64_t *values, const KilnCallOptions *options)
{
    const KilnTensorInfo *info = entry->info.arguments[index];
    bool is_static = true;
    Text text = {0};
    append(&text, "%s", info->name);
    if (info->source_name)
        append(&text, " (%s)", info->source_name);
    append(&text, " must be %s[", kiln_data_type_info(info->type)->name);
    for (int axis = 0; axis < info->rank; axis++) {
        append(&text, "%s%s", axis ? "," : "", info->axes[axis].text);
        is_static &= info->axes[axis].size >= 0;
    }
    append(&text, "]");
    for (int i = 0; values && !is_static && i < entry->info.size_count; i++)
        append(&text, ", %s%s = %" PRId64, i ? "" : "with ", entry->info.size_names[i], values[i]);
    append(&text, ", but is %s[", kiln_data_type_info(tensor->type)->name);
    for (int axis = 0; tensor->shape && axis < tensor->rank; axis++)
        append(&text, "%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
    return kiln_report(options, values ? KILN_BAD_SIZES : KILN_BAD_ARGUMENT, "%s]", text.characters);
}

/* In the graph's own words, where it has any for that axis. */
__attribute__((cold)) static int fail_axis(const KilnEntry *entry, int index, int axis, const KilnTensor *tensor,
                                           const int64_t *values, const KilnCallOptions *options)
{
    const char *const *mismatches = kiln_argument_layout(entry, index)->mismatches;
    if (!mismatches || !mismatches[axis])
        return fail_argument(entry, index, tensor, values, options);
    int64_t numbers[entry->info.size_count + 1];
    numbers[0] = tensor->shape[axis];
    for (int i = 0; i < entry->info.size_count; i++)
        numbers[i + 1] = values[i];
    return report_filled(mismatches[axis], entry->info.size_count + 1, numbers, options);
}

static bool has_type_and_rank(const KilnTensorInfo *info, const KilnTensor *tensor)
{
    return tensor->type == info->type && tensor->rank == info->rank && (tensor->rank == 0 || tensor->shape);
}

static int solve_sizes(const KilnEntry *entry, const KilnTensor *arguments, int64_t *values,
                       const KilnCallOptions *options)
{
    int64_t steps_done = 0;
    for (int i = 0; i < entry->info.size_count; i++) {
        const KilnSizeSource *source = &entry->sources[i];
        KILN_PASS_STATUS(run_steps(entry, steps_done, source->step_count, values, options));
        steps_done = source->step_count;
        int64_t scaled;
        if (__builtin_sub_overflow(arguments[source->argument].shape[source->axis], kiln_quantity(source->rest, values),
                                   &scaled))
            return fail_argument(entry, source->argument, &arguments[source->argument], NULL, options);
        values[i] = scaled / source->scale;
    }
    return KILN_OK;
}

int kiln_values_from_arguments(const KilnEntry *entry, const KilnTensor *arguments, int64_t *values,
                               const KilnCallOptions *options)
{
    for (int i = 0; i < entry->info.argument_count; i++)
        if (!has_type_and_rank(entry->info.arguments[i], &arguments[i]))
            return fail_argument(entry, i, &arguments[i], NULL, options);
    KILN_PASS_STATUS(solve_sizes(entry, arguments, values, options));
    KILN_PASS_STATUS(complete_values(entry, arguments, values, options));
    for (int i = 0; i < entry->info.argument_count; i++)
        for (int axis = 0; axis < arguments[i].rank; axis++)
            if (arguments[i].shape[axis] != kiln_quantity(kiln_argument_layout(entry, i)->shape[axis], values))
                return fail_axis(entry, i, axis, &arguments[i], values, options);
    return KILN_OK;
}
