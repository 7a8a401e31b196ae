/* An external merge sort. Rows are collected until a buffer is full, sorted, and written as one
 * pile to a nameless temporary file. The piles are then read side by side. Only this process reads
 * the file, so rows keep their pointers into the schema. */
#include "sorter.h"
#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { PILE_BYTES = 32 << 20, READ_BYTES = 32 << 10 };

/* The row's rid follows, and then a stored_field for each cell. Each is followed by its text. */
struct stored_row {
    uint64_t size; /* of all that, and of this struct */
    uint64_t tick;
    double time;
    uint64_t line;
    struct import_table *table;
    uint32_t count;
    uint8_t action;
    bool numbered;
};

struct __attribute__((packed)) stored_field {
    struct import_column *column;
    uint32_t size : 31, quoted : 1;
};

struct sort_key {
    uint64_t tick;
    size_t offset;
};

struct pile {
    struct source source;
    off_t end;              /* in the file */
    struct stored_row head; /* the first unread row, which is wholly buffered; size 0 if none */
};

struct row_sorter {
    FILE *file;
    off_t file_size;
    struct bytes rows; /* those not yet written */
    struct sort_key *keys;
    size_t key_count, key_capacity;
    struct pile *piles;
    size_t pile_count, pile_capacity;

    /* The row that was given last. */
    struct pile *current;
    struct field_list fields;
    struct import_column **columns;
    size_t column_capacity;
};

static bool fail_file(void) {
    return errno == EINTR ? cli_refuse("interrupted")
                          : cli_refuse("cannot sort in %s: %s; set TMPDIR to a directory with room",
                                       system_temporary_folder(), strerror(errno));
}

struct row_sorter *sorter_new(void) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/logctl-sort-XXXXXX", system_temporary_folder());
    int fd = system_create_unique(path);
    if (fd < 0) {
        fail_file();
        return NULL;
    }
    unlink(path);
    struct row_sorter *sorter = allocate(1, sizeof *sorter);
    sorter->file = allocated(fdopen(fd, "w"));
    return sorter;
}

/* ---- Making piles --------------------------------------------------------------------------- */

