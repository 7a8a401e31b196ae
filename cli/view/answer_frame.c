/* One table of both runs at one moment. The JSON gives the offsets of arrays, which follow it. Each
 * has an element for every row of the frame, whichever run has the row. */
#include "answers.h"
#include "thinning.h"

enum { MOST_STEPS = 100000, ALIGNMENT = 8, EVENTS_DRAWN = 500, EVENTS_LISTED = 8 };

/* The page's name for the column of errors. */
static const char by_error[] = "(error)";

struct frame {
    struct asking *asking;
    const struct question *question;
    struct named_table table;
    const logctl_moment *moment;
    const logctl_paired_rows *rows;
    size_t count;
    uint32_t *places;      /* among the paired rows; NULL if the frame has them all */
    uint32_t *owns[SIDES]; /* and among each run's own; NULL if it has just those */
    size_t sizes[SIDES];   /* of the arrays that were added last, for values and for masks, */
    size_t offsets[SIDES]; /* and where they are */
};

/* ---- The moment ----------------------------------------------------------------------------- */

static logctl_status find_tick(struct asking *asking, uint64_t *tick) {
    struct runs *runs = &asking->viewer->runs;
    const struct span span = cells_span(asking->viewer, asking->handles);
    const char *move = question_text(asking->question, "move");
    long steps = move != NULL ? strtol(move, NULL, 10) : 0;
    const int direction = (steps > 0) - (steps < 0);
    steps = steps > MOST_STEPS || steps < -MOST_STEPS ? MOST_STEPS : labs(steps);
    *tick = *tick < span.from ? span.from : *tick > span.to ? span.to : *tick;
    logctl_status status = LOGCTL_OK;
    for (long i = 0; status == LOGCTL_OK && i < steps; i++) {
        status = runs_step(runs, asking->handles, span, direction, tick);
    }
    struct span lost;
    pthread_mutex_lock(&runs->lock);
    const struct run *loser = runs_find_lost(runs, *tick, &lost);
    pthread_mutex_unlock(&runs->lock);
    if (loser != NULL && lost.from <= *tick) {
        cli_note("%s: ticks %" PRIu64 " to %" PRIu64 " are lost to damage",
                 runs->names[loser - runs->sides], lost.from, lost.to);
        return LOGCTL_E_RANGE;
    }
    status = status < 0 ? status : runs_step(runs, asking->handles, span, 0, tick);
    return status == LOGCTL_END ? runs_step(runs, asking->handles, span, 1, tick) : status;
}

static void write_moment(struct json *json, const logctl_moment *moment) {
    json_tick(json, "tick", true, moment->tick);
    lc_json_uint_if(json, "phase", moment->made < moment->move_count, moment->made - 1);
    lc_json_text(json, "not_compared", moment->not_compared);
    json_array(json, "hashes");
    for (size_t side = 0; side < SIDES; side++) {
        if (lc_json_null_unless(json, NULL, moment->cursors[side] != NULL)) {
            lc_json_hash(json, NULL, logctl_cursor_hash(moment->cursors[side]));
        }
    }
    lc_json_close(json);
    json_array(json, "recorded");
    json_flag(json, NULL, moment->recorded[0]);
    json_flag(json, NULL, moment->recorded[1]);
    lc_json_close(json);
    json_array(json, "phases");
    for (size_t i = 0; i < moment->move_count; i++) {
        json_array(json, NULL);
        for (size_t side = 0; side < SIDES; side++) {
            const char *name = moment->moves[i].names[side];
            lc_json_text(json, NULL, !moment->moves[i].moves[side] ? NULL : name ? name : "");
        }
        lc_json_close(json);
    }
    lc_json_close(json);
}

/* ---- The rows ------------------------------------------------------------------------------- */

static logctl_status read_columns(const struct frame *frame, struct named_key key,
                                  const logctl_column *columns[SIDES]) {
    logctl_status status = LOGCTL_OK;
    for (size_t side = 0; side < SIDES; side++) {
        logctl_cursor *cursor = frame->moment->cursors[side];
        columns[side] = NULL;
        if (status >= 0 && cursor != NULL && key.sides[side] != NULL) {
            status = logctl_cursor_column(cursor, key.numbers[side], &columns[side]);
        }
    }
    return status;
}

