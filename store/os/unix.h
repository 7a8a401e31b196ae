/* unix.c is the part of os.h that every Unix shares. linux.c or posix.c does the rest of it, and
 * these are the calls between the two. */
#ifndef STORE_UNIX_H
#define STORE_UNIX_H

#include "os.h"

#include <errno.h>
#include <pthread.h>

enum { STANDARD_DESCRIPTORS = 3 };

static inline int result_of(long returned) {
    return returned < 0 ? errno : 0;
}

/* ---- In unix.c ------------------------------------------------------------------------------ */

/* lc_os_rename_new, where the system has no single call for it. */
int lc_unix_rename_by_link(const char *from, const char *to);

/* Whether lc_os_lock holds a lock through this very descriptor. */
bool lc_unix_holds_lock(int fd);

/* ---- In linux.c or posix.c ------------------------------------------------------------------ */

/* The lock belongs to the open file, so that closing another descriptor does not end it. */
int lc_unix_take_lock(int fd);
void lc_unix_drop_lock(int fd);

/* Called with every signal blocked. */
int lc_unix_create_thread(pthread_t *thread, const char *name, void *(*run)(void *),
                          void *argument);

#endif
