/* Where a cell lies, by the keys that the metadata entry "coordinates.TABLE" lists: one or none for
 * each axis of the grid, and then any of the table's own or of a table of one row. */
#include "report.h"

#include <stdio.h>

struct cell_place {
    const logctl_codebook *codebook;
    const logctl_table_info *table;
    const logctl_difference *cell;
    logctl_log *log;
    uint64_t tick;
    const char *rest; /* of the list, or NULL */
    uint32_t axis;

    logctl_cursor *cursor; /* lends these: */
    const logctl_key_info *key;
    logctl_value value;
};

/* The place is A's, unless only B has the table. */
static struct cell_place find_place(const logctl_verdict *verdict, const logctl_difference *cell) {
    const logctl_table_info *table = table_of(verdict, cell);
    const logctl_codebook *a = logctl_log_codebook(verdict->a->log);
    const bool in_a = logctl_find_table(a, table->name, &(logctl_table){0}) == LOGCTL_OK;
    logctl_log *log = (in_a ? verdict->a : verdict->b)->log;
    char name[sizeof "coordinates." + LOGCTL_MAX_NAME_BYTES];
    snprintf(name, sizeof name, "coordinates.%s", table->name);
    const uint64_t shift = in_a ? 0 : (uint64_t)verdict->compared->options->offset;
    return (struct cell_place){logctl_log_codebook(log),
                               table,
                               cell,
                               log,
                               verdict->tick + shift,
                               .rest = logctl_meta(logctl_log_codebook(log), name)};
}

static uint64_t row_of(const struct cell_place *place, uint32_t axis) {
    const logctl_table_info *table = place->table;
    uint64_t row = place->cell->rid.as.bits;
    if (axis >= table->rank) {
        return strcmp(logctl_table_at(place->codebook, place->key->table)->name, table->name) == 0
                   ? row
                   : 0;
    }
    for (uint32_t later = axis + 1; later < table->rank; later++) {
        row /= table->shape[later];
    }
    return row % table->shape[axis];
}

/* A coordinate that cannot be read is left out, as is the cell's own key. */
static bool next_coordinate(struct cell_place *place) {
    for (;;) {
        logctl_cursor_close(place->cursor);
        place->cursor = NULL;
        if (place->rest == NULL || place->cell->rid.type != LOGCTL_U64) {
            return false;
        }
        char name[LOGCTL_MAX_NAME_BYTES + 1];
        const size_t size = strcspn(place->rest, ",");
        snprintf(name, sizeof name, "%.*s", (int)size, place->rest);
        place->rest = place->rest[size] == ',' ? place->rest + size + 1 : NULL;
        const uint32_t axis = place->axis++;
        logctl_key key = 0;
        if (strcmp(name, place->cell->key->name) == 0 ||
            logctl_find_key(place->codebook, name, &key) != LOGCTL_OK) {
            continue;
        }
        place->key = logctl_key_at(place->codebook, key);
        const logctl_cursor_options options = {sizeof options, &key, 1};
        const logctl_value rid = {LOGCTL_U64, true, {row_of(place, axis)}};
        if (logctl_cursor_open(place->log, &options, &place->cursor) == LOGCTL_OK &&
            logctl_cursor_seek(place->cursor, place->tick) == LOGCTL_OK &&
            logctl_cursor_cell(place->cursor, key, rid, &place->value) == LOGCTL_OK &&
            place->value.present) {
            return true;
        }
    }
}

void lc_coordinates_text(struct output *output, const logctl_verdict *verdict,
                         const logctl_difference *cell) {
    struct cell_place place = find_place(verdict, cell);
    size_t count = 0;
    while (next_coordinate(&place)) {
        plain_after(output, count++ == 0 ? " (" : ", ", place.key->column);
        output_char(output, ' ');
        lc_show_value(output, place.key, &place.value, &place.value);
    }
    output_text(output, count > 0 ? ")" : "");
}

void lc_coordinates_json(struct json *json, const logctl_verdict *verdict,
                         const logctl_difference *cell) {
    struct cell_place place = find_place(verdict, cell);
    if (place.rest != NULL) {
        json_array(json, "position");
        while (next_coordinate(&place)) {
            json_object(json, NULL);
            lc_json_text(json, "name", place.key->column);
            lc_json_value(json, "value", &place.value);
            lc_json_close(json);
        }
        lc_json_close(json);
    }
}
