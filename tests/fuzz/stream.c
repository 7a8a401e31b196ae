/* The stream reader, copying into a writer. Inputs of odd size are read as they are; the others
 * have their checksums and their chain made valid first. */
#include "bits.h"
#include "fuzz.h"
#include "record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static ptrdiff_t read_some(void *source, void *buffer, size_t size) {
    logctl_str *left = source;
    size = min_size(min_size(size, left->size), 1000);
    memcpy(buffer, left->data, size);
    left->data += size;
    left->size -= size;
    return (ptrdiff_t)size;
}

static void reseal_all(char *bytes, size_t size) {
    struct record_header *record = malloc(size + sizeof *record);
    uint64_t link = 0;
    for (size_t at = 0, used = 1; used > 0; at += used) {
        memcpy(record, bytes + at, size - at);
        record->previous = link;
        used = fuzz_reseal(record, size - at);
        memcpy(bytes + at, record, used);
        link = used > 0 && record->kind == RECORD_SEGMENT ? record->checksum : link;
    }
    free(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(malloc(size + 1), data, size);
    if (size % 2 == 0) {
        reseal_all(bytes, size);
    }
    int nowhere = open("/dev/null", O_WRONLY);
    logctl_writer *writer;
    logctl_writer_options options = {.size = sizeof options, .buffer_bytes = 1 << 16};
    if (logctl_writer_open_stream(nowhere, &options, &writer) != LOGCTL_OK) {
        abort();
    }
    (void)logctl_copy_stream(read_some, &(logctl_str){bytes, size}, "input", writer, NULL);
    if (logctl_writer_close(writer) != LOGCTL_OK) { /* no input may break the target */
        abort();
    }
    close(nowhere);
    free(bytes);
    return 0;
}
