#include "netcdf_calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

logctl_type netcdf_number_type(nc_type type) {
    static const logctl_type types[NC_STRING] = {
        [NC_BYTE] = LOGCTL_I8,   [NC_SHORT] = LOGCTL_I16,  [NC_INT] = LOGCTL_I32,
        [NC_INT64] = LOGCTL_I64, [NC_UBYTE] = LOGCTL_U8,   [NC_USHORT] = LOGCTL_U16,
        [NC_UINT] = LOGCTL_U32,  [NC_UINT64] = LOGCTL_U64, [NC_FLOAT] = LOGCTL_F32,
        [NC_DOUBLE] = LOGCTL_F64};
    return type >= 0 && type < NC_STRING ? types[type] : 0;
}

static void add_text(struct bytes *text, const char *item) {
    bytes_append(text, ", ", text->size > 0 ? 2 : 0);
    bytes_append(text, item, strlen(item));
}

/* `bits` are the number's own, if it has 64. */
static void add_number(struct bytes *text, nc_type type, double value, uint64_t bits) {
    char digits[40];
    if (type == NC_INT64 || type == NC_UINT64) {
        snprintf(digits, sizeof digits, type == NC_INT64 ? "%" PRId64 : "%" PRIu64, bits);
    } else {
        int precision = type == NC_FLOAT ? 6 : 15;
        do {
            snprintf(digits, sizeof digits, "%.*g", precision++, value);
        } while (precision <= 17 &&
                 (type == NC_FLOAT ? strtof(digits, NULL) : strtod(digits, NULL)) != value);
    }
    add_text(text, digits);
}

char *netcdf_attribute(int group, int variable, const char *name) {
    nc_type type = NC_NAT;
    size_t count = 0;
    if (netcdf.nc_inq_att(group, variable, name, &type, &count) != NC_NOERR) {
        return NULL;
    }
    struct bytes text = {0};
    void *raw = allocate(count + 1, sizeof(uint64_t));
    double *numbers = allocate(count, sizeof *numbers);
    if (type > NC_STRING || netcdf.nc_get_att(group, variable, name, raw) != NC_NOERR) {
        add_text(&text, "(of a type that the file defines)");
    } else if (type == NC_CHAR) {
        add_text(&text, raw);
    } else if (type == NC_STRING) {
        for (char **item = (char **)raw; item < (char **)raw + count; item++) {
            add_text(&text, *item ? *item : "");
        }
        netcdf.nc_free_string(count, (char **)raw);
    } else if (netcdf.nc_get_att_double(group, variable, name, numbers) == NC_NOERR) {
        for (size_t i = 0; i < count; i++) {
            add_number(&text, type, numbers[i], ((uint64_t *)raw)[i]);
        }
    }
    bytes_append(&text, "", 1);
    free(numbers);
    free(raw);
    return text.data;
}

void netcdf_note(struct netcdf_file *file, char *name, char *value) {
    if (value != NULL) {
        bytes_append(&file->metadata, name, strlen(name) + 1);
        bytes_append(&file->metadata, value, strlen(value) + 1);
    }
    free(name);
    free(value);
}

void netcdf_note_attributes(struct netcdf_file *file, int group, int variable, const char *owner) {
    int count = 0;
    char name[NC_MAX_NAME + 1];
    netcdf.nc_inq_varnatts(group, variable, &count);
    for (int i = 0; i < count && netcdf.nc_inq_attname(group, variable, i, name) == NC_NOERR; i++) {
        netcdf_note(file, allocate_text("%s:%s", owner, name),
                    netcdf_attribute(group, variable, name));
    }
}

/* ---- Packing and gaps ----------------------------------------------------------------------- */

struct numbers {
    logctl_type type;
    size_t count;
    double values[NETCDF_MOST_GAPS / 2];
    uint64_t raw[NETCDF_MOST_GAPS / 2];
};

/* An attribute that is not there has no numbers. */
static bool read_numbers(const struct netcdf_file *file, const struct netcdf_variable *variable,
                         const char *name, size_t most, struct numbers *numbers) {
    nc_type type = NC_NAT;
    *numbers = (struct numbers){0};
    if (netcdf.nc_inq_att(variable->group, variable->id, name, &type, &numbers->count) != 0) {
        return true;
    }
    numbers->type = netcdf_number_type(type);
    return (numbers->type != 0 && numbers->count <= most &&
            netcdf.nc_get_att(variable->group, variable->id, name, numbers->raw) == 0 &&
            netcdf.nc_get_att_double(variable->group, variable->id, name, numbers->values) == 0) ||
           (numbers->count = 0, most > 1) ||
           cli_refuse("%s: the %s of %s is not one number; mend it, or choose other variables with "
                      "--columns",
                      file->path, name, variable->key);
}

/* A fill value of NaN marks no gap, since a run that has gone wrong is NaN too. */
static void add_gaps(struct netcdf_form *form, const struct numbers *gaps) {
    const size_t size = form->cell_bytes;
    for (size_t i = 0; i < gaps->count; i++) {
        const double value = gaps->values[i];
        uint64_t bits = 0;
        if (isnan(value)) {
            continue;
        }
        if (gaps->type == form->stored) {
            memcpy(&bits, (const char *)gaps->raw + i * size, size);
        } else if (form->stored == LOGCTL_F32) {
            memcpy(&bits, &(float){(float)value}, size);
        } else if (form->stored == LOGCTL_F64) {
            memcpy(&bits, &value, size);
        } else if (value == floor(value) && value < ldexp(1, size < 8 ? (int)size * 8 : 63) &&
                   value >= (form->stored <= LOGCTL_I64 ? -ldexp(1, (int)size * 8 - 1) : 0)) {
            memcpy(&bits, &(int64_t){(int64_t)value}, size);
        } else {
            continue;
        }
        if (form->gap_count == 0 || form->gaps[0] != bits) {
            form->gaps[form->gap_count++] = bits;
        }
    }
}

static bool fits_f32(logctl_type type) {
    return type == 0 || type == LOGCTL_F32 || logctl_type_size(type) <= 2;
}

bool netcdf_read_packing(const struct netcdf_file *file, struct netcdf_variable *variable) {
    struct netcdf_form *form = &variable->form;
    struct numbers fill;
    struct numbers missing;
    struct numbers scale;
    struct numbers offset;
    if (!read_numbers(file, variable, "_FillValue", NETCDF_MOST_GAPS / 2, &fill) ||
        !read_numbers(file, variable, "missing_value", NETCDF_MOST_GAPS / 2, &missing) ||
        !read_numbers(file, variable, "scale_factor", 1, &scale) ||
        !read_numbers(file, variable, "add_offset", 1, &offset)) {
        return false;
    }
    add_gaps(form, &fill);
    add_gaps(form, &missing);
    char *is_unsigned = netcdf_attribute(variable->group, variable->id, "_Unsigned");
    if ((option_is(is_unsigned, "true") || option_is(is_unsigned, "True")) &&
        form->stored <= LOGCTL_I64) {
        form->stored += LOGCTL_U8 - LOGCTL_I8;
    }
    free(is_unsigned);
    form->has_scale = scale.count > 0;
    form->has_offset = offset.count > 0;
    form->scale = scale.values[0];
    form->offset = offset.values[0];
    const bool is_narrow = fits_f32(form->stored) && fits_f32(scale.type) && fits_f32(offset.type);
    form->type = !form->has_scale && !form->has_offset ? form->stored
                 : is_narrow                           ? LOGCTL_F32
                                                       : LOGCTL_F64;
    return true;
}
