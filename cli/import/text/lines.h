/* Reads a source line by line, and reports mistakes with the input's name and the line's number. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "logctl.h"
#include "source.h"

enum { MAX_LINE_BYTES = 64 << 20 };

/* Twice the keys of a log leaves room for ticks, rids and the empty columns of a spreadsheet. */
enum { MAX_FIELDS = 2 * LOGCTL_MAX_KEYS };
#define TOO_MANY_FIELDS                                                                            \
    "this line has more than 131072 fields, and a log holds at most 65536 keys; "                  \
    "are its line breaks missing?"
_Static_assert(MAX_FIELDS == 131072 && LOGCTL_MAX_KEYS == 65536, "the message names them");

enum read_result { READ_OK, READ_END, READ_FAILED };

/* Which messages are printed. A survey passes over mistakes, because the second reading will meet
 * them again after it has recorded the ticks before them. */
enum voice { VOICE_ALL, VOICE_REFUSALS, VOICE_NONE };

struct line_reader {
    struct source source;
    const char *name;
    uint64_t line;       /* the number of the latest line, for messages; 0 before the first */
    uint64_t lines_read; /* a line with line feeds inside quotes counts as several */
    enum voice voice;
    bool returns;     /* lines end in a lone carriage return, which is read as a line feed */
    bool stuck;       /* nothing after the latest failure can be read */
    bool stops_short; /* the input stops short of something, or cannot be read */
    bool is_muted;    /* another reading has reported all that this one will meet */
    bool refused;     /* nothing of the input should be recorded */
};

/* Functions here report their own failures. `name` and `voice` are set beforehand. */
bool lines_open(struct line_reader *lines, int fd);
bool lines_rewind(struct line_reader *lines);

/* Sets `returns` if the first line ends in a lone carriage return. Looks at `limit` bytes or so. */
bool lines_detect_returns(struct line_reader *lines, size_t limit);

/* Reads the next line, without its line feed, and waits for no byte beyond it. */
enum read_result lines_next(struct line_reader *lines, struct field *line);

/* The same for the line that starts `offset` bytes into the unread ones, which all stay unread. If
 * more than `limit` bytes are buffered and that line has not ended, the result is READ_END. */
enum read_result lines_peek(struct line_reader *lines, size_t offset, size_t limit,
                            struct field *line);

/* Whether the latest line is the input's last, and has no line end. */
static inline bool lines_ended_inside(const struct line_reader *lines) {
    const struct source *source = &lines->source;
    return source->ended && source->start == source->end && source->end > 0 &&
           source->data[source->end - 1] != '\n' && source->data[source->end - 1] != '\r';
}

/* After a failure: whether it is of an input that was cut short, and not of a mistake in it. */
static inline bool lines_broke_off(const struct line_reader *lines) {
    return !lines->refused && (lines->stops_short || lines_ended_inside(lines));
}

/* source_fill, for code that finds the ends of lines by itself. */
bool lines_fill(struct line_reader *lines);

/* Reports "name:line: message", and returns false. */
bool lines_fail(const struct line_reader *lines, const char *format, ...) FORMATS(2);

/* The same, and sets `stuck`. */
bool lines_give_up(struct line_reader *lines, const char *problem);

/* The same, and sets `refused`. A survey reports this too. */
#define LINES_REFUSE(lines, ...) ((lines)->refused = true, lines_fail(lines, __VA_ARGS__))

/* The same, and sets `stops_short`. */
#define LINES_STOP_SHORT(lines, ...) ((lines)->stops_short = true, lines_fail(lines, __VA_ARGS__))

/* Prints a note in the same form, unless *noted says that it has been printed. */
#define LINES_NOTE_ONCE(lines, noted, ...)                                                         \
    ((lines)->voice == VOICE_ALL && !*(noted) ? (void)(*(noted) = !lines_fail(lines, __VA_ARGS__)) \
                                              : (void)0)

#endif
