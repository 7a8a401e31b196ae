/* Finding a tick's net change: which cells toggled, which rows flipped, which values differ. */
#include "encode.h"

#include "hash.h"

#include <inttypes.h>

enum { TICK_WORK = 32 };

static logctl_status list_bits(const uint64_t *words, size_t bits, struct slots *out) {
    size_t count = lc_kernel_set()->count_bits(words, words_for(bits));
    TRY(buffer_reserve(&out->buffer, count * sizeof(uint32_t)));
    uint32_t *end = slots_data(out);
    for (size_t at = 0; count > 0 && at < words_for(bits); at++) {
        end = bits_list(end, words[at], at * 64);
    }
    slots_end(out, end);
    return LOGCTL_OK;
}

/* Adds the slots of one sorted list to another. */
static logctl_status unite(struct slots *into, const struct slots *from, struct buffer *scratch) {
    if (slots_count(from) == 0 || slots_equal(into, from)) {
        return LOGCTL_OK;
    }
    if (slots_count(into) == 0) {
        return slots_copy(into, from);
    }
    TRY(buffer_reserve(scratch, into->buffer.size + from->buffer.size));
    const uint32_t *a = slots_data(into);
    const uint32_t *b = slots_data(from);
    const uint32_t *a_end = a + slots_count(into);
    const uint32_t *b_end = b + slots_count(from);
    uint32_t *out = scratch->data;
    while (a < a_end && b < b_end) {
        uint32_t least = *out++ = *a < *b ? *a : *b;
        a += *a == least;
        b += *b == least;
    }
    out = mempcpy(out, a, (size_t)(a_end - a) * sizeof *a);
    out = mempcpy(out, b, (size_t)(b_end - b) * sizeof *b);
    buffer_swap(&into->buffer, scratch);
    slots_end(into, out);
    return LOGCTL_OK;
}

/* Zeroes the values that a clear left behind in cells that were not written again. */
static void zero_absent(struct column_staging *staging, size_t width) {
    const uint64_t *present = staging->present.data;
    for (size_t base = 0; width > 0 && base < staging->slot_count; base += 64) {
        uint64_t absent = bits_clear_in(present, base, staging->slot_count);
        for (; absent != 0; absent &= absent - 1) {
            value_store(staging->values.data, width, base + (size_t)__builtin_ctzll(absent), 0);
        }
    }
}

/* These two list a column's toggles and, unless they choose to update all, encoder->changed. A cell
 * that toggles does not count as changed: it leaves as zero or arrives with its value. */
static logctl_status compare_all(struct encoder *encoder, struct column *column,
                                 const struct column_staging *staging) {
    const uint64_t *was = column->present.data;
    const uint64_t *is = staging->present.data;
    size_t words = words_for(column->slot_count);
    TRY(buffer_reserve(&encoder->scratch, words * 8));
    uint64_t *changed = encoder->scratch.data;
    for (size_t at = 0; at < words; at++) {
        changed[at] = was[at] ^ is[at];
    }
    TRY(list_bits(changed, column->slot_count, &column->toggles));
    size_t count = 0;
    /* In blocks, to stop as soon as the column is known to be busy. */
    for (size_t base = 0; column->width > 0 && base < column->slot_count; base += CHUNK) {
        size_t size = min_size(column->slot_count - base, CHUNK);
        size_t offset = base * column->width;
        kernels_for(column->width)
            ->differ(changed + base / 64, (const char *)column->levels[0].data + offset,
                     (const char *)staging->values.data + offset, size);
        for (size_t at = base / 64; at < words_for(base + size); at++) {
            changed[at] &= was[at] & is[at];
        }
        count += lc_kernel_set()->count_bits(changed + base / 64, words_for(size));
        if (count * SPARSE_BELOW >= column->slot_count) {
            column->update = UPDATE_ALL;
            return LOGCTL_OK;
        }
    }
    return count > 0 ? list_bits(changed, column->slot_count, &encoder->changed) : LOGCTL_OK;
}

