/* The files that a trial wrote, and reading each as a run.
 *
 * A file that is no table becomes a log with a tick for each line. Lines that --ignore-lines
 * leaves out are not counted. */
#include "check.h"
#include "run_input.h"
#include "text.h"

#include <errno.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 10, LONGEST_LINE = 1 << 20 };

/* ---- Folders -------------------------------------------------------------------------------- */

static void remove_entry(void *folder, const char *name, bool is_folder) {
    char *path = allocate_text("%s/%s", (const char *)folder, name);
    if (is_folder) {
        remove_folder(path);
    } else if (unlink(path) != 0) {
        system_discard(path);
    }
    free(path);
}

void remove_folder(const char *path) {
    if (system_list_folder(path, remove_entry, (void *)path) && rmdir(path) != 0) {
        system_discard(path);
    }
}

struct piece_listing {
    struct trial *trial;
    const char *root;
    const char *within; /* "" or "a/b/" */
    bool joins_logs;
    size_t log_count;
};

static void add_piece(struct trial *trial, const char *name, const char *path) {
    struct system_file about;
    if (system_describe_path(path, &about) &&
        (about.kind == FILE_REGULAR || about.kind == FILE_FOLDER)) {
        RESERVE(trial->pieces, trial->piece_capacity, trial->piece_count + 1);
        trial->pieces[trial->piece_count++] =
            (struct piece){.name = allocate_text("%s", name), .path = allocate_text("%s", path)};
    }
}

static void list_pieces(struct trial *trial, const char *root, const char *within);

static void add_entry(void *context, const char *entry, bool is_folder) {
    struct piece_listing *listing = context;
    char *name = allocate_text("%s%s%s", listing->within, entry, is_folder ? "/" : "");
    char *path = allocate_text("%s/%s", listing->root, name);
    if (is_folder) {
        list_pieces(listing->trial, listing->root, name);
    } else if (listing->joins_logs && run_input_is_log(path)) {
        listing->log_count++;
    } else {
        add_piece(listing->trial, name, path);
    }
    free(name);
    free(path);
}

static void add_lone_log(void *context, const char *entry, bool is_folder) {
    const struct piece_listing *listing = context;
    char *name = allocate_text("%s%s", listing->within, entry);
    char *path = allocate_text("%s/%s", listing->root, name);
    if (!is_folder && run_input_is_log(path)) {
        add_piece(listing->trial, name, path);
    }
    free(name);
    free(path);
}

/* The logs of a folder are one piece, which is the folder. */
static void list_pieces(struct trial *trial, const char *root, const char *within) {
    struct piece_listing listing = {
        trial, root, within, .joins_logs = *within != '\0' || strcmp(root, trial->path) == 0};
    char *path = allocate_text("%s%s%s", root, *within != '\0' ? "/" : "", within);
    system_list_folder(path, add_entry, &listing);
    logctl_log *run = NULL;
    if (listing.log_count == 1 && logctl_open(path, &run) < 0) { /* such as seed7.log */
        system_list_folder(path, add_lone_log, &listing);
    } else if (listing.log_count > 0) {
        add_piece(trial, within, path);
    }
    logctl_close(run);
    free(path);
}

/* Shorter names come first, so that step9 is before step10. */
static int by_name(const void *a, const void *b) {
    const char *x = ((const struct piece *)a)->name;
    const char *y = ((const struct piece *)b)->name;
    return strlen(x) != strlen(y) ? (strlen(x) < strlen(y) ? -1 : 1) : strcmp(x, y);
}

static bool holds_anything(const char *path) {
    struct system_file about;
    logctl_log *log = NULL;
    const bool holds = logctl_open(path, &log) == LOGCTL_OK
                           ? logctl_info(log)->tick_count > 0 || logctl_info(log)->has_trail
                           : system_describe_path(path, &about) && about.size > 0;
    logctl_close(log);
    return holds;
}

