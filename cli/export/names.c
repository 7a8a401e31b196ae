#include "names.h"
#include "cli.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_exactly(const void *a, const void *b) {
    return strcmp(a, b);
}

static int compare_folded(const void *a, const void *b) {
    return strcasecmp(a, b);
}

const char *names_claim(struct names *names, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *name = NULL;
    int wanted = vasprintf(&name, format, arguments);
    va_end(arguments);
    for (int size = wanted; wanted >= 0; size++) {
        char **found =
            tsearch(name, &names->tree, names->ignore_case ? compare_folded : compare_exactly);
        if (found != NULL && *found == name) {
            if (size > wanted) {
                cli_note("the name %.*s is taken, so this output has %s", wanted, name, name);
            }
            return name;
        }
        char *longer = found != NULL ? realloc(name, (size_t)size + sizeof "_") : NULL;
        if (longer == NULL) {
            free(name);
            break;
        }
        name = longer;
        memcpy(name + size, "_", sizeof "_");
    }
    cli_note("out of memory");
    return NULL;
}

void names_free(struct names *names) {
    tdestroy(names->tree, free);
    names->tree = NULL;
}
