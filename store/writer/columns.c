/* The writes of whole columns. */
#include "tracing.h"
#include "writes.h"

static bool is_sequence(const uint64_t *rids, size_t count) {
    bool found = rids[count - 1] - rids[0] == count - 1;
    for (size_t at = 0; found && at < count; at += 64) {
        found = kernels_for(sizeof *rids)->in_sequence(rids + at, rids[0] + at, count - at) ==
                bits_below(count - at);
    }
    return found;
}

logctl_status lc_check_rows(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                            size_t count) {
    if (rids != LOGCTL_SAME_ROWS) {
        return lc_check_rids(lane, table, rids, count);
    }
    if (lane->rows_at == 0 || lane->rows_table != table ||
        op_row_count(lane_op(lane, lane->rows_at)) != count) {
        return REFUSE(lane, LOGCTL_E_INVALID,
                      "%s: LOGCTL_SAME_ROWS needs a column of the same table and count just before "
                      "it, on this lane and since the last join or tick",
                      logctl_table_at(logctl_writer_codebook(lane), table)->name);
    }
    return LOGCTL_OK;
}

logctl_status lc_put_rows(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                          size_t count) {
    if (rids == LOGCTL_SAME_ROWS) {
        return LOGCTL_OK;
    }
    struct op rows = {.kind = OP_RIDS, .b = count * sizeof *rids};
    if (rids == NULL || is_sequence(rids, count)) {
        uint32_t flags = logctl_table_at(logctl_writer_codebook(lane), table)->flags;
        uint64_t latest = flags == 0 ? 0 : event_rid(lane, emitted_to(lane, table).count - count);
        rows = (struct op){.kind = OP_RANGE, .a = rids == NULL ? latest : rids[0], .b = count};
    }
    lane->rows_table = table;
    return lc_put_rows_op(lane, rows, rids);
}

logctl_status logctl_replace_rows(logctl_writer *writer, logctl_table table, const uint64_t *rids,
                                  size_t count) {
    TRY(lc_check_table(writer, table));
    if (count > LOGCTL_MAX_ROWS) {
        return REFUSE(writer, LOGCTL_E_LIMIT, "%s: more than %d rows",
                      logctl_table_at(logctl_writer_codebook(writer), table)->name,
                      LOGCTL_MAX_ROWS);
    }
    if (count > 0) {
        TRY(lc_check_rows(writer, table, rids, count));
        TRY(lc_check_distinct(writer, table, rids, count));
        TRY(lc_put_rows(writer, table, rids, count));
    }
    return logctl_clear(writer, table);
}

static logctl_str string_at(const char *values, ptrdiff_t stride, const uint8_t *mask, size_t i) {
    logctl_str string = {0};
    if (mask == NULL || logctl_mask_get(mask, i)) {
        memcpy(&string, values + (ptrdiff_t)i * stride, sizeof string);
    }
    return string;
}

static logctl_status measure_strings(logctl_writer *lane, const char *values, ptrdiff_t stride,
                                     const uint8_t *mask, size_t count, size_t *size) {
    *size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++) {
        logctl_str string = string_at(values, stride, mask, i);
        TRY(check_string(lane, string.data, string.size));
        *size += string.size;
    }
    return LOGCTL_OK;
}

static void copy_strings(char *out, const char *values, ptrdiff_t stride, const uint8_t *mask,
                         size_t count) {
    uint32_t *sizes = (uint32_t *)out;
    char *text = (char *)(sizes + count);
    for (size_t i = 0; i < count; i++) {
        logctl_str string = string_at(values, stride, mask, i);
        sizes[i] = (uint32_t)string.size;
        str_copy(text, string);
        text += string.size;
    }
}

