/* NumPy's archive: a zip of .npy files. libzip pulls each array in turn while it closes the
 * archive, and pushes the result to the output.
 *
 * It is not compressed, may pass 4 GiB, and needs no pickle. */
#include "export_formats.h"
#include "late_library.h"
#include "names.h"
#include "npy.h"
#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <zip.h>

// clang-format off
#define FUNCTIONS(X) \
    X(zip_close) X(zip_discard) X(zip_file_add) X(zip_open_from_source) \
    X(zip_set_file_compression) X(zip_source_free) X(zip_source_function_create) X(zip_strerror)
// clang-format on

static struct { FUNCTIONS(LATE_POINTER) } lib;

/* The same export gives the same bytes on any day. A zip holds local time, and libzip converts to
 * it, so the date that it is given is local too. */
static time_t fixed_date(void) {
    return mktime(&(struct tm){.tm_year = 80, .tm_mday = 3, .tm_isdst = -1});
}

struct npz {
    struct output *output;
    zip_t *zip;
    struct taken_names names;
    struct bundle *bundle; /* the latest */
    bool reported;         /* an array has failed, and said why */
};

struct npz_member {
    struct npz *archive;
    struct npy npy;
};

/* The true cause is reported by the array or the output. */
static zip_int64_t describe_error(void *data) {
    const int codes[2] = {ZIP_ER_INTERNAL, 0};
    memcpy(data, codes, sizeof codes);
    return sizeof codes;
}

static zip_int64_t serve_member(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    struct npz_member *member = context;
    zip_stat_t *stat = data;
    zip_int64_t result = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        stat->size = npy_size(&member->npy);
        stat->mtime = fixed_date();
        stat->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return sizeof *stat;
    case ZIP_SOURCE_ERROR:
        return describe_error(data);
    case ZIP_SOURCE_OPEN:
        result = npy_open(&member->npy) ? 0 : -1;
        break;
    case ZIP_SOURCE_READ:
        result = npy_read(&member->npy, data, size);
        break;
    case ZIP_SOURCE_CLOSE:
        npy_close(&member->npy);
        return 0;
    case ZIP_SOURCE_FREE:
        npy_close(&member->npy);
        free(member);
        return 0;
    default:
        return -1;
    }
    member->archive->reported |= result < 0;
    return result;
}

static zip_int64_t seek_output(struct output *output, zip_int64_t offset, int whence) {
    output_flush(output);
    off_t at = lseek(output_file(output)->fd, offset, whence);
    if (at < 0 && output->error == 0) {
        output->error = errno;
    }
    return output->error != 0 ? -1 : at;
}

/* To libzip the output is an empty file. Publishing or removing it is left to output_close. */
static zip_int64_t serve_output(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    struct output *output = context;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR:
        return describe_error(data);
    case ZIP_SOURCE_WRITE:
        output_bytes(output, data, size);
        return output->error != 0 ? -1 : (zip_int64_t)size;
    case ZIP_SOURCE_SEEK_WRITE:
        return seek_output(output, seek->offset, seek->whence) < 0 ? -1 : 0;
    case ZIP_SOURCE_TELL_WRITE:
        return seek_output(output, 0, SEEK_CUR);
    default:
        return 0;
    }
}

static bool fail_zip(const struct npz *archive) {
    return !archive->reported && archive->output->error == 0 &&
           cli_refuse("cannot write %s: %s", output_file(archive->output)->name,
                      lib.zip_strerror(archive->zip));
}

static bool add_array(struct npz *archive, const char *name, struct npy npy) {
    struct npz_member *member = allocate(1, sizeof *member);
    *member = (struct npz_member){archive, npy};
    zip_source_t *source = allocated(lib.zip_source_function_create(serve_member, member, NULL));
    char file[2 * LOGCTL_MAX_NAME_BYTES];
    snprintf(file, sizeof file, "%s.npy", name);
    zip_int64_t index = lib.zip_file_add(archive->zip, file, source, ZIP_FL_ENC_GUESS);
    if (index < 0) {
        lib.zip_source_free(source);
    }
    return (index >= 0 && lib.zip_set_file_compression(archive->zip, (zip_uint64_t)index,
                                                       ZIP_CM_STORE, 0) == 0) ||
           fail_zip(archive);
}

static bool add_table(struct npz *archive, const struct export_table *table,
                      const struct census *census) {
    bool ok = true;
    if (census[FIELD_RID].partial_grid) {
        cli_note(
            "some tick has only part of the grid %s, so its arrays have one entry for each row",
            table->info->name);
    }
    for (size_t i = 0, count; ok && i < FIELD_COLUMNS + table->key_count; i += count) {
        struct npy npy = npy_of(table, i, false, census, (struct bundled){0});
        const char *column = npy.is_vector ? vector_column(npy.key) : export_field(table, i).name;
        const char *name =
            names_claim(&archive->names, allocate_text("%s.%s", table->info->name, column));
        count = npy.count;
        struct bundled place = bundle_add(&archive->bundle, table, i, count, census);
        ok = add_array(archive, name, npy_of(table, i, false, census, place));
        if (ok && npy.census.nul_ended) {
            cli_note("%s has strings that end in NUL, which NumPy drops; it is written as U+DC00",
                     name);
        }
        if (ok && i >= FIELD_COLUMNS) {
            name = names_claim(&archive->names, allocate_text("%s.mask", name));
            ok = add_array(archive, name, npy_of(table, i, true, census, place));
        }
    }
    return ok;
}

bool export_npz(struct export_table *tables) {
    /* Debian 12 and Ubuntu give the same interface the number 4. */
    const struct late_library library = {"zip", 5, 4};
    static const char *const functions[] = {FUNCTIONS(LATE_NAME) NULL};
    struct npz archive = {.output = tables->request->output};
    if (!late_library_load(library, functions, &lib) || output_stage(archive.output) == NULL) {
        return false;
    }
    zip_source_t *sink =
        allocated(lib.zip_source_function_create(serve_output, archive.output, NULL));
    archive.zip = lib.zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (archive.zip == NULL) {
        lib.zip_source_free(sink);
        return cli_refuse("cannot write %s: libzip could not start an archive",
                          output_file(archive.output)->name);
    }
    struct census *census = census_take(tables, export_count(tables));
    bool ok = !tables->failed;
    for (size_t i = 0, field = 0; ok && tables[i].info;
         field += FIELD_COLUMNS + tables[i++].key_count) {
        ok = add_table(&archive, &tables[i], census + field);
    }
    free(census);
    ok = ok && (lib.zip_close(archive.zip) == 0 || fail_zip(&archive));
    if (!ok) {
        lib.zip_discard(archive.zip);
    }
    bundles_free(archive.bundle);
    names_free(&archive.names);
    return ok;
}
