/* Opening a log for writing, and rewinding it. There is no repair: a reader seeks to the last tick,
 * and its world is handed to a new flusher. */
#include "reopen.h"

#include "cursor.h"
#include "os.h"
#include "repack.h"
#include "resume.h"
#include "retention.h"
#include "trail_scan.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WINDOW_TICKS = 10 };

static logctl_status start_from(struct writer *writer, logctl_cursor *cursor) {
    const logctl_log *log = cursor->log;
    const struct head *head = &writer->revolver.committer.sink.env.head;
    writer->revolver.flusher.notes_keys = log->info.has_trail;
    if (head->tick_count > 0) {
        TRY(logctl_cursor_seek(cursor, head->last_tick));
    }
    bool is_rewound = head->generation != log->head.generation; /* but not yet in the file */
    lc_world_start_hashing(&cursor->world);
    if (cursor->world.hash != cursor->hash || (cursor->link != head->link && !is_rewound)) {
        return FAIL(LOGCTL_E_DAMAGED, "%s: tick %" PRIu64 " does not replay to its recorded hash",
                    log->path, cursor->tick);
    }
    return lc_writer_start(writer, &cursor->world, cursor->replayed);
}

/* Reads through the descriptor that the writer holds: by now its path may lead to another file. */
static logctl_status recover(struct writer *writer) {
    logctl_log *log;
    logctl_cursor *cursor;
    const struct sink *sink = &writer->revolver.committer.sink;
    TRY(lc_log_adopt(sink->env.file.fd, sink->name, &log));
    logctl_status status = logctl_cursor_open(log, NULL, &cursor);
    status = status < 0 ? status : start_from(writer, cursor);
    logctl_cursor_close(cursor);
    lc_log_close_keeping_file(log);
    return status;
}

/* So a replay can be told to record a window without a change to its code. */
static logctl_status read_window(logctl_writer_options *options) {
    const char *text = getenv("LOGCTL_KEEP_UNTIL");
    if (text == NULL || *text == '\0' || options->has_keep_until || options->all_or_nothing) {
        return LOGCTL_OK;
    }
    if (text[strspn(text, "0123456789")] != '\0') {
        return FAIL(LOGCTL_E_INVALID, "LOGCTL_KEEP_UNTIL must be a tick, not \"%.40s\"", text);
    }
    options->keep_until = strtoull(text, NULL, 10);
    options->has_keep_until = options->in_memory = true;
    options->keep_ticks = options->keep_ticks > 0 ? options->keep_ticks : WINDOW_TICKS;
    return LOGCTL_OK;
}

static logctl_status open_env(struct writer *writer) {
    struct revolver *revolver = &writer->revolver;
    struct lmdb_writer *env = &revolver->committer.sink.env;
    lc_os_survive_size_limit(true);
    const logctl_writer_options *options = &revolver->options;
    const char *path = revolver->committer.sink.name;
    bool replaces = options->overwrite && lc_os_describe_path(path, &(struct os_file_info){0}) == 0;
    logctl_status status = replaces || options->all_or_nothing
                               ? lc_lmdb_open_draft(env, path, options->overwrite)
                               : lc_lmdb_open(env, path, true);
    lc_os_survive_size_limit(false);
    TRY(status);
    if (head_ends_in_trail(&env->head)) {
        return FAIL(LOGCTL_E_INVALID,
                    "it cannot be continued, since it has only the trail of its last tick, %" PRIu64
                    "; use a new log or the option overwrite%s",
                    env->head.trail_tick,
                    env->head.tick_count > 0 ? ", or truncate it after its last cells" : "");
    }
    if (options->has_keep_until && env->head.tick_count > 0 &&
        options->keep_until < env->head.last_tick) {
        return FAIL(LOGCTL_E_INVALID,
                    "keep_until is %" PRIu64 ", but it already has the ticks up to %" PRIu64
                    "; slice it, or use a new log",
                    options->keep_until, env->head.last_tick);
    }
    TRY(env->head.tick_count == 0 ? read_window(&revolver->options) : LOGCTL_OK);
    env->keeps_trail = options->keep_hashes;
    env->make_trail = lc_make_trail;
    env->postpones = env->head.tick_count > 0;
    TRY(lc_logfile_head(&env->file, &env->head, &revolver->codebook));
    TRY(lc_logfile_head(&env->file, &env->head, &revolver->flusher.codebook));
    writer->old_keys = logctl_key_count(&revolver->codebook);
    revolver->flusher.stored_revision = revolver->flusher.codebook.revision;
    return LOGCTL_OK;
}

logctl_status logctl_writer_open_built(const char *facts, const char *path,
                                       const logctl_writer_options *options,
                                       logctl_writer **writer) {
    struct writer *made;
    logctl_status status = lc_writer_new(path, options, &made);
    status = status < 0 ? status : lc_writer_set_build(made, facts);
    status = status < 0 ? status : open_env(made);
    status = status < 0 ? FAIL_AT(status, "%s", path) : recover(made);
    status = status < 0 ? status : lc_writer_drop_stale_marks(&made->main);
    if (status == LOGCTL_OK && made->revolver.options.resume) {
        status = lc_resume_begin(made);
    }
    if (made != NULL && status < 0) {
        logctl_writer_close_or_remove(&made->main);
    }
    *writer = status < 0 ? NULL : &made->main;
    return status;
}

