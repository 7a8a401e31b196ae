/* A list's numbers, through a record and back, in whichever form each part takes. */
#include "hash.h"
#include "pack.h"
#include "unpack.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MOST = 3 * PART_NUMBERS };

static uint64_t seed;
static uint64_t numbers[MOST], found[MOST];
static struct segment segment;
static struct packer packers[MAX_WORKERS];
static struct buffer record;
static struct section_reader reader;
static ZSTD_DCtx *zstd;

static void free_all(void) {
    lc_segment_free(&segment);
    lc_packer_free(packers);
    lc_buffer_free(&record);
    lc_section_reader_free(&reader);
    ZSTD_freeDCtx(zstd);
}

TestSuite(lists, .fini = free_all);

static uint64_t draw(void) {
    return hash_mix(++seed);
}

/* Noise of each length from `shortest` to `longest` bits. */
static void fill(size_t width, size_t count, size_t shortest, size_t longest) {
    for (size_t i = 0; i < count; i++) {
        size_t length = shortest + draw() % (longest - shortest + 1);
        uint64_t mask = bits_below(length);
        value_store(numbers, width, i, (draw() & mask) | (mask ^ mask >> 1));
    }
}

/* Gives the bytes of the key's section, which is the record's last. */
static logctl_str pack(size_t width, size_t count) {
    struct section *section;
    cr_assert_eq(lc_segment_end_tick(&segment, 0, 0), LOGCTL_OK);
    cr_assert_eq(lc_segment_section(&segment, key_section(0), width, &section), LOGCTL_OK);
    cr_assert_eq(list_append(section, LIST_RESIDUALS, numbers, count, packers), LOGCTL_OK);
    cr_assert_eq(lc_segment_pack(&segment, NULL, 0, packers, &record), LOGCTL_OK);
    size_t size = record_entries(record.data)[1].size;
    return (logctl_str){(const char *)buffer_end(&record) - size, size};
}

/* From a copy of the exact size, so that a sanitizer sees a read beyond it. */
static logctl_status unpack(logctl_str packed, size_t width, size_t count) {
    char *copy = memcpy(malloc(packed.size), packed.data, packed.size);
    logctl_status status =
        lc_section_open(&reader, FORMAT_VERSION, width, (logctl_str){copy, packed.size});
    status = status < 0 ? status : lc_section_decompress(&reader, 1 << LIST_RESIDUALS, &zstd);
    status = status < 0 ? status : lc_list_take(&reader.lists[LIST_RESIDUALS], count, found);
    free(copy);
    return status;
}

static bool last_part_is_graded(void) {
    return ((const struct list_part *)buffer_end(&reader.parts))[-1].plane_count == PART_IS_GRADED;
}

Test(lists, of_any_lengths_come_back_under_every_set_of_kernels) {
    const struct kernel_set *sets[] = {lc_choose_kernels(), &lc_kernels_portable};
    size_t graded = 0;
    for (size_t round = 0; round < 400; round++) {
        size_t width = round % 2 ? 4 : 8;
        size_t count = 1 + draw() % (round % 50 < 2 ? MOST : 3000);
        size_t longest = round % 8 < 2 ? 8 * width : draw() % (8 * width + 1);
        fill(width, count, draw() % (longest + 1), longest);
        lc_segment_free(&segment);
        lc_chosen_kernels = sets[draw() % 2];
        logctl_str packed = pack(width, count);
        for (size_t set = 0; set < 2; set++) {
            lc_chosen_kernels = sets[set];
            memset(found, 0x55, count * width);
            cr_assert_eq(unpack(packed, width, count), LOGCTL_OK, "%s", logctl_error());
            cr_assert_arr_eq(found, numbers, count * width, "round %zu", round);
        }
        graded += last_part_is_graded();
    }
    cr_assert(graded > 150 && graded < 400, "%zu", graded);
}

Test(lists, go_back_to_planes_when_their_numbers_begin_to_repeat) {
    enum { COUNT = 8000, PERIOD = 100 };
    fill(4, COUNT, 5, 20);
    cr_assert_eq(unpack(pack(4, COUNT), 4, COUNT), LOGCTL_OK);
    cr_assert(last_part_is_graded());
    for (size_t i = PERIOD; i < COUNT; i++) {
        value_store(numbers, 4, i, value_load(numbers, 4, i - PERIOD));
    }
    size_t records = 1;
    while (records < 100 && pack(4, COUNT).size > COUNT / 4) {
        records++;
    }
    cr_assert_leq(records, 25);
}

Test(lists, that_are_graded_and_damaged_are_refused_or_read_within_bounds) {
    for (size_t width = 4; width <= 8; width += 4) {
        enum { COUNT = 700 };
        fill(width, COUNT, 0, 8 * width);
        logctl_str packed = pack(width, COUNT);
        cr_assert_eq(unpack(packed, width, COUNT), LOGCTL_OK);
        cr_assert(last_part_is_graded());
        size_t refused = 0;
        for (size_t at = 0; at < 4000; at++) {
            char *byte = (char *)packed.data + at % 400;
            char kept = *byte;
            *byte = (char)draw();
            lc_chosen_kernels = at % 3 ? lc_choose_kernels() : &lc_kernels_portable;
            refused += unpack(packed, width, COUNT) == LOGCTL_E_DAMAGED;
            *byte = kept;
        }
        cr_assert_gt(refused, 1000);
        lc_segment_free(&segment);
    }
}
