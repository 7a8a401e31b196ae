/* A folder's parts are the logs in it. Their names, and the count that they may state, show whether
 * one is missing. */
#include "parts.h"

#include "lmdb_write.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char DIGITS[] = "0123456789";

/* ---- Names ---------------------------------------------------------------------------------- */

struct folder_names {
    struct pool names;
    struct buffer sorted; /* a pointer to each */
    logctl_status status;
};

/* A draft stands for the log that it is to become. */
static void add_name(void *context, const char *name) {
    struct folder_names *listing = context;
    char own[OS_PATH_BYTES];
    size_t size = strlen(name);
    if (size > strlen(DRAFT_SUFFIX) &&
        strcmp(name + size - strlen(DRAFT_SUFFIX), DRAFT_SUFFIX) == 0) {
        size -= strlen(DRAFT_SUFFIX);
    }
    (void)snprintf(own, sizeof own, "%.*s", (int)size, name);
    if (name[0] != '.' && listing->status == LOGCTL_OK) {
        listing->status =
            lc_pool_find(&listing->names, (logctl_str){own, size + 1}, true, &(uint32_t){0});
    }
}

/* Shorter names come first, so that 9.log is before 10.log. */
static int by_name(const void *left, const void *right) {
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    return strlen(a) != strlen(b) ? (strlen(a) < strlen(b) ? -1 : 1) : strcmp(a, b);
}

static logctl_status list(const logctl_log *folder, struct folder_names *listing) {
    const int error = lc_os_list_folder(folder->parts->real, add_name, listing);
    TRY(error == 0 ? listing->status
                   : FAIL(LOGCTL_E_IO, "%s: cannot list: %s", folder->path, strerror(error)));
    TRY(buffer_reserve(&listing->sorted, listing->names.count * sizeof(char *)));
    for (uint32_t i = 0; i < listing->names.count; i++) {
        ((const char **)listing->sorted.data)[i] = pool_at(&listing->names, i).data;
    }
    qsort(listing->sorted.data, listing->names.count, sizeof(char *), by_name);
    return LOGCTL_OK;
}

static const char *name_at(const struct folder_names *listing, size_t index) {
    return ((const char **)listing->sorted.data)[index];
}

static void listing_free(struct folder_names *listing) {
    lc_pool_free(&listing->names);
    lc_buffer_free(&listing->sorted);
}

/* Whether two names are the same but for their numbers. */
static bool are_alike(const char *a, const char *b) {
    for (;; a++, b++) {
        const size_t digits[] = {strspn(a, DIGITS), strspn(b, DIGITS)};
        a += digits[0];
        b += digits[1];
        if (*a != *b || (digits[0] == 0) != (digits[1] == 0) || *a == '\0') {
            return *a == *b && (digits[0] == 0) == (digits[1] == 0);
        }
    }
}

static const char *part_name(const struct part_set *parts, size_t index) {
    return ((const char **)parts->names.data)[index];
}

static size_t count_alike(const struct part_set *parts, const struct folder_names *listing) {
    size_t count = 0;
    for (size_t i = 0; parts_count(parts) > 0 && i < listing->names.count; i++) {
        count += are_alike(name_at(listing, i), part_name(parts, 0));
    }
    return count;
}

bool lc_parts_have_changed(const logctl_log *folder) {
    struct folder_names listing = {0};
    const bool changed =
        list(folder, &listing) < 0 || count_alike(folder->parts, &listing) != folder->parts->alike;
    listing_free(&listing);
    return changed;
}

/* ---- Files ---------------------------------------------------------------------------------- */

logctl_status lc_part_wake(logctl_log *part) {
    if (part->folder == NULL) {
        return LOGCTL_OK;
    }
    char path[2 * OS_PATH_BYTES];
    struct os_file_info about;
    (void)snprintf(path, sizeof path, "%s/%s", part->folder->real, strrchr(part->path, '/') + 1);
    int error = lc_os_open(path, OS_READ, &part->file.fd);
    error = error != 0 ? error : lc_os_describe(part->file.fd, &about);
    if (error == 0 && os_same_file(&about, &part->identity)) {
        return LOGCTL_OK;
    }
    lc_part_rest(part);
    return error == 0 || error == ENOENT
               ? FAIL(LOGCTL_E_CHANGED, "%s was removed or replaced; open the run again",
                      part->path)
               : FAIL(LOGCTL_E_IO, "%s: cannot open: %s", part->path, strerror(error));
}

void lc_part_rest(logctl_log *part) {
    if (part->folder != NULL && part->file.fd >= 0) {
        lc_os_close(part->file.fd);
        part->file.fd = -1;
    }
}

