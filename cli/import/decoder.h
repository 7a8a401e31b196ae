/* Turns compressed bytes into plain ones, or UTF-16 and UTF-32 into UTF-8, a piece at a time. */
#ifndef CLI_IN_DECODER_H
#define CLI_IN_DECODER_H

#include <stdbool.h>
#include <stddef.h>

struct coding;
struct decoder;

/* What the first bytes show; NULL for neither. */
const struct coding *coding_of_compression(const char *data, size_t size);
const struct coding *coding_of_text(const char *data, size_t size);

/* NULL, with errno set, on failure. */
struct decoder *decoder_new(const struct coding *coding);
void decoder_reset(struct decoder *decoder);
void decoder_free(struct decoder *decoder);

/* A step moves both pointers on, and lessens both sizes. */
struct transfer {
    char *in;
    size_t in_size;
    char *out;
    size_t out_size;
};

/* Decodes what it can. Returns NULL, or what is wrong with the input. */
const char *decoder_step(struct decoder *decoder, struct transfer *transfer);

/* Whether the input may end after what has been taken. */
bool decoder_is_whole(const struct decoder *decoder);

#endif
