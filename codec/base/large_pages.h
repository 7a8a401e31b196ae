/* What the codec asks of the platform; store/os/ implements it. The first touch of each small page
 * of memory costs more than encoding the values on it, and these calls spare most of that. */
#ifndef CODEC_LARGE_PAGES_H
#define CODEC_LARGE_PAGES_H

#include <stddef.h>

enum { LARGE_PAGE = 2 << 20 };

/* As malloc, but it starts a large page where the system lets a program choose. */
void *lc_os_allocate_large(size_t size);

void lc_os_prefer_large_pages(void *memory, size_t size);

/* Says that all these bytes are about to be written. */
void lc_os_fetch_pages(void *memory, size_t size);

/* Says that these bytes are not needed any more, so that the whole pages among them may go back to
 * the system at once. `free` alone often keeps them. */
void lc_os_discard_pages(void *memory, size_t size);

/* Says that memory will be filled from its start, so that a large amount takes few page faults. */
static inline void memory_will_fill(void *memory, size_t size) {
    if (size >= (size_t)2 * LARGE_PAGE) {
        lc_os_prefer_large_pages(memory, size);
    }
}

#endif
