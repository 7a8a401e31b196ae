/* The page with its answers inside, in a bounded number of bytes.
 *
 * Its window starts as one tick, the centre: the divergence, or else the first. If that takes much
 * of the room, all tables are thinned. The window then grows both ways. What room is left goes to
 * the tables' series, and then to the phases of the ticks nearest the centre. */
#include "answers.h"
#include "page.h"

#include <zlib.h>

/* How far the window reaches where no flag says, in recorded ticks. */
enum { TICKS_BEFORE = 50, TICKS_AFTER = 250 };
enum { MOST_ROWS = 1 << 17, FEWEST_ROWS = 64, TOP_ROWS = 100, FEWEST_TICKS = 8 };
enum { WORDS_BYTES = 4 << 10 }; /* for the sentences on what the page holds */

struct held_tick {
    uint64_t tick;
    size_t move_count;
};

struct recording {
    struct viewer *viewer;
    struct handles handles;
    logctl_pair *pair; /* says which keys are chosen */
    struct output output;
    struct bytes text; /* the JSON, whose object of answers is open */
    struct json json;
    size_t escapes;       /* the bytes that page_write will add to it */
    struct question kept; /* the rids that the verdict lists, which thinning must keep */
    uint64_t centre;
    uint64_t most_rows;
    struct span held;
    struct held_tick *ticks;
    size_t tick_count, tick_capacity;
    bool is_thinned, lacks_phases, lacks_series;
};

static size_t text_size(struct recording *recording) {
    output_flush(&recording->output);
    return recording->text.size;
}

/* Takes back what was added since the text had `size` bytes, unless the page fits the room. */
static bool settle(struct recording *recording, size_t size, size_t room) {
    const size_t listed = (recording->tick_count + 1) * NUMBER_TEXT_BYTES;
    const bool fits = text_size(recording) + recording->escapes + listed <= room;
    recording->text.size = fits ? recording->text.size : size;
    return fits;
}

/* A failure is an answer too, which the page shows. Frees the name and the question. */
static logctl_status add_answer(struct recording *recording, const char *topic, char *name,
                                struct question question) {
    struct bytes answer = {0};
    const logctl_status status = viewer_ask(recording->viewer, topic, &question, &answer);
    uLongf size = compressBound(answer.size);
    char *packed = allocate(size, 1);
    /* With room for the worst case, only memory can fail. */
    const int result = compress2((Bytef *)packed, &size, (Bytef *)answer.data, answer.size, 3);
    struct output *output = lc_json_member(&recording->json, name ? name : topic);
    output_char(output, '"');
    base64_write(output, (logctl_str){allocated(result == Z_OK ? packed : NULL), size});
    output_char(output, '"');
    for (const char *at = name; at != NULL && (at = strchr(at, '<')) != NULL; at++) {
        recording->escapes += strlen("u003c");
    }
    free(packed);
    free(answer.data);
    free(name);
    question_free(&question);
    return status;
}

static void keep_row(struct recording *recording, const logctl_difference *cell) {
    char room[RID_TEXT_BYTES];
    question_add_bytes(&recording->kept, "rid", lc_rid_text(NULL, cell->rid, false, room));
}

static void take_verdict(void *context, const logctl_verdict *verdict) {
    struct recording *recording = context;
    recording->centre = verdict->tick;
    for (size_t i = 0; verdict->divergence && i < verdict->divergence->listed && i < TOP_ROWS;
         i++) {
        keep_row(recording, verdict->divergence->differences[i]);
    }
    if (verdict->largest != NULL) {
        keep_row(recording, verdict->largest);
    }
}

static bool next_held_table(struct recording *recording, size_t *at, struct named_table *table) {
    return next_table(recording->viewer, &recording->handles, recording->pair, at, table);
}

/* ---- Frames --------------------------------------------------------------------------------- */

/* Adds every table's frame, and returns how many moves the tick has. */
static size_t add_moment(struct recording *recording, uint64_t tick, size_t phase) {
    const struct desk *desk = &recording->viewer->desk;
    char number[NUMBER_TEXT_BYTES] = "";
    if (phase != LOGCTL_TICK_END) {
        *u64_text(number, phase) = '\0';
    }
    logctl_status status = LOGCTL_END;
    struct named_table table;
    for (size_t at = 0; next_held_table(recording, &at, &table);) {
        const uint64_t top = recording->most_rows / (2 * EITHER(table)->key_count + 4) + 1;
        struct question question = {0};
        question_add(&question, "table", EITHER(table)->name);
        question_add_number(&question, "tick", tick);
        question_add_number(&question, "phase", phase);
        question_add_number(&question, "most", recording->most_rows);
        question_add_number(&question, "top", top < TOP_ROWS ? top : TOP_ROWS);
        for (size_t i = 0; i < recording->kept.count; i++) {
            const struct parameter *rid = &recording->kept.parameters[i];
            question_add_bytes(&question, "rid", (logctl_str){rid->value, rid->size});
        }
        char *name = allocate_text("frame/%" PRIu64 "/%s/%s", tick, number, EITHER(table)->name);
        status = add_answer(recording, "frame", name, question);
        recording->is_thinned |= status >= 0 && desk->rows->count > recording->most_rows;
    }
    if (status == LOGCTL_E_DAMAGED) {
        runs_update(&recording->viewer->runs, cli_progress, "verifying");
    }
    return status == LOGCTL_OK ? desk->moment->move_count : 0;
}

