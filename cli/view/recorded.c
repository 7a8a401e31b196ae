/* The page with its answers inside, for use without a server. It opens at the divergence, or else
 * at the first tick. */
#include "answers.h"
#include "page.h"
#include "recording.h"
#include "text.h"

/* Room for what is written after the frames. */
enum { WORDS_BYTES = 4 << 10 };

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

/* Sentences that say what the page lacks; none if it has everything. Free the result. */
static char *left_out(const struct recording *recording) {
    struct bytes text = {0};
    struct output output;
    output_open_memory(&output, &text);
    const struct end *ends = recording->ends;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (size_t i = 0; i < recording->viewer->run_count; i++) {
        const struct desk_side *side = &recording->sides[i];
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
    if (recording->without_phases && recording->tick_count > 1) {
        output_format(&output,
                      " Phases are left out, except at tick %" PRIu64
                      " and as near it as room allowed.",
                      recording->centre);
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
    const size_t used = page_bytes(json) + WORDS_BYTES;
    const int code = recording_fill(recording, most_bytes > used ? most_bytes - used : 0);
    if (code == EXIT_OK) {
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
