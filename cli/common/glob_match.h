/* Choosing keys by a glob, as the library does. */
#ifndef CLI_GLOB_MATCH_H
#define CLI_GLOB_MATCH_H

#include "show.h"

#include <fnmatch.h>
#include <string.h>

/* A name always matches itself, so that "pos[0]" needs no escapes. */
static inline bool name_matches(const char *glob, const char *name) {
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static inline bool key_matches(const char *glob, const logctl_key_info *key) {
    return name_matches(glob, key->name) || name_matches(glob, key->column) ||
           (key->vector != NULL &&
            (name_matches(glob, key->vector) || name_matches(glob, vector_column(key))));
}

#endif
