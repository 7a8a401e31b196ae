/* The ITEM: blocks of a dump that LAMMPS itself does not write. Each becomes one cell. */
#ifndef CLI_LAMMPS_EXTRAS_H
#define CLI_LAMMPS_EXTRAS_H

#include "header.h"

enum { MOST_EXTRAS = 32 };

struct lammps_extras {
    struct lammps_extra {
        struct bytes name, text;
    } blocks[MOST_EXTRAS];
    size_t count;
    size_t current;
    bool noted;
};

/* These report a failure. `words` are those of the ITEM: line, and then of each line below it. */
bool extras_begin(struct lammps_extras *extras, struct feed *feed, const struct field_list *words);
bool extras_add_line(struct lammps_extras *extras, struct feed *feed,
                     const struct field_list *words);

/* Lends the blocks since the last call, until the next begins. */
void extras_take(struct lammps_extras *extras, const char **names, struct field *fields);

/* Keeps the blocks that no frame follows as metadata. */
bool extras_end(struct lammps_extras *extras, struct feed *feed);
void extras_free(struct lammps_extras *extras);

#endif
