#include "header.h"

/* The first two lists are in order of preference. */
static const char *const tick_names[] = {"tick", "step", "timestep", "frame", "t", "time", NULL};
static const char *const rid_names[] = {"rid", "id", "entity", "agent", NULL};
static const char *const tick_qualifiers[] = {"s",  "ms",  "sec",    "seconds", "id",
                                              "no", "idx", "number", "index",   NULL};

static struct field bare_name(const struct field_list *names, size_t i) {
    struct field name = names->at[i];
    schema_split_type(&name);
    return name;
}

ptrdiff_t header_find(const struct field_list *names, const char *name, ptrdiff_t taken) {
    ptrdiff_t other_case = NO_FIELD;
    for (ptrdiff_t i = 0; name && i < (ptrdiff_t)names->count; i++) {
        struct field bare = bare_name(names, (size_t)i);
        if (i != taken && field_is(bare, name)) {
            return i;
        }
        if (i != taken && other_case == NO_FIELD && field_is_any_case(bare, name)) {
            other_case = i;
        }
    }
    return other_case;
}

/* The name that an option gives, or else the first of the usual ones that is there. */
static ptrdiff_t find_usual(const struct field_list *names, const char *given,
                            const char *const *usual, ptrdiff_t taken) {
    ptrdiff_t found = header_find(names, given, taken);
    for (; !given && *usual && found == NO_FIELD; usual++) {
        found = header_find(names, *usual, taken);
    }
    return found;
}

/* "Time (s)", "time_s", "timestep_time" or "[step]", but not "step_size". */
static bool is_qualified_tick(struct field name) {
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']') {
        return field_is_among((struct field){name.data + 1, name.size - 2, false}, tick_names);
    }
    struct field word = {name.data, 0, false};
    while (word.size < name.size && !strchr(" _-/([", name.data[word.size])) {
        word.size++;
    }
    if (word.size == name.size || !field_is_among(word, tick_names)) {
        return false;
    }
    struct field rest = {name.data + word.size + 1, name.size - word.size - 1, false};
    return strchr(")]", name.data[name.size - 1]) || field_is_among(rest, tick_names) ||
           field_is_among(rest, tick_qualifiers);
}

ptrdiff_t header_find_tick(const struct import_options *options, const struct field_list *names) {
    ptrdiff_t found = find_usual(names, options->tick_column, tick_names, NO_FIELD);
    if (found != NO_FIELD || options->tick_column) {
        return found;
    }
    size_t qualified = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (is_qualified_tick(bare_name(names, i))) {
            found = (ptrdiff_t)i;
            qualified++;
        }
    }
    return qualified == 1 ? found : NO_FIELD;
}

ptrdiff_t header_find_rid(const struct import_options *options, const struct field_list *names,
                          ptrdiff_t taken) {
    return find_usual(names, options->rid_column, rid_names, taken);
}

bool header_choose_tick(struct header *header, struct feed *feed, const struct field_list *names) {
    const char *given = feed->options->tick_column;
    header->tick_field = header_find_tick(feed->options, names);
    if (header->tick_field == NO_FIELD && given) {
        return lines_fail(&feed->lines, "the header has no column \"%s\" for --tick-column", given);
    }
    if (header->tick_field == NO_FIELD) {
        return lines_fail(&feed->lines,
                          "no column is named tick, step, timestep, frame, t or time; pass "
                          "--tick-column NAME, or --columns A,B,C if there is no header");
    }
    feed_keep_name(&feed->facts.tick_name, bare_name(names, (size_t)header->tick_field));
    return true;
}

static bool ends_with(struct field name, const char *suffix) {
    size_t size = strlen(suffix);
    return name.size > size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

static bool find_rid_by_suffix(struct header *header, const struct line_reader *lines,
                               const struct field_list *names) {
    for (size_t i = 0; i < names->count; i++) {
        struct field name = bare_name(names, i);
        if ((ptrdiff_t)i == header->tick_field ||
            !(ends_with(name, "_id") || ends_with(name, " id") || ends_with(name, "Id") ||
              ends_with(name, "ID"))) {
            continue;
        }
        if (header->rid_field != NO_FIELD) {
            struct field other = bare_name(names, (size_t)header->rid_field);
            return lines_fail(lines, "both %.*s and %.*s could name the rows; pass --rid-column",
                              FIELD_TEXT(other), FIELD_TEXT(name));
        }
        header->rid_field = (ptrdiff_t)i;
    }
    return true;
}

bool header_choose_rid(struct header *header, struct feed *feed, const struct field_list *names) {
    const char *given = feed->options->rid_column;
    header->rid_field = header_find_rid(feed->options, names, header->tick_field);
    if (header->rid_field == NO_FIELD && given) {
        return lines_fail(&feed->lines, "the header has no column \"%s\" for --rid-column", given);
    }
    if (header->rid_field == NO_FIELD && !find_rid_by_suffix(header, &feed->lines, names)) {
        return false;
    }
    if (header->rid_field != NO_FIELD) {
        struct field name = names->at[header->rid_field];
        feed->facts.rid.type = schema_split_type(&name);
        feed_keep_name(&feed->facts.rid.name, name);
    }
    return true;
}

bool header_find_triple(struct header *header, const struct field_list *names) {
    header->key_field = header_find(names, "key", NO_FIELD);
    header->value_field = find_usual(names, NULL, (const char *[]){"val", "value", NULL}, NO_FIELD);
    return header->key_field != NO_FIELD && header->value_field != NO_FIELD;
}

bool header_is_typed_export(const struct field_list *names) {
    for (size_t i = 2; i < names->count; i++) {
        if (bare_name(names, i).size == names->at[i].size) {
            return false;
        }
    }
    return names->count > 2 && field_is(names->at[0], "tick") && field_is(names->at[1], "rid");
}

bool header_map_columns(struct header *header, const struct field *names, size_t count) {
    struct import_table *table = header->table;
    header->count = 0;
    RESERVE(header->columns, header->capacity, count);
    table->header_count++;
    for (size_t i = 0; i < count; i++) {
        header->columns[i] = NULL;
        if ((ptrdiff_t)i == header->tick_field || (ptrdiff_t)i == header->rid_field) {
            continue;
        }
        struct field name = names[i];
        logctl_type type = schema_split_type(&name);
        if (name.size == 0) {
            return lines_fail(table->lines, "column %zu has no name", i + 1);
        }
        struct import_column *column = schema_column(table, name, type);
        if (!column) {
            return false;
        }
        if (column->header == table->header_count) {
            return lines_fail(table->lines, "two columns are named \"%s\"; rename one",
                              column->name);
        }
        column->header = table->header_count;
        header->columns[i] = column;
    }
    header->count = count;
    return true;
}
