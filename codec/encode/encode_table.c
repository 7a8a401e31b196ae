/* The last pass over a step: a table's entry, and the control numbers and slots of its keys'
 * entries, which can refer to the table's. decode_table.c and decode_key.c read them. */
#include "encode.h"

enum {
    ENTRY_WORK = 80,   /* of replaying an entry, in cells */
    SHARED_WITHIN = 8, /* a key uses the table's selection if it has 1 in this many of its slots */
};

struct table_writer {
    struct encoder *encoder;
    struct segment *segment;
    logctl_table number;
    const struct table *table;
    const struct slots *keys; /* touched */
};

static struct key_change *change_at(const struct table_writer *writer, size_t i) {
    return &key_staging(writer->encoder, slots_data(writer->keys)[i])->change;
}

static logctl_status begin_entry(struct segment *segment, struct section *section, uint32_t mode) {
    TRY(list_put(section, LIST_CONTROL, segment->step_count - section->next_step));
    section->next_step = segment->step_count + 1;
    segment->work += ENTRY_WORK;
    return list_put(section, LIST_CONTROL, mode);
}

static logctl_status write_positions(const struct table_writer *writer, struct section *section,
                                     const struct slots *slots) {
    TRY(list_put(section, LIST_CONTROL, slots_count(slots)));
    return lc_encode_slots(section, slots, writer->encoder->packers);
}

/* Lists the rows in which any key toggles. Most often the keys' lists are all the same. */
static logctl_status unite_toggles(const struct table_writer *writer, struct slots *out) {
    struct slot_set *set = &writer->encoder->set;
    const struct slots *first = NULL;
    lc_slot_set_empty(set);
    for (size_t i = 0; i < slots_count(writer->keys); i++) {
        const struct slots *slots = &change_at(writer, i)->toggles;
        if (slots_count(slots) == 0 || (first != NULL && slots_equal(first, slots))) {
            continue;
        }
        if (first != NULL) {
            TRY(lc_slot_set_fit(set, writer->table->slot_count));
            slot_set_add_all(set, slots_data(slots), slots_count(slots));
        }
        first = first == NULL ? slots : first;
    }
    out->buffer.size = 0;
    if (first == NULL || set->added == 0) {
        return first == NULL ? LOGCTL_OK : slots_add_all(out, first);
    }
    slot_set_add_all(set, slots_data(first), slots_count(first));
    return lc_slot_set_list(set, out);
}

/* Of the marked slots from 64 * `at` on, those in which none of the keys has a cell. */
static uint64_t without_cells(const struct world *world, const struct slots *keys, size_t at,
                              uint64_t marks) {
    for (size_t i = 0; i < slots_count(keys) && marks != 0; i++) {
        marks &= ~column_word(world_column(world, slots_data(keys)[i]), at);
    }
    return marks;
}

/* Of the rows where some cell toggled, keeps those that gained their first or lost their last. */
static logctl_status find_flips(const struct table_writer *writer, struct slots *flips) {
    const struct table *table = writer->table;
    const struct world *world = &writer->encoder->world;
    const struct slots *in_use = &table_staging(writer->encoder, writer->number)->in_use;
    TRY(unite_toggles(writer, flips));
    uint32_t *slots = slots_data(flips);
    uint32_t *end = slots;
    for (size_t i = 0, count = slots_count(flips); i < count;) {
        size_t at = slots[i] / 64;
        uint64_t marks = 0;
        for (; i < count && slots[i] / 64 == at; i++) {
            marks |= (uint64_t)1 << slots[i] % 64;
        }
        /* A row that is born has a cell in a touched key, so only losses look further. */
        uint64_t empty = without_cells(world, writer->keys, at, marks);
        empty = without_cells(world, in_use, at, empty);
        if (empty != 0 && end == slots) { /* all were looked at, so drop those without cells */
            lc_keys_in_use(writer->encoder, writer->number);
        }
        end = bits_list(end, marks & (~empty ^ ((const uint64_t *)table->live.data)[at]), at * 64);
    }
    slots_end(flips, end);
    return LOGCTL_OK;
}

