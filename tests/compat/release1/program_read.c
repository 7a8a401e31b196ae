/* Reading and comparing. */
#include "program.h"

static void read_description(logctl_log *log) {
    const logctl_log_info *info = logctl_info(log);
    CHECK(strcmp(info->path, "run.log") == 0 && info->format_version >= 1 && info->file_bytes > 0);
    CHECK(info->writer == LOGCTL_WRITER_CLOSED && info->tick_count == 10 && info->last_tick == 18);

    const logctl_codebook *codebook = logctl_log_codebook(log);
    uint32_t number = 0;
    CHECK(logctl_table_count(codebook) == 3 && logctl_key_at(codebook, KEYS) == NULL);
    CHECK(logctl_find_table(codebook, "car", &number) == LOGCTL_OK && number == CAR);
    CHECK(logctl_find_key(codebook, "body.hp", &number) == LOGCTL_OK && number == HP);
    const logctl_table_info *table = logctl_table_at(codebook, HIT);
    CHECK(strcmp(table->name, "hit") == 0 && table->flags == LOGCTL_EVENTS);
    CHECK(table->key_count == 1 && table->keys[0] == FORCE);
    const logctl_key_info *key = logctl_key_at(codebook, X);
    CHECK(strcmp(key->name, "body.x") == 0 && strcmp(key->column, "x") == 0 && key->table == BODY);
    CHECK(key->type == LOGCTL_F32 && strcmp(key->system, "motion") == 0 && key->system_order == 3);
    CHECK(strcmp(logctl_meta(codebook, logctl_meta_name(codebook, 0)), "0.5") == 0);

    /* Sizes and the places of keyframes are the writer's to choose. */
    const logctl_sizes *sizes = NULL;
    uint64_t keyframe = 0;
    OK(logctl_measure(log, &sizes));
    CHECK(sizes->key_bytes[X] > 0 && sizes->table_bytes[BODY] > 0 && sizes->tick_bytes > 0);
    size_t count = sizes->keyframe_count;
    uint64_t latest = count > 0 ? sizes->keyframe_ticks[count - 1] : 0;
    CHECK(logctl_find_keyframe(log, 18, &keyframe) == (count > 0 ? LOGCTL_OK : LOGCTL_END));
    CHECK(keyframe == latest);
}

static void read_cursor(logctl_log *log) {
    const logctl_key keys[] = {X, Y, HP, AGE, NAME};
    logctl_cursor_options options = {sizeof options, keys, 5};
    logctl_cursor *cursor = NULL;
    const logctl_rows *rows = NULL;
    const logctl_column *column = NULL;
    OK(logctl_cursor_open(log, &options, &cursor));
    CHECK(logctl_cursor_seek(cursor, 19) == LOGCTL_E_RANGE);
    OK(logctl_cursor_seek(cursor, 5));
    CHECK(logctl_cursor_tick(cursor) == 4 && logctl_cursor_hash(cursor) == hash_at(log, 4));
    OK(logctl_cursor_rows(cursor, HIT, &rows));
    CHECK(rows->count == 0);
    OK(logctl_cursor_step(cursor));
    OK(logctl_cursor_rows(cursor, CAR, &rows));
    CHECK(rows->count == 1 && rows->rids == NULL && is_text(rows->names[0], "van"));
    OK(logctl_cursor_rows(cursor, BODY, &rows));
    CHECK(rows->count == 3 && rows->names == NULL && rows->rids[2] == 4);
    OK(logctl_cursor_column(cursor, X, &column));
    CHECK(column->key == X && column->type == LOGCTL_F32 && column->count == 3);
    CHECK(((const float *)column->values)[1] == 16);
    const uint64_t bits[] = {[Y] = 0x3fe0000000000000, [HP] = 0xff, [AGE] = UINT64_MAX};
    for (logctl_key key = Y; key <= AGE; key++) {
        OK(logctl_cursor_column(cursor, key, &column));
        logctl_value value = logctl_column_value(column, 0);
        CHECK(value.present && value.type == column->type && value.as.bits == bits[key]);
    }
    OK(logctl_cursor_column(cursor, NAME, &column));
    CHECK(!logctl_mask_get(column->mask, 0) && logctl_mask_get(column->mask, 1));
    CHECK(is_text(logctl_column_value(column, 1).as.str, "Ada"));
    OK(logctl_cursor_seek(cursor, 18));
    CHECK(logctl_cursor_step(cursor) == LOGCTL_END);
    logctl_cursor_close(cursor);
}

static void read_windows(logctl_log *log) {
    const logctl_key keys[] = {X, HP, AWAKE};
    const uint64_t rids[] = {2, 1};
    SOILED(logctl_window_options, options);
    options.keys = keys;
    options.with = keys + 1;
    options.without = keys + 2;
    options.key_count = options.with_count = options.without_count = 1;
    options.rids = rids;
    options.names = NULL;
    options.rid_count = 2;
    options.start_at_from = true;
    options.every = 2;
    options.batch_bytes = 1 << 20;
    logctl_window *window = NULL;
    const logctl_batch *batch = NULL;
    OK(logctl_window_open(log, BODY, 7, 14, &options, &window));
    OK(logctl_window_next(window, &batch));
    CHECK(batch->tick_count == 3 && batch->ticks[0] == 7 && batch->ticks[2] == 14);
    CHECK(batch->offsets[1] == 0 && batch->offsets[3] == 2 && batch->row_ticks[0] == 10);
    CHECK(batch->rows->count == 2 && batch->rows->rids[1] == 1 && batch->column_count == 1);
    CHECK(((const float *)batch->columns[0]->values)[1] == 14);
    CHECK(logctl_window_next(window, &batch) == LOGCTL_END);
    logctl_window_close(window);

    const logctl_str cab = {"cab", 3};
    options = (logctl_window_options){.size = sizeof options, .names = &cab, .rid_count = 1};
    OK(logctl_window_open(log, CAR, 0, 18, &options, &window));
    OK(logctl_window_next(window, &batch));
    CHECK(batch->rows->count == 2 && ((const uint16_t *)batch->columns[0]->values)[1] == 30);
    logctl_window_close(window);
}

