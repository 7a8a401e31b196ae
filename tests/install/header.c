/* The header stands alone in strict C, and the shared library gives the version expected. */
#include <logctl.h>

#include <string.h>

int main(int argc, char **argv) {
    return argc != 2 || strcmp(logctl_version(), argv[1]) != 0;
}
