/* The decoder, fed records with valid checksums, in any order. After each phase or tick, every
 * byte that a cursor would lend is read. */
#include "bounds.h"
#include "codebook.h"
#include "decode.h"
#include "fuzz.h"
#include "trail.h"
#include "view.h"

#include <stdlib.h>

struct target {
    logctl_codebook codebook;
    struct world world;
    struct view view;
    struct decoder decoder;
    struct notes notes;
    struct trail trail;
    struct record_bounds bounds;
    bool by_phase;
};

static volatile uint64_t sink;

static void read_strings(const logctl_str *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sink = checksum(strings[i].data, strings[i].size, 0);
    }
}

static logctl_status borrow(struct target *target) {
    for (logctl_key key = 0; key < target->world.key_count; key++) {
        const logctl_rows *rows;
        const logctl_column *column;
        TRY(lc_view_rows(&target->view, &target->world, world_column(&target->world, key)->table,
                         false, &rows));
        TRY(lc_view_column(&target->view, &target->world, key, false, &column));
        if (column->count != rows->count) {
            abort();
        }
        sink = checksum(column->mask, words_for(column->count) * 8, 0);
        sink = checksum(column->values, column->count * logctl_type_size(column->type), 0);
        sink = checksum(rows->rids, rows->rids == NULL ? 0 : rows->count * 8, 0);
        read_strings(rows->names, rows->names == NULL ? 0 : rows->count);
        read_strings(column->values, column->type == LOGCTL_STR ? column->count : 0);
    }
    return LOGCTL_OK;
}

static logctl_status take(struct target *target, const struct record_header *record) {
    TRY(lc_record_check_header(record));
    TRY(lc_record_check_directory(record));
    if (record->kind == RECORD_TRAIL) {
        TRY(lc_notes_open(&target->notes, record));
        TRY(lc_trail_take(&target->trail, &target->notes, UINT64_MAX));
        return lc_trail_finish(&target->trail);
    }
    if (record->kind == RECORD_CODEBOOK || record->kind == RECORD_ADDITION) {
        logctl_str contents;
        TRY(lc_record_unwrap(record, &contents));
        TRY(record->kind == RECORD_ADDITION
                ? lc_codebook_read_addition(&target->codebook, contents.data, contents.size)
                : lc_codebook_read(&target->codebook, contents.data, contents.size));
        return lc_world_declare(&target->world, &target->codebook);
    }
    (void)lc_bounds_read(&target->bounds, record, target->world.key_count);
    TRY(lc_decoder_open(&target->decoder, record, &target->world, NULL));
    for (int steps = 0; steps < 100 && target->decoder.applied < record->tick_count; steps++) {
        TRY(lc_decoder_advance(&target->decoder, &target->world, NULL, target->by_phase));
        const char *phase = decoder_phase(&target->decoder, &target->codebook).name;
        sink = phase == NULL ? 0 : strlen(phase);
        TRY(borrow(target));
    }
    return LOGCTL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct target target = {.world.hashed = size % 4 == 0, .by_phase = size % 3 != 0};
    for (logctl_status status = LOGCTL_OK; status == LOGCTL_OK && size > 0;) {
        void *record = memcpy(malloc(size), data, size);
        size_t used = fuzz_reseal(record, size);
        status = used == 0 ? LOGCTL_END : take(&target, record);
        free(record);
        data += used;
        size -= used;
    }
    lc_decoder_free(&target.decoder);
    lc_bounds_free(&target.bounds);
    lc_notes_free(&target.notes);
    lc_trail_free(&target.trail);
    lc_view_free(&target.view);
    lc_world_free(&target.world);
    lc_codebook_free(&target.codebook);
    return 0;
}