bool pieces_find(struct trial *trial) {
    pieces_free(trial);
    struct system_file about;
    const bool exists = system_describe_path(trial->path, &about);
    if (exists && about.kind != FILE_FOLDER) {
        add_piece(trial, "", trial->path);
    } else {
        char *root = allocate_copy(trial->path, exists ? strlen(trial->path)
                                                       : system_folder_size(trial->path) - 1);
        list_pieces(trial, root, "");
        free(root);
    }
    if (trial->piece_count > 1) {
        qsort(trial->pieces, trial->piece_count, sizeof *trial->pieces, by_name);
    }
    for (size_t i = 0; i < trial->piece_count; i++) {
        if (holds_anything(trial->pieces[i].path)) {
            return true;
        }
    }
    return false;
}

void pieces_free(struct trial *trial) {
    for (size_t i = 0; i < trial->piece_count; i++) {
        free(trial->pieces[i].name);
        free(trial->pieces[i].path);
    }
    free(trial->pieces);
    trial->pieces = NULL;
    trial->piece_count = trial->piece_capacity = 0;
}

bool pieces_are_alike(const struct piece *a, const struct piece *b, bool partly) {
    static char blocks[2][BLOCK_BYTES];
    FILE *files[] = {fopen(a->path, "rb"), fopen(b->path, "rb")};
    bool alike = files[0] != NULL && files[1] != NULL;
    for (size_t size = BLOCK_BYTES; alike && size == BLOCK_BYTES;) {
        const size_t size_a = fread(blocks[0], 1, BLOCK_BYTES, files[0]);
        size = fread(blocks[1], 1, BLOCK_BYTES, files[1]);
        alike = (partly ? size <= size_a : size == size_a) && !ferror(files[0]) &&
                !ferror(files[1]) && memcmp(blocks[0], blocks[1], size) == 0;
    }
    for (size_t i = 0; i < 2; i++) {
        if (files[i] != NULL) {
            fclose(files[i]);
        }
    }
    return alike;
}

/* ---- Lines ---------------------------------------------------------------------------------- */

/* Takes a line with its line break. Reports a failure. */
typedef bool line_taker(void *context, const char *line, size_t size);

static bool is_ignored(const struct check *check, const char *line) {
    bool ignored = false;
    for (size_t i = 0; i < check->ignore_lines.count; i++) {
        ignored |= strstr(line, check->ignore_lines.items[i]) != NULL;
    }
    return ignored;
}

/* The last line of a partial trial counts only if it is finished. */
static bool read_lines(const struct check *check, const struct trial *trial, const char *path,
                       line_taker *take, void *context) {
    static char block[BLOCK_BYTES];
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return cli_refuse("%s: %s", path, strerror(errno));
    }
    struct bytes line = {0};
    bool ok = true;
    for (size_t size = 1; ok && size > 0;) {
        size = fread(block, 1, sizeof block, file);
        size_t at = 0;
        do {
            const char *end = memchr(block + at, '\n', size - at);
            size_t part = end != NULL ? (size_t)(end + 1 - block) - at : size - at;
            part = part < LONGEST_LINE - line.size ? part : LONGEST_LINE - line.size;
            bytes_append(&line, block + at, part);
            at += part;
            if (line.size > 0 && (line.data[line.size - 1] == '\n' || line.size == LONGEST_LINE ||
                                  (size == 0 && trial->end != TRIAL_PARTIAL))) {
                bytes_append(&line, "", 1);
                ok = is_ignored(check, line.data) || take(context, line.data, line.size - 1);
                line.size = 0;
            }
        } while (ok && at < size);
    }
    ok = ok && (!ferror(file) || cli_refuse("%s: %s", path, strerror(errno)));
    fclose(file);
    free(line.data);
    return ok;
}

/* A name for a file that is made of the piece, to be freed. */
static char *made_path(const struct trial *trial, const struct piece *piece, const char *kind) {
    return allocate_text("%s/%zu.%s", trial->folder, (size_t)(piece - trial->pieces) + 1, kind);
}

