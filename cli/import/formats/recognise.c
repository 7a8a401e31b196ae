/* Tells an input's format from its first bytes, and names the formats that append does not read. */
#include "header.h"
#include "import_format.h"
#include "text.h"
#include "words.h"

#include <ctype.h>

enum { MAX_PREAMBLE_LINES = 1000 };

/* The first that recognises an input reads it. CSV has no signature, so it comes last. */
static const struct import_format *const formats[] = {
    &lammps_format, &jsonl_format,      &openfoam_format, &xvg_format,
    &xyz_format,    &lammps_log_format, &csv_format};

static const char xml[] = "this is XML, which append does not read; convert it to CSV (for SUMO's "
                          "output, with its tools/xml/xml2csv.py)";
static const char json_array[] = "this is one JSON array, but append reads JSON Lines, an object a "
                                 "line; pipe in `jq -c '.[]' FILE`";

#define USE_TEXT_DUMP ", which append does not read; write a text dump, with `dump custom`"
#define BINARY_DUMP "this is a binary LAMMPS dump" USE_TEXT_DUMP ", or convert it with binary2txt"
#define USE_PYTHON ", which append does not read; in Python, call "
#define USE_FILE ", which is not read through a pipe or gzip; name the plain file"
#define FROM_ARROW "logctl.from_arrow(LOG, FILE, tick=COLUMN, rid=COLUMN)"
#define FROM_ARRAYS "logctl.from_arrays(LOG, FILE)"

static const struct {
    const char *magic;
    const char *advice;
} signatures[] = {
    {"<?xml", xml},
    {"<!--", xml},
    {"PK\x03\x04", "this is an xlsx workbook or another zip archive, which append does not read; "
                   "save the sheet as CSV, or pipe in `unzip -p FILE NAME.csv`"},
    {"\xd0\xcf\x11\xe0", "this is an xls workbook, which append does not read; save it as CSV"},
    {"PAR1\x15", "this is Parquet" USE_PYTHON FROM_ARROW},
    {"ARROW1", "this is an Arrow file" USE_PYTHON FROM_ARROW},
    {"\xff\xff\xff\xff", "this looks like an Arrow stream" USE_PYTHON FROM_ARROW},
    {"\x89HDF", "this is NetCDF-4 or HDF5" USE_FILE "; for HDF5, in Python, call " FROM_ARRAYS},
    {"CDF\x01", "this is NetCDF" USE_FILE},
    {"CDF\x02", "this is NetCDF" USE_FILE},
    {"CDF\x05", "this is NetCDF" USE_FILE},
    {"\x93NUMPY", "this is a NumPy array" USE_PYTHON FROM_ARRAYS},
    /* Such a dump opens with minus the length of DUMPATOM or DUMPCUSTOM. */
    {"\xf8\xff\xff\xff\xff\xff\xff\xff", BINARY_DUMP},
    {"\xf6\xff\xff\xff\xff\xff\xff\xff", BINARY_DUMP},
    {"---\ncreator: LAMMPS", "this is a LAMMPS dump in YAML" USE_TEXT_DUMP},
    {"---\r\ncreator: LAMMPS", "this is a LAMMPS dump in YAML" USE_TEXT_DUMP},
    {"LammpS R", "this is a LAMMPS restart file" USE_TEXT_DUMP},
    {"SQLite f", "this is an SQLite database; pipe in `sqlite3 -csv -header FILE 'SELECT ...'`"},
    {"\xfd\x37zXZ", "this is compressed with xz; pipe in `xz -dc FILE`"},
    {"BZh91AY", "this is compressed with bzip2; pipe in `bzip2 -dc FILE`"},
};

/* Whether this is a zip archive whose first member is a NumPy array. */
static bool is_npz(struct field start) {
    enum { NAME_SIZE_AT = 26, NAME_AT = 30 };
    if (start.size < NAME_AT || !field_starts_with(start, "PK\x03\x04")) {
        return false;
    }
    const unsigned char *size = (const unsigned char *)start.data + NAME_SIZE_AT;
    const size_t end = NAME_AT + size[0] + ((size_t)size[1] << 8);
    return end <= start.size && memcmp(start.data + end - 4, ".npy", 4) == 0;
}

/* What the input is and how to convert it; NULL if it may be text that append reads. */
static const char *foreign_advice(struct field start) {
    const char *data = start.data;
    const size_t size = start.size;
    if (is_npz(start)) {
        return "this is an npz archive" USE_PYTHON FROM_ARRAYS;
    }
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        if (field_starts_with(start, signatures[i].magic)) {
            return signatures[i].advice;
        }
    }
    if (size > 0 && (data[0] == '[' || data[0] == '<')) {
        /* A title or a column's name may start likewise, so what follows the bracket decides. */
        bool array = data[0] == '[';
        const char *close = array ? data : memchr(data, '>', size);
        size_t next = close ? (size_t)(close - data) + 1 : size;
        while (next < size && isspace((unsigned char)data[next])) {
            next++;
        }
        if (next < size && data[next] == (array ? '{' : '<')) {
            return array ? json_array : xml;
        }
    }
    if (memchr(data, '\0', size < 16 ? size : 16)) {
        return "this is neither UTF-8 text nor a logctl stream; to append a log, pipe in "
               "`logctl dump`";
    }
    return NULL;
}

