/* All that the library asks of a compiler beyond C17, as GCC and Clang spell it. Only the vector
 * kernels (codec/kernels/vectors.h) and the platforms (store/os/) have extensions of their own. */
#ifndef CODEC_COMPILER_H
#define CODEC_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <strings.h> /* for strcasecmp and strncasecmp */

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || SIZE_MAX != UINT64_MAX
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
#else
#pragma GCC optimize("no-fast-math", "fp-contract=off", "no-trapping-math")
#endif

/* ---- Hints, which change no result ---------------------------------------------------------- */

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
#define INDEPENDENT PRAGMA(clang loop vectorize(assume_safety))
#else
#define INDEPENDENT PRAGMA(GCC ivdep)
#endif

/* GCC drops the calls to a function whose only effect is the builtin. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Into the second-level cache, for what is not needed at once. */
#define PREFETCH_FOR_LATER(address) __builtin_prefetch(address, 0, 2)

/* Keeps a loop from being vectorised, where that would only move its elements one by one. */
static inline uint64_t keep_scalar(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* ---- Integers ------------------------------------------------------------------------------- */

__extension__ typedef __int128 int128;

/* The positions of a word's lowest and highest set bits, which must exist. */
static inline size_t bits_lowest(uint64_t word) {
    return (size_t)__builtin_ctzll(word);
}

static inline size_t bits_highest(uint64_t word) {
    return 63 - (size_t)__builtin_clzll(word);
}

/* Without the instruction, the builtin would be a call. */
static inline uint32_t bits_count(uint64_t word) {
#if defined(__POPCNT__) || defined(__aarch64__)
    return (uint32_t)__builtin_popcountll(word);
#else
    word -= (word >> 1) & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
    return (uint32_t)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56);
#endif
}

static inline uint64_t bytes_reversed(uint64_t word) {
    return __builtin_bswap64(word);
}

/* ---- The processor -------------------------------------------------------------------------- */

#ifdef __x86_64__
#define CPU_HAS(feature) (__builtin_cpu_init(), __builtin_cpu_supports(feature))
#endif

/* The mode of x86's vector unit, which does all of its float arithmetic. MinGW's fesetenv leaves
 * that mode as it is. Other processors have none apart from what fesetenv sets. */
enum { DEFAULT_CSR = 0x1f80, CSR_FLAGS = 0x3f };

static inline unsigned vector_mode_exchange(unsigned mode) {
#ifdef __x86_64__
    unsigned old = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode);
    return old;
#else
    return mode;
#endif
}

/* True if floats round to nearest, keep subnormals and do not trap. False if that is not known. */
static inline bool float_mode_is_default(void) {
#ifdef __x86_64__
    return (__builtin_ia32_stmxcsr() & ~(unsigned)CSR_FLAGS) == DEFAULT_CSR;
#else
    return false;
#endif
}

#endif
