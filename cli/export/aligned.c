/* The format "table": aligned columns, for people. Each batch is measured before it is written.
 * Columns only get wider, and when one does the header is written again. */
#include "export_formats.h"

/* A string longer than MAX_WIDTH does not widen its column; it only makes its own line longer. */
enum { MAX_WIDTH = 48, GAP = 2 };

struct aligner {
    const struct export_table *table;
    struct output *output;
    size_t *widths;
    size_t owed; /* spaces, written only if text follows them */
    bool measuring;
    bool grew;
};

static void put_string(struct aligner *aligner, size_t field, logctl_str text) {
    size_t width = plain_width(aligner->output, text);
    width = width < MAX_WIDTH ? width : MAX_WIDTH;
    if (width > aligner->widths[field]) {
        aligner->widths[field] = width;
        aligner->grew = true;
    }
    if (aligner->measuring) {
        return;
    }
    size_t padding = aligner->widths[field] - width;
    const struct export_field about = export_field(aligner->table, field);
    const bool labelled = about.key && key_is_shown(about.key) && !aligner->table->request->typed;
    size_t before = about.type == LOGCTL_STR || labelled ? 0 : padding;
    aligner->owed += before;
    for (; text.size > 0 && aligner->owed > 0; aligner->owed--) {
        output_char(aligner->output, ' ');
    }
    plain_string(aligner->output, text);
    aligner->owed += padding - before + GAP;
}

static void put_value(struct aligner *aligner, size_t field, logctl_value value) {
    char digits[NUMBER_TEXT_BYTES];
    logctl_str text = str_of("");
    if (value.present) {
        text = value_text(&value, digits);
    }
    put_string(aligner, field, value.present && text.size == 0 ? str_of("\"\"") : text);
}

static void put_cell(struct aligner *aligner, size_t field, logctl_value value) {
    const logctl_key_info *key = export_field(aligner->table, field).key;
    const bool is_fixed = key != NULL && key->scale != 0 && !aligner->table->request->typed;
    char digits[NUMBER_TEXT_BYTES];
    put_value(aligner, field, is_fixed ? lc_readable_value(key, value, digits) : value);
}

static void end_line(struct aligner *aligner) {
    aligner->owed = 0;
    if (!aligner->measuring) {
        output_char(aligner->output, '\n');
    }
}

static void put_header(struct aligner *aligner) {
    for (size_t i = 0; i < FIELD_COLUMNS + aligner->table->key_count; i++) {
        char label[LABEL_BYTES];
        put_string(aligner, i,
                   str_of(i < FIELD_COLUMNS ? export_field(aligner->table, i).name
                                            : export_label(aligner->table, i, label)));
    }
    end_line(aligner);
}

static void put_batch(struct aligner *aligner, const logctl_batch *batch) {
    const struct export_table *table = aligner->table;
    for (size_t i = 0; i < batch->tick_count; i++) {
        if (batch->offsets[i] == batch->offsets[i + 1]) {
            put_value(aligner, FIELD_TICK, cell_u64(batch->ticks[i]));
            end_line(aligner);
        }
        for (size_t row = batch->offsets[i]; row < batch->offsets[i + 1]; row++) {
            for (size_t field = 0; field < FIELD_COLUMNS + batch->column_count; field++) {
                if (field == FIELD_RID && export_has_coordinates(table)) {
                    put_string(aligner, field, rid_text(table->info, cell_at(batch, field, row)));
                } else {
                    put_cell(aligner, field, export_shown(table, batch, field, row));
                }
            }
            end_line(aligner);
        }
    }
}

bool export_aligned(struct export_table *table) {
    struct aligner aligner = {table, table->request->output, .measuring = true,
                              .widths = allocate(FIELD_COLUMNS + table->key_count, sizeof(size_t))};
    put_header(&aligner);
    for (const logctl_batch *batch; (batch = export_next(table));) {
        aligner.measuring = true;
        put_batch(&aligner, batch);
        aligner.measuring = false;
        if (aligner.grew) {
            put_header(&aligner);
        }
        aligner.grew = false;
        put_batch(&aligner, batch);
    }
    if (!table->failed && aligner.measuring) {
        aligner.measuring = false;
        put_header(&aligner);
    }
    free(aligner.widths);
    return true;
}
