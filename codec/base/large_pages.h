/* The one thing that the codec asks of the platform. store/os/ implements it. */
#ifndef CODEC_LARGE_PAGES_H
#define CODEC_LARGE_PAGES_H

#include <stddef.h>

void lc_os_prefer_large_pages(void *memory, size_t size);

/* Says that memory will be filled from its start, so that a large amount takes few page faults. */
static inline void memory_will_fill(void *memory, size_t size) {
    if (size >= (size_t)4 << 20) {
        lc_os_prefer_large_pages(memory, size);
    }
}

#endif
