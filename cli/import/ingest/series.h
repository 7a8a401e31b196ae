/* A series is one run's output in several files, such as a dump file for each step. It is read as
 * one input, a file at a time, in the order of the files' first ticks.
 *
 * Dumps, LAMMPS logs and XYZ files that state their steps are joined so. Files that overlap need
 * --rewind, and two that begin at the same step are refused. */
#ifndef CLI_SERIES_H
#define CLI_SERIES_H

#include "input.h"

/* Joins the files that would fill the same tables, in a format that allows it, and closes the gaps
 * in the list. None of the inputs has been opened. */
bool series_join(struct append_input *inputs, size_t *count);

#endif
