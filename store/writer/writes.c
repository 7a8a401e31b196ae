/* The writes: each checks its arguments and copies them into its lane, and does nothing else. */
#include "writer.h"

#include <inttypes.h>

#define REFUSE(lane, status, ...) ((void)(lane)->refused++, FAIL(status, __VA_ARGS__))

static inline logctl_type key_type(const logctl_writer *lane, logctl_key key) {
    return key < LOGCTL_MAX_KEYS ? lane->types[key] & ~TYPE_HAS_HANDLES : 0;
}

static const logctl_key_info *key_info(const logctl_writer *lane, logctl_key key) {
    return logctl_key_at(logctl_writer_codebook(lane), key);
}

__attribute__((cold, noinline)) static logctl_status refuse_key(logctl_writer *lane, logctl_key key,
                                                                const char *given) {
    const logctl_key_info *info = key_info(lane, key);
    if (info == NULL) {
        return REFUSE(lane, LOGCTL_E_INVALID, "key number %u is not declared", key);
    }
    return REFUSE(lane, LOGCTL_E_INVALID, "%s is %s, but was given %s", info->name,
                  logctl_type_name(info->type), given);
}

static logctl_status check_table(logctl_writer *lane, logctl_table table) {
    return table < logctl_table_count(logctl_writer_codebook(lane))
               ? LOGCTL_OK
               : REFUSE(lane, LOGCTL_E_INVALID, "table number %u is not declared", table);
}

static logctl_status check_string(logctl_writer *lane, const char *data, size_t size) {
    if (size > LOGCTL_MAX_STRING_BYTES) {
        return REFUSE(lane, LOGCTL_E_LIMIT, "a string of %zu bytes is over the limit of %d", size,
                      LOGCTL_MAX_STRING_BYTES);
    }
    return data != NULL || size == 0 ? LOGCTL_OK
                                     : REFUSE(lane, LOGCTL_E_INVALID, "a string's data is NULL");
}

/* Out of line, so that the usual path needs no stack frame. */
__attribute__((cold, noinline)) static logctl_status
put_after_room(logctl_writer *lane, uint32_t kind, uint32_t id, uint64_t a, uint64_t b) {
    TRY(lc_lane_make_room(lane, sizeof(struct op)));
    lane_put(lane, (struct op){kind, id, a, b}, 0);
    return LOGCTL_OK;
}

static inline logctl_status put(logctl_writer *lane, uint32_t kind, uint32_t id, uint64_t a,
                                uint64_t b) {
    if ((size_t)(lane->end - lane->at) < sizeof(struct op)) {
        return put_after_room(lane, kind, id, a, b);
    }
    lane_put(lane, (struct op){kind, id, a, b}, 0);
    return LOGCTL_OK;
}

/* Counts on from a base that no other lane, and no plain rid by mistake, is likely to have. */
static uint64_t event_rid(const logctl_writer *lane, uint64_t count) {
    return ((uint64_t)1 << 62 | (uint64_t)lane->index << 52) + count;
}

static struct emitted emitted_to(const logctl_writer *lane, logctl_table table) {
    struct emitted emitted = {0};
    if (table < lane->emitted.size / sizeof emitted) {
        emitted = ((const struct emitted *)lane->emitted.data)[table];
    }
    return emitted.joins == lane->joins
               ? emitted
               : (struct emitted){emitted.count, emitted.count, lane->joins};
}

/* Refuses rids that are not live handles, if the table needs such. */
static logctl_status check_rids(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                                size_t count) {
    const logctl_table_info *info = logctl_table_at(logctl_writer_codebook(lane), table);
    uint64_t first = lane->first_name;
    uint64_t live = lane->next_name - first;
    if (info->flags & LOGCTL_EVENTS) {
        struct emitted emitted = emitted_to(lane, table);
        first = event_rid(lane, emitted.before);
        live = emitted.count - emitted.before;
    }
    bool stale = rids == NULL && (count > live || (info->flags & LOGCTL_STRING_RIDS));
    for (size_t i = 0; rids != NULL && info->flags != 0 && i < count; i++) {
        stale |= rids[i] - first >= live;
    }
    if (info->flags == 0 || !stale) {
        return LOGCTL_OK;
    }
    return REFUSE(lane, LOGCTL_E_INVALID,
                  "table %s needs rids that %s gave on this lane since the last join or tick",
                  info->name, (info->flags & LOGCTL_EVENTS) ? "logctl_emit" : "logctl_string_rid");
}

