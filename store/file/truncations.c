#include "truncations.h"

#include "os.h"

#include <errno.h>

enum { NOTE_AT = 512, MOST_TRUNCATIONS = 200 };

struct truncation_note {
    struct record_header header;
    struct record_entry entry;
    struct truncation list[MOST_TRUNCATIONS];
};

static size_t read_note(int fd, struct truncation_note *note) {
    size_t got;
    bool is_sound = lc_os_read_at(fd, note, sizeof *note, NOTE_AT, &got) == 0 &&
                    got == sizeof *note && note->header.kind == RECORD_TRUNCATIONS &&
                    note->header.section_count == 1 && note->header.size <= sizeof *note &&
                    lc_record_check_directory(&note->header) == LOGCTL_OK &&
                    lc_record_check_sections(&note->header) == LOGCTL_OK;
    return is_sound ? note->entry.size / sizeof *note->list : 0;
}

/* A truncation makes any earlier one at or after its place needless. If they are still too many,
 * the oldest goes. */
int lc_truncations_note(int fd, struct truncation added) {
    struct truncation_note note;
    size_t count = read_note(fd, &note);
    while (count > 0 && note.list[count - 1].ordinal >= added.ordinal) {
        count--;
    }
    if (count == MOST_TRUNCATIONS) {
        memmove(note.list, note.list + 1, --count * sizeof *note.list);
    }
    note.list[count++] = added;
    struct buffer record = {0};
    struct record_header header = {.kind = RECORD_TRUNCATIONS};
    int error = lc_record_wrap(&record, header, note.list, count * sizeof *note.list) < 0
                    ? ENOMEM
                    : lc_os_write_at(fd, record.data, record.size, NOTE_AT);
    lc_buffer_free(&record);
    return error;
}
