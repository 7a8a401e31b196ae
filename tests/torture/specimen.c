#include "specimen.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ROWS = 200, FREE_ROOT_AT = 80, MAIN_ROOT_AT = 128, TRANSACTION_AT = 144 };

void give_up(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s (last error: %s)\n", file, line, condition, logctl_error());
    _exit(1);
}

/* Crowded steps make records that need pages of their own. */
static size_t rows_at(int step) {
    return step % 32 == 20 ? MAX_ROWS : 5 + (size_t)step % 3;
}

static uint64_t rid_at(int step, size_t row) {
    return row + (uint64_t)step / 4;
}

static uint64_t noise_at(int step, uint64_t rid) {
    uint64_t x = (rid * 1000 + (uint64_t)step + 1) * 0x9e3779b97f4a7c15;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
}

static const char *mood_at(int step, uint64_t rid) {
    static const char *const moods[] = {"calm", "hungry", "asleep"};
    return moods[(rid + (uint64_t)step / 5) % 3];
}

logctl_status write_step(logctl_writer *writer, int step, bool wrong_branch) {
    REQUIRE(logctl_declare_key(writer, "cell.noise", LOGCTL_U64, NULL) == LOGCTL_OK);
    REQUIRE(logctl_declare_key(writer, "cell.mood", LOGCTL_STR, NULL) == LOGCTL_OK);
    logctl_clear(writer, 0);
    for (size_t row = 0; row < rows_at(step); row++) {
        uint64_t rid = rid_at(step, row);
        logctl_set_uint(writer, 0, rid, noise_at(step, rid) + wrong_branch);
        logctl_set_str(writer, 1, rid, mood_at(step, rid), strlen(mood_at(step, rid)));
    }
    return logctl_end_tick(writer, tick_of(step));
}

void require_true_world(logctl_cursor *cursor) {
    int step = step_of(logctl_cursor_tick(cursor));
    const logctl_rows *rows;
    const logctl_column *noise;
    const logctl_column *mood;
    REQUIRE(tick_of(step) == logctl_cursor_tick(cursor));
    REQUIRE(logctl_cursor_rows(cursor, 0, &rows) == LOGCTL_OK && rows->count == rows_at(step));
    REQUIRE(logctl_cursor_column(cursor, 0, &noise) == LOGCTL_OK);
    REQUIRE(logctl_cursor_column(cursor, 1, &mood) == LOGCTL_OK);
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t rid = rid_at(step, row);
        logctl_str text = logctl_column_value(mood, row).as.str;
        REQUIRE(rows->rids[row] == rid);
        REQUIRE(logctl_column_value(noise, row).as.bits == noise_at(step, rid));
        REQUIRE(text.size == strlen(mood_at(step, rid)));
        REQUIRE(memcmp(text.data, mood_at(step, rid), text.size) == 0);
    }
}

bool is_abandoned(logctl_cursor *cursor) {
    int step = step_of(logctl_cursor_tick(cursor));
    const logctl_column *noise;
    REQUIRE(logctl_cursor_column(cursor, 0, &noise) == LOGCTL_OK && noise->count > 0);
    return logctl_column_value(noise, 0).as.bits == noise_at(step, rid_at(step, 0)) + 1;
}

static void write_steps(logctl_writer *writer, int from, int to, bool wrong_branch) {
    for (int step = from; step < to; step++) {
        REQUIRE(write_step(writer, step, wrong_branch) == LOGCTL_OK);
        REQUIRE(step % 2 == 0 || logctl_flush(writer) == LOGCTL_OK);
    }
}

