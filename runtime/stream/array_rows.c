#include "runtime/stream/array_rows.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "runtime/loader.h"
#include "runtime/stream/spool.h"

/* Several times the longest header of an array of numbers; and how much is inflated before it is converted. */
enum { HEADER_ROOM = 8 << 10, PIECE_BYTES = 64 << 10 };

static bool fail(KilnSide *side, const KilnArrayError *error)
{
    return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "%s", error->text);
}

static bool fail_as_damaged(KilnSide *side, const char *what)
{
    KilnArrayError error;
    kiln_archive_is_damaged(&error, what);
    return fail(side, &error);
}

/* Of two members with one name, NumPy takes the later. */
static bool find_member(KilnArrayRows *rows, const char *key, bool *is_missing)
{
    KilnArchive archive;
    KilnArrayError error;
    if (!kiln_open_archive(rows->mapping->bytes, &archive, &error))
        return fail(rows->side, &error);
    KilnArchive again = archive;
    KilnMember member;
    for (uint64_t i = 0; i < archive.member_count; i++) {
        if (!kiln_next_member(&archive, &member, &error))
            return fail(rows->side, &error);
        if (member.key.size == strlen(key) && memcmp(member.key.data, key, member.key.size) == 0)
            rows->member = member;
    }
    if (rows->member.key.data)
        return true;
    *is_missing = true;
    kiln_side_fail(rows->side, KILN_STREAM_BAD_DATA, "it is missing");
    for (uint64_t i = 0; i < again.member_count && kiln_next_member(&again, &member, &error); i++)
        kiln_side_mention(rows->side, member.key.data, member.key.size);
    return false;
}

static bool start_inflating(KilnArrayRows *rows)
{
    const KilnMapping *file = rows->mapping;
    return kiln_open_flow_within(&rows->inflated, file->descriptor, rows->member.packed.data - file->bytes.data,
                                 rows->side) &&
           kiln_inflate_flow(&rows->inflated, KILN_DEFLATED) && kiln_fill_flow(&rows->inflated, HEADER_ROOM);
}

static bool read_header(KilnArrayRows *rows)
{
    KilnBytes start = rows->member.deflated ? rows->inflated.ready : rows->member.packed;
    start.size = MIN(start.size, rows->member.size);
    KilnArrayError error;
    if (!kiln_parse_npy(start, rows->member.size, &rows->array, &error))
        return fail(rows->side, &error);
    rows->header_bytes = (uintptr_t)rows->array.data - (uintptr_t)start.data;
    rows->array.column_major &= rows->array.rank > 1;
    return true;
}

/* Saving twice to one open file gives such a file. NumPy loads only its first array, which here would lose rows. */
static bool check_is_alone(const KilnArrayRows *rows)
{
    KilnBytes file = rows->mapping->bytes;
    size_t end = rows->header_bytes + kiln_array_count(&rows->array) * (size_t)rows->array.dtype.bytes;
    return !kiln_is_npy((KilnBytes){file.data + end, file.size - end}) ||
           kiln_side_fail(rows->side, KILN_STREAM_BAD_DATA,
                          "a second array follows the first; join them, or save each to a file of its own");
}

bool kiln_open_array_rows(KilnArrayRows *rows, KilnMapping *file, const char *key, bool *is_missing, KilnSide *side)
{
    *rows = (KilnArrayRows){.side = side, .mapping = kiln_hold_mapping(file), .verifies = kiln_is_npz(file->bytes)};
    *is_missing = false;
    if (!kiln_is_npz(file->bytes)) {
        rows->member = (KilnMember){.packed = file->bytes, .size = file->bytes.size};
        return read_header(rows) && check_is_alone(rows);
    }
    return find_member(rows, key, is_missing) && (!rows->member.deflated || start_inflating(rows)) && read_header(rows);
}

void kiln_close_array_rows(KilnArrayRows *rows)
{
    kiln_close_flow(&rows->inflated);
    kiln_release_mapping(rows->mapping);
    *rows = (KilnArrayRows){0};
}

/* `bytes` are the member's next. */
static void add_to_checksum(KilnArrayRows *rows, const unsigned char *bytes, size_t size)
{
    if (rows->verifies && size)
        rows->checksum = (uint32_t)crc32_z(rows->checksum, bytes, size);
    rows->summed_bytes += size;
}

static void sum_stored_bytes(KilnArrayRows *rows, const unsigned char *end)
{
    const unsigned char *start = rows->member.packed.data + rows->summed_bytes;
    add_to_checksum(rows, start, (size_t)(end - start));
}

static size_t row_elements(const KilnArrayRows *rows)
{
    return kiln_array_count(&rows->array) / (size_t)rows->array.shape[0];
}

/* Brings in the next rows of a stored member. In Fortran order these are other bytes, but as many. */
static bool fetch(KilnArrayRows *rows, int64_t count, KilnBytes *bytes)
{
    size_t row_bytes = row_elements(rows) * (size_t)rows->array.dtype.bytes;
    *bytes = (KilnBytes){(const unsigned char *)rows->array.data + (size_t)rows->next_row * row_bytes,
                         (size_t)count * row_bytes};
    KilnPhase before = kiln_side_enter(rows->side, KILN_READING);
    bool fetched = kiln_fetch_pages(rows->mapping, *bytes, rows->side);
    if (fetched)
        sum_stored_bytes(rows, bytes->data + bytes->size);
    kiln_side_enter(rows->side, before);
    return fetched;
}

