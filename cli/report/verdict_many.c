/* Three or more runs start as one party, which splits at the earliest tick at which two of its
 * members differ, and so on until every party agrees to the end. Every pair is bisected, because
 * with tolerances or gaps, two runs that each agree with a third may still differ. */
#include "quote.h"
#include "verdict.h"

#include <inttypes.h>
#include <stdlib.h>

struct parting {
    bool differs;
    bool in_span;
    uint64_t tick;
    const char *key; /* the first that differs, if known */
};

struct crowd {
    const logctl_run *runs;
    size_t count;
    struct parting *partings; /* of runs i < j, at i * count + j */
    size_t *party;            /* of each run; a split makes new numbers */
    size_t party_count;
    struct output *output;
    bool json;
};

static int bisect_pair(const logctl_run *a, const logctl_run *b,
                       const logctl_compare_options *options, struct parting *parting) {
    logctl_comparison *comparison = NULL;
    if (logctl_compare_open_runs(a, b, options, &comparison) < 0) {
        return cli_fail_library();
    }
    const logctl_divergence *found = NULL;
    logctl_status status = logctl_compare_next(comparison, &found);
    const logctl_comparison_info *info = logctl_compare_info(comparison);
    *parting = (struct parting){info->spans_differ, true, info->span_tick, NULL};
    if (status == LOGCTL_OK) {
        *parting = (struct parting){true, false, found->tick,
                                    found->key_count > 0 ? found->keys[0]->key->name : NULL};
    }
    int code = status < 0 ? cli_fail_library() : EXIT_OK;
    logctl_compare_close(comparison);
    return code;
}

/* The earliest parting inside any party, or NULL. */
static const struct parting *next_parting(const struct crowd *crowd, size_t *party) {
    const struct parting *first = NULL;
    for (size_t i = 0; i < crowd->count; i++) {
        for (size_t j = i + 1; j < crowd->count; j++) {
            const struct parting *parting = &crowd->partings[i * crowd->count + j];
            if (parting->differs && crowd->party[i] == crowd->party[j] &&
                (first == NULL || parting->tick < first->tick)) {
                first = parting;
                *party = crowd->party[i];
            }
        }
    }
    return first;
}

/* Whether `run` agrees through `tick` with all the earlier runs of a party. */
static bool fits(const struct crowd *crowd, size_t run, size_t party, uint64_t tick) {
    for (size_t i = 0; i < run; i++) {
        const struct parting *parting = &crowd->partings[i * crowd->count + run];
        if (crowd->party[i] == party && parting->differs && parting->tick <= tick) {
            return false;
        }
    }
    return true;
}

static void split(struct crowd *crowd, size_t old, uint64_t tick) {
    size_t first_new = crowd->party_count;
    for (size_t run = 0; run < crowd->count; run++) {
        if (crowd->party[run] == old) {
            size_t party = first_new;
            while (!fits(crowd, run, party, tick)) {
                party++;
            }
            crowd->party[run] = party;
            crowd->party_count += party == crowd->party_count;
        }
    }
}

static size_t party_size(const struct crowd *crowd, size_t party) {
    size_t size = 0;
    for (size_t run = 0; run < crowd->count; run++) {
        size += crowd->party[run] == party;
    }
    return size;
}

/* Of the parties from `first` on, the one that is larger than every other; SIZE_MAX in a tie. */
static size_t largest_party(const struct crowd *crowd, size_t first) {
    size_t largest = SIZE_MAX;
    for (size_t party = first, most = 0; party < crowd->party_count; party++) {
        size_t size = party_size(crowd, party);
        if (size >= most) {
            largest = size > most ? party : SIZE_MAX;
            most = size;
        }
    }
    return largest;
}

/* Names the runs of the parties from `first` up to `end`, leaving out the party `except`. */
static void write_runs(const struct crowd *crowd, size_t first, size_t end, size_t except) {
    const char *separator = "";
    output_text(crowd->output, crowd->json ? "[" : "");
    for (size_t run = 0; run < crowd->count; run++) {
        if (crowd->party[run] >= first && crowd->party[run] < end && crowd->party[run] != except) {
            output_text(crowd->output, separator);
            separator = ", ";
            if (crowd->json) {
                json_string(crowd->output, str_of(crowd->runs[run].name));
            } else {
                plain_string(crowd->output, str_of(crowd->runs[run].name));
            }
        }
    }
    output_text(crowd->output, crowd->json ? "]" : "");
}

