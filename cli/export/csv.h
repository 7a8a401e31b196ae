/* One CSV field, after its comma. Unless the request is raw, text that a spreadsheet would run as a
 * formula gets a ' before it, and the first such text a note. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include "export.h"

void csv_string(const struct export_request *request, logctl_str text);
void csv_value(const struct export_request *request, logctl_value value);
void csv_cell(const struct export_request *request, const logctl_column *column, size_t row);

/* Whether csv_string would write the text as it is. */
bool csv_is_plain(const struct export_request *request, logctl_str text);

#endif
