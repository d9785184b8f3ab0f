/* Finds the members of a zip archive, without reading their contents. */
#include <string.h>

#include "runtime/arrays/internal.h"
#include "runtime/arrays/zip.h"

/* Deflate cannot shrink anything further, so a size beyond it is false, and is refused before it is allocated. */
enum { BEST_COMPRESSION_RATIO = 1032 };

typedef struct Entry {
    ZipMember fields;
    uint64_t size, packed_size, offset;
    KilnBytes name;
} Entry;

static bool cut(KilnBytes whole, uint64_t offset, uint64_t size, KilnBytes *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = (KilnBytes){whole.data + offset, size};
    return true;
}

static bool read_at(KilnBytes whole, uint64_t offset, void *record, size_t size)
{
    KilnBytes part;
    if (!cut(whole, offset, size, &part))
        return false;
    memcpy(record, part.data, size);
    return true;
}

bool kiln_archive_is_damaged(KilnArrayError *error, const char *what)
{
    return kiln_array_fail(error, "the archive is truncated or damaged: %s", what);
}

bool kiln_blame_member(const KilnMember *member, KilnArrayError *error)
{
    enum { MOST_SHOWN = 60 };
    KilnArrayError cause = *error;
    int shown = member->key.size < MOST_SHOWN ? (int)member->key.size : MOST_SHOWN;
    return kiln_array_fail(error, "in '%.*s': %s", shown, (const char *)member->key.data, cause.text);
}

bool kiln_is_npz(KilnBytes bytes)
{
    uint32_t signature;
    return read_at(bytes, 0, &signature, sizeof signature) && (signature == ZIP_LOCAL || signature == ZIP_END);
}

/* Only a comment may follow the end record. */
static bool find_end(KilnBytes bytes, ZipEnd *end, uint64_t *offset)
{
    for (size_t tail = sizeof *end; tail <= bytes.size && tail <= sizeof *end + UINT16_MAX; tail++) {
        *offset = bytes.size - tail;
        if (read_at(bytes, *offset, end, sizeof *end) && end->signature == ZIP_END &&
            end->comment_size <= tail - sizeof *end)
            return true;
    }
    return false;
}

bool kiln_open_archive(KilnBytes bytes, KilnArchive *archive, KilnArrayError *error)
{
    ZipEnd end;
    uint64_t end_at;
    if (!find_end(bytes, &end, &end_at))
        return kiln_archive_is_damaged(error, "it has no directory at its end");
    *archive = (KilnArchive){bytes, end.count, end.directory_offset, .unclaimed = bytes.size};

    ZipLocator locator;
    if (read_at(bytes, end_at - sizeof locator, &locator, sizeof locator) && locator.signature == ZIP_LOCATOR) {
        ZipEnd64 end64;
        if (!read_at(bytes, locator.end64_offset, &end64, sizeof end64) || end64.signature != ZIP_END64)
            return kiln_archive_is_damaged(error, "its zip64 directory is missing");
        archive->member_count = end64.count;
        archive->next_entry = end64.directory_offset;
    }
    return archive->member_count <= bytes.size / sizeof(ZipEntry) ||
           kiln_archive_is_damaged(error, "it lists more than it can hold");
}

static KilnBytes find_wide_fields(KilnBytes extras)
{
    ZipExtra extra;
    KilnBytes found = {0};
    for (uint64_t at = 0; read_at(extras, at, &extra, sizeof extra); at += sizeof extra + extra.size)
        if (extra.kind == ZIP_EXTRA64 && cut(extras, at + sizeof extra, extra.size, &found))
            break;
    return found;
}

static bool widen(uint32_t narrow, KilnBytes wide_fields, uint64_t *next, uint64_t *value)
{
    *value = narrow;
    if (narrow != UINT32_MAX)
        return true;
    *next += sizeof *value;
    return read_at(wide_fields, *next - sizeof *value, value, sizeof *value);
}

static bool read_entry(KilnArchive *archive, Entry *entry)
{
    ZipEntry record;
    KilnBytes extras;
    uint64_t name_at = archive->next_entry + sizeof record;
    if (!read_at(archive->bytes, archive->next_entry, &record, sizeof record) || record.signature != ZIP_ENTRY ||
        !cut(archive->bytes, name_at, record.member.name_size, &entry->name) ||
        !cut(archive->bytes, name_at + entry->name.size, record.member.extra_size, &extras))
        return false;
    archive->next_entry = name_at + entry->name.size + extras.size + record.comment_size;
    entry->fields = record.member;
    KilnBytes wide_fields = find_wide_fields(extras);
    uint64_t next = 0;
    return widen(record.member.size, wide_fields, &next, &entry->size) &&
           widen(record.member.packed_size, wide_fields, &next, &entry->packed_size) &&
           widen(record.offset, wide_fields, &next, &entry->offset);
}

static bool locate(KilnArchive *archive, const Entry *entry, KilnBytes *packed)
{
    ZipLocal local;
    if (!read_at(archive->bytes, entry->offset, &local, sizeof local) || local.signature != ZIP_LOCAL ||
        entry->packed_size > archive->unclaimed)
        return false;
    archive->unclaimed -= entry->packed_size;
    uint64_t offset = entry->offset + sizeof local + local.member.name_size + local.member.extra_size;
    return cut(archive->bytes, offset, entry->packed_size, packed);
}

static bool find_contents(KilnArchive *archive, const Entry *entry, KilnMember *member, KilnArrayError *error)
{
    if (entry->fields.flags & ZIP_ENCRYPTED)
        return kiln_array_fail(error, "it is encrypted");
    if (!locate(archive, entry, &member->packed))
        return kiln_archive_is_damaged(error, "the data is not where the directory says");
    member->deflated = entry->fields.method == ZIP_DEFLATED;
    member->size = member->deflated ? entry->size : entry->packed_size;
    member->checksum = entry->fields.checksum;
    if (!member->deflated && entry->fields.method != ZIP_STORED)
        return kiln_array_fail(error, "expected it stored or deflated, found compression method %d",
                               entry->fields.method);
    return member->size / BEST_COMPRESSION_RATIO <= entry->packed_size ||
           kiln_archive_is_damaged(error, "the data is too short for its stated size");
}

bool kiln_next_member(KilnArchive *archive, KilnMember *member, KilnArrayError *error)
{
    Entry entry;
    if (!read_entry(archive, &entry))
        return kiln_archive_is_damaged(error, "its directory is unreadable");
    static const char suffix[] = ".npy";
    size_t length = strlen(suffix);
    member->key = entry.name;
    if (entry.name.size >= length && memcmp(entry.name.data + entry.name.size - length, suffix, length) == 0)
        member->key.size -= length;
    return find_contents(archive, &entry, member, error) || kiln_blame_member(member, error);
}
