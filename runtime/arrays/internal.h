/* What the files of the array library share. */
#ifndef KILN_ARRAYS_INTERNAL_H
#define KILN_ARRAYS_INTERNAL_H

#include "runtime/arrays/arrays.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers in files are copied as they lie");

typedef struct KilnBytes {
    const unsigned char *data;
    size_t size;
} KilnBytes;

/* Room for the header of an array of the highest rank, with 19 digits in each size. */
typedef struct KilnNpyHeader {
    size_t size;
    char bytes[1536];
} KilnNpyHeader;

/* A walk through the directory of an archive. */
typedef struct KilnArchive {
    KilnBytes bytes;
    uint64_t member_count;
    uint64_t next_entry; /* An offset in the directory. */
    uint64_t unclaimed;  /* Members that overlap could make a small file cost without bound. */
} KilnArchive;

typedef struct KilnMember {
    KilnBytes key; /* Its name without `.npy`. */
    KilnBytes packed;
    bool deflated;
    uint64_t size; /* This and the checksum are of the unpacked bytes. */
    uint32_t checksum;
} KilnMember;

/* The first element that a type cannot hold. */
typedef struct KilnMisfit {
    size_t position;
    char value[40];
} KilnMisfit;

/* Returns false. */
bool kiln_array_fail(KilnArrayError *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Zeroed memory that is freed with the file, or NULL. */
void *kiln_array_alloc(KilnArrayFile *file, size_t count, size_t size);

bool kiln_is_npy(KilnBytes bytes);
/* Reads only the header, so `bytes` may be the beginning of a file of `file_size` bytes. */
bool kiln_parse_npy(KilnBytes bytes, size_t file_size, KilnArray *array, KilnArrayError *error);
void kiln_format_npy_header(const KilnArray *array, KilnNpyHeader *header);
size_t kiln_array_bytes(const KilnArray *array);

bool kiln_is_npz(KilnBytes bytes);
bool kiln_open_archive(KilnBytes bytes, KilnArchive *archive, KilnArrayError *error);
bool kiln_next_member(KilnArchive *archive, KilnMember *member, KilnArrayError *error);
/* Both return false. */
bool kiln_archive_is_damaged(KilnArrayError *error, const char *what);
bool kiln_blame_member(const KilnMember *member, KilnArrayError *error);
bool kiln_parse_npz(KilnBytes bytes, KilnArrayFile *file, KilnArrayError *error);

/* Whether any values of this dtype convert, which the two functions below take for granted. */
bool kiln_check_conversion(KilnDtype from, KilnDataType to, KilnArrayError *error);
/* From consecutive elements in this machine's byte order. */
bool kiln_convert_elements(KilnDtype from, const void *source, size_t count, KilnDataType to, void *destination,
                           KilnMisfit *misfit);
/* A part of what kiln_copy_array writes. The misfit's position counts from `first`. */
bool kiln_copy_elements(const KilnArray *array, size_t first, size_t count, KilnDataType to, void *destination,
                        KilnMisfit *misfit);

#endif
