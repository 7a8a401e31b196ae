#include "npy.h"
#include "text.h"
#include "utf8.h"

#include <inttypes.h>
#include <stdio.h>

enum { HEADER_STEP = 128, MOST_HEADER_BYTES = 1024, PIECE_BYTES = 64 << 10 };

struct npy npy_of(const struct export_table *table, size_t field, bool is_mask,
                  const struct census *census, struct bundled place) {
    const logctl_type type = export_field(table, field).type;
    const size_t components = export_vector(table, field);
    struct npy npy = {*table,
                      field,
                      .count = components > 0 ? components : 1,
                      .key = export_field(table, field).key,
                      .is_vector = components > 0,
                      .is_grid = table->info->rank > 0 && !census[FIELD_RID].partial_grid,
                      .place = place,
                      .census = census[field]};
    for (const struct census *next = census + field; next < census + field + npy.count; next++) {
        npy.census.absent |= next->absent;
        npy.census.nul_ended |= next->nul_ended;
        if (next->characters > npy.census.characters) {
            npy.census.characters = next->characters;
        }
    }
    npy.is_mask = is_mask || type == LOGCTL_TAG;
    npy.type = npy.is_mask ? LOGCTL_BOOL : type;
    npy.table.key_count = table->key_count > 0 ? npy.count : 0;
    if (field >= FIELD_COLUMNS) {
        npy.table.keys += field - FIELD_COLUMNS;
        npy.field = FIELD_COLUMNS;
    }
    npy.field = place.bundle != NULL ? place.field : npy.field;
    if (npy.census.characters == 0) {
        npy.census.characters = 1; /* NumPy has no strings of width 0 */
    }
    return npy;
}

static size_t cell_bytes(const struct npy *npy) {
    return npy->type == LOGCTL_STR ? npy->census.characters * sizeof(uint32_t)
                                   : logctl_type_size(npy->type);
}

/* An item is what one row gives. */
static size_t item_bytes(const struct npy *npy) {
    return npy->count * cell_bytes(npy);
}

static bool is_all_true(const struct npy *npy) {
    return npy->is_mask && !npy->census.absent;
}

static char *add_axes(char *to, const uint64_t *shape, uint32_t rank) {
    for (uint32_t axis = 0; axis < rank; axis++) {
        to = put_text(lc_u64_text(put_text(to, " "), shape[axis]), ",");
    }
    return to;
}

/* Returns its size. */
static size_t make_header(const struct npy *npy, char header[MOST_HEADER_BYTES]) {
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
    const logctl_table_info *table = npy->table.info;
    const bool strings = npy->type == LOGCTL_STR;
    char *text = header + sizeof start + sizeof(uint16_t);
    /* The first letters of our types' names are NumPy's kinds: b, i, u and f. */
    char *end =
        text + snprintf(text, HEADER_STEP,
                        "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRIu64 ",",
                        strings ? 'U' : logctl_type_name(npy->type)[0],
                        strings ? npy->census.characters : cell_bytes(npy),
                        npy->census.rows / (npy->is_grid ? SHAPE_SIZE(table) : 1));
    end = npy->is_grid ? add_axes(end, table->shape, table->rank) : end;
    end = npy->is_vector ? add_axes(end, npy->key->shape, npy->key->rank) : end;
    end = put_text(end, "), }");
    const size_t size = ((size_t)(end - header) / HEADER_STEP + 1) * HEADER_STEP;
    const uint16_t text_size = (uint16_t)(header + size - text);
    memcpy(put_bytes(header, start, sizeof start), &text_size, sizeof text_size);
    memset(end, ' ', (size_t)(header + size - end));
    header[size - 1] = '\n';
    return size;
}

uint64_t npy_size(const struct npy *npy) {
    char header[MOST_HEADER_BYTES];
    return make_header(npy, header) + npy->census.rows * item_bytes(npy);
}

