#include "checked_replay.h"

#include <inttypes.h>

static void report(struct audit *audit, logctl_damage damage) {
    audit->damaged = true;
    damage.message = logctl_error();
    if (audit->options.report != NULL) {
        audit->options.report(audit->options.context, &damage);
    }
}

logctl_status lc_audit_note(struct audit *audit, logctl_status status) {
    if (status != LOGCTL_E_DAMAGED) {
        return status;
    }
    report(audit, (logctl_damage){0});
    return LOGCTL_OK;
}

/* Reports the ticks after the last sound one, up to `last`, as far as they are in the span. */
static void report_lost(struct audit *audit, uint64_t last) {
    uint64_t first = audit->has_sound ? audit->last_sound + 1 : 0;
    first = first < audit->head.first_tick ? audit->head.first_tick : first;
    if (first <= last) {
        lc_error_set("ticks %" PRIu64 " to %" PRIu64 " cannot be replayed", first, last);
        report(audit, (logctl_damage){.loses_ticks = true, .first_tick = first, .last_tick = last});
    }
}

logctl_status lc_audit_begin(struct audit *audit) {
    audit->world.hashed = audit->keyframe_world.hashed = true;
    TRY(lc_world_declare(&audit->world, audit->codebook));
    return lc_world_declare(&audit->keyframe_world, audit->codebook);
}

static logctl_status accept_tick(struct audit *audit, uint64_t tick) {
    if (audit->losing && tick > 0) {
        report_lost(audit, tick - 1);
    }
    if (audit->copier != NULL && tick >= audit->head.first_tick) {
        audit->copier->in_step &= !audit->losing;
        TRY(lc_copier_tick(audit->copier, &audit->world, &audit->view, tick));
    }
    audit->losing = false;
    audit->has_sound = true;
    audit->last_sound = tick;
    if (audit->options.progress && !audit->options.progress(audit->options.context, tick)) {
        return FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
    }
    return LOGCTL_OK;
}

static logctl_status replay(struct audit *audit, const struct record_header *record) {
    struct decoder *decoder = &audit->decoder;
    TRY(lc_decoder_open(decoder, record, &audit->world));
    audit->broken = true;
    while (decoder->applied < record->tick_count) {
        uint64_t tick = decoder_ticks(decoder)[decoder->applied];
        TRY(lc_decoder_apply(decoder, &audit->world));
        TRY(accept_tick(audit, tick));
    }
    audit->broken = false;
    audit->link = record_link(record);
    return LOGCTL_OK;
}

/* A keyframe that is not needed must still hold the world that the segments led to. */
static logctl_status check_keyframe(struct audit *audit, const struct record_header *record) {
    TRY(lc_decoder_open(&audit->decoder, record, &audit->keyframe_world));
    TRY(lc_decoder_apply(&audit->decoder, &audit->keyframe_world));
    if (record->previous != audit->link ||
        lc_world_hash(&audit->keyframe_world) != lc_world_hash(&audit->world)) {
        return FAIL(LOGCTL_E_DAMAGED, "it differs from the replayed world");
    }
    return LOGCTL_OK;
}

logctl_status lc_audit_record(struct audit *audit, const struct record_header *record) {
    bool is_keyframe = record->kind == RECORD_KEYFRAME;
    logctl_status status = LOGCTL_OK;
    if (audit->has_sound && record->first_tick <= audit->last_sound) {
        if (is_keyframe && !audit->broken && record->last_tick == audit->last_sound) {
            status = audit->copier == NULL ? check_keyframe(audit, record) : LOGCTL_OK;
        }
    } else if (is_keyframe) {
        audit->losing = true;
        status = replay(audit, record);
    } else if (!audit->broken && record->previous == audit->link) {
        status = replay(audit, record);
    }
    if (status == LOGCTL_E_DAMAGED) {
        lc_error_prefix("the %s that ends at tick %" PRIu64, is_keyframe ? "keyframe" : "segment",
                        record->last_tick);
    }
    return lc_audit_note(audit, status);
}

logctl_status lc_audit_end(struct audit *audit, logctl_status status) {
    if (status >= 0 && audit->head.tick_count > 0 &&
        !(audit->has_sound && audit->last_sound >= audit->head.last_tick)) {
        report_lost(audit, audit->head.last_tick);
    }
    lc_world_free(&audit->world);
    lc_world_free(&audit->keyframe_world);
    lc_view_free(&audit->view);
    lc_decoder_free(&audit->decoder);
    if (status < 0) {
        return FAIL_AT(status, "%s", audit->path);
    }
    return audit->damaged ? FAIL(LOGCTL_E_DAMAGED, "%s is damaged", audit->path) : LOGCTL_OK;
}
