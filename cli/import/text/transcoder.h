/* Turns compressed bytes into plain ones, or UTF-16 and UTF-32 into UTF-8, a piece at a time.
 *
 * zlib and zstd are called directly. libarchive would hold back what a live pipe has sent until a
 * block is full, and does not check gzip's checksum. */
#ifndef CLI_TRANSCODER_H
#define CLI_TRANSCODER_H

#include <stdbool.h>
#include <stddef.h>

enum coding_layer { LAYER_COMPRESSION, LAYER_CHARSET };

/* A transcoder for input that starts with these bytes; NULL if they show no coding of that layer.
 */
struct transcoder *transcoder_new(enum coding_layer layer, const char *data, size_t size);
void transcoder_free(struct transcoder *transcoder);

struct transfer {
    char *in;
    size_t in_size;
    char *out;
    size_t out_size;
    bool whole; /* the input may end after what has been taken */
};

/* Decodes what it can, and lessens both sizes. Returns NULL, or what is wrong with the input. */
const char *transcoder_step(struct transcoder *transcoder, struct transfer *transfer);

#endif
