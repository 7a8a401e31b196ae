/* Stands in for netcdf_file.c in a build without libnetcdf. */
#include "netcdf_file.h"

bool netcdf_open(struct netcdf_file *file, const char *path, const struct import_options *options) {
    (void)options;
    *file = (struct netcdf_file){.path = path};
    return cli_refuse("%s is NetCDF or HDF5, but this logctl was built without libnetcdf; build it "
                      "with that, or in Python call logctl.from_arrays(LOG, FILE)",
                      path);
}

void netcdf_close(struct netcdf_file *file) {
    (void)file;
}

size_t netcdf_read(const struct netcdf_file *file, const struct netcdf_variable *variable,
                   uint64_t record, size_t first, size_t most, struct bytes *raw) {
    (void)file, (void)variable, (void)record, (void)first, (void)most, (void)raw;
    return 0;
}
