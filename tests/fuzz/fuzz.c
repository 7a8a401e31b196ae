#include "fuzz.h"

#include "bits.h"
#include "kernels.h"
#include "record.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

size_t fuzz_reseal(void *data, size_t size) {
    struct record_header *header = data;
    if (size < sizeof *header || record_body_at(header) > size) {
        return 0;
    }
    size_t at = record_body_at(header);
    for (size_t i = 0; i < header->section_count; i++) {
        struct record_entry *entry = &record_entries(header)[i];
        entry->size = (uint32_t)min_size(entry->size, size - at);
        entry->checksum = checksum((const char *)data + at, entry->size, 0);
        at += entry->size;
    }
    memcpy(header->magic, LOGCTL_STREAM_MAGIC, sizeof header->magic);
    header->size = (uint32_t)at;
    lc_record_seal(header);
    return at;
}

char *fuzz_file(const uint8_t *data, size_t size) {
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size) {
        abort();
    }
    return path;
}
