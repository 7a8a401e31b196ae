#include "value_text.h"

#include "format.h"

/* A report shows this many bytes of a value, from a multiple of half as many. */
enum { BRIEF_BYTES = 16 };

static logctl_str hex_text(const char *bytes, size_t size, char *room) {
    static const char digits[] = "0123456789abcdef";
    char *to = room;
    *to++ = '0';
    *to++ = 'x';
    for (size_t i = 0; i < size; i++) {
        *to++ = digits[(uint8_t)bytes[i] >> 4];
        *to++ = digits[(uint8_t)bytes[i] & 15];
    }
    return (logctl_str){room, (size_t)(to - room)};
}

logctl_value lc_shown_value(const logctl_key_info *key, logctl_value value, char *room) {
    if (is_bytes(key, &value)) {
        value.as.str = hex_text(value.as.str.data, value.as.str.size, room);
    } else if (key->label_count > 0 && value.present && value.type == key->type) {
        const uint64_t mask = UINT64_MAX >> (64 - 8 * logctl_type_size(key->type));
        for (size_t i = 0; i < key->label_count; i++) {
            if (((uint64_t)key->labels[i].value & mask) == value.as.bits) {
                return (logctl_value){LOGCTL_STR, true, {.str = str_of(key->labels[i].name)}};
            }
        }
    }
    return value;
}

logctl_value lc_readable_value(const logctl_key_info *key, logctl_value value, char *room) {
    if (key->scale == 0 || !value.present || value.type < LOGCTL_I8 || value.type > LOGCTL_U64) {
        return lc_shown_value(key, value, room);
    }
    const char *end = lc_fixed_text(room, value.type, value.as.bits, key->scale);
    return (logctl_value){LOGCTL_STR, true, {.str = {room, (size_t)(end - room)}}};
}

size_t lc_common_bytes(logctl_str a, logctl_str b) {
    size_t count = 0;
    while (count < a.size && count < b.size && a.data[count] == b.data[count]) {
        count++;
    }
    return count;
}

static void show_bytes(struct output *output, logctl_str bytes, size_t common) {
    const size_t step = BRIEF_BYTES / 2;
    const bool is_long = bytes.size > BRIEF_BYTES;
    const size_t first = !is_long || common < BRIEF_BYTES ? 0 : (common - 1) / step * step;
    const size_t left = bytes.size - first;
    char room[sizeof "0x" + 2 * (size_t)BRIEF_BYTES];
    if (first > 0) {
        lc_output_format(output, "[%zu]...", first);
    }
    plain_string(output,
                 hex_text(bytes.data + first, left < BRIEF_BYTES ? left : BRIEF_BYTES, room));
    if (is_long) {
        lc_output_format(output, "%s (%zu bytes)", left > BRIEF_BYTES ? "..." : "", bytes.size);
    }
}

void lc_show_value(struct output *output, const logctl_key_info *key, const logctl_value *value,
                   const logctl_value *other) {
    if (!value->present) {
        output_text(output, "absent");
    } else if (is_bytes(key, value)) {
        show_bytes(output, value->as.str,
                   is_bytes(key, other) ? lc_common_bytes(value->as.str, other->as.str) : 0);
    } else if (value->type == LOGCTL_STR) {
        json_string(output, value->as.str);
    } else {
        char room[NUMBER_TEXT_BYTES];
        const logctl_value shown = lc_readable_value(key, *value, room);
        if (shown.type == LOGCTL_STR) {
            plain_string(output, shown.as.str);
        } else {
            output_scalar(output, shown.type, shown.as.bits);
        }
    }
}

void lc_show_offset(struct output *output, const logctl_key_info *key, const logctl_value *a,
                    const logctl_value *b) {
    if (is_bytes(key, a) && is_bytes(key, b)) {
        lc_output_format(output, " (first differs at byte %zu)",
                         lc_common_bytes(a->as.str, b->as.str));
    }
}

void lc_show_change(struct output *output, const logctl_key_info *key,
                    const logctl_change *change) {
    lc_show_value(output, key, &change->before, &change->after);
    output_text(output, " -> ");
    lc_show_value(output, key, &change->after, &change->before);
    lc_show_offset(output, key, &change->before, &change->after);
}

const char *lc_change_name(logctl_change_kind kind) {
    static const char *const names[] = {[LOGCTL_CHANGE_CELL] = "changed",
                                        [LOGCTL_CHANGE_BORN] = "born",
                                        [LOGCTL_CHANGE_DELETED] = "deleted",
                                        [LOGCTL_CHANGE_CARRIED] = "carried"};
    return names[kind];
}

logctl_str lc_rid_text(const logctl_table_info *table, logctl_value rid, bool in_hex,
                       char room[RID_TEXT_BYTES]) {
    if (rid.type == LOGCTL_STR) {
        return rid.as.str;
    }
    char *end = room;
    if (table != NULL && in_grid(table, rid)) {
        for (uint32_t axis = 0; axis < table->rank; axis++) {
            *end = axis == 0 ? '[' : ',';
            end = lc_u64_text(end + 1, grid_coordinate(table, rid.as.bits, axis));
        }
        *end++ = ']';
    } else {
        end = in_hex ? room + snprintf(room, RID_TEXT_BYTES, "0x%" PRIx64, rid.as.bits)
                     : lc_u64_text(room, rid.as.bits);
    }
    return (logctl_str){room, (size_t)(end - room)};
}

void lc_show_row(struct output *output, const logctl_table_info *table, logctl_value rid,
                 bool with_table) {
    if (with_table || in_grid(table, rid)) {
        plain_string(output, str_of(table->name));
    }
    output_text(output, in_grid(table, rid) ? "" : with_table ? " rid " : "rid ");
    char room[RID_TEXT_BYTES];
    if (rid.type == LOGCTL_STR) {
        json_string(output, rid.as.str);
    } else {
        plain_string(output, lc_rid_text(table, rid, output->hex_rids, room));
    }
}
