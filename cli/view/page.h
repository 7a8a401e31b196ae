/* The viewer as one HTML document, made of the files in page/, which loads nothing else. */
#ifndef CLI_VIEW_PAGE_H
#define CLI_VIEW_PAGE_H

#include "output.h"

struct page_file {
    const char *name;
    const char *text;
};

/* Written by embed.sh. The last has no name. */
extern const struct page_file page_files[];

/* `recorded` is the JSON of a page that has no server, or else NULL. */
void page_write(struct output *output, const logctl_str *recorded);

void base64_write(struct output *output, logctl_str bytes);

#endif
