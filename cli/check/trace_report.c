/* Which store is to blame, or why none can be named. */
#include "trace.h"

#include <inttypes.h>

enum { SHOWN_STORES = 6, SHOWN_FRAMES = 6 };

static const char side_names[2] = {'A', 'B'};

static uint64_t value_after(const struct trace_history *history, size_t count) {
    return count > 0 ? event_value(history->stores[count - 1]) : history->initial;
}

/* NULL if the event has no frame of the program's own. */
static const struct trace_frame *frame_of(const struct trace_side *side,
                                          const struct trace_event *event) {
    return event != NULL && event->frame_count > 0 ? &side->frames[event->first_frame] : NULL;
}

static const struct trace_frame *store_frame(const struct trace_side *side, size_t index) {
    return frame_of(side, index < side->history.count ? side->history.stores[index] : NULL);
}

static bool same_line(const struct trace_frame *a, const struct trace_frame *b) {
    return a != NULL && b != NULL && a->line == b->line && strcmp(a->file, b->file) == 0;
}

/* ---- Blame ---------------------------------------------------------------------------------- */

/* Gives how many stores each side makes before they part. Memory that is new to the cell may begin
 * with anything, so this starts from the first value in common. False if there is none. */
static bool find_parting(const struct trace_side sides[2], size_t agreed[2]) {
    const struct trace_history *a = &sides[0].history, *b = &sides[1].history;
    for (size_t i = 0; i <= a->count; i++) {
        for (size_t j = 0; j <= b->count && (i < SHOWN_STORES || j < SHOWN_STORES); j++) {
            if (value_after(a, i) != value_after(b, j)) {
                continue;
            }
            for (; i < a->count && j < b->count && value_after(a, i + 1) == value_after(b, j + 1);
                 j++) {
                i++;
            }
            agreed[0] = i;
            agreed[1] = j;
            return true;
        }
    }
    return false;
}

static bool stores_later(const struct trace_side *side, size_t after,
                         const struct trace_frame *frame) {
    for (size_t i = after + 1; i < side->history.count; i++) {
        if (same_line(store_frame(side, i), frame)) {
            return true;
        }
    }
    return false;
}

