#include "input.h"
#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool open_file(struct append_input *input) {
    struct line_reader *lines = &input->feed.lines;
    input->fd = input->path ? open(input->path, O_RDONLY) : STDIN_FILENO;
    return input->fd < 0 ? lines_give_up(lines, errno == EINTR ? "interrupted" : strerror(errno))
                         : lines_open(lines, input->fd);
}

bool input_recognise(struct append_input *input) {
    struct feed *feed = &input->feed;
    const struct import_options *options = feed->options;
    if (!open_file(input)) {
        return false;
    }
    if (options->format
            ? option_is(options->format, "stream")
            : field_starts_with(source_unread(&feed->lines.source), LOGCTL_STREAM_MAGIC)) {
        return true;
    }
    input->format = format_recognise(feed);
    if (feed->options->recognised != NULL) {
        *feed->options->recognised = input->format;
    }
    return input->format != NULL;
}

bool input_open(struct append_input *input) {
    return input_recognise(input) && (!input->format || input_begin(input));
}

bool input_begin(struct append_input *input) {
    struct feed *feed = &input->feed;
    const char *decimal = feed->options->decimal;
    if (!input->state) {
        input->state = allocate(1, input->format->state_size);
    }
    feed->spelling = (struct spelling){feed->options->nulls, .decimal = *(decimal ? decimal : "")};
    feed->facts.format = input->format->name;
    feed->row = (struct import_row){0};
    feed->ticks_counted = 0;
    if (!lines_detect_returns(&feed->lines, MAX_PREAMBLE_BYTES) ||
        !input->format->begin(input->state, feed) || !clock_choose_step(feed)) {
        return false;
    }
    if (feed->options->tick_by_line && !feed->facts.tick_by_line) {
        return cli_refuse("%s: the %s format has its own ticks; drop --tick-by-line",
                          feed->lines.name, feed->facts.format);
    }
    return !feed->options->no_rid || !feed->facts.rid.name ||
           cli_refuse("%s: the %s format has its own rids; drop --no-rid", feed->lines.name,
                      feed->facts.format);
}

static bool begin_file(struct append_input *input, size_t place) {
    struct line_reader *lines = &input->feed.lines;
    source_close(&lines->source);
    close(input->fd);
    input->series_place = place;
    input->path = input->series[place];
    *lines = (struct line_reader){
        .name = input->path, .voice = lines->voice, .is_muted = lines->is_muted};
    lines->stuck = !open_file(input) || !input_begin(input);
    return !lines->stuck;
}

enum read_result input_read_next_file(struct append_input *input) {
    enum read_result result = READ_END;
    while (result == READ_END && input->series_place + 1 < input->series_count) {
        result =
            begin_file(input, input->series_place + 1) ? input_read_in_file(input) : READ_FAILED;
    }
    return result;
}

enum read_result input_read_last_pass(struct append_input *input) {
    enum read_result result;
    do {
        result = input_read(input);
    } while (result == READ_OK && !passes_keep(&input->passes, &input->feed.row));
    return result;
}

bool input_restart(struct append_input *input) {
    /* Rewinding first refuses a compressed file that proved to be damaged. */
    return lines_rewind(&input->feed.lines) &&
           (input->series ? begin_file(input, 0) : input_begin(input));
}

bool input_repeat(struct append_input *input) {
    input->position = POSITION_UNREAD;
    passes_restart(&input->passes);
    return input->sorter ? sorter_restart(input->sorter) : input_restart(input);
}

bool input_sort(struct append_input *input) {
    struct feed *feed = &input->feed;
    input->sorter = sorter_new();
    for (bool ok = input->sorter != NULL; ok;) {
        enum read_result result = input_read(input);
        if (result == READ_END) {
            return sorter_finish(input->sorter);
        }
        ok = result == READ_OK && feed->row.action != ROW_MALFORMED &&
             (feed->row.action == ROW_TICK_END || sorter_add(input->sorter, feed));
    }
    return false;
}

void input_close(struct append_input *input) {
    if (input->state) {
        input->format->release(input->state);
    }
    if (input->path && input->fd > 0) {
        close(input->fd);
    }
    sorter_free(input->sorter);
    source_close(&input->feed.lines.source);
    free(input->state);
    free(input->series);
    free(input->passes.limits);
    free(input->feed.step_text);
    free(input->feed.fraction);
    free(input->feed.facts.tick_name);
    free(input->feed.facts.rid.name);
    free(input->feed.joined_rid.data);
}