__attribute__((noinline)) static logctl_status
put_checked(logctl_writer *lane, uint32_t kind, logctl_key key, uint64_t rid, uint64_t bits) {
    TRY(check_rids(lane, key_info(lane, key)->table, &rid, 1));
    return put(lane, kind, key, rid, bits);
}

static inline logctl_status put_cell(logctl_writer *lane, uint32_t kind, logctl_key key,
                                     uint64_t rid, uint64_t bits) {
    return (lane->types[key] & TYPE_HAS_HANDLES) ? put_checked(lane, kind, key, rid, bits)
                                                 : put(lane, kind, key, rid, bits);
}

static logctl_status put_string(logctl_writer *lane, struct op op, const char *data) {
    TRY(check_string(lane, data, op.b));
    TRY(lane_reserve(lane, sizeof op + padded(op.b)));
    memcpy(lane_put(lane, op, op.b), op.b == 0 ? "" : data, op.b);
    return LOGCTL_OK;
}

logctl_status logctl_set_str(logctl_writer *writer, logctl_key key, uint64_t rid, const char *data,
                             size_t size) {
    if (key_type(writer, key) != LOGCTL_STR) {
        return refuse_key(writer, key, "a string");
    }
    TRY(check_rids(writer, key_info(writer, key)->table, &rid, 1));
    return put_string(writer, (struct op){OP_SET_STR, key, rid, size}, data);
}

logctl_status logctl_set(logctl_writer *writer, logctl_key key, uint64_t rid, const void *value) {
    logctl_type type = key_type(writer, key);
    if (type == 0 || (value == NULL && type != LOGCTL_TAG)) {
        return refuse_key(writer, key, "NULL");
    }
    uint64_t bits = 0;
    switch (type) {
    case LOGCTL_STR:
        return logctl_set_str(writer, key, rid, ((const logctl_str *)value)->data,
                              ((const logctl_str *)value)->size);
    case LOGCTL_TAG:
        break;
    case LOGCTL_BOOL:
        bits = *(const uint8_t *)value != 0;
        break;
    case LOGCTL_I8:
    case LOGCTL_U8:
        memcpy(&bits, value, 1);
        break;
    case LOGCTL_I16:
    case LOGCTL_U16:
        memcpy(&bits, value, 2);
        break;
    case LOGCTL_I32:
    case LOGCTL_U32:
    case LOGCTL_F32:
        memcpy(&bits, value, 4);
        break;
    default:
        memcpy(&bits, value, 8);
    }
    return put_cell(writer, OP_SET, key, rid, bits);
}

logctl_status logctl_set_f32(logctl_writer *writer, logctl_key key, uint64_t rid, float value) {
    if (key_type(writer, key) != LOGCTL_F32) {
        return refuse_key(writer, key, "an f32");
    }
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_cell(writer, OP_SET, key, rid, bits);
}

