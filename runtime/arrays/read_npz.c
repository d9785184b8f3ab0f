/* Reads an .npz file: a zip archive of .npy files, stored or deflated. */
#define ZLIB_CONST
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "runtime/arrays/internal.h"

static uInt at_most_uint(size_t size)
{
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

static bool inflate_exactly(KilnBytes packed, unsigned char *plain, size_t size)
{
    z_stream stream = {.next_in = packed.data, .next_out = plain};
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK) {
        stream.avail_in = at_most_uint(packed.size - stream.total_in);
        stream.avail_out = at_most_uint(size - stream.total_out);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.total_out == size;
}

static bool read_member(KilnArrayFile *file, const KilnMember *member, KilnArray *array, KilnArrayError *error)
{
    char *key = kiln_array_alloc(file, member->key.size + 1, 1);
    if (!key)
        return kiln_array_fail(error, "out of memory");
    array->name = memcpy(key, member->key.data, member->key.size);

    KilnBytes contents = member->packed;
    if (member->deflated) {
        unsigned char *plain = kiln_array_alloc(file, member->size, 1);
        if (!plain)
            return kiln_array_fail(error, "out of memory for its %zu bytes", (size_t)member->size);
        if (!inflate_exactly(member->packed, plain, member->size))
            return kiln_archive_is_damaged(error, "the data does not decompress");
        contents = (KilnBytes){plain, member->size};
    }
    if (crc32_z(0, contents.data, contents.size) != member->checksum)
        return kiln_archive_is_damaged(error, "the checksum is wrong");
    return kiln_parse_npy(contents, contents.size, array, error);
}

bool kiln_parse_npz(KilnBytes bytes, KilnArrayFile *file, KilnArrayError *error)
{
    KilnArchive archive;
    if (!kiln_open_archive(bytes, &archive, error))
        return false;
    file->is_archive = true;
    file->arrays = kiln_array_alloc(file, archive.member_count, sizeof(KilnArray));
    if (!file->arrays)
        return kiln_array_fail(error, "out of memory");
    for (; file->count < archive.member_count; file->count++) {
        KilnMember member;
        if (!kiln_next_member(&archive, &member, error))
            return false;
        if (!read_member(file, &member, &file->arrays[file->count], error))
            return kiln_blame_member(&member, error);
    }
    return true;
}
