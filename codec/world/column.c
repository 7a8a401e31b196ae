#include "column.h"

#include "large_pages.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    LEAST_CAPACITY = 8,
    COMMON = 8, /* a column with a cell in one of this many slots is made flat */
    RARE = 32,  /* and one that outgrows its room with fewer than this is paged again */
};

_Alignas(ALIGNMENT) uint64_t lc_zero_block[CHUNK_WORDS + MAX_ORDER * CHUNK];

static void lines_free(uint64_t *lines) {
    if (lines != NULL && lines != lc_zero_block) {
        lc_lines_free(lines);
    }
}

logctl_status lc_column_own(struct column *column, size_t block) {
    if (column_block(column, block) == lc_zero_block) {
        assert(column->pages.data != NULL);
        uint64_t *made =
            lc_lines_allocate(PRESENCE_BYTES + column->level_count * column_stride(column), true);
        if (made == NULL) {
            return FAIL_MEMORY();
        }
        ((void **)column->pages.data)[block] = made;
    }
    return LOGCTL_OK;
}

static logctl_status add_empty_pages(struct column *column, uint32_t slot_count) {
    while (column->pages.size / sizeof(void *) * CHUNK < slot_count) {
        TRY(buffer_append(&column->pages, &(void *){lc_zero_block}, sizeof(void *)));
    }
    return LOGCTL_OK;
}

/* An odd number of blocks, so that the levels do not compete for cache sets. */
static uint32_t flat_capacity(uint32_t slot_count, bool may_grow) {
    const uint32_t room = slot_count + (may_grow ? slot_count / 4 : 0);
    uint32_t capacity = LEAST_CAPACITY;
    while (capacity < slot_count && capacity < CHUNK) {
        capacity *= 2;
    }
    return capacity >= slot_count ? capacity : ((room / CHUNK + 1) | 1) * CHUNK;
}

static void zero_block_level(struct column *column, size_t block, size_t level) {
    memset(column_values(column, block) + level * column_stride(column), 0,
           min_size(column->capacity, CHUNK) * column->width);
}

/* It leaves the values of unwanted tiles untouched, so that they cost neither time nor memory. */
static logctl_status make_flat(struct column *column) {
    size_t blocks = column_block_count(&(struct column){.slot_count = column->capacity});
    size_t size = blocks * PRESENCE_BYTES + column->level_count * column_stride(column);
    column->flat = lc_lines_allocate(size, column->wanted == NULL);
    if (column->flat == NULL) {
        return FAIL_MEMORY();
    }
    column->levels = (char *)column->flat + blocks * PRESENCE_BYTES;
    if (column->wanted == NULL) {
        memory_will_fill(column->flat, size);
        return LOGCTL_OK;
    }
    memset(column->flat, 0, blocks * PRESENCE_BYTES);
    for (size_t block = 0; block < blocks; block++) {
        for (size_t level = 0; column_wants(column, block) && level < column->level_count;
             level++) {
            zero_block_level(column, block, level);
        }
    }
    return LOGCTL_OK;
}

static logctl_status fill_home(struct column *to, const struct column *from, bool flat) {
    TRY(flat ? make_flat(to) : add_empty_pages(to, to->slot_count));
    for (size_t block = 0; block < column_block_count(from); block++) {
        if (block_is_empty(column_block(from, block))) {
            continue;
        }
        TRY(lc_column_own(to, block));
        memcpy(column_block(to, block), column_block(from, block), PRESENCE_BYTES);
        size_t levels =
            column_wants(from, block) ? min_size(from->predictor.order, from->level_count) : 0;
        for (size_t level = 0; level < levels; level++) {
            memcpy(column_values(to, block) + level * column_stride(to),
                   column_values(from, block) + level * column_stride(from),
                   column_block_slots(from, block) * from->width);
        }
    }
    return LOGCTL_OK;
}

/* Moves the cells to new memory of another shape. */
static logctl_status rehouse(struct column *column, bool flat, uint32_t slot_count,
                             unsigned order) {
    struct column moved = *column;
    moved.flat = NULL;
    moved.pages = (struct buffer){0};
    moved.slot_count = slot_count;
    moved.capacity = flat ? flat_capacity(slot_count, column->has_grown || !column->flat) : CHUNK;
    moved.level_count = order;
    logctl_status status = fill_home(&moved, column, flat);
    lc_column_free_blocks(status < 0 ? &moved : column);
    if (status == LOGCTL_OK) { /* not the whole: a thread that reads ahead looks at the rest */
        column->flat = moved.flat;
        column->levels = moved.levels;
        column->pages = moved.pages;
        column->slot_count = moved.slot_count;
        column->present_count = moved.present_count;
        column->capacity = moved.capacity;
        column->level_count = moved.level_count;
    }
    return status;
}

logctl_status lc_column_copy_values(struct column *to, const struct column *from) {
    bool has_room = to->flat != NULL && from->flat != NULL && from->slot_count <= to->capacity;
    if (!has_room) {
        lc_column_free_blocks(to);
    }
    to->slot_count = from->slot_count;
    to->present_count = from->present_count;
    to->hidden = from->hidden;
    to->ignored = from->ignored;
    to->level_count = 1;
    if (has_room) {
        memcpy(to->flat, from->flat, column_block_count(from) * PRESENCE_BYTES);
        memcpy(to->levels, from->levels, (size_t)from->slot_count * from->width);
        return LOGCTL_OK;
    }
    struct column values = *from;
    values.level_count = 1;
    to->capacity = from->capacity;
    return fill_home(to, &values, from->flat != NULL);
}

logctl_status lc_column_expect(struct column *column, size_t cells) {
    bool is_common = column->slot_count <= CHUNK || cells * COMMON >= column->slot_count;
    return column->flat == NULL && is_common
               ? rehouse(column, true, column->slot_count, column->predictor.order)
               : LOGCTL_OK;
}

