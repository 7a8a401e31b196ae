#include "show.h"

bool show_hex_rids;

logctl_value shown_value(const logctl_key_info *key, logctl_value value) {
    static struct bytes room;
    RESERVE(room.data, room.capacity, shown_size(key, &value));
    return lc_shown_value(key, value, room.data);
}

logctl_str rid_text(const logctl_table_info *table, logctl_value rid) {
    static char room[RID_TEXT_BYTES];
    return lc_rid_text(table, rid, show_hex_rids, room);
}

size_t whole_vector(const logctl_codebook *codebook, const logctl_key *keys, size_t count) {
    const logctl_key_info *first = logctl_key_at(codebook, keys[0]);
    if (first->vector == NULL || SHAPE_SIZE(first) > count) {
        return 0;
    }
    const size_t size = SHAPE_SIZE(first);
    for (size_t i = 0; i < size; i++) {
        const logctl_key_info *key = logctl_key_at(codebook, keys[i]);
        if (key->vector == NULL || key->component != i || strcmp(key->vector, first->vector) != 0) {
            return 0;
        }
    }
    return size;
}
