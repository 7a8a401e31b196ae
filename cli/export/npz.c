/* NumPy's archive: a zip of .npy files. libzip pulls each array in turn while it closes the
 * archive, and pushes the result to the output. */
#include "formats.h"
#include "late_library.h"
#include "names.h"
#include "npy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

// clang-format off
#define FUNCTIONS(X) \
    X(zip_close) X(zip_discard) X(zip_file_add) X(zip_open_from_source) \
    X(zip_set_file_compression) X(zip_source_free) X(zip_source_function_create) X(zip_strerror)
// clang-format on

static struct { FUNCTIONS(LATE_POINTER) } lib;

/* The same export gives the same bytes on any day. */
enum { JANUARY_1980 = 315705600 };

struct archive {
    const struct export_request *request;
    struct output *output;
    zip_t *zip;
    struct names names;
    bool reported; /* an array has failed, and said why */
};

struct member {
    struct archive *archive;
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
    struct member *member = context;
    zip_stat_t *stat = data;
    zip_int64_t result = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        stat->size = npy_size(&member->npy);
        stat->mtime = JANUARY_1980;
        stat->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return sizeof *stat;
    case ZIP_SOURCE_ERROR:
        return describe_error(data);
    case ZIP_SOURCE_OPEN:
        result = npy_open(&member->npy) == EXIT_OK ? 0 : -1;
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
    off_t at = lseek(output->fd, offset, whence);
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

static int fail_zip(const struct archive *archive) {
    if (archive->reported || archive->output->error != 0) {
        return EXIT_ERROR;
    }
    return cli_fail("cannot write %s: %s", archive->output->name, lib.zip_strerror(archive->zip));
}

static int add_array(struct archive *archive, const char *name, struct npy npy) {
    if (name == NULL) {
        return EXIT_ERROR;
    }
    struct member *member = malloc(sizeof *member);
    zip_source_t *source = NULL;
    if (member != NULL) {
        *member = (struct member){archive, npy};
        source = lib.zip_source_function_create(serve_member, member, NULL);
    }
    if (source == NULL) {
        free(member);
        return cli_fail("out of memory");
    }
    char file[2 * LOGCTL_MAX_NAME_BYTES];
    snprintf(file, sizeof file, "%s.npy", name);
    zip_int64_t index = lib.zip_file_add(archive->zip, file, source, ZIP_FL_ENC_GUESS);
    if (index < 0) {
        lib.zip_source_free(source);
    }
    if (index < 0 ||
        lib.zip_set_file_compression(archive->zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) < 0) {
        return fail_zip(archive);
    }
    return EXIT_OK;
}

static int add_table(struct archive *archive, struct export_table *table) {
    const struct export_request *request = archive->request;
    struct census *census = census_take(request, table, archive->output);
    int code = census == NULL ? EXIT_ERROR : EXIT_OK;
    for (size_t i = 0; i < FIELD_COLUMNS + table->key_count && code == EXIT_OK; i++) {
        const char *name = names_claim(&archive->names, "%s.%s", table->info->name,
                                       field_of(request, table, i).name);
        code =
            add_array(archive, name, npy_of(request, archive->output, table, i, false, &census[i]));
        if (code == EXIT_OK && census[i].nul_ended) {
            cli_note("%s has strings that end in NUL, which NumPy drops; it is written as U+DC00",
                     name);
        }
        if (code == EXIT_OK && i >= FIELD_COLUMNS) {
            code = add_array(archive, names_claim(&archive->names, "%s.mask", name),
                             npy_of(request, archive->output, table, i, true, &census[i]));
        }
    }
    free(census);
    return code;
}

static int write_archive(const struct export_request *request, struct export_table *tables,
                         size_t count, struct output *output) {
    struct archive archive = {.request = request, .output = output};
    zip_source_t *sink = lib.zip_source_function_create(serve_output, output, NULL);
    archive.zip = sink ? lib.zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (archive.zip == NULL) {
        lib.zip_source_free(sink);
        return cli_fail("cannot write %s: libzip could not start an archive", output->name);
    }
    int code = EXIT_OK;
    for (size_t i = 0; i < count && code == EXIT_OK; i++) {
        code = add_table(&archive, &tables[i]);
    }
    if (code == EXIT_OK && lib.zip_close(archive.zip) < 0) {
        code = fail_zip(&archive);
    }
    if (code != EXIT_OK) {
        lib.zip_discard(archive.zip);
    }
    names_free(&archive.names);
    return code;
}

int export_npz(const struct export_request *request, struct output *output) {
    /* Debian 12 and Ubuntu give the same interface the number 4. */
    static const char *const files[] = {"libzip.so.5", "libzip.so.4", NULL};
    static const char *const functions[] = {FUNCTIONS(LATE_NAME) NULL};
    if (late_library_load(files, functions, &lib) != EXIT_OK || output_stage(output) == NULL) {
        return EXIT_ERROR;
    }
    struct export_table *tables = NULL;
    size_t count = 0;
    int code = export_choose_tables(request, &tables, &count);
    code = code == EXIT_OK ? write_archive(request, tables, count, output) : code;
    export_close_tables(tables, count);
    return code;
}
