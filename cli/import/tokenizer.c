/* Separators, quotes and line feeds are found sixty-four bytes at a time. A field that opens with a
 * quote is walked by itself, and the search resumes after it. The line feed that the source keeps
 * after its window ends every search; a record that reaches it is split again once bytes are in
 * that could end it. */
#include "tokenizer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CHUNK_BYTES = 64, MAX_RECORD_BYTES = 64 << 20 };

_Static_assert((int)CHUNK_BYTES <= SOURCE_PADDING, "a search may start at the end of the window");

enum split { SPLIT_DONE, SPLIT_NEEDS_BYTES, SPLIT_NEEDS_QUOTE, SPLIT_FAILED };

bool field_is(struct field field, const char *text) {
    return field.size == strlen(text) && memcmp(field.data, text, field.size) == 0;
}

bool field_is_any_case(struct field field, const char *text) {
    return field.size == strlen(text) && strncasecmp(field.data, text, field.size) == 0;
}

bool field_is_among(struct field field, const char *const *names) {
    while (*names && !field_is_any_case(field, *names)) {
        names++;
    }
    return *names != NULL;
}

struct field field_of(const char *text) {
    return (struct field){text, (uint32_t)strlen(text), false};
}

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
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        bits |= (uint64_t)(chunk[i] == a || chunk[i] == b) << i;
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
    for (struct field *field = tokenizer->fields; count-- > 0; field++) {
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

static bool unescape(struct tokenizer *tokenizer, struct field *field) {
    /* Room for the whole window, so that the record's earlier fields never move. */
    struct bytes *copies = &tokenizer->unescaped;
    size_t window = tokenizer->source->end - tokenizer->source->start;
    if (!array_reserve(&copies->data, &copies->capacity, window, 1)) {
        return false;
    }
    char *copy = copies->data + copies->size;
    uint32_t size = 0;
    for (uint32_t i = 0; i < field->size; i += field->data[i] == '"' ? 2 : 1) {
        copy[size++] = field->data[i];
    }
    copies->size += size;
    *field = (struct field){copy, size, true};
    return true;
}

/* Reads the field whose opening quote is at *at, and moves *at to the stop after it. */
__attribute__((noinline)) static enum split
split_quoted(struct tokenizer *tokenizer, const char **at, struct field *field, uint64_t *lines) {
    const struct source *source = tokenizer->source;
    const char *end = source->data + source->end;
    const char *first = *at + 1;
    const char *p = first;
    bool escaped = false;
    for (; p < end && (*p != '"' || p[1] == '"'); p++) {
        *lines += *p == '\n';
        escaped |= *p == '"';
        p += *p == '"';
    }
    if (p == end && source->ended) {
        return fail(tokenizer, "a quote opens here and never closes");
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
    if (escaped && !unescape(tokenizer, field)) {
        return fail(tokenizer, strerror(ENOMEM));
    }
    *at = p;
    return SPLIT_DONE;
}

/* Takes the record whose line feed is at `stop`, unless that is only the end of the window. */
static inline enum split end_record(struct tokenizer *tokenizer, const char *stop, size_t count,
                                    uint64_t lines, bool padded) {
    struct source *source = tokenizer->source;
    size_t offset = (size_t)(stop - source->data);
    if (offset == source->end && !source->ended) {
        return SPLIT_NEEDS_BYTES;
    }
    source->start = offset < source->end ? offset + 1 : offset;
    if (padded) {
        trim_fields(tokenizer, count);
    }
    tokenizer->count = count;
    tokenizer->lines_read += lines;
    return SPLIT_DONE;
}

/* `blanks` is a constant in each call, so that neither kind of text pays for the other. */
__attribute__((always_inline)) static inline enum split split_record(struct tokenizer *tokenizer,
                                                                     bool blanks) {
    const char separator = tokenizer->separator;
    const char *first = tokenizer->source->data + tokenizer->source->start;
    uint64_t lines = 1;
    uint64_t padding = 0;
    const char tab = separator == '\t' ? ' ' : '\t';
    size_t count = 0;
    tokenizer->unescaped.size = 0;
    for (const char *chunk = first;;) {
        if (!array_reserve(&tokenizer->fields, &tokenizer->capacity, count + CHUNK_BYTES,
                           sizeof *tokenizer->fields)) {
            return fail(tokenizer, strerror(ENOMEM));
        }
        struct field *fields = tokenizer->fields;
        uint64_t stops = find_either(chunk, '\n', '"');
        padding |= blanks ? 0 : find_either(chunk, ' ', tab) & (stops ^ (stops - 1));
        uint64_t separators = find_either(chunk, separator, blanks ? '\t' : separator);
        /* The fields that end before the first stop. */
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
            return end_record(tokenizer, stop, count + (!blanks || size > 0), lines, padding != 0);
        }
        chunk = stop + 1;
        const char *after = first;
        while (is_padding(tokenizer, *after)) {
            after++;
        }
        if (stop != after) { /* a quote inside a field is just a character */
            continue;
        }
        enum split result = split_quoted(tokenizer, &after, &fields[count++], &lines);
        if (result != SPLIT_DONE) {
            return result;
        }
        if (*after == '\n') {
            return end_record(tokenizer, after, count, lines, padding != 0);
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

static enum split skip_line(struct tokenizer *tokenizer) {
    const struct source *source = tokenizer->source;
    const char *stop = memchr(source->data + source->start, '\n', source->end - source->start + 1);
    return end_record(tokenizer, stop, 0, 1, false);
}

static void replace_returns(struct source *source) {
    for (size_t i = source->start; i < source->end; i++) {
        if (source->data[i] == '\r') {
            source->data[i] = '\n';
        }
    }
}

void tokenizer_detect_returns(struct tokenizer *tokenizer) {
    struct source *source = tokenizer->source;
    const char *first = source->data + source->start;
    size_t size = source->end - source->start;
    if (size > 0 && !memchr(first, '\n', size) && memchr(first, '\r', size - 1)) {
        tokenizer->returns = true;
        replace_returns(source);
    }
}

bool tokenizer_fill(struct tokenizer *tokenizer) {
    bool ok = source_fill(tokenizer->source);
    if (tokenizer->returns) {
        replace_returns(tokenizer->source);
    }
    return ok;
}

static bool is_blank(const struct tokenizer *tokenizer) {
    return tokenizer->count == 0 || (tokenizer->count == 1 && tokenizer->fields[0].size == 0);
}

/* Looks at each new byte once, since a pipe brings a long record in very many pieces. */
static enum split read_more(struct tokenizer *tokenizer, bool in_quotes) {
    struct source *source = tokenizer->source;
    for (;;) {
        size_t seen = source->end - source->start;
        if (seen > MAX_RECORD_BYTES) {
            return fail(tokenizer,
                        "this record is longer than 64 MiB; is a closing quote missing?");
        }
        if (!tokenizer_fill(tokenizer)) {
            return fail(tokenizer, errno == EINTR ? "interrupted" : strerror(errno));
        }
        const char *p = source->data + source->start + seen;
        const char *end = source->data + source->end;
        for (; in_quotes && p < end; p++) {
            if (*p == '"' && p[1] == '"') {
                p++;
            } else if (*p == '"') {
                in_quotes = false;
            }
        }
        if (source->ended || memchr(p, '\n', (size_t)(end - p))) {
            return SPLIT_NEEDS_BYTES;
        }
    }
}

enum read_result tokenizer_next(struct tokenizer *tokenizer) {
    const struct source *source = tokenizer->source;
    while (source->start < source->end || !source->ended) {
        tokenizer->line = tokenizer->lines_read + 1;
        enum split result;
        if (tokenizer_is_comment(source->data + source->start, tokenizer->comment)) {
            result = skip_line(tokenizer);
        } else if (tokenizer->separator == ' ') {
            result = split_record(tokenizer, true);
        } else {
            result = split_record(tokenizer, false);
        }
        if (result == SPLIT_DONE && !is_blank(tokenizer)) {
            return READ_OK;
        }
        if (result == SPLIT_NEEDS_BYTES || result == SPLIT_NEEDS_QUOTE) {
            result = read_more(tokenizer, result == SPLIT_NEEDS_QUOTE);
        }
        if (result == SPLIT_FAILED) {
            return READ_FAILED;
        }
    }
    return READ_END;
}

void tokenizer_free(struct tokenizer *tokenizer) {
    free(tokenizer->fields);
    free(tokenizer->unescaped.data);
}
