/* All that the library asks of a compiler beyond C11: as GCC and Clang spell it, and in plain C for
 * any other, such as MSVC. Only the vector kernels (codec/kernels/vectors.h) and the platforms
 * (store/os/) have extensions of their own. */
#ifndef CODEC_COMPILER_H
#define CODEC_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef _MSC_VER
#define strcasecmp _stricmp
#define strncasecmp _strnicmp
#else
#include <strings.h>
#endif

#if defined(__GNUC__) || defined(__clang__) /* clang-cl defines only the second */
#define GNU_C
#endif

#if defined(GNU_C) && defined(__x86_64__)
#define HAS_VECTOR_KERNELS
#endif

#if (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) || SIZE_MAX != UINT64_MAX
#error "logctl needs a 64-bit little-endian machine"
#endif

/* ---- Floats --------------------------------------------------------------------------------- */

/* Whatever flags the library is compiled with, it needs NaNs, and each operation rounded as it is
 * written. What decides a file's bits does not rely on these: see codec/kernels/decimal.h. */
#ifdef __clang__
#pragma float_control(precise, on)
#pragma clang fp contract(off)
#if __FINITE_MATH_ONLY__ && !defined(KERNEL_SET)
#pragma float_control(except, on) /* or it still takes no function's result to be a NaN */
#endif
#elif defined(__GNUC__)
#pragma GCC optimize("no-fast-math", "fp-contract=off", "no-trapping-math")
#elif defined(_MSC_VER)
#pragma float_control(precise, on)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

/* ---- Hints, which change no result ---------------------------------------------------------- */

#ifdef GNU_C
#define COLD __attribute__((cold))
#define NOINLINE __attribute__((noinline))

/* For a function whose arguments, or those after its first, are a format and its values. To MinGW's
 * GCC, plain `printf` means Microsoft's dialect. */
#ifdef __clang__
#define LIKE_PRINTF __attribute__((format(printf, 1, 2)))
#define PRINTS_AFTER_FIRST __attribute__((format(printf, 2, 3)))
#else
#define LIKE_PRINTF __attribute__((format(gnu_printf, 1, 2)))
#define PRINTS_AFTER_FIRST __attribute__((format(gnu_printf, 2, 3)))
#endif

#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)

/* For a function that must be compiled anew for its constant arguments. */
#define ALWAYS_INLINE __attribute__((always_inline)) inline

/* Before a loop in which no pass reads what another writes. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* a loop that stays scalar is still right */
#define INDEPENDENT PRAGMA(clang loop vectorize(assume_safety))
#else
#define INDEPENDENT PRAGMA(GCC ivdep)
#endif

/* GCC drops the calls to a function whose only effect is the builtin. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Takes the line from the other cores. For x86 the builtin would do so only with a flag. */
static inline void prefetch_to_write(uintptr_t address) {
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

/* Into the second-level cache, for what is not needed at once. */
#define PREFETCH_FOR_LATER(address) __builtin_prefetch(address, 0, 2)

/* Keeps a loop from being vectorised, where that would only move its elements one by one. */
static inline uint64_t keep_scalar(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}
#else
#define COLD
#define NOINLINE
#define LIKE_PRINTF
#define PRINTS_AFTER_FIRST
#define UNROLL(times)
#define ALWAYS_INLINE inline
#define INDEPENDENT
#define PREFETCH_FOR_LATER(address) ((void)(address))
#define prefetch(address) ((void)(address))
#define prefetch_to_write(address) ((void)(address))
#define keep_scalar(value) ((uint64_t)(value))
#endif

/* ---- Integers ------------------------------------------------------------------------------- */

/* Without the instruction, the builtin would be a call. */
static inline uint32_t bits_count(uint64_t word) {
#if defined(GNU_C) && (defined(__POPCNT__) || defined(__aarch64__))
    return (uint32_t)__builtin_popcountll(word);
#else
    word -= (word >> 1) & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
    return (uint32_t)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56);
#endif
}