/* The side whose next store the other lacks, or else B. */
static size_t blamed_side(const struct trace_side sides[2], const size_t agreed[2]) {
    const struct trace_frame *a = store_frame(&sides[0], agreed[0]);
    const struct trace_frame *b = store_frame(&sides[1], agreed[1]);
    return agreed[1] < sides[1].history.count &&
           (same_line(a, b) || stores_later(&sides[1], agreed[1], a) ||
            !stores_later(&sides[0], agreed[0], b));
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void write_frame(struct output *output, const struct trace_frame *frame, bool in_full) {
    if (frame == NULL) {
        output_text(output, "a place outside the program");
        return;
    }
    const char *name = strrchr(frame->file, '/');
    plain_after(output, "", in_full || name == NULL ? frame->file : name + 1);
    if (frame->line > 0) {
        output_format(output, ":%" PRIu64, frame->line);
    }
    plain_after(output, ", in ", frame->function);
}

static void write_stack(struct output *output, const char *title, const struct trace_side *side,
                        const struct trace_event *event) {
    size_t count = event->frame_count;
    while (count > 1 && side->frames[event->first_frame + count - 1].line == 0) {
        count--; /* the code that starts a program */
    }
    for (size_t i = 0; i < count && i < SHOWN_FRAMES; i++) {
        output_format(output, "  %s ", i == 0 ? title : "called from");
        write_frame(output, &side->frames[event->first_frame + i], true);
        output_char(output, '\n');
    }
}

static void write_value(struct output *output, const struct traced_cell *trace, size_t side,
                        uint64_t bits) {
    const logctl_key_info *key = side == 0 ? trace->cell->key_a : trace->cell->key_b;
    lc_show_value(output, key, &(logctl_value){key->type, true, .as.bits = bits}, NULL);
}

/* Up to each side's first store that differs. */
static void write_stores(struct output *output, const struct traced_cell *trace,
                         const size_t agreed[2]) {
    for (size_t side = 0; side < 2; side++) {
        const struct trace_history *history = &trace->sides[side].history;
        const size_t end = agreed[side] + (agreed[side] < history->count);
        const size_t begin = end > SHOWN_STORES ? end - SHOWN_STORES : 0;
        output_format(output, "  %c: ", side_names[side]);
        write_value(output, trace, side, value_after(history, begin));
        output_format(output, begin > 0 ? " after %zu stores\n" : " before\n", begin);
        for (size_t i = begin; i < end; i++) {
            output_text(output, "     ");
            write_value(output, trace, side, value_after(history, i + 1));
            output_text(output, " at ");
            write_frame(output, store_frame(&trace->sides[side], i), false);
            output_char(output, '\n');
        }
        if (end == agreed[side]) {
            output_format(output, "     and no %sstore changes it\n", end > 0 ? "further " : "");
        }
    }
}

/* NULL if both sides' stores are known, and tell something. */
static const char *why_unwatched(const struct trace_side sides[2]) {
    switch (sides[0].outcome < sides[1].outcome ? sides[0].outcome : sides[1].outcome) {
    case TRACE_NOT_RECORDED:
        return sides[0].outcome != sides[1].outcome ? "only one run records that cell there"
                                                    : "run again, neither records that cell there";
    case TRACE_BY_VALUE:
        return "that cell is recorded by value or is a string, so it has no memory to watch; "
               "numbers in a column or a struct do";
    case TRACE_TEMPORARY:
        return "that cell is recorded from a temporary array, which no variable or attribute holds";
    case TRACE_UNWATCHED:
        return "that cell is recorded from a temporary, or from memory that could not be known "
               "beforehand";
    default:
        break;
    }
    if (event_value(sides[0].recording) == event_value(sides[1].recording)) {
        return "when the runs are traced, they do not differ in that cell";
    }
    const struct trace_frame *caller = frame_of(&sides[1], sides[1].recording);
    return sides[0].is_state || sides[1].is_state ? NULL
           : caller == NULL || caller->line == 0
               ? "the program has no debug information; build with -g"
               : "that cell is recorded from memory that the program was not seen to read, such as "
                 "an array that is gathered for the log";
}

static void name_line(struct output *output, struct guilty_line *line, const char *before,
                      const struct trace_side *side, const struct trace_event *event) {
    const struct trace_frame *frame = frame_of(side, event);
    if (frame == NULL || frame->line == 0) {
        output_text(output, "No line is named: that cell is written at ");
        write_frame(output, frame, false);
        output_text(output, ", with no debug information; build with -g.\n");
        return;
    }
    *line = (struct guilty_line){.file = allocate_text("%s", frame->file),
                                 .function = allocate_text("%s", frame->function),
                                 .number = frame->line};
    output_text(output, before);
    write_frame(output, frame, false);
    output_text(output, ".\n");
    write_stack(output, "at", side, event);
}

static void write_blame(struct output *output, const struct traced_cell *trace,
                        struct guilty_line *line) {
    const struct trace_side *sides = trace->sides;
    size_t agreed[2] = {0};
    const bool did_agree = find_parting(sides, agreed);
    const size_t side = blamed_side(sides, agreed);
    const struct trace_history *history = &sides[side].history;
    if (agreed[side] == history->count && history->allocation != NULL) {
        name_line(output, line, "Nothing sets that cell after its memory is allocated at ",
                  &sides[side], history->allocation);
    } else if (agreed[side] == history->count) {
        output_text(output, "No line is named: nothing changes that cell in this phase, so it has "
                            "what its memory held before.\n");
    } else if (!did_agree && !sides[side].is_new && history->count > 1) {
        output_text(output, "No line is named: that cell differs already before this phase.\n");
    } else {
        name_line(output, line, "That cell first gets another value at ", &sides[side],
                  history->stores[agreed[side]]);
    }
    write_stores(output, trace, agreed);
}

void trace_conclude(const struct traced_cell *trace, struct guilty_line *line) {
    struct bytes text = {0};
    struct output output;
    output_open_memory(&output, &text);
    output.terminal = true;
    const char *why = trace->obstacle != NULL ? trace->obstacle : why_unwatched(trace->sides);
    if (why == NULL) {
        write_blame(&output, trace, line);
    } else {
        plain_after(&output, "No line is named: ", why);
        output_text(&output, ".\n");
        const struct trace_side *side = &trace->sides[trace->sides[1].recording != NULL];
        if (trace->obstacle == NULL && side->recording != NULL) {
            write_stack(&output, "recorded at", side, side->recording);
        }
    }
    output_close(&output, EXIT_OK);
    bytes_append(&text, "", 1);
    line->text = text.data;
}

void guilty_line_json(struct json *json, const struct guilty_line *line) {
    if (json_object_if(json, "line", line->file != NULL)) {
        lc_json_text(json, "file", line->file);
        json_uint(json, "line", line->number);
        lc_json_text(json, "function", line->function);
        lc_json_close(json);
    }
    lc_json_text(json, "trace", line->text);
}

void guilty_line_free(struct guilty_line *line) {
    free(line->file);
    free(line->function);
    free(line->text);
}
