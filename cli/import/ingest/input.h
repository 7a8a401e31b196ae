/* One input of append, from its path to its rows.
 *
 *   text/ (bytes, lines, fields) -> formats/ (rows) -> survey.c              the first reading
 *                                                   -> [sorter.c] -> merge.c the second reading
 */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "import_format.h"
#include "passes.h"
#include "sorter.h"

struct append_input {
    struct feed feed;
    const char *path;                   /* NULL for standard input */
    int fd;                             /* opened from the path; 0 until then */
    const struct import_format *format; /* NULL for a logctl stream, which has no rows */
    void *state;                        /* the format's */
    struct row_sorter *sorter;          /* if the rows come out of tick order */
    const char **series;                /* if it is several files, their paths in order */
    size_t series_count;
    size_t series_place;
    struct passes passes;
    bool surveyed_whole;
    uint64_t last_tick;   /* the greatest that the survey saw */
    bool sorts_if_needed; /* its order was not surveyed */
    bool has_open_line;   /* the last line has no line end, and was kept as a row of this tick: */
    uint64_t open_line_tick;
    enum { POSITION_UNREAD, POSITION_ON_ROW, POSITION_ENDED } position; /* in the merge */
};

/* The input that the feed is part of. */
static inline struct append_input *input_of(const struct feed *feed) {
    _Static_assert(offsetof(struct append_input, feed) == 0, "the feed comes first");
    return (struct append_input *)feed;
}

/* Opens the input and recognises its format. */
bool input_recognise(struct append_input *input);

/* The same, and begins the first reading. */
bool input_open(struct append_input *input);

/* Begins a reading, with the line reader at the first line. */
bool input_begin(struct append_input *input);

/* Goes back to the first line, and begins another reading. */
bool input_restart(struct append_input *input);

/* Lets the merge take the rows of a file once more. */
bool input_repeat(struct append_input *input);

/* Reads all the rows, so that input_next then gives them in tick order. */
bool input_sort(struct append_input *input);

/* For input_read. */
enum read_result input_read_next_file(struct append_input *input);
enum read_result input_judge_last_line(struct append_input *input, enum read_result result,
                                       uint64_t previous_tick);

static inline enum read_result input_read_in_file(struct append_input *input) {
    const uint64_t previous_tick = input->feed.row.tick;
    enum read_result result = input->format->next(input->state, &input->feed);
    return lines_ended_inside(&input->feed.lines)
               ? input_judge_last_line(input, result, previous_tick)
               : result;
}

/* Sets the feed's row to the next in the text. */
static inline enum read_result input_read(struct append_input *input) {
    const enum read_result result = input_read_in_file(input);
    return result == READ_END && input->series ? input_read_next_file(input) : result;
}

/* The same, but leaves out the rows that a later pass replaces. */
enum read_result input_read_last_pass(struct append_input *input);

/* Sets the row that the merge is to take next. */
static inline enum read_result input_next(struct append_input *input) {
    return input->sorter             ? sorter_next(input->sorter, &input->feed)
           : input->passes.count > 0 ? input_read_last_pass(input)
                                     : input_read(input);
}

void input_close(struct append_input *input);

#endif
