#include "runtime/stream/shards.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/stream/records.h"
#include "runtime/stream/spool.h"

typedef struct Survey {
    KilnShards *shards;
    KilnColumns columns;
    KilnSide *side;
    int first_open_shard; /* Arrays do not join a shard that lies before records. */
    int64_t *rows;        /* Of each column in the file at hand, or -1 where it has none. */
} Survey;

bool kiln_blame_column(const KilnDataFile *file, const KilnColumn *column, KilnSide *side)
{
    return kiln_side_blame(side, "%s: column '%s'", file->path, column->name);
}

static const char *find_suffix(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

static bool has_stem(const char *path, const KilnColumn *column)
{
    const char *name = basename(path);
    return (size_t)(find_suffix(path) - name) == column->name_size &&
           memcmp(name, column->name, column->name_size) == 0;
}

static KilnMapping *map_file(const KilnDataFile *file, KilnSide *side)
{
    return file->spooled ? kiln_hold_mapping(file->spooled) : kiln_map_path(file->path, side);
}

static bool open_column(const KilnDataFile *file, KilnColumn *column, KilnArrayRows *rows, bool *is_missing,
                        KilnSide *side)
{
    KilnMapping *mapping = map_file(file, side);
    bool opened = mapping && kiln_open_array_rows(rows, mapping, column->name, is_missing, side) &&
                  kiln_column_accept_array(column, &rows->array, side);
    kiln_release_mapping(mapping);
    return opened || kiln_blame_column(file, column, side);
}

bool kiln_open_shard_column(const KilnShard *shard, int index, KilnColumn *column, KilnArrayRows *rows, KilnSide *side)
{
    bool is_missing;
    if (!open_column(shard->arrays[index], column, rows, &is_missing, side))
        return false;
    return rows->array.shape[0] == shard->rows ||
           kiln_side_fail(side, KILN_STREAM_BAD_DATA, "%s: the file changed while it was being read",
                          shard->arrays[index]->path);
}

/* An archive has to hold some column, but an .npy file that nobody feeds is skipped like any other column. */
static bool find_columns(Survey *survey, KilnDataFile *file, bool is_archive)
{
    for (int i = 0; i < survey->columns.count; i++) {
        KilnColumn *column = &survey->columns.items[i];
        survey->rows[i] = -1;
        if (!is_archive && !has_stem(file->path, column))
            continue;
        KilnArrayRows rows = {0};
        bool is_missing = false, opened = open_column(file, column, &rows, &is_missing, survey->side);
        if (opened)
            survey->rows[i] = rows.array.shape[0];
        kiln_close_array_rows(&rows);
        if (!opened && !is_missing)
            return false;
        file->is_used |= opened;
    }
    return file->is_used || !is_archive;
}

static bool has_room(const Survey *survey, const KilnShard *shard)
{
    for (int i = 0; i < survey->columns.count; i++)
        if (survey->rows[i] >= 0 && shard->arrays[i])
            return false;
    return true;
}

static int any_column(const KilnShard *shard)
{
    int index = 0;
    while (!shard->arrays[index])
        index++;
    return index;
}

/* A file joins the first shard that has none of its columns, so both `0/x 0/y 1/x 1/y` and `0/x 1/x 0/y 1/y` work. */
static bool join_shard(Survey *survey, KilnDataFile *file, int64_t bytes)
{
    KilnShards *shards = survey->shards;
    KilnShard *shard = &shards->items[survey->first_open_shard];
    while (shard->arrays && !has_room(survey, shard))
        shard++;
    if (!shard->arrays) {
        *shard = (KilnShard){.arrays = kiln_side_alloc(survey->side, (size_t)survey->columns.count, sizeof file), -1};
        if (!shard->arrays)
            return false;
        shards->count++;
    }
    shard->bytes += bytes;
    for (int i = 0; i < survey->columns.count; i++) {
        if (survey->rows[i] < 0)
            continue;
        if (shard->rows >= 0 && shard->rows != survey->rows[i]) {
            int other = any_column(shard);
            kiln_side_fail(survey->side, KILN_STREAM_BAD_DATA, "it has %" PRId64 " rows, but '%s' of %s has %" PRId64,
                           survey->rows[i], survey->columns.items[other].name, shard->arrays[other]->path, shard->rows);
            return kiln_blame_column(file, &survey->columns.items[i], survey->side);
        }
        shard->rows = survey->rows[i];
        shard->arrays[i] = file;
    }
    return true;
}

static void add_records(Survey *survey, KilnDataFile *file, KilnFlow *flow)
{
    KilnShards *shards = survey->shards;
    bool is_pipe = flow->file_size < 0;
    shards->items[shards->count++] = (KilnShard){.records = file, .bytes = is_pipe ? 0 : flow->file_size};
    survey->first_open_shard = shards->count;
    file->is_used = true;
    if (is_pipe) {
        shards->pipe = file;
        file->pipe = *flow;
        *flow = (KilnFlow){0};
    }
}

/* Content tells the kinds apart. The name only keeps a ruined array file from passing for records. */
static bool add_file(Survey *survey, KilnDataFile *file, KilnFlow *flow)
{
    KilnSide *side = survey->side;
    if (!kiln_open_flow(flow, file->path, side) || !kiln_fill_flow(flow, KILN_RECORD_HEADER_BYTES))
        return kiln_side_blame(side, "%s", file->path);
    const char *suffix = find_suffix(file->path);
    bool is_archive = kiln_is_npz(flow->ready), holds_arrays = is_archive || kiln_is_npy(flow->ready);
    if (kiln_starts_with_record(flow->ready) ||
        (!holds_arrays && strcmp(suffix, ".npy") != 0 && strcmp(suffix, ".npz") != 0)) {
        add_records(survey, file, flow);
        return true;
    }
    if (!holds_arrays)
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "%s: expected an %s file, but %s", file->path, suffix,
                              flow->ready.size ? "it does not start like one" : "it is empty");
    if (flow->file_size < 0 && !(file->spooled = kiln_spool_flow(flow)))
        return kiln_side_blame(side, "%s", file->path);
    return find_columns(survey, file, is_archive) &&
           (!file->is_used || join_shard(survey, file, file->spooled ? flow->offset : flow->file_size));
}

