/* Gathers and scatters are slow, so strided accesses of a tile that lie close together move as whole vectors.
 * Short strides are picked apart by shuffles; neighbours under a long stride are rows of a matrix to transpose. */
#include <stdlib.h>

#include "backends/cpu/schedule/steps.h"

enum { SHORT_STRIDE = 6, FEW_PLACES = 8, MAX_TRANSPOSED_LANES = 16 };

typedef struct Member {
    KilnScalar place, value;
    int position; /* Among the tile's stores, where the later of two at one place wins. */
} Member;

/* Accesses to one buffer whose indices differ by constants. */
typedef KILN_LIST(Member) Family;

typedef struct Unstrider {
    KilnProgram *program;
    KilnLeaf *tile;
    KilnArena arena;
    KILN_LIST(Family *) families;
    KilnTable by_shape, cluster_of;
} Unstrider;

/* Members of a family within a few elements of the first. */
typedef struct Cluster {
    const Member *members;
    int count, span; /* `span` elements from the first member to the last. */
    int used_lanes;
    KilnExpr base, stride;
} Cluster;

KilnExpr kiln_lanes(KilnProgram *program, int lanes, KilnExpr count)
{
    if (lanes == 1)
        return kiln_expr(program->exprs, 0);
    return kiln_axis_variable(program, kiln_expr_is(count, lanes) ? KILN_LANE_BIT : KILN_TAIL_BIT, count);
}

/* The lane variable that the index is linear in, or NULL. */
static KilnExpr lanes_of(KilnExpr index)
{
    for (int t = 0; t < index->term_count; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (atom->axes & KILN_LANES && !atom->lhs && !atom->owner)
                return kiln_expr_of_atom(index->pool, atom);
        }
    }
    return NULL;
}

KilnScalar kiln_shuffle(KilnProgram *program, KilnScalar a, KilnScalar b, int lanes, const uint8_t *pattern)
{
    uint8_t key[KILN_MAX_LANES + 1] = {0}; /* Its odd length keeps it apart from the table's other keys. */
    for (int i = 0; i < lanes; i++)
        key[i] = pattern[i];
    void **shared = kiln_table_slot(&program->interned, key, sizeof key);
    if (!*shared)
        *shared = KILN_COPY(program->arena, uint8_t, key, KILN_MAX_LANES);
    KilnScalarNode model = {.kind = KILN_SCALAR_SHUFFLE, .element = a->element, .pattern = *shared};
    return kiln_scalar(program, model, 2, (KilnScalar[]){a, b});
}

KilnScalar kiln_lane(KilnProgram *program, KilnScalar x, int lane)
{
    return kiln_scalar(program, (KilnScalarNode){.kind = KILN_SCALAR_LANE, .element = x->element, .number = lane}, 1,
                       &x);
}

/* Lane i is element `sources[i]` of the vectors laid end to end, or anything where that is negative. */
static KilnScalar pick(const Unstrider *unstrider, const KilnScalar *vectors, int count, const int *sources)
{
    int lanes = unstrider->tile->lanes;
    KilnScalar result = vectors[0];
    for (int v = count > 1; v < count; v++) {
        uint8_t pattern[KILN_MAX_LANES];
        for (int i = 0; i < lanes; i++) {
            int from = sources[i] < 0 ? -1 : sources[i] / lanes, lane = sources[i] % lanes;
            pattern[i] = (uint8_t)(from == v ? lanes + lane : from == 0 && v <= 1 ? lane : i);
        }
        result = kiln_shuffle(unstrider->program, result, vectors[v], lanes, pattern);
    }
    return result;
}

static void transpose(const Unstrider *unstrider, KilnScalar *rows)
{
    int lanes = unstrider->tile->lanes;
    for (int block = 1; block < lanes; block *= 2) {
        uint8_t low[KILN_MAX_LANES], high[KILN_MAX_LANES];
        for (int i = 0; i < lanes; i++) {
            low[i] = (uint8_t)(i & block ? lanes + i - block : i);
            high[i] = (uint8_t)(i & block ? lanes + i : i + block);
        }
        for (int i = 0; i < lanes; i++) {
            if (i & block)
                continue;
            KilnScalar a = rows[i], b = rows[i + block];
            rows[i] = kiln_shuffle(unstrider->program, a, b, lanes, low);
            rows[i + block] = kiln_shuffle(unstrider->program, a, b, lanes, high);
        }
    }
}

