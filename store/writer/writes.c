/* The writes: each checks its arguments and copies them into its lane, and does nothing else. */
#include "writes.h"

#include "tracing.h"

#include <inttypes.h>

COLD logctl_status lc_lane_refuse(logctl_writer *lane, logctl_status status) {
    lane->refused++;
    lane_doubt(lane, logctl_error());
    return status;
}

void logctl_refuse(logctl_writer *writer, const char *why) {
    writer->refused++;
    lane_doubt(writer, why != NULL && *why != '\0' ? why : "no reason was given");
}

COLD NOINLINE logctl_status lc_refuse_key(logctl_writer *lane, logctl_key key, const char *given) {
    const logctl_key_info *info = key_info(lane, key);
    if (info == NULL) {
        return REFUSE(lane, LOGCTL_E_INVALID, "key number %u is not declared", key);
    }
    return REFUSE(lane, LOGCTL_E_INVALID, "%s is %s, but was given %s", info->name,
                  logctl_type_name(info->type), given);
}

logctl_status lc_check_table(logctl_writer *lane, logctl_table table) {
    return table < logctl_table_count(logctl_writer_codebook(lane))
               ? LOGCTL_OK
               : REFUSE(lane, LOGCTL_E_INVALID, "table number %u is not declared", table);
}

/* Out of line, so that the usual path needs no stack frame. */
COLD NOINLINE static logctl_status put_after_room(logctl_writer *lane, uint32_t kind, uint32_t id,
                                                  uint64_t a, uint64_t b) {
    TRY(lc_lane_make_room(lane, sizeof(struct op)));
    lane_put(lane, (struct op){kind, id, a, b}, 0);
    return LOGCTL_OK;
}

static inline logctl_status put(logctl_writer *lane, uint32_t kind, uint32_t id, uint64_t a,
                                uint64_t b) {
    if ((size_t)(lane->end - lane->at) < sizeof(struct op)) {
        return put_after_room(lane, kind, id, a, b);
    }
    prefetch_to_write((uintptr_t)lane->at + PREFETCH_DISTANCE);
    lane_put(lane, (struct op){kind, id, a, b}, 0);
    return LOGCTL_OK;
}

NOINLINE static logctl_status put_checked(logctl_writer *lane, uint32_t kind, logctl_key key,
                                          uint64_t rid, uint64_t bits) {
    TRY(lc_check_rids(lane, key_info(lane, key)->table, &rid, 1));
    if (lane->owner->tracing != NULL && kind == OP_SET) {
        lc_trace_cell(lane, key, rid, bits);
    }
    return put(lane, kind, key, rid, bits);
}

static inline logctl_status put_cell(logctl_writer *lane, uint32_t kind, logctl_key key,
                                     uint64_t rid, uint64_t bits) {
    return (lane->types[key] & TYPE_CHECKS_RIDS) ? put_checked(lane, kind, key, rid, bits)
                                                 : put(lane, kind, key, rid, bits);
}

static inline logctl_status put_string(logctl_writer *lane, struct op op, const char *data) {
    prefetch_to_write((uintptr_t)lane->at + PREFETCH_DISTANCE);
    TRY(check_string(lane, data, op.b));
    TRY(lane_reserve(lane, sizeof op + padded(op.b)));
    str_copy(lane_put(lane, op, op.b), (logctl_str){data, op.b});
    return LOGCTL_OK;
}

logctl_status logctl_set_str(logctl_writer *writer, logctl_key key, uint64_t rid, const char *data,
                             size_t size) {
    if (key_type(writer, key) != LOGCTL_STR) {
        return lc_refuse_key(writer, key, "a string");
    }
    TRY(lc_check_rids(writer, key_info(writer, key)->table, &rid, 1));
    if (writer->owner->tracing != NULL) {
        lc_trace_cell(writer, key, rid, 0);
    }
    return put_string(writer, (struct op){OP_SET_STR, key, rid, size}, data);
}

logctl_status logctl_set(logctl_writer *writer, logctl_key key, uint64_t rid, const void *value) {
    logctl_type type = key_type(writer, key);
    if (type == 0 || (value == NULL && type != LOGCTL_TAG)) {
        return lc_refuse_key(writer, key, "NULL");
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
        return lc_refuse_key(writer, key, "an f32");
    }
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_cell(writer, OP_SET, key, rid, bits);
}

logctl_status logctl_set_f64(logctl_writer *writer, logctl_key key, uint64_t rid, double value) {
    if (key_type(writer, key) != LOGCTL_F64) {
        return lc_refuse_key(writer, key, "an f64");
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
        return lc_refuse_key(lane, key, "an integer");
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
    return key_type(writer, key) == 0 ? lc_refuse_key(writer, key, "")
                                      : put_cell(writer, OP_UNSET, key, rid, 0);
}

logctl_status logctl_delete(logctl_writer *writer, logctl_table table, uint64_t rid) {
    TRY(lc_check_table(writer, table));
    TRY(lc_check_rids(writer, table, &rid, 1));
    return put(writer, OP_DELETE, table, rid, 0);
}

logctl_status logctl_clear(logctl_writer *writer, logctl_table table) {
    TRY(lc_check_table(writer, table));
    return put(writer, OP_CLEAR, table, 0, 0);
}

logctl_status logctl_string_rid(logctl_writer *writer, const char *data, size_t size,
                                uint64_t *rid) {
    size_t at = (size_t)(writer->at - writer->start);
    if (buffer_reserve(&writer->names, writer->names.size + sizeof at) < 0) {
        return writer->lost = lc_lane_refuse(writer, LOGCTL_E_MEMORY);
    }
    TRY(put_string(writer, (struct op){OP_NAME, 0, writer->next_name, size}, data));
    TRY(buffer_append(&writer->names, &at, sizeof at));
    *rid = writer->next_name++;
    return LOGCTL_OK;
}

logctl_status logctl_emit(logctl_writer *writer, logctl_table table, size_t count,
                          uint64_t *first) {
    TRY(lc_check_table(writer, table));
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
        return writer->lost = lc_lane_refuse(writer, LOGCTL_E_MEMORY);
    }
    struct emitted emitted = emitted_to(writer, table);
    *first = event_rid(writer, emitted.count);
    TRY(put(writer, OP_EMIT, table, *first, count));
    emitted.count += count;
    ((struct emitted *)writer->emitted.data)[table] = emitted;
    return LOGCTL_OK;
}
