/* JSON Lines: one flat object per row, in strict JSON. */
#include "cell.h"
#include "formats.h"
#include "names.h"
#include "number_text.h"
#include "quote.h"

#include <math.h>
#include <stdlib.h>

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

static int write_table(const struct export_request *request, struct export_table *table,
                       struct output *output) {
    struct names names = {0};
    logctl_str *labels = calloc(FIELD_COLUMNS + table->key_count, sizeof *labels);
    int code = labels == NULL ? cli_fail("out of memory") : EXIT_OK;
    for (size_t i = 0; i < FIELD_COLUMNS + table->key_count && code == EXIT_OK; i++) {
        struct field field = field_of(request, table, i);
        bool typed = request->typed && (i >= FIELD_COLUMNS || field.type == LOGCTL_STR);
        const char *name =
            names_claim(&names, typed ? "%s:%s" : "%s", field.name, logctl_type_name(field.type));
        code = name == NULL ? EXIT_ERROR : EXIT_OK;
        labels[i] = str_of(name == NULL ? "" : name);
    }
    const logctl_batch *batch;
    while (code == EXIT_OK &&
           (code = export_next_batch(request, table, output, &batch)) == EXIT_OK && batch != NULL) {
        for (size_t i = 0; i < batch->tick_count; i++) {
            write_tick(output, batch, i, labels);
        }
    }
    free(labels);
    names_free(&names);
    return code;
}

int export_jsonl(const struct export_request *request, struct output *output) {
    return export_one_table(request, output, write_table);
}