static bool fail_for_lack_of(KilnColumn *column, const KilnDataFile *beside, KilnSide *side)
{
    /* An archive can tell what it holds instead. */
    KilnArrayRows rows = {0};
    bool is_missing = false;
    if (beside)
        open_column(beside, column, &rows, &is_missing, side);
    kiln_close_array_rows(&rows);
    if (!is_missing)
        kiln_side_fail(side, KILN_STREAM_BAD_DATA,
                       "no file gives the column '%s'%s%s; the column of an .npy file is its stem", column->name,
                       beside ? " for the rows of " : "", beside ? beside->path : "");
    return false;
}

static bool add_up(const Survey *survey)
{
    KilnShards *shards = survey->shards;
    if (!shards->count)
        return fail_for_lack_of(survey->columns.items, NULL, survey->side);
    for (const KilnShard *shard = shards->items; shard < shards->items + shards->count; shard++) {
        for (int i = 0; shard->arrays && i < survey->columns.count; i++)
            if (!shard->arrays[i])
                return fail_for_lack_of(&survey->columns.items[i], shard->arrays[any_column(shard)], survey->side);
        shards->bytes += shard->bytes;
        if (shard->records || shards->rows < 0 || __builtin_add_overflow(shards->rows, shard->rows, &shards->rows))
            shards->rows = -1;
    }
    for (int i = 0; i < survey->columns.count; i++)
        if (!kiln_column_measure(&survey->columns.items[i], survey->side))
            return false;
    return true;
}

static bool add_files(Survey *survey, const char *const *paths)
{
    for (; *paths; paths++) {
        KilnDataFile *file = &survey->shards->files[survey->shards->file_count++];
        KilnFlow flow = {0};
        bool added = (file->path = kiln_side_copy_text(survey->side, *paths)) && add_file(survey, file, &flow);
        kiln_close_flow(&flow);
        if (!added)
            return false;
    }
    return true;
}

bool kiln_survey_shards(KilnShards *shards, const char *const *paths, KilnColumns columns, KilnSide *side)
{
    size_t count = 0;
    while (paths[count])
        count++;
    shards->files = kiln_side_alloc(side, count, sizeof *shards->files);
    shards->items = kiln_side_alloc(side, count, sizeof *shards->items);
    Survey survey = {shards, columns, side, .rows = kiln_side_alloc(side, (size_t)columns.count, sizeof(int64_t))};
    bool surveyed = shards->files && shards->items && survey.rows && add_files(&survey, paths) && add_up(&survey);
    free(survey.rows);
    return surveyed;
}

void kiln_free_shards(KilnShards *shards)
{
    for (int i = 0; i < shards->file_count; i++) {
        free(shards->files[i].path);
        kiln_close_flow(&shards->files[i].pipe);
        kiln_release_mapping(shards->files[i].spooled);
    }
    for (int i = 0; i < shards->count; i++)
        free(shards->items[i].arrays);
    free(shards->files);
    free(shards->items);
}
