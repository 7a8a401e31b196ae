#include "stills.h"

#include <stdlib.h>

enum { BUDGET_BYTES = 64 << 20, FEWEST_STILLS = 4 };

logctl_status lc_stills_begin(struct stills *stills, const struct world *world) {
    size_t fitting = BUDGET_BYTES / (lc_world_value_bytes(world) + 1);
    size_t capacity = min_size(max_size(fitting, FEWEST_STILLS), MOST_STILLS);
    stills->ring = stills->ring ? stills->ring : calloc(MOST_STILLS, sizeof *stills->ring);
    TRY(stills->ring == NULL ? FAIL_MEMORY() : LOGCTL_OK);
    for (size_t i = capacity; i < stills->capacity; i++) {
        lc_world_free(&stills->ring[i].world);
    }
    stills->capacity = capacity;
    stills->taken = 0;
    return LOGCTL_OK;
}

logctl_status lc_stills_take(struct stills *stills, struct world *world,
                             const logctl_codebook *codebook, uint64_t tick, uint64_t hash) {
    struct still *still = &stills->ring[stills->taken % stills->capacity];
    logctl_status status = lc_world_declare(&still->world, codebook);
    status = status < 0 ? status : lc_world_copy_values(&still->world, world);
    stills->taken = status < 0 ? 0 : stills->taken + 1;
    still->tick = tick;
    still->hash = hash;
    return status;
}

struct still *lc_stills_find(const struct stills *stills, uint64_t tick) {
    size_t oldest = stills->taken - min_size(stills->taken, stills->capacity);
    for (size_t n = stills->taken; tick <= stills->until && n-- > oldest;) {
        if (stills->ring[n % stills->capacity].tick <= tick) {
            return &stills->ring[n % stills->capacity];
        }
    }
    return NULL;
}

void lc_stills_free(struct stills *stills) {
    for (size_t i = 0; i < stills->capacity; i++) {
        lc_world_free(&stills->ring[i].world);
    }
    free(stills->ring);
    *stills = (struct stills){0};
}
