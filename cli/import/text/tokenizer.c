/* Separators, quotes and line feeds are found sixty-four bytes at a time. A field that opens with a
 * quote is walked byte by byte, and the search resumes after it. The source keeps a line feed after
 * its last byte, so every search ends. A line that reaches that far is split again from its start,
 * once bytes have come that could end it. */
#include "tokenizer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CHUNK_BYTES = 64 };

_Static_assert((int)CHUNK_BYTES <= SOURCE_PADDING, "a search may start at the end of the buffer");

enum split { SPLIT_DONE, SPLIT_NEEDS_BYTES, SPLIT_NEEDS_QUOTE, SPLIT_FAILED };

/* Bit i is set if chunk[i] is `a` or `b`. */
static inline uint64_t find_either(const char *chunk, char a, char b) {
    uint64_t bits = 0;
#ifdef __SSE2__
    for (unsigned i = 0; i < CHUNK_BYTES; i += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(chunk + i));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
        bits |= (uint64_t)_mm_movemask_epi8(found) << i;
    }
#else
    for (unsigned i = 0; i < CHUNK_BYTES; i++) {
        bits |= (uint64_t)(chunk[i] == a || chunk[i] == b) << i;
    }
#endif
    return bits;
}

static enum split fail(struct tokenizer *tokenizer, const char *problem) {
    tokenizer->problem = problem;
    return SPLIT_FAILED;
}

static inline bool is_padding(const struct tokenizer *tokenizer, char c) {
    return (c == ' ' || c == '\t') && c != tokenizer->separator;
}

__attribute__((noinline)) static void trim_fields(struct tokenizer *tokenizer, size_t count) {
    for (struct field *field = tokenizer->fields.at; count-- > 0; field++) {
        if (field->quoted) {
            continue;
        }
        for (; field->size > 0 && is_padding(tokenizer, field->data[0]); field->size--) {
            field->data++;
        }
        while (field->size > 0 && is_padding(tokenizer, field->data[field->size - 1])) {
            field->size--;
        }
    }
}

static void unescape(struct tokenizer *tokenizer, const struct source *source,
                     struct field *field) {
    /* There is room for all unread bytes, so that the line's earlier fields never move. */
    struct bytes *copies = &tokenizer->unescaped;
    RESERVE(copies->data, copies->capacity, source->end - source->start);
    char *copy = copies->data + copies->size;
    uint32_t size = 0;
    for (uint32_t i = 0; i < field->size; i += field->data[i] == '"' ? 2 : 1) {
        copy[size++] = field->data[i];
    }
    copies->size += size;
    *field = (struct field){copy, size, true};
}

static const char open_quote[] = "a quote opens here and never closes";

/* Reads the field whose opening quote is at *at. Moves *at to the separator or line feed next. */
__attribute__((noinline)) static enum split split_quoted(struct tokenizer *tokenizer,
                                                         const struct source *source,
                                                         const char **at, struct field *field) {
    const char *end = source->data + source->end;
    const char *first = *at + 1;
    const char *p = first;
    bool escaped = false;
    for (; p < end && (*p != '"' || p[1] == '"'); p++) {
        tokenizer->line_count += *p == '\n';
        escaped |= *p == '"';
        p += *p == '"';
    }
    if (p == end && source->ended) {
        return fail(tokenizer, open_quote);
    }
    if (p == end) {
        return SPLIT_NEEDS_QUOTE;
    }
    *field = (struct field){first, (uint32_t)(p - first), true};
    const bool blanks = tokenizer->separator == ' ';
    for (p++; !blanks && is_padding(tokenizer, *p);) {
        p++;
    }
    p += p[0] == '\r' && p[1] == '\n';
    if (*p != '\n' && *p != tokenizer->separator && !(blanks && *p == '\t')) {
        return fail(tokenizer, "text follows a closing quote; write a quote inside quotes as \"\"");
    }
    if (escaped) {
        unescape(tokenizer, source, field);
    }
    *at = p;
    return SPLIT_DONE;
}

/* Takes the line whose line feed is at `stop`, unless that only marks the end of the buffer. */
static inline enum split end_line(struct tokenizer *tokenizer, struct source *source,
                                  const char *stop, size_t count, bool padded) {
    size_t offset = (size_t)(stop - source->data);
    if (offset == source->end && !source->ended) {
        return SPLIT_NEEDS_BYTES;
    }
    source->start = offset < source->end ? offset + 1 : offset;
    if (padded) {
        trim_fields(tokenizer, count);
    }
    tokenizer->fields.count = count;
    return SPLIT_DONE;
}

/* `blanks` says that runs of blanks separate the fields. It is a constant in each call, so that the
 * compiler makes one loop for such text and one for the rest. */
