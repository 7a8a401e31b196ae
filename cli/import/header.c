/* Every line that names a tick column, under any separator, is a candidate for the header. The
 * first line that is a row of some candidate, with its width and a number for its tick, decides
 * among them. So a title that speaks of time is not taken for the header, and a comment can be. */
#include "header.h"

#include "spelling.h"

#include <errno.h>

enum { MAX_LINES = 1000, MAX_BYTES = 4 << 20, MAX_CANDIDATES = 64 };
enum { SCORE_BARE = 1 /* not in a comment */, SCORE_RID = 2 };

struct candidate {
    struct header_place place;
    size_t width;
    size_t tick_field;
    unsigned score;
};

struct search {
    struct input *input;
    char separators[8]; /* in order of preference */
    struct source window;
    struct tokenizer line;
    struct header_place at; /* of the current line */
    size_t end;             /* the offset of its line feed */
    struct candidate candidates[MAX_CANDIDATES];
    size_t count;
};

static const char *text_at(const struct search *search, size_t offset) {
    return search->input->source.data + search->input->source.start + offset;
}

/* Finds the end of the current line, and waits for no byte beyond it. */
static enum read_result buffer_line(struct search *search) {
    struct input *input = search->input;
    struct source *source = &input->source;
    for (;;) {
        size_t size = source->end - source->start;
        if (search->at.offset > size || (search->at.offset == size && source->ended)) {
            return READ_END;
        }
        tokenizer_detect_returns(&input->tokenizer);
        const char *first = text_at(search, search->at.offset);
        const char *feed = memchr(first, '\n', size - search->at.offset + 1);
        search->end = search->at.offset + (size_t)(feed - first);
        if (search->end < size || source->ended) {
            return READ_OK;
        }
        if (size > MAX_BYTES) {
            return READ_END;
        }
        if (!tokenizer_fill(&input->tokenizer)) {
            input_fail(input, "%s", errno == EINTR ? "interrupted" : strerror(errno));
            return READ_FAILED;
        }
    }
}

/* Splits the current line from `offset`. Returns its width, without empty fields at the end. */
static size_t split(struct search *search, size_t offset, char separator) {
    const struct source *source = &search->input->source;
    search->window = (struct source){
        .data = source->data + source->start, .start = offset, .end = search->end, .ended = true};
    search->line.source = &search->window;
    search->line.separator = separator;
    if (tokenizer_next(&search->line) != READ_OK) {
        return 0;
    }
    size_t width = search->line.count;
    while (width > 0 && search->line.fields[width - 1].size == 0) {
        width--;
    }
    return width;
}

static size_t skip_any(const struct search *search, size_t offset, const char *characters) {
    return offset + strspn(text_at(search, offset), characters);
}

/* Passes the marks of a comment, and a label such as "Columns:". */
static size_t skip_comment_mark(const struct search *search, size_t offset) {
    const char marks[] = {' ', '\t', *text_at(search, offset), '\0'};
    offset = skip_any(search, offset, marks);
    size_t label = strcspn(text_at(search, offset), " \t,;:\n");
    const char *after = text_at(search, offset + label);
    return after[0] == ':' && (after[1] == ' ' || after[1] == '\t')
               ? skip_any(search, offset + label + 1, " \t")
               : offset;
}

static void add_candidates(struct search *search, size_t offset, unsigned score) {
    /* Backwards, because the later of two equal candidates wins. */
    for (size_t i = strlen(search->separators); i-- > 0;) {
        char separator = search->separators[i];
        size_t width = split(search, offset, separator);
        ptrdiff_t tick = width < 2 ? NO_FIELD : dialect_find_tick(search->input, &search->line);
        if (tick == NO_FIELD || spelling_is_number(search->line.fields[0])) {
            continue;
        }
        if (search->count == MAX_CANDIDATES) {
            memmove(search->candidates, search->candidates + 1,
                    --search->count * sizeof *search->candidates);
        }
        bool has_rid = dialect_find_rid(search->input, &search->line, tick) != NO_FIELD;
        struct candidate *candidate = &search->candidates[search->count++];
        *candidate =
            (struct candidate){search->at, width, (size_t)tick, score | (has_rid ? SCORE_RID : 0)};
        candidate->place.offset = offset;
        candidate->place.name_separator = candidate->place.separator = separator;
    }
}

