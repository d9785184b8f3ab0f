#include "runtime/stream/column.h"

#include "runtime/layout.h"
#include "runtime/loader.h"

static bool rows_agree(const KilnColumn *column, const KilnArray *array)
{
    bool agree = array->rank == column->info->rank;
    for (int axis = 1; agree && axis < array->rank; axis++)
        agree = column->shape[axis] < 0 || column->shape[axis] == array->shape[axis];
    return agree;
}

bool kiln_column_accept_array(KilnColumn *column, const KilnArray *array, KilnSide *side)
{
    const KilnTensorInfo *info = column->info;
    if (!rows_agree(column, array)) {
        kiln_side_fail(side, KILN_STREAM_BAD_DATA, "%s takes rows of the shape ", info->name);
        kiln_side_explain_shape(side, info->rank - 1, column->shape + 1);
        kiln_side_explain(side, ", but the array's shape is ");
        kiln_side_explain_shape(side, array->rank, array->shape);
        return false;
    }
    KilnArrayError error;
    if (!kiln_check_conversion(array->dtype, info->type, &error))
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "cannot convert %s to %s for %s: %s",
                              kiln_dtype_name(array->dtype), kiln_data_type_name(info->type), info->name, error.text);
    for (int axis = 1; axis < array->rank; axis++)
        if (column->shape[axis] < 0)
            column->shape[axis] = array->shape[axis];
    return true;
}

bool kiln_column_measure(KilnColumn *column, KilnSide *side)
{
    const KilnTensorInfo *info = column->info;
    for (int axis = 1; axis < info->rank; axis++)
        if (column->shape[axis] < 0)
            return kiln_side_fail(side, KILN_BAD_SIZES,
                                  "records do not say how long a row is, so axis %d of %s needs a fixed size, not %s",
                                  axis, info->name, info->axes[axis].text);
    if (!kiln_dense_bytes(info->type, info->rank - 1, column->shape + 1, &column->row_bytes))
        return kiln_side_fail(side, KILN_BAD_SIZES, "a row of %s is too large", info->name);
    column->row_elements = column->row_bytes / kiln_data_type_bytes(info->type);
    return true;
}

bool kiln_column_misfit(const KilnColumn *column, const KilnMisfit *misfit, KilnSide *side)
{
    return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "the value %s does not fit %s, the type of %s", misfit->value,
                          kiln_data_type_name(column->info->type), column->info->name);
}
