/* The last pass over a step: a table's entry, and the control numbers and slots of its keys'
 * entries, which can refer to the table's. decode_table.c and decode_key.c read them. */
#ifndef CODEC_TABLE_ENTRY_H
#define CODEC_TABLE_ENTRY_H

#include "key_entry.h"

struct table_scratch {
    struct slot_set set;
    struct slots flips, selected, merged;
};

struct table_writer {
    struct staging *staging;
    struct key_coder *coders; /* by key */
    struct table_scratch *scratch;
    struct packer *packer;
    struct segment *segment;
    logctl_table number;
};

logctl_status lc_encode_table(const struct table_writer *writer);

/* The same for a keyframe. */
logctl_status lc_encode_whole_table(const struct table_writer *writer);

#endif
