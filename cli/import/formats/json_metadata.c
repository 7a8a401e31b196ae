#include "json_metadata.h"

#include <xxhash.h>

static struct json_outline outline_of(const struct json_row *row) {
    struct json_outline outline = {0};
    for (size_t i = 0; i < row->names.count; i++) {
        const struct field value = row->values.at[i];
        const uint64_t name = XXH3_64bits(row->names.at[i].data, row->names.at[i].size);
        outline.names += name;
        outline.numbers +=
            spelling_is_number(value) ? XXH3_64bits_withSeed(value.data, value.size, name) : 0;
    }
    return outline;
}

bool json_metadata_recurs(const struct json_metadata *metadata, const struct json_row *row) {
    const struct json_outline outline = outline_of(row);
    for (size_t i = 0; i < metadata->lines; i++) {
        if (metadata->outlines[i].names == outline.names &&
            metadata->outlines[i].numbers != outline.numbers) {
            return true;
        }
    }
    return false;
}

bool json_metadata_add(struct json_metadata *metadata, const struct json_row *row,
                       const struct feed *feed) {
    metadata->outlines[metadata->lines++] = outline_of(row);
    for (size_t i = 0; i < row->names.count; i++) {
        const struct field name = row->names.at[i];
        const struct field value =
            json_is_null(row->values.at[i]) ? field_of("null") : row->values.at[i];
        if (name.size == 0 || memchr(name.data, 0, name.size) ||
            memchr(value.data, 0, value.size)) {
            return lines_fail(&feed->lines, "a line with no tick is metadata, which can hold "
                                            "neither an empty name nor a NUL");
        }
        bytes_append(&metadata->waiting, name.data, name.size);
        bytes_append(&metadata->waiting, "", 1);
        bytes_append(&metadata->waiting, value.data, value.size);
        bytes_append(&metadata->waiting, "", 1);
    }
    return true;
}

/* Replaces no entry: a name's second value is "name#2". Reading an input again adds nothing. */
static bool store(logctl_writer *writer, const char *name, const char *value) {
    /* The log's "dt" is the time per tick, which a simulation's own step need not be. */
    name = strcmp(name, "dt") == 0 ? "input.dt" : name;
    const logctl_codebook *codebook = logctl_writer_codebook(writer);
    char *place = allocate_text("%s", name);
    const char *held;
    for (unsigned i = 2; (held = logctl_meta(codebook, place)) && strcmp(held, value) != 0; i++) {
        free(place);
        place = allocate_text("%s#%u", name, i);
    }
    const bool ok = held || library_ok(logctl_set_meta(writer, place, value));
    free(place);
    return ok;
}

bool json_metadata_store(struct json_metadata *metadata, const struct feed *feed) {
    const struct bytes *waiting = &metadata->waiting;
    bool ok = true;
    for (size_t at = 0; ok && feed->lines.voice == VOICE_ALL && at < waiting->size;) {
        if (!metadata->noted) {
            cli_note("%s: lines with no \"%s\" are kept as metadata", feed->lines.name,
                     feed->facts.tick_name);
            metadata->noted = true;
        }
        const char *name = waiting->data + at;
        const char *value = name + strlen(name) + 1;
        ok = store(feed->schema->writer, name, value);
        at = (size_t)(value - waiting->data) + strlen(value) + 1;
    }
    metadata->waiting.size = 0;
    return ok;
}
