#include "show.h"
#include "allocate.h"
#include "text.h"

#include <inttypes.h>
#include <stdio.h>

/* A report shows this many bytes of a value, from a multiple of half as many. */
enum { BRIEF_BYTES = 16 };

bool show_hex_rids;

/* ---- The text that is returned -------------------------------------------------------------- */

static struct bytes text;

static void add(const char *piece) {
    bytes_append(&text, piece, strlen(piece));
}

static void add_number(const char *format, uint64_t number) {
    char digits[2 * NUMBER_TEXT_BYTES];
    snprintf(digits, sizeof digits, format, number);
    add(digits);
}

static void add_hex(const char *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    RESERVE(text.data, text.capacity, text.size + 2 * size);
    for (size_t i = 0; i < size; i++) {
        text.data[text.size++] = digits[(uint8_t)bytes[i] >> 4];
        text.data[text.size++] = digits[(uint8_t)bytes[i] & 15];
    }
}

static logctl_value take_text(void) {
    const logctl_str taken = {text.data, text.size};
    text.size = 0;
    return (logctl_value){LOGCTL_STR, true, {.str = taken}};
}

static logctl_str text_of(logctl_value value) {
    static char digits[NUMBER_TEXT_BYTES];
    return value_text(&value, digits);
}

/* ---- Values --------------------------------------------------------------------------------- */

static bool is_bytes(const logctl_key_info *key, const logctl_value *value) {
    return key->is_binary && value != NULL && value->present && value->type == LOGCTL_STR;
}

static const char *label_of(const logctl_key_info *key, const logctl_value *value) {
    if (key->label_count == 0 || !value->present || value->type != key->type) {
        return NULL;
    }
    const uint64_t mask = UINT64_MAX >> (64 - 8 * logctl_type_size(key->type));
    for (size_t i = 0; i < key->label_count; i++) {
        if (((uint64_t)key->labels[i].value & mask) == value->as.bits) {
            return key->labels[i].name;
        }
    }
    return NULL;
}

static size_t common_bytes(logctl_str a, logctl_str b) {
    size_t count = 0;
    while (count < a.size && count < b.size && a.data[count] == b.data[count]) {
        count++;
    }
    return count;
}

logctl_value shown_value(const logctl_key_info *key, logctl_value value) {
    if (is_bytes(key, &value)) {
        add("0x");
        add_hex(value.as.str.data, value.as.str.size);
        return take_text();
    }
    const char *label = label_of(key, &value);
    return label != NULL ? (logctl_value){LOGCTL_STR, true, {.str = str_of(label)}} : value;
}

logctl_str shown_briefly(const logctl_key_info *key, const logctl_value *value,
                         const logctl_value *other, bool *quoted) {
    *quoted = value->type == LOGCTL_STR && !key->is_binary;
    if (!is_bytes(key, value) || value->as.str.size <= BRIEF_BYTES) {
        return text_of(shown_value(key, *value));
    }
    const logctl_str bytes = value->as.str;
    const size_t common = is_bytes(key, other) ? common_bytes(bytes, other->as.str) : 0;
    const size_t step = BRIEF_BYTES / 2;
    const size_t first = common < BRIEF_BYTES ? 0 : (common - 1) / step * step;
    const size_t left = bytes.size - first;
    add_number(first > 0 ? "[%" PRIu64 "]...0x" : "0x", first);
    add_hex(bytes.data + first, left < BRIEF_BYTES ? left : BRIEF_BYTES);
    add(left > BRIEF_BYTES ? "..." : "");
    add_number(" (%" PRIu64 " bytes)", bytes.size);
    return take_text().as.str;
}

void show_value(struct output *output, const logctl_key_info *key, const logctl_value *value,
                const logctl_value *other) {
    bool quoted = false;
    logctl_str shown =
        value->present ? shown_briefly(key, value, other, &quoted) : str_of("absent");
    (quoted ? json_string : write_plain)(output, shown);
}

