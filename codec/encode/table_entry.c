#include "table_entry.h"

enum {
    ENTRY_WORK = 80,   /* of replaying an entry, in cells */
    SHARED_WITHIN = 8, /* a key uses the table's selection if it has 1 in this many of its slots */
};

static struct table *table_of(const struct table_writer *writer) {
    return world_table(&writer->staging->world, writer->number);
}

static const struct slots *touched_keys(const struct table_writer *writer) {
    return &table_staging(writer->staging, writer->number)->keys;
}

static struct net_change *change_at(const struct table_writer *writer, size_t i) {
    return &writer->coders[slots_data(touched_keys(writer))[i]].net;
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
    return lc_encode_slots(section, slots, writer->packer);
}

/* Lists the rows in which any key toggles. Most often the keys' lists are all the same. */
static logctl_status unite_toggles(const struct table_writer *writer, struct slots *out) {
    struct slot_set *set = &writer->scratch->set;
    const struct slots *first = NULL;
    lc_slot_set_empty(set);
    for (size_t i = 0; i < slots_count(touched_keys(writer)); i++) {
        const struct slots *slots = &change_at(writer, i)->toggles;
        if (slots_count(slots) == 0 || (first != NULL && slots_equal(first, slots))) {
            continue;
        }
        if (first != NULL) {
            TRY(lc_slot_set_fit(set, table_of(writer)->slot_count));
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

/* Unmarks the slots of a block in which one of the keys has a cell, and says if any is left. */
static bool keep_empty(const struct world *world, const struct slots *keys, size_t block,
                       uint64_t *marks) {
    bool is_any_left = true;
    for (size_t i = 0; i < slots_count(keys) && is_any_left; i++) {
        const struct column *column = world_column(world, slots_data(keys)[i]);
        const uint64_t *cells =
            block < column_block_count(column) ? column_block(column, block) : lc_zero_block;
        for (size_t at = 0; at < CHUNK_WORDS; at++) {
            marks[at] &= ~cells[at];
        }
        is_any_left = !block_is_empty(marks);
    }
    return is_any_left;
}

/* Of the rows where some cell toggled, keeps those that gained their first or lost their last. */
static logctl_status find_flips(const struct table_writer *writer, struct slots *flips) {
    const struct table *table = table_of(writer);
    const struct world *world = &writer->staging->world;
    const struct slots *in_use = &table_staging(writer->staging, writer->number)->in_use;
    TRY(unite_toggles(writer, flips));
    uint32_t *slots = slots_data(flips);
    uint32_t *end = slots;
    for (size_t i = 0, count = slots_count(flips); i < count;) {
        size_t block = slots[i] / CHUNK;
        size_t first = i;
        uint64_t empty[CHUNK_WORDS] = {0};
        for (; i < count && slots[i] / CHUNK == block; i++) {
            bit_set(empty, slots[i] % CHUNK);
        }
        /* A row that is born has a cell in a touched key, so only losses look further. */
        if (keep_empty(world, touched_keys(writer), block, empty) &&
            keep_empty(world, in_use, block, empty) && end == slots) {
            lc_keys_in_use(writer->staging, writer->number); /* drops those without cells */
        }
        for (; first < i; first++) {
            uint32_t slot = *end = slots[first];
            end += bit_get(empty, slot % CHUNK) == bit_get(table->live.data, slot);
        }
    }
    slots_end(flips, end);
    return LOGCTL_OK;
}

/* Keys that change in much the same rows share one list of them. */
static logctl_status find_selected(const struct table_writer *writer, struct slots *selected) {
    size_t longest = 0;
    for (size_t i = 0; i < slots_count(touched_keys(writer)); i++) {
        longest = max_size(longest, slots_count(&change_at(writer, i)->updated));
    }
    selected->buffer.size = 0;
    for (size_t i = 0; i < slots_count(touched_keys(writer)); i++) {
        struct net_change *change = change_at(writer, i);
        if (change->update == UPDATE_LISTED && slots_count(&change->updated) * SHARED_WITHIN >=
                                                   max_size(longest, slots_count(selected))) {
            change->update = UPDATE_SELECTED;
            TRY(lc_slots_merge(selected, &change->updated, &writer->scratch->merged));
        }
    }
    return LOGCTL_OK;
}

static logctl_status write_members(const struct table_writer *writer, struct section *section,
                                   const struct slots *members) {
    size_t count = slots_count(&writer->scratch->selected);
    void *place;
    TRY(list_extend(section, LIST_MEMBERS, (count + 7) / 8, writer->packer, &place));
    uint8_t *bytes = memset(place, 0xff, (count + 7) / 8);
    const uint32_t *selected = slots_data(&writer->scratch->selected);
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
                               bool toggles_are_flips) {
    const struct key_coder *coder = &writer->coders[key];
    const struct key_change *change = &coder->change;
    const struct net_change *net = &coder->net;
    const struct predictor *predictor = &world_column(&writer->staging->world, key)->predictor;
    struct section *section = coder->section;
    uint32_t toggles = toggles_are_flips ? MODE_TOGGLES_FLIPS : MODE_TOGGLES_LISTED;
    uint32_t mode = (slots_count(&net->toggles) > 0 ? toggles : 0) |
                    (uint32_t)net->update << MODE_UPDATE_SHIFT |
                    (change->new_strings > 0 ? MODE_STRINGS : 0) |
                    (change->swept ? MODE_SWEEP : 0) | (predictor->linear ? MODE_LINEAR : 0) |
                    (predictor->linear && !section->has_weights ? MODE_WEIGHTS : 0) |
                    (predictor->order - 1) << MODE_ORDER_SHIFT |
                    predictor->scale << MODE_SCALE_SHIFT | coder->stage << MODE_STAGE_SHIFT |
                    (net->fills ? MODE_FILL : 0) | (change->is_tiled ? MODE_TILED : 0);
    TRY(begin_entry(writer->segment, section, mode));
    TRY((mode & MODE_WEIGHTS) ? write_weights(section, predictor) : LOGCTL_OK);
    TRY((mode & MODE_STRINGS) ? list_put(section, LIST_CONTROL, change->new_strings) : LOGCTL_OK);
    TRY(net->update == UPDATE_LISTED ? write_positions(writer, section, &net->updated) : LOGCTL_OK);
    TRY(net->update == UPDATE_SELECTED ? write_members(writer, section, &net->updated) : LOGCTL_OK);
    if (predictor->scale > 0 && (net->update != UPDATE_NONE || net->fills) && !change->is_tiled) {
        TRY(list_put(section, LIST_CONTROL, change->update_fixes));
    }
    TRY((mode & MODE_TOGGLES_LISTED) ? write_positions(writer, section, &net->toggles) : LOGCTL_OK);
    if (predictor->scale > 0 && change->arrivals > 0) {
        TRY(list_put(section, LIST_CONTROL, change->costs.fixes - change->update_fixes));
    }
    writer->segment->work += change->costs.work;
    writer->segment->bytes += change->costs.bytes;
    return LOGCTL_OK;
}

static logctl_status write_steps(const struct table_writer *writer, struct section *section,
                                 enum list_id id, const void *numbers, size_t count,
                                 uint64_t *previous) {
    size_t width = list_width(id, section->value_width);
    for (size_t at = 0; at < count; at += CHUNK) {
        void *place;
        size_t some = min_size(count - at, CHUNK);
        TRY(list_extend(section, id, some, writer->packer, &place));
        *previous =
            kernels_for(width)->steps(place, (const char *)numbers + at * width, *previous, some);
    }
    return LOGCTL_OK;
}

/* The entry covers the slots from `first_new` on, and the scratch's flips and selection. */
static logctl_status write_table(const struct table_writer *writer, uint32_t mode,
                                 uint32_t first_new) {
    const struct table_scratch *scratch = writer->scratch;
    const struct table *table = table_of(writer);
    const struct slots *order = &table_staging(writer->staging, writer->number)->compacting.order;
    size_t added = table->slot_count - first_new;
    size_t listed = slots_count(&scratch->flips) + slots_count(&scratch->selected);
    if (mode == COMPACT_NOT && added + listed == 0) {
        return LOGCTL_OK;
    }
    bool is_run = added > 0 && table->direct == table->slot_count;
    struct section *section;
    TRY(lc_segment_section(writer->segment, table_section(writer->number), sizeof(uint64_t),
                           &section));
    TRY(begin_entry(writer->segment, section, mode | (is_run ? TABLE_RUN : 0)));
    if (((mode & TABLE_COMPACTION) != COMPACT_NOT || !table_is_indexed(table)) &&
        slots_count(&section->sources) == 0) {
        TRY(slots_add(&section->sources, 0));
    }
    if ((mode & TABLE_COMPACTION) == COMPACT_AS_LISTED) {
        TRY(list_put(section, LIST_CONTROL, slots_count(order)));
        TRY(write_steps(writer, section, LIST_JUMPS, slots_data(order), slots_count(order),
                        &(uint64_t){0}));
    }
    TRY(list_put(section, LIST_CONTROL, added));
    TRY(lc_encode_strings(section, &table->names, first_new, writer->packer));
    if (added > 0 && !table_has_names(table)) {
        uint64_t first = table_rid(table, first_new);
        TRY(write_steps(writer, section, LIST_FRESH,
                        is_run ? &first : table_rids(table) + first_new, is_run ? 1 : added,
                        &section->previous));
    }
    writer->segment->work += (is_run ? added / 16 : added) + listed;
    TRY(write_positions(writer, section, &scratch->flips));
    return write_positions(writer, section, &scratch->selected);
}

logctl_status lc_encode_table(const struct table_writer *writer) {
    struct table *table = table_of(writer);
    const struct table_staging *rows = table_staging(writer->staging, writer->number);
    struct slots *flips = &writer->scratch->flips;
    uint32_t mode = rows->compacting.how;
    if (mode != COMPACT_NOT) {
        writer->segment->work += slots_count(&rows->compacting.order) *
                                 (uint64_t)min_size(table_key_count(table), SPARSE_BELOW);
    }
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        if (change_at(writer, i)->fills && table->live_count < table->slot_count) {
            lc_table_flip_all_holes(table);
            mode |= TABLE_ALL_LIVE;
        }
    }
    TRY((mode & TABLE_ALL_LIVE) ? LOGCTL_OK : find_flips(writer, flips));
    lc_table_flip(table, flips);
    TRY(find_selected(writer, &writer->scratch->selected));
    TRY(write_table(writer, mode, rows->old_slot_count));
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        logctl_key key = slots_data(&rows->keys)[i];
        if (key_has_entry(&writer->coders[key])) {
            TRY(write_key(writer, key, slots_equal(&change_at(writer, i)->toggles, flips)));
        }
    }
    buffer_recycle(&flips->buffer);
    return LOGCTL_OK;
}

/* A keyframe is the step in which every slot is new, every row is born and every cell arrives. */
logctl_status lc_encode_whole_table(const struct table_writer *writer) {
    const struct table *table = table_of(writer);
    struct slots *holes = &writer->scratch->flips;
    writer->scratch->selected.buffer.size = 0;
    TRY(slots_reserve(holes, table->slot_count - table->live_count));
    for (size_t at = 0; at < words_for(table->slot_count); at++) {
        uint64_t marks = ~((const uint64_t *)table->live.data)[at];
        marks &= bits_below(table->slot_count - at * 64);
        slots_end(holes, bits_list(slots_data(holes) + slots_count(holes), marks, at * 64));
    }
    TRY(write_table(writer, table->slot_count > 0 ? TABLE_ALL_LIVE : 0, 0));
    buffer_recycle(&holes->buffer);
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct key_coder *coder = &writer->coders[table_key(table, i)];
        TRY(key_has_entry(coder) ? write_key(writer, table_key(table, i), false) : LOGCTL_OK);
        lc_buffer_free(&coder->net.toggles.buffer);
    }
    return LOGCTL_OK;
}
