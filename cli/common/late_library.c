#include "late_library.h"
#include "cli.h"

#include <string.h>

const char *late_library_try(struct late_library wanted, const char *const *names, void *pointers) {
    void *library = NULL;
    for (int version = wanted.newest; version >= wanted.oldest && library == NULL; version--) {
        library = system_library(wanted.name, version);
    }
    for (size_t i = 0; names[i] != NULL; i++) {
        void *function = library != NULL ? system_function(library, names[i]) : NULL;
        if (function == NULL) {
            return system_library_problem();
        }
        memcpy((char *)pointers + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}

bool late_library_load(struct late_library wanted, const char *const *names, void *pointers) {
    const char *missing = late_library_try(wanted, names, pointers);
    return missing == NULL ||
           cli_refuse("this format needs a library: %s; install it, or choose --format csv",
                      missing);
}