bool kiln_array_rows_suit(const KilnArrayRows *rows, const KilnColumn *column)
{
    const KilnArray *array = &rows->array;
    /* A function takes no bool but 0 and 1, which a file does not promise. */
    return !rows->member.deflated && !array->column_major && !array->big_endian && array->dtype.kind != 'b' &&
           kiln_array_has_type(array, column->info->type) && (uintptr_t)array->data % (size_t)array->dtype.bytes == 0;
}

bool kiln_view_array_rows(KilnArrayRows *rows, int64_t count, KilnRowView *view)
{
    if (!fetch(rows, count, &view->bytes))
        return false;
    view->mapping = kiln_hold_mapping(rows->mapping);
    rows->next_row += count;
    return true;
}

void kiln_release_row_view(KilnRowView *view)
{
    if (view->mapping)
        kiln_forget_pages(view->mapping, view->bytes);
    kiln_release_mapping(view->mapping);
    *view = (KilnRowView){0};
}

/* `first` is the position in the array of the element that the misfit counts from. */
static bool fail_to_fit(const KilnArrayRows *rows, size_t first, const KilnMisfit *misfit, const KilnColumn *column)
{
    kiln_column_misfit(column, misfit, rows->side);
    return kiln_side_blame(rows->side, "row %zu", (first + misfit->position) / column->row_elements);
}

static bool copy_stored(KilnArrayRows *rows, int64_t count, const KilnColumn *column, unsigned char *destination)
{
    KilnBytes bytes;
    KilnMisfit misfit;
    size_t first = (size_t)rows->next_row * column->row_elements;
    if (!fetch(rows, count, &bytes))
        return false;
    if (!kiln_copy_elements(&rows->array, first, (size_t)count * column->row_elements, column->info->type, destination,
                            &misfit))
        return fail_to_fit(rows, first, &misfit, column);
    kiln_forget_pages(rows->mapping, bytes);
    return true;
}

/* Gives the next bytes of a deflated member, which last until the next are asked for. */
static bool inflate_next(KilnArrayRows *rows, size_t size, const void **bytes)
{
    KilnFlow *flow = &rows->inflated;
    if (!kiln_fill_flow(flow, size))
        return false;
    if (flow->ready.size < size)
        return fail_as_damaged(rows->side, "the data is too short for its stated size");
    *bytes = flow->ready.data;
    add_to_checksum(rows, flow->ready.data, size);
    kiln_take_from_flow(flow, size);
    return true;
}

static bool copy_inflated(KilnArrayRows *rows, int64_t count, const KilnColumn *column, unsigned char *destination)
{
    KilnArray piece = {.dtype = rows->array.dtype, .big_endian = rows->array.big_endian, .rank = 1};
    if (rows->next_row == 0 && !inflate_next(rows, rows->header_bytes, &piece.data))
        return false;
    size_t element_bytes = (size_t)piece.dtype.bytes, total = (size_t)count * column->row_elements;
    for (size_t done = 0, size; done < total; done += size) {
        size = MIN(total - done, PIECE_BYTES / element_bytes);
        piece.shape[0] = (int64_t)size;
        KilnMisfit misfit;
        if (!inflate_next(rows, size * element_bytes, &piece.data))
            return false;
        if (!kiln_copy_elements(&piece, 0, size, column->info->type,
                                destination + done * kiln_data_type_bytes(column->info->type), &misfit))
            return fail_to_fit(rows, (size_t)rows->next_row * column->row_elements + done, &misfit, column);
    }
    return true;
}

/* The first row of an array in Fortran order reaches to its end, so all of it has to be inflated first. */
static bool store_inflated(KilnArrayRows *rows)
{
    KilnMapping *stored = kiln_spool_flow(&rows->inflated);
    if (!stored)
        return false;
    kiln_release_mapping(rows->mapping);
    rows->mapping = stored;
    rows->member.packed = stored->bytes;
    rows->member.deflated = false;
    return stored->bytes.size == rows->member.size ? read_header(rows)
                                                   : fail_as_damaged(rows->side, "the data has not its stated size");
}

bool kiln_copy_array_rows(KilnArrayRows *rows, int64_t count, const KilnColumn *column, unsigned char *destination)
{
    if (rows->member.deflated && rows->array.column_major && !store_inflated(rows))
        return false;
    if (!(rows->member.deflated ? copy_inflated : copy_stored)(rows, count, column, destination))
        return false;
    rows->next_row += count;
    return true;
}

bool kiln_finish_array_rows(KilnArrayRows *rows)
{
    if (!kiln_check_mapping(rows->mapping, rows->side))
        return false;
    if (!rows->member.deflated)
        sum_stored_bytes(rows, rows->member.packed.data + rows->member.size);
    for (const void *bytes; rows->summed_bytes < rows->member.size;)
        if (!inflate_next(rows, MIN(rows->member.size - rows->summed_bytes, PIECE_BYTES), &bytes))
            return false;
    return !rows->verifies || rows->checksum == rows->member.checksum ||
           fail_as_damaged(rows->side, "the checksum is wrong");
}
