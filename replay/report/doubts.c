#include "doubts.h"

#include "quote.h"
#include "text.h"

#include <inttypes.h>

void run_write_text(struct output *output, char letter, const logctl_run_info *run,
                    string_writer write) {
    static const char *const states[] = {[LOGCTL_WRITER_CLOSED] = "",
                                         [LOGCTL_WRITER_LIVE] = ", still being written",
                                         [LOGCTL_WRITER_DIED] = ", whose writer died"};
    output_format(output, "%c: ", letter);
    write(output, str_of(run->name));
    output_format(output, ", ticks %" PRIu64 " to %" PRIu64, run->first_tick, run->last_tick);
    if (run->log == NULL) {
        output_text(output, ", hashes only");
        return;
    }
    const logctl_log_info *log = logctl_info(run->log);
    if (log->first_hashed_tick < log->first_tick) {
        output_format(output, ", hashes from %" PRIu64, log->first_hashed_tick);
    }
    output_text(output, log->is_stale && log->writer == LOGCTL_WRITER_LIVE
                            ? ", an old run that is being replaced"
                            : states[log->writer]);
}

void refusal_write_text(struct output *output, const char *name, uint64_t tick, const char *refusal,
                        string_writer write) {
    write(output, str_of(name));
    output_format(output, " may lack part of its run: a write was refused in tick %" PRIu64 ": ",
                  tick);
    write(output, str_of(refusal));
    output_char(output, '\n');
}

void doubts_write_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                       const logctl_comparison_info *compared, string_writer write) {
    if (a->refusal != NULL) {
        refusal_write_text(output, "A", a->refusal_tick, a->refusal, write);
    }
    if (b->refusal != NULL) {
        refusal_write_text(output, "B", b->refusal_tick, b->refusal, write);
    }
    if (compared->undecided_count > 0) {
        output_format(output,
                      "They may differ as early as tick %" PRIu64 ": at %" PRIu64
                      " tick%s there are only hashes, which cannot tell.\n",
                      compared->first_undecided, compared->undecided_count,
                      compared->undecided_count == 1 ? "" : "s");
    }
    if (compared->rids_not_found > 0) {
        output_format(output, "Chosen rids that name no row in either run: %zu.\n",
                      compared->rids_not_found);
    }
}

void refusal_write_json(struct output *output, const char *name, uint64_t tick,
                        const char *refusal) {
    json_after(output, "{\"run\": ", name);
    output_format(output, ", \"tick\": %" PRIu64, tick);
    json_after(output, ", \"message\": ", refusal);
    output_char(output, '}');
}

static void write_sides(struct output *output, const char *lead, bool a, bool b) {
    output_format(output, "%s[%s%s%s]", lead, a ? "\"a\"" : "", a && b ? ", " : "",
                  b ? "\"b\"" : "");
}

void doubts_write_json(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                       const logctl_comparison_info *compared) {
    write_sides(output, ",\n \"may_be_cut\": ", a->may_be_cut, b->may_be_cut);
    write_sides(output, ", \"unconfirmed\": ", a->is_unconfirmed, b->is_unconfirmed);
    output_text(output, ", \"refused\": [");
    if (a->refusal != NULL) {
        refusal_write_json(output, "a", a->refusal_tick, a->refusal);
    }
    if (b->refusal != NULL) {
        output_text(output, a->refusal != NULL ? ", " : "");
        refusal_write_json(output, "b", b->refusal_tick, b->refusal);
    }
    output_format(output,
                  compared->undecided_count > 0 ? "], \"undecided_from\": %" PRIu64
                                                : "], \"undecided_from\": null",
                  compared->first_undecided);
    output_format(output, ", \"rids_not_found\": %zu", compared->rids_not_found);
}
