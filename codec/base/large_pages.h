/* The two things that the codec asks of the platform. store/os/ implements them. */
#ifndef CODEC_LARGE_PAGES_H
#define CODEC_LARGE_PAGES_H

#include <stddef.h>

void lc_os_prefer_large_pages(void *memory, size_t size);

/* Says that these bytes are not needed any more, so that the whole pages among them may go back to
 * the system at once. `free` alone often keeps them. */
void lc_os_discard_pages(void *memory, size_t size);

/* Says that memory will be filled from its start, so that a large amount takes few page faults. */
static inline void memory_will_fill(void *memory, size_t size) {
    if (size >= (size_t)4 << 20) {
        lc_os_prefer_large_pages(memory, size);
    }
}

#endif
