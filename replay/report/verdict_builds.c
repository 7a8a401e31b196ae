/* How the builds differ that recorded the first tick that differs. A fact that only one log has is
 * unknown in the other, which is no difference. */
#include "facts.h"
#include "report.h"

struct side_build {
    logctl_str facts;
    bool is_later;  /* another known build recorded the run's tick before `since` */
    uint64_t since; /* in the run's own numbering */
};

static struct side_build build_of(const logctl_verdict *verdict, const logctl_run_info *run) {
    if (verdict->reason != LOGCTL_REASON_CELLS || run->log == NULL) {
        return (struct side_build){.facts = {"", 0}};
    }
    const logctl_codebook *codebook = logctl_log_codebook(run->log);
    const uint64_t shift = run == verdict->b ? (uint64_t)verdict->compared->options->offset : 0;
    logctl_build build;
    logctl_build before;
    logctl_find_build(codebook, verdict->tick + shift, &build);
    logctl_find_build(codebook, build.first > 0 ? build.first - 1 : 0, &before);
    return (struct side_build){
        build.facts, build.first > 0 && build.facts.size > 0 && before.facts.size > 0, build.first};
}

/* Moves on through A's facts to the next that B has with another value. */
static bool next_difference(logctl_str *in_a, logctl_str in_b, struct fact *a, struct fact *b) {
    while (next_fact(in_a, a)) {
        bool is_found = false;
        for (logctl_str left = in_b; !is_found && next_fact(&left, b);) {
            is_found = strcmp(a->name, b->name) == 0;
        }
        if (is_found && (a->value.size != b->value.size ||
                         memcmp(a->value.data, b->value.data, a->value.size) != 0)) {
            return true;
        }
    }
    return false;
}

void lc_builds_text(struct output *output, const logctl_verdict *verdict) {
    const struct side_build builds[] = {build_of(verdict, verdict->a),
                                        build_of(verdict, verdict->b)};
    struct fact a;
    struct fact b;
    bool any = false;
    for (logctl_str left = builds[0].facts; next_difference(&left, builds[1].facts, &a, &b);
         any = true) {
        plain_after(output, any ? "; " : "Clue: the runs' builds differ: ", a.name);
        output_text(output, " is ");
        plain_string(output, a.value);
        output_text(output, " in A and ");
        plain_string(output, b.value);
        output_text(output, " in B");
    }
    output_text(output, any ? ".\n" : "");
    for (int side = 0; side < 2; side++) {
        if (builds[side].is_later) {
            lc_output_format(output, "Clue: another build took over %c at its tick %" PRIu64 ".\n",
                             'A' + side, builds[side].since);
        }
    }
}

void lc_builds_json(struct json *json, const logctl_verdict *verdict) {
    const struct side_build builds[] = {build_of(verdict, verdict->a),
                                        build_of(verdict, verdict->b)};
    struct fact a;
    struct fact b;
    json_array(json, "build");
    for (logctl_str left = builds[0].facts; next_difference(&left, builds[1].facts, &a, &b);) {
        json_object(json, NULL);
        lc_json_text(json, "name", a.name);
        json_string(lc_json_member(json, "a"), a.value);
        json_string(lc_json_member(json, "b"), b.value);
        lc_json_close(json);
    }
    lc_json_close(json);
    json_array(json, "build_changes");
    for (int side = 0; side < 2; side++) {
        if (builds[side].is_later) {
            json_object(json, NULL);
            lc_json_text(json, "run", side == 0 ? "a" : "b");
            json_uint(json, "tick", builds[side].since);
            lc_json_close(json);
        }
    }
    lc_json_close(json);
}
