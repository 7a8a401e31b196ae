/* The world hash is the wrapping sum of one term per present cell; docs/format.md defines it.
 * A sum does not depend on order, and a change updates it in constant time. The mix is a bijection,
 * so changing the bits of any single cell always changes the hash. */
#ifndef CODEC_HASH_H
#define CODEC_HASH_H

#include <stdint.h>

#define HASH_FIRST_FACTOR 0xbf58476d1ce4e5b9U
#define HASH_SECOND_FACTOR 0x94d049bb133111ebU

/* Mixes a variable in place, which may be a vector. */
#define HASH_MIX(x) ((x) = ((x) ^ ((x) >> 30)) * HASH_FIRST_FACTOR, HASH_FINISH_MIX(x))
#define HASH_FINISH_MIX(x) ((x) = ((x) ^ ((x) >> 27)) * HASH_SECOND_FACTOR, (x) ^= (x) >> 31)

static inline uint64_t hash_mix(uint64_t x) {
    return HASH_MIX(x);
}

static inline uint64_t hash_term(uint64_t key_hash, uint64_t row_hash, uint64_t value) {
    return hash_mix((row_hash + key_hash) ^ value);
}

#endif
