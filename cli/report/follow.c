#include "follow.h"

#include "run_file.h"

#include <string.h>
#include <unistd.h>

enum { POLL_MS = 20, APPEAR_MS = 10000 };

/* Returns whether it had to wait. */
static bool await_file(const char *path) {
    int ms = 0;
    for (; ms < APPEAR_MS && strcmp(path, "-") != 0 && access(path, F_OK) != 0; ms += POLL_MS) {
        if (ms == 0) {
            cli_note("waiting up to %d s for %s to appear", APPEAR_MS / 1000, path);
        }
        usleep(POLL_MS * 1000);
    }
    return ms > 0;
}

logctl_status follow_refresh(const logctl_run runs[2]) {
    usleep(POLL_MS * 1000);
    logctl_status status = runs[0].log ? logctl_refresh(runs[0].log) : LOGCTL_OK;
    return status >= 0 && runs[1].log ? logctl_refresh(runs[1].log) : status;
}

static logctl_log_info info_of(const logctl_run *run) {
    return run->log ? *logctl_info(run->log) : (logctl_log_info){0};
}

static bool has_had_writer(const logctl_run *run, const logctl_log_info *before) {
    logctl_log_info now = info_of(run);
    return now.writer == LOGCTL_WRITER_LIVE || now.is_stale ||
           now.tick_count != before->tick_count || now.last_tick != before->last_tick;
}

/* An earlier run's log looks just like that of a run that has already ended. */
static int await_writer(const logctl_run runs[2]) {
    const logctl_log_info before[] = {info_of(&runs[0]), info_of(&runs[1])};
    for (int ms = 0; ms < APPEAR_MS; ms += POLL_MS) {
        if (has_had_writer(&runs[0], &before[0]) || has_had_writer(&runs[1], &before[1])) {
            return EXIT_OK;
        }
        if (ms == 0) {
            cli_note("no log is being written; waiting up to %d s for a writer", APPEAR_MS / 1000);
        }
        if (follow_refresh(runs) < 0) {
            return cli_fail_library();
        }
    }
    cli_note("no writer came, so the logs are compared as they were found");
    return EXIT_OK;
}

int follow_open(logctl_run runs[2], char **paths) {
    bool is_new = false;
    for (size_t i = 0; i < 2; i++) {
        is_new |= await_file(paths[i]);
        if (run_file_open(&runs[i], paths[i]) != EXIT_OK) {
            return EXIT_ERROR;
        }
    }
    return is_new || (runs[0].log == NULL && runs[1].log == NULL) ? EXIT_OK : await_writer(runs);
}

/* A refresh would end the life of a verdict, so this asks a duplicate. */
static bool is_stale(const logctl_run *run) {
    logctl_log *now = NULL;
    bool stale =
        info_of(run).is_stale ||
        (run->log != NULL && logctl_duplicate(run->log, &now) >= 0 && logctl_info(now)->is_stale);
    logctl_close(now);
    return stale;
}

bool follow_is_stale(const logctl_run runs[2]) {
    return is_stale(&runs[0]) || is_stale(&runs[1]);
}

/* A writer that overwrites a log leaves the old one in place until its first tick is stored. */
static int renew(logctl_run *run) {
    for (;; usleep(POLL_MS * 1000)) {
        logctl_log *fresh = NULL;
        (void)await_file(run->name);
        if (logctl_open(run->name, &fresh) < 0 || logctl_refresh(run->log) < 0) {
            logctl_close(fresh);
            return cli_fail_library();
        }
        const logctl_log_info old = info_of(run);
        if (old.is_stale && !logctl_info(fresh)->is_stale) {
            logctl_close(run->log);
            run->log = fresh;
            return EXIT_OK;
        }
        logctl_close(fresh);
        if (!old.is_stale && old.writer != LOGCTL_WRITER_LIVE) {
            return cli_fail("%s still holds an earlier run: the writer that was to replace it "
                            "ended before its first tick",
                            run->name);
        }
    }
}

int follow_renew(logctl_run runs[2]) {
    const bool stale[] = {is_stale(&runs[0]), is_stale(&runs[1])};
    int code = stale[0] ? renew(&runs[0]) : EXIT_OK;
    return code == EXIT_OK && stale[1] ? renew(&runs[1]) : code;
}
