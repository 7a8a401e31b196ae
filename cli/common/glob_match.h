/* Choosing keys by a glob, as the library does. */
#ifndef CLI_GLOB_MATCH_H
#define CLI_GLOB_MATCH_H

#include "show.h"

static inline bool key_matches(const char *glob, const logctl_key_info *key) {
    return logctl_glob_matches(glob, key->name) || logctl_glob_matches(glob, key->column) ||
           (key->vector != NULL && (logctl_glob_matches(glob, key->vector) ||
                                    logctl_glob_matches(glob, vector_column(key))));
}

#endif
