#include "runtime/stream/bind.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/loader.h"

/* Adds a description, as in "arg0: f32[n,3]". */
static void explain_tensor(KilnSide *side, const KilnTensorInfo *info)
{
    kiln_side_explain(side, "%s", info->name);
    if (info->source_name)
        kiln_side_explain(side, " (%s)", info->source_name);
    kiln_side_explain(side, ": %s[", kiln_data_type_name(info->type));
    for (int axis = 0; axis < info->rank; axis++)
        kiln_side_explain(side, "%s%s", axis ? "," : "", info->axes[axis].text);
    kiln_side_explain(side, "]");
}

/* Ends the side's message with the tensor that it is about, and returns false. */
static bool refuse(KilnSide *side, const KilnTensorInfo *info)
{
    explain_tensor(side, info);
    return false;
}

static bool fail_to_find(const KilnStep *step, const char *kind, const char *name, int count,
                         const KilnTensorInfo *const *tensors)
{
    kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "%s has no %s called '%s'", step->function->name, kind, name);
    for (int i = 0; i < count; i++) {
        kiln_side_explain(step->side, i ? ", " : "; it has ");
        explain_tensor(step->side, tensors[i]);
    }
    return false;
}

static bool find_argument(const KilnStep *step, const char *name, int *index)
{
    const KilnFunctionInfo *function = step->function;
    *index = kiln_find_argument(function, name);
    return *index >= 0 || fail_to_find(step, "argument", name, function->argument_count, function->arguments);
}

static bool find_unbound_argument(const KilnStep *step, const char *name, int *index)
{
    return find_argument(step, name, index) &&
           (step->arguments[*index].source == KILN_UNBOUND ||
            kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "%s is given twice: it takes one feed or one input", name));
}

static bool bind_input(KilnStep *step, const KilnInput *input)
{
    int index;
    if (!find_unbound_argument(step, input->argument, &index))
        return false;
    const KilnTensorInfo *info = step->function->arguments[index];
    const KilnTensor *value = &input->value;
    if (value->device != KILN_DEVICE_CPU || (value->rank && !value->shape))
        return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "the input for %s needs a shape, and data in host memory",
                              info->name);
    if (value->type == info->type && value->rank == info->rank)
        return kiln_give_argument(step, index, value);
    kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "the input %s", kiln_data_type_name(value->type));
    kiln_side_explain_shape(step->side, value->rank, value->shape);
    kiln_side_explain(step->side, " does not suit ");
    return refuse(step->side, info);
}

/* A symbolic size is known if an input has an axis of the same size, as weights do for the width of a row. */
static int64_t find_size(const KilnStep *step, const KilnAxisInfo *wanted)
{
    for (int i = 0; wanted->size < 0 && i < step->function->argument_count; i++) {
        const KilnTensorInfo *info = step->function->arguments[i];
        for (int axis = 0; step->arguments[i].source == KILN_GIVEN && axis < info->rank; axis++)
            if (strcmp(info->axes[axis].text, wanted->text) == 0)
                return step->arguments[i].shape[axis];
    }
    return wanted->size;
}

static bool bind_feed(KilnStep *step, const KilnFeed *feed, int64_t batch, KilnColumn *column)
{
    if (!feed->column)
        return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "the feed of %s names no column", feed->argument);
    if (!find_unbound_argument(step, feed->argument, &column->argument))
        return false;
    const KilnTensorInfo *info = column->info = step->function->arguments[column->argument];
    if (info->rank == 0 || (info->axes[0].size >= 0 && info->axes[0].size != batch)) {
        kiln_side_fail(step->side, KILN_BAD_SIZES, "a batch of %" PRId64 " rows does not suit ", batch);
        return refuse(step->side, info);
    }
    column->shape = step->arguments[column->argument].shape;
    for (int axis = 1; axis < info->rank; axis++)
        column->shape[axis] = find_size(step, &info->axes[axis]);
    step->arguments[column->argument].source = KILN_FED;
    column->name_size = strlen(feed->column);
    column->name = kiln_side_copy_text(step->side, feed->column);
    return column->name;
}

/* Symbolic sizes are left to each step's own check, since they may change from one to the next. */
static bool may_carry(const KilnTensorInfo *result, const KilnTensorInfo *argument)
{
    bool agree = result->type == argument->type && result->rank == argument->rank;
    for (int axis = 0; agree && axis < result->rank; axis++) {
        const KilnAxisInfo *from = &result->axes[axis], *to = &argument->axes[axis];
        agree = from->size < 0 || from->bounded || to->size < 0 || from->size == to->size;
    }
    return agree;
}

static bool bind_carry(KilnStep *step, const KilnCarry *carry)
{
    const KilnFunctionInfo *function = step->function;
    int from = kiln_find_result(function, carry->result), to;
    if (from < 0)
        return fail_to_find(step, "result", carry->result, function->result_count, function->results);
    if (!carry->argument)
        return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "the carry of %s names no argument", carry->result);
    if (!find_argument(step, carry->argument, &to))
        return false;
    if (step->arguments[to].source == KILN_FED)
        return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "%s is both fed and carried", carry->argument);
    for (int i = 0; i < function->result_count; i++)
        if (step->results[i].carried_to == to || (i == from && step->results[i].carried_to >= 0))
            return kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "%s is in two carries",
                                  i == from ? carry->result : carry->argument);
    step->results[from].carried_to = to;
    if (may_carry(function->results[from], function->arguments[to]))
        return true;
    kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "cannot carry ");
    explain_tensor(step->side, function->results[from]);
    kiln_side_explain(step->side, " to ");
    return refuse(step->side, function->arguments[to]);
}

bool kiln_bind_plan(const KilnStreamPlan *plan, KilnStep *step, KilnColumns *columns)
{
    for (const KilnInput *input = plan->inputs; input && input->argument; input++)
        if (!bind_input(step, input))
            return false;
    size_t feed_count = 0;
    while (plan->feeds[feed_count].argument)
        feed_count++;
    if (!(columns->items = kiln_side_alloc(step->side, feed_count, sizeof *columns->items)))
        return false;
    for (const KilnFeed *feed = plan->feeds; feed->argument; feed++)
        if (!bind_feed(step, feed, plan->batch, &columns->items[columns->count++]))
            return false;
    for (const KilnCarry *carry = plan->carries; carry && carry->result; carry++)
        if (!bind_carry(step, carry))
            return false;
    for (int i = 0; i < step->function->argument_count; i++) {
        if (step->arguments[i].source == KILN_UNBOUND) {
            kiln_side_fail(step->side, KILN_BAD_ARGUMENT, "no feed or input gives ");
            return refuse(step->side, step->function->arguments[i]);
        }
    }
    return true;
}

void kiln_free_columns(KilnColumns *columns)
{
    for (int i = 0; i < columns->count; i++)
        free(columns->items[i].name);
    free(columns->items);
}