/* Each of the next two adds all of its frames, or none if they do not fit. */
static bool add_tick(struct recording *recording, uint64_t tick, size_t room) {
    const size_t size = text_size(recording);
    const struct held_tick held = {tick, add_moment(recording, tick, LOGCTL_TICK_END)};
    if (!settle(recording, size, room)) {
        return false;
    }
    RESERVE(recording->ticks, recording->tick_capacity, recording->tick_count + 1);
    recording->ticks[recording->tick_count++] = held;
    return true;
}

/* The last phase is the tick's end. */
static bool add_phases(struct recording *recording, struct held_tick held, size_t room) {
    const size_t size = text_size(recording);
    for (size_t phase = 0; phase + 1 < held.move_count && text_size(recording) <= room; phase++) {
        add_moment(recording, held.tick, phase);
    }
    return held.move_count < 2 || settle(recording, size, room);
}

/* ---- The window ----------------------------------------------------------------------------- */

/* Settles how many rows a frame can have. */
static bool add_centre(struct recording *recording, size_t room) {
    const size_t size = text_size(recording);
    for (recording->most_rows = MOST_ROWS;; recording->most_rows /= 2) {
        const size_t spare = room > size ? room - size : 0;
        const bool last_try = recording->most_rows == FEWEST_ROWS;
        recording->is_thinned = false;
        if (add_tick(recording, recording->centre, size + spare / (last_try ? 1 : FEWEST_TICKS))) {
            recording->lacks_phases =
                !add_phases(recording, *recording->ticks, size + spare * 3 / 4);
            if (!recording->lacks_phases || last_try) {
                return true;
            }
        }
        recording->text.size = size;
        recording->tick_count = 0;
        if (last_try) {
            return false;
        }
    }
}

/* Moves one end of the window on, by up to *count ticks. */
static void grow(struct recording *recording, int direction, size_t *count, size_t room) {
    uint64_t *end = direction > 0 ? &recording->held.to : &recording->held.from;
    for (uint64_t tick = *end; *count > 0; --*count, *end = tick) {
        if (runs_step(&recording->viewer->runs, &recording->handles, recording->viewer->window,
                      direction, &tick) != LOGCTL_OK ||
            !add_tick(recording, tick, room)) {
            return;
        }
        cli_progress("recording", tick);
    }
}

static void add_series(struct recording *recording, size_t room) {
    struct named_table table;
    for (size_t at = 0; next_held_table(recording, &at, &table);) {
        const size_t size = text_size(recording);
        for (size_t side = 0; side < recording->viewer->runs.count; side++) {
            struct question question = {0};
            question_add(&question, "table", EITHER(table)->name);
            question_add_number(&question, "side", side);
            question_add_number(&question, "from", recording->held.from);
            question_add_number(&question, "to", recording->held.to);
            char *name = allocate_text("series/%zu/%s", side, EITHER(table)->name);
            add_answer(recording, "series", name, question);
        }
        recording->lacks_series |= !settle(recording, size, room);
    }
}

static int by_tick(const void *left, const void *right) {
    const struct held_tick *a = left;
    const struct held_tick *b = right;
    return (a->tick > b->tick) - (a->tick < b->tick);
}

static void fill(struct recording *recording, size_t room) {
    struct viewer *viewer = recording->viewer;
    const struct span cells = cells_span(viewer, &recording->handles);
    uint64_t *centre = &recording->centre;
    *centre = *centre < cells.from ? cells.from : *centre;
    if ((runs_step(&viewer->runs, &recording->handles, cells, 0, centre) != LOGCTL_OK &&
         runs_step(&viewer->runs, &recording->handles, cells, 1, centre) != LOGCTL_OK) ||
        !add_centre(recording, room)) {
        return;
    }
    recording->held = (struct span){*centre, *centre};
    size_t before = question_text(&viewer->flags, "from") ? SIZE_MAX : TICKS_BEFORE;
    size_t after = question_text(&viewer->flags, "to") ? SIZE_MAX : TICKS_AFTER;
    const size_t size = text_size(recording);
    grow(recording, -1, &before, size + (room - size) / 4);
    grow(recording, 1, &after, room - (room - size) / 8);
    grow(recording, -1, &before, room - (room - size) / 8);
    add_series(recording, room);
    struct held_tick *ticks = recording->ticks;
    qsort(ticks, recording->tick_count, sizeof *ticks, by_tick);
    size_t middle = 0;
    while (ticks[middle].tick != *centre) {
        middle++;
    }
    for (size_t n = 1; n < 2 * recording->tick_count && !recording->lacks_phases; n++) {
        const size_t i = n % 2 ? middle - (n + 1) / 2 : middle + n / 2;
        recording->lacks_phases =
            i < recording->tick_count && !add_phases(recording, ticks[i], room);
    }
}