static logctl_status compare_sparse(struct encoder *encoder, struct column *column,
                                    struct column_staging *staging) {
    const uint64_t *was = column->present.data;
    const uint64_t *is = staging->present.data;
    struct sparse_writes *sparse = &staging->sparse;
    TRY(lc_sparse_writes_sort(sparse, column->width, &encoder->sorter));
    TRY(buffer_reserve(&column->toggles.buffer, sparse->slots.buffer.size));
    TRY(buffer_reserve(&encoder->changed.buffer, sparse->slots.buffer.size + SQUEEZE_SLACK));
    uint32_t *toggles = slots_data(&column->toggles);
    uint32_t *changed = slots_data(&encoder->changed);
    struct chunk chunk = chunks_of(column, &sparse->slots);
    while (chunk_next(&chunk)) {
        const uint32_t *slots = chunk.slots + chunk.at;
        uint64_t differs[CHUNK / 64] = {0};
        if (column->width > 0) {
            union scratch old;
            chunk.kernels->differ(differs, chunk_load(&chunk, &column->levels[0], &old),
                                  (const char *)sparse->values.data + chunk.at * chunk.width,
                                  chunk.count);
        }
        for (size_t i = 0; staging->may_toggle && i < chunk.count; i++) {
            if (bit_get(was, slots[i]) != bit_get(is, slots[i])) {
                *toggles++ = slots[i];
                bit_clear(differs, i);
            }
        }
        kernels_for(sizeof *slots)->squeeze(changed, slots, differs, chunk.count);
        changed += lc_kernel_set()->count_bits(differs, words_for(chunk.count));
    }
    slots_end(&column->toggles, toggles);
    slots_end(&encoder->changed, changed);
    return LOGCTL_OK;
}

/* Adds the column's changed cells to table->selected, and its toggles to table->flips. */
static logctl_status compare_column(struct encoder *encoder, logctl_key key, struct table *table) {
    struct column *column = world_column(&encoder->world, key);
    struct column_staging *staging = column_staging(encoder, key);
    TRY(lc_staging_fit(encoder, key));
    TRY(lc_column_fit(column, table->slot_count));
    if (staging->cleared) {
        zero_absent(staging, column->width);
    }
    column->update = UPDATE_NONE;
    encoder->changed.buffer.size = 0;
    TRY(staging->all ? compare_all(encoder, column, staging)
                     : compare_sparse(encoder, column, staging));
    if (slots_count(&encoder->changed) > 0) {
        column->update = UPDATE_SELECTED;
    }
    TRY(unite(&table->selected, &encoder->changed, &encoder->scratch));
    return unite(&table->flips, &column->toggles, &encoder->scratch);
}

/* Of the rows where some cell toggled, keeps those that gained their first or lost their last. */
static void find_flips(const struct encoder *encoder, struct table *table) {
    uint32_t *slots = slots_data(&table->flips);
    size_t kept = 0;
    size_t at = SIZE_MAX;
    uint64_t flipped = 0;
    for (size_t i = 0; i < slots_count(&table->flips); i++) {
        if (slots[i] / 64 != at) {
            at = slots[i] / 64;
            uint64_t live = 0;
            for (size_t k = 0; k < table_key_count(table); k++) {
                const struct buffer *present =
                    &column_staging(encoder, table_key(table, k))->present;
                live |= at < present->size / 8 ? ((const uint64_t *)present->data)[at] : 0;
            }
            flipped = live ^ ((const uint64_t *)table->live.data)[at];
        }
        slots[kept] = slots[i];
        kept += (flipped >> (slots[i] % 64)) & 1;
    }
    table->flips.buffer.size = kept * sizeof(uint32_t);
}

static logctl_status hash_selected_rows(struct encoder *encoder, const struct table *table,
                                        const struct table_staging *rows) {
    const uint32_t *slots = slots_data(&table->selected);
    size_t count = slots_count(&table->selected);
    TRY(buffer_reserve(&encoder->selected_hashes, count * sizeof(uint64_t)));
    uint64_t *hashes = encoder->selected_hashes.data;
    size_t i = 0;
    for (; i < count && slots[i] < rows->direct; i++) { /* cheaper than a cache miss */
        hashes[i] = hash_mix(*(const uint64_t *)table->rids.data + slots[i]);
    }
    if (i < count) {
        kernels_for(8)->gather(hashes + i, table_row_hashes(table), slots + i, count - i);
    }
    return LOGCTL_OK;
}

