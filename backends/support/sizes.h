/* Finds and checks the sizes of one call. `values` has room for kiln_value_count of them. */
#ifndef KILN_BACKENDS_SUPPORT_SIZES_H
#define KILN_BACKENDS_SUPPORT_SIZES_H

#include "backends/support/entry.h"

/* Never 0, so that it can size an array. */
static inline int kiln_value_count(const KilnEntry *entry)
{
    return entry->symbol_count + entry->step_count + 1;
}

static inline int64_t kiln_quantity(KilnQuantity quantity, const int64_t *values)
{
    return quantity.value < 0 ? quantity.constant : values[quantity.value];
}

static inline void kiln_quantities(int count, const KilnQuantity *quantities, const int64_t *values, int64_t *results)
{
    for (int i = 0; i < count; i++)
        results[i] = kiln_quantity(quantities[i], values);
}

static inline const KilnTensorLayout *kiln_argument_layout(const KilnEntry *entry, int index)
{
    return (const KilnTensorLayout *)entry->info.arguments[index];
}

static inline const KilnTensorLayout *kiln_result_layout(const KilnEntry *entry, int index)
{
    return (const KilnTensorLayout *)entry->info.results[index];
}

/* For dense arguments. */
int kiln_values_from_sizes(const KilnEntry *entry, const int64_t *sizes, int64_t *values,
                           const KilnCallOptions *options);
int kiln_values_from_arguments(const KilnEntry *entry, const KilnTensor *arguments, int64_t *values,
                               const KilnCallOptions *options);

#endif
