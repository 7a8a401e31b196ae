/* RFC 4180 with "\n" line ends. An absent cell is empty, and the empty string is "". */
#include "csv.h"
#include "export_formats.h"
#include "text.h"

#include <math.h>

/* Spaces at either end are quoted too, since readers trim them. */
static bool needs_quotes(logctl_str text) {
    if (text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ') {
        return true;
    }
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte == ',' || byte == '"' || byte == ';' || byte < ' ') {
            return true;
        }
    }
    return false;
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9') {
        at++;
    }
    return at;
}

/* Text such as -1 or +2.5e-3, of which the sign has been seen. */
static bool is_signed_number(logctl_str text) {
    const char *end = text.data + text.size;
    const char *point = skip_digits(text.data + 1, end);
    const bool has_point = point < end && *point == '.';
    const char *at = skip_digits(point + has_point, end);
    if (at == text.data + 1 + has_point) {
        return false;
    }
    if (end - at < 2 || (*at != 'e' && *at != 'E')) {
        return at == end;
    }
    at += at[1] == '-' || at[1] == '+' ? 2 : 1;
    return at < end && skip_digits(at, end) == end;
}

/* Some spreadsheets skip blanks before they look for a formula's first character, and some take its
 * full-width form too. */
static bool looks_like_formula(logctl_str text) {
    size_t i = 0;
    while (i < text.size && (uint8_t)text.data[i] <= ' ' && text.data[i] != '\t' &&
           text.data[i] != '\r') {
        i++;
    }
    const logctl_str rest = {i > 0 ? text.data + i : text.data, text.size - i};
    switch (rest.size > 0 ? (uint8_t)rest.data[0] : 0) {
    case '+':
    case '-':
        return !is_signed_number(rest);
    case '=':
    case '@':
    case '\t':
    case '\r':
        return true;
    case 0xef:
        return rest.size >= 3 && (uint8_t)rest.data[1] == 0xbc && rest.data[2] != 0 &&
               strchr("\x8b\x8d\x9d\xa0", rest.data[2]) != NULL;
    default:
        return false;
    }
}

static void note_guard(logctl_str text) {
    static bool noted;
    if (!noted) {
        cli_note("put ' before text that a spreadsheet would run as a formula, such as \"%.*s\"; "
                 "--raw writes it exactly",
                 text.size < 40 ? (int)text.size : 40, text.data);
    }
    noted = true;
}

bool csv_is_plain(const struct export_request *request, logctl_str text) {
    return !request->output->terminal && !needs_quotes(text) && !looks_like_formula(text);
}

void csv_string(const struct export_request *request, logctl_str text) {
    struct output *output = request->output;
    output_char(output, ',');
    const bool guarded = !request->raw && looks_like_formula(text);
    if (guarded) {
        note_guard(text);
    }
    if (!guarded && !needs_quotes(text)) {
        data_string(output, text);
        return;
    }
    output_text(output, guarded ? "\"'" : "\"");
    /* Each piece ends with a quote and the next begins with the same one, which doubles it. */
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"') {
            data_string(output, (logctl_str){text.data + start, i + 1 - start});
            start = i;
        }
    }
    data_string(output, (logctl_str){start > 0 ? text.data + start : text.data, text.size - start});
    output_char(output, '"');
}

static inline void write_scalar(struct output *output, logctl_type type, uint64_t bits) {
    char *to = output_room(output, 1 + NUMBER_TEXT_BYTES);
    *to = ',';
    output->end = scalar_text(to + 1, type, bits);
}

void csv_value(const struct export_request *request, logctl_value value) {
    char text[NUMBER_TEXT_BYTES];
    if (!value.present) {
        output_char(request->output, ',');
    } else if (value.type == LOGCTL_STR || (request->spreadsheet && !isfinite(cell_real(value)))) {
        csv_string(request, value_text(&value, text));
    } else {
        write_scalar(request->output, value.type, value.as.bits);
    }
}

