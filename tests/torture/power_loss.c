/* Records what a short run sends to the disk, and then cuts the power before each sync and at the
 * end: of the sectors written since the last sync, only some survive. A cut at any earlier moment
 * leaves one of the same subsets. Usage: power-loss SEEDS SUBSETS. */
#include "inject.h"
#include "story.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECTOR = 512, PAGE = 4096, MAX_EVENTS = 1 << 14, MAX_BYTES = 64 << 20 };

typedef struct event {
    disk_event_kind kind;
    size_t offset, size;
    char *data;
    promise promise; /* as it stood when the call began */
} event;

typedef struct image {
    char *bytes; /* zeros from `size` on */
    size_t size;
} image;

static story run;
static event events[MAX_EVENTS];
static size_t event_count;
static long cuts, images;

/* The promise changes only while no commit is under way, or else to a weaker one that a commit
 * already under way keeps too. */
static void record(disk_event_kind kind, size_t offset, const void *data, size_t size) {
    if (event_count == MAX_EVENTS || offset + size > MAX_BYTES) {
        story_fail("the run is too long to record");
    }
    char *copy = memcpy(model_allocate(size, 1), data, size);
    events[event_count++] = (event){kind, offset, size, copy, run.promise};
}

static void refuse(logctl_status status) {
    story_fail("status %d with no fault: %s", status, logctl_error());
}

static void apply(image *disk, const event *write, size_t from, size_t to) {
    memcpy(disk->bytes + write->offset + from, write->data + from, to - from);
    disk->size = write->offset + to > disk->size ? write->offset + to : disk->size;
}

static bool is_write(const event *e) {
    return e->kind == DISK_WRITE || e->kind == DISK_SYNCED_WRITE;
}

/* Subset 0 keeps nothing and subset 1 everything; the others keep pages or sectors at random. */
static void apply_some(image *disk, const event *write, long subset, uint64_t *random) {
    size_t unit = subset % 2 ? SECTOR : PAGE;
    uint64_t quarters = subset < 2 ? 4 * (uint64_t)subset : 1 + (uint64_t)subset % 3;
    for (size_t from = 0, to; from < write->size; from = to) {
        to = from + unit - (write->offset + from) % unit;
        to = to < write->size ? to : write->size;
        if (model_random(random) % 4 < quarters) {
            apply(disk, write, from, to);
        }
    }
}

static void check_image(const image *disk, const char *name, promise promised) {
    unlink(story_path);
    FILE *file = fopen(name, "wb");
    if (file == NULL || fwrite(disk->bytes, 1, disk->size, file) != disk->size || fclose(file)) {
        story_fail("cannot write %s", name);
    }
    story after = run;
    after.promise = promised;
    story_check(&after);
    images++;
}

/* Cuts the power during events[cut], or after the last one. */
static void cut_power(size_t cut, long subset, uint64_t *random, image *disk) {
    size_t synced = 0;
    bool renamed = false;
    bool name_is_durable = false;
    for (size_t i = 0; i < cut; i++) {
        synced = events[i].kind == DISK_SYNC ? i : synced;
        renamed |= events[i].kind == DISK_RENAME;
        name_is_durable |= renamed && events[i].kind == DISK_FOLDER_SYNC;
    }
    memset(disk->bytes, 0, disk->size);
    disk->size = 0;
    for (size_t i = 0; i <= cut && i < event_count; i++) {
        if (is_write(&events[i])) {
            bool durable = i < synced || (i < cut && events[i].kind == DISK_SYNCED_WRITE);
            apply_some(disk, &events[i], durable ? 1 : subset, random);
        }
    }
    bool named = name_is_durable || (renamed && subset % 2 == 1);
    check_image(disk, named ? story_path : "run.log.logctl-new",
                cut < event_count ? events[cut].promise : run.promise);
}

int main(int argc, char **argv) {
    long seeds = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long subsets = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (seeds < 1 || subsets < 1) {
        story_fail("usage: power-loss SEEDS SUBSETS");
    }
    image disk = {model_allocate(MAX_BYTES, 1), 0};
    story_enter_folder();
    for (long seed = 0; seed < seeds; seed++) {
        scenario *source = story_scenario(seed);
        uint64_t random = (uint64_t)seed;
        run = (story){scenario_model(source), story_options(seed), .on_failure = refuse};
        unlink(story_path);
        inject_begin((fault){0}, record);
        story_run(&run);
        inject_end();
        for (size_t cut = 0; cut <= event_count; cut++) {
            if (cut == event_count || events[cut].kind != DISK_WRITE) {
                cuts++;
                for (long subset = 0; subset < subsets; subset++) {
                    cut_power(cut, subset, &random, &disk);
                }
            }
        }
        while (event_count > 0) {
            free(events[--event_count].data);
        }
        scenario_free(source);
    }
    story_leave_folder();
    free(disk.bytes);
    printf("%7ld power cuts left %ld files, and each kept every promise\n", cuts, images);
    return 0;
}
