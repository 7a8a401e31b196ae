#include "destination.h"
#include "detour.h"

#include <inttypes.h>
#include <unistd.h>

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void report_counts(const struct append_request *request, bool took_detour) {
    const struct append_counts *counts = &request->counts;
    if (counts->skipped_ticks > 0) {
        cli_note("skipped %" PRIu64 " tick%s not after the log's last", counts->skipped_ticks,
                 plural(counts->skipped_ticks));
    }
    const bool only_adds_tables = took_detour && counts->dropped_rows == 0;
    if (counts->rewinds > 0 && request->has_recorded && !only_adds_tables) {
        cli_note("rewound %" PRIu64 " time%s, which dropped %" PRIu64 " tick%s and %" PRIu64
                 " row%s%s",
                 counts->rewinds, plural(counts->rewinds), counts->dropped_ticks,
                 plural(counts->dropped_ticks), counts->dropped_rows, plural(counts->dropped_rows),
                 took_detour ? " of the input's tables" : "");
    }
}

/* Reads the log itself, since after a failure of the disk the writer's last tick may not be in. */
static void report_what_stays(const struct append_request *request) {
    logctl_log *log;
    if (request->existed && !request->has_recorded) {
        cli_note("%s is left as it was", request->log);
    } else if (access(request->log, F_OK) != 0) {
        cli_note("%s has no ticks, and was not kept", request->log);
    } else if (logctl_open(request->log, &log) == LOGCTL_OK) {
        const logctl_log_info *info = logctl_info(log);
        if (info->tick_count > 0 || info->has_trail) {
            cli_note("%s keeps its finished ticks; the last is tick %" PRIu64, request->log,
                     info->last_hashed_tick);
        } else {
            cli_note("%s has no ticks", request->log);
        }
        logctl_close(log);
    }
}

static void report_memory_limit(void) {
    if (system_address_limit() > 0) {
        cli_note("this process may use %" PRIu64 " MiB of address space (ulimit -v), and the whole "
                 "log is mapped into it, so that limit bounds the log's size; raise it, and go on "
                 "with --resume",
                 system_address_limit() >> 20);
    }
}

/* Reports a failure, unless it is one that the writer has given before. */
static bool close_writer(struct append_request *request, bool publishes) {
    logctl_writer *writer = request->schema.writer;
    const bool has_failed = library_lacks_means(cli_library_failure());
    logctl_discard_tick(writer);
    const logctl_status status =
        publishes ? logctl_writer_close(writer) : logctl_writer_close_or_remove(writer);
    request->schema.writer = NULL;
    return has_failed ? status >= 0 : library_ok(status);
}

static bool is_replaced_at_end(const struct append_request *request) {
    return request->overwrite && request->existed && request->reads_files;
}

static void remove_log(const struct append_request *request) {
    char *path = system_real_path(request->log);
    if (path) {
        system_discard(path);
    }
    free(path);
}

static bool finish(struct append_request *request, enum outcome outcome, bool has_memory) {
    on_out_of_memory(NULL, NULL);
    if (outcome == OUTCOME_DONE && request->overwrite && request->existed &&
        !request->has_recorded) {
        cli_note("the input has no ticks to overwrite %s with", request->log);
        outcome = OUTCOME_REFUSED;
    }
    const bool takes_back =
        outcome == OUTCOME_REFUSED && request->reads_files && !request->continues;
    request->has_recorded &= !takes_back;
    uint64_t last = 0;
    /* A run that died after its header must not relabel or prune the one before it. */
    const bool is_idle = logctl_writer_last_tick(request->schema.writer, &last) &&
                         !request->has_recorded && !request->resume;
    /* Only an input that is sound and has no ticks makes an empty log. */
    bool ok = close_writer(request, (outcome == OUTCOME_DONE && !is_idle) ||
                                        (request->has_recorded && is_replaced_at_end(request)));
    request->has_recorded &= ok || !is_replaced_at_end(request);
    if (takes_back && !request->existed) {
        remove_log(request);
    }
    const bool took_detour = request->detour != NULL;
    ok = (!took_detour || detour_end(request, has_memory)) && ok && outcome == OUTCOME_DONE;
    report_counts(request, took_detour);
    if (!has_memory || cli_library_failure() == LOGCTL_E_MEMORY) {
        report_memory_limit();
    }
    const uint64_t count = request->counts.ticks;
    if (!ok) {
        report_what_stays(request);
    } else if (count == 0 && request->has_recorded) {
        cli_note("%s: appended a trail, up to tick %" PRIu64, request->log, last);
    } else if (count == 0) {
        cli_note("%s: appended no ticks%s", request->log,
                 is_idle ? ", so it is left as it was" : "");
    } else {
        cli_note("%s: appended %" PRIu64 " tick%s, up to tick %" PRIu64, request->log, count,
                 plural(count), last);
    }
    return ok;
}

bool destination_close(struct append_request *request, enum outcome outcome) {
    return finish(request, outcome, true);
}

static void close_without_memory(void *request) {
    finish(request, OUTCOME_STOPPED, false);
}

bool destination_open(struct append_request *request) {
    if (system_address_limit() > 0) {
        system_spare_address_space();
    }
    request->existed = access(request->log, F_OK) == 0;
    logctl_writer_options options = request_writer_options(request);
    options.all_or_nothing = is_replaced_at_end(request);
    if (!library_ok(logctl_writer_open(request->log, &options, &request->schema.writer))) {
        if (cli_library_failure() == LOGCTL_E_MEMORY) {
            report_memory_limit();
        }
        return false;
    }
    uint64_t last; /* another writer may just have made it */
    request->existed |= logctl_writer_last_tick(request->schema.writer, &last);
    request->continues = request->existed && !request->overwrite;
    on_out_of_memory(close_without_memory, request);
    source_catch_signals();
    return true;
}
