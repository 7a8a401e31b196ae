/* Every line that names a tick column, under any separator, is a candidate for the header. A later
 * line proves a candidate if it has the candidate's width and a number in its tick column. The
 * first line that proves any candidate decides. So a title that speaks of time is not taken for the
 * header, while a comment can be. A date in the tick column proves it only on a second line, since
 * a preamble often has one date. */
#include "preamble.h"

#include "header.h"
#include "tokenizer.h"

enum { MAX_LINES = 1000, MAX_BYTES = 4 << 20, MAX_CANDIDATES = 64 };
enum { SCORE_BARE = 1 /* not in a comment */, SCORE_RID = 2 };

struct header_candidate {
    struct table_start place;
    size_t width;
    size_t tick_field;
    unsigned score;
    bool dated; /* some line has fitted it, with a date for the tick */
};

struct header_search {
    struct feed *feed;
    char separators[8];         /* those to try, in order of preference */
    struct table_start at;      /* where the current line is */
    size_t end;                 /* the offset of its line feed */
    struct tokenizer line;      /* its fields, as last split */
    struct table_start *best;   /* the answer so far */
    bool placed;                /* that answer comes from a line, and is no longer the default */
    struct table_start comment; /* where the text of the latest comment is; offset 0 if none */
    size_t comment_end;
    struct header_candidate candidates[MAX_CANDIDATES];
    size_t count;
};

static const char *text_at(const struct header_search *search, size_t offset) {
    return source_unread(&search->feed->lines.source).data + offset;
}

/* Splits the current line from `offset`. Returns its width, without empty fields at the end. */
static size_t split(struct header_search *search, size_t offset, char separator) {
    search->line.separator = separator;
    tokenizer_split(&search->line, text_at(search, offset), text_at(search, search->end));
    struct field_list trimmed = search->line.fields;
    return field_list_trim(&trimmed, 0);
}

static size_t skip_any(const struct header_search *search, size_t offset, const char *characters) {
    return offset + strspn(text_at(search, offset), characters);
}

/* Passes the marks of a comment, and a label such as "Columns:". */
static size_t skip_comment_mark(const struct header_search *search, size_t offset) {
    const char marks[] = {' ', '\t', *text_at(search, offset), '\0'};
    offset = skip_any(search, offset, marks);
    size_t label = strcspn(text_at(search, offset), " \t,;:\n");
    const char *after = text_at(search, offset + label);
    return after[0] == ':' && (after[1] == ' ' || after[1] == '\t')
               ? skip_any(search, offset + label + 1, " \t")
               : offset;
}

static void add_candidates(struct header_search *search, size_t offset, unsigned score) {
    const struct import_options *options = search->feed->options;
    const struct field_list *fields = &search->line.fields;
    /* Backwards, because the later of two equal candidates wins. */
    for (size_t i = strlen(search->separators); i-- > 0;) {
        char separator = search->separators[i];
        size_t width = split(search, offset, separator);
        ptrdiff_t tick = width < 2 ? NO_FIELD : header_find_tick(options, fields);
        if (tick == NO_FIELD || spelling_is_number(fields->at[0])) {
            continue;
        }
        if (search->count == MAX_CANDIDATES) {
            memmove(search->candidates, search->candidates + 1,
                    --search->count * sizeof *search->candidates);
        }
        bool has_rid = header_find_rid(options, fields, tick) != NO_FIELD;
        struct header_candidate *candidate = &search->candidates[search->count++];
        *candidate = (struct header_candidate){search->at, width, (size_t)tick,
                                               score | (has_rid ? SCORE_RID : 0), false};
        candidate->place.offset = offset;
        candidate->place.name_separator = candidate->place.separator = separator;
    }
}

static bool is_row_with(struct header_search *search, struct header_candidate *header,
                        char separator) {
    size_t width = split(search, search->at.offset, separator);
    if (width <= header->tick_field || width > header->width ||
        search->line.fields.count < header->width) {
        return false;
    }
    const struct field tick = search->line.fields.at[header->tick_field];
    if (spelling_is_number(tick)) {
        return true;
    }
    const bool dated = time_is_date_like(tick);
    const bool again = dated && header->dated;
    header->dated |= dated;
    return again;
}

/* Names in a comment or in --columns need not be separated as the rows are. */
static bool is_row_of(struct header_search *search, struct header_candidate *header) {
    if (header->place.separator && is_row_with(search, header, header->place.separator)) {
        return true;
    }
    for (const char *other = search->separators; *other && !(header->score & SCORE_BARE); other++) {
        if (is_row_with(search, header, *other)) {
            header->place.separator = *other;
            return true;
        }
    }
    return false;
}

/* The best candidate. With `proven`, only those that the current line proves are considered. */
static const struct header_candidate *choose(struct header_search *search, bool proven) {
    const struct header_candidate *best = NULL;
    for (size_t i = 0; i < search->count; i++) {
        struct header_candidate *candidate = &search->candidates[i];
        if ((!best || candidate->score >= best->score) &&
            (!proven || is_row_of(search, candidate))) {
            best = candidate;
        }
    }
    return best;
}

/* Takes the current line for the start, with the first separator that divides it. */
static struct table_start guess(struct header_search *search) {
    const char *separator = search->separators;
    while (*separator && split(search, search->at.offset, *separator) < 2) {
        separator++;
    }
    struct table_start place = search->at;
    if (*separator) {
        place.separator = place.name_separator = *separator;
    }
    return place;
}