/* Keys that change in much the same rows share one list of them. */
static logctl_status find_selected(const struct table_writer *writer, struct slots *selected) {
    size_t longest = 0;
    for (size_t i = 0; i < slots_count(writer->keys); i++) {
        longest = max_size(longest, slots_count(&change_at(writer, i)->updated));
    }
    selected->buffer.size = 0;
    for (size_t i = 0; i < slots_count(writer->keys); i++) {
        struct key_change *change = change_at(writer, i);
        if (change->update == UPDATE_LISTED && slots_count(&change->updated) * SHARED_WITHIN >=
                                                   max_size(longest, slots_count(selected))) {
            change->update = UPDATE_SELECTED;
            TRY(lc_slots_merge(selected, &change->updated, &writer->encoder->unresolved));
        }
    }
    return LOGCTL_OK;
}

static logctl_status write_members(const struct table_writer *writer, struct section *section,
                                   const struct slots *members) {
    struct encoder *encoder = writer->encoder;
    size_t count = slots_count(&encoder->selected);
    void *place;
    TRY(list_extend(section, LIST_MEMBERS, (count + 7) / 8, encoder->packers, &place));
    uint8_t *bytes = memset(place, 0xff, (count + 7) / 8);
    const uint32_t *selected = slots_data(&encoder->selected);
    size_t missing = 0;
    for (size_t i = 0; missing < count - slots_count(members); i++) {
        if (i - missing == slots_count(members) ||
            slots_data(members)[i - missing] != selected[i]) {
            bytes[i / 8] ^= (uint8_t)(1 << i % 8);
            missing++;
        }
    }
    return LOGCTL_OK;
}

static logctl_status put_weight(struct section *section, double weight) {
    return buffer_append(&section->lists[LIST_CONTROL].open, &weight, sizeof weight);
}

static logctl_status write_weights(struct section *section, const struct predictor *predictor) {
    TRY(list_put(section, LIST_CONTROL, predictor->linked ? predictor->source + 1 : 0));
    for (unsigned level = 0; level < predictor->order; level++) {
        TRY(put_weight(section, predictor->weights.past[level]));
    }
    section->has_weights = true;
    if (!predictor->linked) {
        return LOGCTL_OK;
    }
    TRY(slots_add(&section->sources, predictor->source));
    return put_weight(section, predictor->weights.source);
}

static logctl_status write_key(const struct table_writer *writer, logctl_key key,
                               uint32_t toggle_mode) {
    const struct key_staging *staging = key_staging(writer->encoder, key);
    const struct key_change *change = &staging->change;
    const struct column *column = world_column(&writer->encoder->world, key);
    const struct predictor *predictor = &column->predictor;
    struct section *section = staging->section;
    uint32_t mode = toggle_mode | (uint32_t)change->update << MODE_UPDATE_SHIFT |
                    (change->new_strings > 0 ? MODE_STRINGS : 0) |
                    (change->swept ? MODE_SWEEP : 0) | (predictor->linear ? MODE_LINEAR : 0) |
                    (predictor->linear && !section->has_weights ? MODE_WEIGHTS : 0) |
                    (predictor->order - 1) << MODE_ORDER_SHIFT |
                    predictor->scale << MODE_SCALE_SHIFT | staging->stage << MODE_STAGE_SHIFT;
    TRY(begin_entry(writer->segment, section, mode));
    TRY((mode & MODE_WEIGHTS) ? write_weights(section, predictor) : LOGCTL_OK);
    TRY((mode & MODE_STRINGS) ? list_put(section, LIST_CONTROL, change->new_strings) : LOGCTL_OK);
    TRY(change->update == UPDATE_LISTED ? write_positions(writer, section, &change->updated)
                                        : LOGCTL_OK);
    TRY(change->update == UPDATE_SELECTED ? write_members(writer, section, &change->updated)
                                          : LOGCTL_OK);
    if (predictor->scale > 0 && change->update != UPDATE_NONE) {
        TRY(list_put(section, LIST_CONTROL, change->update_fixes));
    }
    TRY((mode & MODE_TOGGLES_LISTED) ? write_positions(writer, section, &change->toggles)
                                     : LOGCTL_OK);
    if (predictor->scale > 0 && change->arrivals > 0) {
        TRY(list_put(section, LIST_CONTROL, change->arrival_fixes));
    }
    writer->segment->work += change->work;
    writer->segment->bytes += change->bytes;
    return LOGCTL_OK;
}

