#include "runs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct span no_span = {UINT64_MAX, 0};

struct span span_renumbered(struct span own, int64_t offset) {
    const uint64_t shift = (uint64_t)offset;
    own = span_common(own,
                      offset < 0 ? (struct span){0, shift - 1} : (struct span){shift, UINT64_MAX});
    return own.from > own.to ? no_span : (struct span){own.from - shift, own.to - shift};
}

/* ---- Opening -------------------------------------------------------------------------------- */

static void add_lost(struct run *run, uint64_t first, uint64_t last) {
    const struct span lost = span_renumbered((struct span){first, last}, run->offset);
    RESERVE(run->lost, run->lost_capacity, run->lost_count + 1);
    run->lost[run->lost_count] = lost;
    run->lost_count += lost.from <= lost.to;
}

static void take_damage(void *context, const logctl_damage *damage) {
    struct run *run = context;
    run->damage = run->damage ? run->damage : allocate_text("%s", damage->message);
    if (damage->loses_ticks) {
        add_lost(run, damage->first_tick, damage->last_tick);
    }
}

/* Those of an earlier salvage. */
static void add_losses(struct run *run) {
    logctl_loss loss;
    for (uint64_t from = 0;
         logctl_find_loss(logctl_log_codebook(run->log), from, &loss) && loss.last < UINT64_MAX;
         from = loss.last + 1) {
        add_lost(run, loss.first, loss.last);
    }
}

/* Opens what can be saved of a damaged log, in a file that then has no name. */
static bool open_salvaged(struct run *run) {
    static char copy[PATH_BYTES];
    char *folder = allocate_text("%s/logctl-XXXXXX", system_temporary_folder());
    bool ok = system_create_unique_folder(folder) ||
              cli_refuse("cannot make a folder in %s: %s; set TMPDIR", system_temporary_folder(),
                         strerror(errno));
    snprintf(copy, sizeof copy, "%s/salvaged.log", folder);
    system_remove_at_interrupt(copy);
    const logctl_check_options options = {
        .size = sizeof options, .report = take_damage, .context = run};
    logctl_writer *writer = NULL;
    const logctl_writer_options whole = {.size = sizeof whole, .all_or_nothing = true};
    ok = ok && library_ok(logctl_writer_open(copy, &whole, &writer));
    const logctl_status status = ok ? logctl_salvage(run->name, writer, &options) : LOGCTL_OK;
    ok = ok && (status == LOGCTL_E_DAMAGED || library_ok(status));
    ok = library_ok(logctl_writer_close(writer)) && ok && library_ok(logctl_open(copy, &run->log));
    system_discard(copy);
    system_discard(folder);
    free(folder);
    return run->is_salvaged = ok;
}

static void close_run(struct run *run) {
    logctl_close(run->log);
    free(run->damage);
    free(run->lost);
}

static bool open_run(struct run *run) {
    (void)system_describe_path(run->name, &run->file);
    const logctl_status status = logctl_open(run->name, &run->log);
    if (status == LOGCTL_E_DAMAGED) {
        cli_note("%s; showing what can be salvaged", logctl_error());
        return open_salvaged(run);
    }
    return library_ok(status) && (add_losses(run), true);
}

bool runs_open(struct runs *runs, char **paths, size_t count, const struct run_inputs *inputs,
               int64_t offset) {
    *runs = (struct runs){.count = count, .names = paths, .reading = inputs->words};
    pthread_mutex_init(&runs->lock, NULL);
    for (size_t i = 0; i < count; i++) {
        runs->sides[i] = (struct run){.name = paths[i], .offset = i > 0 ? offset : 0};
        struct run *run = &runs->sides[i];
        run->is_recorded = inputs->is_recorded[i];
        if (run->is_recorded ? !library_ok(logctl_duplicate(inputs->runs[i].log, &run->log))
                             : !open_run(run)) {
            return false;
        }
    }
    return true;
}