static bool next_frame_key(const struct frame *frame, size_t *at, struct named_key *key) {
    const struct asking *asking = frame->asking;
    return next_key(asking->viewer, asking->handles, asking->pair, frame->table, at, key);
}

/* Rows with no value are listed last and by rid, so the first rids are needed for any order. */
static logctl_status keep_ends(const struct frame *frame, struct thinning thinning, size_t top,
                               size_t most_odd) {
    memset(thinning.kept, true, top);
    memset(thinning.kept + frame->rows->count - top, true, top);
    const struct question *question = frame->question;
    if (frame->rows->errors != NULL && question_allows(question, "sort", by_error)) {
        keep_extremes(thinning, NULL, top, -1);
    }
    logctl_status status = LOGCTL_OK;
    struct named_key key;
    for (size_t at = 0; status >= 0 && next_frame_key(frame, &at, &key);) {
        const logctl_column *columns[SIDES];
        if (question_allows(question, "sort", EITHER(key)->column) &&
            (status = read_columns(frame, key, columns)) >= 0) {
            keep_extremes(thinning, columns, top, 1);
            keep_extremes(thinning, columns, top, -1);
            for (size_t side = 0; side < SIDES && most_odd > 0; side++) {
                keep_outliers(thinning, side, columns[side], most_odd);
            }
        }
    }
    return status;
}

static logctl_status thin(struct frame *frame) {
    const struct question *question = frame->question;
    const logctl_paired_rows *rows = frame->rows;
    struct cli_number most = {.value = UINT64_MAX}, top = {0}, layer = {0};
    if (!question_number(question, "most", &most) || !question_number(question, "top", &top) ||
        !question_number(question, "layer", &layer)) {
        return LOGCTL_E_INVALID;
    }
    const logctl_table_info *table = EITHER(frame->table);
    table = table->rank == 0 && frame->table.sides[1] ? frame->table.sides[1] : table;
    uint64_t factor = 1;
    logctl_status status = LOGCTL_OK;
    frame->count = rows->count;
    if (rows->count > most.value && rows->count > top.value) {
        const struct thinning thinning = {rows, allocate(rows->count, sizeof(bool))};
        factor = most.value > 0 ? keep_sample(thinning, table, most.value, layer) : 1;
        keep_named(thinning, table, question);
        keep_extremes(thinning, NULL, rows->errors ? top.value + most.value / 8 : 0, 1);
        status = keep_ends(frame, thinning, top.value, most.value / 64);
        frame->places = allocated(malloc(rows->count * sizeof *frame->places));
        frame->count = 0;
        for (uint32_t place = 0; place < rows->count; place++) {
            frame->places[frame->count] = place;
            frame->count += thinning.kept[place];
        }
        free(thinning.kept);
    }
    struct json *json = &frame->asking->json;
    json_uint(json, "count", frame->count);
    json_uint(json, "top", top.value);
    json_uint(json, "stride", table->rank > 0 ? factor : 1);
    json_flag(json, "is_thinned", factor > 1);
    return status;
}

/* ---- The arrays ----------------------------------------------------------------------------- */

static size_t place_at(const struct frame *frame, size_t i) {
    return frame->places != NULL ? frame->places[i] : i;
}

/* Room for one more, which is zeroed. */
static char *array_room(struct frame *frame, size_t size) {
    struct bytes *arrays = &frame->asking->arrays;
    RESERVE(arrays->data, arrays->capacity, arrays->size + size + ALIGNMENT);
    return memset(arrays->data + arrays->size, 0, size + ALIGNMENT);
}

/* Takes that room, unless the last array of its kind is the same, as B's often is A's. */
static void add_array(struct frame *frame, const char *name, size_t size, bool is_mask) {
    struct bytes *arrays = &frame->asking->arrays;
    if (size != frame->sizes[is_mask] ||
        memcmp(arrays->data + frame->offsets[is_mask], arrays->data + arrays->size, size) != 0) {
        frame->sizes[is_mask] = size;
        frame->offsets[is_mask] = arrays->size;
        arrays->size += size + -size % ALIGNMENT;
    }
    json_uint(&frame->asking->json, name, frame->offsets[is_mask]);
}

