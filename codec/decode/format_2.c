/* What only format 2 has. */
#include "decode.h"
#include "wire.h"

logctl_status lc_decoder_open_kept_hashes(struct decoder *decoder,
                                          const struct record_header *record) {
    logctl_str body;
    TRY(lc_record_unwrap(record, &body));
    size_t count = record->tick_count;
    if (count > body.size / sizeof(uint64_t)) {
        return FAIL(LOGCTL_E_DAMAGED, "a record has fewer hashes than ticks");
    }
    size_t size = count * sizeof(uint64_t);
    TRY(buffer_assign(&decoder->hashes, body.data, size));
    TRY(buffer_resize(&decoder->ticks, size));
    struct wire in = {(const uint8_t *)body.data + size, body.size - size, false};
    uint64_t *ticks = decoder->ticks.data;
    uint64_t step = 0;
    uint64_t repeats = 0;
    bool rises = true;
    ticks[0] = record->first_tick;
    for (size_t i = 1; i < count; i++, repeats--) {
        if (repeats == 0) {
            step = wire_get(&in);
            repeats = wire_get(&in);
        }
        ticks[i] = ticks[i - 1] + step;
        rises &= repeats > 0 && ticks[i] > ticks[i - 1];
    }
    if (!rises || ticks[count - 1] != record->last_tick) {
        return FAIL(LOGCTL_E_DAMAGED, "a record's ticks do not match its header");
    }
    decoder->codes.buffer.size = 0;
    decoder->note.steps = NOT_FOUND;
    decoder->step_count = record->tick_count;
    decoder->header = *record;
    return LOGCTL_OK;
}
