/* What is known of a file's dimensions while it is being opened. */
#ifndef CLI_NETCDF_CATALOGUE_H
#define CLI_NETCDF_CATALOGUE_H

#include "netcdf_calls.h"

struct dimension {
    char *name; /* with the path of its group */
    size_t size;
    int group;
    int coordinate;    /* the variable of its name, or -1 */
    unsigned likeness; /* to a record dimension */
};

struct catalogue {
    struct netcdf_file *file;
    const struct import_options *options;
    struct dimension *dimensions; /* by id */
    size_t capacity;
    int record;
};

/* The variable that gives the places along a dimension, or NULL. */
const struct netcdf_variable *netcdf_coordinate_of(const struct catalogue *catalogue, int id);

/* Adds each table's coordinates to the file's metadata. */
void netcdf_note_coordinates(const struct catalogue *catalogue);

#endif
