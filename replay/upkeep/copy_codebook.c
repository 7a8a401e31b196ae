/* Copying all but the cells: declarations, metadata, marks and the trail. */
#include "copy.h"

#include "writer.h"

#include <inttypes.h>

/* A stream may tell of a key some ticks before its precision, but has no value for it until then.
 * So only a key that the writer had before the copy is too old for one. */
static logctl_status copy_attributes(const struct copier *copier,
                                     const struct codebook_entry *entry, struct owner target) {
    struct wire in = {entry->attributes.data, entry->attributes.size, false};
    const char *name;
    for (logctl_str value; lc_attribute_next(&in, &name, &value);) {
        TRY(lc_writer_attribute(copier->writer, target, name, value, copier->old_keys));
    }
    return LOGCTL_OK;
}

/* Unless it resumes, a copy that continues a log has only metadata to tell two runs apart. */
static logctl_status check_metadata(const struct copier *copier) {
    const struct writer *writer = copier->writer->owner;
    if (!writer->has_ticks || writer->ticks > 0 || writer->resumer != NULL) {
        return LOGCTL_OK;
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_meta_name(copier->codebook, i)) != NULL; i++) {
        const char *old = logctl_meta(&writer->revolver.codebook, name);
        const char *value = logctl_meta(copier->codebook, name);
        if (old != NULL && strcmp(old, value) != 0) {
            return FAIL(LOGCTL_E_CHANGED,
                        "%s: its %s is %.200s and not %.200s, so this may be another run; record "
                        "it in a new log. If it is the same, include tick %" PRIu64
                        " and resume (--resume), or set the entry first (--meta)",
                        writer->revolver.committer.sink.name, name, old, value, writer->last_tick);
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_copier_declare(struct copier *copier) {
    const logctl_codebook *codebook = copier->codebook;
    if (copier->revision == codebook->revision + 1) {
        return LOGCTL_OK;
    }
    copier->is_onto_ticks |= copier->revision == 0 && copier->writer->owner->has_ticks;
    TRY(copier->revision == 0 ? check_metadata(copier) : LOGCTL_OK);
    copier->old_keys = copier->revision == 0 ? copier->writer->owner->old_keys : copier->old_keys;
    /* A new table replaces the writer's of that name, which takes a frame. */
    copier->in_step &= copier->tables.size == logctl_table_count(codebook) * sizeof(logctl_table);
    TRY(buffer_resize(&copier->tables, logctl_table_count(codebook) * sizeof(logctl_table)));
    TRY(buffer_resize(&copier->keys, logctl_key_count(codebook) * sizeof(logctl_key)));
    TRY(buffer_resize(&copier->emitted, logctl_table_count(codebook) * sizeof(uint64_t)));
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        const logctl_table_info *info = logctl_table_at(codebook, table);
        copier->has_events |= info->flags == LOGCTL_EVENTS;
        TRY(logctl_declare_table(copier->writer, info->name, info->flags,
                                 (logctl_table *)copier->tables.data + table));
        TRY(copy_attributes(copier, codebook_entry(&codebook->tables, table),
                            (struct owner){true, ((logctl_table *)copier->tables.data)[table]}));
    }
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        const logctl_key_info *info = logctl_key_at(codebook, key);
        logctl_key *target = (logctl_key *)copier->keys.data + key;
        if (info->vector != NULL && info->component == 0) {
            TRY(logctl_declare_vector(copier->writer, info->vector, info->type, info->shape,
                                      info->rank, NULL));
        }
        TRY(logctl_declare_key(copier->writer, info->name, info->type, target));
        TRY(copy_attributes(copier, codebook_entry(&codebook->keys, key),
                            (struct owner){false, *target}));
        if (info->system != NULL) {
            TRY(logctl_declare_system(copier->writer, *target, info->system, info->system_order));
        }
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)) != NULL; i++) {
        TRY(logctl_set_meta(copier->writer, name, logctl_meta(codebook, name)));
    }
    for (uint32_t i = 0; (name = logctl_phase_name(codebook, i)) != NULL; i++) {
        TRY(lc_revolver_declare(&copier->writer->owner->revolver,
                                &(struct declaration){.kind = DECLARE_PHASE, .name = name},
                                &(uint32_t){0}));
    }
    copier->revision = codebook->revision + 1;
    return LOGCTL_OK;
}

