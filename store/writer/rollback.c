/* What becomes of a writer's finished ticks: they are confirmed and flushed, or rolled back. */
#include "writer.h"

#include <inttypes.h>

/* Makes the next write follow the last finished tick. */
static void return_to_frontier(struct writer *writer) {
    struct revolver *revolver = &writer->revolver;
    writer->main.start =
        (char *)revolver_chamber(revolver)->ops.data + revolver_finished_bytes(revolver);
    logctl_discard_tick(&writer->main);
}

logctl_status lc_writer_check_window(const struct writer *writer) {
    const struct revolver *revolver = &writer->revolver;
    const logctl_writer_options *options = &revolver->options;
    return !options->has_keep_until || !writer->has_ticks ||
                   writer->last_tick <= options->keep_until
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_RANGE,
                      "%s: cannot rewind confirmed ticks, since no cells are kept after tick "
                      "%" PRIu64 "; raise rollback_ticks",
                      revolver->committer.sink.name, options->keep_until);
}

logctl_status lc_writer_roll_back(struct writer *writer, uint64_t tick) {
    struct revolver *revolver = &writer->revolver;
    const struct recent *recent = &revolver->recent;
    const struct sink *sink = &revolver->committer.sink;
    if (sink_is_stream(sink) && revolver->options.rollback_ticks == 0) {
        return FAIL(LOGCTL_E_INVALID,
                    "a stream cannot be rewound; write to a log, or set rollback_ticks");
    }
    if (writer->has_ticks && tick < writer->last_tick) {
        TRY(lc_committer_status(&revolver->committer));
        if (recent->confirmed == 0 && tick < recent_mark(recent, 0)->tick) {
            return FAIL(LOGCTL_E_RANGE,
                        "%s: cannot rewind to tick %" PRIu64 ", before the first, %" PRIu64,
                        sink->name, tick, recent_mark(recent, 0)->tick);
        }
        if (!lc_recent_drop_unconfirmed(revolver, tick)) {
            TRY(lc_writer_check_window(writer));
            return !sink_is_stream(sink)
                       ? LOGCTL_AGAIN
                       : FAIL(LOGCTL_E_INVALID,
                              "a stream cannot be rewound to tick %" PRIu64 ", since tick %" PRIu64
                              " is confirmed; write to a log, or raise rollback_ticks",
                              tick, recent_mark(recent, recent->confirmed - 1)->tick);
        }
        writer->last_tick = recent_mark(recent, recent->finished - 1)->tick;
    }
    return_to_frontier(writer);
    return lc_committer_status(&revolver->committer);
}

void lc_writer_drop_stored(struct writer *writer, uint64_t tick) {
    lc_recent_drop_stored(&writer->revolver, tick);
    return_to_frontier(writer);
}

logctl_status logctl_confirm(logctl_writer *writer, uint64_t tick) {
    TRY(lc_writer_check_main(writer));
    lc_recent_confirm(&writer->owner->revolver, tick);
    return lc_committer_status(&writer->owner->revolver.committer);
}

logctl_status logctl_writer_hash(logctl_writer *writer, uint64_t tick, bool wait, uint64_t *hash) {
    TRY(lc_writer_check_main(writer));
    return lc_revolver_hash(&writer->owner->revolver, tick, wait, hash);
}

static logctl_status flush(logctl_writer *writer, logctl_status (*how)(struct revolver *)) {
    TRY(lc_writer_check_main(writer));
    struct writer *owner = writer->owner;
    /* While a writer resumes, it may yet turn out to have another run. */
    owner->revolver.settles = !lc_writer_was_refused(owner) && owner->resumer == NULL;
    return how(&owner->revolver);
}

logctl_status logctl_flush(logctl_writer *writer) {
    return flush(writer, lc_revolver_flush);
}

logctl_status logctl_try_flush(logctl_writer *writer) {
    return flush(writer, lc_revolver_try_flush);
}

logctl_status logctl_crash_flush(logctl_writer *writer, uint32_t timeout_ms) {
    return writer == NULL ? LOGCTL_OK
                          : lc_revolver_crash_flush(&writer->owner->revolver, timeout_ms);
}
