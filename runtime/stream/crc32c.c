#include "runtime/stream/crc32c.h"

#include <pthread.h>
#include <string.h>

static const uint32_t REVERSED_POLYNOMIAL = 0x82f63b78;

/* Row k holds the remainder of each byte followed by k zero bytes, so that eight bytes are looked up at once. */
static uint32_t table[8][256];

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int row = 0; row < 8; row++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = remainder >> 1 ^ (remainder & 1 ? REVERSED_POLYNOMIAL : 0);
            table[row][byte] = remainder;
        }
    }
}

static uint64_t load_word(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

uint32_t kiln_crc32c_by_table(const unsigned char *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, bytes += 8) {
        uint64_t word = load_word(bytes) ^ crc;
        crc = 0;
        for (int i = 0; i < 8; i++)
            crc ^= table[7 - i][word >> 8 * i & 0xff];
    }
    for (; size; size--)
        crc = crc >> 8 ^ table[0][(crc ^ *bytes++) & 0xff];
    return ~crc;
}

/* Assembly, because compilers disagree on how one function may use intrinsics that the rest of its file may not. */
#if defined(__x86_64__)
#define HAS_INSTRUCTION __builtin_cpu_supports("sse4.2")
#define ADD_WORD "crc32q %1, %0"
#define ADD_BYTE "crc32b %b1, %k0"
#elif defined(__aarch64__)
#include <sys/auxv.h>
#define HAS_INSTRUCTION (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define ADD_WORD ".arch_extension crc\n crc32cx %w0, %w0, %1"
#define ADD_BYTE ".arch_extension crc\n crc32cb %w0, %w0, %w1"
#endif

uint32_t kiln_crc32c(const unsigned char *bytes, size_t size)
{
#ifdef HAS_INSTRUCTION
    if (HAS_INSTRUCTION) {
        uint64_t crc = UINT32_MAX;
        for (; size >= 8; size -= 8, bytes += 8)
            __asm__ volatile(ADD_WORD : "+r"(crc) : "r"(load_word(bytes)));
        for (; size; size--)
            __asm__ volatile(ADD_BYTE : "+r"(crc) : "r"((uint32_t)*bytes++));
        return ~(uint32_t)crc;
    }
#endif
    return kiln_crc32c_by_table(bytes, size);
}
