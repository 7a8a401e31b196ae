#include "foreign.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char xml[] = "this is XML, which append does not read; convert it to CSV (for SUMO's "
                          "output, with its tools/xml/xml2csv.py)";
static const char json_array[] = "this is one JSON array, but append reads JSON Lines, an object a "
                                 "line; pipe in `jq -c '.[]' FILE`";

static const struct {
    const char *magic;
    const char *advice;
} signatures[] = {
    {"<?xml", xml},
    {"<!--", xml},
    {"PK\x03\x04", "this is an xlsx workbook or another zip archive, which append does not read; "
                   "save the sheet as CSV, or pipe in `unzip -p FILE NAME.csv`"},
    {"\xd0\xcf\x11\xe0", "this is an xls workbook, which append does not read; save it as CSV"},
    {"PAR1\x15", "this is Parquet, which append does not read; pipe in "
                 "`duckdb -csv -c \"FROM 'FILE'\"`"},
    {"\x89HDF", "this is HDF5, which append does not read; write its table out as CSV"},
    {"\x93NUMPY", "this is a NumPy array, which append does not read; use numpy.savetxt"},
    {"SQLite f", "this is an SQLite database; pipe in `sqlite3 -csv -header FILE 'SELECT ...'`"},
    {"\xfd\x37zXZ", "this is compressed with xz; pipe in `xz -dc FILE`"},
    {"BZh91AY", "this is compressed with bzip2; pipe in `bzip2 -dc FILE`"},
};

const char *foreign_advice(const char *data, size_t size) {
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        size_t length = strlen(signatures[i].magic);
        if (size >= length && memcmp(data, signatures[i].magic, length) == 0) {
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
