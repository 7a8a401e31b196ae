/* Recording, copying and upkeep. */
#include "program.h"

#include <unistd.h>

/* The world hash of tick 18, whose formula never changes. */
#define LAST_HASH UINT64_C(0x16534efdf0bd2250)

static const char *const files[] = {"run.log",   "copy.log",  "loaded.log", "saved.log",
                                    "other.log", "short.log", "kept.log",   "run.stream"};

logctl_writer *create(const char *path) {
    SOILED(logctl_writer_options, options);
    options.buffer_bytes = 1 << 16;
    options.flush_ms = 100;
    options.keyframe_spacing = 1;
    options.segment_values = 16;
    options.keep_ticks = strcmp(path, "kept.log") == 0 ? 3 : 0;
    logctl_writer *writer = NULL;
    OK(logctl_writer_open(path, &options, &writer));
    return writer;
}

logctl_log *open_log(const char *path) {
    logctl_log *log = NULL;
    OK(logctl_open(path, &log));
    return log;
}

uint64_t hash_at(logctl_log *log, uint64_t tick) {
    const logctl_hashes *hashes = NULL;
    OK(logctl_read_hashes(log, tick, &hashes));
    CHECK(hashes->count >= 1 && hashes->ticks[0] == tick);
    return hashes->hashes[0];
}

bool count_calls(void *calls, uint64_t tick) {
    ++*(int *)calls;
    return tick <= 18;
}

static void declare(logctl_writer *writer) {
    static const char *const keys[KEYS][2] = {
        {"body.x", "f32"},    {"body.y", "f64"},     {"body.hp", "i8"},    {"body.age", "u64"},
        {"body.name", "str"}, {"body.awake", "tag"}, {"car.speed", "u16"}, {"hit.force", "i32"}};
    logctl_table table = 0;
    OK(logctl_declare_table(writer, "body", 0, NULL));
    OK(logctl_declare_table(writer, "car", LOGCTL_STRING_RIDS, NULL));
    OK(logctl_declare_table(writer, "hit", LOGCTL_EVENTS, &table));
    CHECK(table == HIT);
    for (logctl_key i = 0; i < KEYS; i++) {
        logctl_type type = LOGCTL_BOOL;
        logctl_key key = 0;
        OK(logctl_type_parse(keys[i][1], &type));
        OK(logctl_declare_key(writer, keys[i][0], type, &key));
        CHECK(key == i && strcmp(logctl_type_name(type), keys[i][1]) == 0);
    }
    OK(logctl_declare_system(writer, X, "motion", 3));
    OK(logctl_set_meta(writer, "dt", "0.5"));
    CHECK(logctl_key_count(logctl_writer_codebook(writer)) == KEYS);
}

static void write_tick(logctl_writer *writer, uint64_t tick, bool faulty) {
    logctl_writer *lane = NULL;
    uint64_t rid = 0;
    float x[] = {(float)tick, (float)tick + (faulty ? 10.25F : 10), 99};
    OK(logctl_set_column(writer, X, (uint64_t[]){1, 2, 3}, x, (uint8_t[]){3}, 3));
    OK(logctl_set_f32(writer, X, 4, -1));
    OK(tick < 10 ? logctl_set(writer, AWAKE, 1, NULL) : logctl_unset(writer, AWAKE, 1));
    OK(tick < 12 ? LOGCTL_OK : logctl_delete(writer, BODY, 4));
    OK(logctl_set_int(writer, HP, 1, -1));
    OK(logctl_set_str(writer, NAME, 2, "Ada", 3));
    OK(logctl_lane(writer, 1, &lane));
    OK(logctl_set_f64(lane, Y, 1, 0.5));
    OK(logctl_set_f64(writer, Y, 1, 7)); /* lane 1 comes after it */
    OK(logctl_set_uint(lane, AGE, 1, 7));
    OK(logctl_join(writer));
    OK(logctl_set_uint(writer, AGE, 1, UINT64_MAX));
    OK(logctl_clear(writer, CAR));
    OK(logctl_string_rid(writer, tick < 4 ? "cab" : "van", 3, &rid));
    OK(logctl_set(writer, SPEED, rid, &(uint16_t){30}));
    OK(logctl_emit(writer, HIT, 2, &rid));
    OK(logctl_set_column(writer, FORCE, NULL, (int32_t[]){5, -6}, NULL, 2));
    OK(logctl_end_tick(writer, tick));
}

void record(logctl_writer *writer, uint64_t last, uint64_t fault) {
    declare(writer);
    for (uint64_t tick = 0; tick <= last; tick += 2) {
        write_tick(writer, tick, tick >= fault && tick - fault < 4);
    }
    OK(logctl_writer_close(writer));
}

static void check_span(const char *path, uint64_t first, uint64_t last) {
    logctl_log *log = open_log(path);
    CHECK(logctl_info(log)->first_tick == first && logctl_info(log)->last_tick == last);
    CHECK(last != 18 || hash_at(log, 18) == LAST_HASH);
    logctl_close(log);
}