/* Whether more lines must come to show the format, as after the count that opens an XYZ file. */
static bool needs_more_lines(struct field start) {
    if (start.data[strspn(start.data, "0123456789- \t\r")] != '\n') {
        return false;
    }
    size_t lines = 0;
    for (size_t i = 0; i < start.size && lines < 3; i++) {
        lines += start.data[i] == '\n';
    }
    return lines < 3;
}

/* Finds the text that a format's `recognise` is given. */
static bool find_start(struct line_reader *lines, bool named, struct field *start) {
    const struct source *source = &lines->source;
    do {
        const char *p = source->data + source->start;
        const char *end = source->data + source->end;
        for (bool comment = false;
             p < end && (comment || opens_comment(p) || isspace((unsigned char)*p)); p++) {
            comment = opens_comment(p) || (comment && *p != '\n');
        }
        *start = (struct field){p, (uint32_t)(end - p), false};
        /* A row of numbers shows its brackets only further on. */
        const bool has_first =
            memchr(p, '\n', start->size) ||
            (start->size >= SIGNATURE_BYTES && (!is_digit(*p) || memchr(p, '\r', start->size)));
        if ((has_first && (named || !needs_more_lines(*start))) || source->ended ||
            source->end > MAX_PREAMBLE_BYTES) {
            return true;
        }
    } while (lines_fill(lines));
    return false;
}

/* Whether a table has surely begun: the line is a row of numbers, or a header that names a tick and
 * is not a command of a LAMMPS script. */
static bool is_in_table(const struct import_options *options, struct field line) {
    static const char *const commands[] = {"_style ", " equal ", "print "};
    struct field_list words = {0};
    words_split(&words, line, " \t\r,;|\"#");
    size_t numbers = 0;
    for (size_t i = 0; i < words.count; i++) {
        numbers += words_is_number(words.at[i]);
    }
    bool header = numbers == 0 && header_find_tick(options, &words) != NO_FIELD;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        header &= !field_contains(line, commands[i]);
    }
    free(words.at);
    return header ||
           (numbers > 0 && (numbers == words.count || !memchr(line.data, ' ', line.size)));
}

/* A LAMMPS log without its banner shows itself only just above its first table. So text that opens
 * with words is judged by all the lines above a table, however many more have arrived. */
static bool widen_start(struct feed *feed, struct field *start) {
    struct line_reader *lines = &feed->lines;
    const struct field unread = source_unread(&lines->source);
    if (!isalpha((unsigned char)*start->data) || lammps_format.recognise(*start) ||
        field_starts_with(*start, "LAMMPS (")) {
        return true;
    }
    const size_t first = (size_t)(start->data - unread.data);
    /* The header may be the comment above. */
    const char *above = first > 1 ? find_last(unread.data, '\n', first - 1) : NULL;
    size_t end = above ? (size_t)(above + 1 - unread.data) : 0;
    enum read_result result =
        lines_detect_returns(lines, MAX_PREAMBLE_BYTES) ? READ_OK : READ_FAILED;
    struct field line;
    for (size_t count = 0; result == READ_OK && count < MAX_PREAMBLE_LINES; count++) {
        result = lines_peek(lines, end, MAX_PREAMBLE_BYTES, &line);
        if (result != READ_OK || is_in_table(feed->options, line)) {
            break;
        }
        end += line.size + 1;
    }
    const struct field text = source_unread(&lines->source);
    end = end < first ? first : end < text.size ? end : text.size;
    *start = (struct field){text.data + first, (uint32_t)(end - first), false};
    return result != READ_FAILED;
}

const struct import_format *format_recognise(struct feed *feed) {
    struct field start;
    const bool named = feed->options->columns.count > 0;
    if (!find_start(&feed->lines, named, &start)) {
        return NULL;
    }
    const char *advice = foreign_advice(start);
    if (advice) {
        lines_fail(&feed->lines, "%s", advice);
        return NULL;
    }
    /* Only text may have its line ends changed. */
    if (!lines_detect_returns(&feed->lines, MAX_PREAMBLE_BYTES) ||
        !find_start(&feed->lines, named, &start)) {
        return NULL;
    }
    const char *name = feed->options->format;
    const bool unnamed = !name && !named && !feed->options->tick_by_line;
    if (unnamed && !widen_start(feed, &start)) {
        return NULL;
    }
    const char *first = source_unread(&feed->lines.source).data;
    if (!name &&
        openfoam_heads_probes((struct field){first, (uint32_t)(start.data - first), false})) {
        return &openfoam_format;
    }
    const bool names_shape = option_is(name, "wide") || option_is(name, "triples");
    for (size_t i = 0; i < sizeof formats / sizeof(const struct import_format *); i++) {
        const bool open_choice = name ? names_shape && formats[i]->has_triples
                                      : !(named && formats[i]->yields_to_columns);
        if (open_choice ? formats[i]->recognise(start) : option_is(name, formats[i]->name)) {
            return formats[i];
        }
    }
    cli_note("--format takes wide, triples, jsonl, lammps, lammps-log, xyz, xvg, openfoam or "
             "stream, not \"%s\"",
             name);
    return NULL;
}
