#include "bundle.h"

enum { BUNDLE_BYTES = 4 << 20 };

struct bundled bundle_add(struct bundle **latest, const struct export_table *table, size_t field,
                          size_t count, const struct census *census) {
    const logctl_type type = export_field(table, field).type;
    const uint64_t rid_bytes = table->info->flags & LOGCTL_STRING_RIDS
                                   ? sizeof(logctl_str) + 4 * census[FIELD_RID].characters
                                   : sizeof(uint64_t);
    const uint64_t part_bytes =
        2 * sizeof(uint64_t) * census->ticks + (sizeof(uint64_t) + rid_bytes) * census->rows;
    uint64_t bytes = 0;
    for (size_t i = field; field >= FIELD_COLUMNS && i < field + count; i++) {
        bytes += census->rows * (1 + logctl_type_size(type) + 4 * census[i].characters);
    }
    if (part_bytes + bytes > BUNDLE_BYTES) {
        return (struct bundled){0};
    }
    struct bundle *bundle = *latest;
    if (bundle == NULL || bundle->bytes + part_bytes + bytes > BUNDLE_BYTES) {
        bundle = allocate(1, sizeof *bundle);
        bundle->previous = *latest;
        *latest = bundle;
    }
    logctl_key *key = table->keys + (field < FIELD_COLUMNS ? 0 : field - FIELD_COLUMNS);
    struct export_table *part = bundle->count > 0 ? &bundle->parts[bundle->count - 1] : NULL;
    if (part == NULL || part->number != table->number || part->keys + part->key_count != key) {
        RESERVE(bundle->parts, bundle->capacity, bundle->count + 1);
        assert(bundle->parts != NULL);
        part = &bundle->parts[bundle->count++];
        *part = (struct export_table){table->request, table->number, table->info, .keys = key};
        bundle->bytes += part_bytes;
    }
    bundle->bytes += bytes;
    const size_t first = field < FIELD_COLUMNS ? field : FIELD_COLUMNS + part->key_count;
    part->key_count += field < FIELD_COLUMNS ? 0 : count;
    return (struct bundled){bundle, bundle->count - 1, first};
}

static void release(struct bundle *bundle) {
    export_close(bundle->parts);
    free((void *)bundle->batches);
    bundle->batches = NULL;
}

const logctl_batch *bundle_read(struct bundled place) {
    struct bundle *bundle = place.bundle;
    if (bundle->batches == NULL) {
        if (bundle->previous != NULL) {
            release(bundle->previous);
        }
        bundle->batches = (const logctl_batch **)allocate(bundle->count, sizeof(void *));
        export_open_all(bundle->parts, bundle->count, SIZE_MAX);
        const bool has_ticks = export_next(bundle->parts) != NULL;
        for (size_t i = 0; has_ticks && i < bundle->count; i++) {
            bundle->batches[i] = export_batch(bundle->parts, i);
        }
    }
    return bundle->batches[place.part];
}

void bundles_free(struct bundle *latest) {
    while (latest != NULL) {
        struct bundle *previous = latest->previous;
        release(latest);
        free(latest->parts);
        free(latest);
        latest = previous;
    }
}