/* The brackets keep the header's macro away. */
logctl_status(logctl_writer_open)(const char *path, const logctl_writer_options *options,
                                  logctl_writer **writer) {
    return logctl_writer_open_built("", path, options, writer);
}

/* A writer that could not be restarted takes no more ticks. */
static logctl_status stick(struct revolver *revolver, logctl_status status) {
    lc_committer_fail(&revolver->committer, status);
    return lc_committer_status(&revolver->committer);
}

logctl_status lc_writer_reopen(struct writer *writer) {
    TRY(lc_revolver_stop(&writer->revolver, PAUSE));
    return stick(&writer->revolver, recover(writer));
}

static logctl_status rewind_to(logctl_writer *writer, uint64_t tick) {
    TRY(lc_writer_check_main(writer));
    struct writer *owner = writer->owner;
    struct revolver *revolver = &owner->revolver;
    logctl_status status = lc_writer_roll_back(owner, tick);
    if (status != LOGCTL_AGAIN) {
        return status < 0 ? status : lc_writer_drop_stale_marks(writer);
    }
    revolver->rewind_tick = tick;
    TRY(lc_revolver_stop(revolver, PAUSE));
    struct buffer kept = {0};
    if (!revolver->committer.sink.env.postpones) { /* else the world comes from the old segment */
        (void)lc_repack(&revolver->committer.sink, tick, &kept); /* it only saves room */
    }
    lc_os_survive_size_limit(true);
    status =
        lc_retention_rewind(&revolver->committer.sink.env, tick, kept.size > 0 ? kept.data : NULL);
    lc_os_survive_size_limit(false);
    lc_buffer_free(&kept);
    if (status == LOGCTL_E_RANGE) { /* refused, and nothing has changed */
        TRY(stick(revolver, recover(owner)));
        return FAIL(status, "%s: cannot rewind to tick %" PRIu64 ", before the first, %" PRIu64,
                    revolver->committer.sink.name, tick,
                    revolver->committer.sink.env.head.first_tick);
    }
    lc_writer_drop_stored(owner, tick);
    TRY(stick(revolver, status < 0 ? status : recover(owner)));
    return lc_writer_drop_stale_marks(writer);
}

static logctl_status drop_all(struct writer *writer) {
    struct revolver *revolver = &writer->revolver;
    struct sink *sink = &revolver->committer.sink;
    if (sink_is_stream(sink)) {
        return FAIL(LOGCTL_E_INVALID, "a stream cannot drop its first tick; write to a log");
    }
    const bool may_be_pruned = revolver->recent.confirmed > 0 || writer->has_trail;
    TRY(may_be_pruned ? lc_writer_check_window(writer) : LOGCTL_OK);
    TRY(lc_revolver_flush(revolver));
    TRY(lc_revolver_stop(revolver, PAUSE));
    if (may_be_pruned && sink->env.head.first_ordinal > 0) {
        TRY(stick(revolver, recover(writer)));
        return FAIL(LOGCTL_E_RANGE,
                    "%s: cannot rewind to before tick %" PRIu64
                    ", since the earlier ticks were pruned; keep more ticks, or use a new log",
                    sink->name, sink->env.head.first_tick);
    }
    lc_os_survive_size_limit(true);
    logctl_status status = lc_retention_clear(&sink->env);
    lc_os_survive_size_limit(false);
    revolver->recent.oldest = revolver->recent.finished = 0; /* as in a new writer */
    lc_writer_drop_stored(writer, 0);
    TRY(stick(revolver, status < 0 ? status : recover(writer)));
    return lc_writer_drop_stale_marks(&writer->main);
}

/* A rewind must not hide that an earlier tick was another run's. */
static logctl_status check_resumer(const logctl_writer *writer, uint64_t first_dropped) {
    const struct resumer *resumer = writer->owner->resumer;
    return resumer == NULL || !resumer->has_failed || first_dropped <= resumer->failed_tick
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_CHANGED,
                      "%s: the rewind would keep tick %" PRIu64
                      ", which could not be resumed; use a new log",
                      writer->owner->revolver.committer.sink.name, resumer->failed_tick);
}

/* A resuming writer that rewinds goes on from there. */
static logctl_status finish_rewind(logctl_writer *writer, logctl_status status) {
    if (status == LOGCTL_OK && writer->owner->resumer != NULL) {
        writer->owner->resumer->end(writer->owner->resumer);
    }
    return writer_note(writer, status);
}

logctl_status logctl_rewind(logctl_writer *writer, uint64_t tick) {
    TRY(check_resumer(writer, tick == UINT64_MAX ? tick : tick + 1));
    return finish_rewind(writer, rewind_to(writer, tick));
}

logctl_status logctl_rewind_before(logctl_writer *writer, uint64_t tick) {
    TRY(lc_writer_check_main(writer));
    TRY(check_resumer(writer, tick));
    logctl_status status = tick > 0 ? rewind_to(writer, tick - 1) : LOGCTL_E_RANGE;
    return finish_rewind(writer, status == LOGCTL_E_RANGE ? drop_all(writer->owner) : status);
}