bool npy_open(struct npy *npy) {
    const uint64_t size = npy_size(npy);
    npy->batch = NULL;
    npy->rows_left = npy->census.rows;
    npy->piece =
        allocate(size < PIECE_BYTES ? MOST_HEADER_BYTES + size : PIECE_BYTES + item_bytes(npy), 1);
    npy->at = npy->piece;
    npy->end = npy->piece + make_header(npy, npy->piece);
    if (npy->place.bundle != NULL) {
        npy->row = 0;
        npy->batch = bundle_read(npy->place);
        return !npy->place.bundle->parts->failed;
    }
    return is_all_true(npy) || export_open(&npy->table);
}

static void store_string(char *to, size_t characters, logctl_str text) {
    size_t at = 0;
    for (size_t i = 0; i < characters; i++) {
        uint32_t code = 0;
        if (at < text.size) {
            code = utf8_next(text, &at);
            code = code == 0 && at == text.size ? UTF8_ESCAPE : code; /* NumPy would trim it */
        }
        memcpy(to + i * sizeof code, &code, sizeof code);
    }
}

static void store_cell(const struct npy *npy, char *to, size_t field, size_t row) {
    if (npy->is_mask) {
        *to = (char)logctl_mask_get(npy->batch->columns[field - FIELD_COLUMNS]->mask, row);
    } else if (npy->type == LOGCTL_STR) {
        logctl_value value = cell_at(npy->batch, field, row);
        value = npy->key != NULL ? shown_value(npy->key, value) : value;
        store_string(to, npy->census.characters, value.present ? value.as.str : (logctl_str){0});
    } else {
        const char *values = npy->batch->columns[field - FIELD_COLUMNS]->values;
        memcpy(to, values + row * cell_bytes(npy), cell_bytes(npy));
    }
}

/* The batch's next `count` items. Single numbers stay where they are; the others are made in
 * `piece`. */
static const char *next_items(struct npy *npy, size_t count) {
    const logctl_batch *batch = npy->batch;
    size_t first = npy->row;
    npy->row += count;
    if (npy->is_mask || npy->type == LOGCTL_STR || npy->count > 1) {
        const size_t size = cell_bytes(npy);
        char *to = npy->piece;
        for (size_t row = first; row < first + count; row++) {
            for (size_t i = 0; i < npy->count; i++, to += size) {
                store_cell(npy, to, npy->field + i, row);
            }
        }
        return npy->piece;
    }
    const void *values = npy->field == FIELD_TICK ? batch->row_ticks
                         : npy->field == FIELD_RID
                             ? batch->rows->rids
                             : batch->columns[npy->field - FIELD_COLUMNS]->values;
    return (const char *)values + first * item_bytes(npy);
}

static bool refill(struct npy *npy) {
    size_t count = PIECE_BYTES / item_bytes(npy) + 1;
    count = count < npy->rows_left ? count : npy->rows_left;
    if (is_all_true(npy)) {
        npy->at = memset(npy->piece, 1, count * npy->count);
    } else {
        while (npy->batch == NULL || npy->row == npy->batch->rows->count) {
            npy->row = 0;
            /* A bundle has one batch, unless damage has cut it short. */
            struct export_table *table = npy->place.bundle ? npy->place.bundle->parts : &npy->table;
            npy->batch = export_next(table);
            if (npy->batch == NULL) {
                bool explained = table->failed || table->request->output->error != 0;
                return !explained && cli_refuse("the log changed while it was read");
            }
        }
        size_t left = npy->batch->rows->count - npy->row;
        count = count < left ? count : left;
        npy->at = next_items(npy, count);
    }
    npy->end = npy->at + count * item_bytes(npy);
    npy->rows_left -= count;
    return true;
}

ptrdiff_t npy_read(struct npy *npy, void *to, size_t size) {
    if (npy->at == npy->end && npy->rows_left > 0 && !refill(npy)) {
        return -1;
    }
    size_t left = (size_t)(npy->end - npy->at);
    size = size < left ? size : left;
    memcpy(to, npy->at, size);
    npy->at += size;
    return (ptrdiff_t)size;
}

void npy_close(struct npy *npy) {
    export_close(&npy->table);
    free(npy->piece);
    npy->piece = NULL;
}
