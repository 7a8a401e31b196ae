/* JSON Lines: one object per row, in strict JSON. */
#include "export_formats.h"
#include "names.h"
#include "text.h"

#include <math.h>

static void write_value(struct output *output, logctl_value value) {
    if (!value.present || value.type == LOGCTL_STR || !isfinite(cell_real(value))) {
        lc_json_value(&(struct json){.output = output}, NULL, &value);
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

/* One member of a row's object: a field, or the fields of a vector. */
struct json_member {
    logctl_str name;
    size_t field;
    const logctl_key_info *vector; /* the first component, or NULL */
};

struct lines {
    const struct export_table *table;
    struct json_member *members;
    size_t member_count;
    const char *coordinates; /* the name of that member, or NULL */
    bool has_shown;
};

/* Nested arrays. One ends, and the next begins, at each multiple of its number of components. */
static void write_vector(const struct lines *lines, const struct json_member *member,
                         const logctl_batch *batch, size_t row) {
    struct output *output = lines->table->request->output;
    const logctl_key_info *key = member->vector;
    for (size_t i = 0, count = SHAPE_SIZE(key); i < count; i++) {
        output_text(output, i > 0 ? "," : "");
        for (uint32_t axis = 0; axis < key->rank; axis++) {
            output_text(output, i % shape_size(key->shape + axis, key->rank - axis) ? "" : "[");
        }
        write_value(output, export_shown(lines->table, batch, member->field + i, row));
        for (uint32_t axis = 0; axis < key->rank; axis++) {
            output_text(output,
                        (i + 1) % shape_size(key->shape + axis, key->rank - axis) ? "" : "]");
        }
    }
}

static void write_row(const struct lines *lines, const logctl_batch *batch, size_t row) {
    const struct export_table *table = lines->table;
    struct output *output = table->request->output;
    for (size_t i = 0; i < lines->member_count; i++) {
        const struct json_member *member = &lines->members[i];
        output_char(output, i == 0 ? '{' : ',');
        json_string(output, member->name);
        output_char(output, ':');
        if (member->vector != NULL) {
            write_vector(lines, member, batch, row);
        } else {
            write_value(output, lines->has_shown ? export_shown(table, batch, member->field, row)
                                                 : cell_at(batch, member->field, row));
        }
        if (i == FIELD_RID && lines->coordinates != NULL) {
            const logctl_value rid = cell_at(batch, FIELD_RID, row);
            output_char(output, ',');
            json_string(output, str_of(lines->coordinates));
            output_char(output, ':');
            plain_string(output,
                         in_grid(table->info, rid) ? rid_text(table->info, rid) : str_of("null"));
        }
    }
    output_text(output, "}\n");
}

static void write_tick(const struct lines *lines, const logctl_batch *batch, size_t index) {
    struct output *output = lines->table->request->output;
    if (batch->offsets[index] == batch->offsets[index + 1]) {
        output_text(output, "{\"tick\":");
        write_value(output, cell_u64(batch->ticks[index]));
        output_text(output, "}\n");
    }
    for (size_t row = batch->offsets[index]; row < batch->offsets[index + 1]; row++) {
        write_row(lines, batch, row);
    }
}

bool export_jsonl(struct export_table *table) {
    struct taken_names names = {0};
    struct lines lines = {
        table, .members = allocate(FIELD_COLUMNS + table->key_count, sizeof(struct json_member))};
    for (size_t field = 0; field < FIELD_COLUMNS + table->key_count;) {
        char label[LABEL_BYTES];
        const size_t components = table->request->typed ? 0 : export_vector(table, field);
        const logctl_key_info *vector = components > 0 ? export_field(table, field).key : NULL;
        const char *name = vector ? vector_column(vector) : export_label(table, field, label);
        lines.members[lines.member_count++] = (struct json_member){
            str_of(names_claim(&names, allocate_text("%s", name))), field, vector};
        field += vector ? components : 1;
    }
    if (export_has_coordinates(table)) {
        lines.coordinates = names_claim(&names, allocate_text("coordinates"));
    }
    for (const logctl_batch *batch; (batch = export_next(table));) {
        lines.has_shown = export_has_shown(table);
        for (size_t i = 0; i < batch->tick_count; i++) {
            write_tick(&lines, batch, i);
        }
    }
    free(lines.members);
    names_free(&names);
    return true;
}
