#include "lammps_extras.h"

/* The text is followed by NULs that its size does not count, as a source's fields are padded. */
static void add_words(struct bytes *text, const struct field *words, size_t count, char separator) {
    static const char padding[SOURCE_PADDING];
    for (size_t i = 0; i < count; i++) {
        bytes_append(text, &separator, i > 0);
        bytes_append(text, words[i].data, words[i].size);
    }
    bytes_append(text, padding, sizeof padding);
    text->size -= sizeof padding;
}

bool extras_begin(struct lammps_extras *extras, struct feed *feed, const struct field_list *words) {
    if (extras->count == MOST_EXTRAS) {
        return lines_fail(&feed->lines, "a frame may have at most %d extra ITEM: blocks",
                          MOST_EXTRAS);
    }
    struct lammps_extra *block = &extras->blocks[extras->count];
    block->name.size = block->text.size = 0;
    add_words(&block->name, words->at + 1, words->count - 1, '_');
    add_words(&block->text, NULL, 0, ' ');
    extras->current = 0;
    while (strcmp(extras->blocks[extras->current].name.data, block->name.data) != 0) {
        extras->current++;
    }
    extras->count += extras->current == extras->count;
    return true;
}

bool extras_add_line(struct lammps_extras *extras, struct feed *feed,
                     const struct field_list *words) {
    struct bytes *text = &extras->blocks[extras->current].text;
    bytes_append(text, "\n", text->size > 0);
    add_words(text, words->at, words->count, ' ');
    return text->size <= MAX_LINE_BYTES ||
           lines_fail(&feed->lines, "this extra ITEM: block is longer than %d bytes",
                      MAX_LINE_BYTES);
}

void extras_take(struct lammps_extras *extras, const char **names, struct field *fields) {
    for (size_t i = 0; i < extras->count; i++) {
        names[i] = extras->blocks[i].name.data;
        fields[i] = field_of(extras->blocks[i].text.data);
    }
    extras->count = 0;
}

/* Only the second reading writes. */
bool extras_end(struct lammps_extras *extras, struct feed *feed) {
    bool ok = true;
    for (size_t i = 0; ok && i < extras->count && feed->lines.voice == VOICE_ALL; i++) {
        char *name = allocate_text("ITEM: %s", extras->blocks[i].name.data);
        cli_note("%s: no frame follows the last %s, so it is kept as metadata", feed->lines.name,
                 name);
        ok = library_ok(logctl_set_meta(feed->schema->writer, name, extras->blocks[i].text.data));
        free(name);
    }
    extras->count = 0;
    return ok;
}

void extras_free(struct lammps_extras *extras) {
    for (size_t i = 0; i < MOST_EXTRAS; i++) {
        free(extras->blocks[i].name.data);
        free(extras->blocks[i].text.data);
    }
}
