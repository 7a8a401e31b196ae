#include "netcdf_file.h"

#include "number_at.h"

#include <stdio.h>

bool netcdf_recognise(const char *path) {
    struct system_file about;
    FILE *file = path && system_describe_path(path, &about) && about.kind == FILE_REGULAR
                     ? fopen(path, "rb")
                     : NULL;
    char start[4] = "";
    if (file != NULL) {
        start[0] = fread(start, 1, sizeof start, file) == sizeof start ? start[0] : '\0';
        fclose(file);
    }
    return memcmp(start, "\x89HDF", 4) == 0 ||
           (memcmp(start, "CDF", 3) == 0 && (start[3] == 1 || start[3] == 2 || start[3] == 5));
}

/* ---- Cells ---------------------------------------------------------------------------------- */

static void *make_room(struct bytes *bytes, size_t size) {
    RESERVE(bytes->data, bytes->capacity, size);
    return bytes->data;
}

/* Characters are padded with NULs. */
static void unpack_strings(const struct netcdf_form *form, size_t count,
                           struct netcdf_cells *cells) {
    logctl_str *strings = make_room(&cells->unpacked, count * sizeof *strings);
    const char *next = cells->raw.data;
    for (size_t i = 0; i < count; i++) {
        logctl_str text = {next, form->cell_bytes ? form->cell_bytes : strlen(next) + 1};
        next += text.size;
        while (!form->is_binary && text.size > 0 && text.data[text.size - 1] == '\0') {
            text.size--;
        }
        strings[i] = text;
    }
    cells->values = strings;
}

/* The product and the sum are each rounded to the cells' type, as NumPy rounds them. */
static void unpack_numbers(const struct netcdf_form *form, size_t count,
                           struct netcdf_cells *cells) {
    void *values = make_room(&cells->unpacked, count * logctl_type_size(form->type));
    for (size_t i = 0; i < count; i++) {
        double value = number_at(form->stored, cells->raw.data, i);
        value = form->has_scale ? value * form->scale : value;
        if (form->type == LOGCTL_F32) {
            ((float *)values)[i] =
                form->has_offset ? (float)value + (float)form->offset : (float)value;
        } else {
            ((double *)values)[i] = form->has_offset ? value + form->offset : value;
        }
    }
    cells->values = values;
}

/* It is inlined for each width. */
__attribute__((always_inline)) static inline size_t
mark_gaps(const char *raw, size_t width, size_t count, uint64_t gap, uint8_t *mask) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (memcmp(raw + i * width, &gap, width) == 0) {
            found += logctl_mask_get(mask, i);
            mask[i / 8] &= (uint8_t) ~(1U << i % 8);
        }
    }
    return found;
}

static void find_gaps(const struct netcdf_form *form, size_t count, struct netcdf_cells *cells) {
    uint8_t *mask = memset(make_room(&cells->bits, count / 8 + 8), 0xff, count / 8 + 8);
    const char *raw = cells->raw.data;
    const uint64_t width = form->cell_bytes;
    for (const uint64_t *gap = form->gaps; gap < form->gaps + form->gap_count; gap++) {
        cells->present -= width == 8   ? mark_gaps(raw, 8, count, *gap, mask)
                          : width == 4 ? mark_gaps(raw, 4, count, *gap, mask)
                          : width == 2 ? mark_gaps(raw, 2, count, *gap, mask)
                                       : mark_gaps(raw, 1, count, *gap, mask);
    }
    cells->mask = cells->present < count ? mask : NULL;
}

void netcdf_unpack(const struct netcdf_form *form, size_t count, struct netcdf_cells *cells) {
    cells->values = cells->raw.data;
    cells->mask = NULL;
    cells->present = count;
    if (form->type == LOGCTL_STR) {
        unpack_strings(form, count, cells);
    } else if (form->has_scale || form->has_offset) {
        unpack_numbers(form, count, cells);
    }
    if (form->gap_count > 0) {
        find_gaps(form, count, cells);
    }
}

void netcdf_cells_free(struct netcdf_cells *cells) {
    free(cells->raw.data);
    free(cells->unpacked.data);
    free(cells->bits.data);
}

/* ---- History files -------------------------------------------------------------------------- */

static bool read_time(const struct netcdf_file *file, uint64_t record, double *time) {
    struct netcdf_cells cells = {0};
    const bool ok = netcdf_read(file, file->time, record, 0, 1, &cells.raw) > 0;
    if (ok) {
        netcdf_unpack(&file->time->form, 1, &cells);
        *time = number_at(file->time->form.type, cells.values, 0);
    }
    netcdf_cells_free(&cells);
    return ok;
}

static int by_time(const void *left, const void *right) {
    const struct netcdf_member *a = left;
    const struct netcdf_member *b = right;
    return a->begins != b->begins ? (a->begins < b->begins ? -1 : 1) : strcmp(a->path, b->path);
}

static bool sort_by_time(struct netcdf_run *run) {
    qsort(run->members, run->count, sizeof *run->members, by_time);
    for (const struct netcdf_member *next = run->members + 1; next < run->members + run->count;
         next++) {
        if (next->begins <= next[-1].ends) {
            return cli_refuse(
                "%s goes on to time %.15g, and %s begins at %.15g, so they are not "
                "one run's history; leave one out, or join them with cdo: merge for other "
                "variables, or mergetime after a restart",
                next[-1].path, next[-1].ends, next->path, next->begins);
        }
    }
    return true;
}

bool netcdf_run_open(struct netcdf_run *run, char *const *paths, size_t count,
                     const struct import_options *options) {
    *run = (struct netcdf_run){options, allocate(count, sizeof *run->members), .count = count};
    const struct netcdf_file *file = &run->file;
    char *units = NULL;
    bool has_clock = count > 1; /* all the files have times, in the same units */
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct netcdf_member *member = &run->members[i];
        netcdf_close(&run->file);
        ok = netcdf_open(&run->file, paths[i], options);
        *member = (struct netcdf_member){paths[i], .count = file->records ? file->records : 1};
        const char *own = file->time_units ? file->time_units : "";
        units = units ? units : allocate_text("%s", own);
        has_clock &= file->time && file->time->form.type != LOGCTL_STR && strcmp(own, units) == 0;
        ok = ok && (!has_clock || (read_time(file, 0, &member->begins) &&
                                   read_time(file, member->count - 1, &member->ends)));
    }
    free(units);
    ok = ok && (!has_clock || sort_by_time(run));
    for (size_t i = 0; i < count; i++) {
        run->members[i].first = run->records;
        run->records += run->members[i].count;
        run->current = run->members[i].path == file->path ? &run->members[i] : run->current;
    }
    return ok;
}

bool netcdf_run_seek(struct netcdf_run *run, uint64_t record) {
    if (record - run->current->first < run->current->count) {
        return true;
    }
    run->current = run->members;
    while (record - run->current->first >= run->current->count) {
        run->current++;
    }
    netcdf_close(&run->file);
    return netcdf_open(&run->file, run->current->path, run->options);
}

void netcdf_run_close(struct netcdf_run *run) {
    netcdf_close(&run->file);
    free(run->members);
}
