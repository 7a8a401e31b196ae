/* The formats of materialize. To add one, write its file here and list it in export_formats.c.
 *
 * On their way to a pipe, npz and sqlite pass through a file in $TMPDIR. A table whose rows
 * --rids, --with or --without cannot select is left out, and with --where there is one table in
 * any format. */
#ifndef CLI_EXPORT_FORMATS_H
#define CLI_EXPORT_FORMATS_H

#include "export.h"

#define EXPORT_FORMAT_NAMES "csv, npz, sqlite, jsonl, triples or table"

/* Writes to `path`, or stdout if that is NULL, in the format that is named or that the path's
 * extension shows. Returns an exit code. */
int export_write(struct export_request request, const char *format_name, const char *path);

/* Each returns false after reporting a failure of its own. The caller looks at each table's
 * `failed` and closes its window. The first three get one table, which is open. */
bool export_aligned(struct export_table *table);
bool export_csv(struct export_table *table);
bool export_jsonl(struct export_table *table);

/* These get a list of unopened tables, which ends with one whose `info` is NULL. */
bool export_npz(struct export_table *tables);
bool export_sqlite(struct export_table *tables);
bool export_triples(struct export_table *tables);

#endif
