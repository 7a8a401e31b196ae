#include "codebook.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const lc_mark_entries[MARK_KINDS] = {
    "logctl.cuts", "logctl.unconfirmed", "logctl.refusal", "logctl.losses", "logctl.builds"};

const char *lc_mark_text(const logctl_codebook *codebook, enum mark_kind kind) {
    const char *text = logctl_meta(codebook, lc_mark_entries[kind]);
    return text == NULL ? "" : text;
}

/* Each number has one character after it. */
static bool read_numbers(const char **text, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoull(*text, &end, 10);
        if (end == *text || *end == '\0') {
            return false;
        }
        *text = end + 1;
    }
    return true;
}

bool lc_cuts_next(const char **text, logctl_cut *cut) {
    uint64_t numbers[3];
    if (!read_numbers(text, numbers, 3)) {
        return false;
    }
    *cut = (logctl_cut){numbers[0], numbers[1], numbers[2] != 0};
    return true;
}

bool logctl_find_cut(const logctl_codebook *codebook, uint64_t from, logctl_cut *cut) {
    for (const char *text = lc_mark_text(codebook, MARK_CUTS); lc_cuts_next(&text, cut);) {
        if (cut->tick >= from) {
            return true;
        }
    }
    return false;
}

bool lc_losses_next(const char **text, logctl_loss *loss) {
    uint64_t numbers[2];
    if (!read_numbers(text, numbers, 2)) {
        return false;
    }
    *loss = (logctl_loss){numbers[0], numbers[1]};
    return numbers[0] <= numbers[1] && numbers[1] < UINT64_MAX;
}

bool logctl_find_loss(const logctl_codebook *codebook, uint64_t from, logctl_loss *loss) {
    bool found = false;
    logctl_loss next;
    for (const char *text = lc_mark_text(codebook, MARK_LOSSES); lc_losses_next(&text, &next);) {
        if (next.last >= from && (!found || next.first < loss->first)) {
            *loss = next;
            found = true;
        }
    }
    return found;
}

bool lc_builds_next(const char **text, logctl_build *build) {
    const char *facts = *text;
    const char *end = read_numbers(&facts, &build->first, 1) ? strchr(facts, '\n') : NULL;
    if (end != NULL) {
        build->facts = (logctl_str){facts, (size_t)(end - facts)};
        *text = end + 1;
    }
    return end != NULL;
}

void logctl_find_build(const logctl_codebook *codebook, uint64_t tick, logctl_build *build) {
    *build = (logctl_build){0, UINT64_MAX, {"", 0}};
    logctl_build next = *build;
    for (const char *text = lc_mark_text(codebook, MARK_BUILDS); lc_builds_next(&text, &next);) {
        if (next.first > tick) {
            build->last = next.first - 1;
            return;
        }
        *build = next;
    }
}

void lc_marks_read(const logctl_codebook *codebook, uint64_t first, uint64_t last,
                   logctl_log_info *info) {
    uint64_t range[2];
    const char *text = lc_mark_text(codebook, MARK_UNCONFIRMED);
    bool has_range = first <= last && read_numbers(&text, range, 2);
    info->first_unconfirmed = has_range ? max_size(range[0], first) : 1;
    info->last_unconfirmed = has_range ? min_size(range[1], last) : 0;
    text = lc_mark_text(codebook, MARK_REFUSAL);
    bool has_refusal = first <= last && read_numbers(&text, range, 1) && range[0] <= last;
    info->refusal = has_refusal ? text : NULL;
    info->is_uneven = has_refusal && strncmp(text, UNEVEN_PARTS, strlen(UNEVEN_PARTS)) == 0;
    info->refusal_tick = has_refusal ? range[0] : 0;
}

void lc_unconfirmed_text(uint64_t first, uint64_t last, char text[UNCONFIRMED_BYTES]) {
    text[0] = '\0';
    if (first <= last) {
        snprintf(text, UNCONFIRMED_BYTES, "%" PRIu64 " %" PRIu64 "\n", first, last);
    }
}