static int compare_keys(const void *left, const void *right) {
    const struct sort_key *a = left;
    const struct sort_key *b = right;
    if (a->tick != b->tick) {
        return a->tick < b->tick ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool write_pile(struct row_sorter *sorter) {
    qsort(sorter->keys, sorter->key_count, sizeof *sorter->keys, compare_keys);
    for (size_t i = 0; i < sorter->key_count; i++) {
        const char *row = sorter->rows.data + sorter->keys[i].offset;
        struct stored_row head;
        memcpy(&head, row, sizeof head);
        if (fwrite(row, head.size, 1, sorter->file) != 1) {
            return fail_file();
        }
    }
    sorter->file_size += (off_t)sorter->rows.size;
    RESERVE(sorter->piles, sorter->pile_capacity, sorter->pile_count + 1);
    sorter->piles[sorter->pile_count++] = (struct pile){.end = sorter->file_size};
    sorter->rows.size = sorter->key_count = 0;
    return fflush(sorter->file) == 0 || fail_file();
}

static void store_field(struct bytes *rows, struct import_column *column, struct field field) {
    struct stored_field head = {column, field.size, field.quoted};
    bytes_append(rows, &head, sizeof head);
    bytes_append(rows, field.data, field.size);
}

bool sorter_add(struct row_sorter *sorter, const struct feed *feed) {
    const struct import_row *row = &feed->row;
    struct bytes *rows = &sorter->rows;
    const size_t offset = rows->size;
    struct stored_row head = {0,          row->tick, row->time,   feed->lines.line,
                              row->table, 0,         row->action, row->numbered};
    bytes_append(rows, &head, sizeof head);
    store_field(rows, NULL, row->action == ROW_TICK ? field_of("") : row->rid);
    for (size_t i = 0; row->action == ROW_CELLS && i < row->count; i++) {
        if (row->columns[i]) {
            store_field(rows, row->columns[i], row->fields[i]);
            head.count++;
        }
    }
    head.size = rows->size - offset;
    memcpy(rows->data + offset, &head, sizeof head);
    RESERVE(sorter->keys, sorter->key_capacity, sorter->key_count + 1);
    sorter->keys[sorter->key_count++] = (struct sort_key){row->tick, offset};
    return rows->size < PILE_BYTES || (cli_progress("sorting", row->tick) && write_pile(sorter));
}

/* ---- Merging them --------------------------------------------------------------------------- */

static bool buffer(struct source *source, size_t size) {
    while (source->end - source->start < size) {
        errno = EIO; /* the cause, if the file ends early */
        if (source->ended || !source_fill(source)) {
            return fail_file();
        }
    }
    return true;
}

static bool advance_pile(struct pile *pile) {
    struct source *source = &pile->source;
    source->start += pile->head.size;
    pile->head.size = 0;
    if (source_position(source) == pile->end) {
        return true;
    }
    if (!buffer(source, sizeof pile->head)) {
        return false;
    }
    memcpy(&pile->head, source->data + source->start, sizeof pile->head);
    return buffer(source, pile->head.size);
}

bool sorter_finish(struct row_sorter *sorter) {
    bool ok = sorter->key_count == 0 || write_pile(sorter);
    free(sorter->rows.data);
    free(sorter->keys);
    sorter->rows.data = NULL;
    sorter->keys = NULL;
    return ok && sorter_restart(sorter);
}

bool sorter_restart(struct row_sorter *sorter) {
    bool ok = true;
    sorter->current = NULL;
    for (size_t i = 0; ok && i < sorter->pile_count; i++) {
        struct pile *pile = &sorter->piles[i];
        source_close(&pile->source);
        pile->source = source_at(fileno(sorter->file), i > 0 ? pile[-1].end : 0, READ_BYTES);
        pile->head.size = 0;
        ok = advance_pile(pile);
    }
    return ok;
}

static void load_row(struct row_sorter *sorter, const struct pile *pile, struct feed *feed) {
    const struct stored_row *head = &pile->head;
    const char *at = pile->source.data + pile->source.start + sizeof *head;
    RESERVE(sorter->columns, sorter->column_capacity, (size_t)head->count + 1);
    sorter->fields.count = 0;
    for (size_t i = 0; i <= head->count; i++) {
        struct stored_field field;
        memcpy(&field, at, sizeof field);
        sorter->columns[i] = field.column;
        field_list_add(&sorter->fields,
                       (struct field){at + sizeof field, field.size, field.quoted});
        at += sizeof field + field.size;
    }
    feed->lines.line = head->line;
    feed->row = (struct import_row){head->action, head->numbered,        head->tick,
                                    head->time,   head->table,           sorter->fields.at[0],
                                    head->count,  sorter->fields.at + 1, sorter->columns + 1};
}

/* Of the piles at the lowest tick, the one that came first in the input. */
static struct pile *earliest_pile(const struct row_sorter *sorter) {
    struct pile *earliest = NULL;
    for (size_t i = 0; i < sorter->pile_count; i++) {
        struct pile *pile = &sorter->piles[i];
        if (pile->head.size > 0 && (!earliest || pile->head.tick < earliest->head.tick)) {
            earliest = pile;
        }
    }
    return earliest;
}

enum read_result sorter_next(struct row_sorter *sorter, struct feed *feed) {
    struct pile *pile = sorter->current;
    if (pile && !advance_pile(pile)) {
        return READ_FAILED;
    }
    if (!pile || pile->head.size == 0 || pile->head.tick != feed->row.tick) {
        pile = sorter->current = earliest_pile(sorter);
    }
    if (pile) {
        load_row(sorter, pile, feed);
    }
    return pile ? READ_OK : READ_END;
}

void sorter_free(struct row_sorter *sorter) {
    if (!sorter) {
        return;
    }
    fclose(sorter->file);
    for (size_t i = 0; i < sorter->pile_count; i++) {
        source_close(&sorter->piles[i].source);
    }
    free(sorter->rows.data);
    free(sorter->keys);
    free(sorter->piles);
    free(sorter->fields.at);
    free(sorter->columns);
    free(sorter);
}
