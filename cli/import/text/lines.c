#include "lines.h"
#include "cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool lines_fail(const struct line_reader *lines, const char *format, ...) {
    if (lines->is_muted || lines->voice == VOICE_NONE ||
        (lines->voice == VOICE_REFUSALS && !lines->refused)) {
        return false;
    }
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *cut = lines->line >= lines->lines_read && lines_ended_inside(lines)
                          ? " (this last line has no line end, and may be cut short)"
                          : "";
    return lines->line > 0
               ? cli_refuse("%s:%" PRIu64 ": %s%s", lines->name, lines->line, message, cut)
               : cli_refuse("%s: %s", lines->name, message);
}

bool lines_give_up(struct line_reader *lines, const char *problem) {
    lines->stuck = true;
    return lines_fail(lines, "%s", problem);
}

bool lines_open(struct line_reader *lines, int fd) {
    return source_open(&lines->source, fd) || lines_give_up(lines, source_problem(&lines->source));
}

bool lines_rewind(struct line_reader *lines) {
    if (!source_rewind(&lines->source)) {
        return lines_give_up(lines, source_problem(&lines->source));
    }
    lines->line = lines->lines_read = 0;
    lines->stuck = lines->stops_short = false;
    return true;
}

static void replace_returns(struct source *source) {
    for (size_t i = source->start; i < source->end; i++) {
        if (source->data[i] == '\r') {
            source->data[i] = '\n';
        }
    }
}

bool lines_fill(struct line_reader *lines) {
    bool ok = source_fill(&lines->source);
    if (lines->returns) {
        replace_returns(&lines->source);
    }
    lines->stops_short |= !ok && !lines->source.damaged;
    return ok || lines_give_up(lines, source_problem(&lines->source));
}

/* Only the first line end outside quotes counts, so that it does not matter how much is buffered.
 */
bool lines_detect_returns(struct line_reader *lines, size_t limit) {
    bool quoted = false;
    bool after_return = false;
    for (size_t i = 0; i <= limit; i++) {
        while (i == source_unread(&lines->source).size && !lines->source.ended) {
            if (!lines_fill(lines)) {
                return false;
            }
        }
        const char c = source_unread(&lines->source).data[i];
        if (c == '\n') {
            break;
        }
        if (after_return && c != '\r') {
            lines->returns = true;
            replace_returns(&lines->source);
            break;
        }
        quoted ^= c == '"';
        after_return = c == '\r' && !quoted;
    }
    return true;
}

enum read_result lines_peek(struct line_reader *lines, size_t offset, size_t limit,
                            struct field *line) {
    for (size_t searched = offset;;) {
        struct field text = source_unread(&lines->source);
        if (offset > text.size || (offset == text.size && lines->source.ended)) {
            return READ_END;
        }
        const char *feed = memchr(text.data + searched, '\n', text.size - searched + 1);
        *line = (struct field){text.data + offset, (uint32_t)(feed - text.data - offset), false};
        if (feed < text.data + text.size || lines->source.ended) {
            return READ_OK;
        }
        if (text.size > limit) {
            return READ_END;
        }
        searched = text.size;
        if (!lines_fill(lines)) {
            return READ_FAILED;
        }
    }
}

enum read_result lines_next(struct line_reader *lines, struct field *line) {
    struct source *source = &lines->source;
    if (source->start == source->end && source->ended) {
        return READ_END;
    }
    lines->line = lines->lines_read + 1;
    enum read_result result = lines_peek(lines, 0, MAX_LINE_BYTES, line);
    if (result == READ_END && !source->ended) {
        lines_give_up(lines, "this line is longer than 64 MiB");
        return READ_FAILED;
    }
    if (result == READ_OK) {
        source->start += line->size + (source->start + line->size < source->end);
        lines->lines_read++;
    }
    return result;
}