/* The positions of a word's lowest and highest set bits, which must exist. */
static inline size_t bits_lowest(uint64_t word) {
#ifdef GNU_C
    return (size_t)__builtin_ctzll(word);
#else
    return bits_count(~word & (word - 1));
#endif
}

static inline size_t bits_highest(uint64_t word) {
#ifdef GNU_C
    return 63 - (size_t)__builtin_clzll(word);
#else
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        word |= word >> shift;
    }
    return bits_count(word) - 1;
#endif
}

static inline uint64_t bytes_reversed(uint64_t word) {
#ifdef GNU_C
    return __builtin_bswap64(word);
#else
    word = (word & 0x00ff00ff00ff00ffU) << 8 | (word >> 8 & 0x00ff00ff00ff00ffU);
    word = (word & 0x0000ffff0000ffffU) << 16 | (word >> 16 & 0x0000ffff0000ffffU);
    return word << 32 | word >> 32;
#endif
}

/* ---- The processor -------------------------------------------------------------------------- */

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>

/* clang-cl has the builtin below, but does not link the library that it needs. */
static inline bool CPU_HAS(const char *feature) {
    enum { EBX = 1, ECX = 2, OSXSAVE = 27, YMM = 0x06, ZMM = 0xe6 };
    static const struct {
        const char *name;
        int leaf, word, bit;
        unsigned saved; /* the registers that the system must save */
    } features[] = {{"sse4.1", 1, ECX, 19, 0},      {"fma", 1, ECX, 12, YMM},
                    {"avx", 1, ECX, 28, YMM},       {"avx2", 7, EBX, 5, YMM},
                    {"bmi", 7, EBX, 3, 0},          {"bmi2", 7, EBX, 8, 0},
                    {"avx512f", 7, EBX, 16, ZMM},   {"avx512dq", 7, EBX, 17, ZMM},
                    {"avx512bw", 7, EBX, 30, ZMM},  {"avx512vl", 7, EBX, 31, ZMM},
                    {"avx512vbmi", 7, ECX, 1, ZMM}, {"avx512vbmi2", 7, ECX, 6, ZMM}};
    int words[4];
    __cpuidex(words, 0, 0);
    const int last_leaf = words[0];
    __cpuidex(words, 1, 0);
    const uint64_t saved = words[ECX] >> OSXSAVE & 1 ? _xgetbv(0) : 0;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        if (strcmp(feature, features[i].name) == 0 && features[i].leaf <= last_leaf) {
            __cpuidex(words, features[i].leaf, 0);
            return (words[features[i].word] >> features[i].bit & 1) &&
                   !(features[i].saved & ~saved);
        }
    }
    return false;
}
#define GET_CSR _mm_getcsr
#define SET_CSR _mm_setcsr
#elif defined(GNU_C) && defined(__x86_64__)
#define CPU_HAS(feature) (__builtin_cpu_init(), __builtin_cpu_supports(feature))
#define GET_CSR __builtin_ia32_stmxcsr
#define SET_CSR __builtin_ia32_ldmxcsr
#else
#define CPU_HAS(feature) false
#endif

/* The mode of x86's vector unit, which does all of its float arithmetic. MinGW's fesetenv leaves
 * that mode as it is. Other processors have none apart from what fesetenv sets. */
enum { DEFAULT_CSR = 0x1f80, CSR_FLAGS = 0x3f };

static inline unsigned vector_mode_exchange(unsigned mode) {
#ifdef GET_CSR
    unsigned old = GET_CSR();
    SET_CSR(mode);
    return old;
#else
    return mode;
#endif
}

/* True if floats round to nearest, keep subnormals and do not trap. False if that is not known. */
static inline bool float_mode_is_default(void) {
#ifdef GET_CSR
    return (GET_CSR() & ~(unsigned)CSR_FLAGS) == DEFAULT_CSR;
#else
    return false;
#endif
}

#endif
