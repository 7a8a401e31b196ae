/* Every line that names a tick column, under any separator, is a candidate for the header. A later
 * line proves a candidate if it has the candidate's width and a number in its tick column. The
 * first line that proves any candidate decides. So a title that speaks of time is not taken for the
 * header, while a comment can be. A date in the tick column proves it only on a second line, since
 * a preamble often has one date. The rows say what the separator is, whatever the names hold. */
#include "preamble.h"

#include "header.h"
#include "tokenizer.h"

enum { MAX_LINES = 1000, MAX_BYTES = 4 << 20, MAX_CANDIDATES = 64 };
enum { SCORE_BARE = 1 /* not in a comment */, SCORE_RID = 2 };

struct header_candidate {
    struct table_start place;
    size_t end; /* of its line */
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

    /* For want of a proven header: the lines of words, and the rows below them. */
    struct table_start words; /* the first of the latest such lines that are equally wide */
    size_t words_width;       /* 0 once a row has followed */
    bool after_gap;           /* a blank line has come since the latest row */
    char row_separator;       /* of the first row; 0 before it */
    uint64_t count_so_far;    /* the first field of the latest row */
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

const char *preamble_skip_mark(const char *comment) {
    static const char plumed[] = "! FIELDS ";
    const char blanks[] = {' ', '\t', *comment, '\0'};
    const char *text = comment + strspn(comment, blanks);
    if (strncmp(text, plumed, strlen(plumed)) == 0) {
        return text + strlen(plumed);
    }
    const char *after = text + strcspn(text, " \t,;:\n");
    return after[0] == ':' && (after[1] == ' ' || after[1] == '\t')
               ? after + 1 + strspn(after + 1, " \t")
               : text;
}

static bool is_value(struct field field) {
    return spelling_is_number(field) || time_is_date_like(field) ||
           field_is_among(field, (const char *[]){"nan", "-nan", "true", "false", NULL});
}

/* The separator that finds the most values in the current line, or 0 if none finds any. */
static char separator_of_values(struct header_search *search) {
    char best = '\0';
    size_t most = 0;
    for (const char *separator = search->separators; *separator; separator++) {
        const size_t width = split(search, search->at.offset, *separator);
        size_t values = 0;
        for (size_t i = 0; i < width; i++) {
            values += is_value(search->line.fields.at[i]);
        }
        values = values > 0 ? 2 * values + (width > 1) : 0;
        if (values > most) {
            best = *separator;
            most = values;
        }
    }
    return best;
}

/* The width of an earlier line. */
static size_t width_of(struct header_search *search, size_t offset, size_t end, char separator) {
    const size_t current = search->end;
    search->end = end;
    const size_t width = split(search, offset, separator);
    search->end = current;
    return width;
}

/* Whether the blanks in the current line are only padding or text, since another separator divides
 * it as it does the header, and finds the most values or a value first. */
static bool is_marked_off(struct header_search *search, const struct header_candidate *header) {
    const struct field_list *fields = &search->line.fields;
    const char likeliest = separator_of_values(search);
    for (const char *mark = search->separators; *mark && *mark != ' '; mark++) {
        const size_t width = split(search, search->at.offset, *mark);
        if (width < 2) {
            continue;
        }
        const bool leads = is_value(fields->at[0]);
        const size_t names =
            header->end > 0 ? width_of(search, header->place.offset, header->end, *mark) : 0;
        if ((*mark == likeliest && *mark != '\t' &&
             (width <= names || (!(header->score & SCORE_BARE) && width == header->width))) ||
            (leads && width == names &&
             header_find_tick(search->feed->options, fields) == NO_FIELD)) {
            return true;
        }
    }
    return false;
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
        *candidate = (struct header_candidate){
            search->at, search->end, width, (size_t)tick, score | (has_rid ? SCORE_RID : 0), false};
        candidate->place.offset = offset;
        candidate->place.commented = !(score & SCORE_BARE);
        candidate->place.name_separator = candidate->place.separator = separator;
    }
}

static bool is_row_with(struct header_search *search, struct header_candidate *header,
                        char separator) {
    if (separator == ' ' && is_marked_off(search, header)) {
        return false;
    }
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

/* Takes the latest comment for the header of the row at `best`, if it is as wide. */
static bool take_comment(struct header_search *search, size_t width) {
    for (const char *names = search->separators; *names && search->comment.offset > 0; names++) {
        if (width_of(search, search->comment.offset, search->comment_end, *names) == width &&
            (width > 1 || !names[1]) && !preamble_has_values(&search->line.fields)) {
            const char separator = search->best->separator;
            *search->best = search->comment;
            search->best->name_separator = *names;
            search->best->separator = separator;
            return true;
        }
    }
    return false;
}

/* Takes a line that proves no candidate. If none ever is, the header is the words above the first
 * row, and what the rows show goes into the advice. */
static void watch_rows(struct header_search *search) {
    struct table_start *best = search->best;
    const struct table_start here = guess(search);
    char separator = separator_of_values(search);
    const size_t width = split(search, here.offset, here.separator);
    if (separator && width > 1 && width == search->words_width &&
        here.separator == search->words.separator) {
        separator = here.separator;
    }
    if (!separator || (!search->row_separator && separator == ' ' &&
                       !is_value(search->line.fields.at[0]))) { /* a title may have a number */
        const bool is_alike =
            width == search->words_width && here.separator == search->words.separator;
        search->words = is_alike ? search->words : here;
        search->words_width = width;
        *best = search->placed ? *best : here;
        return;
    }
    if (!search->row_separator) {
        search->row_separator = separator;
        *best = search->words_width > 0 ? search->words : here;
        best->separator = best->name_separator = separator;
        best->lacks_names = search->words_width == 0 &&
                            !take_comment(search, split(search, here.offset, separator));
        best->first_counts = true;
    } else if (search->after_gap && search->words_width > 1 && !best->second_table) {
        best->second_table = search->words.lines + 1;
    }
    const uint64_t previous = search->count_so_far;
    best->first_counts &= split(search, here.offset, search->row_separator) > 0 &&
                          search->line.fields.at[0].size > 0 &&
                          value_parse_rid(search->line.fields.at[0], &search->count_so_far) &&
                          search->count_so_far >= previous;
    search->words_width = 0;
    search->after_gap = false;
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
    if (header) {
        *search->best = header->place;
    } else {
        watch_rows(search);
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
    if (!named && has_values) {
        search->best->lacks_names = !take_comment(search, width);
    }
    return has_values || !named;
}

bool preamble_has_values(const struct field_list *fields) {
    for (const struct field *field = fields->at; field < fields->at + fields->count; field++) {
        if (is_value(*field)) {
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
        search->comment.offset = first + (size_t)(preamble_skip_mark(text) - text);
        search->comment_end = search->end;
        if (given->count == 0) {
            add_candidates(search, search->comment.offset, 0);
        }
    } else if (first < search->end) {
        found = search->feed->options->tick_by_line ? seek_by_line(search, given->count > 0)
                : given->count > 0                  ? seek_rows(search, given, *text)
                                                    : seek_header(search);
        search->at.title_lines++;
    } else {
        search->after_gap = true;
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
    const bool splits_names =
        unproven && unproven->place.separator == ' ' && search.row_separator &&
        search.row_separator != ' ' &&
        width_of(&search, unproven->place.offset, unproven->end, search.row_separator) > 1;
    if (unproven && !splits_names && (unproven->score || !search.placed)) {
        *start = unproven->place;
    }
    tokenizer_free(&search.line);
    return result != READ_FAILED;
}
