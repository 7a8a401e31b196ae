#include "run_operand.h"

#include "process.h"
#include "run_file.h"
#include "run_input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* ---- The scratch folder --------------------------------------------------------------------- */

static char *scratch;

static void discard(void *folder, const char *name, bool is_folder) {
    (void)is_folder;
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", (const char *)folder, name);
    system_discard(path);
}

void scratch_remove(void) {
    if (scratch != NULL) {
        system_list_folder(scratch, discard, scratch);
        system_discard(scratch);
        free(scratch);
        scratch = NULL;
        system_remove_at_interrupt("");
    }
}

char *scratch_path(void) {
    static unsigned count;
    if (scratch == NULL) {
        source_catch_signals();
        char *folder = allocate_text("%s/logctl-XXXXXX", system_temporary_folder());
        if (!system_create_unique_folder(folder)) {
            cli_note("cannot make a folder in %s: %s; set TMPDIR", system_temporary_folder(),
                     strerror(errno));
            free(folder);
            return NULL;
        }
        scratch = folder;
        atexit(scratch_remove);
    }
    return allocate_text("%s/%u", scratch, count++);
}

/* ---- Files ---------------------------------------------------------------------------------- */

static void add_file(struct cli_list *files, char *path) {
    files->items =
        (char **)allocated(realloc((void *)files->items, (files->count + 2) * sizeof(char *)));
    files->items[files->count++] = path;
    files->items[files->count] = NULL;
}

void operand_free(struct cli_list *files) {
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i]);
    }
    free((void *)files->items);
    *files = (struct cli_list){0};
}

struct file_search {
    const char *folder; /* "" or "a/b/" */
    const char *glob;
    struct cli_list *files;
};

static void add_match(void *context, const char *name, bool is_folder) {
    const struct file_search *search = context;
    if (!is_folder && name[0] != '.' &&
        logctl_key_matches(&(logctl_key_info){name, .column = name}, search->glob)) {
        add_file(search->files, allocate_text("%s%s", search->folder, name));
    }
}

/* Shorter names come first, so that step9 is before step10. */
static int by_name(const void *left, const void *right) {
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    return strlen(a) != strlen(b) ? (strlen(a) < strlen(b) ? -1 : 1) : strcmp(a, b);
}

/* The files of a folder, or those that a pattern matches. None if one of them is a log. */
static void list_files(const char *path, bool is_folder, struct cli_list *files) {
    const size_t size = is_folder ? strlen(path) : system_folder_size(path);
    char *folder =
        allocate_text("%.*s%s", (int)size, path, is_folder && path[size - 1] != '/' ? "/" : "");
    system_list_folder(size > 0 ? folder : ".", add_match,
                       &(struct file_search){folder, is_folder ? "*" : path + size, files});
    free(folder);
    for (size_t i = 0; i < files->count; i++) {
        if (run_input_is_log(files->items[i])) {
            operand_free(files);
        }
    }
    if (files->count > 0) {
        qsort((void *)files->items, files->count, sizeof(char *), by_name);
    }
}

/* A file can be surveyed whole, as a pipe cannot. */
static bool copy_pipe(const char *path, const char *name, const char *copy) {
    const bool is_stdin = strcmp(path, "-") == 0;
    const int from = is_stdin ? STDIN_FILENO : open(path, O_RDONLY);
    if (from < 0) {
        return cli_refuse("%s: %s", name, strerror(errno));
    }
    const int to = open(copy, O_WRONLY | O_CREAT | O_EXCL, 0600);
    struct source source = {0};
    char block[1 << 16];
    ptrdiff_t size = source_open(&source, from) ? 1 : -1;
    bool ok = to >= 0;
    while (ok && size > 0 && (size = source_read(&source, block, sizeof block)) > 0) {
        ok = system_write(to, block, (size_t)size);
    }
    ok = ok ? size == 0 || cli_refuse("%s: %s", name, source_problem(&source))
            : cli_refuse("cannot copy %s to %s: %s; set TMPDIR", name, system_temporary_folder(),
                         strerror(errno));
    source_close(&source);
    if (to >= 0) {
        close(to);
    }
    if (!is_stdin) {
        close(from);
    }
    return ok;
}

/* Text is a list of hashes if it begins as one. */
static bool open_file(logctl_run *run, char *file, bool is_text, struct cli_list *files) {
    const char *name = run->name;
    logctl_status status = logctl_open(file, &run->log);
    if (status == LOGCTL_E_FORMAT) {
        status = run_file_read_hashes(run, file);
        const bool has_begun = run->count + run->key_count + run->ignore_count > 0;
        if (status < 0 && (!has_begun || is_text)) {
            run_file_close(run);
            *run = (logctl_run){.size = sizeof *run, .name = name};
            add_file(files, file);
            return true;
        }
    }
    free(file);
    return library_ok(status);
}

bool operand_open(logctl_run *run, const char *path, bool is_text, struct cli_list *files) {
    const bool is_stdin = strcmp(path, "-") == 0;
    *run = (logctl_run){.size = sizeof *run, .name = is_stdin ? "stdin" : path};
    struct system_file about = {.kind = FILE_PIPE};
    const bool exists = is_stdin || system_describe_path(path, &about);
    if (exists && about.kind == FILE_REGULAR) {
        return open_file(run, allocate_text("%s", path), is_text, files);
    }
    if (exists && about.kind == FILE_PIPE) {
        char *copy = scratch_path();
        if (copy == NULL || !copy_pipe(path, run->name, copy)) {
            free(copy);
            return false;
        }
        return open_file(run, copy, is_text, files);
    }
    if (exists ? about.kind == FILE_FOLDER : strpbrk(path, "*?[") != NULL) {
        list_files(path, exists, files);
    }
    return files->count > 0 || library_ok(logctl_open(path, &run->log));
}
