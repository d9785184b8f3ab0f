#include "backends/support/processor.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__)

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
/* Bits of XCR0. */
enum { SSE = 0, AVX = 0x6, AVX512 = 0xe6, APX = 0x80000 };

typedef struct Feature {
    char name[16];
    uint32_t leaf, subleaf, word, bit, state;
} Feature;

static const Feature features[] = {
#define KILN_X86_FEATURE(...) {__VA_ARGS__},
#define KILN_ARM_FEATURE(...)
#include "backends/support/features.def"
};

static void read_leaf(uint32_t leaf, uint32_t subleaf, uint32_t words[4])
{
    if (!__get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]))
        words[EAX] = words[EBX] = words[ECX] = words[EDX] = 0;
}

static uint32_t saved_state(void)
{
    uint32_t words[4], low = 0, high;
    read_leaf(1, 0, words);
    if (words[ECX] & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static uint64_t detect_features(void)
{
    uint32_t state = saved_state(), words[4] = {0};
    uint64_t present = 0;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        const Feature *feature = &features[i];
        if (i == 0 || feature->leaf != feature[-1].leaf || feature->subleaf != feature[-1].subleaf)
            read_leaf(feature->leaf, feature->subleaf, words);
        bool usable = (words[feature->word] >> feature->bit & 1) && (state & feature->state) == feature->state;
        present |= (uint64_t)usable << i;
    }
    return present;
}

#else

#include <sys/auxv.h>

static const struct {
    char name[16];
    uint32_t word, bit;
} features[] = {
#define KILN_X86_FEATURE(...)
#define KILN_ARM_FEATURE(...) {__VA_ARGS__},
#include "backends/support/features.def"
};

static uint64_t detect_features(void)
{
    uint64_t present = 0;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        present |= (getauxval(features[i].word) >> features[i].bit & 1) << i;
    return present;
}

#endif

const char *kiln_missing_feature(uint64_t wanted)
{
    /* CPUID takes microseconds in a virtual machine, so only a first call asks. The top bit says that one has. */
    static _Atomic uint64_t known;
    uint64_t present = atomic_load_explicit(&known, memory_order_relaxed);
    if (!present) {
        present = detect_features() | UINT64_C(1) << 63;
        atomic_store_explicit(&known, present, memory_order_relaxed);
    }
    uint64_t missing = wanted & ~present;
    return missing ? features[__builtin_ctzll(missing)].name : NULL;
}