/* The index of a vector of `count` elements from `start`, or of a whole one if there are more. */
static KilnExpr run_from(const Unstrider *unstrider, KilnExpr start, int count)
{
    int lanes = unstrider->tile->lanes;
    return kiln_expr_add(start,
                         kiln_lanes(unstrider->program, lanes, kiln_expr(start->pool, count < lanes ? count : lanes)));
}

static bool is_short(KilnExpr stride)
{
    return kiln_expr_is_constant(stride) && llabs(stride->constant) <= SHORT_STRIDE;
}

static int offset_in(const Cluster *cluster, KilnScalar place)
{
    return (int)(place->index->constant - cluster->members[0].place->index->constant);
}

/* Under a short stride: the elements covered, and how far below the base the first lies. */
static int covered(const Cluster *cluster, int *below)
{
    int reach = (cluster->used_lanes - 1) * (int)cluster->stride->constant;
    *below = reach < 0 ? -reach : 0;
    return abs(reach) + cluster->span;
}

/* A speculative run at a constant place needs no mask: the part that lies inside is loaded and moved into position. */
static KilnScalar clipped(const Unstrider *unstrider, KilnScalar x)
{
    KilnExpr lane = x->flags & KILN_SPECULATIVE && x->kind == KILN_SCALAR_LOAD ? lanes_of(x->index) : NULL;
    if (!lane || x->index != kiln_expr_plus(lane, x->index->constant) || !kiln_expr_is_constant(x->buffer->count) ||
        !kiln_expr_is_constant(kiln_extent(lane)))
        return x;
    int64_t start = x->index->constant, first = start < 0 ? 0 : start, end = start + kiln_extent(lane)->constant;
    int count = (int)((end < x->buffer->count->constant ? end : x->buffer->count->constant) - first),
        sources[KILN_MAX_LANES] = {0};
    KilnScalar inside = kiln_scalar_load(unstrider->program, x->buffer,
                                         run_from(unstrider, kiln_expr(lane->pool, first), count), false);
    for (int i = 0; i < unstrider->tile->lanes; i++)
        sources[i] = (int)(start + i - first);
    return start < 0 ? pick(unstrider, &inside, 1, sources) : inside;
}

/* A lane-by-lane choice among a few places is cheaper as selects among whole vectors than as a gather. */
static KilnScalar selected(KilnProgram *program, KilnScalar x)
{
    if (x->kind != KILN_SCALAR_LOAD || x->operand_count != 1 || !(x->operands[0]->axes & KILN_LANES))
        return x;
    for (int t = 0; t < x->index->term_count; t++) {
        const KilnAtom *choice = x->index->terms[t].atoms[0];
        if (!choice->owner || !kiln_expr_is_constant(choice->extent) || choice->extent->constant > FEW_PLACES)
            continue;
        KilnExpr rest, step = kiln_expr_factor(x->index, choice, &rest), lane = lanes_of(rest);
        if (step->axes || (rest->axes & KILN_LANES && (!lane || kiln_stride(rest, lane) != kiln_expr(rest->pool, 1))))
            continue;
        KilnScalar source = x->operands[0],
                   result = kiln_scalar_load(program, x->buffer, rest, x->flags & KILN_SPECULATIVE);
        for (int64_t place = 1; place < choice->extent->constant; place++) {
            KilnScalar chosen =
                kiln_scalar_binary(program, KILN_OP_EQ, source, kiln_scalar_integer(program, source->element, place));
            KilnExpr index = kiln_expr_add(rest, kiln_expr_times(step, place));
            result = kiln_scalar_select(
                program, chosen, kiln_scalar_load(program, x->buffer, index, x->flags & KILN_SPECULATIVE), result);
        }
        return result;
    }
    return x;
}

