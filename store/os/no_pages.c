/* large_pages.h on systems other than Linux. Windows gives large pages only to a privileged
 * program, and the others choose the size of pages by themselves. */
#include "large_pages.h"

#include <stdlib.h>

void *lc_os_allocate_large(size_t size) {
    return malloc(size);
}

void lc_os_prefer_large_pages(void *memory, size_t size) {
    (void)memory;
    (void)size;
}

void lc_os_fetch_pages(void *memory, size_t size) {
    (void)memory;
    (void)size;
}

void lc_os_discard_pages(void *memory, size_t size) {
    (void)memory;
    (void)size;
}
