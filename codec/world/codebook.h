/* The codebook: a log's tables, keys, metadata and phases. Entries are only ever added. */
#ifndef CODEC_CODEBOOK_H
#define CODEC_CODEBOOK_H

#include "pool.h"
#include "wire.h"

struct codebook_entry {
    union {
        logctl_table_info table;
        logctl_key_info key;
    } info;
    struct buffer owned;      /* a table's keys, a key's system, or a metadata value */
    struct buffer attributes; /* a name and a value for each, as the record has them */
    struct buffer shape;      /* what the info lends: the sizes, and then a vector's name */
    struct buffer labels;     /* the labels, and then their text */
    struct buffer refers_to;  /* a table's name */
    char name[];
};

/* Entries are allocated one by one, so that the infos lent to callers never move. */
struct entries {
    struct pool names;
    struct buffer pointers;
    uint32_t written; /* the entries before this one are as lc_codebook_mark_written found them */
};

struct logctl_codebook {
    struct entries tables, keys, meta, phases;
    uint64_t revision;       /* counts changes */
    uint32_t cosmetic_count; /* of keys */
};

/* NULL for a number out of range. */
static inline struct codebook_entry *codebook_entry(const struct entries *entries,
                                                    uint32_t number) {
    return number < entries->names.count
               ? ((struct codebook_entry **)entries->pointers.data)[number]
               : NULL;
}

static inline void codebook_note_change(logctl_codebook *codebook, struct entries *entries,
                                        uint32_t number) {
    entries->written = number < entries->written ? number : entries->written;
    codebook->revision++;
}

/* Each adds its entry or finds it again; a failure adds nothing. */
logctl_status lc_codebook_table(logctl_codebook *codebook, const char *name, uint32_t flags,
                                logctl_table *table);
logctl_status lc_codebook_key(logctl_codebook *codebook, const char *name, logctl_type type,
                              logctl_key *key);
logctl_status lc_codebook_system(logctl_codebook *codebook, logctl_key key, const char *system,
                                 uint32_t order);
logctl_status lc_codebook_meta(logctl_codebook *codebook, const char *name, const char *value);
logctl_status lc_codebook_phase(logctl_codebook *codebook, const char *name, uint32_t *phase);

/* NOT_FOUND if there is no such entry, or phase. */
uint32_t lc_codebook_find(const struct entries *entries, const char *name);
uint32_t lc_codebook_find_phase(const logctl_codebook *codebook, const char *name);

/* Room for a name with a component's index. */
enum { NAME_ROOM = LOGCTL_MAX_NAME_BYTES + 16 };

#define ATTRIBUTE_PRECISION "precision"
#define ATTRIBUTE_COSMETIC "cosmetic"
#define ATTRIBUTE_SHAPE "shape"
#define ATTRIBUTE_LABELS "labels"
#define ATTRIBUTE_BINARY "binary"
#define ATTRIBUTE_HALF "half"
#define ATTRIBUTE_REFERENCE "reference"
#define ATTRIBUTE_SCALE "scale"

static inline bool type_is_integer(logctl_type type) {
    return type >= LOGCTL_I8 && type <= LOGCTL_U64;
}

static inline bool type_is_float(logctl_type type) {
    return type == LOGCTL_F32 || type == LOGCTL_F64;
}

/* Refuses a step that is out of range; `name` is for the message. */
logctl_status lc_precision_check(const char *name, double step);

/* A table or a key. */
struct owner {
    bool is_table;
    uint32_t number;
};

/* An attribute is set once. Setting it again is refused unless the value is the same. */
logctl_status lc_codebook_attribute(logctl_codebook *codebook, struct owner owner, const char *name,
                                    logctl_str value);

/* Checks and decodes an attribute that says what values mean; any other is let be. */
logctl_status lc_meaning_take(logctl_codebook *codebook, struct owner owner, const char *name,
                              logctl_str value);

/* Refuses a shape of more than `most` elements, and gives their count. `name` is for messages. */
logctl_status lc_shape_check(const char *name, const uint64_t *shape, size_t rank, uint64_t most,
                             uint64_t *count);
logctl_status lc_labels_check(const char *name, logctl_type type, const logctl_label *labels,
                              size_t count);

/* Steps through an entry's attributes. */
bool lc_attribute_next(struct wire *in, const char **name, logctl_str *value);

/* One of those changes, as data. */
struct declaration {
    enum {
        DECLARE_TABLE,
        DECLARE_KEY,
        DECLARE_SYSTEM,
        DECLARE_ATTRIBUTE,
        DECLARE_META,
        DECLARE_PHASE
    } kind;
    const char *name;
    logctl_str value;
    struct owner owner; /* of a system or an attribute */
    uint32_t setting;   /* flags, a type or an order */
};

/* Gives a table's, key's or phase's number in `number`. */
logctl_status lc_codebook_declare(logctl_codebook *codebook, const struct declaration *declaration,
                                  uint32_t *number);

/* Appends the whole codebook as bytes. */
logctl_status lc_codebook_write(const logctl_codebook *codebook, struct buffer *out);

/* Takes in written bytes, which must describe this codebook or a later state of it. */
logctl_status lc_codebook_read(logctl_codebook *codebook, const void *data, size_t size);

/* The same for an addition: the entries from the first that has changed since the mark on. */
logctl_status lc_codebook_write_addition(const logctl_codebook *codebook, struct buffer *out);
logctl_status lc_codebook_read_addition(logctl_codebook *codebook, const void *data, size_t size);
void lc_codebook_mark_written(logctl_codebook *codebook);

void lc_codebook_free(logctl_codebook *codebook);

/* mark_text.c: marks are facts about ticks, kept as the text of metadata entries that
 * logctl_meta_name passes over. */
enum mark_kind { MARK_CUTS, MARK_UNCONFIRMED, MARK_REFUSAL, MARK_LOSSES, MARK_BUILDS, MARK_KINDS };
extern const char *const lc_mark_entries[MARK_KINDS];

/* How MARK_REFUSAL's message begins if a folder's run leaves out what only some parts have. */
#define UNEVEN_PARTS "its parts "

/* Empty if there is no such mark. */
const char *lc_mark_text(const logctl_codebook *codebook, enum mark_kind kind);

/* Reads a mark of MARK_CUTS' text, and moves past it. False after the last. */
bool lc_cuts_next(const char **text, logctl_cut *cut);

/* The same for MARK_LOSSES, whose marks are in no order. */
bool lc_losses_next(const char **text, logctl_loss *loss);

/* The same for MARK_BUILDS, whose marks have no `last`. */
bool lc_builds_next(const char **text, logctl_build *build);

/* Fills in the other marks, as far as they concern the ticks from `first` to `last`. */
void lc_marks_read(const logctl_codebook *codebook, uint64_t first, uint64_t last,
                   logctl_log_info *info);

/* The text of MARK_UNCONFIRMED, which is empty if `first` is after `last`. */
enum { UNCONFIRMED_BYTES = 48 };
void lc_unconfirmed_text(uint64_t first, uint64_t last, char text[UNCONFIRMED_BYTES]);

#endif
