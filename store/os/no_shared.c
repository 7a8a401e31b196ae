/* On systems other than Linux, every disk is taken to have locks that all its users see. */
#include "os.h"

#include <errno.h>

bool lc_os_is_shared(int fd) {
    (void)fd;
    return false;
}

void lc_os_forget_cached(int fd) {
    (void)fd;
}

int lc_os_find_folder(int fd, char folder[OS_PATH_BYTES]) {
    (void)fd;
    folder[0] = '\0';
    return ENOSYS;
}

uint64_t lc_os_identify(char node[OS_NODE_BYTES]) {
    node[0] = '\0';
    return 0;
}

bool lc_os_is_gone(uint64_t process) {
    (void)process;
    return false;
}

int64_t lc_os_date(void) {
    return 0;
}