void show_offset(struct output *output, const logctl_key_info *key, const logctl_value *a,
                 const logctl_value *b) {
    if (is_bytes(key, a) && is_bytes(key, b)) {
        output_format(output, " (first differs at byte %zu)", common_bytes(a->as.str, b->as.str));
    }
}

void show_change(struct output *output, const logctl_key_info *key, const logctl_change *change) {
    show_value(output, key, &change->before, &change->after);
    output_text(output, " -> ");
    show_value(output, key, &change->after, &change->before);
    show_offset(output, key, &change->before, &change->after);
}

static void write_text_member(struct output *output, const logctl_key_info *key, const char *name,
                              const logctl_value *value) {
    if (is_bytes(key, value) || label_of(key, value) != NULL) {
        output_format(output, ", \"%s_text\": ", name);
        json_string(output, shown_value(key, *value).as.str);
    }
}

void show_values_json(struct output *output, const logctl_key_info *key, const char *a_name,
                      const logctl_value *a, const char *b_name, const logctl_value *b) {
    write_text_member(output, key, a_name, a);
    write_text_member(output, key, b_name, b);
    if (is_bytes(key, a) && is_bytes(key, b)) {
        output_format(output, ", \"first_differing_byte\": %zu",
                      common_bytes(a->as.str, b->as.str));
    }
}

/* ---- Rids ----------------------------------------------------------------------------------- */

const logctl_table_info *table_of_key(const logctl_key_info *key, logctl_log *a, logctl_log *b) {
    logctl_key number = 0;
    const bool in_a =
        a != NULL && logctl_find_key(logctl_log_codebook(a), key->name, &number) == LOGCTL_OK;
    const logctl_codebook *codebook = logctl_log_codebook(in_a ? a : b);
    return logctl_table_at(codebook, (in_a ? logctl_key_at(codebook, number) : key)->table);
}

logctl_value shown_rid(logctl_value rid) {
    if (!show_hex_rids || rid.type != LOGCTL_U64) {
        return rid;
    }
    add_number("0x%" PRIx64, rid.as.bits);
    return take_text();
}

bool in_grid(const logctl_table_info *table, logctl_value rid) {
    return table->rank > 0 && rid.type == LOGCTL_U64 && rid.as.bits < SHAPE_SIZE(table);
}

uint64_t grid_coordinate(const logctl_table_info *table, uint64_t rid, uint32_t axis) {
    return rid / shape_size(table->shape + axis + 1, table->rank - axis - 1) % table->shape[axis];
}

logctl_str rid_text(const logctl_table_info *table, logctl_value rid) {
    if (!in_grid(table, rid)) {
        return text_of(shown_rid(rid));
    }
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        add_number(axis == 0 ? "[%" PRIu64 : ",%" PRIu64,
                   grid_coordinate(table, rid.as.bits, axis));
    }
    add("]");
    return take_text().as.str;
}

void show_row(struct output *output, const logctl_table_info *table, logctl_value rid,
              bool with_table) {
    if (with_table || in_grid(table, rid)) {
        plain_string(output, str_of(table->name));
    }
    output_text(output, in_grid(table, rid) ? "" : with_table ? " rid " : "rid ");
    (rid.type == LOGCTL_STR ? json_string : write_plain)(output, rid_text(table, rid));
}

void show_rid_json(struct output *output, const logctl_table_info *table, logctl_value rid) {
    if (in_grid(table, rid)) {
        output_text(output, ", \"coordinates\": ");
        plain_string(output, rid_text(table, rid));
    }
    if (show_hex_rids && rid.type == LOGCTL_U64) {
        output_text(output, ", \"rid_hex\": ");
        json_string(output, shown_rid(rid).as.str);
    }
}

/* ---- Shapes --------------------------------------------------------------------------------- */

uint64_t shape_size(const uint64_t *shape, uint32_t rank) {
    uint64_t size = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        size *= shape[axis];
    }
    return size;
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
