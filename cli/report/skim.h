/* Finds how far two runs in NetCDF hold the same bits. Those records need not be encoded. */
#ifndef CLI_SKIM_H
#define CLI_SKIM_H

#include "netcdf_file.h"

struct skim {
    bool differs;   /* a chosen variable has other bits in a record that both runs have */
    bool is_proven; /* and nothing can excuse that */
    uint64_t tick;  /* the first such record, or else the first that was looked at */
    uint64_t first; /* the tick to record from, so that a verdict has some past */
};

/* Of the options, it heeds the window and the globs. Reports a failure. */
bool skim_netcdf(struct netcdf_run runs[2], const logctl_compare_options *options,
                 struct skim *skim);

#endif
