#include "skim.h"

#include "source.h"

enum { BLOCK_BYTES = 256 << 10, STRING_BYTES = 64, PAST_CELLS = 1 << 19, PAST_TICKS = 256 };

struct skimming {
    struct netcdf_run *runs;
    const logctl_compare_options *options;
    struct netcdf_cells cells[2];
    const struct netcdf_variable **twins; /* B's, for each of A's variables that is chosen */
    size_t capacity;
    bool differs;
    bool in_numbers;
};

static bool matches(const struct netcdf_variable *variable, const char *const *globs,
                    size_t count) {
    const logctl_key_info key = {variable->key, .column = strchr(variable->key, '.') + 1};
    for (size_t i = 0; i < count; i++) {
        if (logctl_key_matches(&key, globs[i])) {
            return true;
        }
    }
    return false;
}

static bool is_chosen(const logctl_compare_options *options,
                      const struct netcdf_variable *variable) {
    return (options->key_count == 0 || matches(variable, options->keys, options->key_count)) &&
           !matches(variable, options->ignore, options->ignore_count);
}

static bool are_alike(const struct netcdf_form *a, const struct netcdf_form *b) {
    return a->type == b->type && a->rank == b->rank && a->is_recorded == b->is_recorded &&
           memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           (a->type != LOGCTL_STR ||
            (a->cell_bytes == b->cell_bytes && a->is_binary == b->is_binary));
}

/* Other bytes may be the same numbers, and the same bytes others if they are packed otherwise. */
static bool are_equal(const struct netcdf_variable *const pair[2], struct netcdf_cells cells[2],
                      size_t count) {
    const bool is_same = cells[0].raw.size == cells[1].raw.size &&
                         memcmp(cells[0].raw.data, cells[1].raw.data, cells[0].raw.size) == 0;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): other bits only cost time */
    if (memcmp(&pair[0]->form, &pair[1]->form, sizeof pair[0]->form) == 0 && is_same) {
        return true;
    }
    if (pair[0]->form.type == LOGCTL_STR) {
        return false;
    }
    netcdf_unpack(&pair[0]->form, count, &cells[0]);
    netcdf_unpack(&pair[1]->form, count, &cells[1]);
    const size_t size = logctl_type_size(pair[0]->form.type);
    const char *a = cells[0].values;
    const char *b = cells[1].values;
    if (cells[0].mask == NULL || cells[1].mask == NULL) {
        return cells[0].mask == cells[1].mask && memcmp(a, b, count * size) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_present = logctl_mask_get(cells[0].mask, i);
        if (is_present != logctl_mask_get(cells[1].mask, i) ||
            (is_present && memcmp(a + i * size, b + i * size, size) != 0)) {
            return false;
        }
    }
    return true;
}

/* A verdict shows such a variable as two keys, each absent from one run. */
static void note_other_dimensions(const struct netcdf_variable *own, const struct netcdf_file *b) {
    const char *name = strchr(own->key, '.');
    for (size_t i = 0; i < b->count; i++) {
        if (strcmp(name, strchr(b->variables[i].key, '.')) == 0) {
            cli_note("%s has the dimensions %s in A but %s in B, so its values are not compared; "
                     "give them the same order and names, as xarray's transpose and rename do",
                     name + 1, own->table, b->variables[i].table);
        }
    }
}

/* Whether the files have the same chosen keys. */
static bool pair_variables(struct skimming *skimming) {
    const struct netcdf_file *a = &skimming->runs[0].file;
    const struct netcdf_file *b = &skimming->runs[1].file;
    RESERVE(skimming->twins, skimming->capacity, a->count);
    size_t unpaired = 0;
    for (size_t i = 0; i < b->count; i++) {
        unpaired += is_chosen(skimming->options, &b->variables[i]);
    }
    for (size_t i = 0; i < a->count; i++) {
        const struct netcdf_variable *own = &a->variables[i];
        skimming->twins[i] = NULL;
        if (!is_chosen(skimming->options, own)) {
            continue;
        }
        for (size_t k = 0; k < b->count && skimming->twins[i] == NULL; k++) {
            const struct netcdf_variable *other = &b->variables[(i + k) % b->count];
            skimming->twins[i] = strcmp(own->key, other->key) == 0 ? other : NULL;
        }
        if (skimming->twins[i] == NULL) {
            note_other_dimensions(own, b);
        }
        if (skimming->twins[i] == NULL || !are_alike(&own->form, &skimming->twins[i]->form)) {
            return false;
        }
        unpaired--;
    }
    return unpaired == 0;
}

static bool skim_variable(struct skimming *skimming, size_t index, uint64_t record) {
    const struct netcdf_variable *pair[] = {&skimming->runs[0].file.variables[index],
                                            skimming->twins[index]};
    const struct netcdf_form *form = &pair[0]->form;
    const size_t most = 1 + BLOCK_BYTES / (form->cell_bytes ? form->cell_bytes : STRING_BYTES);
    for (size_t first = 0, count = 0; first < form->cells && !skimming->differs; first += count) {
        for (size_t side = 0; side < 2; side++) {
            const struct netcdf_run *run = &skimming->runs[side];
            count = netcdf_read(&run->file, pair[side], record - run->current->first, first, most,
                                &skimming->cells[side].raw);
            if (count == 0) {
                return false;
            }
        }
        skimming->differs = !are_equal(pair, skimming->cells, count);
        skimming->in_numbers = skimming->differs && form->type != LOGCTL_STR;
    }
    return true;
}

static bool skim_record(struct skimming *skimming, uint64_t record, bool is_first) {
    struct netcdf_run *runs = skimming->runs;
    bool ok = netcdf_run_seek(&runs[0], record) && netcdf_run_seek(&runs[1], record);
    const bool is_new =
        is_first || runs[0].current->first == record || runs[1].current->first == record;
    skimming->differs = ok && is_new && !pair_variables(skimming);
    for (size_t i = 0; ok && !skimming->differs && i < runs[0].file.count; i++) {
        if (skimming->twins[i] != NULL && (is_new || skimming->twins[i]->form.is_recorded)) {
            ok = skim_variable(skimming, i, record);
        }
    }
    return ok && cli_progress("comparing", record) &&
           (!source_is_stopped() || cli_refuse("interrupted"));
}

bool skim_netcdf(struct netcdf_run runs[2], const logctl_compare_options *options,
                 struct skim *skim) {
    struct skimming skimming = {runs, .options = options};
    uint64_t end = runs[0].records < runs[1].records ? runs[0].records : runs[1].records;
    end = options->has_to && options->to < end ? options->to + 1 : end;
    *skim = (struct skim){.tick = options->from, .first = options->from};
    bool ok = true;
    for (uint64_t record = options->from; ok && record < end && !skim->differs; record++) {
        ok = skim_record(&skimming, record, record == options->from);
        if (skimming.differs) {
            uint64_t cells = PAST_CELLS / PAST_TICKS;
            for (size_t i = 0; i < runs->file.count; i++) {
                const struct netcdf_form *form = &runs->file.variables[i].form;
                cells += form->is_recorded ? form->cells : 0;
            }
            const uint64_t past = 1 + PAST_CELLS / cells;
            *skim = (struct skim){true, skimming.in_numbers && options->tolerance_count == 0,
                                  record, record > past ? record - past : 0};
        }
    }
    netcdf_cells_free(&skimming.cells[0]);
    netcdf_cells_free(&skimming.cells[1]);
    free((void *)skimming.twins);
    return ok;
}
