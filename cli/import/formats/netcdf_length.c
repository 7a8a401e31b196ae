/* In the classic formats, libnetcdf gives zeros for whatever lies past the file's end, and does not
 * say where a variable lies. So the header, which it has already found sound, is walked here. */
#include "netcdf_calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct classic_header {
    FILE *file;
    int width; /* of a count */
};

static uint64_t read_number(const struct classic_header *header, int bytes) {
    uint64_t number = 0;
    for (int byte; bytes-- > 0 && (byte = getc(header->file)) != EOF;) {
        number = number << 8 | (unsigned)byte;
    }
    return number;
}

static uint64_t read_count(const struct classic_header *header) {
    return read_number(header, header->width);
}

/* A list begins with a tag. */
static uint64_t read_list(const struct classic_header *header) {
    read_number(header, 4);
    return read_count(header);
}

static uint64_t read_type_size(const struct classic_header *header) {
    const logctl_type type = netcdf_number_type((nc_type)read_number(header, 4));
    return type ? logctl_type_size(type) : 1;
}

static void skip_array(const struct classic_header *header, uint64_t element_size) {
    fseek(header->file, (long)((read_count(header) * element_size + 3) / 4 * 4), SEEK_CUR);
}

static void skip_attributes(const struct classic_header *header) {
    for (uint64_t count = read_list(header); count > 0 && !feof(header->file); count--) {
        skip_array(header, 1);
        skip_array(header, read_type_size(header));
    }
}

/* Where the last value ends. The record dimension has the size 0. */
static double find_end(const struct classic_header *header, int offset_width) {
    const double records = (double)read_count(header);
    double *sizes = NULL;
    size_t size_count = 0;
    for (uint64_t i = 0, count = read_list(header); i < count && !feof(header->file); i++) {
        skip_array(header, 1);
        RESERVE(sizes, size_count, i + 1);
        sizes[i] = (double)read_count(header);
    }
    skip_attributes(header);
    double ends[2] = {0}; /* of the constants, and of the first record */
    double stride = 0;
    bool is_padded = false; /* as a record is if it has several variables */
    for (uint64_t count = read_list(header); count > 0 && !feof(header->file); count--) {
        skip_array(header, 1);
        double bytes = 1;
        bool is_recorded = false;
        for (uint64_t rank = read_count(header); rank > 0 && !feof(header->file); rank--) {
            const uint64_t id = read_count(header);
            const double size = id < size_count ? sizes[id] : 1;
            is_recorded |= size == 0;
            bytes *= fmax(size, 1);
        }
        skip_attributes(header);
        bytes *= (double)read_type_size(header);
        read_count(header);
        const double end = (double)read_number(header, offset_width) + bytes;
        ends[is_recorded] = fmax(ends[is_recorded], end);
        is_padded |= is_recorded && stride > 0;
        stride = is_recorded ? 4 * ceil(stride / 4) + bytes : stride;
    }
    free(sizes);
    stride = is_padded ? 4 * ceil(stride / 4) : stride;
    return feof(header->file) ? INFINITY
                              : fmax(ends[0], records > 0 ? ends[1] + (records - 1) * stride : 0);
}

bool netcdf_check_length(const char *path) {
    struct classic_header header = {.file = fopen(path, "rb")};
    struct system_file about;
    double end = 0;
    if (header.file != NULL) {
        const uint64_t magic = read_number(&header, 4);
        const uint64_t version = magic & 0xff;
        header.width = version == 5 ? 8 : 4;
        end = magic >> 24 == 'C' ? find_end(&header, version == 1 ? 4 : 8) : 0;
        fclose(header.file);
    }
    return !system_describe_path(path, &about) || (double)about.size >= end ||
           cli_refuse("%s is cut short: its header promises more than its %" PRId64
                      " bytes; copy it again",
                      path, about.size);
}
