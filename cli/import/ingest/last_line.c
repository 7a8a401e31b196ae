/* A last line without a line end, which is what a writer leaves when it is killed.
 *
 * If it can still be read, its tick is kept and marked. If not, as after "3.5e-", the tick is
 * dropped. A dump states its number of atoms, so at a line's end it needs no mark, and a frame
 * that lacks atoms is dropped. A file that had to be sorted may lack rows at any tick, but only
 * its last tick and that of a cut line are marked. */
#include "input.h"

#include <strings.h>

/* Whether the text is no number, bool or gap, but more characters would make it one. */
static bool is_stub(struct field text, bool of_words) {
    static const char *const words[] = {"true", "false", "infinity", "nan", "null",
                                        "none", "n/a",   "#n/a",     "<na>"};
    char longer[64];
    if (text.quoted || text.size == 0 || text.size >= sizeof longer || spelling_is_number(text)) {
        return false;
    }
    memcpy(longer, text.data, text.size);
    longer[text.size] = '0';
    bool found = spelling_is_number((struct field){longer, text.size + 1, false});
    const size_t sign = text.data[0] == '-';
    for (size_t i = 0; of_words && i < sizeof words / sizeof *words; i++) {
        found |= text.size - sign < strlen(words[i]) &&
                 strncasecmp(words[i], text.data + sign, text.size - sign) == 0;
    }
    return found;
}

/* A stub must not turn a column of numbers into text, so the survey is not shown it. In a column
 * that has had no other value, the start of a word is more likely to be text. */
static void judge_last_cell(struct feed *feed) {
    struct import_row *row = &feed->row;
    const struct import_column *column = row->columns[row->count - 1];
    const struct field text = row->fields[row->count - 1];
    if (!column || column->type == LOGCTL_STR || (column->evidence & SAW_TEXT) ||
        !(spelling_classify(&feed->spelling, text) & SAW_TEXT) ||
        !is_stub(text, column->evidence != 0)) {
        return;
    }
    if (feed->lines.voice != VOICE_ALL) {
        row->count--;
    } else {
        lines_fail(&feed->lines, "\"%.*s\" is only the start of a value of %s", FIELD_TEXT(text),
                   column->name);
        row->action = ROW_MALFORMED;
    }
}

enum read_result input_judge_last_line(struct append_input *input, enum read_result result,
                                       uint64_t previous_tick) {
    struct feed *feed = &input->feed;
    struct import_row *row = &feed->row;
    if (result == READ_FAILED || (result == READ_OK && row->action == ROW_MALFORMED)) {
        return result;
    }
    if (feed->facts.last_line == LAST_LINE_IS_CUT) {
        lines_give_up(&feed->lines, "the tick is incomplete, since this format ends every line");
        row->action = ROW_MALFORMED;
        return result == READ_OK ? READ_OK : READ_FAILED;
    }
    if (result == READ_END || feed->facts.last_line == LAST_LINE_IS_WHOLE) {
        return result;
    }
    /* Half a tick must neither be sorted among the early ticks nor rewind to them. */
    const bool has_cells = row->action == ROW_CELLS && row->count > 0;
    const bool may_end_in_tick = has_cells ? feed->options->rewind && !row->columns[row->count - 1]
                                           : row->action == ROW_CELLS || row->action == ROW_TICK;
    if (row->tick < previous_tick && may_end_in_tick) {
        lines_give_up(&feed->lines, "the tick goes backwards");
        row->action = ROW_MALFORMED;
        return READ_OK;
    }
    input->has_open_line = true;
    input->open_line_tick = row->tick;
    if (has_cells) {
        judge_last_cell(feed);
    }
    return READ_OK;
}