void lc_gather(char *out, const char *values, ptrdiff_t stride, logctl_type type, size_t size,
               size_t count) {
    if (stride == (ptrdiff_t)size) {
        memcpy(out, values, size * count);
    } else if (type != LOGCTL_STR && size > 0) {
        kernels_for(size)->gather_strided(out, values, stride, count);
    } else {
        for (size_t i = 0; i < count; i++) {
            memcpy(out + i * size, values + (ptrdiff_t)i * stride, size);
        }
    }
    if (type == LOGCTL_BOOL) {
        for (size_t i = 0; i < count; i++) {
            out[i] = (char)(out[i] != 0);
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

static logctl_status put_strided(logctl_writer *writer, logctl_key key, const uint64_t *rids,
                                 const void *values, ptrdiff_t stride, const uint8_t *mask,
                                 size_t count) {
    logctl_type type = key_type(writer, key);
    if (type == 0 || (values == NULL && type != LOGCTL_TAG && count > 0)) {
        return lc_refuse_key(writer, key, "NULL");
    }
    if (count > LOGCTL_MAX_ROWS) {
        return REFUSE(writer, LOGCTL_E_LIMIT, "%s: more than %d rows", key_info(writer, key)->name,
                      LOGCTL_MAX_ROWS);
    }
    if (count == 0) {
        return LOGCTL_OK;
    }
    size_t width = logctl_type_size(type);
    size_t step = stride < 0 ? 0 - (size_t)stride : (size_t)stride;
    if (count > 1 && (step < width || step > PTRDIFF_MAX / count)) {
        return REFUSE(
            writer, LOGCTL_E_INVALID,
            "%s: %td is no stride for values of %zu bytes; give the bytes from one to the next",
            key_info(writer, key)->name, stride, width);
    }
    mask = mask == NULL || mask_is_full(mask, count) ? NULL : mask;
    size_t mask_size = mask == NULL ? 0 : words_for(count) * 8;
    size_t size = count * width;
    if (type == LOGCTL_STR) {
        TRY(measure_strings(writer, values, stride, mask, count, &size));
    }
    const logctl_key_info *info = key_info(writer, key);
    TRY(lc_check_rows(writer, info->table, rids, count));
    TRY(lc_put_rows(writer, info->table, rids, count));
    TRY(lane_reserve(writer, sizeof(struct op) + padded(mask_size + size)));
    if (mask == NULL && stride == (ptrdiff_t)width && type >= LOGCTL_I8 && type <= LOGCTL_F64) {
        lc_put_values(writer, key, values, size);
        return LOGCTL_OK;
    }
    char *out = mask == NULL ? writer->at + sizeof(struct op)
                             : put_column(writer, key, true, mask_size + size);
    if (mask != NULL) {
        memset(out + mask_size - 8, 0, 8);
        memcpy(out, mask, (count + 7) / 8);
        out += mask_size;
    }
    if (type == LOGCTL_STR) {
        copy_strings(out, values, stride, mask, count);
    } else if (type != LOGCTL_TAG) {
        lc_gather(out, values, stride, type, width, count);
    }
    if (mask == NULL) {
        lc_put_values(writer, key, out, size);
    }
    return LOGCTL_OK;
}

COLD NOINLINE static logctl_status put_traced(logctl_writer *writer, logctl_key key,
                                              const uint64_t *rids, const void *values,
                                              ptrdiff_t stride, const uint8_t *mask, size_t count) {
    lc_trace_begin_copy(writer);
    logctl_status status = put_strided(writer, key, rids, values, stride, mask, count);
    if (status == LOGCTL_OK && count > 0) {
        lc_trace_column(writer, key, values, stride, mask);
    }
    lc_trace_end_copy(writer);
    return status;
}

logctl_status logctl_set_strided(logctl_writer *writer, logctl_key key, const uint64_t *rids,
                                 const void *values, ptrdiff_t stride, const uint8_t *mask,
                                 size_t count) {
    return writer->owner->tracing == NULL
               ? put_strided(writer, key, rids, values, stride, mask, count)
               : put_traced(writer, key, rids, values, stride, mask, count);
}

logctl_status logctl_set_column(logctl_writer *writer, logctl_key key, const uint64_t *rids,
                                const void *values, const uint8_t *mask, size_t count) {
    return logctl_set_strided(writer, key, rids, values,
                              (ptrdiff_t)logctl_type_size(key_type(writer, key)), mask, count);
}
