/* The page with a window of ticks inside, for use without a server.
 *
 * The window starts as one tick: the divergence, or else the first. It grows both ways until the
 * range or the room is used up. If that one tick takes much of the room, all tables are thinned. */
#include "answers.h"
#include "page.h"
#include "thinning.h"

#include <zlib.h>

/* How far the window reaches where no flag says, in recorded ticks. */
enum { TICKS_BEFORE = 50, TICKS_AFTER = 250 };
enum { MOST_ROWS = 1 << 17, FEWEST_ROWS = 64, FEWEST_TICKS = 8 };
/* Room for what is written after the frames. */
enum { SPREAD_BYTES = 64 << 10, WORDS_BYTES = 4 << 10 };

/* One end of the window. */
struct end {
    bool forward;
    uint64_t tick;
    uint64_t limit; /* the furthest tick that it may take */
    size_t count;   /* of the ticks that it has taken, */
    size_t most;    /* and may take */
    bool finished;  /* there is no further tick within the limit */
    char *failure;  /* why the next tick cannot be read, or NULL */
};

struct recording {
    struct viewer *viewer;
    struct side sides[SIDES];
    uint64_t centre;
    struct question kept; /* the rids that the verdict lists, which thinning must keep */
    uint64_t most_rows;
    bool thinned;
    struct bytes frames; /* members of a JSON object, each after a comma */
    uint64_t *ticks;
    size_t tick_count;
    size_t tick_capacity;
    struct end ends[2];
};

static void keep_row(struct recording *recording, const logctl_difference *cell) {
    char digits[NUMBER_TEXT_BYTES];
    const logctl_str rid = value_text(&cell->rid, digits);
    char *text = allocate_text("%.*s", (int)rid.size, rid.data);
    question_add(&recording->kept, "rid", text);
    free(text);
}

static void take_verdict(void *context, const logctl_verdict *verdict) {
    struct recording *recording = context;
    recording->centre = verdict->reason != LOGCTL_REASON_NONE ? verdict->tick : recording->centre;
    for (size_t i = 0; verdict->divergence != NULL && i < verdict->divergence->listed; i++) {
        keep_row(recording, verdict->divergence->differences[i]);
    }
    if (verdict->largest != NULL) {
        keep_row(recording, verdict->largest);
    }
}

/* ---- Frames --------------------------------------------------------------------------------- */

static void write_packed(struct output *output, const struct bytes *frame) {
    uLongf size = compressBound(frame->size);
    char *packed = allocate(size, 1);
    /* With room for the worst case, only memory can fail. */
    const int result = compress2((Bytef *)packed, &size, (Bytef *)frame->data, frame->size, 3);
    base64_write(output, (logctl_str){allocated(result == Z_OK ? packed : NULL), size});
    free(packed);
}

struct place {
    uint64_t tick;
    size_t side;
    const char *phase; /* its number, or "" for the end of the tick */
};

/* The side as the frames' desk has it, which is where the cursor and its phases are. */
static struct side *framing(const struct recording *recording, size_t side) {
    return &recording->viewer->desks[DESK_FRAMES_A + side].sides[side];
}

static bool add_frame(struct recording *recording, struct place place, const char *table,
                      uint64_t factor, char **failure) {
    const char *letter = place.side == 0 ? "a" : "b";
    struct question question = {0};
    question_add(&question, "side", letter);
    question_add(&question, "table", table);
    question_add_number(&question, "tick", place.tick);
    question_add_number(&question, "most", recording->most_rows);
    question_add_number(&question, "thin", factor);
    question_add_all(&question, &recording->kept);
    if (place.phase[0] != '\0') {
        question_add(&question, "phase", place.phase);
    }
    struct bytes frame = {0};
    const bool ok = viewer_ask(recording->viewer, "frame", &question, &frame, failure) >= 0;
    if (ok) {
        struct output output;
        char *name = allocate_text("%" PRIu64 "/%s/%s/%s", place.tick, place.phase, table, letter);
        output_open_memory(&output, &recording->frames);
        json_after(&output, ",\n", name);
        output_text(&output, ":\"");
        write_packed(&output, &frame);
        output_char(&output, '"');
        output_close(&output, EXIT_OK);
        free(name);
    }
    free(frame.data);
    question_free(&question);
    return ok;
}

/* Both sides are thinned alike, by what the larger needs. */
static uint64_t factor_of(struct recording *recording, const char *name) {
    uint64_t factor = 1;
    for (size_t i = 0; i < recording->viewer->run_count; i++) {
        const struct side *side = framing(recording, i);
        logctl_table number = 0;
        const logctl_table_info *table = side_table(side, name, &number);
        const logctl_rows *rows = NULL;
        if (table != NULL && side->cursor && logctl_cursor_rows(side->cursor, number, &rows) >= 0) {
            factor = thinning_factor(table, rows->count, recording->most_rows, factor);
        }
    }
    recording->thinned |= factor > 1;
    return factor;
}

