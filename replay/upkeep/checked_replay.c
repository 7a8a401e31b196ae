#include "checked_replay.h"

#include <inttypes.h>

static void report(struct checked_replay *replay, logctl_damage damage) {
    replay->damaged = true;
    damage.message = logctl_error();
    if (replay->options.report != NULL) {
        replay->options.report(replay->options.context, &damage);
    }
}

logctl_status lc_checked_replay_note(struct checked_replay *replay, logctl_status status) {
    if (status != LOGCTL_E_DAMAGED) {
        return status;
    }
    report(replay, (logctl_damage){0});
    return LOGCTL_OK;
}

/* Reports the ticks after the last sound one, up to `last`, as far as they are in the span. */
static void report_lost(struct checked_replay *replay, uint64_t last) {
    uint64_t first = replay->has_sound ? replay->last_sound + 1 : 0;
    first = first < replay->head.first_tick ? replay->head.first_tick : first;
    if (first <= last) {
        lc_error_set("ticks %" PRIu64 " to %" PRIu64 " cannot be replayed", first, last);
        report(replay,
               (logctl_damage){.loses_ticks = true, .first_tick = first, .last_tick = last});
    }
}

logctl_status lc_checked_replay_begin(struct checked_replay *replay) {
    replay->world.hashed = replay->keyframe_world.hashed = true;
    TRY(lc_world_declare(&replay->world, replay->codebook));
    return lc_world_declare(&replay->keyframe_world, replay->codebook);
}

static logctl_status accept_tick(struct checked_replay *replay, uint64_t tick) {
    if (replay->losing && tick > 0) {
        report_lost(replay, tick - 1);
    }
    if (replay->copier != NULL && tick >= replay->head.first_tick) {
        replay->copier->in_step &= !replay->losing;
        TRY(lc_copier_tick(replay->copier, &replay->world, &replay->view, tick));
    }
    replay->losing = false;
    replay->has_sound = true;
    replay->last_sound = tick;
    if (replay->options.progress && !replay->options.progress(replay->options.context, tick)) {
        return FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
    }
    return LOGCTL_OK;
}

static logctl_status replay_record(struct checked_replay *replay,
                                   const struct record_header *record) {
    struct decoder *decoder = &replay->decoder;
    TRY(lc_decoder_open(decoder, record, &replay->world));
    replay->broken = true;
    while (decoder->applied < record->tick_count) {
        uint64_t tick = decoder_ticks(decoder)[decoder->applied];
        TRY(lc_decoder_apply(decoder, &replay->world));
        TRY(accept_tick(replay, tick));
    }
    replay->broken = false;
    replay->link = record_link(record);
    return LOGCTL_OK;
}

/* A keyframe that is not needed must still hold the world that the segments led to. */
static logctl_status check_keyframe(struct checked_replay *replay,
                                    const struct record_header *record) {
    TRY(lc_decoder_open(&replay->decoder, record, &replay->keyframe_world));
    TRY(lc_decoder_apply(&replay->decoder, &replay->keyframe_world));
    if (record->previous != replay->link ||
        lc_world_hash(&replay->keyframe_world) != lc_world_hash(&replay->world)) {
        return FAIL(LOGCTL_E_DAMAGED, "it differs from the replayed world");
    }
    return LOGCTL_OK;
}

logctl_status lc_checked_replay_record(struct checked_replay *replay,
                                       const struct record_header *record) {
    bool is_keyframe = record->kind == RECORD_KEYFRAME;
    logctl_status status = LOGCTL_OK;
    if (replay->has_sound && record->first_tick <= replay->last_sound) {
        if (is_keyframe && !replay->broken && record->last_tick == replay->last_sound) {
            status = replay->copier == NULL ? check_keyframe(replay, record) : LOGCTL_OK;
        }
    } else if (is_keyframe) {
        replay->losing = true;
        status = replay_record(replay, record);
    } else if (!replay->broken && record->previous == replay->link) {
        status = replay_record(replay, record);
    }
    if (status == LOGCTL_E_DAMAGED) {
        lc_error_prefix("the %s that ends at tick %" PRIu64, is_keyframe ? "keyframe" : "segment",
                        record->last_tick);
    }
    return lc_checked_replay_note(replay, status);
}

logctl_status lc_checked_replay_end(struct checked_replay *replay, logctl_status status) {
    if (status >= 0 && replay->head.tick_count > 0 &&
        !(replay->has_sound && replay->last_sound >= replay->head.last_tick)) {
        report_lost(replay, replay->head.last_tick);
    }
    lc_world_free(&replay->world);
    lc_world_free(&replay->keyframe_world);
    lc_view_free(&replay->view);
    lc_decoder_free(&replay->decoder);
    if (status < 0) {
        return FAIL_AT(status, "%s", replay->path);
    }
    return replay->damaged ? FAIL(LOGCTL_E_DAMAGED, "%s is damaged", replay->path) : LOGCTL_OK;
}
