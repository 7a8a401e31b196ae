#include <criterion/criterion.h>
#include <io.h>

char *mkdtemp(char *path) {
    return _mktemp(path) != NULL && mkdir(path) == 0 ? path : NULL;
}