static KilnScalar load_member(void *context, KilnScalar x)
{
    Unstrider *unstrider = context;
    const Cluster *cluster = kiln_table_get(&unstrider->cluster_of, x);
    if (!cluster)
        return selected(unstrider->program, clipped(unstrider, x));
    KilnProgram *program = unstrider->program;
    int lanes = unstrider->tile->lanes, sources[KILN_MAX_LANES] = {0}, below, count = 0;
    bool speculative = x->flags & KILN_SPECULATIVE;
    KilnScalar *vectors = KILN_ARRAY(&unstrider->arena, KilnScalar, KILN_MAX_LANES);
    if (is_short(cluster->stride)) {
        for (int at = 0, total = covered(cluster, &below); at < total; at += lanes)
            vectors[count++] = kiln_scalar_load(
                program, x->buffer, run_from(unstrider, kiln_expr_plus(cluster->base, at - below), total - at),
                speculative);
        for (int i = 0; i < lanes; i++)
            sources[i] =
                i < cluster->used_lanes ? below + offset_in(cluster, x) + i * (int)cluster->stride->constant : -1;
        return pick(unstrider, vectors, count, sources);
    }
    for (int i = 0; i < lanes; i++) {
        KilnExpr row = kiln_expr_add(cluster->base, kiln_expr_times(cluster->stride, i));
        vectors[i] = i < cluster->used_lanes
                         ? kiln_scalar_load(program, x->buffer, run_from(unstrider, row, cluster->span), speculative)
                         : vectors[0];
    }
    transpose(unstrider, vectors);
    return vectors[offset_in(cluster, x)];
}

static void store_cluster(Unstrider *unstrider, const Cluster *cluster)
{
    int lanes = unstrider->tile->lanes, sources[KILN_MAX_LANES] = {0}, below;
    KilnFlatBuffer *buffer = cluster->members[0].place->buffer;
    KilnScalar *vectors = KILN_ARRAY(&unstrider->arena, KilnScalar, KILN_MAX_LANES);
    for (int i = 0; i < lanes; i++)
        vectors[i] = cluster->members[i < cluster->count ? i : 0].value;
    if (!is_short(cluster->stride)) {
        transpose(unstrider, vectors);
        for (int i = 0; i < cluster->used_lanes; i++) {
            KilnExpr row = kiln_expr_add(cluster->base, kiln_expr_times(cluster->stride, i));
            kiln_add_store(unstrider->program, unstrider->tile, buffer, run_from(unstrider, row, cluster->span),
                           vectors[i]);
        }
        return;
    }
    for (int at = 0, total = covered(cluster, &below); at < total; at += lanes) {
        for (int i = 0; i < lanes; i++) {
            int member = (at + i) % cluster->count, lane = (at + i) / cluster->count;
            sources[i] = at + i < total ? member * lanes + (below ? cluster->used_lanes - 1 - lane : lane) : -1;
        }
        kiln_add_store(unstrider->program, unstrider->tile, buffer,
                       run_from(unstrider, kiln_expr_plus(cluster->base, at - below), total - at),
                       pick(unstrider, vectors, cluster->count, sources));
    }
}

static bool enrol(Unstrider *unstrider, Member member)
{
    KilnExpr index = member.place->index, lane = lanes_of(index), stride = lane ? kiln_stride(index, lane) : NULL;
    if (!stride || kiln_expr_is(stride, 1) || !kiln_expr_is_constant(kiln_extent(lane)))
        return false;
    const int key[] = {member.place->buffer->id, kiln_expr_plus(index, -index->constant)->id, (int)member.place->flags};
    void **family = kiln_table_slot(&unstrider->by_shape, key, sizeof key);
    if (!*family) {
        *family = KILN_NEW(&unstrider->arena, Family);
        KILN_PUSH(&unstrider->arena, &unstrider->families, *family);
    }
    KILN_PUSH(&unstrider->arena, (Family *)*family, member);
    return true;
}

