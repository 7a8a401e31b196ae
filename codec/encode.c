/* Finding a tick's net change: which cells toggled, which rows flipped, which values differ. */
#include "encode.h"

#include "chunk.h"

#include <inttypes.h>

/* A column with fewer changes than one in this many slots lists them; any other updates them all.
 */
enum { SPARSE_BELOW = 16, TICK_WORK = 32 };

static logctl_status set_fit(struct slot_set *set, size_t slot_count) {
    size_t words = max_size(words_for(slot_count), set->words.size / 8);
    TRY(buffer_resize(&set->words, words * 8));
    return buffer_resize(&set->summary, words_for(words) * 8);
}

static inline void set_add_word(struct slot_set *set, size_t at, uint64_t word) {
    ((uint64_t *)set->words.data)[at] |= word;
    ((uint64_t *)set->summary.data)[at / 64] |= (uint64_t)(word != 0) << (at % 64);
}

/* Empties the set into a sorted list. */
static logctl_status set_drain(struct slot_set *set, size_t slot_count, struct slots *out) {
    uint64_t *words = set->words.data;
    uint64_t *summary = set->summary.data;
    out->buffer.size = 0;
    for (size_t group = 0; group < words_for(words_for(slot_count)); group++) {
        if (summary[group] == 0) {
            continue;
        }
        size_t most = min_size(slot_count, (size_t)64 * 64);
        TRY(buffer_reserve(&out->buffer, out->buffer.size + most * sizeof(uint32_t)));
        uint32_t *end = buffer_end(&out->buffer);
        for (uint64_t used = summary[group]; used != 0; used &= used - 1) {
            size_t at = group * 64 + (size_t)__builtin_ctzll(used);
            end = bits_list(end, words[at], at * 64);
            words[at] = 0;
        }
        summary[group] = 0;
        slots_end(out, end);
    }
    return LOGCTL_OK;
}

/* Zeroes the values that a clear left behind in cells that were not written again. */
static void zero_absent(struct column_draft *draft, size_t width) {
    const uint64_t *present = draft->present.data;
    for (size_t base = 0; width > 0 && base < draft->slot_count; base += 64) {
        uint64_t absent = bits_clear_in(present, base, draft->slot_count);
        for (; absent != 0; absent &= absent - 1) {
            value_store(draft->values.data, width, base + (size_t)__builtin_ctzll(absent), 0);
        }
    }
}

/* These two put a column's toggles in encoder->toggled, and choose its update. A cell that toggles
 * does not count as changed: it leaves as zero or arrives with its value. */
static logctl_status compare_all(struct encoder *encoder, struct column *column,
                                 const struct column_draft *draft) {
    const uint64_t *was = column->present.data;
    const uint64_t *is = draft->present.data;
    size_t words = words_for(column->slot_count);
    for (size_t at = 0; at < words; at++) {
        if (was[at] != is[at]) {
            set_add_word(&encoder->toggled, at, was[at] ^ is[at]);
        }
    }
    TRY(buffer_reserve(&encoder->scratch, words * 8));
    uint64_t *changed = encoder->scratch.data;
    size_t count = 0;
    /* In blocks, to stop as soon as the column is known to be busy. */
    for (size_t base = 0; column->width > 0 && base < column->slot_count; base += CHUNK) {
        size_t size = min_size(column->slot_count - base, CHUNK);
        size_t offset = base * column->width;
        kernels_for(column->width)
            ->differ(changed + base / 64, (const char *)column->levels[0].data + offset,
                     (const char *)draft->values.data + offset, size);
        for (size_t at = base / 64; at < words_for(base + size); at++) {
            changed[at] &= was[at] & is[at];
        }
        count += lc_kernel_set()->count_bits(changed + base / 64, words_for(size));
        if (count * SPARSE_BELOW >= column->slot_count) {
            column->update = UPDATE_ALL;
            return LOGCTL_OK;
        }
    }
    for (size_t at = 0; count > 0 && at < words; at++) {
        set_add_word(&encoder->selected, at, changed[at]);
    }
    column->update = count > 0 ? UPDATE_SELECTED : UPDATE_NONE;
    return LOGCTL_OK;
}