void runs_close(struct runs *runs) {
    close_run(&runs->sides[0]);
    close_run(&runs->sides[1]);
}

/* ---- Keeping up ----------------------------------------------------------------------------- */

/* A writer that dies leaves the file as it was, and parts that grow their folder. Returns whether
 * anything has changed. */
static bool renew(struct run *run) {
    struct system_file file = {0};
    (void)system_describe_path(run->name, &file);
    const logctl_log_info *info = logctl_info(run->log);
    const logctl_log_info was = *info;
    if (system_same_file(&file, &run->file) && file.size == run->file.size &&
        file.changed_ns == run->file.changed_ns) {
        return logctl_refresh(run->log) >= 0 &&
               (info->writer != was.writer || info->is_stale != was.is_stale ||
                info->first_tick != was.first_tick || info->tick_count != was.tick_count);
    }
    struct run found = {.name = run->name, .offset = run->offset};
    if (open_run(&found)) {
        close_run(run);
        *run = found;
    } else {
        close_run(&found);
        run->file = file;
        run->is_gone = true;
    }
    return true;
}

struct finding {
    struct run run; /* first, for take_damage */
    logctl_progress progress;
    void *context;
};

static bool pass_on(void *context, uint64_t tick) {
    const struct finding *finding = context;
    return finding->progress(finding->context, tick);
}

/* Returns whether it came to the end. It replays a whole log, so it lets go of the lock meanwhile.
 */
static bool survey(struct runs *runs, struct run *run, logctl_progress progress, void *context) {
    struct finding found = {{.offset = run->offset}, progress, context};
    const logctl_check_options options = {
        .size = sizeof options, .report = take_damage, .progress = pass_on, .context = &found};
    pthread_mutex_unlock(&runs->lock);
    const logctl_status status = logctl_verify(run->name, &options);
    pthread_mutex_lock(&runs->lock);
    close_run(&(struct run){.damage = run->damage, .lost = run->lost});
    run->damage = found.run.damage;
    run->lost = found.run.lost;
    run->lost_count = run->lost_capacity = found.run.lost_count;
    add_losses(run);
    runs->revision++;
    return status != LOGCTL_E_STOPPED;
}

void runs_update(struct runs *runs, logctl_progress progress, void *context) {
    static pthread_mutex_t updating = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&updating);
    pthread_mutex_lock(&runs->lock);
    for (struct run *run = runs->sides; run < runs->sides + runs->count; run++) {
        if (!run->is_recorded && renew(run)) {
            runs->revision++;
            runs->is_surveyed = false;
        }
    }
    bool is_due = runs->met_damage && !runs->is_surveyed;
    for (struct run *run = runs->sides; is_due && run < runs->sides + runs->count; run++) {
        is_due = run->is_salvaged || run->is_recorded || run->is_gone ||
                 survey(runs, run, progress, context);
    }
    runs->is_surveyed |= is_due;
    runs->met_damage = false;
    pthread_mutex_unlock(&runs->lock);
    pthread_mutex_unlock(&updating);
}

void runs_note_damage(struct runs *runs) {
    pthread_mutex_lock(&runs->lock);
    runs->met_damage = true;
    pthread_mutex_unlock(&runs->lock);
}

const struct run *runs_find_lost(const struct runs *runs, uint64_t tick, struct span *lost) {
    const struct run *loser = NULL;
    for (const struct run *run = runs->sides; run < runs->sides + runs->count; run++) {
        for (size_t i = 0; i < run->lost_count; i++) {
            if (run->lost[i].to >= tick && (loser == NULL || run->lost[i].from < lost->from)) {
                *lost = run->lost[i];
                loser = run;
            }
        }
    }
    return loser;
}

/* ---- Handles -------------------------------------------------------------------------------- */