static int by_offset(const void *a, const void *b)
{
    const Member *x = a, *y = b;
    int64_t gap = x->place->index->constant - y->place->index->constant;
    return gap ? (gap > 0) - (gap < 0) : x->position - y->position;
}

/* Stores may not leave gaps in a cluster, since whole vectors would overwrite them. */
static Cluster next_cluster(const Unstrider *unstrider, const Family *family, int first, bool stores)
{
    KilnExpr index = family->items[first].place->index, lane = lanes_of(index);
    Cluster cluster = {family->items + first, 0, 0, (int)kiln_extent(lane)->constant, NULL, NULL};
    cluster.stride = kiln_expr_factor(index, kiln_expr_atom(lane), &cluster.base);
    int64_t widest = is_short(cluster.stride) ? llabs(cluster.stride->constant) : unstrider->tile->lanes;
    for (; first + cluster.count < family->count; cluster.count++) {
        int64_t offset = cluster.members[cluster.count].place->index->constant - index->constant;
        if (offset >= widest || (stores && offset != cluster.count))
            break;
        cluster.span = (int)offset + 1;
    }
    return cluster;
}

static bool pays(const Unstrider *unstrider, const Cluster *cluster, bool stores)
{
    int lanes = unstrider->tile->lanes;
    if (is_short(cluster->stride))
        return !stores || (cluster->count == llabs(cluster->stride->constant) && cluster->count <= lanes);
    return lanes <= MAX_TRANSPOSED_LANES && cluster->count > 1 && 8 * cluster->count >= lanes;
}

static void form_clusters(Unstrider *unstrider, bool stores)
{
    KILN_EACH(item, unstrider->families) {
        Family *family = *item;
        qsort(family->items, (size_t)family->count, sizeof(Member), by_offset);
        int kept = 0;
        for (int i = 0; i < family->count; i++)
            if (i + 1 == family->count || family->items[i].place != family->items[i + 1].place)
                family->items[kept++] = family->items[i];
        family->count = kept;
        for (int first = 0; first < family->count;) {
            Cluster *cluster = KILN_NEW(&unstrider->arena, Cluster);
            *cluster = next_cluster(unstrider, family, first, stores);
            first += cluster->count;
            bool worthwhile = pays(unstrider, cluster, stores);
            if (stores && worthwhile)
                store_cluster(unstrider, cluster);
            for (const Member *member = cluster->members; member < cluster->members + cluster->count; member++) {
                if (stores && !worthwhile)
                    kiln_add_store(unstrider->program, unstrider->tile, member->place->buffer, member->place->index,
                                   member->value);
                else if (!stores && worthwhile)
                    *kiln_table_slot_of(&unstrider->cluster_of, member->place) = cluster;
            }
        }
    }
    unstrider->families.count = 0;
    unstrider->by_shape = (KilnTable){.arena = &unstrider->arena};
}

void kiln_unstride(KilnProgram *program, KilnLeaf *tile)
{
    Unstrider unstrider = {.program = program, .tile = tile};
    unstrider.by_shape.arena = unstrider.cluster_of.arena = &unstrider.arena;
    KilnSurvey survey = kiln_survey(&unstrider.arena, tile);
    bool rewrites = false;
    KILN_EACH(x, survey.scalars)
        if ((*x)->kind == KILN_SCALAR_LOAD)
            rewrites |=
                enrol(&unstrider, (Member){.place = *x}) || (*x)->flags & KILN_SPECULATIVE || (*x)->operand_count;
    form_clusters(&unstrider, false);
    if (rewrites)
        kiln_transform_leaf(&(KilnTransform){.program = program, .hook = load_member, .context = &unstrider}, tile);
    int count = tile->stores.count;
    tile->stores.count = 0;
    for (int i = 0; i < count; i++) {
        KilnStore store = tile->stores.items[i];
        if (store.guard || !enrol(&unstrider, (Member){store.target, store.value, i}))
            tile->stores.items[tile->stores.count++] = store;
    }
    form_clusters(&unstrider, true);
    kiln_arena_release(&unstrider.arena);
}
