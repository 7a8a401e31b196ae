#include "names.h"
#include "allocate.h"
#include "cli.h"

#include <search.h>
#include <string.h>

static int compare_exactly(const void *a, const void *b) {
    return strcmp(a, b);
}

static int compare_folded(const void *a, const void *b) {
    return strcasecmp(a, b);
}

const char *names_claim(struct taken_names *names, char *name) {
    int (*compare)(const void *, const void *) =
        names->ignore_case ? compare_folded : compare_exactly;
    const int wanted = (int)strlen(name);
    while (*(char **)allocated(tsearch(name, &names->tree, compare)) != name) {
        char *taken = name;
        name = allocate_text("%s_", taken);
        free(taken);
    }
    if (name[wanted] != 0) {
        cli_note("the name %.*s is taken, so this output has %s", wanted, name, name);
    }
    return name;
}

void names_free(struct taken_names *names) {
    while (names->tree != NULL) {
        char *name = *(char **)names->tree;
        tdelete(name, &names->tree, names->ignore_case ? compare_folded : compare_exactly);
        free(name);
    }
}
