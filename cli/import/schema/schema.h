/* The tables and columns that the inputs name, and their types. A type comes from --type, else from
 * the name (x:f32), else from the log, else from the values. Nothing is declared in the log until
 * it is written, so input that is refused early leaves no keys behind. */
#ifndef CLI_SCHEMA_H
#define CLI_SCHEMA_H

#include "import_options.h"
#include "lines.h"
#include "name_index.h"

/* The type of a column, or of a table's rids, before anything has shown it. */
#define TYPE_UNKNOWN ((logctl_type)0)

struct import_column {
    const char *name; /* first, because the table's index compares by it */
    char *key_name;   /* "table.column", of which `name` is the end */
    struct import_column *next;
    size_t place; /* among its table's columns, from 0 */
    logctl_type type;
    bool type_given; /* by the user, who thereby allows 007 and rounding */
    bool rounding_noted;
    unsigned evidence;   /* what the survey saw; see value.h */
    uint64_t cause_line; /* of the value that made it str, or of a gap that may prove text; or 0 */
    const char *cause_file;
    char cause[64];   /* that value */
    bool provisional; /* its type is from a pipe's sample, and a value that fits may refute it */
    uint64_t header;  /* the number of the latest header that named it */
    bool declared;    /* in the log, as `key` */
    bool is_old;      /* it was before this append */
    logctl_key key;
    struct import_vector *vector; /* of which it is a component, or NULL */
};

struct import_vector {
    char *key_name; /* "table.pos" */
    struct import_vector *next;
    struct import_column **components;
    size_t count, capacity;
    uint64_t shape[LOGCTL_MAX_RANK];
    uint32_t rank;
};

struct import_table {
    char *name; /* first, because the schema's index compares by it */
    struct import_table *next;
    size_t place; /* among the schema's tables, from 0 */
    struct import_schema *schema;
    const struct line_reader *lines; /* of the one input that fills it */
    struct import_column *columns;   /* a list, in order of appearance */
    struct import_column *last_column;
    struct name_index index;       /* of the columns */
    struct import_vector *vectors; /* a list */
    uint64_t header_count;
    enum mode mode;
    bool of_elements;     /* its rows are a JSON array's, and have rids of their own */
    bool by_triple;       /* its input is triples, even if the mode is MODE_EVENT */
    logctl_type rid_type; /* u64 or str */
    unsigned rid_evidence;
    bool declared; /* in the log, as `number` */
    bool is_old;   /* it was before this append */
    logctl_table number;
};

struct type_option {
    const char *name; /* "x" or "table.x" */
    logctl_type type;
    bool used;
};

/* An item of --fixed or, with no scale, of --reference. */
struct meaning_option {
    const char *glob;
    const char *table; /* or NULL */
    uint64_t scale;
};

struct import_schema {
    logctl_writer *writer;
    struct cli_list cosmetic;  /* globs */
    struct type_option *types; /* borrowed */
    size_t type_count;
    struct meaning_option *meanings; /* borrowed */
    size_t meaning_count;
    struct import_table *tables; /* a list, in order of appearance */
    struct import_table *last_table;
    struct name_index index; /* of the tables */
};

/* The column of an input that holds the rids. */
struct rid_column {
    char *name; /* NULL if there is none */
    logctl_type type;
};

/* Takes ":f32" off the end of a name and returns that type, if there is one. */
logctl_type schema_split_type(struct field *name);

/* These find or add. On failure they report it at the input's current line, and return NULL. */
struct import_table *schema_table(struct import_schema *schema, const struct line_reader *lines,
                                  const struct rid_column *rid, struct field name, enum mode mode);
struct import_column *schema_column(struct import_table *table, struct field name,
                                    logctl_type type);

/* The type that --type gives to this name in the table, if any. */
logctl_type schema_given_type(struct import_table *table, const char *name);

/* Says that the columns NAME[0], NAME[1] and so on are a vector, whose shape has no size of 0. It
 * may be said again with a larger first size, which counts until the vector is in the log. */
bool schema_vector(struct import_table *table, struct import_column *const *components,
                   const uint64_t *shape, uint32_t rank);

/* Gives a component in which the survey saw no value the type of the others. `whole` says that it
 * saw all the input. */
void schema_share_types(struct import_table *table, bool whole);

/* For schema_declare_column. Does nothing if the components cannot be a vector in the log. */
bool schema_declare_vector(struct import_table *table, const struct import_vector *vector);

/* As much of a column's key as a glob needs. */
static inline logctl_key_info column_as_key(const struct import_column *column) {
    return (logctl_key_info){column->key_name, column->name, .type = column->type,
                             .vector = column->vector ? column->vector->key_name : NULL};
}

/* Whether the option's glob matches a key whose type may have that meaning. */
bool meaning_applies(const struct meaning_option *option, const logctl_key_info *key);

/* The type that this evidence gives a column. If --reference or --fixed names it, integers stay
 * integers. */
logctl_type schema_infer(const struct import_schema *schema, const struct import_column *column,
                         unsigned evidence);

/* Declares what --cosmetic, --reference and --fixed say of the key. */
bool schema_mark_key(const struct import_schema *schema, logctl_key key);

/* These declare in the log, unless that has been done. The types must be known. */
bool schema_declare_table(struct import_table *table);
bool schema_declare_column(struct import_table *table, struct import_column *column);

void schema_free(struct import_schema *schema);

#endif
