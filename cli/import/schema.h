/* The tables and columns that the inputs name, and their types. A type comes from --type, else from
 * the name (x:f32), else from the log, else from the values. Nothing is declared in the log until
 * it is written, so input that is refused early leaves no keys behind. */
#ifndef CLI_IN_SCHEMA_H
#define CLI_IN_SCHEMA_H

#include "logctl.h"
#include "tokenizer.h"

struct input;

/* The type of a column, or of a table's rids, before anything has shown it. */
#define TYPE_UNKNOWN ((logctl_type)0)

enum mode { MODE_FRAME, MODE_DELTA, MODE_EVENT, MODE_TRIPLES };

struct column {
    char *key_name; /* "table.column"; first, because the schema's index compares by it */
    const char *name;
    struct table *table;
    struct column *next;
    logctl_type type;
    bool type_given; /* by the user, who thereby allows 007 and rounding */
    bool rounding_noted;
    unsigned evidence;
    bool in_header;
    bool declared;
    logctl_key key;
    struct cells *cells; /* this tick's; see batch.h */
};

struct table {
    char *name;
    struct table *next;
    struct column *columns;
    struct column **columns_end;
    const struct input *input;
    enum mode mode;
    logctl_type rid_type; /* u64 or str */
    unsigned rid_evidence;
    bool declared;
    logctl_table number;
    struct batch *batch;
    bool by_triple; /* written cell by cell, even in event mode */
    struct {
        uint64_t tick, count, first;
    } events; /* those that triples have emitted; see triple.h */
};

struct type_option {
    const char *name; /* "x" or "table.x" */
    logctl_type type;
    bool used;
};

struct schema {
    logctl_writer *writer;
    struct type_option *types;
    size_t type_count;
    struct table *tables;
    void *index; /* of columns, for tsearch */
};

/* Takes ":f32" off the end of a name and returns that type, if there is one. */
logctl_type schema_split_type(struct field *name);

/* These find or add. On failure they report it at the input's current line, and return NULL. */
struct table *schema_table(struct input *input, struct field name, enum mode mode);
struct column *schema_column(struct input *input, struct table *table, struct field name,
                             logctl_type type);

/* Declare in the log, once. The types must be known. */
bool schema_declare_table(struct schema *schema, struct table *table);
bool schema_declare_column(struct schema *schema, struct column *column);

void schema_free(struct schema *schema);

#endif
