#include "backends/cuda/schedule/product.h"
#include "backends/cuda/schedule/steps.h"
#include "passes/kernel/stages.h"

static bool spread_specially(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    bool on_host = !crew->launch;
    if (!kiln_find_scalar(survey, KILN_SCALAR_FOLD))
        return on_host && kiln_tile_transpose(crew, leaf, survey);
    return (on_host && (kiln_leave_to_cublas(crew, leaf, survey) || kiln_tile_dot(crew, leaf, survey))) ||
           kiln_spread_reduction(crew, leaf, survey);
}

/* Returns how it is done if it is a scatter. */
static const char *spread(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey)
{
    if (leaf.sequential && kiln_find_scalar(survey, KILN_SCALAR_FOLD))
        kiln_spread_prefix(crew, leaf, survey);
    else if (kiln_crew_size(crew) == 1)
        kiln_spread_lines(crew, leaf, survey, leaf.axes->mask);
    else if (leaf.sequential)
        return kiln_spread_scatter(crew, leaf, survey);
    else if (!spread_specially(crew, leaf, survey))
        kiln_spread_points(crew, leaf, survey);
    return "each thread writing its own part";
}

void kiln_spread_leaf(const KilnCrew *crew, KilnLeaf leaf)
{
    if (!leaf.stores.count)
        return;
    int first = crew->block->count;
    kiln_normalise_axes(crew->program, &leaf);
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, &leaf);
    const char *scattering = spread(crew, leaf, &survey);
    kiln_arena_release(&arena);
    if (crew->block->count > first && !crew->block->items[first]->remark)
        crew->block->items[first]->remark = kiln_remark_on(crew->program, crew->origin, &leaf, scattering);
}
