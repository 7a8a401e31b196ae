/* One table, or one row of it, at one tick.
 *
 * A frame is the length of its head as a u32, the head, which is JSON, and then arrays at the
 * offsets that the head gives. Each offset is a multiple of 8. */
#include "answers.h"
#include "text.h"
#include "thinning.h"

enum { DEFAULT_MOST_ROWS = 250000, ALIGNMENT = 8, OFFSET_DIGITS = 12 };

struct frame {
    const logctl_table_info *table; /* NULL if this side has no such table, or no tick */
    logctl_table number;
    bool phases_hidden;
    bool outside; /* the tick is not in this side's span, so the nearest is shown */
    const logctl_rows *rows;
    struct thinning kept;
    const logctl_column **columns;
    size_t column_count;
};

static const logctl_key_info *key_of(const struct asking *asking, logctl_key key) {
    return logctl_key_at(logctl_log_codebook(asking->side->log), key);
}

/* Moves the side's cursor to where the question says. */
static logctl_status go(const struct asking *asking, struct frame *frame) {
    struct desk_side *side = asking->side;
    struct cli_number tick = {0};
    struct cli_number phase = {.value = UINT64_MAX};
    if (!question_number(asking->question, "tick", &tick) ||
        !question_number(asking->question, "phase", &phase) ||
        !asked_table(asking, &frame->number, &frame->table)) {
        return LOGCTL_E_INVALID;
    }
    if (side->empty) {
        *frame = (struct frame){.outside = true};
        return LOGCTL_OK;
    }
    const char *move = question_text(asking->question, "move");
    logctl_status status = LOGCTL_OK;
    if (move != NULL && strcmp(move, "next") == 0) {
        status = side_tick_from(side, tick.value + (tick.value < UINT64_MAX), &tick.value);
    } else if (move != NULL && strcmp(move, "previous") == 0) {
        status = side_tick_until(side, tick.value - (tick.value > 0), &tick.value);
    } else if (move != NULL) {
        cli_note("move is next or previous, not \"%s\"", move);
        return LOGCTL_E_INVALID;
    }
    const uint64_t nearest = side_nearest(side, tick.value);
    frame->phases_hidden = !question_allows(asking->question, "phases", "all");
    frame->outside = tick.given && nearest != tick.value;
    return status < 0 ? status : side_go(side, nearest, phase.value);
}

static void write_place(struct output *output, const struct desk_side *side,
                        const struct frame *frame) {
    if (side->empty) {
        output_text(output, "{\"tick\":null,\"hash\":null");
    } else {
        json_tick(output, "{\"tick\":", side_shown_tick(side));
        output_format(output, ",\"hash\":\"%016" PRIx64 "\"", side->hash);
    }
    output_format(output, ",\"outside\":%s,\"phases\":[", json_bool(frame->outside));
    for (size_t i = 0; !frame->phases_hidden && i < side->phase_count; i++) {
        json_text_or_null(output, comma(i), side->phases[i]);
    }
    output_format(output, side->phase < side->phase_count ? "],\"phase\":%zu" : "],\"phase\":null",
                  side->phase);
}

/* ---- A frame -------------------------------------------------------------------------------- */

static logctl_status gather(const struct asking *asking, struct frame *frame) {
    struct cli_number most = {.value = DEFAULT_MOST_ROWS};
    struct cli_number least = {0};
    if (!question_number(asking->question, "most", &most) ||
        !question_number(asking->question, "thin", &least)) {
        return LOGCTL_E_INVALID;
    }
    logctl_cursor *cursor = asking->side->cursor;
    logctl_status status = logctl_cursor_rows(cursor, frame->number, &frame->rows);
    if (status < 0) {
        return status;
    }
    frame->kept = thin(frame->table, frame->rows, most.value, least.value, asking->question);
    frame->columns =
        (const logctl_column **)allocate(frame->table->key_count, sizeof(const logctl_column *));
    for (uint32_t i = 0; status >= 0 && i < frame->table->key_count; i++) {
        const logctl_key key = frame->table->keys[i];
        if (question_allows(asking->question, "key", key_of(asking, key)->column)) {
            status = logctl_cursor_column(cursor, key, &frame->columns[frame->column_count++]);
        }
    }
    return status;
}

