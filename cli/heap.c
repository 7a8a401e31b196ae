#include "cli.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void cli_prefer_huge_pages(void) {
#ifdef __GLIBC__
    enum { HEAP_BYTES = 30 << 20 };
    /* One heap for all threads, which keeps what is freed. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, HEAP_BYTES + (1 << 20));
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
    char *heap = malloc(HEAP_BYTES);
    if (heap != NULL) {
        size_t before = (uintptr_t)heap % (size_t)getpagesize();
        madvise(heap - before, HEAP_BYTES, MADV_HUGEPAGE);
        free(heap);
    }
#endif
}