static void write_parties(const struct crowd *crowd, size_t first, const char *between) {
    const char *separator = "";
    for (size_t party = first; party < crowd->party_count; party++) {
        if (party_size(crowd, party) > 0) {
            output_text(crowd->output, separator);
            write_runs(crowd, party, party + 1, SIZE_MAX);
            separator = between;
        }
    }
}

static void write_split_text(const struct crowd *crowd, const struct parting *parting,
                             size_t first) {
    struct output *output = crowd->output;
    size_t stayed = largest_party(crowd, first);
    output_format(output, "At tick %" PRIu64 ", ", parting->tick);
    if (stayed != SIZE_MAX) {
        write_runs(crowd, first, crowd->party_count, stayed);
        output_text(output, " left ");
        write_runs(crowd, stayed, stayed + 1, SIZE_MAX);
    } else {
        output_text(output, "these split with no majority: ");
        write_parties(crowd, first, " | ");
    }
    if (parting->key != NULL || parting->in_span) {
        output_text(output, " (in ");
        plain_string(output, str_of(parting->key ? parting->key : "span"));
        output_char(output, ')');
    }
    output_text(output, ".\n");
}

static void write_split_json(const struct crowd *crowd, const struct parting *parting,
                             size_t first) {
    struct output *output = crowd->output;
    size_t stayed = largest_party(crowd, first);
    output_format(output, "%s\n  {\"tick\": %" PRIu64 ", \"reason\": \"%s\", \"key\": ",
                  first > 1 ? "," : "", parting->tick, parting->in_span ? "span" : "cells");
    json_value(output, &(logctl_value){LOGCTL_STR, parting->key != NULL,
                                       .as.str = str_of(parting->key ? parting->key : "")});
    output_text(output, ", \"left\": ");
    if (stayed != SIZE_MAX) {
        write_runs(crowd, first, crowd->party_count, stayed);
    } else {
        output_text(output, "null");
    }
    output_text(output, ", \"groups\": [");
    write_parties(crowd, first, ", ");
    output_text(output, "]}");
}

static int write_crowd(struct crowd *crowd) {
    struct output *output = crowd->output;
    size_t party = 0;
    const struct parting *parting = next_parting(crowd, &party);
    bool diverged = parting != NULL;
    if (crowd->json && diverged) {
        output_format(output, "{\"diverged\": true, \"reason\": \"%s\", \"tick\": %" PRIu64,
                      parting->in_span ? "span" : "cells", parting->tick);
    } else if (crowd->json) {
        output_text(output, "{\"diverged\": false, \"reason\": null, \"tick\": null");
    }
    output_text(output, crowd->json ? ", \"splits\": [" : "");
    for (; parting != NULL; parting = next_parting(crowd, &party)) {
        size_t first = crowd->party_count;
        struct parting shown = *parting;
        split(crowd, party, parting->tick);
        /* One pair's key does not speak for a split into three. */
        shown.key = crowd->party_count - first == 2 ? shown.key : NULL;
        (crowd->json ? write_split_json : write_split_text)(crowd, &shown, first);
    }
    if (crowd->json) {
        output_text(output, "],\n \"groups\": [");
        write_parties(crowd, 0, ", ");
        output_text(output, "]}\n");
    } else if (diverged) {
        output_text(output, "Runs on one line agree throughout:\n  ");
        write_parties(crowd, 0, "\n  ");
        output_text(output, "\nBisect two of them to see the cells.\n");
    } else {
        output_format(output, "All %zu runs are the same.\n", crowd->count);
    }
    return diverged ? EXIT_DIFFERENT : EXIT_OK;
}

int verdict_write_many(struct output *output, const logctl_run *runs, size_t count,
                       const logctl_compare_options *options, bool json) {
    struct crowd crowd = {.runs = runs,
                          .count = count,
                          .partings = calloc(count * count, sizeof *crowd.partings),
                          .party = calloc(count, sizeof *crowd.party),
                          .party_count = 1,
                          .output = output,
                          .json = json};
    int code = crowd.partings && crowd.party ? EXIT_OK : cli_fail("out of memory");
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && code == EXIT_OK; j++) {
            code = bisect_pair(&runs[i], &runs[j], options, &crowd.partings[i * count + j]);
        }
    }
    code = code == EXIT_OK ? write_crowd(&crowd) : code;
    free(crowd.partings);
    free(crowd.party);
    return code;
}
