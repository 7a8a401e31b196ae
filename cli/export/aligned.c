/* The format "table": aligned columns, for people. Widths are measured a batch at a time and only
 * grow; when they do, the header comes again. */
#include "cell.h"
#include "formats.h"
#include "number_text.h"
#include "quote.h"

#include <stdio.h>
#include <stdlib.h>

/* A longer string pushes its own line out, and not every line. */
enum { MAX_WIDTH = 48, GAP = 2 };

struct layout {
    const struct export_request *request;
    const struct export_table *table;
    struct output *output;
    size_t *widths;
    size_t owed; /* spaces, written only if text follows them */
    bool measuring;
    bool grew;
};

static void put_text(struct layout *layout, size_t field, logctl_str text) {
    size_t width = plain_width(layout->output, text);
    width = width < MAX_WIDTH ? width : MAX_WIDTH;
    if (width > layout->widths[field]) {
        layout->widths[field] = width;
        layout->grew = true;
    }
    if (layout->measuring) {
        return;
    }
    size_t padding = layout->widths[field] - width;
    size_t before =
        field_of(layout->request, layout->table, field).type == LOGCTL_STR ? 0 : padding;
    layout->owed += before;
    for (; text.size > 0 && layout->owed > 0; layout->owed--) {
        output_char(layout->output, ' ');
    }
    plain_string(layout->output, text);
    layout->owed += padding - before + GAP;
}

static void put_value(struct layout *layout, size_t field, logctl_value value) {
    char digits[NUMBER_TEXT_BYTES];
    logctl_str text = str_of("");
    if (value.present && value.type == LOGCTL_STR) {
        text = value.as.str.size > 0 ? value.as.str : str_of("\"\"");
    } else if (value.present) {
        text =
            (logctl_str){digits, (size_t)(scalar_text(digits, value.type, value.as.bits) - digits)};
    }
    put_text(layout, field, text);
}

static void end_line(struct layout *layout) {
    layout->owed = 0;
    if (!layout->measuring) {
        output_char(layout->output, '\n');
    }
}

static void put_header(struct layout *layout) {
    for (size_t i = 0; i < FIELD_COLUMNS + layout->table->key_count; i++) {
        struct field field = field_of(layout->request, layout->table, i);
        char name[LOGCTL_MAX_NAME_BYTES + sizeof ":bool"];
        snprintf(name, sizeof name, layout->request->typed && i >= FIELD_COLUMNS ? "%s:%s" : "%s",
                 field.name, logctl_type_name(field.type));
        put_text(layout, i, str_of(name));
    }
    end_line(layout);
}

static void put_batch(struct layout *layout, const logctl_batch *batch) {
    for (size_t i = 0; i < batch->tick_count; i++) {
        if (batch->offsets[i] == batch->offsets[i + 1]) {
            put_value(layout, FIELD_TICK, cell_u64(batch->ticks[i]));
            end_line(layout);
        }
        for (size_t row = batch->offsets[i]; row < batch->offsets[i + 1]; row++) {
            for (size_t field = 0; field < FIELD_COLUMNS + batch->column_count; field++) {
                put_value(layout, field, cell_at(batch, field, row));
            }
            end_line(layout);
        }
    }
}

static int write_table(const struct export_request *request, struct export_table *table,
                       struct output *output) {
    struct layout layout = {request, table, output, .measuring = true,
                            .widths = calloc(FIELD_COLUMNS + table->key_count, sizeof(size_t))};
    if (layout.widths == NULL) {
        return cli_fail("out of memory");
    }
    put_header(&layout);
    const logctl_batch *batch;
    int code;
    while ((code = export_next_batch(request, table, output, &batch)) == EXIT_OK && batch != NULL) {
        layout.measuring = true;
        put_batch(&layout, batch);
        layout.measuring = false;
        if (layout.grew) {
            put_header(&layout);
        }
        layout.grew = false;
        put_batch(&layout, batch);
    }
    if (code == EXIT_OK && layout.measuring) {
        layout.measuring = false;
        put_header(&layout);
    }
    free(layout.widths);
    return code;
}

int export_aligned(const struct export_request *request, struct output *output) {
    return export_one_table(request, output, write_table);
}