static bool keeps_the_hashes(const struct copier *copier) {
    const logctl_codebook *target = logctl_writer_codebook(copier->writer);
    bool same = true;
    for (logctl_key key = 0; key < logctl_key_count(copier->codebook); key++) {
        const logctl_key_info *from = logctl_key_at(copier->codebook, key);
        const logctl_key_info *to = logctl_key_at(target, ((logctl_key *)copier->keys.data)[key]);
        same &= to->is_cosmetic == from->is_cosmetic && to->precision == from->precision;
    }
    return same;
}

bool lc_copier_changes_nothing(const struct copier *copier) {
    bool same = keeps_the_hashes(copier);
    for (logctl_table table = 0; table < logctl_table_count(copier->codebook); table++) {
        same &= ((const logctl_table *)copier->tables.data)[table] == table;
    }
    for (logctl_key key = 0; key < logctl_key_count(copier->codebook); key++) {
        same &= ((const logctl_key *)copier->keys.data)[key] == key;
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_phase_name(copier->codebook, i)) != NULL; i++) {
        same &= lc_codebook_find_phase(logctl_writer_codebook(copier->writer), name) == i;
    }
    return same;
}

logctl_status lc_copier_take_builds(const struct copier *copier) {
    const char *builds = lc_mark_text(copier->codebook, MARK_BUILDS);
    return strcmp(builds, lc_mark_text(logctl_writer_codebook(copier->writer), MARK_BUILDS)) == 0
               ? LOGCTL_OK
               : lc_writer_store_builds(copier->writer->owner, builds);
}

logctl_status lc_copier_begin_trail(struct copier *copier, bool *can) {
    *can = false;
    if (copier->is_onto_ticks || (copier->revision == 0 && copier->writer->owner->has_ticks)) {
        return LOGCTL_OK;
    }
    TRY(lc_copier_declare(copier));
    *can = keeps_the_hashes(copier);
    copier->trail.omits_notes = !lc_copier_changes_nothing(copier);
    return *can ? lc_copier_take_builds(copier) : LOGCTL_OK;
}

logctl_status lc_copier_write_trail(struct copier *copier, bool all) {
    struct writer *writer = copier->writer->owner;
    struct buffer *records = &copier->trail.records;
    TRY(all ? lc_trail_finish(&copier->trail) : LOGCTL_OK);
    if (records->size == 0) {
        return LOGCTL_OK;
    }
    /* The codebook and the ticks go first. */
    logctl_status status = lc_revolver_flush(&writer->revolver);
    for (size_t i = 0; status == LOGCTL_OK && i < records_count(records); i++) {
        copier_note_tick(copier,
                         ((const struct record_header *)records_at(records, i)->data)->first_tick);
        status = lc_writer_store(writer, records_at(records, i));
    }
    lc_records_free(records);
    return status;
}

logctl_status lc_copier_take_trail(struct copier *copier, struct notes *notes, uint64_t last) {
    bool can;
    TRY(lc_copier_begin_trail(copier, &can));
    TRY(can ? lc_trail_take(&copier->trail, notes, last) : LOGCTL_OK);
    return lc_copier_write_trail(copier, false);
}

logctl_status lc_copier_finish(struct copier *copier) {
    TRY(lc_copier_write_trail(copier, true));
    uint64_t last;
    bool has_ticks = logctl_writer_last_tick(copier->writer, &last);
    TRY(copier->has_written || !has_ticks ? lc_copier_declare(copier) : LOGCTL_OK);
    if (!copier->has_written || !has_ticks) {
        return LOGCTL_OK;
    }
    copier->has_written = false;
    logctl_cut cut;
    for (const char *at = lc_mark_text(copier->codebook, MARK_CUTS); lc_cuts_next(&at, &cut);) {
        if (cut.tick >= copier->first_written && cut.tick <= last) {
            TRY(logctl_mark_cut(copier->writer, &cut));
        }
    }
    logctl_loss loss;
    for (const char *at = lc_mark_text(copier->codebook, MARK_LOSSES);
         lc_losses_next(&at, &loss);) {
        if (loss.first > copier->first_written && loss.last < last) {
            TRY(lc_writer_mark_loss(copier->writer, loss));
        }
    }
    logctl_log_info marks;
    lc_marks_read(copier->codebook, copier->first_written, last, &marks);
    if (marks.first_unconfirmed <= marks.last_unconfirmed) {
        TRY(lc_writer_mark_unconfirmed(copier->writer, marks.first_unconfirmed,
                                       marks.last_unconfirmed));
    }
    return marks.refusal == NULL
               ? LOGCTL_OK
               : lc_writer_mark_refusal(copier->writer, marks.refusal_tick, marks.refusal);
}
