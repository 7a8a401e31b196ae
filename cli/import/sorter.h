/* Puts the rows of an input in tick order, keeping their order within each tick. */
#ifndef CLI_IN_SORTER_H
#define CLI_IN_SORTER_H

#include "input.h"

/* Reads all the rows into input->sorter. */
bool sorter_load(struct input *input);

/* Fills input->row. */
enum read_result sorter_next(struct input *input);

void sorter_free(struct sorter *sorter);

#endif
