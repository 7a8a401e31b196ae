#include "trace_events.h"

#include <assert.h>
#include <stdio.h>

static bool is(const struct trace_event *event, const char *kind) {
    return strcmp(event->kind, kind) == 0;
}

static char *read_text(const char *path) {
    struct bytes text = {0};
    char block[4096];
    FILE *file = fopen(path, "rb");
    for (size_t size; file != NULL && (size = fread(block, 1, sizeof block, file)) > 0;) {
        bytes_append(&text, block, size);
    }
    if (file != NULL) {
        fclose(file);
    }
    bytes_append(&text, "", 1);
    return text.data;
}

static void parse_line(struct trace_side *side, char *rest) {
    assert(side->events != NULL || (side->event_count == 0 && side->event_capacity == 0));
    struct trace_event event = {cut_at(&rest, ' '), .first_frame = side->frame_count};
    struct trace_event *last = side->event_count > 0 ? &side->events[side->event_count - 1] : NULL;
    if (is(&event, "frame") && last != NULL && rest != NULL) {
        struct trace_frame frame = {.line = strtoull(rest, &rest, 10)};
        rest += *rest == ' ';
        frame.function = cut_at(&rest, '\t');
        frame.file = rest != NULL ? rest : "";
        APPEND(side->frames, side->frame_count, side->frame_capacity, frame);
        last->frame_count++;
    } else if (is(&event, "failed")) {
        side->failure = rest;
    } else if (is(&event, "own")) {
        side->has_own_tracer = true;
    } else if (!is(&event, "caller") || last == NULL || !is(last, "recorded")) {
        for (size_t i = 0; i < 3 && rest != NULL; i++) {
            event.numbers[i] = strtoull(rest, &rest, 10);
        }
        APPEND(side->events, side->event_count, side->event_capacity, event);
    }
}

/* ---- Finding the guilty phase --------------------------------------------------------------- */

/* Indexes of events, from `begin` up to `end`. */
struct stretch {
    size_t begin, end;
};

/* Empty if the run has no such phase. Of a tick that was rolled back, the last time counts. */
static struct stretch guilty_stretch(const struct trace_side *side, uint64_t tick,
                                     size_t occurrence) {
    struct stretch found = {0}, phase = {0};
    size_t tick_begin = 0, phase_begin = 0, seen = 0;
    for (size_t at = 0; at < side->event_count; at++) {
        const struct trace_event *event = &side->events[at];
        if (is(event, "phase")) {
            if (event->numbers[0] != 0 && ++seen == occurrence) {
                phase = (struct stretch){phase_begin, at};
            }
            phase_begin = at + 1;
        } else if (is(event, "tick") || is(event, "restart")) {
            if (is(event, "tick") && event->numbers[0] == tick) {
                found = occurrence > 0 ? phase : (struct stretch){tick_begin, at};
            }
            tick_begin = phase_begin = at + 1;
            phase = (struct stretch){0};
            seen = 0;
        }
    }
    return found;
}

/* Widens it back to the cell's previous recording, and narrows it to its last in the phase. */
static struct stretch between_recordings(struct trace_side *side, struct stretch phase) {
    struct stretch found = phase;
    while (found.end > phase.begin && !is(&side->events[found.end - 1], "recorded")) {
        found.end--;
    }
    side->recording = found.end > phase.begin ? &side->events[found.end - 1] : NULL;
    while (found.begin > 0 && !is(&side->events[found.begin - 1], "recorded") &&
           !is(&side->events[found.begin - 1], "restart")) {
        found.begin--;
    }
    side->is_new = found.begin == 0 || !is(&side->events[found.begin - 1], "recorded");
    found.begin = found.begin == 0 ? phase.begin : found.begin;
    return found;
}

/* ---- The stores ----------------------------------------------------------------------------- */

static uint64_t value_after(const struct trace_history *history, size_t count) {
    return count > 0 ? event_value(history->stores[count - 1]) : history->initial;
}

static void history_reset(struct trace_history *history, uint64_t value,
                          const struct trace_event *allocation) {
    history->initial = value;
    history->allocation = allocation;
    history->count = 0;
}

static void history_extend(struct trace_history *history, const struct trace_history *more,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        APPEND(history->stores, history->count, history->capacity, more->stores[i]);
    }
}

