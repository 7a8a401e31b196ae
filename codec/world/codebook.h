/* The codebook: a log's tables, keys and metadata. Tables and keys are only ever added. */
#ifndef CODEC_CODEBOOK_H
#define CODEC_CODEBOOK_H

#include "pool.h"

/* Entries are allocated one by one, so that the infos lent to callers never move. */
struct entries {
    struct pool names;
    struct buffer pointers;
};

struct logctl_codebook {
    struct entries tables, keys, meta;
    uint64_t revision; /* counts changes */
};

/* Each adds its entry or finds it again; a failure adds nothing. */
logctl_status lc_codebook_table(logctl_codebook *codebook, const char *name, uint32_t flags,
                                logctl_table *table);
logctl_status lc_codebook_key(logctl_codebook *codebook, const char *name, logctl_type type,
                              logctl_key *key);
logctl_status lc_codebook_system(logctl_codebook *codebook, logctl_key key, const char *system,
                                 uint32_t order);
logctl_status lc_codebook_meta(logctl_codebook *codebook, const char *name, const char *value);

/* Appends the whole codebook as bytes. */
logctl_status lc_codebook_write(const logctl_codebook *codebook, struct buffer *out);

/* Takes in written bytes, which must describe this codebook or a later state of it. */
logctl_status lc_codebook_read(logctl_codebook *codebook, const void *data, size_t size);

void lc_codebook_free(logctl_codebook *codebook);

#endif