static inline void gather(char *to, const char *from, size_t width, const uint32_t *rows,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i] != LOGCTL_NO_ROW) {
            memcpy(to + i * width, from + rows[i] * width, width);
        }
    }
}

/* `rows` picks the elements, unless it is NULL. */
static void add_values(struct frame *frame, const char *name, const void *values, size_t width,
                       const uint32_t *rows) {
    if (!lc_json_null_unless(&frame->asking->json, name, width > 0)) {
        return;
    }
    char *to = array_room(frame, width * frame->count);
    if (rows == NULL) {
        memcpy(to, frame->count > 0 ? values : "", width * frame->count);
    } else if (width == sizeof(float)) { /* the usual width, as a constant */
        gather(to, values, sizeof(float), rows, frame->count);
    } else {
        gather(to, values, width, rows, frame->count);
    }
    add_array(frame, name, width * frame->count, false);
}

/* A NULL mask has every row. */
static void add_mask(struct frame *frame, const char *name, const uint8_t *mask,
                     const uint32_t *rows) {
    const size_t size = (frame->count + 7) / 8;
    uint8_t *to = (uint8_t *)array_room(frame, size);
    if (rows == NULL) {
        mask != NULL ? memcpy(to, mask, size) : memset(to, 0xff, size);
    }
    for (size_t i = 0; rows != NULL && i < frame->count; i++) {
        to[i / 8] |= (rows[i] != LOGCTL_NO_ROW && (!mask || logctl_mask_get(mask, rows[i])))
                     << i % 8;
    }
    add_array(frame, name, size, true);
}

static void write_rows(struct frame *frame) {
    struct json *json = &frame->asking->json;
    const logctl_paired_rows *rows = frame->rows;
    json_uint(json, "total", rows->count);
    json_uint(json, "differing", rows->differing);
    json_array(json, "rows");
    json_uint(json, NULL, rows->rows[0]->count);
    json_uint(json, NULL, rows->rows[1]->count);
    lc_json_close(json);
    json_array(json, "not_finite");
    json_uint(json, NULL, rows->not_finite[0]);
    json_uint(json, NULL, rows->not_finite[1]);
    lc_json_close(json);
    uint64_t *rids = (uint64_t *)array_room(frame, frame->count * sizeof *rids);
    size_t numbered = 0;
    json_array(json, "names");
    for (size_t i = 0; i < frame->count; i++) {
        const logctl_value rid = paired_rid(rows, place_at(frame, i));
        if (rid.type == LOGCTL_STR) {
            lc_json_value(json, NULL, &rid);
        } else {
            rids[numbered++] = rid.as.bits;
        }
    }
    lc_json_close(json);
    add_array(frame, "rids", numbered * sizeof *rids, false);
    add_values(frame, "errors", rows->errors, rows->errors ? sizeof(double) : 0, frame->places);
    json_array(json, "masks");
    for (size_t side = 0; side < SIDES; side++) {
        if (frame->places != NULL || rows->rows[side]->count < rows->count) {
            frame->owns[side] = allocate(frame->count, sizeof(uint32_t));
            for (size_t i = 0; i < frame->count; i++) {
                frame->owns[side][i] = rows->indexes[side][place_at(frame, i)];
            }
        }
        add_mask(frame, NULL, NULL, frame->owns[side]);
    }
    lc_json_close(json);
}

static void write_cells(struct frame *frame, const logctl_key_info *key,
                        const logctl_column *column, const uint32_t *rows) {
    struct json *json = &frame->asking->json;
    const bool is_text = column->type == LOGCTL_STR;
    lc_json_text(json, "type", logctl_type_name(column->type));
    add_values(frame, "values", column->values, is_text ? 0 : logctl_type_size(column->type), rows);
    add_mask(frame, "mask", column->mask, rows);
    if (lc_json_null_unless(json, "strings", is_text)) {
        json_array(json, "strings");
        for (size_t i = 0; i < frame->count; i++) {
            const size_t row = rows != NULL ? rows[i] : i;
            const logctl_value cell = row == LOGCTL_NO_ROW
                                          ? (logctl_value){0}
                                          : shown_value(key, logctl_column_value(column, row));
            lc_json_value(json, NULL, &cell);
        }
        lc_json_close(json);
    }
}