/* A value that comes to the new place from the old one is only moved, as when an array grows. */
static bool take_over(struct trace_history *new, const struct trace_history *old, uint64_t value) {
    for (size_t count = old->count + 1; count-- > 0;) {
        if (value_after(old, count) == value) {
            history_reset(new, old->initial, old->allocation);
            history_extend(new, old, count);
            return true;
        }
    }
    return false;
}

static void take_store(struct trace_history places[2], bool has_old,
                       const struct trace_event *store) {
    struct trace_history *place = &places[store->numbers[0] != 0];
    if (store->numbers[2] != 0) {
        history_reset(place, event_value(store), store);
    } else if (!(has_old && place == &places[1] && take_over(place, places, event_value(store))) &&
               event_value(store) != value_after(place, place->count)) {
        APPEND(place->stores, place->count, place->capacity, store);
    }
}

static enum trace_outcome take_recording(struct trace_side *side,
                                         const struct trace_history *places,
                                         const struct trace_event *recording) {
    const uint64_t at = recording->numbers[0];
    if (at == PLACE_BY_VALUE) {
        return TRACE_BY_VALUE;
    }
    if (recording + 1 < side->events + side->event_count && is(recording + 1, "temporary")) {
        return TRACE_TEMPORARY;
    }
    if (at > 1 || value_after(&places[at], places[at].count) != event_value(recording)) {
        return TRACE_UNWATCHED;
    }
    if (side->outcome == TRACE_NOT_RECORDED) {
        history_reset(&side->history, places[at].initial, places[at].allocation);
        side->is_new |= at == 1 && places[1].initial != places[0].initial;
    }
    history_extend(&side->history, &places[at], places[at].count);
    return side->outcome == TRACE_NOT_RECORDED ? TRACE_WATCHED : side->outcome;
}

static void gather_stores(struct trace_side *side, struct stretch stretch) {
    struct trace_history places[2] = {0};
    bool has_old = false;
    for (size_t at = 0; at < stretch.end; at++) {
        const struct trace_event *event = &side->events[at];
        struct trace_history *place = &places[event->numbers[0] != 0];
        if (is(event, "holds") || (is(event, "store") && at < stretch.begin)) {
            history_reset(place, event_value(event), NULL);
            has_old |= place == &places[0];
        } else if (is(event, "store")) {
            take_store(places, has_old, event);
        } else if (is(event, "recorded") && at >= stretch.begin) {
            side->outcome = take_recording(side, places, event);
        }
    }
    free((void *)places[0].stores);
    free((void *)places[1].stores);
}

/* ---- State, or a copy of it? ---------------------------------------------------------------- */

static bool touches(const struct trace_event *event, uint64_t place) {
    return (is(event, "read") || is(event, "store")) && event->numbers[0] == place;
}

/* Whether the value just recorded is read, or recorded again, before it is overwritten. */
static bool is_used_after(const struct trace_side *side, const struct trace_event *recording) {
    for (const struct trace_event *event = recording + 1; event < side->events + side->event_count;
         event++) {
        if (touches(event, 0) || is(event, "recorded")) {
            return !is(event, "store") && event->numbers[0] == 0;
        }
    }
    return false;
}

static bool is_read_before(const struct trace_side *side, const struct trace_event *recording) {
    for (const struct trace_event *event = recording; event-- > side->events;) {
        if (touches(event, recording->numbers[0]) || is(event, "recorded")) {
            return is(event, "read");
        }
    }
    return false;
}

void trace_side_read(struct trace_side *side, const char *path, uint64_t tick, size_t occurrence) {
    *side = (struct trace_side){.text = read_text(path)};
    for (char *rest = side->text; rest != NULL;) {
        parse_line(side, cut_at(&rest, '\n'));
    }
    const struct stretch stretch = between_recordings(side, guilty_stretch(side, tick, occurrence));
    if (side->recording == NULL) {
        return;
    }
    gather_stores(side, stretch);
    side->is_state = is_read_before(side, side->recording) ||
                     is_used_after(side, side->recording) ||
                     (!side->is_new && side->recording->numbers[0] == 0 &&
                      is_used_after(side, &side->events[stretch.begin - 1]));
}

void trace_side_free(struct trace_side *side) {
    free(side->text);
    free(side->events);
    free(side->frames);
    free((void *)side->history.stores);
    *side = (struct trace_side){0};
}
