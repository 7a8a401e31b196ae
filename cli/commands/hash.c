#include "quote.h"
#include "range.h"
#include "run_file.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

struct listing {
    struct range range;
    struct cli_list keys, ignore;
    bool as_json;
    struct output output;
    struct json json;
};

static void write_globs(struct listing *listing, const char *option, const struct cli_list *globs) {
    for (size_t i = 0; i < globs->count; i++) {
        if (listing->as_json) {
            json_object(&listing->json, NULL);
            lc_json_text(&listing->json, option, globs->items[i]);
            lc_json_close(&listing->json);
        } else {
            output_format(&listing->output, "# %s ", option);
            data_string(&listing->output, str_of(globs->items[i]));
            output_char(&listing->output, '\n');
        }
    }
}

static void write_hash(struct listing *listing, uint64_t tick, uint64_t hash) {
    if (listing->as_json) {
        json_object(&listing->json, NULL);
        json_uint(&listing->json, "tick", tick);
        lc_json_hash(&listing->json, "hash", hash);
        lc_json_close(&listing->json);
        return;
    }
    char *end = lc_u64_text(output_room(&listing->output, 2 * (size_t)NUMBER_TEXT_BYTES), tick);
    *end++ = ',';
    listing->output.end = lc_hash_text(end, hash);
    output_char(&listing->output, '\n');
}

static bool matches(const logctl_key_info *key, const struct cli_list *globs) {
    for (size_t i = 0; i < globs->count; i++) {
        if (logctl_key_matches(key, globs->items[i])) {
            return true;
        }
    }
    return false;
}

/* Hashes count the order of events, so a list says if that is not the order of their writing. */
static void write_event_order(struct listing *listing, const logctl_codebook *codebook) {
    char *order = (char *)logctl_meta(codebook, "event_order");
    bool has_events = false;
    for (logctl_key i = 0; i < logctl_key_count(codebook); i++) {
        const logctl_key_info *key = logctl_key_at(codebook, i);
        has_events |= (logctl_table_at(codebook, key->table)->flags & LOGCTL_EVENTS) &&
                      (listing->keys.count == 0 || matches(key, &listing->keys)) &&
                      !matches(key, &listing->ignore);
    }
    if (has_events && order != NULL && strcmp(order, "sorted") == 0) {
        write_globs(listing, "events", &(struct cli_list){.items = &order, .count = 1});
    }
}

static int write_list(struct listing *listing, logctl_log *log, logctl_hasher *hasher) {
    listing->json.output = &listing->output;
    if (listing->as_json) {
        json_array(&listing->json, NULL);
    }
    write_globs(listing, "keys", &listing->keys);
    write_globs(listing, "ignore", &listing->ignore);
    write_event_order(listing, logctl_log_codebook(log));
    logctl_status status = LOGCTL_OK;
    for (const logctl_hashes *run = NULL;
         listing->output.error == 0 && (status = logctl_hasher_next(hasher, &run)) == LOGCTL_OK;) {
        for (size_t i = 0; i < run->count; i++) {
            write_hash(listing, run->ticks[i], run->hashes[i]);
        }
    }
    if (status < 0) {
        return cli_fail_library();
    }
    json_end(&listing->json);
    return EXIT_OK;
}

static int check_globs(const struct cli_list *globs) {
    for (size_t i = 0; i < globs->count; i++) {
        if (strlen(globs->items[i]) > LIST_GLOB_BYTES || strpbrk(globs->items[i], "\r\n")) {
            return cli_fail("a glob must be one line of at most %d bytes; use * for the rest",
                            LIST_GLOB_BYTES);
        }
    }
    return EXIT_OK;
}

/* The trail has only part of each key's hash. */
static int check_range(const struct listing *listing, logctl_log *log) {
    const logctl_log_info *info = logctl_info(log);
    const struct range *range = &listing->range;
    const bool has_kept = range_meets_trail(range, log);
    bool has_globs = listing->keys.count + listing->ignore.count > 0;
    if (has_kept && !has_globs) {
        range_note_uneven(log);
        return EXIT_OK;
    }
    const int code = range_check(range, log);
    if (code == EXIT_OK && has_kept) {
        cli_note("the list leaves out the pruned ticks, and has only those from %" PRIu64
                 " to %" PRIu64 "; logctl slice --trail keeps them all",
                 info->first_tick, info->last_tick);
    }
    return code;
}

static int run(struct listing *listing, logctl_log *log) {
    if (check_globs(&listing->keys) != EXIT_OK || check_globs(&listing->ignore) != EXIT_OK ||
        check_range(listing, log) != EXIT_OK) {
        return EXIT_ERROR;
    }
    const logctl_log_info *info = logctl_info(log);
    if (info->refusal != NULL && !info->is_uneven) {
        cli_note("%s may lack part of its run: a write was refused in tick %" PRIu64 ": %s",
                 info->path, info->refusal_tick, info->refusal);
    }
    logctl_loss loss;
    if (logctl_find_loss(logctl_log_codebook(log), info->first_hashed_tick, &loss) &&
        loss.last < info->last_hashed_tick) {
        cli_note("%s lost ticks before it was salvaged; compare the list with --common-ticks",
                 info->path);
    }
    logctl_hasher_options options = {.size = sizeof options,
                                     .from = listing->range.from.value,
                                     .to = listing->range.to.value,
                                     .has_to = listing->range.to.given,
                                     .keys = (const char *const *)listing->keys.items,
                                     .key_count = listing->keys.count,
                                     .ignore = (const char *const *)listing->ignore.items,
                                     .ignore_count = listing->ignore.count};
    logctl_hasher *hasher = NULL;
    if (logctl_hasher_open(log, &options, &hasher) < 0) {
        return cli_fail_library();
    }
    int code = output_open(&listing->output, NULL);
    if (code == EXIT_OK) {
        code = output_close(&listing->output, write_list(listing, log, hasher));
    }
    logctl_hasher_close(hasher);
    return code;
}

int hash_command(int argc, char **argv) {
    struct listing listing = {0};
    const struct cli_option options[] = {
        {"keys", "GLOB,...", "hash only these keys", .list = &listing.keys},
        {"ignore", "GLOB,...", "leave these keys out", .list = &listing.ignore},
        RANGE_OPTIONS(listing.range),
        {"json", NULL, "write a JSON array instead", .flag = &listing.as_json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write a tick,hash line for every recorded tick. Equal worlds have equal\n"
                       "hashes, however they were written. Choosing keys takes a replay, and the\n"
                       "list then begins with the choice, which bisect follows.",
        .examples = "logctl hash run.log --from 100 --to 200\n"
                    "logctl hash run.log --ignore 'render.*' > mine.hashes",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);

    logctl_log *log = NULL;
    int code = logctl_open(argv[1], &log) < 0 ? cli_fail_library() : run(&listing, log);
    logctl_close(log);
    free((void *)listing.keys.items);
    free((void *)listing.ignore.items);
    return code;
}