static size_t padding(size_t size) {
    return -size % ALIGNMENT;
}

static size_t mask_bytes(const struct frame *frame) {
    return (frame->kept.count + 7) / 8;
}

/* Offsets have a fixed width, so that the head's length does not depend on them. */
static void write_offset(struct output *output, const char *name, bool exists, size_t size,
                         size_t *offset) {
    output_format(output, exists ? ",\"%s\":%*zu" : ",\"%s\":null", name, OFFSET_DIGITS, *offset);
    *offset += exists ? size + padding(size) : 0;
}

static void write_strings(const struct asking *asking, struct output *output,
                          const struct frame *frame, const logctl_column *column) {
    const logctl_key_info *key = key_of(asking, column->key);
    pthread_mutex_lock(&asking->viewer->text_lock);
    output_text(output, ",\"strings\":[");
    for (size_t i = 0; i < frame->kept.count; i++) {
        const logctl_value value = logctl_column_value(column, thinned_row(&frame->kept, i));
        output_text(output, comma(i));
        json_string(output, value.present ? shown_value(key, value).as.str : str_of(""));
    }
    output_char(output, ']');
    pthread_mutex_unlock(&asking->viewer->text_lock);
}

static void write_head_start(struct output *output, const struct desk_side *side,
                             const struct frame *frame) {
    const bool is_grid = frame->table != NULL && frame->table->rank > 0;
    write_place(output, side, frame);
    output_format(output,
                  ",\"rows\":%zu,\"count\":%zu,\"thinning\":%" PRIu64 ",\"stride\":%" PRIu64,
                  frame->rows->count, frame->kept.count, is_grid ? 1 : frame->kept.factor,
                  is_grid ? frame->kept.factor : 1);
}

static bool has_names(const struct frame *frame) {
    return frame->table != NULL && (frame->table->flags & LOGCTL_STRING_RIDS);
}

static void write_head(const struct asking *asking, const struct frame *frame, size_t offset,
                       struct bytes *head) {
    struct output output;
    output_open_memory(&output, head);
    write_head_start(&output, asking->side, frame);
    write_offset(&output, "rids", !has_names(frame), frame->kept.count * sizeof(uint64_t), &offset);
    output_text(&output, has_names(frame) ? ",\"names\":[" : ",\"names\":null");
    for (size_t i = 0; has_names(frame) && i < frame->kept.count; i++) {
        output_text(&output, comma(i));
        json_string(&output, frame->rows->names[thinned_row(&frame->kept, i)]);
    }
    output_text(&output, has_names(frame) ? "],\"columns\":[" : ",\"columns\":[");
    for (size_t i = 0; i < frame->column_count; i++) {
        const logctl_column *column = frame->columns[i];
        const size_t width = column->type == LOGCTL_STR ? 0 : logctl_type_size(column->type);
        json_after(&output,
                   i ? ",{\"column\":" : "{\"column\":", key_of(asking, column->key)->column);
        json_after(&output, ",\"type\":", logctl_type_name(column->type));
        write_offset(&output, "values", width > 0, width * frame->kept.count, &offset);
        write_offset(&output, "mask", true, mask_bytes(frame), &offset);
        if (column->type == LOGCTL_STR) {
            write_strings(asking, &output, frame, column);
        }
        output_text(&output, column->type == LOGCTL_STR ? "}" : ",\"strings\":null}");
    }
    output_text(&output, "]}");
    output_close(&output, EXIT_OK);
    bytes_append(head, "        ", padding(sizeof(uint32_t) + head->size));
}

static void write_padding(struct output *output, size_t size) {
    output_bytes(output, (const char[ALIGNMENT]){0}, padding(size));
}

static void write_array(struct output *output, const struct thinning *kept, const void *values,
                        size_t width) {
    if (kept->rows == NULL) {
        output_bytes(output, values, width * kept->count);
    }
    for (size_t i = 0; kept->rows != NULL && i < kept->count; i++) {
        const char *value = (const char *)values + width * kept->rows[i];
        output->end = put_bytes(output_room(output, width), value, width);
    }
    write_padding(output, width * kept->count);
}

