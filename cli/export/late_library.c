#include "late_library.h"
#include "cli.h"

#include <dlfcn.h>
#include <string.h>

const char *late_library_try(const char *const *files, const char *const *names, void *pointers) {
    void *library = NULL;
    for (size_t i = 0; files[i] != NULL && library == NULL; i++) {
        library = dlopen(files[i], RTLD_LAZY);
    }
    for (size_t i = 0; names[i] != NULL; i++) {
        void *function = library != NULL ? dlsym(library, names[i]) : NULL;
        if (function == NULL) {
            return dlerror();
        }
        memcpy((char *)pointers + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}

bool late_library_load(const char *const *files, const char *const *names, void *pointers) {
    const char *missing = late_library_try(files, names, pointers);
    return missing == NULL ||
           cli_refuse("this format needs a library: %s; install it, or choose --format csv",
                      missing);
}