static void write_on_and_go_back(logctl_log *log) {
    logctl_writer *writer = create("run.log");
    logctl_writer *second = NULL;
    uint64_t last = 0;
    CHECK(logctl_writer_open("run.log", NULL, &second) == LOGCTL_E_BUSY);
    CHECK(logctl_writer_last_tick(writer, &last) && last == 18);
    CHECK(logctl_set_int(writer, HP, 1, 1000) == LOGCTL_E_INVALID && *logctl_error() != '\0');
    OK(logctl_clear(writer, BODY));
    logctl_discard_tick(writer);
    write_tick(writer, 20, false);
    OK(logctl_flush(writer));

    struct {
        logctl_counters counters;
        uint64_t beyond;
    } room = {.counters.size = sizeof room.counters, .beyond = 77};
    const logctl_counters *counters = &room.counters;
    logctl_writer_counters(writer, &room.counters);
    CHECK(counters->ticks == 1 && counters->durable_ticks == 1 && counters->refused == 1);
    CHECK(counters->buffered_bytes > 0 && counters->stored_bytes > 0 && counters->segments >= 1);
    CHECK(counters->keyframes <= 2 && (counters->waits > 0 || counters->wait_ns == 0));
    CHECK(room.beyond == 77);

    OK(logctl_refresh(log));
    CHECK(logctl_info(log)->last_tick == 20 && logctl_info(log)->writer == LOGCTL_WRITER_LIVE);
    OK(logctl_rewind(writer, 18));
    OK(logctl_clear(writer, BODY));
    CHECK(logctl_writer_close(writer) == LOGCTL_DISCARDED);
    OK(logctl_refresh(log));
    check_span("run.log", 0, 18);
}

static ptrdiff_t read_file(void *file, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, file);
}

static void copy(logctl_log *log) {
    int calls = 0;
    SOILED(logctl_copy_options, options);
    options.resume = true;
    options.progress = count_calls;
    options.context = &calls;
    logctl_writer *writer = create("copy.log");
    OK(logctl_copy(log, 4, 10, writer, NULL));
    OK(logctl_copy(log, 0, 18, writer, &options));
    OK(logctl_writer_close(writer));
    CHECK(calls > 0);
    check_span("copy.log", 4, 18);

    char magic[4];
    FILE *file = fopen("run.stream", "w+");
    CHECK(file != NULL);
    OK(logctl_writer_open_stream(fileno(file), NULL, &writer));
    record(writer, 18, UINT64_MAX);
    CHECK(pread(fileno(file), magic, 4, 0) == 4 && memcmp(magic, LOGCTL_STREAM_MAGIC, 4) == 0);
    CHECK(fseek(file, 0, SEEK_SET) == 0);
    writer = create("loaded.log");
    OK(logctl_copy_stream(read_file, file, "run.stream", writer, &options));
    OK(logctl_writer_close(writer));
    fclose(file);
    check_span("loaded.log", 0, 18);
}

static void note_loss(void *lost, const logctl_damage *damage) {
    CHECK(*damage->message != '\0');
    if (damage->loses_ticks) {
        ((uint64_t *)lost)[0] = damage->first_tick;
        ((uint64_t *)lost)[1] = damage->last_tick;
    }
}

/* Copies tests/golden/truncated.log with damage in its first segment. */
static void copy_damaged(const char *golden, const char *path) {
    static char bytes[1 << 17];
    FILE *from = fopen(golden, "r");
    FILE *to = fopen(path, "w");
    CHECK(from != NULL && to != NULL);
    size_t size = fread(bytes, 1, sizeof bytes, from);
    bytes[45000] ^= 1;
    CHECK(fwrite(bytes, 1, size, to) == size && fclose(to) == 0 && fclose(from) == 0);
}

static void keep_up(const char *golden) {
    OK(logctl_prune("copy.log", 7));
    check_span("copy.log", 8, 18);
    OK(logctl_truncate("copy.log", 13));
    check_span("copy.log", 8, 12);
    record(create("kept.log"), 18, UINT64_MAX);
    check_span("kept.log", 14, 18);

    int calls = 0;
    uint64_t lost[2] = {7, 7};
    logctl_check_options options = {sizeof options, NULL, count_calls, &calls};
    OK(logctl_verify("run.log", &options));
    CHECK(calls > 0);
    logctl_writer *writer = create("saved.log");
    OK(logctl_salvage("run.stream", writer, &options));
    OK(logctl_writer_close(writer));
    check_span("saved.log", 0, 18);
    copy_damaged(golden, "copy.log");
    options = (logctl_check_options){sizeof options, note_loss, NULL, lost};
    CHECK(logctl_verify("copy.log", &options) == LOGCTL_E_DAMAGED && lost[0] == 0 && lost[1] == 29);
}

int main(int argc, char **argv) {
    char folder[] = "compat-XXXXXX";
    char *golden = argc == 2 ? realpath(argv[1], NULL) : NULL;
    CHECK(golden != NULL && mkdtemp(folder) != NULL && chdir(folder) == 0);
    CHECK(strchr(logctl_version(), '.') != NULL);
    CHECK(logctl_type_size(LOGCTL_STR) == sizeof(logctl_str) && logctl_type_size(LOGCTL_I16) == 2);

    logctl_log *log = NULL;
    CHECK(logctl_open("run.log", &log) == LOGCTL_E_MISSING);
    record(create("run.log"), 18, UINT64_MAX);
    log = open_log("run.log");
    read_back(log);
    compare(log);
    write_on_and_go_back(log);
    copy(log);
    logctl_close(log);
    CHECK(logctl_open("run.stream", &log) == LOGCTL_E_FORMAT);
    keep_up(golden);

    free(golden);
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++) {
        CHECK(remove(files[i]) == 0);
    }
    CHECK(chdir("..") == 0 && rmdir(folder) == 0);
    return 0;
}
