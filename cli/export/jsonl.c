/* JSON Lines: one flat object per row, in strict JSON. */
#include "export_formats.h"
#include "names.h"

#include <math.h>

static void write_value(struct output *output, logctl_value value) {
    if (!value.present || value.type == LOGCTL_STR || !isfinite(cell_real(value))) {
        json_value(output, &value);
    } else if (value.type == LOGCTL_TAG) {
        output_text(output, "true");
    } else {
        char *text = output_room(output, NUMBER_TEXT_BYTES + sizeof ".0");
        output->end = scalar_text(text, value.type, value.as.bits);
        *output->end = 0;
        /* Readers would take "-0" for the integer 0. */
        if (type_is_real(value.type) && strpbrk(text, ".e") == NULL) {
            output_text(output, ".0");
        }
    }
}

static void write_tick(struct output *output, const logctl_batch *batch, size_t index,
                       const logctl_str *labels) {
    if (batch->offsets[index] == batch->offsets[index + 1]) {
        output_text(output, "{\"tick\":");
        write_value(output, cell_u64(batch->ticks[index]));
        output_text(output, "}\n");
    }
    for (size_t row = batch->offsets[index]; row < batch->offsets[index + 1]; row++) {
        for (size_t field = 0; field < FIELD_COLUMNS + batch->column_count; field++) {
            output_char(output, field == 0 ? '{' : ',');
            json_string(output, labels[field]);
            output_char(output, ':');
            write_value(output, cell_at(batch, field, row));
        }
        output_text(output, "}\n");
    }
}

bool export_jsonl(struct export_table *table) {
    struct taken_names names = {0};
    logctl_str *labels = allocate(FIELD_COLUMNS + table->key_count, sizeof *labels);
    for (size_t i = 0; i < FIELD_COLUMNS + table->key_count; i++) {
        char label[LABEL_BYTES];
        labels[i] = str_of(names_claim(&names, allocate_text("%s", export_label(table, i, label))));
    }
    for (const logctl_batch *batch; (batch = export_next(table));) {
        for (size_t i = 0; i < batch->tick_count; i++) {
            write_tick(table->request->output, batch, i, labels);
        }
    }
    free(labels);
    names_free(&names);
    return true;
}