static void read_history(logctl_log *log) {
    const logctl_key key = X;
    logctl_history_options options = {sizeof options, &key, 1};
    logctl_value rid = {.type = LOGCTL_U64, .present = true, .as.bits = 4};
    logctl_history *history = NULL;
    const logctl_change *change = NULL;
    OK(logctl_history_open(log, BODY, rid, 0, 18, &options, &history));
    OK(logctl_history_next(history, &change));
    CHECK(change->tick == 0 && change->kind == LOGCTL_CHANGE_BORN && change->key == X);
    CHECK(!change->before.present && change->after.as.bits == 0xbf800000);
    OK(logctl_history_next(history, &change));
    CHECK(change->tick == 12 && change->kind == LOGCTL_CHANGE_DELETED && change->before.present);
    CHECK(logctl_history_next(history, &change) == LOGCTL_END);
    logctl_history_close(history);
}

void read_back(logctl_log *log) {
    read_description(log);
    read_cursor(log);
    read_windows(log);
    read_history(log);
}

static void check_divergence(const logctl_divergence *found) {
    CHECK(found->tick == 6 && found->recorded_in_a && found->recorded_in_b && found->count == 1);
    CHECK(found->listed == 1 && found->row_count == 1 && found->max_error == 0.25);
    const logctl_difference *cell = found->differences[0];
    CHECK(strcmp(cell->key->name, "body.x") == 0 && cell->rid.as.bits == 2);
    CHECK(cell->a.as.bits == 0x41800000 && cell->b.as.bits == 0x41820000);
    CHECK(cell->has_ulp && cell->ulp == 0x20000 && cell->row_in_a && cell->row_in_b);
    const logctl_key_divergence *key = found->keys[0];
    CHECK(found->key_count == 1 && key->key == cell->key && !key->is_event && key->count == 1);
    CHECK(key->max_error == 0.25 && key->listed == 1 && key->differences[0]->ulp == cell->ulp);
}

static void compare_cells(logctl_log *log, logctl_log *other) {
    const char *const globs[] = {"body.*", "y"};
    logctl_tolerance tolerances[] = {{"x", LOGCTL_TOLERANCE_ABS, 0.125},
                                     {NULL, LOGCTL_TOLERANCE_REL, 1e-9},
                                     {NULL, LOGCTL_TOLERANCE_ULP, 4}};
    int calls = 0;
    SOILED(logctl_compare_options, options);
    options.from = 2;
    options.to = 16;
    options.has_to = options.overlap = options.common_ticks = options.follow = true;
    options.limit = 5;
    options.progress = count_calls;
    options.context = &calls;
    options.keys = globs;
    options.ignore = globs + 1;
    options.key_count = options.ignore_count = 1;
    options.tolerances = tolerances;
    options.tolerance_count = 3;
    options.offset = 0;
    logctl_comparison *comparison = NULL;
    const logctl_divergence *found = NULL;
    OK(logctl_compare_open(log, other, &options, &comparison));
    const logctl_comparison_info *info = logctl_compare_info(comparison);
    OK(logctl_compare_next(comparison, &found));
    check_divergence(found);
    CHECK(found->hash_a == hash_at(log, 6) && found->hash_b == hash_at(other, 6));
    CHECK(info->equal_count == 2 && info->first_equal == 2 && info->last_equal == 4);
    CHECK(logctl_compare_next(comparison, &found) == LOGCTL_OK && found->tick == 8);
    CHECK(logctl_compare_next(comparison, &found) == LOGCTL_END && calls > 0);
    CHECK(info->tick_count == 8 && info->first_tick == 2 && info->last_tick == 16);
    CHECK(info->first_equal == 10 && !info->spans_differ);
    logctl_compare_close(comparison);

    tolerances[0].bound = 0.25;
    OK(logctl_compare_open(log, other, &options, &comparison));
    CHECK(logctl_compare_next(comparison, &found) == LOGCTL_END);
    logctl_compare_close(comparison);
}

void compare(logctl_log *log) {
    record(create("other.log"), 18, 6);
    record(create("short.log"), 10, UINT64_MAX);
    logctl_log *other = open_log("other.log");
    logctl_log *shorter = open_log("short.log");
    compare_cells(log, other);

    logctl_comparison *comparison = NULL;
    const logctl_divergence *found = NULL;
    OK(logctl_compare_open(log, shorter, NULL, &comparison));
    CHECK(logctl_compare_next(comparison, &found) == LOGCTL_END);
    const logctl_comparison_info *info = logctl_compare_info(comparison);
    CHECK(info->spans_differ && info->span_tick == 12 && info->span_in_a);
    logctl_compare_close(comparison);

    const uint64_t ticks[] = {104, 106};
    const uint64_t hashes[] = {hash_at(other, 4), hash_at(other, 6)};
    logctl_run ours = {.size = sizeof ours, .log = log};
    logctl_run theirs = {sizeof theirs, NULL, "theirs", 2, ticks, hashes};
    logctl_compare_options options = {.size = sizeof options, .offset = 100};
    OK(logctl_compare_open_runs(&ours, &theirs, &options, &comparison));
    OK(logctl_compare_next(comparison, &found));
    CHECK(found->tick == 6 && found->count == 0 && found->hash_b == hashes[1]);
    logctl_compare_close(comparison);
    logctl_close(other);
    logctl_close(shorter);
}