static void compare_written(struct encoder *encoder, struct column *column,
                            const struct column_draft *draft) {
    const uint64_t *was = column->present.data;
    const uint64_t *is = draft->present.data;
    const struct slots written = {draft->written};
    const uint32_t *slots = slots_data(&written);
    for (size_t i = 0; draft->may_toggle && i < slots_count(&written); i++) {
        size_t at = slots[i] / 64;
        if (was[at] != is[at]) {
            set_add_word(&encoder->toggled, at, was[at] ^ is[at]);
        }
    }
    column->update = UPDATE_NONE;
    struct chunk chunk = chunks_of(column, &written);
    while (column->width > 0 && chunk_next(&chunk)) {
        union scratch old;
        union scratch next;
        uint64_t differs[CHUNK / 64];
        uint32_t changed[CHUNK];
        uint32_t *end = changed;
        chunk.kernels->differ(differs, chunk_load(&chunk, &column->levels[0], &old),
                              chunk_load(&chunk, &draft->values, &next), chunk.count);
        for (size_t base = 0; base < chunk.count; base += 64) {
            end = bits_list(end, differs[base / 64], chunk.at + base);
        }
        const uint64_t *selected = encoder->selected.words.data;
        bool may_toggle = draft->may_toggle;
        bool any = false;
        for (const uint32_t *index = changed; index < end; index++) {
            uint32_t slot = slots[*index];
            if (may_toggle && bit_get(was, slot) != bit_get(is, slot)) {
                continue;
            }
            any = true;
            if (!bit_get(selected, slot)) {
                set_add_word(&encoder->selected, slot / 64, (uint64_t)1 << (slot % 64));
            }
        }
        column->update = any ? UPDATE_SELECTED : column->update;
    }
}

static logctl_status compare_column(struct encoder *encoder, logctl_key key, size_t slot_count) {
    struct column *column = world_column(&encoder->world, key);
    struct column_draft *draft = column_draft(encoder, key);
    TRY(lc_draft_fit(encoder, key));
    TRY(lc_column_fit(column, (uint32_t)slot_count));
    if (draft->cleared) {
        zero_absent(draft, column->width);
    }
    if (draft->all) {
        TRY(compare_all(encoder, column, draft));
    } else {
        compare_written(encoder, column, draft);
    }
    TRY(set_drain(&encoder->toggled, slot_count, &column->toggles));
    for (size_t i = 0; i < slots_count(&column->toggles); i++) {
        uint32_t slot = slots_data(&column->toggles)[i];
        set_add_word(&encoder->flipped, slot / 64, (uint64_t)1 << (slot % 64));
    }
    return LOGCTL_OK;
}

/* Of the rows where some cell toggled, keeps those that gained their first or lost their last. */
static logctl_status find_flips(struct encoder *encoder, struct table *table) {
    TRY(set_drain(&encoder->flipped, table->slot_count, &table->flips));
    uint32_t *slots = slots_data(&table->flips);
    size_t kept = 0;
    size_t at = SIZE_MAX;
    uint64_t flipped = 0;
    for (size_t i = 0; i < slots_count(&table->flips); i++) {
        if (slots[i] / 64 != at) {
            at = slots[i] / 64;
            uint64_t live = 0;
            for (size_t k = 0; k < table_key_count(table); k++) {
                const struct buffer *present = &column_draft(encoder, table_key(table, k))->present;
                live |= at < present->size / 8 ? ((const uint64_t *)present->data)[at] : 0;
            }
            flipped = live ^ ((const uint64_t *)table->live.data)[at];
        }
        slots[kept] = slots[i];
        kept += (flipped >> (slots[i] % 64)) & 1;
    }
    table->flips.buffer.size = kept * sizeof(uint32_t);
    return LOGCTL_OK;
}

