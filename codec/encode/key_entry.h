/* The second pass for one key: its net change is predicted, appended to its section and applied. */
#ifndef CODEC_KEY_ENTRY_H
#define CODEC_KEY_ENTRY_H

#include "key_values.h"

/* What the second pass leaves for the third. */
struct key_change {
    bool swept, is_tiled;
    uint32_t new_strings, arrivals;
    uint64_t hash_before;
    uint64_t update_fixes; /* the costs' others are of arrivals */
    struct value_costs costs;
};

struct key_coder {
    unsigned stage;
    struct section *section;
    struct net_change net;
    struct key_change change;
    bool is_busy;                 /* its latest update of all had many residuals */
    size_t swept_weight;          /* of the strings that survived the latest sweep */
    uint64_t weight, value_bytes; /* its parts of the encoder's */
    struct tuner tuner;
};

static inline bool key_has_entry(const struct key_coder *coder) {
    return coder->net.update != UPDATE_NONE || coder->net.fills ||
           slots_count(&coder->net.toggles) > 0 || coder->change.swept ||
           coder->change.new_strings > 0;
}

/* What each worker has for itself. */
struct key_workshop {
    struct net_scratch net[MAX_WORKERS];
    struct slots arrived[MAX_WORKERS];
    struct buffer tiles[MAX_WORKERS];
    struct packer packers[MAX_WORKERS];
};

logctl_status lc_encode_key(const struct staging *staging, logctl_key key, struct key_coder *coder,
                            struct key_workshop *workshop, size_t worker);

/* The same for a keyframe. */
logctl_status lc_encode_whole_key(const struct staging *staging, logctl_key key,
                                  struct key_coder *coder, struct key_workshop *workshop,
                                  size_t worker);
void lc_key_workshop_free(struct key_workshop *workshop);

#endif
