/* The xvg files of GROMACS: settings for the plotting program Grace on lines that start with @,
 * then rows of numbers. The first number is the time, and the legends name the others.
 *
 * A lone column with no legend takes the label of the y axis, and any others are s0, s1 and so
 * on. Error bars are NAME_error. A second data set, after &, is refused. */
#include "import_format.h"
#include "text.h"
#include "tokenizer.h"
#include "words.h"

struct xvg {
    struct tokenizer line;
    struct header header; /* has no fields until the first row */
    char **legends;       /* by the number of the data set; NULL where there is none */
    size_t legend_capacity;
    char *y_label;
    size_t set_width; /* a value, and then its error bars */
    bool set_ended;
};

/* The text between the quotes, without Grace's codes for fonts and subscripts. NULL if empty. */
static char *quoted_text(struct field line) {
    words_take_until(&line, "\"");
    const char *end = find_last(line.data, '"', line.size);
    char *text = allocate(line.size, 1);
    size_t size = 0;
    for (const char *p = line.data + 1; end && p < end; p++) {
        if (*p != '\\') {
            text[size++] = *p;
        } else if (++p < end && p[1] == '{') {
            const char *close = memchr(p, '}', (size_t)(end - p));
            p = close ? close : p;
        }
    }
    if (size == 0) {
        free(text);
        return NULL;
    }
    return text;
}

static void keep_legend(struct xvg *xvg, struct field number, struct field line) {
    uint64_t set;
    if (number.size > 0 && value_parse_rid(number, &set) && set < LOGCTL_MAX_KEYS) {
        RESERVE(xvg->legends, xvg->legend_capacity, set + 1);
        free(xvg->legends[set]);
        xvg->legends[set] = quoted_text(line);
    }
}

static void read_setting(struct xvg *xvg, struct field line) {
    words_split(&xvg->line.fields, line, BLANKS "@");
    const struct field *words = xvg->line.fields.at;
    const size_t count = xvg->line.fields.count;
    if (count > 2 && words[0].data[0] == 's' && field_is(words[1], "legend")) {
        keep_legend(xvg, (struct field){words[0].data + 1, words[0].size - 1, false}, line);
    } else if (count > 3 && field_is(words[0], "legend") && field_is(words[1], "string")) {
        keep_legend(xvg, words[2], line);
    } else if (count > 2 && field_is(words[0], "yaxis") && field_is(words[1], "label") &&
               words[2].data[0] == '"') {
        free(xvg->y_label);
        xvg->y_label = quoted_text(line);
    } else if (count == 2 && field_is_any_case(words[0], "type")) {
        xvg->set_width = field_is(words[1], "xydy") ? 2 : field_is(words[1], "xydydy") ? 3 : 1;
    }
    xvg->header.count = 0;
}

static bool name_columns(struct xvg *xvg, size_t width) {
    struct header *header = &xvg->header;
    words_begin_header(header, header->table);
    header->tick_field = words_add_field(header);
    bool ok = width > 1 || lines_fail(header->table->lines, "the line has a time, but no value");
    for (size_t i = 0; ok && i + 1 < width; i++) {
        const size_t set = i / xvg->set_width;
        const char *legend = set < xvg->legend_capacity ? xvg->legends[set] : NULL;
        legend = !legend && width == 1 + xvg->set_width ? xvg->y_label : legend;
        const char *suffix = i % xvg->set_width ? "_error" : "";
        char *name =
            legend ? allocate_text("%s%s", legend, suffix) : allocate_text("s%zu%s", set, suffix);
        ok = words_add_column(header, field_of(name), TYPE_UNKNOWN);
        free(name);
    }
    return ok;
}

static bool read_row(struct xvg *xvg, struct feed *feed, struct field line) {
    const struct field_list *fields = &xvg->line.fields;
    if (xvg->set_ended) {
        return LINES_REFUSE(&feed->lines,
                            "a second data set starts here, after &; put each in a file of its "
                            "own, and pass them as TABLE=FILE");
    }
    tokenizer_split(&xvg->line, line.data, line.data + line.size);
    if (xvg->header.count == 0 && !name_columns(xvg, fields->count)) {
        return false;
    }
    if (fields->count != xvg->header.count) {
        return lines_fail(&feed->lines, "the line has %zu fields, but those above it have %zu",
                          fields->count, xvg->header.count);
    }
    header_give_row(&xvg->header, feed, fields->at);
    return feed_parse_tick(feed, fields->at[0]);
}

static enum read_result next(void *state, struct feed *feed) {
    struct xvg *xvg = state;
    struct field line;
    enum read_result result;
    while ((result = lines_next(&feed->lines, &line)) == READ_OK) {
        words_take_while(&line, BLANKS);
        if (line.size == 0 || line.data[0] == '#') {
            continue;
        }
        if (line.data[0] == '@') {
            read_setting(xvg, line);
        } else if (line.data[0] == '&') {
            xvg->set_ended = true;
        } else {
            feed->lines.stuck = !read_row(xvg, feed, line);
            return feed->lines.stuck ? READ_FAILED : READ_OK;
        }
    }
    return result;
}

static void release(void *state) {
    struct xvg *xvg = state;
    for (size_t i = 0; i < xvg->legend_capacity; i++) {
        free(xvg->legends[i]);
    }
    free(xvg->legends);
    free(xvg->y_label);
    free(xvg->header.columns);
    tokenizer_free(&xvg->line);
}

static bool begin(void *state, struct feed *feed) {
    struct xvg *xvg = state;
    const struct import_options *options = feed->options;
    if (options->tick_column || options->rid_column) {
        return lines_fail(&feed->lines, "an xvg file has the time first, and no rid; to read it "
                                        "otherwise, name all its columns with --columns");
    }
    release(xvg);
    *xvg = (struct xvg){.line.separator = ' ', .set_width = 1};
    feed_keep_name(&feed->facts.tick_name, field_of("x"));
    xvg->header.table = feed_table(feed, feed_table_name(feed, "entity"), options->mode);
    return xvg->header.table != NULL;
}

/* A CSV header may start with @timestamp. */
static bool recognise(struct field start) {
    return field_starts_with(start, "@ ") || field_starts_with(start, "@TYPE ") ||
           field_starts_with(start, "@with ");
}

const struct import_format xvg_format = {.name = "xvg",
                                         .recognise = recognise,
                                         .state_size = sizeof(struct xvg),
                                         .begin = begin,
                                         .next = next,
                                         .release = release,
                                         .yields_to_columns = true};
