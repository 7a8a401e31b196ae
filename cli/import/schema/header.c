#include "header.h"
#include "text.h"

#include <ctype.h>
#include <stdio.h>

/* The first three lists are in order of preference. */
static const char *const tick_names[] = {"tick", "step", "timestep", "frame", "t", "time", NULL};
static const char *const stamp_names[] = {"timestamp", "%time", "__time", NULL};
static const char *const rid_names[] = {"rid", "id", "entity", "agent", NULL};
static const char *const tick_qualifiers[] = {"s",  "ms",  "sec",    "seconds", "id",
                                              "no", "idx", "number", "index",   NULL};

static const char *const stamp_qualifiers[] = {"us", "ns", "utc", NULL};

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

/* The start of a name such as "time_s" or "Time (s)". */
static struct field first_word(struct field name) {
    struct field word = {name.data, 0, false};
    while (word.size < name.size && !strchr(" _-/([", name.data[word.size])) {
        word.size++;
    }
    return word;
}

bool header_names_ticks(struct field name) {
    return field_is_among(name, (const char *[]){"tick", "step", "timestep", "frame", NULL});
}

bool header_names_times(struct field name) {
    const struct field word = first_word(name);
    return field_is_among(word, (const char *[]){"t", "time", "date", "datetime", NULL}) ||
           field_is_among(word, stamp_names);
}

/* "Time (s)", "time_s", "timestep_time" or "[step]", but not "step_size". */
static bool is_qualified(struct field name, const char *const *usual) {
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']') {
        return field_is_among((struct field){name.data + 1, name.size - 2, false}, usual);
    }
    const struct field word = first_word(name);
    if (word.size == name.size || !field_is_among(word, usual)) {
        return false;
    }
    struct field rest = {name.data + word.size + 1, name.size - word.size - 1, false};
    return strchr(")]", name.data[name.size - 1]) || field_is_among(rest, tick_names) ||
           field_is_among(rest, tick_qualifiers) ||
           (usual == stamp_names && field_is_among(rest, stamp_qualifiers));
}

/* Counts the qualified names that start with a capital T alone, or else the others. */
static size_t find_qualified(const struct field_list *names, const char *const *usual,
                             bool capital_t, ptrdiff_t *found) {
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct field name = bare_name(names, i);
        if (is_qualified(name, usual) && field_is(first_word(name), "T") == capital_t) {
            *found = count++ ? NO_FIELD : (ptrdiff_t)i;
        }
    }
    return count;
}

/* A capital T is as often a temperature, so it counts only where nothing else speaks of time. */
ptrdiff_t header_find_tick(const struct import_options *options, const struct field_list *names) {
    if (options->tick_by_line || options->tick_column) {
        return header_find(names, options->tick_column, NO_FIELD);
    }
    ptrdiff_t capital_t = header_find(names, "T", NO_FIELD);
    if (capital_t != NO_FIELD && !field_is(bare_name(names, (size_t)capital_t), "T")) {
        capital_t = NO_FIELD;
    }
    ptrdiff_t found = find_usual(names, NULL, tick_names, capital_t);
    if (found != NO_FIELD || find_qualified(names, tick_names, false, &found)) {
        return found;
    }
    found = find_usual(names, NULL, stamp_names, NO_FIELD);
    if (found != NO_FIELD || find_qualified(names, stamp_names, false, &found) ||
        find_usual(names, NULL, (const char *[]){"date", "datetime", NULL}, NO_FIELD) != NO_FIELD) {
        return found;
    }
    find_qualified(names, tick_names, true, &found);
    return capital_t != NO_FIELD ? capital_t : found;
}

ptrdiff_t header_find_rid(const struct import_options *options, const struct field_list *names,
                          ptrdiff_t taken) {
    return find_usual(names, options->rid_column, rid_names, taken);
}

typedef char name_listing[600];

/* The names for a message, as many as fit. */
static const char *list_names(const struct field_list *names, name_listing list) {
    size_t size = 0;
    size_t i = 0;
    list[0] = '\0';
    for (; i < names->count && size < sizeof(name_listing) - 100; i++) {
        const struct field name = bare_name(names, i);
        size += (size_t)snprintf(list + size, sizeof(name_listing) - size, "%s\"%.*s\"",
                                 i ? ", " : "", FIELD_TEXT(name));
    }
    if (i < names->count) {
        snprintf(list + size, sizeof(name_listing) - size, " and %zu more", names->count - i);
    }
    return list;
}

char *header_shell_word(struct field name) {
    bool is_plain = true;
    struct bytes word = {0};
    for (size_t i = 0; i < name.size; i++) {
        const char c = name.data[i];
        is_plain &= isalnum((unsigned char)c) || strchr("_.,-", c);
        bytes_append(&word, c == '\'' ? "'\\''" : &c, c == '\'' ? 4 : 1);
    }
    char *text =
        allocate_text(is_plain ? "%.*s" : "'%.*s'", (int)word.size, word.size ? word.data : "");
    free(word.data);
    return text;
}