static void write_run(struct specimen *specimen) {
    logctl_writer_options options = {.size = sizeof options, .keyframe_spacing = 32};
    logctl_writer *writer;
    int fd = open(specimen->path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (specimen->shape == STREAM) {
        REQUIRE(logctl_writer_open_stream(fd, &options, &writer) == LOGCTL_OK);
    } else {
        unlink(specimen->path);
        REQUIRE(logctl_writer_open(specimen->path, &options, &writer) == LOGCTL_OK);
    }
    write_steps(writer, 0, 41, false);
    if (specimen->shape == TRUNCATED) { /* abandoned branches linger in the free pages */
        write_steps(writer, 41, STEPS, true);
        REQUIRE(logctl_rewind(writer, tick_of(40)) == LOGCTL_OK);
        specimen->last = 70;
    }
    write_steps(writer, 41, specimen->last + 1, false);
    write_steps(writer, specimen->last + 1, STEPS, true);
    REQUIRE(logctl_writer_close(writer) == LOGCTL_OK);
    close(fd);
    if (specimen->shape == TRUNCATED) {
        REQUIRE(logctl_truncate(specimen->path, tick_of(specimen->last)) == LOGCTL_OK);
    } else if (specimen->shape == PRUNED) {
        specimen->first = 33;
        REQUIRE(logctl_prune(specimen->path, tick_of(specimen->first)) == LOGCTL_OK);
    }
}

static uint64_t number_at(const void *bytes, size_t offset, size_t width) {
    uint64_t number = 0;
    memcpy(&number, (const char *)bytes + offset, width);
    return number;
}

static void add_part(struct specimen *specimen, struct part part) {
    REQUIRE(specimen->part_count < MAX_PARTS);
    specimen->parts[specimen->part_count++] = part;
}

static size_t add_record(struct specimen *specimen, size_t offset) {
    const uint8_t *header = specimen->bytes + offset;
    size_t size = number_at(header, 16, 4);
    add_part(specimen,
             (struct part){RECORD, offset, size, (char)header[6], step_of(number_at(header, 24, 8)),
                           step_of(number_at(header, 32, 8))});
    return size;
}

/* A page's header and node offsets, and the headers and keys of its nodes; not their values. */
static void add_page(struct specimen *specimen, enum region region, size_t page) {
    size_t at = page * PAGE;
    size_t lower = number_at(specimen->bytes, at + 12, 2);
    size_t upper = number_at(specimen->bytes, at + 14, 2);
    add_part(specimen, (struct part){.region = region, .offset = at, .size = lower});
    if (region != LEAF) {
        add_part(specimen,
                 (struct part){.region = region, .offset = at + upper, .size = PAGE - upper});
        return;
    }
    for (size_t i = 16; i < lower; i += 2) {
        size_t node = at + number_at(specimen->bytes, at + i, 2);
        bool large = specimen->bytes[node + 4] == 1;
        add_part(specimen, (struct part){.region = LEAF, .offset = node, .size = large ? 25 : 17});
        if (large) {
            size_t overflow = number_at(specimen->bytes, node + 17, 8) * PAGE;
            add_part(specimen, (struct part){.region = LEAF, .offset = overflow, .size = 16});
            add_record(specimen, overflow + 16);
        } else {
            add_record(specimen, node + 17);
        }
    }
}

static void map_log(struct specimen *specimen) {
    const uint8_t *meta = specimen->bytes;
    add_part(specimen, (struct part){.region = META, .size = TRANSACTION_AT + 8});
    add_part(specimen, (struct part){.region = META, .offset = PAGE, .size = TRANSACTION_AT + 8});
    if (number_at(meta, PAGE + TRANSACTION_AT, 8) > number_at(meta, TRANSACTION_AT, 8)) {
        meta += PAGE;
    }
    add_page(specimen, FREE_LIST, number_at(meta, FREE_ROOT_AT, 8));
    size_t root = number_at(meta, MAIN_ROOT_AT, 8);
    const uint8_t *branch = specimen->bytes + root * PAGE;
    REQUIRE(number_at(meta, MAIN_ROOT_AT - 34, 2) == 2); /* the tree's depth */
    add_page(specimen, BRANCH, root);
    for (size_t i = 16; i < number_at(branch, 12, 2); i += 2) {
        add_page(specimen, LEAF, number_at(branch, number_at(branch, i, 2), 4));
    }
    int keyframes = 0;
    for (size_t i = 0; i < specimen->part_count; i++) {
        keyframes += specimen->parts[i].kind == 'K';
    }
    REQUIRE(keyframes >= 3);
}

void specimen_make(struct specimen *specimen, enum shape shape) {
    static const char *const paths[] = {"plain.log", "truncated.log", "pruned.log", "run.stream"};
    *specimen = (struct specimen){.shape = shape, .path = paths[shape], .last = STEPS - 1};
    write_run(specimen);
    struct stat about;
    int fd = open(specimen->path, O_RDONLY);
    REQUIRE(fd >= 0 && fstat(fd, &about) == 0);
    specimen->size = (size_t)about.st_size;
    specimen->bytes = malloc(specimen->size);
    REQUIRE(specimen->bytes != NULL && read(fd, specimen->bytes, specimen->size) == about.st_size);
    close(fd);
    add_part(specimen, (struct part){.region = ANYWHERE, .size = specimen->size});
    if (shape != STREAM) {
        map_log(specimen);
        return;
    }
    for (size_t at = 0; at < specimen->size;) {
        at += add_record(specimen, at);
    }
}

void find_replayable(const struct specimen *specimen, const uint8_t *bytes, size_t size,
                     bool replayable[STEPS]) {
    bool has_codebook = false;
    memset(replayable, 0, STEPS);
    /* Keyframes come before segments in a log's map, and segments are in order. */
    for (const struct part *part = specimen->parts; part < specimen->parts + specimen->part_count;
         part++) {
        if (part->region != RECORD || part->offset + part->size > size ||
            memcmp(bytes + part->offset, specimen->bytes + part->offset, part->size) != 0) {
            continue;
        }
        has_codebook |= part->kind == 'C';
        if (part->kind == 'K' ||
            (part->kind == 'S' && (part->first == 0 || replayable[part->first - 1]))) {
            memset(replayable + part->first, true, (size_t)(part->last - part->first) + 1);
        }
    }
    memset(replayable, 0, has_codebook ? (size_t)specimen->first : STEPS);
}