/* Most cells are floats, so those are read here and not through logctl_column_value. */
static inline void write_cell(const struct export_request *request, struct output *output,
                              const logctl_column *column, size_t row) {
    if (!logctl_mask_get(column->mask, row)) {
        output_char(output, ',');
    } else if (column->type == LOGCTL_F32) {
        write_scalar(output, LOGCTL_F32, ((const uint32_t *)column->values)[row]);
    } else if (column->type == LOGCTL_F64) {
        write_scalar(output, LOGCTL_F64, ((const uint64_t *)column->values)[row]);
    } else if (column->type == LOGCTL_STR) {
        csv_string(request, ((const logctl_str *)column->values)[row]);
    } else {
        write_scalar(output, column->type, logctl_column_value(column, row).as.bits);
    }
}

void csv_cell(const struct export_request *request, const logctl_column *column, size_t row) {
    if (request->spreadsheet) {
        csv_value(request, logctl_column_value(column, row));
    } else {
        write_cell(request, request->output, column, row);
    }
}

/* All but the tick of a row that has more to it than values of their types. */
static void write_shown_row(const struct export_table *table, const logctl_batch *batch,
                            size_t row) {
    const logctl_value rid = cell_at(batch, FIELD_RID, row);
    csv_value(table->request, export_shown(table, batch, FIELD_RID, row));
    for (uint32_t axis = 0; export_has_coordinates(table) && axis < table->info->rank; axis++) {
        logctl_value coordinate = cell_u64(grid_coordinate(table->info, rid.as.bits, axis));
        coordinate.present = in_grid(table->info, rid);
        csv_value(table->request, coordinate);
    }
    for (size_t field = FIELD_COLUMNS; field < FIELD_COLUMNS + batch->column_count; field++) {
        csv_value(table->request, export_shown(table, batch, field, row));
    }
}

static void write_plain_row(const struct export_request *request, const logctl_batch *batch,
                            size_t row) {
    struct output *output = request->output;
    if (batch->rows->names != NULL) {
        csv_string(request, batch->rows->names[row]);
    } else {
        write_scalar(output, LOGCTL_U64, batch->rows->rids[row]);
    }
    for (size_t i = 0; i < batch->column_count; i++) {
        write_cell(request, output, batch->columns[i], row);
    }
}

static void write_tick(const struct export_table *table, const logctl_batch *batch, size_t index,
                       bool is_plain) {
    struct output *output = table->request->output;
    char tick[NUMBER_TEXT_BYTES] = {0};
    size_t tick_size = (size_t)(lc_u64_text(tick, batch->ticks[index]) - tick);
    if (batch->offsets[index] == batch->offsets[index + 1]) {
        output_bytes(output, tick, tick_size);
        output_char(output, '\n');
    }
    for (size_t row = batch->offsets[index]; row < batch->offsets[index + 1]; row++) {
        memcpy(output_room(output, sizeof tick), tick, sizeof tick);
        output->end += tick_size;
        if (is_plain) {
            write_plain_row(table->request, batch, row);
        } else {
            write_shown_row(table, batch, row);
        }
        output_char(output, '\n');
    }
}

bool export_csv(struct export_table *table) {
    const struct export_request *request = table->request;
    output_text(request->output, "tick");
    for (size_t i = FIELD_RID; i < FIELD_COLUMNS + table->key_count; i++) {
        char label[LABEL_BYTES];
        csv_string(request, str_of(export_label(table, i, label)));
        const bool has_axes = i == FIELD_RID && export_has_coordinates(table);
        for (unsigned axis = 0; has_axes && axis < table->info->rank; axis++) {
            output_format(request->output, ",rid[%u]", axis);
        }
    }
    output_char(request->output, '\n');
    for (const logctl_batch *batch; (batch = export_next(table));) {
        const bool is_plain =
            !request->spreadsheet && !export_has_coordinates(table) && !export_has_shown(table);
        for (size_t i = 0; i < batch->tick_count; i++) {
            write_tick(table, batch, i, is_plain);
        }
    }
    return true;
}