static void restrict_separator(struct header_search *search, char separator) {
    search->separators[0] = search->at.separator = search->at.name_separator = separator;
    search->separators[1] = '\0';
}

/* With --columns, the rows start at the first line that fits those names or starts with a digit.
 * `first` is the current line's first character. True once the separator is known too. */
static bool seek_rows(struct header_search *search, const struct field_list *names, char first) {
    ptrdiff_t tick = header_find_tick(search->feed->options, names);
    struct header_candidate given = {
        .width = names->count, .tick_field = (size_t)tick, .dated = true};
    bool fits = tick != NO_FIELD && is_row_of(search, &given);
    if (!search->placed && (fits || is_digit(first))) {
        *search->best = guess(search);
        search->placed = true;
    }
    if (fits) {
        search->best->separator = given.place.separator;
    }
    return fits || tick == NO_FIELD;
}

/* Takes a line that is neither blank nor a comment. True once the header is known. */
static bool seek_header(struct header_search *search) {
    const struct header_candidate *header = choose(search, true);
    if (!header) {
        add_candidates(search, search->at.offset, SCORE_BARE);
        /* A first line that names a tick and a rid needs no proof, unless it may be a sentence. */
        header = search->at.lines == 0 ? choose(search, false) : NULL;
        if (header && (!(header->score & SCORE_RID) || strchr(" \t", header->place.separator))) {
            header = NULL;
        }
    }
    if (header || !search->placed) {
        *search->best = header ? header->place : guess(search);
    }
    search->placed = true;
    return header != NULL;
}

/* With --tick-by-line no name marks the header. It is the first line, unless that has values: then
 * it is the comment above, if that is as wide. With --columns the rows start at the first values.
 */
static bool seek_by_line(struct header_search *search, bool named) {
    const struct table_start here = guess(search);
    const size_t width = split(search, here.offset, here.separator);
    bool has_values = preamble_has_values(&search->line.fields);
    for (size_t i = 0; named && search->placed && i < width; i++) {
        has_values |= spelling_is_null_word(search->line.fields.at[i]);
    }
    if (has_values || !search->placed) {
        *search->best = here;
    }
    search->placed = true;
    if (named || !has_values || search->comment.offset == 0) {
        return has_values || !named;
    }
    search->end = search->comment_end;
    for (const char *separator = search->separators; *separator; separator++) {
        if (split(search, search->comment.offset, *separator) == width &&
            (width > 1 || !separator[1]) && !preamble_has_values(&search->line.fields)) {
            *search->best = search->comment;
            search->best->name_separator = *separator;
            search->best->separator = here.separator;
            break;
        }
    }
    return true;
}

bool preamble_has_values(const struct field_list *fields) {
    for (const struct field *field = fields->at; field < fields->at + fields->count; field++) {
        if (spelling_is_number(*field) || time_is_date_like(*field) ||
            field_is_among(*field, (const char *[]){"nan", "-nan", "true", "false", NULL})) {
            return true;
        }
    }
    return false;
}

/* True once the search is over. */
static bool take_line(struct header_search *search, const struct field_list *given) {
    size_t first = skip_any(search, search->at.offset, " \t\r");
    const char *text = text_at(search, first);
    bool found = false;
    if (search->at.lines == 0 && strncmp(text, "sep=", 4) == 0 && strchr("\t;,|", text[4])) {
        restrict_separator(search, text[4]); /* a spreadsheet's hint */
    } else if (tokenizer_is_comment(text, comment_mark(search->feed->options))) {
        search->comment = search->at;
        search->comment.offset = skip_comment_mark(search, first);
        search->comment_end = search->end;
        if (given->count == 0) {
            add_candidates(search, search->comment.offset, 0);
        }
    } else if (first < search->end) {
        found = search->feed->options->tick_by_line ? seek_by_line(search, given->count > 0)
                : given->count > 0                  ? seek_rows(search, given, *text)
                                                    : seek_header(search);
        search->at.title_lines++;
    }
    search->at.offset = search->end + 1;
    search->at.lines++;
    return found;
}

bool preamble_measure(struct feed *feed, const struct field_list *given,
                      struct table_start *start) {
    struct header_search search = {.feed = feed,
                                   .separators = "\t;,| ",
                                   .at = {.separator = ',', .name_separator = ','},
                                   .best = start};
    const char *separator = feed->options->separator;
    if (separator) {
        restrict_separator(&search, *(option_is(separator, "tab")     ? "\t"
                                      : option_is(separator, "space") ? " "
                                                                      : separator));
    }
    *start = search.at;
    bool found = false;
    struct field line;
    enum read_result result = lines_detect_returns(&feed->lines, MAX_BYTES) ? READ_OK : READ_FAILED;
    while (result == READ_OK && !found && search.at.lines < MAX_LINES &&
           (result = lines_peek(&feed->lines, search.at.offset, MAX_BYTES, &line)) == READ_OK) {
        search.end = search.at.offset + line.size;
        found = take_line(&search, given);
    }
    const struct header_candidate *unproven = found ? NULL : choose(&search, false);
    if (unproven && (unproven->score || !search.placed)) {
        *start = unproven->place;
    }
    tokenizer_free(&search.line);
    return result != READ_FAILED;
}