__attribute__((always_inline)) static inline enum split
split_line(struct tokenizer *tokenizer, struct source *source, bool blanks) {
    const char separator = tokenizer->separator;
    const char *first = source->data + source->start;
    uint64_t padding = 0;
    const char tab = separator == '\t' ? ' ' : '\t';
    size_t count = 0;
    tokenizer->unescaped.size = 0;
    for (const char *chunk = first;;) {
        if (count > MAX_FIELDS) {
            return fail(tokenizer, TOO_MANY_FIELDS);
        }
        RESERVE(tokenizer->fields.at, tokenizer->fields.capacity, count + CHUNK_BYTES);
        struct field *fields = tokenizer->fields.at;
        uint64_t stops = find_either(chunk, '\n', '"');
        padding |= blanks ? 0 : find_either(chunk, ' ', tab) & (stops ^ (stops - 1));
        uint64_t separators = find_either(chunk, separator, blanks ? '\t' : separator);
        /* The fields that end before the first quote or line feed. */
        for (separators &= stops ^ (stops - 1); separators; separators &= separators - 1) {
            const char *end = chunk + (unsigned)__builtin_ctzll(separators);
            fields[count] = (struct field){first, (uint32_t)(end - first), false};
            count += !blanks || end > first;
            first = end + 1;
        }
        if (stops == 0) {
            chunk += CHUNK_BYTES;
            continue;
        }
        const char *stop = chunk + (unsigned)__builtin_ctzll(stops);
        if (*stop == '\n') {
            uint32_t size = (uint32_t)(stop - first) - (stop > first && stop[-1] == '\r');
            fields[count] = (struct field){first, size, false};
            return end_line(tokenizer, source, stop, count + (!blanks || size > 0), padding != 0);
        }
        chunk = stop + 1;
        const char *after = first;
        while (is_padding(tokenizer, *after)) {
            after++;
        }
        if (stop != after) { /* a quote inside a field is just a character */
            continue;
        }
        enum split result = split_quoted(tokenizer, source, &after, &fields[count++]);
        if (result != SPLIT_DONE) {
            return result;
        }
        if (*after == '\n') {
            return end_line(tokenizer, source, after, count, padding != 0);
        }
        first = chunk = after + 1;
    }
}

bool tokenizer_is_comment(const char *text, char mark) {
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!",  NULL};
    if (!mark || *text != mark) {
        return false;
    }
    struct field word = {text, (uint32_t)strcspn(text, " \t,;|\r\n"), false};
    return !field_is_among(word, errors);
}

static enum split split(struct tokenizer *tokenizer, struct source *source) {
    const char *first = source->data + source->start;
    tokenizer->line_count = 1;
    if (*first == tokenizer->comment && tokenizer_is_comment(first, tokenizer->comment)) {
        const char *stop = memchr(first, '\n', source->end - source->start + 1);
        tokenizer->fields.count = 0;
        field_list_add(&tokenizer->fields, (struct field){first, (uint32_t)(stop - first), false});
        return end_line(tokenizer, source, stop, tokenizer->shows_comments, false);
    }
    return tokenizer->separator == ' ' ? split_line(tokenizer, source, true)
                                       : split_line(tokenizer, source, false);
}

/* Looks at each new byte once, since a pipe brings a long line in very many pieces. */
static bool read_more(struct line_reader *lines, bool in_quotes) {
    struct source *source = &lines->source;
    for (size_t seen = source->end - source->start;;) {
        if (source->end - source->start > MAX_LINE_BYTES) {
            return lines_give_up(lines,
                                 "this record is longer than 64 MiB; is a closing quote missing?");
        }
        if (!lines_fill(lines)) {
            return false;
        }
        const char *p = source->data + source->start + seen;
        const char *end = source->data + source->end;
        /* A quote that ends the piece may be half of a doubled one, so it is looked at again. */
        for (; in_quotes && p < end && !(*p == '"' && p + 1 == end); p++) {
            if (*p == '"' && p[1] == '"') {
                p++;
            } else if (*p == '"') {
                in_quotes = false;
            }
        }
        if (source->ended || memchr(p, '\n', (size_t)(end - p))) {
            return true;
        }
        seen = (size_t)((in_quotes ? p : end) - (source->data + source->start));
    }
}

enum read_result tokenizer_next(struct tokenizer *tokenizer, struct line_reader *lines) {
    struct source *source = &lines->source;
    const struct field_list *fields = &tokenizer->fields;
    const uint64_t previous = lines->line;
    while (source->start < source->end || !source->ended) {
        lines->line = lines->lines_read + 1;
        enum split result = split(tokenizer, source);
        if (result == SPLIT_DONE) {
            lines->lines_read += tokenizer->line_count;
            if (fields->count > 1 || (fields->count == 1 && fields->at[0].size > 0)) {
                return READ_OK;
            }
        } else if (result == SPLIT_FAILED) {
            lines->stops_short =
                tokenizer->problem == open_quote && source->data[source->end - 1] != '\n';
            lines_give_up(lines, tokenizer->problem);
            return READ_FAILED;
        } else if (!read_more(lines, result == SPLIT_NEEDS_QUOTE)) {
            return READ_FAILED;
        }
    }
    lines->line = previous;
    return READ_END;
}

void tokenizer_split(struct tokenizer *tokenizer, const char *first, const char *end) {
    struct line_reader line = {{(char *)first, .end = (size_t)(end - first), .ended = true},
                               .voice = VOICE_NONE};
    if (tokenizer_next(tokenizer, &line) != READ_OK) {
        tokenizer->fields.count = 0;
    }
}

void tokenizer_free(struct tokenizer *tokenizer) {
    free(tokenizer->fields.at);
    free(tokenizer->unescaped.data);
}