/* The entry covers the slots from `first_new` on, and the encoder's flips and selection. */
static logctl_status write_table(const struct table_writer *writer, enum compaction compaction,
                                 uint32_t first_new) {
    struct encoder *encoder = writer->encoder;
    const struct table *table = writer->table;
    size_t added = table->slot_count - first_new;
    size_t listed = slots_count(&encoder->flips) + slots_count(&encoder->selected);
    if (compaction == COMPACT_NOT && added + listed == 0) {
        return LOGCTL_OK;
    }
    struct section *section;
    TRY(lc_segment_section(writer->segment, table_section(writer->number), sizeof(uint64_t),
                           &section));
    TRY(begin_entry(writer->segment, section, compaction));
    if (compaction == COMPACT_AS_LISTED) {
        TRY(list_put(section, LIST_CONTROL,
                     table_staging(encoder, writer->number)->compacted_count));
    }
    TRY(list_put(section, LIST_CONTROL, added));
    TRY(lc_encode_strings(section, &table->names, first_new, encoder->packers));
    for (size_t at = first_new; !table_has_names(table) && at < table->slot_count; at += CHUNK) {
        void *place;
        size_t count = min_size(table->slot_count - at, CHUNK);
        TRY(list_extend(section, LIST_FRESH, count, encoder->packers, &place));
        section->previous =
            kernels_for(8)->steps(place, table_rids(table) + at, section->previous, count);
    }
    writer->segment->work += added + listed;
    TRY(write_positions(writer, section, &encoder->flips));
    return write_positions(writer, section, &encoder->selected);
}

logctl_status lc_encode_table(struct encoder *encoder, logctl_table number,
                              struct segment *segment) {
    struct table *table = world_table(&encoder->world, number);
    struct table_staging *rows = table_staging(encoder, number);
    struct table_writer writer = {encoder, segment, number, table, &rows->keys};
    TRY(find_flips(&writer, &encoder->flips));
    lc_table_flip(table, &encoder->flips);
    TRY(find_selected(&writer, &encoder->selected));
    TRY(write_table(&writer, rows->compaction, rows->old_slot_count));
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        const struct key_change *change = change_at(&writer, i);
        uint32_t toggles = slots_equal(&change->toggles, &encoder->flips) ? MODE_TOGGLES_FLIPS
                                                                          : MODE_TOGGLES_LISTED;
        if (key_has_entry(change)) {
            TRY(write_key(&writer, slots_data(&rows->keys)[i],
                          slots_count(&change->toggles) > 0 ? toggles : 0));
        }
    }
    buffer_recycle(&encoder->flips.buffer);
    return LOGCTL_OK;
}

/* A keyframe is the step in which every slot is new, every row is born and every cell arrives. */
logctl_status lc_encode_whole_table(struct encoder *encoder, logctl_table number,
                                    struct segment *segment) {
    const struct table *table = world_table(&encoder->world, number);
    struct table_writer writer = {encoder, segment, number, table, NULL};
    encoder->flips.buffer.size = encoder->selected.buffer.size = 0;
    TRY(lc_slots_add_marked(&encoder->flips, table->live.data, 0, table->slot_count));
    TRY(write_table(&writer, COMPACT_NOT, 0));
    lc_buffer_free(&encoder->flips.buffer);
    for (size_t i = 0; i < table_key_count(table); i++) {
        const struct column *column = world_column(&encoder->world, table_key(table, i));
        struct key_change *change = &key_staging(encoder, table_key(table, i))->change;
        bool is_full = column->present_count == table->live_count;
        if (column->present_count > 0 || column->strings.count > 0) {
            TRY(is_full ? LOGCTL_OK : lc_column_list(column, &change->toggles));
            TRY(write_key(&writer, table_key(table, i),
                          is_full ? MODE_TOGGLES_FLIPS : MODE_TOGGLES_LISTED));
            lc_buffer_free(&change->toggles.buffer);
        }
    }
    return LOGCTL_OK;
}