static logctl_status encode_changes(struct encoder *encoder, logctl_table number,
                                    struct segment *segment) {
    struct table *table = world_table(&encoder->world, number);
    struct table_draft *rows = table_draft(encoder, number);
    TRY(set_fit(&encoder->toggled, table->slot_count));
    TRY(set_fit(&encoder->flipped, table->slot_count));
    TRY(set_fit(&encoder->selected, table->slot_count));
    for (size_t i = 0; i < table_key_count(table); i++) {
        if (column_draft(encoder, table_key(table, i))->touched) {
            TRY(compare_column(encoder, table_key(table, i), table->slot_count));
        }
    }
    TRY(find_flips(encoder, table));
    lc_table_flip(table);
    TRY(set_drain(&encoder->selected, table->slot_count, &table->selected));
    size_t count = slots_count(&table->selected);
    TRY(buffer_reserve(&encoder->selected_hashes, count * sizeof(uint64_t)));
    kernels_for(8)->gather(encoder->selected_hashes.data, table_row_hashes(table),
                           slots_data(&table->selected), count);
    TRY(lc_encode_table(encoder, number, rows->tidied, rows->old_slot_count, segment));
    rows->touched = false;
    for (size_t i = 0; i < table_key_count(table); i++) {
        logctl_key key = table_key(table, i);
        struct column_draft *draft = column_draft(encoder, key);
        if (draft->touched) {
            struct column *column = world_column(&encoder->world, key);
            const struct slots *arrivals;
            TRY(lc_column_toggle(&encoder->world, column, &column->toggles, &encoder->arrivals,
                                 &arrivals));
            TRY(lc_encode_key(encoder, key, draft->swept, draft->old_string_count, arrivals,
                              segment));
            draft->touched = draft->all = draft->cleared = draft->may_toggle = false;
            draft->written.size = 0;
        }
    }
    return LOGCTL_OK;
}

static logctl_status finish_tick(const struct encoder *encoder, uint64_t tick,
                                 struct segment *segment) {
    struct record_header *header = &segment->header;
    struct section *section;
    uint64_t skipped = header->tick_count == 0 ? 0 : tick - header->last_tick - 1;
    uint64_t hash = lc_world_hash(&encoder->world);
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof skipped, &section));
    TRY(buffer_append(&section->lists[LIST_FRESH], &skipped, sizeof skipped));
    TRY(buffer_append(&section->lists[LIST_TEXT], &hash, sizeof hash));
    if (header->tick_count++ == 0) {
        header->first_tick = tick;
    }
    header->last_tick = tick;
    segment->work += TICK_WORK;
    return LOGCTL_OK;
}

logctl_status lc_encode_tick(struct encoder *encoder, const struct op **ops,
                             struct segment *segment) {
    logctl_status status = lc_draft_tick(encoder, ops);
    uint64_t tick = (*ops)->a;
    *ops = op_next(*ops);
    for (logctl_table table = 0; status >= 0 && table < encoder->world.table_count; table++) {
        if (table_draft(encoder, table)->touched) {
            status = encode_changes(encoder, table, segment);
        }
    }
    if (status >= 0) {
        status = finish_tick(encoder, tick, segment);
    }
    return status < 0 ? FAIL_AT(status, "tick %" PRIu64, tick) : status;
}

static logctl_status list_bits(const struct buffer *bits, size_t count, struct slots *out) {
    TRY(buffer_reserve(&out->buffer, count * sizeof(uint32_t)));
    uint32_t *end = slots_data(out);
    for (size_t at = 0; at < bits->size / 8; at++) {
        end = bits_list(end, ((const uint64_t *)bits->data)[at], at * 64);
    }
    slots_end(out, end);
    return LOGCTL_OK;
}

