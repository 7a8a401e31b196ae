/* Names and strings from a log, written into SVG or HTML so that they stay text. */
#ifndef CLI_PLOT_MARKUP_H
#define CLI_PLOT_MARKUP_H

#include "output.h"

/* As plain_string writes it, with markup characters as entities. */
void markup_string(struct output *output, logctl_str text);

#endif
