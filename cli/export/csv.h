/* One CSV field, after its comma. `spreadsheet` guards text that would be run as a formula. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include "output.h"

void csv_string(struct output *output, logctl_str text, bool spreadsheet);
void csv_value(struct output *output, logctl_value value, bool spreadsheet);

#endif