/* A log that was made of a finished piece is made only once. Its name tells it from the others. */
static char *log_path(const struct trial *trial, const struct piece *piece, bool by_line) {
    const bool is_partial = trial->end == TRIAL_PARTIAL;
    char *path = made_path(trial, piece,
                           by_line ? (is_partial ? "partial-lines.log" : "lines.log")
                                   : (is_partial ? "partial.log" : "log"));
    if (is_partial) {
        unlink(path);
    }
    return path;
}

struct line_log {
    logctl_writer *writer;
    logctl_key key;
    uint64_t count;
};

static bool record_line(void *context, const char *line, size_t size) {
    struct line_log *log = context;
    return library_ok(logctl_set_str(log->writer, log->key, 0, line, size)) &&
           library_ok(logctl_end_tick(log->writer, ++log->count));
}

/* Tick 0 is an empty line before the first, so that an empty file is a run too. */
static bool record_lines(const struct check *check, const struct trial *trial,
                         const struct piece *piece, const char *path) {
    const logctl_writer_options options = {.size = sizeof options, .all_or_nothing = true};
    struct line_log log = {0};
    const bool ok =
        library_ok(logctl_writer_open(path, &options, &log.writer)) &&
        library_ok(logctl_declare_key(log.writer, "output.line", LOGCTL_STR, &log.key)) &&
        library_ok(logctl_set_str(log.writer, log.key, 0, "", 0)) &&
        library_ok(logctl_end_tick(log.writer, 0)) &&
        read_lines(check, trial, piece->path, record_line, &log);
    if (!ok) {
        logctl_writer_close_or_remove(log.writer);
    }
    return ok && library_ok(logctl_writer_close(log.writer));
}

bool piece_open_lines(const struct check *check, const struct trial *trial,
                      const struct piece *piece, logctl_run *run) {
    char *path = log_path(trial, piece, true);
    *run = (logctl_run){.size = sizeof *run, .name = piece->path};
    const bool ok = (access(path, F_OK) == 0 || record_lines(check, trial, piece, path)) &&
                    library_ok(logctl_open(path, &run->log));
    free(path);
    return ok;
}

/* ---- Tables --------------------------------------------------------------------------------- */

static bool copy_line(void *file, const char *line, size_t size) {
    return fwrite(line, 1, size, file) == size || cli_refuse("cannot write: %s", strerror(errno));
}

static bool copy_lines(const struct check *check, const struct trial *trial, const char *from,
                       const char *to) {
    FILE *file = fopen(to, "wb");
    if (file == NULL) {
        return cli_refuse("cannot write %s: %s", to, strerror(errno));
    }
    const bool ok = read_lines(check, trial, from, copy_line, file);
    return (fclose(file) == 0 || cli_refuse("cannot write %s: %s", to, strerror(errno))) && ok;
}

/* What may still grow, or has lines to leave out, is read from a copy. */
static bool import(const struct check *check, const struct trial *trial, struct piece *piece,
                   const char *log, logctl_run *run) {
    const bool is_partial = trial->end == TRIAL_PARTIAL;
    char *copy = (is_partial || check->ignore_lines.count > 0) && !run_input_is_log(piece->path)
                     ? made_path(trial, piece, "txt")
                     : NULL;
    struct append_request reading = check->reading;
    reading.text.recognised = &piece->format;
    bool ok = (copy == NULL || copy_lines(check, trial, piece->path, copy)) &&
              run_input_open(run, copy ? copy : piece->path, &reading, log);
    system_note_interrupts();
    ok = ok || (is_partial && logctl_open(log, &run->log) == LOGCTL_OK);
    if (!ok) {
        unlink(log);
    }
    if (copy != NULL) {
        unlink(copy);
    }
    free(copy);
    return ok;
}

bool piece_open_table(const struct check *check, const struct trial *trial, struct piece *piece,
                      logctl_run *run) {
    char *log = log_path(trial, piece, false);
    *run = (logctl_run){.size = sizeof *run};
    const bool ok = access(log, F_OK) == 0 ? library_ok(logctl_open(log, &run->log))
                                           : import(check, trial, piece, log, run);
    run->name = piece->path;
    free(log);
    return ok;
}