/* ---- The page ------------------------------------------------------------------------------- */

static void write_metadata(const struct recording *recording, struct output *output) {
    size_t count = 0;
    const logctl_codebook *first = logctl_log_codebook(recording->handles.logs[0]);
    for (size_t side = 0; side < recording->viewer->runs.count; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(recording->handles.logs[side]);
        const char *name = NULL;
        for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)) != NULL; i++) {
            if (side == 0 || logctl_meta(first, name) == NULL) {
                output_text(output, count++ > 0 ? ", " : " It holds the metadata ");
                output_text(output, name);
            }
        }
    }
    output_text(output, count > 0 ? "." : " It holds no metadata.");
}

/* Sentences that say what the page holds. Free the result. */
static char *contents(const struct recording *recording) {
    const struct span all = span_joined(recording->handles.spans[0], recording->handles.spans[1]);
    const struct span held = recording->held;
    const logctl_compare_options *options = &recording->viewer->options;
    struct bytes text = {0};
    struct output output;
    output_open_memory(&output, &text);
    output_format(&output, "This page holds %s",
                  options->key_count + options->ignore_count > 0 ? "the chosen keys" : "every key");
    if (recording->tick_count == 0) {
        output_text(&output, ", but no tick: none lies in the window, or has room.");
    } else if (all.from == held.from && all.to == held.to) {
        output_text(&output, " at every tick.");
    } else {
        output_format(&output,
                      " at ticks %" PRIu64 " to %" PRIu64 " of %" PRIu64 " to %" PRIu64 ".",
                      held.from, held.to, all.from, all.to);
    }
    if (recording->is_thinned) {
        output_format(&output, " Tables are thinned to about %" PRIu64 " rows.",
                      recording->most_rows);
    }
    if (recording->lacks_phases) {
        output_format(&output, " It has room for phases only near tick %" PRIu64 ".",
                      recording->centre);
    }
    output_text(&output, recording->lacks_series ? " Some plots are left out." : "");
    write_metadata(recording, &output);
    output_char(&output, '\0');
    output_close(&output, EXIT_OK);
    return text.data;
}

static size_t page_bytes(logctl_str json) {
    struct bytes page = {0};
    struct output output;
    output_open_memory(&output, &page);
    page_write(&output, &json);
    output_close(&output, EXIT_OK);
    free(page.data);
    return page.size;
}

static void record(struct recording *recording, size_t most_bytes) {
    struct json *json = &recording->json;
    output_open_memory(&recording->output, &recording->text);
    recording->output.terminal = true; /* the page may be written to one */
    *json = (struct json){.output = &recording->output, .compact = true};
    json_object(json, NULL);
    json_object(json, "answers");
    const size_t run_size = text_size(recording);
    add_answer(recording, "run", NULL, (struct question){0});
    char *words = contents(recording);
    const size_t reserved =
        page_bytes(str_of(words)) + WORDS_BYTES + text_size(recording) - run_size;
    if (recording->viewer->runs.count == SIDES) {
        add_answer(recording, "verdict", NULL,
                   (struct question){.on_verdict = take_verdict, .asker = recording});
        add_answer(recording, "timeline", NULL, (struct question){0});
        add_answer(recording, "growth", NULL, (struct question){0});
    }
    fill(recording, most_bytes > reserved ? most_bytes - reserved : 0);
    if (recording->viewer->runs.met_damage || recording->viewer->runs.is_surveyed) {
        add_answer(recording, "run", NULL, (struct question){0}); /* the later of two counts */
    }
    lc_json_close(json);
    free(words);
    words = contents(recording);
    cli_note("%s", words);
    lc_json_text(json, "contents", words);
    free(words);
    json_array(json, "ticks");
    for (size_t i = 0; i < recording->tick_count; i++) {
        json_tick(json, NULL, true, recording->ticks[i].tick);
    }
    json_end(json);
    output_close(&recording->output, EXIT_OK);
}

int viewer_record(struct viewer *viewer, const char *path, uint64_t megabytes) {
    struct output output;
    if (output_open(&output, path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    viewer->hides_keys = true;
    struct recording recording = {.viewer = viewer};
    logctl_log **logs = recording.handles.logs;
    const bool ok =
        library_ok(handles_open(&recording.handles, &viewer->runs)) &&
        library_ok(logctl_pair_open(logs[0], logs[1], &viewer->options, &recording.pair));
    if (ok) {
        record(&recording, megabytes * 1000 * 1000);
        page_write(&output, &(logctl_str){recording.text.data, recording.text.size});
    }
    logctl_pair_close(recording.pair);
    handles_close(&recording.handles);
    question_free(&recording.kept);
    free(recording.ticks);
    free(recording.text.data);
    return output_close(&output, ok ? EXIT_OK : EXIT_ERROR);
}
