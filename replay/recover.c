/* Opening a log for writing. There is no repair: a reader seeks to the last tick, and its world is
 * handed to a new flusher. */
#include "cursor.h"
#include "writer.h"

#include <inttypes.h>

static logctl_status start_from(struct writer *writer, logctl_cursor *cursor) {
    const logctl_log *log = cursor->log;
    if (log->head.tick_count > 0) {
        TRY(logctl_cursor_seek(cursor, log->head.last_tick));
    }
    TRY(lc_world_start_hashing(&cursor->world));
    if (lc_world_hash(&cursor->world) != cursor->hash || cursor->link != log->head.link) {
        return FAIL(LOGCTL_E_DAMAGED, "%s: tick %" PRIu64 " does not replay to its recorded hash",
                    log->path, cursor->tick);
    }
    return lc_writer_start(writer, &cursor->world, cursor->replayed);
}

static logctl_status recover(struct writer *writer) {
    logctl_log *log;
    logctl_cursor *cursor;
    TRY(logctl_open(writer->revolver.sink.name, &log));
    logctl_status status = logctl_cursor_open(log, NULL, &cursor);
    status = status < 0 ? status : start_from(writer, cursor);
    logctl_cursor_close(cursor);
    logctl_close(log);
    return status;
}

static logctl_status open_env(struct revolver *revolver) {
    struct env *env = &revolver->sink.env;
    TRY(lc_env_open(env, revolver->sink.name, true));
    TRY(lc_logfile_head(&env->file, &env->head, &revolver->codebook));
    revolver->stored_revision = revolver->codebook.revision;
    return LOGCTL_OK;
}

logctl_status logctl_writer_open(const char *path, const logctl_writer_options *options,
                                 logctl_writer **writer) {
    struct writer *made;
    logctl_status status = lc_writer_new(path, options, &made);
    status = status < 0 ? status : open_env(&made->revolver);
    status = status < 0 ? FAIL_AT(status, "%s", path) : recover(made);
    if (made != NULL && status < 0) {
        logctl_writer_close(&made->main);
    }
    *writer = status < 0 ? NULL : &made->main;
    return status;
}
