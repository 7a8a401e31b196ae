/* Stands in for the C library's allocation and file calls, for the library, LMDB and zstd alike.
 * It can fail one of them, finds blocks that are never freed, and tells a listener what reaches
 * the disk. Syncs are only reported, never made. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum call_kind {
    CALL_NONE,
    CALL_ALLOCATE, /* also mapping a file and starting a thread */
    CALL_WRITE,
    CALL_SYNC,
    CALL_READ,
    CALL_NAME /* opening and renaming */
} call_kind;

typedef struct fault {
    call_kind kind;
    int error;
    bool lasting; /* every later call of the kind fails too */
    bool partial; /* the write is cut short, and only later ones fail */
    long at;      /* so many calls of the kind succeed first */
} fault;

typedef enum disk_event_kind {
    DISK_WRITE,
    DISK_SYNCED_WRITE, /* through O_DSYNC, which covers this write alone */
    DISK_SYNC,
    DISK_RENAME,
    DISK_FOLDER_SYNC
} disk_event_kind;

typedef void (*disk_listener)(disk_event_kind kind, size_t offset, const void *data, size_t size);

/* No other thread may run during these two. The listener may be NULL. */
void inject_begin(fault planned, disk_listener listener);

/* Returns how many blocks were allocated since inject_begin and not freed. */
size_t inject_end(void);

bool inject_has_fired(void);

#endif
