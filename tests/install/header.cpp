/* The header stands alone in strict C++, and its functions link. */
#include <logctl.h>

#include <cstring>

int main(int argc, char **argv) {
    return argc == 2 && std::strcmp(logctl_version(), argv[1]) == 0 ? 0 : 1;
}