#define NO_TICK                                                                                    \
    "no column is named tick, step, timestep, frame, t, time or timestamp; the columns are %s. "   \
    "Pass "

bool header_choose_tick(struct header *header, struct feed *feed, const struct field_list *names) {
    const char *given = feed->options->tick_column;
    name_listing list;
    header->tick_field = header_find_tick(feed->options, names);
    feed->facts.tick_by_line = feed->options->tick_by_line;
    if (feed->facts.tick_by_line) {
        feed_keep_name(&feed->facts.tick_name, field_of("none (a tick a line)"));
        return true;
    }
    if (header->tick_field == NO_FIELD && given) {
        return lines_fail(&feed->lines,
                          "the header has no column \"%s\" for --tick-column; its columns are %s",
                          given, list_names(names, list));
    }
    if (header->tick_field == NO_FIELD) {
        const struct field first = header->first_counts ? bare_name(names, 0) : field_of("NAME");
        char *word = header_shell_word(first);
        lines_fail(&feed->lines,
                   header->first_counts || !header->line_width
                       ? NO_TICK "--tick-column %s, or --tick-by-line if each line is a tick"
                       : NO_TICK "--tick-by-line if each line is a tick, or --tick-column %s",
                   list_names(names, list), word);
        free(word);
        return false;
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
            return lines_fail(lines,
                              "both %.*s and %.*s could name the rows; pass --rid-column with one "
                              "or both, or --no-rid if a tick has one row",
                              FIELD_TEXT(other), FIELD_TEXT(name));
        }
        header->rid_field = (ptrdiff_t)i;
    }
    return true;
}

/* Whether the field is the rid, or a part of it. */
static bool is_rid(const struct header *header, size_t field) {
    for (size_t i = 0; i < header->rid_part_count; i++) {
        if (header->rid_parts[i] == (ptrdiff_t)field) {
            return true;
        }
    }
    return header->rid_field == (ptrdiff_t)field;
}

/* Finds each of the names in "a,b". Returns the first that is absent, for free, or else NULL. */
static char *find_rid_parts(struct header *header, const char *given,
                            const struct field_list *names) {
    char *copy = allocated(strdup(given));
    char *absent = NULL;
    header->rid_field = NO_FIELD;
    header->rid_part_count = 0;
    for (char *rest = copy; rest && header->rid_part_count < MAX_RID_PARTS;) {
        const char *name = cut_at(&rest, ',');
        const ptrdiff_t found = header_find(names, name, header->tick_field);
        header->rid_parts[header->rid_part_count++] = found;
        header->rid_field = header->rid_field == NO_FIELD ? found : header->rid_field;
        absent = absent || found != NO_FIELD ? absent : allocated(strdup(name));
    }
    free(copy);
    return absent;
}

void header_place_rid(struct header *header, const struct feed *feed,
                      const struct field_list *names) {
    if (header->rid_part_count > 0) {
        free(find_rid_parts(header, feed->facts.rid.name, names));
    } else {
        header->rid_field = header_find(names, feed->facts.rid.name, NO_FIELD);
    }
}

/* For a --rid-column that is not the name of one column. */
static bool choose_rid_parts(struct header *header, struct feed *feed,
                             const struct field_list *names) {
    const char *given = feed->options->rid_column;
    size_t count = 1;
    for (const char *p = given; *p; p++) {
        count += *p == ',';
    }
    if (count > MAX_RID_PARTS) {
        return lines_fail(&feed->lines, "--rid-column takes at most %d columns", MAX_RID_PARTS);
    }
    char *absent = find_rid_parts(header, given, names);
    if (absent) {
        name_listing list;
        lines_fail(&feed->lines,
                   "the header has no column \"%s\" for --rid-column; its columns are %s", absent,
                   list_names(names, list));
        free(absent);
        return false;
    }
    feed->facts.rid.type = LOGCTL_STR;
    feed_keep_name(&feed->facts.rid.name, field_of(given));
    return true;
}

bool header_choose_rid(struct header *header, struct feed *feed, const struct field_list *names) {
    header->rid_part_count = 0;
    header->rid_field = NO_FIELD;
    if (feed->options->no_rid) {
        return true;
    }
    header->rid_field = header_find_rid(feed->options, names, header->tick_field);
    if (header->rid_field == NO_FIELD && feed->options->rid_column) {
        return choose_rid_parts(header, feed, names);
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
        if ((ptrdiff_t)i == header->tick_field || is_rid(header, i)) {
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
        if (column->header == table->header_count && header->line_width) {
            return lines_fail(table->lines,
                              "two columns are named \"%s\"; name all %zu columns with --columns",
                              column->name, header->line_width);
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