static logctl_status encode_changes(struct encoder *encoder, logctl_table number,
                                    struct segment *segment) {
    struct table *table = world_table(&encoder->world, number);
    struct table_staging *rows = table_staging(encoder, number);
    table->flips.buffer.size = table->selected.buffer.size = 0;
    for (size_t i = 0; i < table_key_count(table); i++) {
        if (column_staging(encoder, table_key(table, i))->touched) {
            TRY(compare_column(encoder, table_key(table, i), table));
        }
    }
    find_flips(encoder, table);
    lc_table_flip(table);
    TRY(hash_selected_rows(encoder, table, rows));
    TRY(lc_encode_table(encoder, number, rows->compacted, rows->old_slot_count, segment));
    rows->touched = false;
    for (size_t i = 0; i < table_key_count(table); i++) {
        logctl_key key = table_key(table, i);
        struct column_staging *staging = column_staging(encoder, key);
        if (staging->touched) {
            struct column *column = world_column(&encoder->world, key);
            const struct slots *arrivals;
            TRY(lc_column_toggle(&encoder->world, column, &column->toggles, &encoder->arrivals,
                                 &arrivals));
            TRY(lc_encode_key(encoder, key, staging->swept, staging->old_string_count, arrivals,
                              segment));
            staging->touched = staging->all = staging->cleared = staging->may_toggle = false;
            staging->current &= slots_count(&staging->sparse.slots) == 0;
            staging->sparse.slots.buffer.size = staging->sparse.values.size = 0;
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
    logctl_status status = lc_staging_tick(encoder, ops);
    uint64_t tick = (*ops)->a;
    *ops = op_next(*ops);
    for (logctl_table table = 0; status >= 0 && table < encoder->world.table_count; table++) {
        if (table_staging(encoder, table)->touched) {
            status = encode_changes(encoder, table, segment);
        }
    }
    if (status >= 0) {
        status = finish_tick(encoder, tick, segment);
    }
    return status < 0 ? FAIL_AT(status, "tick %" PRIu64, tick) : status;
}

static logctl_status restart(struct encoder *encoder) {
    struct world *world = &encoder->world;
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_column_predict(world_column(world, key), 1, 0));
    }
    for (logctl_table table = 0; table < world->table_count; table++) {
        TRY(lc_staging_compact(encoder, table));
    }
    TRY(lc_world_restart(world));
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_staging_reset(encoder, key));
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
        TRY(list_bits(table->live.data, table->slot_count, &table->flips));
        TRY(lc_encode_table(encoder, number, false, 0, segment));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        column->update = UPDATE_NONE;
        TRY(list_bits(column->present.data, column->slot_count, &column->toggles));
        TRY(lc_encode_key(encoder, key, false, 0, &column->toggles, segment));
    }
    return finish_tick(encoder, tick, segment);
}

logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook) {
    TRY(buffer_resize(&encoder->table_stagings,
                      logctl_table_count(codebook) * sizeof(struct table_staging)));
    TRY(buffer_resize(&encoder->column_stagings,
                      logctl_key_count(codebook) * sizeof(struct column_staging)));
    return lc_world_declare(&encoder->world, codebook);
}

logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world) {
    lc_encoder_free(encoder);
    encoder->world = *world;
    *world = (struct world){0};
    world = &encoder->world;
    TRY(buffer_resize(&encoder->table_stagings, world->table_count * sizeof(struct table_staging)));
    TRY(buffer_resize(&encoder->column_stagings, world->key_count * sizeof(struct column_staging)));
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

void lc_encoder_free(struct encoder *encoder) {
    for (size_t i = 0; i < encoder->table_stagings.size / sizeof(struct table_staging); i++) {
        struct table_staging *staging = table_staging(encoder, (logctl_table)i);
        lc_buffer_free(&staging->index);
        lc_buffer_free(&staging->recent_rids);
        lc_buffer_free(&staging->recent_slots);
        lc_buffer_free(&staging->recent_bits);
        lc_buffer_free(&staging->visits);
    }
    for (size_t i = 0; i < encoder->column_stagings.size / sizeof(struct column_staging); i++) {
        struct column_staging *staging = column_staging(encoder, (logctl_key)i);
        lc_buffer_free(&staging->values);
        lc_buffer_free(&staging->present);
        lc_buffer_free(&staging->sparse.slots.buffer);
        lc_buffer_free(&staging->sparse.values);
        lc_buffer_free(&staging->tuner.probes);
    }
    lc_buffer_free(&encoder->table_stagings);
    lc_buffer_free(&encoder->column_stagings);
    lc_buffer_free(&encoder->names);
    lc_buffer_free(&encoder->selected_hashes);
    lc_buffer_free(&encoder->arrivals.buffer);
    lc_buffer_free(&encoder->scratch);
    lc_buffer_free(&encoder->changed.buffer);
    lc_write_sorter_free(&encoder->sorter);
    lc_world_free(&encoder->world);
    *encoder = (struct encoder){0};
}