logctl_status logctl_set_f64(logctl_writer *writer, logctl_key key, uint64_t rid, double value) {
    if (key_type(writer, key) != LOGCTL_F64) {
        return refuse_key(writer, key, "an f64");
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_cell(writer, OP_SET, key, rid, bits);
}

static inline logctl_status set_integer(logctl_writer *lane, logctl_key key, uint64_t rid,
                                        uint64_t bits, bool negative) {
    static const uint64_t highest[] = {0,         1,         INT8_MAX,   INT16_MAX,  INT32_MAX,
                                       INT64_MAX, UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX};
    logctl_type type = key_type(lane, key);
    if (type == 0 || type > LOGCTL_U64) {
        return refuse_key(lane, key, "an integer");
    }
    if ((negative ? ~bits : bits) > highest[type] ||
        (negative && (type < LOGCTL_I8 || type > LOGCTL_I64))) {
        return REFUSE(lane, LOGCTL_E_INVALID, "%s%" PRIu64 " does not fit %s (%s)",
                      negative ? "-" : "", negative ? 0 - bits : bits, key_info(lane, key)->name,
                      logctl_type_name(type));
    }
    return put_cell(lane, OP_SET, key, rid, bits);
}

logctl_status logctl_set_int(logctl_writer *writer, logctl_key key, uint64_t rid, int64_t value) {
    return set_integer(writer, key, rid, (uint64_t)value, value < 0);
}

logctl_status logctl_set_uint(logctl_writer *writer, logctl_key key, uint64_t rid, uint64_t value) {
    return set_integer(writer, key, rid, value, false);
}

logctl_status logctl_unset(logctl_writer *writer, logctl_key key, uint64_t rid) {
    return key_type(writer, key) == 0 ? refuse_key(writer, key, "")
                                      : put_cell(writer, OP_UNSET, key, rid, 0);
}

logctl_status logctl_delete(logctl_writer *writer, logctl_table table, uint64_t rid) {
    TRY(check_table(writer, table));
    TRY(check_rids(writer, table, &rid, 1));
    return put(writer, OP_DELETE, table, rid, 0);
}

logctl_status logctl_clear(logctl_writer *writer, logctl_table table) {
    TRY(check_table(writer, table));
    return put(writer, OP_CLEAR, table, 0, 0);
}

logctl_status logctl_string_rid(logctl_writer *writer, const char *data, size_t size,
                                uint64_t *rid) {
    TRY(put_string(writer, (struct op){OP_NAME, 0, writer->next_name, size}, data));
    *rid = writer->next_name++;
    return LOGCTL_OK;
}

logctl_status logctl_emit(logctl_writer *writer, logctl_table table, size_t count,
                          uint64_t *first) {
    TRY(check_table(writer, table));
    const logctl_table_info *info = logctl_table_at(logctl_writer_codebook(writer), table);
    if ((info->flags & LOGCTL_EVENTS) == 0) {
        return REFUSE(writer, LOGCTL_E_INVALID,
                      "%s is not an event table; declare it with LOGCTL_EVENTS", info->name);
    }
    if (count > LOGCTL_MAX_ROWS) {
        return REFUSE(writer, LOGCTL_E_LIMIT, "%s: more than %d records in one tick", info->name,
                      LOGCTL_MAX_ROWS);
    }
    size_t size = max_size(writer->emitted.size, (table + 1) * sizeof(struct emitted));
    if (buffer_resize(&writer->emitted, size) < 0) {
        writer->refused++;
        return writer->lost = LOGCTL_E_MEMORY;
    }
    struct emitted emitted = emitted_to(writer, table);
    *first = event_rid(writer, emitted.count);
    TRY(put(writer, OP_EMIT, table, *first, count));
    emitted.count += count;
    ((struct emitted *)writer->emitted.data)[table] = emitted;
    return LOGCTL_OK;
}

static bool is_sequence(const uint64_t *rids, size_t count) {
    bool found = rids[count - 1] - rids[0] == count - 1;
    for (size_t at = 0; found && at < count; at += 64) {
        found = kernels_for(sizeof *rids)->in_sequence(rids + at, rids[0] + at, count - at) ==
                bits_below(count - at);
    }
    return found;
}

static const struct op *op_at(const logctl_writer *lane, size_t at) {
    return (const struct op *)(lane->start + at - 1);
}

static logctl_status check_same_rows(logctl_writer *lane, const logctl_key_info *key,
                                     size_t count) {
    if (lane->rows_at == 0 || lane->rows_table != key->table ||
        op_row_count(op_at(lane, lane->rows_at)) != count) {
        return REFUSE(lane, LOGCTL_E_INVALID,
                      "%s: LOGCTL_SAME_ROWS needs a column of the same table and count just before "
                      "it, on this lane and since the last join or tick",
                      key->name);
    }
    return LOGCTL_OK;
}

/* Makes lane->rows_at an op with these rows: an earlier one if it can, since the flusher then looks
 * them up once. */
static logctl_status put_rows(logctl_writer *lane, const logctl_key_info *key, const uint64_t *rids,
                              size_t count) {
    if (rids == LOGCTL_SAME_ROWS) {
        return check_same_rows(lane, key, count);
    }
    TRY(check_rids(lane, key->table, rids, count));
    struct op rows = {.kind = OP_RIDS, .b = count * sizeof *rids};
    size_t earlier = lane->rids_at;
    if (rids == NULL || is_sequence(rids, count)) {
        uint32_t flags = logctl_table_at(logctl_writer_codebook(lane), key->table)->flags;
        uint64_t latest =
            flags == 0 ? 0 : event_rid(lane, emitted_to(lane, key->table).count - count);
        rows = (struct op){.kind = OP_RANGE, .a = rids == NULL ? latest : rids[0], .b = count};
        earlier = lane->rows_at;
    }
    size_t size = rows.kind == OP_RIDS ? rows.b : 0;
    if (earlier == 0 || memcmp(op_at(lane, earlier), &rows, sizeof rows) != 0 ||
        (size > 0 && memcmp(op_at(lane, earlier) + 1, rids, size) != 0)) {
        TRY(lane_reserve(lane, sizeof rows + size));
        earlier = (size_t)(lane->at - lane->start) + 1;
        char *payload = lane_put(lane, rows, size);
        if (size > 0) {
            memcpy(payload, rids, size);
            lane->rids_at = earlier;
        }
    }
    lane->rows_at = earlier;
    lane->rows_table = key->table;
    return LOGCTL_OK;
}

static logctl_status measure_strings(logctl_writer *lane, const logctl_str *strings,
                                     const uint8_t *mask, size_t count, size_t *size) {
    *size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++) {
        if (mask == NULL || logctl_mask_get(mask, i)) {
            TRY(check_string(lane, strings[i].data, strings[i].size));
            *size += strings[i].size;
        }
    }
    return LOGCTL_OK;
}

