#include "recording.h"
#include "page.h"
#include "text.h"
#include "thinning.h"

#include <inttypes.h>
#include <zlib.h>

/* How far the window reaches where no flag says, in recorded ticks. */
enum { TICKS_BEFORE = 50, TICKS_AFTER = 250 };
enum { MOST_ROWS = 1 << 17, FEWEST_ROWS = 64, FEWEST_TICKS = 8 };

/* ---- Frames --------------------------------------------------------------------------------- */

static void write_packed(struct output *output, const struct bytes *frame) {
    uLongf size = compressBound(frame->size);
    char *packed = allocate(size, 1);
    /* With room for the worst case, only memory can fail. */
    const int result = compress2((Bytef *)packed, &size, (Bytef *)frame->data, frame->size, 3);
    base64_write(output, (logctl_str){allocated(result == Z_OK ? packed : NULL), size});
    free(packed);
}

struct frame_place {
    uint64_t tick;
    size_t side;
    const char *phase; /* its number, or "" for the end of the tick */
};

/* The side as the frames' desk has it, which is where the cursor and its phases are. */
static struct desk_side *framing(const struct recording *recording, size_t side) {
    return &recording->viewer->desks[DESK_FRAMES_A + side].sides[side];
}

static bool add_frame(struct recording *recording, struct frame_place place, const char *table,
                      uint64_t factor, char **failure) {
    const char *letter = place.side == 0 ? "a" : "b";
    struct question question = {0};
    question_add(&question, "side", letter);
    question_add(&question, "table", table);
    question_add_number(&question, "tick", place.tick);
    question_add_number(&question, "most", recording->most_rows);
    question_add_number(&question, "thin", factor);
    question_add_all(&question, &recording->kept);
    if (recording->without_phases) {
        question_add(&question, "phases", "none");
    }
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
        const struct desk_side *side = framing(recording, i);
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
        struct desk_side *side = framing(recording, i);
        if (side_refresh(side, viewer->logs[i], recording->sides[i].offset) < 0 ||
            (!side->empty && side_go(side, side_nearest(side, tick), phase) < 0)) {
            *failure = allocated(strdup(logctl_error()));
            return false;
        }
        *phase_count = side->phase_count > *phase_count ? side->phase_count : *phase_count;
    }
    return true;
}

static bool add_tables(struct recording *recording, struct frame_place place, char **failure) {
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
                const struct desk_side *side = &recording->sides[place.side];
                if (!side->empty && side_nearest(side, place.tick) == place.tick &&
                    !add_frame(recording, place, name, factor, failure)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* By the frames, and by the list of ticks. */
static size_t used_bytes(const struct recording *recording) {
    return recording->frames.size + recording->tick_count * NUMBER_TEXT_BYTES;
}

/* Adds all of a tick's frames, or none if they fail or would make the frames larger than `room`. */
static bool add_tick(struct recording *recording, uint64_t tick, size_t room, char **failure) {
    const size_t before = recording->frames.size;
    size_t phase_count = 0;
    bool ok = true;
    for (size_t phase = 0; ok && phase <= phase_count; phase++) {
        char number[NUMBER_TEXT_BYTES] = "";
        ok = go(recording, tick, recording->without_phases ? SIZE_MAX : phase, &phase_count,
                failure);
        phase_count = recording->without_phases ? 0 : phase_count;
        if (phase < phase_count) {
            *u64_text(number, phase) = '\0';
        }
        ok = ok && add_tables(recording, (struct frame_place){tick, 0, number}, failure) &&
             used_bytes(recording) + NUMBER_TEXT_BYTES <= room;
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

/* Once a tick with its phases takes more than its share of the room, later ones go without. */
static bool add_neighbour(struct recording *recording, uint64_t tick, size_t room, char **failure) {
    if (recording->phased_bytes > 0 && !recording->without_phases) {
        const size_t share = used_bytes(recording) + recording->phased_bytes;
        if (add_tick(recording, tick, share < room ? share : room, failure)) {
            return true;
        }
        if (*failure != NULL || share >= room) {
            return false;
        }
        recording->without_phases = true;
    }
    return add_tick(recording, tick, room, failure);
}

static void grow(struct recording *recording, struct end *end, size_t room) {
    while (!end->finished && end->failure == NULL) {
        uint64_t tick = end->forward ? end->tick + 1 : end->tick - 1;
        end->finished = end->tick == end->limit || !find_tick(recording, end, &tick);
        if (end->finished || end->count == end->most ||
            !add_neighbour(recording, tick, room, &end->failure)) {
            return;
        }
        end->tick = tick;
        end->count++;
        cli_progress("recording", tick);
    }
}

/* Settles how much of each tick the page can hold. */
static bool add_centre(struct recording *recording, size_t room, char **failure) {
    size_t phase_count = 0;
    if (!go(recording, recording->centre, 0, &phase_count, failure)) {
        return false;
    }
    const size_t share = phase_count > 0 ? room / 2 : room / FEWEST_TICKS;
    for (recording->most_rows = MOST_ROWS;; recording->most_rows /= 2) {
        const bool last_try = recording->most_rows == FEWEST_ROWS;
        if (add_tick(recording, recording->centre, last_try ? room : share, failure)) {
            break;
        }
        if (last_try || *failure != NULL) {
            return false;
        }
    }
    return true;
}

int recording_fill(struct recording *recording, size_t room) {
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
    if (!add_centre(recording, room, &front->failure)) {
        return front->failure != NULL
                   ? cli_fail("%s", front->failure)
                   : cli_fail("tick %" PRIu64 " alone does not fit the page; raise --max-mb", tick);
    }
    for (size_t i = 0; i < recording->viewer->run_count; i++) {
        if (logctl_phase_name(logctl_log_codebook(recording->sides[i].log), 0) != NULL) {
            const uint64_t span = front->limit - back->limit;
            const uint64_t most = TICKS_BEFORE + TICKS_AFTER;
            recording->phased_bytes = room / ((span < most ? span : most) + 1);
        }
    }
    grow(recording, back, recording->frames.size + (room - recording->frames.size) / 4);
    grow(recording, front, room);
    grow(recording, back, room);
    return EXIT_OK;
}
