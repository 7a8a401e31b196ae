#include "run_input.h"

#include "ingest.h"
#include "run_file.h"

#include <unistd.h>

bool run_input_is_log(const char *path) {
    logctl_log *log = NULL;
    const logctl_status status = logctl_open(path, &log);
    logctl_close(log);
    return status == LOGCTL_OK || status == LOGCTL_E_DAMAGED || status == LOGCTL_E_VERSION;
}

bool run_input_has_options(const struct append_request *reading) {
    const struct import_options *text = &reading->text;
    return reading->mode || reading->table || reading->types.count || text->format ||
           text->tick_column || text->tick_by_line || text->given_offset || text->rid_column ||
           text->no_rid || text->columns.count || text->separator || text->decimal ||
           text->comment || text->nulls.count || text->dt || text->rewind;
}

/* A request cuts its items up, and frees its lists. So this is one block, with the items' text. */
static void copy_list(struct cli_list *list) {
    size_t size = list->count * sizeof(char *);
    for (size_t i = 0; i < list->count; i++) {
        size += strlen(list->items[i]) + 1;
    }
    char **items = (char **)allocate(size, 1);
    char *text = (char *)(items + list->count);
    for (size_t i = 0; i < list->count; i++) {
        const size_t item_size = strlen(list->items[i]) + 1;
        items[i] = memcpy(text, list->items[i], item_size);
        text += item_size;
    }
    list->items = items;
}

static bool record(const char *path, const struct append_request *reading, const char *log) {
    char *operand = allocate_text("%s%s", strcmp(path, "-") == 0 ? "./" : "", path);
    struct append_request request = *reading;
    request.log = log;
    request.operands = (char *[]){operand, NULL};
    copy_list(&request.types);
    copy_list(&request.text.columns);
    copy_list(&request.text.nulls);
    unlink(log);
    const bool ok = request_prepare(&request) && ingest(&request);
    request_free(&request);
    free(operand);
    return ok;
}

/* What append says is held back, and is of interest only if it fails. */
bool run_input_open(logctl_run *run, const char *path, const struct append_request *reading,
                    const char *scratch) {
    if (run_input_is_log(path)) {
        return run_file_open(run, path) == EXIT_OK;
    }
    struct bytes notes = {0};
    struct bytes *outer = cli_hold_notes(&notes);
    bool ok = run_file_open(run, path) == EXIT_OK;
    if (!ok) {
        run_file_close(run);
        *run = (logctl_run){.size = sizeof *run, .name = path};
        notes.size = 0;
        ok = record(path, reading, scratch) && library_ok(logctl_open(scratch, &run->log));
    }
    cli_hold_notes(outer);
    for (size_t at = 0; !ok && at < notes.size; at += strlen(notes.data + at) + 1) {
        if (strstr(notes.data + at, scratch) != notes.data + at) {
            cli_note("%s", notes.data + at);
        }
    }
    free(notes.data);
    return ok;
}