static logctl_status add_part(logctl_log *folder, const char *name) {
    struct part_set *parts = folder->parts;
    char real[2 * OS_PATH_BYTES];
    char shown[2 * OS_PATH_BYTES];
    const bool has_slash = folder->path[strlen(folder->path) - 1] == '/';
    (void)snprintf(real, sizeof real, "%s/%s", parts->real, name);
    (void)snprintf(shown, sizeof shown, "%s%s%s", folder->path, has_slash ? "" : "/", name);
    TRY(buffer_reserve(&parts->logs, parts->logs.size + sizeof(void *)));
    TRY(buffer_reserve(&parts->names, parts->names.size + sizeof(void *)));
    const bool is_coming = lc_lmdb_has_draft(real);
    logctl_log *part;
    const logctl_status status = lc_log_open_file(real, shown, &part);
    if (status == LOGCTL_E_MISSING) {
        parts->is_awaited |= is_coming;
        return is_coming ? LOGCTL_OK
                         : FAIL(LOGCTL_E_DAMAGED,
                                "the part %s is missing: it is a broken link, or its writer ended "
                                "before its first tick",
                                shown);
    }
    TRY(status);
    (void)lc_os_describe(part->file.fd, &part->identity);
    logctl_set_workers(part, 1);
    part->folder = parts;
    lc_part_rest(part);
    name = strrchr(part->path, '/') + 1;
    TRY(buffer_append(&parts->logs, (const void *)&part, sizeof(void *)));
    return buffer_append(&parts->names, (const void *)&name, sizeof name);
}

/* ---- Missing parts -------------------------------------------------------------------------- */

/* Where the last number of a name begins, and its digits. */
static logctl_str last_number(const char *name) {
    logctl_str number = {name, 0};
    for (const char *at = name; *(at += strcspn(at, DIGITS)) != '\0'; at += number.size) {
        number = (logctl_str){at, strspn(at, DIGITS)};
    }
    return number;
}

/* Gives the name that comes first among those missing, if the names differ in just one number. */
static bool find_gap(const struct part_set *parts, size_t stated, char *missing, size_t room) {
    const char *first = part_name(parts, 0);
    const logctl_str number = last_number(first);
    const size_t before = (size_t)(number.data - first);
    size_t gap = parts_count(parts);
    for (size_t i = parts_count(parts); i-- > 0;) {
        const char *name = part_name(parts, i);
        if (number.size == 0 || !are_alike(name, first) || strncmp(name, first, before) != 0) {
            return false;
        }
        gap = strtoull(name + before, NULL, 10) != i ? i : gap;
    }
    (void)snprintf(missing, room, "%.*s%0*zu%s", (int)before, first,
                   number.data[0] == '0' ? (int)number.size : 0, gap, number.data + number.size);
    return gap < max_size(parts_count(parts), stated);
}

static logctl_status check_complete(const logctl_log *folder) {
    const struct part_set *parts = folder->parts;
    const size_t count = parts_count(parts);
    size_t stated = 0;
    for (size_t i = 0; i < count; i++) {
        const char *text = logctl_meta(&parts_at(parts, i)->codebook, PART_COUNT_ENTRY);
        const size_t own = text != NULL ? strtoull(text, NULL, 10) : 0;
        if (own > 0 && own < count) {
            return FAIL(LOGCTL_E_DAMAGED,
                        "%s has %zu parts, but %s is one of %zu; remove those of an earlier run, "
                        "such as %s",
                        folder->path, count, part_name(parts, i), own, part_name(parts, count - 1));
        }
        stated = max_size(stated, own);
    }
    char missing[OS_PATH_BYTES];
    if (stated == count) {
        return LOGCTL_OK;
    }
    if (find_gap(parts, stated, missing, sizeof missing)) {
        return FAIL(LOGCTL_E_DAMAGED, "%s: the part %s is missing%s", folder->path, missing,
                    stated > 0 ? ""
                               : "; a folder is one run, whose parts are numbered from 0 unless "
                                 "their metadata \"" PART_COUNT_ENTRY "\" says how many there are");
    }
    return stated == 0 ? LOGCTL_OK
                       : FAIL(LOGCTL_E_DAMAGED, "%s has only %zu of its %zu parts", folder->path,
                              count, stated);
}

static logctl_status load(logctl_log *folder, struct folder_names *listing, struct slots *others) {
    struct part_set *parts = folder->parts;
    TRY(list(folder, listing));
    for (uint32_t i = 0; i < listing->names.count; i++) {
        const logctl_status status = add_part(folder, name_at(listing, i));
        TRY(status == LOGCTL_E_FORMAT ? slots_add(others, i) : status);
    }
    parts->alike = count_alike(parts, listing);
    if (parts->is_awaited) {
        return LOGCTL_OK;
    }
    if (parts_count(parts) == 0) {
        return FAIL(LOGCTL_E_FORMAT, "%s: not a logctl log, but a folder with no log in it",
                    folder->path);
    }
    for (size_t i = 0; i < slots_count(others); i++) {
        const char *name = name_at(listing, slots_data(others)[i]);
        if (are_alike(name, part_name(parts, 0))) {
            return FAIL(LOGCTL_E_DAMAGED, "%s: %s is named like a part, but is not a log",
                        folder->path, name);
        }
    }
    const logctl_status status = check_complete(folder);
    /* While the job starts, some ranks have opened their logs and others have not. */
    bool is_starting = false;
    for (size_t i = 0; i < parts_count(parts); i++) {
        is_starting |= parts_at(parts, i)->info.writer == LOGCTL_WRITER_LIVE;
    }
    parts->is_awaited = status < 0 && is_starting;
    return is_starting ? LOGCTL_OK : status;
}

logctl_status lc_parts_load(logctl_log *folder) {
    struct folder_names listing = {0};
    struct slots others = {0};
    lc_parts_free(folder->parts);
    folder->parts->is_awaited = false;
    folder->info.part_count = 0;
    const logctl_status status = load(folder, &listing, &others);
    listing_free(&listing);
    lc_buffer_free(&others.buffer);
    return status;
}