logctl_status lc_column_own_slots(struct column *column, const struct slots *slots) {
    for (size_t i = 0; column->flat == NULL && i < slots_count(slots); i++) {
        TRY(lc_column_own(column, slots_data(slots)[i] / CHUNK));
    }
    return LOGCTL_OK;
}

logctl_status lc_column_grow(struct column *column, uint32_t slot_count) {
    column->has_grown |= column->flat != NULL;
    if (column->slot_count == 0 || (column->flat != NULL && slot_count > column->capacity)) {
        bool flat = column->flat != NULL &&
                    (slot_count <= CHUNK || (size_t)column->present_count * RARE >= slot_count);
        return rehouse(column, flat, slot_count, column->predictor.order);
    }
    TRY(column->flat == NULL ? add_empty_pages(column, slot_count) : LOGCTL_OK);
    column->slot_count = slot_count;
    return LOGCTL_OK;
}

logctl_status lc_column_predict(struct column *column, const struct predictor *predictor) {
    const struct predictor *old = &column->predictor;
    unsigned kept =
        predictor->scale == old->scale && predictor->linear == old->linear ? old->order : 1;
    unsigned end = predictor->order;
    if (predictor->order > column->level_count && column->slot_count > 0) {
        end = old->order; /* those above are not moved, and so are zero */
        TRY(rehouse(column, column->flat != NULL, column->slot_count, predictor->order));
    }
    for (size_t level = kept; level < end; level++) {
        for (size_t i = 0; i < column_block_count(column); i++) {
            if (column_block(column, i) != lc_zero_block && column_wants(column, i)) {
                zero_block_level(column, i, level);
            }
        }
    }
    column->predictor = *predictor;
    return LOGCTL_OK;
}

/* Toggles up to CHUNK cells in blocks that exist, and gives the new end of the arrivals. */
static uint32_t *toggle_some(struct column *column, const uint32_t *slots, size_t count,
                             uint32_t *arrivals) {
    uint32_t leaving[CHUNK];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = leaving[left] = *arrivals = slots[i];
        uint64_t *word = column_block(column, slot / CHUNK) + slot % CHUNK / 64;
        if (count - i >= 64 && slots[i + 63] / 64 == slot / 64 && *word == 0) {
            *word = UINT64_MAX; /* as in a keyframe */
            memcpy(arrivals, slots + i, 64 * sizeof *slots);
            arrivals += 64;
            i += 63;
            continue;
        }
        size_t was = *word >> slot % 64 & 1;
        *word ^= (uint64_t)1 << slot % 64;
        left += was;
        arrivals += 1 - was;
    }
    for (unsigned level = 0; column->width > 0 && level < column->predictor.order; level++) {
        column_scatter(column, level, leaving, left, lc_zero_block);
    }
    return arrivals;
}

logctl_status lc_column_toggle(struct column *column, const struct slots *toggles,
                               struct slots *arrivals) {
    size_t count = slots_count(toggles);
    arrivals->buffer.size = 0;
    TRY(slots_reserve(arrivals, count));
    TRY(lc_column_expect(column, column->present_count + count));
    TRY(lc_column_own_slots(column, toggles));
    uint32_t *end = slots_data(arrivals);
    for (size_t at = 0; at < count; at += CHUNK) {
        end = toggle_some(column, slots_data(toggles) + at, min_size(count - at, CHUNK), end);
    }
    slots_end(arrivals, end);
    column->present_count += (uint32_t)(2 * slots_count(arrivals) - count);
    assert(column->present_count <= column->slot_count);
    return LOGCTL_OK;
}

logctl_status lc_column_fill(struct column *column, const uint64_t *marks, size_t count) {
    assert(column->present_count == 0);
    TRY(lc_column_expect(column, count));
    for (size_t block = 0; block < column_block_count(column); block++) {
        uint64_t cells[CHUNK_WORDS] = {0};
        bits_fill(cells, column_block_slots(column, block));
        for (size_t at = 0; marks != NULL && at < words_for(column_block_slots(column, block));
             at++) {
            cells[at] &= marks[block * CHUNK_WORDS + at];
        }
        if (!block_is_empty(cells)) {
            TRY(lc_column_own(column, block));
            memcpy(column_block(column, block), cells, sizeof cells);
        }
    }
    column->present_count = (uint32_t)count;
    return LOGCTL_OK;
}

logctl_status lc_column_list(const struct column *column, struct slots *out) {
    out->buffer.size = 0;
    TRY(slots_reserve(out, column->present_count));
    for (size_t i = 0; slots_count(out) < column->present_count; i++) {
        if (column_block(column, i) != lc_zero_block) {
            TRY(lc_slots_add_marked(out, column_block(column, i), i * CHUNK, CHUNK));
        }
    }
    return LOGCTL_OK;
}

void lc_column_gather_presence(const struct column *column, const uint32_t *slots, size_t count,
                               uint64_t *out) {

    if (column->present_count == column->slot_count) {
        bits_fill(out, count);
        return;
    }
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = 0;
        for (size_t i = min_size(count - base, 64); i-- > 0;) {
            uint32_t slot = slots[base + i];
            word = word << 1 | bit_get(column_block(column, slot / CHUNK), slot % CHUNK);
        }
        out[base / 64] = word;
    }
}

void lc_column_free_blocks(struct column *column) {
    for (size_t i = 0; i < column->pages.size / sizeof(void *); i++) {
        lines_free(((void **)column->pages.data)[i]);
    }
    lines_free(column->flat);
    lc_buffer_free(&column->pages);
    column->flat = NULL;
    column->slot_count = column->present_count = column->capacity = column->level_count = 0;
}
