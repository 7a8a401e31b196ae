#include "npy.h"
#include "utf8.h"

#include <inttypes.h>
#include <stdio.h>

enum { HEADER_BYTES = 128, PIECE_BYTES = 64 << 10 };

struct npy npy_of(const struct export_table *table, size_t field, bool is_mask,
                  const struct census *census, struct bundled place) {
    logctl_type type = export_field(table, field).type;
    struct npy npy = {*table, field, place, .census = *census};
    npy.is_mask = is_mask || type == LOGCTL_TAG;
    npy.type = npy.is_mask ? LOGCTL_BOOL : type;
    npy.table.key_count = table->key_count > 0 ? 1 : 0;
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

static size_t item_bytes(const struct npy *npy) {
    return npy->type == LOGCTL_STR ? npy->census.characters * sizeof(uint32_t)
                                   : logctl_type_size(npy->type);
}

uint64_t npy_size(const struct npy *npy) {
    return HEADER_BYTES + npy->census.rows * item_bytes(npy);
}

static bool is_all_true(const struct npy *npy) {
    return npy->is_mask && !npy->census.absent;
}

static void make_header(struct npy *npy) {
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - 10, 0};
    bool strings = npy->type == LOGCTL_STR;
    char *text = mempcpy(npy->piece, start, sizeof start);
    /* The first letters of our types' names are NumPy's kinds: b, i, u and f. */
    int size = snprintf(text, HEADER_BYTES - sizeof start,
                        "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRIu64 ",), }",
                        strings ? 'U' : logctl_type_name(npy->type)[0],
                        strings ? npy->census.characters : item_bytes(npy), npy->census.rows);
    memset(text + size, ' ', HEADER_BYTES - sizeof start - (size_t)size);
    npy->piece[HEADER_BYTES - 1] = '\n';
    npy->at = npy->piece;
    npy->end = npy->piece + HEADER_BYTES;
}

bool npy_open(struct npy *npy) {
    npy->batch = NULL;
    npy->rows_left = npy->census.rows;
    npy->piece =
        allocate(npy_size(npy) < PIECE_BYTES ? npy_size(npy) : PIECE_BYTES + item_bytes(npy), 1);
    make_header(npy);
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

/* The batch's next `count` items. Numbers stay where they are; the others are made in `piece`. */
static const char *next_items(struct npy *npy, size_t count) {
    const logctl_batch *batch = npy->batch;
    size_t first = npy->row;
    npy->row += count;
    if (npy->is_mask) {
        for (size_t i = 0; i < count; i++) {
            npy->piece[i] =
                (char)logctl_mask_get(batch->columns[npy->field - FIELD_COLUMNS]->mask, first + i);
        }
        return npy->piece;
    }
    if (npy->type == LOGCTL_STR) {
        for (size_t i = 0; i < count; i++) {
            logctl_value value = cell_at(batch, npy->field, first + i);
            store_string(npy->piece + i * item_bytes(npy), npy->census.characters,
                         value.present ? value.as.str : (logctl_str){0});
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
        npy->at = memset(npy->piece, 1, count);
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
