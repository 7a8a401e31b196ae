/* Records NetCDF files, which have their own tables and types: a tick for each record. */
#ifndef CLI_NETCDF_INPUT_H
#define CLI_NETCDF_INPUT_H

#include "request.h"

/* Whether any of the inputs is NetCDF. */
bool netcdf_input_is_given(const struct append_request *request);

enum outcome netcdf_input_record(struct append_request *request);

#endif