static logctl_status restart(struct encoder *encoder) {
    struct world *world = &encoder->world;
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_column_predict(world_column(world, key), 1, 0));
    }
    for (logctl_table table = 0; table < world->table_count; table++) {
        TRY(lc_draft_tidy(encoder, table));
    }
    TRY(lc_world_restart(world));
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_draft_copy(encoder, key));
    }
    return LOGCTL_OK;
}

/* A keyframe is the tick in which every row is born and every cell arrives. */
logctl_status lc_encode_keyframe(struct encoder *encoder, uint64_t tick, struct segment *segment) {
    struct world *world = &encoder->world;
    segment->header.kind = RECORD_KEYFRAME;
    TRY(restart(encoder));
    for (logctl_table number = 0; number < world->table_count; number++) {
        struct table *table = world_table(world, number);
        table->selected.buffer.size = 0;
        TRY(list_bits(&table->live, table->live_count, &table->flips));
        TRY(lc_encode_table(encoder, number, false, 0, segment));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        column->update = UPDATE_NONE;
        TRY(list_bits(&column->present, column->present_count, &column->toggles));
        TRY(lc_encode_key(encoder, key, false, 0, &column->toggles, segment));
    }
    return finish_tick(encoder, tick, segment);
}

logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook) {
    TRY(buffer_resize(&encoder->table_drafts,
                      logctl_table_count(codebook) * sizeof(struct table_draft)));
    TRY(buffer_resize(&encoder->column_drafts,
                      logctl_key_count(codebook) * sizeof(struct column_draft)));
    return lc_world_declare(&encoder->world, codebook);
}

logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world) {
    lc_encoder_free(encoder);
    encoder->world = *world;
    *world = (struct world){0};
    world = &encoder->world;
    TRY(buffer_resize(&encoder->table_drafts, world->table_count * sizeof(struct table_draft)));
    TRY(buffer_resize(&encoder->column_drafts, world->key_count * sizeof(struct column_draft)));
    if (!world->hashed) {
        TRY(lc_world_start_hashing(world));
    }
    return restart(encoder);
}

uint64_t lc_encoder_weight(const struct encoder *encoder) {
    const struct world *world = &encoder->world;
    uint64_t weight = 0;
    for (logctl_table table = 0; table < world->table_count; table++) {
        weight += world_table(world, table)->names.text.size / 8;
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        weight += world_column(world, key)->present_count;
        weight += world_column(world, key)->strings.text.size / 8;
    }
    return weight;
}

static void set_free(struct slot_set *set) {
    lc_buffer_free(&set->words);
    lc_buffer_free(&set->summary);
}

void lc_encoder_free(struct encoder *encoder) {
    for (size_t i = 0; i < encoder->table_drafts.size / sizeof(struct table_draft); i++) {
        struct table_draft *draft = table_draft(encoder, (logctl_table)i);
        lc_buffer_free(&draft->index);
        lc_buffer_free(&draft->recent_rids);
        lc_buffer_free(&draft->recent_slots);
        lc_buffer_free(&draft->recent_bits);
    }
    for (size_t i = 0; i < encoder->column_drafts.size / sizeof(struct column_draft); i++) {
        struct column_draft *draft = column_draft(encoder, (logctl_key)i);
        lc_buffer_free(&draft->values);
        lc_buffer_free(&draft->present);
        lc_buffer_free(&draft->written);
        lc_buffer_free(&draft->tuner.probes);
    }
    lc_buffer_free(&encoder->table_drafts);
    lc_buffer_free(&encoder->column_drafts);
    lc_buffer_free(&encoder->names);
    lc_buffer_free(&encoder->selected_hashes);
    lc_buffer_free(&encoder->arrivals.buffer);
    lc_buffer_free(&encoder->scratch);
    set_free(&encoder->toggled);
    set_free(&encoder->flipped);
    set_free(&encoder->selected);
    lc_world_free(&encoder->world);
    *encoder = (struct encoder){0};
}
