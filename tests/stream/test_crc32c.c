/* Both ways to compute the checksum of records, of which a processor uses only one. */
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/stream/crc32c.h"

#include <cmocka.h>

static void the_table_gives_the_check_value(void **state)
{
    (void)state;
    assert_int_equal(kiln_crc32c_by_table((const unsigned char *)"123456789", 9), 0xe3069283);
}

static void both_ways_agree_at_every_length_and_alignment(void **state)
{
    (void)state;
    unsigned char bytes[64];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i * 167 + 13);
    for (size_t start = 0; start < 8; start++)
        for (size_t size = 0; start + size <= sizeof bytes; size++)
            assert_int_equal(kiln_crc32c(bytes + start, size), kiln_crc32c_by_table(bytes + start, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_gives_the_check_value),
        cmocka_unit_test(both_ways_agree_at_every_length_and_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