/* Moves both sides, and gives the most phases that either has there. */
static bool go(struct recording *recording, uint64_t tick, size_t phase, size_t *phase_count,
               char **failure) {
    const struct viewer *viewer = recording->viewer;
    for (size_t i = 0; i < viewer->run_count; i++) {
        struct side *side = framing(recording, i);
        if (side_refresh(side, viewer->logs[i], recording->sides[i].offset) < 0 ||
            (!side->empty && side_go(side, side_nearest(side, tick), phase) < 0)) {
            *failure = allocated(strdup(logctl_error()));
            return false;
        }
        *phase_count = side->phase_count > *phase_count ? side->phase_count : *phase_count;
    }
    return true;
}

static bool add_tables(struct recording *recording, struct place place, char **failure) {
    const size_t run_count = recording->viewer->run_count;
    for (size_t owner = 0; owner < run_count; owner++) {
        const logctl_codebook *codebook = logctl_log_codebook(recording->sides[owner].log);
        for (logctl_table i = 0; i < logctl_table_count(codebook); i++) {
            const char *name = logctl_table_at(codebook, i)->name;
            if (owner > 0 && side_table(&recording->sides[0], name, &(logctl_table){0})) {
                continue;
            }
            const uint64_t factor = factor_of(recording, name);
            for (place.side = 0; place.side < run_count; place.side++) {
                if (!add_frame(recording, place, name, factor, failure)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* Adds all of a tick's frames, or none if they fail or would make the frames larger than `room`. */
static bool add_tick(struct recording *recording, uint64_t tick, size_t room, char **failure) {
    const size_t before = recording->frames.size;
    size_t phase_count = 0;
    bool ok = true;
    for (size_t phase = 0; ok && phase <= phase_count; phase++) {
        char number[NUMBER_TEXT_BYTES] = "";
        ok = go(recording, tick, phase, &phase_count, failure);
        if (phase < phase_count) {
            *u64_text(number, phase) = '\0';
        }
        ok = ok && add_tables(recording, (struct place){tick, 0, number}, failure) &&
             recording->frames.size + (recording->tick_count + 1) * NUMBER_TEXT_BYTES <= room;
    }
    if (ok) {
        RESERVE(recording->ticks, recording->tick_capacity, recording->tick_count + 1);
        recording->ticks[recording->tick_count++] = tick;
    }
    recording->frames.size = ok ? recording->frames.size : before;
    return ok;
}

/* ---- The window ----------------------------------------------------------------------------- */

/* The nearest tick that either run recorded, from `tick` to the end's limit. */
static bool find_tick(const struct recording *recording, struct end *end, uint64_t *tick) {
    const uint64_t start = *tick;
    bool any = false;
    *tick = end->limit;
    for (size_t i = 0; i < recording->viewer->run_count; i++) {
        uint64_t found = 0;
        logctl_status status =
            (end->forward ? side_tick_from : side_tick_until)(&recording->sides[i], start, &found);
        if (status < 0) {
            end->failure = allocated(strdup(logctl_error()));
            return false;
        }
        if (status == LOGCTL_OK && (end->forward ? found <= *tick : found >= *tick)) {
            *tick = found;
            any = true;
        }
    }
    return any;
}

static void grow(struct recording *recording, struct end *end, size_t room) {
    while (!end->finished && end->failure == NULL) {
        uint64_t tick = end->forward ? end->tick + 1 : end->tick - 1;
        end->finished = end->tick == end->limit || !find_tick(recording, end, &tick);
        if (end->finished || end->count == end->most ||
            !add_tick(recording, tick, room, &end->failure)) {
            return;
        }
        end->tick = tick;
        end->count++;
        cli_progress("recording", tick);
    }
}

static int fill_window(struct recording *recording, size_t room) {
    const struct range *range = &recording->viewer->request->range;
    struct end *back = &recording->ends[0];
    struct end *front = &recording->ends[1];
    *back = (struct end){.limit = range->from.value};
    *front = (struct end){.forward = true, .limit = range_end(range)};
    back->most = range->from.given ? SIZE_MAX : TICKS_BEFORE;
    front->most = range->to.given ? SIZE_MAX : TICKS_AFTER;
    uint64_t tick = recording->centre > back->limit ? recording->centre : back->limit;
    if (!find_tick(recording, front, &tick)) {
        back->finished = front->finished = true;
        return front->failure != NULL ? cli_fail("%s", front->failure) : EXIT_OK;
    }
    recording->centre = back->tick = front->tick = tick;
    for (recording->most_rows = MOST_ROWS;; recording->most_rows /= 2) {
        const bool last_try = recording->most_rows == FEWEST_ROWS;
        if (add_tick(recording, tick, last_try ? room : room / FEWEST_TICKS, &front->failure)) {
            break;
        }
        if (front->failure != NULL) {
            return cli_fail("%s", front->failure);
        }
        if (last_try) {
            return cli_fail("tick %" PRIu64 " alone does not fit the page; raise --max-mb", tick);
        }
    }
    grow(recording, back, recording->frames.size + (room - recording->frames.size) / 4);
    grow(recording, front, room);
    grow(recording, back, room);
    return EXIT_OK;
}

/* ---- The page ------------------------------------------------------------------------------- */

/* Sentences that say what the page lacks; none if it has everything. Free the result. */
static char *left_out(const struct recording *recording) {
    struct bytes text = {0};
    struct output output;
    output_open_memory(&output, &text);
    const struct end *ends = recording->ends;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (size_t i = 0; i < recording->viewer->run_count; i++) {
        const struct side *side = &recording->sides[i];
        first = !side->empty && side->first_tick < first ? side->first_tick : first;
        last = !side->empty && side->last_tick > last ? side->last_tick : last;
    }
    if (recording->tick_count > 0 && (first < ends[0].tick || last > ends[1].tick)) {
        output_format(&output,
                      " This page holds ticks %" PRIu64 " to %" PRIu64 " of %" PRIu64 " to %" PRIu64
                      "; the others are left out.",
                      ends[0].tick, ends[1].tick, first, last);
    } else if (recording->tick_count == 0 && first <= last) {
        output_text(&output, " No tick lies in the range that was asked for; all are left out.");
    }
    if (recording->thinned) {
        output_format(&output, " Tables are thinned to about %" PRIu64 " rows at most.",
                      recording->most_rows);
    }
    for (size_t i = 0; i < 2; i++) {
        if (ends[i].failure != NULL) {
            output_format(&output, " The next tick %s cannot be read: %.1000s.",
                          ends[i].forward ? "on" : "back", ends[i].failure);
        }
    }
    output_char(&output, '\0');
    output_close(&output, EXIT_OK);
    memmove(text.data, text.data + (text.size > 1), text.size - (text.size > 1));
    return text.data;
}

static int compare_ticks(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void write_window(struct recording *recording, struct bytes *json) {
    struct output output;
    output_open_memory(&output, json);
    char *missing = left_out(recording);
    if (missing[0] != '\0') {
        cli_note("%s", missing);
    }
    json_after(&output, ",\n\"left_out\":", missing);
    free(missing);
    json_tick(&output, ",\"tick\":", recording->centre);
    output_text(&output, ",\"ticks\":[");
    if (recording->tick_count > 0) {
        qsort(recording->ticks, recording->tick_count, sizeof *recording->ticks, compare_ticks);
    }
    for (size_t i = 0; i < recording->tick_count; i++) {
        json_tick(&output, comma(i), recording->ticks[i]);
    }
    output_text(&output, "],\"frames\":{");
    if (recording->frames.size > 0) {
        output_bytes(&output, recording->frames.data + 1, recording->frames.size - 1);
    }
    output_text(&output, "}}");
    output_close(&output, EXIT_OK);
}

/* A comparison that fails is an answer too, which the page shows. */
static void add_answer(struct recording *recording, const char *before, const char *topic,
                       const struct question *question, struct bytes *json) {
    bytes_append(json, before, strlen(before));
    if (recording->viewer->run_count == SIDES || strcmp(topic, "run") == 0) {
        viewer_answer(recording->viewer, topic, question, json);
    } else {
        bytes_append(json, "null", strlen("null"));
    }
}

static size_t page_bytes(const struct bytes *json) {
    struct bytes page = {0};
    struct output output;
    output_open_memory(&output, &page);
    page_write(&output, &(logctl_str){json->data, json->size});
    output_close(&output, EXIT_OK);
    free(page.data);
    return page.size;
}

static int record(struct recording *recording, size_t most_bytes, struct bytes *json) {
    struct viewer *viewer = recording->viewer;
    for (size_t i = 0; i < viewer->run_count; i++) {
        if (side_refresh(&recording->sides[i], viewer->logs[i], i ? viewer->options.offset : 0) <
            0) {
            return cli_fail_library();
        }
    }
    struct question question = {.on_verdict = take_verdict, .asker = recording};
    question_add_all(&question, &viewer->adjustable);
    add_answer(recording, "{\"run\":", "run", &question, json);
    add_answer(recording, ",\n\"verdict\":", "verdict", &question, json);
    const size_t used = page_bytes(json) + SPREAD_BYTES + WORDS_BYTES;
    const int code = fill_window(recording, most_bytes > used ? most_bytes - used : 0);
    if (code == EXIT_OK) {
        question_add_number(&question, "to", recording->ends[1].tick);
        add_answer(recording, ",\n\"spread\":", "spread", &question, json);
        write_window(recording, json);
    }
    question_free(&question);
    return code;
}

int viewer_record(struct viewer *viewer, const char *path, size_t most_bytes) {
    struct output output;
    if (output_open(&output, path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    struct recording recording = {.viewer = viewer};
    struct bytes json = {0};
    const int code = record(&recording, most_bytes, &json);
    if (code == EXIT_OK) {
        page_write(&output, &(logctl_str){json.data, json.size});
    }
    for (size_t i = 0; i < SIDES; i++) {
        side_close(&recording.sides[i]);
        free(recording.ends[i].failure);
    }
    question_free(&recording.kept);
    free(recording.frames.data);
    free(recording.ticks);
    free(json.data);
    return output_close(&output, code);
}
