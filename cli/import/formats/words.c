#include "words.h"

#include <inttypes.h>

enum { MAX_NAMESAKES = 256 };

static struct field take(struct field *text, const char *characters, bool among) {
    struct field taken = {text->data, 0, false};
    while (taken.size < text->size &&
           (text->data[taken.size] && strchr(characters, text->data[taken.size])) == among) {
        taken.size++;
    }
    text->data += taken.size;
    text->size -= taken.size;
    return taken;
}

struct field words_take_while(struct field *text, const char *characters) {
    return take(text, characters, true);
}

struct field words_take_until(struct field *text, const char *characters) {
    return take(text, characters, false);
}

void words_split(struct field_list *words, struct field text, const char *delimiters) {
    words->count = 0;
    words_take_while(&text, delimiters);
    while (text.size > 0 && words->count < MAX_FIELDS) {
        field_list_add(words, words_take_until(&text, delimiters));
        words_take_while(&text, delimiters);
    }
}

bool words_is_number(struct field word) {
    union number number;
    return word.size > 0 && value_parse(word, LOGCTL_F64, &number) != FIT_NONE;
}

void words_begin_header(struct header *header, struct import_table *table) {
    header->table = table;
    header->tick_field = header->rid_field = NO_FIELD;
    header->count = 0;
    table->header_count++;
}

ptrdiff_t words_add_field(struct header *header) {
    RESERVE(header->columns, header->capacity, header->count + 1);
    header->columns[header->count] = NULL;
    return (ptrdiff_t)header->count++;
}

bool words_add_column(struct header *header, struct field name, logctl_type type) {
    struct import_table *table = header->table;
    if (header->count >= LOGCTL_MAX_KEYS) {
        return lines_fail(table->lines, "a log holds at most %d keys", LOGCTL_MAX_KEYS);
    }
    struct import_column *column = schema_column(table, name, type);
    for (int number = 2; column && column->header == table->header_count; number++) {
        if (number > MAX_NAMESAKES) {
            return lines_fail(table->lines, "more than %d columns are named \"%.*s\"",
                              MAX_NAMESAKES, FIELD_TEXT(name));
        }
        char *other = allocate_text("%.*s_%d", (int)name.size, name.data, number);
        column = schema_column(table, field_of(other), type);
        free(other);
    }
    if (column) {
        const ptrdiff_t place = words_add_field(header);
        header->columns[place] = column;
        column->header = table->header_count;
    }
    return column != NULL;
}

bool words_add_vector(struct header *header, struct field name, uint64_t size, logctl_type type) {
    return words_add_matrix(header, name, size, 0, type);
}

bool words_add_matrix(struct header *header, struct field name, uint64_t size, uint64_t rows,
                      logctl_type type) {
    if (size == 1) {
        return words_add_column(header, name, type);
    }
    bool ok = true;
    for (uint64_t i = 0; ok && i < size; i++) {
        char *component = allocate_text("%.*s[%" PRIu64 "]", (int)name.size, name.data, i);
        ok = words_add_column(header, field_of(component), type);
        free(component);
    }
    const uint64_t shape[] = {rows ? rows : size, rows ? size / rows : 0};
    return ok && schema_vector(header->table, header->columns + header->count - size, shape,
                               rows ? 2 : 1);
}