static void copy_strings(char *out, const logctl_str *strings, const uint8_t *mask, size_t count) {
    uint32_t *sizes = (uint32_t *)out;
    char *text = (char *)(sizes + count);
    for (size_t i = 0; i < count; i++) {
        sizes[i] = mask == NULL || logctl_mask_get(mask, i) ? (uint32_t)strings[i].size : 0;
        if (sizes[i] > 0) {
            text = mempcpy(text, strings[i].data, sizes[i]);
        }
    }
}

/* Whether a mask has no 0, so that the flusher need not look at it. */
static bool mask_is_full(const uint8_t *mask, size_t count) {
    uint8_t all = count % 8 == 0 ? 0xff : (uint8_t)(mask[count / 8] | 0xff << (count % 8));
    for (size_t i = 0; i < count / 8; i++) {
        all &= mask[i];
    }
    return all == 0xff;
}

logctl_status logctl_set_column(logctl_writer *writer, logctl_key key, const uint64_t *rids,
                                const void *values, const uint8_t *mask, size_t count) {
    logctl_type type = key_type(writer, key);
    if (type == 0 || (values == NULL && type != LOGCTL_TAG && count > 0)) {
        return refuse_key(writer, key, "NULL");
    }
    if (count > LOGCTL_MAX_ROWS) {
        return REFUSE(writer, LOGCTL_E_LIMIT, "%s: more than %d rows", key_info(writer, key)->name,
                      LOGCTL_MAX_ROWS);
    }
    if (count == 0) {
        return LOGCTL_OK;
    }
    mask = mask == NULL || mask_is_full(mask, count) ? NULL : mask;
    size_t mask_size = mask == NULL ? 0 : words_for(count) * 8;
    size_t size = count * logctl_type_size(type);
    if (type == LOGCTL_STR) {
        TRY(measure_strings(writer, values, mask, count, &size));
    }
    TRY(put_rows(writer, key_info(writer, key), rids, count));
    size_t rows_back = (size_t)(writer->at - writer->start) - (writer->rows_at - 1);
    struct op op = {OP_COLUMN, key, 2 * rows_back + (mask != NULL), mask_size + size};
    TRY(lane_reserve(writer, sizeof op + padded(op.b)));
    char *out = lane_put(writer, op, op.b);
    if (mask != NULL) {
        memset(out + mask_size - 8, 0, 8);
        memcpy(out, mask, (count + 7) / 8);
        out += mask_size;
    }
    if (type == LOGCTL_STR) {
        copy_strings(out, values, mask, count);
    } else if (type == LOGCTL_BOOL) {
        for (size_t i = 0; i < count; i++) {
            out[i] = (char)(((const uint8_t *)values)[i] != 0);
        }
    } else if (type != LOGCTL_TAG) {
        memcpy(out, values, size);
    }
    return LOGCTL_OK;
}
