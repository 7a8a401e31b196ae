/* Loads libnetcdf, and reads stored cells with it. */
#include "netcdf_calls.h"

struct netcdf_calls netcdf;

bool netcdf_load(const char *path) {
    static const struct late_library library = {"netcdf", .newest = 30, .oldest = 13};
    static const char *const names[] = {NETCDF_FUNCTIONS(LATE_NAME) NULL};
    /* HDF5 prints even the failures that libnetcdf expects, on all but the first thread. */
    static int (*set_printer)(int64_t stack, void *printer, void *context);
    if (netcdf.nc_set_var_chunk_cache == NULL) {
        const char *missing = late_library_try(library, names, &netcdf);
        if (missing != NULL) {
            return cli_refuse("%s is NetCDF or HDF5, which needs a library: %s; install libnetcdf, "
                              "or " USE_PYTHON,
                              path, missing);
        }
        late_library_try(library, (const char *[]){"H5Eset_auto2", NULL}, (void *)&set_printer);
    }
    if (set_printer != NULL) {
        set_printer(0, NULL, NULL);
    }
    return true;
}

bool netcdf_check(const struct netcdf_file *file, int status) {
    return status == NC_NOERR || cli_refuse("%s: %s; the file may be damaged or cut short%s",
                                            file->path, netcdf.nc_strerror(status),
                                            status == NC_EHDFERR && !file->is_open
                                                ? ". If it is HDF5 but not NetCDF, " USE_PYTHON
                                                : "");
}

size_t netcdf_read(const struct netcdf_file *file, const struct netcdf_variable *variable,
                   uint64_t record, size_t first, size_t most, struct bytes *raw) {
    size_t start[NETCDF_MOST_DIMENSIONS] = {0};
    size_t counts[NETCDF_MOST_DIMENSIONS];
    memcpy(counts, variable->sizes, sizeof counts);
    size_t cells = 1;
    bool is_whole = true; /* in the axes so far */
    for (int axis = variable->grid_count; axis-- > 0;) {
        const size_t size = variable->sizes[axis];
        if (axis == variable->record_axis) {
            start[axis] = record;
            counts[axis] = 1;
            continue;
        }
        start[axis] = first % size;
        first /= size;
        const size_t room = is_whole ? most / cells : 1;
        counts[axis] = size - start[axis] < room ? size - start[axis] : room;
        is_whole &= counts[axis] == size;
        cells *= counts[axis];
    }
    const size_t width = variable->form.cell_bytes;
    RESERVE(raw->data, raw->capacity, cells * width);
    raw->size = cells * width;
    char **strings = width == 0 ? (char **)allocate(cells, sizeof *strings) : NULL;
    const bool ok =
        netcdf_check(file, netcdf.nc_get_vara(variable->group, variable->id, start, counts,
                                              strings ? (void *)strings : raw->data));
    if (ok && strings != NULL) {
        for (size_t i = 0; i < cells; i++) {
            const char *text = strings[i] ? strings[i] : "";
            bytes_append(raw, text, strlen(text) + 1);
        }
        netcdf.nc_free_string(cells, strings);
    }
    free((void *)strings);
    return ok ? cells : 0;
}