/* As in a comparison, a run that gives the key no scale has the other's. */
static void write_scale(struct json *json, struct named_key key, size_t side) {
    const logctl_key_info *other = key.sides[!side];
    const uint64_t own = key.sides[side]->scale;
    const uint64_t scale = own == 0 && other != NULL ? other->scale : own;
    lc_json_value(json, "scale", &(logctl_value){LOGCTL_U64, scale != 0, {scale}});
}

static logctl_status write_column(struct frame *frame, struct named_key key) {
    struct json *json = &frame->asking->json;
    const logctl_column *columns[SIDES];
    const logctl_status status = read_columns(frame, key, columns);
    const uint8_t *differs = NULL;
    for (size_t i = 0; i < frame->rows->key_count; i++) {
        const logctl_key_mask *each = &frame->rows->keys[i];
        differs = each->key == key.sides[0] || each->key == key.sides[1] ? each->mask : differs;
    }
    json_object(json, NULL);
    lc_json_text(json, "column", EITHER(key)->column);
    if (lc_json_null_unless(json, "differs", differs != NULL)) {
        add_mask(frame, "differs", differs, frame->places);
    }
    json_array(json, "sides");
    for (size_t side = 0; status >= 0 && side < SIDES; side++) {
        if (json_object_if(json, NULL, columns[side] != NULL)) {
            write_cells(frame, key.sides[side], columns[side], frame->owns[side]);
            write_scale(json, key, side);
            lc_json_close(json);
        }
    }
    lc_json_close(json);
    lc_json_close(json);
    return status;
}

static logctl_status write_table(struct asking *asking, const struct question *question,
                                 const char *name) {
    struct desk *desk = &asking->viewer->desk;
    struct frame frame = {.asking = asking,
                          .question = question,
                          .table = table_named(asking->handles, name),
                          .moment = desk->moment};
    logctl_status status = logctl_pair_rows(asking->pair, name, &frame.rows);
    status = status < 0 ? status : thin(&frame);
    desk->rows = frame.rows;
    if (status >= 0) {
        write_rows(&frame);
    }
    json_array(&asking->json, "columns");
    struct named_key key;
    for (size_t at = 0; status >= 0 && next_frame_key(&frame, &at, &key);) {
        if (question_allows(question, "key", EITHER(key)->column)) {
            status = write_column(&frame, key);
        }
    }
    lc_json_close(&asking->json);
    free(frame.places);
    free(frame.owns[0]);
    free(frame.owns[1]);
    return status;
}

/* A few rows of each table that events= names, which saves a question for each. */
static logctl_status write_events(struct asking *asking) {
    struct question few = {0};
    question_add_number(&few, "most", EVENTS_DRAWN);
    question_add_number(&few, "top", EVENTS_LISTED);
    question_add(&few, "sort", by_error);
    logctl_status status = LOGCTL_OK;
    const struct parameter *name = NULL;
    json_array(&asking->json, "events");
    for (size_t at = 0; status >= 0 && (name = question_next(asking->question, "events", &at));) {
        json_object(&asking->json, NULL);
        status = write_table(asking, &few, name->value);
        lc_json_close(&asking->json);
    }
    question_free(&few);
    return status;
}

logctl_status answer_frame(struct asking *asking) {
    const struct question *question = asking->question;
    const logctl_moment **moment = &asking->viewer->desk.moment;
    const char *name = question_text(question, "table");
    struct cli_number tick = {0};
    struct cli_number phase = {.value = LOGCTL_TICK_END};
    if (!question_number(question, "tick", &tick) || !question_number(question, "phase", &phase)) {
        return LOGCTL_E_INVALID;
    }
    logctl_status status = find_tick(asking, &tick.value);
    status = status < 0 ? status : logctl_pair_seek(asking->pair, tick.value, phase.value, moment);
    if (status >= 0) {
        write_moment(&asking->json, *moment);
        status = write_table(asking, question, name != NULL ? name : "");
    }
    return status < 0 ? status : write_events(asking);
}