static void write_mask(struct output *output, const struct frame *frame, const uint8_t *mask) {
    const struct thinning *kept = &frame->kept;
    if (kept->rows == NULL) {
        output_bytes(output, (const char *)mask, mask_bytes(frame));
    }
    for (size_t start = 0; kept->rows != NULL && start < kept->count; start += 8) {
        unsigned byte = 0;
        for (size_t i = start; i < start + 8 && i < kept->count; i++) {
            byte |= (unsigned)logctl_mask_get(mask, kept->rows[i]) << i % 8;
        }
        output_char(output, (char)byte);
    }
    write_padding(output, mask_bytes(frame));
}

static void write_frame(const struct asking *asking, const struct frame *frame) {
    struct output *output = asking->output;
    struct bytes head = {0};
    write_head(asking, frame, 0, &head);
    const uint32_t size = (uint32_t)head.size;
    head.size = 0;
    write_head(asking, frame, sizeof size + size, &head);
    output_bytes(output, (const char *)&size, sizeof size);
    output_bytes(output, head.data, head.size);
    free(head.data);
    if (!has_names(frame)) {
        write_array(output, &frame->kept, frame->rows->rids, sizeof(uint64_t));
    }
    for (size_t i = 0; i < frame->column_count; i++) {
        const logctl_column *column = frame->columns[i];
        if (column->type != LOGCTL_STR && column->type != LOGCTL_TAG) {
            write_array(output, &frame->kept, column->values, logctl_type_size(column->type));
        }
        write_mask(output, frame, column->mask);
    }
}

logctl_status answer_frame(const struct asking *asking) {
    static const logctl_rows no_rows = {0};
    struct frame frame = {0};
    logctl_status status = go(asking, &frame);
    frame.rows = &no_rows;
    frame.kept.factor = 1;
    status = status < 0 || frame.table == NULL ? status : gather(asking, &frame);
    if (status >= 0) {
        write_frame(asking, &frame);
    }
    free(frame.kept.rows);
    free((void *)frame.columns);
    return status;
}

/* ---- A row ---------------------------------------------------------------------------------- */

static logctl_status write_row(const struct asking *asking, const struct frame *frame,
                               const char *rid_given, bool *live) {
    struct output *output = asking->output;
    logctl_value rid;
    if (!cli_parse_rid("rid", frame->table, rid_given, &rid)) {
        return LOGCTL_E_INVALID;
    }
    output_text(output, ",\"rid\":");
    json_value(output, &rid);
    output_text(output, ",\"cells\":[");
    for (uint32_t i = 0; i < frame->table->key_count; i++) {
        const logctl_key key = frame->table->keys[i];
        logctl_value cell;
        logctl_status status = logctl_cursor_cell(asking->side->cursor, key, rid, &cell);
        if (status < 0) {
            return status;
        }
        *live |= cell.present;
        cell = shown_value(key_of(asking, key), cell);
        json_after(output, i ? ",{\"column\":" : "{\"column\":", key_of(asking, key)->column);
        output_text(output, ",\"text\":");
        json_value(output, &cell);
        output_char(output, '}');
    }
    output_char(output, ']');
    return LOGCTL_OK;
}

logctl_status answer_row(const struct asking *asking) {
    const char *rid = question_text(asking->question, "rid");
    struct frame frame = {0};
    logctl_status status = go(asking, &frame);
    if (status < 0) {
        return status;
    }
    bool live = false;
    write_place(asking->output, asking->side, &frame);
    if (frame.table == NULL || frame.outside) {
        output_text(asking->output, ",\"rid\":null,\"cells\":[]");
    } else {
        pthread_mutex_lock(&asking->viewer->text_lock);
        status = write_row(asking, &frame, rid != NULL ? rid : "", &live);
        pthread_mutex_unlock(&asking->viewer->text_lock);
    }
    output_format(asking->output, ",\"live\":%s}", json_bool(live));
    return status;
}
