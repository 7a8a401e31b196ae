/* The functions of libnetcdf, which is loaded on first use, and what is read of attributes. */
#ifndef CLI_NETCDF_CALLS_H
#define CLI_NETCDF_CALLS_H

#include "late_library.h"
#include "netcdf_file.h"

#include <netcdf.h>

/* clang-format off */
#define NETCDF_FUNCTIONS(F)                                                                        \
    F(nc__open) F(nc_close) F(nc_strerror) F(nc_inq_grps) F(nc_inq_grpname)       \
    F(nc_inq_dimids) F(nc_inq_unlimdims) F(nc_inq_dim) F(nc_inq_nvars) F(nc_inq_varid)             \
    F(nc_inq_varndims) F(nc_inq_var) F(nc_inq_varnatts) F(nc_inq_user_type) F(nc_inq_attname)      \
    F(nc_inq_att) F(nc_get_att) F(nc_get_att_double) F(nc_get_vara) F(nc_free_string)              \
    F(nc_inq_var_chunking) F(nc_set_var_chunk_cache)
/* clang-format on */

extern struct netcdf_calls { NETCDF_FUNCTIONS(LATE_POINTER) } netcdf;

#define USE_PYTHON "in Python, call logctl.from_arrays(LOG, FILE)"

/* Both report a failure: of loading the library for this file, or of a call that gave `status`. */
bool netcdf_load(const char *path);
bool netcdf_check(const struct netcdf_file *file, int status);

/* The type of a number; 0 for any other. */
logctl_type netcdf_number_type(nc_type type);

/* The attribute as text, to be freed; NULL if there is none. */
char *netcdf_attribute(int group, int variable, const char *name);

/* Adds each attribute to the metadata, as OWNER:NAME. */
void netcdf_note_attributes(struct netcdf_file *file, int group, int variable, const char *owner);

/* Takes both texts over. */
void netcdf_note(struct netcdf_file *file, char *name, char *value);

/* Completes the form of a variable of numbers by its packing and its fill values. */
bool netcdf_read_packing(const struct netcdf_file *file, struct netcdf_variable *variable);

/* Refuses a file in a classic format that ends before its last value. */
bool netcdf_check_length(const char *path);

#endif
