#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool input_open(struct append_input *input) {
    struct feed *feed = &input->feed;
    const struct import_options *options = feed->options;
    input->fd = input->path ? open(input->path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (input->fd < 0) {
        return lines_give_up(&feed->lines, errno == EINTR ? "interrupted" : strerror(errno));
    }
    if (!lines_open(&feed->lines, input->fd)) {
        return false;
    }
    if (options->format
            ? option_is(options->format, "stream")
            : field_starts_with(source_unread(&feed->lines.source), LOGCTL_STREAM_MAGIC)) {
        return true;
    }
    input->format = format_recognise(feed);
    return input->format && input_begin(input);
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
    if (!input->format->begin(input->state, feed)) {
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
    sorter_free(input->held);
    source_close(&input->feed.lines.source);
    free(input->state);
    free(input->feed.facts.tick_name);
    free(input->feed.facts.rid.name);
    free(input->feed.joined_rid.data);
}