logctl_status handles_open(struct handles *handles, struct runs *runs) {
    logctl_status status = LOGCTL_OK;
    pthread_mutex_lock(&runs->lock);
    *handles = (struct handles){.spans = {no_span, no_span}, .revision = runs->revision};
    for (size_t i = 0; status >= 0 && i < runs->count; i++) {
        handles->offsets[i] = runs->sides[i].offset;
        status = logctl_duplicate(runs->sides[i].log, &handles->logs[i]);
        const logctl_log_info *info = status < 0 ? NULL : logctl_info(handles->logs[i]);
        if (info != NULL && info->tick_count > 0) {
            handles->spans[i] = span_renumbered((struct span){info->first_tick, info->last_tick},
                                                handles->offsets[i]);
        }
    }
    pthread_mutex_unlock(&runs->lock);
    return status;
}

void handles_close(struct handles *handles) {
    logctl_close(handles->logs[0]);
    logctl_close(handles->logs[1]);
    *handles = (struct handles){0};
}

/* The first tick of a span that a run recorded. Where damage hides that, any tick may have been. */
static logctl_status find_first(const struct handles *handles, size_t side, struct span span,
                                uint64_t *found) {
    const uint64_t shift = (uint64_t)handles->offsets[side];
    const logctl_hashes *hashes = NULL;
    logctl_status status = logctl_read_hashes(handles->logs[side], span.from + shift, &hashes);
    *found = status == LOGCTL_OK ? hashes->ticks[0] - shift : span.from;
    return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : *found > span.to ? LOGCTL_END : status;
}

/* Ticks are listed forwards only. So this looks ever further back, and then halves the gap. */
static logctl_status find_last(const struct handles *handles, size_t side, struct span span,
                               uint64_t *found) {
    logctl_status result = LOGCTL_END;
    for (uint64_t reach = 0;; reach = 2 * reach + 1) {
        const uint64_t half = (span.to - span.from) / 2;
        const uint64_t probe = span.to - (reach < half ? reach : half);
        uint64_t next = 0;
        const logctl_status status =
            find_first(handles, side, (struct span){probe, span.to}, &next);
        if (status < 0) {
            return status;
        }
        const bool hit = status == LOGCTL_OK;
        *found = hit ? next : *found;
        result = hit ? LOGCTL_OK : result;
        if (hit ? next == span.to : probe == span.from) {
            return result;
        }
        span = hit ? (struct span){next + 1, span.to} : (struct span){span.from, probe - 1};
    }
}

static logctl_status find_in_either(const struct handles *handles, struct span span, bool forward,
                                    uint64_t *tick) {
    logctl_status result = LOGCTL_END;
    for (size_t side = 0; side < SIDES && result >= 0; side++) {
        const struct span own = span_common(span, handles->spans[side]);
        const logctl_status status =
            own.from > own.to ? LOGCTL_END
                              : (forward ? find_first : find_last)(handles, side, own, tick);
        if (status == LOGCTL_OK) {
            *(forward ? &span.to : &span.from) = *tick;
        }
        result = status == LOGCTL_END ? result : status;
    }
    *tick = forward ? span.to : span.from;
    return result;
}

logctl_status runs_step(struct runs *runs, const struct handles *handles, struct span within,
                        int direction, uint64_t *tick) {
    const bool forward = direction > 0;
    for (uint64_t at = *tick; direction == 0 || at != (forward ? UINT64_MAX : 0);) {
        at += (uint64_t)direction;
        const struct span rest = forward ? (struct span){at, UINT64_MAX} : (struct span){0, at};
        const logctl_status status =
            find_in_either(handles, span_common(within, rest), forward, &at);
        struct span lost;
        pthread_mutex_lock(&runs->lock);
        const bool is_lost = runs_find_lost(runs, at, &lost) != NULL && lost.from <= at;
        pthread_mutex_unlock(&runs->lock);
        if (status != LOGCTL_OK || !is_lost || direction == 0) {
            *tick = status == LOGCTL_OK ? at : *tick;
            return status;
        }
        at = forward ? lost.to : lost.from;
    }
    return LOGCTL_END;
}
