/* One NetCDF file: its variables as keys of grids, and its attributes as metadata. netcdf_file.c
 * implements this with libnetcdf, which serves one thread at a time.
 *
 * The record dimension is the unlimited one. If there is none or several, it is the one named
 * time or Time, or whose coordinate has axis = "T" or units like "days since". A file without
 * one is one tick, and a variable without it has the same cells at every tick.
 *
 * The last dimension of a char array is a text, without its final NULs. Enums are their
 * integers, and opaque values bytes. A packed variable is f32 if it and both its attributes are
 * floats or have at most 16 bits, and else f64. An attribute that a later file changes is kept
 * as NAME@TICK. */
#ifndef CLI_NETCDF_FILE_H
#define CLI_NETCDF_FILE_H

#include "import_options.h"

enum { NETCDF_MOST_GAPS = 16, NETCDF_MOST_DIMENSIONS = 32 };

/* What turns stored bytes into cells. It has no padding, so that two compare as bytes. */
struct netcdf_form {
    uint64_t shape[LOGCTL_MAX_RANK];
    uint64_t cells;                  /* of one record */
    uint64_t cell_bytes;             /* as stored; 0 for strings of any length */
    uint64_t gaps[NETCDF_MOST_GAPS]; /* the stored bits that mean an absent cell */
    double scale, offset;
    logctl_type stored, type;
    uint32_t rank, gap_count;
    bool has_scale, has_offset, is_binary;
    bool is_recorded; /* it has the record dimension */
    bool unused[4];
};

struct netcdf_variable {
    char *key, *table;
    struct netcdf_form form;
    int group, id;
    int dimension_count; /* with the record dimension, and that of a text's characters */
    int grid_count;      /* without the latter */
    int record_axis;     /* or -1 */
    int dimensions[NETCDF_MOST_DIMENSIONS];
    size_t sizes[NETCDF_MOST_DIMENSIONS];
};

struct netcdf_file {
    const char *path;
    bool is_open;
    int id;
    uint64_t records; /* 0 if it has no record dimension */
    struct netcdf_variable *variables;
    size_t count, capacity;
    const struct netcdf_variable *time; /* the record dimension's coordinate, or NULL */
    char *time_units;                   /* or NULL */
    struct bytes metadata;              /* names and values in turn, each with its NUL */
};

/* These report a failure. Close the file either way. */
bool netcdf_open(struct netcdf_file *file, const char *path, const struct import_options *options);
void netcdf_close(struct netcdf_file *file);

/* Replaces `raw` by some stored cells of a record, and gives their count: at most `most`, and 0
 * after a failure. `first` is 0, or follows the cells of the last call with that `most`. Strings of
 * any length each end with a NUL. */
size_t netcdf_read(const struct netcdf_file *file, const struct netcdf_variable *variable,
                   uint64_t record, size_t first, size_t most, struct bytes *raw);

/* ---- netcdf_run.c: the files of one run ----------------------------------------------------- */

/* Whether it is a regular file that begins as NetCDF does. */
bool netcdf_recognise(const char *path);

struct netcdf_run {
    const struct import_options *options;
    struct netcdf_member {
        const char *path;
        uint64_t first, count; /* of the run's records; a file without any counts as one */
        double begins, ends;
    } * members;
    size_t count;
    uint64_t records;
    const struct netcdf_member *current; /* the one that is open, as: */
    struct netcdf_file file;
};

/* Puts the files in order. Borrows the paths. Close the run even after a failure. */
bool netcdf_run_open(struct netcdf_run *run, char *const *paths, size_t count,
                     const struct import_options *options);
void netcdf_run_close(struct netcdf_run *run);

/* Makes the file that has this record the current one. */
bool netcdf_run_seek(struct netcdf_run *run, uint64_t record);

/* Cells as a writer takes them. It starts as zeros. */
struct netcdf_cells {
    const void *values;
    const uint8_t *mask; /* NULL if all are present */
    size_t present;
    struct bytes raw, unpacked, bits;
};

/* Makes the cells of `count` stored ones, which are in cells->raw. */
void netcdf_unpack(const struct netcdf_form *form, size_t count, struct netcdf_cells *cells);
void netcdf_cells_free(struct netcdf_cells *cells);

#endif