static bool is_row_with(struct search *search, const struct candidate *header, char separator) {
    size_t width = split(search, search->at.offset, separator);
    return width > header->tick_field && width <= header->width &&
           search->line.count >= header->width &&
           spelling_is_number(search->line.fields[header->tick_field]);
}

/* Names in a comment or in --columns need not be separated as the rows are. */
static bool is_row_of(struct search *search, struct candidate *header) {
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

/* The best candidate; with `proven`, of those that the current line is a row of. */
static const struct candidate *choose(struct search *search, bool proven) {
    const struct candidate *best = NULL;
    for (size_t i = 0; i < search->count; i++) {
        struct candidate *candidate = &search->candidates[i];
        if ((!best || candidate->score >= best->score) &&
            (!proven || is_row_of(search, candidate))) {
            best = candidate;
        }
    }
    return best;
}

/* The current line, under the first separator that divides it. */
static struct header_place guess(struct search *search) {
    const char *separator = search->separators;
    while (*separator && split(search, search->at.offset, *separator) < 2) {
        separator++;
    }
    struct header_place place = search->at;
    if (*separator) {
        place.separator = place.name_separator = *separator;
    }
    return place;
}

static void restrict_separator(struct search *search, char separator) {
    search->separators[0] = search->at.separator = search->at.name_separator = separator;
    search->separators[1] = '\0';
}

/* With --columns the rows start at the first line that fits them or starts with a digit; only
 * lines of words are passed over. True once the separator is known too. */
static bool seek_rows(struct search *search, size_t first, struct header_place *place,
                      bool *placed) {
    const struct tokenizer *names = &search->input->tokenizer;
    ptrdiff_t tick = dialect_find_tick(search->input, names);
    struct candidate given = {.width = names->count, .tick_field = (size_t)tick};
    bool fits = tick != NO_FIELD && is_row_of(search, &given);
    if (!*placed && (fits || is_digit(*text_at(search, first)))) {
        *place = guess(search);
        *placed = true;
    }
    if (fits) {
        place->separator = given.place.separator;
    }
    return fits || tick == NO_FIELD;
}

/* Takes a line that is neither blank nor a comment. True once the header is known. */
static bool seek_header(struct search *search, struct header_place *place, bool *placed) {
    const struct candidate *header = choose(search, true);
    if (!header) {
        add_candidates(search, search->at.offset, SCORE_BARE);
        /* A first line that names a tick and a rid needs no proof, unless it may be a sentence. */
        header = search->at.lines == 0 ? choose(search, false) : NULL;
        if (header && (!(header->score & SCORE_RID) || strchr(" \t", header->place.separator))) {
            header = NULL;
        }
    }
    if (header || !*placed) {
        *place = header ? header->place : guess(search);
    }
    *placed = true;
    return header != NULL;
}

bool header_locate(struct input *input, struct header_place *place) {
    struct search search = {
        .input = input, .separators = "\t;,| ", .at = {.separator = ',', .name_separator = ','}};
    const char *given = input->options->separator;
    if (given) {
        restrict_separator(&search, *(strcmp(given, "tab") == 0     ? "\t"
                                      : strcmp(given, "space") == 0 ? " "
                                                                    : given));
    }
    const char mark = header_comment_mark(input);
    const bool named = input->options->columns.count > 0;
    *place = search.at;
    bool placed = false;
    bool found = false;
    enum read_result result = READ_OK;
    while (!found && search.at.lines < MAX_LINES && (result = buffer_line(&search)) == READ_OK) {
        size_t first = skip_any(&search, search.at.offset, " \t\r");
        const char *text = text_at(&search, first);
        if (search.at.lines == 0 && strncmp(text, "sep=", 4) == 0 && strchr("\t;,|", text[4])) {
            restrict_separator(&search, text[4]); /* a spreadsheet's hint */
        } else if (tokenizer_is_comment(text, mark)) {
            if (!named) {
                add_candidates(&search, skip_comment_mark(&search, first), 0);
            }
        } else if (first < search.end) {
            found = named ? seek_rows(&search, first, place, &placed)
                          : seek_header(&search, place, &placed);
            search.at.title_lines++;
        }
        search.at.offset = search.end + 1;
        search.at.lines++;
    }
    const struct candidate *unproven = found ? NULL : choose(&search, false);
    if (unproven && (unproven->score || !placed)) {
        *place = unproven->place;
    }
    tokenizer_free(&search.line);
    return result != READ_FAILED;
}
