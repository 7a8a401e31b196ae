/* Separators and line feeds are found sixteen bytes at a time. A field that opens with a quote is
 * walked by itself, and the search resumes after it. The line feed that the source keeps after its
 * window ends every search; a record that reaches it is split again once more bytes are in. */
#include "tokenizer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CHUNK_BYTES = 16, MAX_RECORD_BYTES = 64 << 20 };

enum split { SPLIT_DONE, SPLIT_NEEDS_BYTES, SPLIT_FAILED };

bool field_is(struct field field, const char *text) {
    return field.size == strlen(text) && memcmp(field.data, text, field.size) == 0;
}

bool field_is_any_case(struct field field, const char *text) {
    return field.size == strlen(text) && strncasecmp(field.data, text, field.size) == 0;
}

struct field field_of(const char *text) {
    return (struct field){text, (uint32_t)strlen(text), false};
}

/* Bit i is set if chunk[i] is a line feed, `a` or `b`. */
static inline unsigned find_stops(const char *chunk, char a, char b) {
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const __m128i *)chunk);
    __m128i stops = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
    stops = _mm_or_si128(stops, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
    return (unsigned)_mm_movemask_epi8(stops);
#else
    unsigned stops = 0;
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        stops |= (unsigned)(chunk[i] == a || chunk[i] == b || chunk[i] == '\n') << i;
    return stops;
#endif
}

static enum split fail(struct tokenizer *tokenizer, const char *problem) {
    tokenizer->problem = problem;
    return SPLIT_FAILED;
}

static bool unescape(struct tokenizer *tokenizer, struct field *field) {
    /* Room for the whole window, so that the record's earlier fields never move. */
    struct bytes *copies = &tokenizer->unescaped;
    size_t window = tokenizer->source->end - tokenizer->source->start;
    if (!array_reserve(&copies->data, &copies->capacity, window, 1))
        return false;
    char *copy = copies->data + copies->size;
    uint32_t size = 0;
    for (uint32_t i = 0; i < field->size; i += field->data[i] == '"' ? 2 : 1)
        copy[size++] = field->data[i];
    copies->size += size;
    *field = (struct field){copy, size, true};
    return true;
}

/* Reads the field whose opening quote is at *at, and moves *at to the stop after it. */
static enum split split_quoted(struct tokenizer *tokenizer, const char **at, struct field *field,
                               uint64_t *lines) {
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
    if (p == end && source->ended)
        return fail(tokenizer, "a quote opens here and never closes");
    if (p == end)
        return SPLIT_NEEDS_BYTES;
    *field = (struct field){first, (uint32_t)(p - first), true};
    p += p[1] == '\r' && p[2] == '\n' ? 2 : 1;
    if (*p != '\n' && *p != tokenizer->separator)
        return fail(tokenizer, "text follows a closing quote; write a quote inside quotes as \"\"");
    if (escaped && !unescape(tokenizer, field))
        return fail(tokenizer, strerror(ENOMEM));
    *at = p;
    return SPLIT_DONE;
}

static enum split split_record(struct tokenizer *tokenizer) {
    struct source *source = tokenizer->source;
    const char separator = tokenizer->separator;
    const bool blanks = separator == ' ';
    const char other_separator = blanks ? '\t' : separator;
    const char *first = source->data + source->start;
    const char *chunk = first;
    const char *stop;
    unsigned stops = find_stops(chunk, separator, other_separator);
    uint64_t lines = 1;
    size_t count = 0;
    tokenizer->unescaped.size = 0;
    do {
        if (!array_reserve(&tokenizer->fields, &tokenizer->capacity, count + 1,
                           sizeof *tokenizer->fields))
            return fail(tokenizer, strerror(ENOMEM));
        struct field *field = &tokenizer->fields[count];
        if (*first == '"' && !blanks) {
            const char *after = first;
            enum split result = split_quoted(tokenizer, &after, field, &lines);
            if (result != SPLIT_DONE)
                return result;
            stop = after;
            chunk = stop + 1;
            stops = find_stops(chunk, separator, other_separator);
        } else {
            while (stops == 0) {
                chunk += CHUNK_BYTES;
                stops = find_stops(chunk, separator, other_separator);
            }
            stop = chunk + __builtin_ctz(stops);
            stops &= stops - 1;
            *field = (struct field){first, (uint32_t)(stop - first), false};
            if (*stop == '\n' && stop > first && stop[-1] == '\r')
                field->size--;
        }
        count += !blanks || field->size > 0;
        first = stop + 1;
    } while (*stop != '\n');

    size_t offset = (size_t)(stop - source->data);
    if (offset == source->end && !source->ended)
        return SPLIT_NEEDS_BYTES;
    source->start = offset < source->end ? offset + 1 : offset;
    tokenizer->count = count;
    tokenizer->lines_read += lines;
    return SPLIT_DONE;
}

static bool is_blank(const struct tokenizer *tokenizer) {
    return tokenizer->count == 0 || (tokenizer->count == 1 && tokenizer->fields[0].size == 0);
}

static enum split read_more(struct tokenizer *tokenizer) {
    struct source *source = tokenizer->source;
    if (source->end - source->start > MAX_RECORD_BYTES)
        return fail(tokenizer, "this record is longer than 64 MiB; is a closing quote missing?");
    if (!source_fill(source))
        return fail(tokenizer, errno == EINTR ? "interrupted" : strerror(errno));
    return SPLIT_NEEDS_BYTES;
}

enum read_result tokenizer_next(struct tokenizer *tokenizer) {
    const struct source *source = tokenizer->source;
    while (source->start < source->end || !source->ended) {
        tokenizer->line = tokenizer->lines_read + 1;
        enum split result = split_record(tokenizer);
        if (result == SPLIT_DONE && !is_blank(tokenizer))
            return READ_OK;
        if (result == SPLIT_NEEDS_BYTES)
            result = read_more(tokenizer);
        if (result == SPLIT_FAILED)
            return READ_FAILED;
    }
    return READ_END;
}

void tokenizer_free(struct tokenizer *tokenizer) {
    free(tokenizer->fields);
    free(tokenizer->unescaped.data);
}
