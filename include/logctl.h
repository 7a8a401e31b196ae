/* logctl: record every tick of a simulation, and replay any of them.
 *
 * A simulator declares keys ("table.column"), writes (rid, key, val) triples, and ends each tick.
 * A background thread stores each tick's net change. A cursor rebuilds the world at any tick as
 * typed columns with presence masks, and comparison finds where two runs first differ.
 *
 * Terms.     A rid identifies a row of a table, and a cell is one key of one row. The world is all
 *            the cells that are present at one tick. A log's span runs from its first recorded tick
 *            to its last. A segment stores the changes of some consecutive ticks, and a keyframe
 *            stores a whole world, from which a replay can start.
 *
 * Errors.    A negative logctl_status is a failure, and logctl_error() then describes it. The
 *            library never prints, exits or installs a signal handler.
 * Threads.   A writer belongs to one thread at a time, and so does each of its lanes. A log and all
 *            that was opened from it belong to one thread at a time; logctl_duplicate makes a
 *            log for another thread. No handle may be used in a forked child.
 * Arguments. Whatever a call is given is copied before it returns.
 * Options.   An options struct begins with its own size, so that it can grow; zero in any other
 *            field, or NULL for the whole struct, means the default:
 *                logctl_writer_options options = {.size = sizeof options, .flush_ms = 100};
 * Results.   To lend a result is to return a pointer to memory that the library keeps, for as long
 *            as the call states. A struct that is lent may gain fields at its end.
 */
#ifndef LOGCTL_H
#define LOGCTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define LOGCTL_API __attribute__((visibility("default")))
#else
#define LOGCTL_API
#endif

/* ---- Status and limits ---------------------------------------------------------------------- */

typedef enum logctl_status {
    LOGCTL_OK = 0,
    LOGCTL_END = 1,        /* there is nothing further */
    LOGCTL_DISCARDED = 2,  /* closed, and the writes of an unfinished tick were dropped */
    LOGCTL_AGAIN = 3,      /* there is nothing further until a live writer stores more */
    LOGCTL_SKIPPED = 4,    /* the log has this tick already */
    LOGCTL_E_INVALID = -1, /* the call breaks a rule stated here */
    LOGCTL_E_IO = -2,
    LOGCTL_E_MEMORY = -3,
    LOGCTL_E_BUSY = -4,    /* the log already has a writer */
    LOGCTL_E_MISSING = -5, /* no such file, table or key */
    LOGCTL_E_FORMAT = -6,  /* the input is not a log or stream */
    LOGCTL_E_VERSION = -7, /* it was written in a newer format */
    LOGCTL_E_DAMAGED = -8,
    LOGCTL_E_CHANGED = -9, /* the history was truncated or pruned, or is another run's */
    LOGCTL_E_RANGE = -10,  /* the tick is outside the recorded span */
    LOGCTL_E_LIMIT = -11,  /* a limit below was passed */
    LOGCTL_E_STOPPED = -12 /* a progress callback asked to stop */
} logctl_status;

#define LOGCTL_MAX_KEYS 65536             /* also of tables, metadata entries, phases and labels */
#define LOGCTL_MAX_NAME_BYTES 1024        /* the name of a key, system or metadata entry */
#define LOGCTL_MAX_STRING_BYTES (1 << 24) /* one string value, string rid or metadata value */
#define LOGCTL_MAX_ROWS (1 << 28)         /* rows of one table at one tick */
#define LOGCTL_MAX_RANK 8                 /* dimensions of a vector or grid */
#define LOGCTL_MAX_LANES 1024
#define LOGCTL_MAX_ROLLBACK_TICKS 65536
#define LOGCTL_RECENT_HASHES 1024 /* confirmed ticks that logctl_writer_hash remembers */
#define LOGCTL_MAX_RUNS 1024      /* given to logctl_group_runs */

/* The calling thread's latest failure: where, why and what to do. Valid until its next call. */
LOGCTL_API const char *logctl_error(void);

/* The library's version, "major.minor.patch". Static. */
LOGCTL_API const char *logctl_version(void);

/* Called now and then during long work with the tick reached. Return false to stop. */
typedef bool (*logctl_progress)(void *context, uint64_t tick);

/* Supplies up to `size` bytes and returns how many; 0 at the end; -1 with errno set on failure. */
typedef ptrdiff_t (*logctl_read)(void *source, void *buffer, size_t size);

/* Takes all `size` bytes; false with errno set on failure. */
typedef bool (*logctl_write)(void *sink, const void *data, size_t size);

/* ---- Types and values ----------------------------------------------------------------------- */

/* In arrays and behind value pointers, a number has its C type (int16_t, float), a bool is one
 * byte, a str is a logctl_str, and a tag has no value at all. */
typedef enum logctl_type {
    LOGCTL_BOOL = 1,
    LOGCTL_I8 = 2,
    LOGCTL_I16 = 3,
    LOGCTL_I32 = 4,
    LOGCTL_I64 = 5,
    LOGCTL_U8 = 6,
    LOGCTL_U16 = 7,
    LOGCTL_U32 = 8,
    LOGCTL_U64 = 9,
    LOGCTL_F32 = 10,
    LOGCTL_F64 = 11,
    LOGCTL_STR = 12,
    LOGCTL_TAG = 13
} logctl_type;

/* Any bytes; not NUL-terminated. */
typedef struct logctl_str {
    const char *data;
    size_t size;
} logctl_str;

/* One cell. This struct never grows. */
typedef struct logctl_value {
    logctl_type type;
    bool present;
    union {
        uint64_t bits; /* the value's own bits, zero-extended: an i8 of -1 is 0xff */
        logctl_str str;
    } as;
} logctl_value;

/* "f32" for LOGCTL_F32; NULL if `type` is none. Static. */
LOGCTL_API const char *logctl_type_name(logctl_type type);
LOGCTL_API logctl_status logctl_type_parse(const char *name, logctl_type *type);
/* Bytes per array element: sizeof(logctl_str) for a str, 0 for a tag. */
LOGCTL_API size_t logctl_type_size(logctl_type type);

/* Masks are in Arrow's order: element i is bit i % 8 of byte i / 8, and 1 means present. */
static inline bool logctl_mask_get(const uint8_t *mask, size_t i) {
    return ((mask[i / 8] >> (i % 8)) & 1) != 0;
}

/* ---- The codebook: tables, keys and metadata ------------------------------------------------ */

typedef struct logctl_codebook logctl_codebook;

/* Tables and keys are numbered from 0 in the order of their declaration, per log. */
typedef uint32_t logctl_table;
typedef uint32_t logctl_key;

enum logctl_table_flags {
    LOGCTL_STRING_RIDS = 1, /* rows are named by strings: see logctl_string_rid */
    LOGCTL_EVENTS = 2       /* rows last for one tick: see logctl_emit */
};

typedef struct logctl_table_info {
    const char *name;
    uint32_t flags;
    uint32_t key_count;
    const logctl_key *keys; /* in declaration order; moves when the table gains a key */
    uint32_t rank;          /* a grid's number of dimensions; 0 for any other table */
    const uint64_t *shape;  /* their sizes */
} logctl_table_info;

/* The name of one value of an enum. This struct never grows. */
typedef struct logctl_label {
    int64_t value; /* a u64 above INT64_MAX is cast */
    const char *name;
} logctl_label;

typedef struct logctl_key_info {
    const char *name;   /* "table.column" */
    const char *column; /* the part after the first dot */
    logctl_table table;
    logctl_type type;
    const char *system;    /* the system that writes it, or NULL */
    uint32_t system_order; /* that system's place in the tick */
    double precision;      /* its values were rounded to multiples of this; 0 if they are exact */
    bool is_cosmetic;      /* it is outside the world hash: see logctl_declare_cosmetic */
    const char *vector;    /* "body.pos" for "body.pos[1]" if that is a vector's; otherwise NULL */
    uint32_t component;    /* its row-major index: the vector's first key is this many before it */
    uint32_t rank;         /* the vector's number of dimensions, or 0 */
    const uint64_t *shape; /* their sizes */
    size_t label_count;    /* 0 unless it is an enum */
    const logctl_label *labels; /* as declared; of two with one value, the first counts */
    bool is_binary;             /* a str that holds bytes and not text */
    bool is_half;               /* an f32 that holds 16-bit floats */
    uint64_t scale;             /* it is fixed-point, and this integer means 1; otherwise 0 */
    bool is_reference;          /* its values are rids, */
    const char *refers_to;      /* of the table of this name; NULL if none was named */
} logctl_key_info;

/* A glob is the name or the column of a key or of its vector, or a pattern for one. A pattern has
 * *, ?, [sets] and \ as in a shell, and means the same on every system and in every locale. */
LOGCTL_API bool logctl_key_matches(const logctl_key_info *key, const char *glob);

/* Infos and their names live as long as the codebook's owner. NULL for a number out of range. */
LOGCTL_API uint32_t logctl_table_count(const logctl_codebook *codebook);
LOGCTL_API uint32_t logctl_key_count(const logctl_codebook *codebook);
LOGCTL_API const logctl_table_info *logctl_table_at(const logctl_codebook *codebook,
                                                    logctl_table table);
LOGCTL_API const logctl_key_info *logctl_key_at(const logctl_codebook *codebook, logctl_key key);
LOGCTL_API logctl_status logctl_find_table(const logctl_codebook *codebook, const char *name,
                                           logctl_table *table);
LOGCTL_API logctl_status logctl_find_key(const logctl_codebook *codebook, const char *name,
                                         logctl_key *key);

/* Metadata, in the order first set. NULL if there is no such entry. A value, like a key's system,
 * is valid until it is set again or the log is refreshed. */
LOGCTL_API const char *logctl_meta_name(const logctl_codebook *codebook, uint32_t index);
LOGCTL_API const char *logctl_meta(const logctl_codebook *codebook, const char *name);

/* A mark on a tick that may be cut short: the input that it was read from ended there, so rows or
 * digits may be missing. This struct never grows. */
typedef struct logctl_cut {
    uint64_t tick;
    uint64_t rows;    /* how many rows of the input it was read from */
    bool inside_line; /* the input ended inside a line; otherwise only whole rows may be missing */
} logctl_cut;

/* Gives the first mark at or after `from`, which may be outside the log's ticks. False if none. */
LOGCTL_API bool logctl_find_cut(const logctl_codebook *codebook, uint64_t from, logctl_cut *cut);

/* A mark on ticks that logctl_salvage could not save, between two that it did. The worlds there are
 * unknown. This struct never grows. */
typedef struct logctl_loss {
    uint64_t first;
    uint64_t last;
} logctl_loss;

/* Gives the first such mark that ends at or after `from`. False if none. */
LOGCTL_API bool logctl_find_loss(const logctl_codebook *codebook, uint64_t from, logctl_loss *loss);

/* A build is what is known of the program that recorded some ticks. This struct never grows. */
typedef struct logctl_build {
    uint64_t first; /* these two may lie outside the log's ticks */
    uint64_t last;
    logctl_str facts; /* each is "name=value;"; empty if nothing is known */
} logctl_build;

/* Gives the build that recorded `tick`. Its facts are valid as long as a metadata value. */
LOGCTL_API void logctl_find_build(const logctl_codebook *codebook, uint64_t tick,
                                  logctl_build *build);

/* The names that logctl_end_phase was given, in the order first given; NULL after the last. Each
 * lives as long as the codebook's owner. */
LOGCTL_API const char *logctl_phase_name(const logctl_codebook *codebook, uint32_t index);

/* ---- Writing -------------------------------------------------------------------------------- */

/* A write only copies its data into a buffer. Writes apply in order, so the last one to a cell
 * wins. A write that is refused changes nothing. If the flusher (the background thread) fails,
 * every later logctl_end_tick, logctl_flush and logctl_writer_close returns that failure. The ticks
 * that were already stored stay. */
typedef struct logctl_writer logctl_writer;

typedef struct logctl_writer_options {
    size_t size;
    size_t buffer_bytes;       /* each of the two buffers (4 MiB); they grow to hold one tick */
    uint32_t flush_ms;         /* finished ticks are stored within this time (1000) */
    uint32_t keyframe_spacing; /* a keyframe is written once replay since the last one has touched
                                  this many times as many cells as the world has (64; with the
                                  default, a small world gets keyframes less often than that) */
    uint64_t segment_values;   /* a segment closes after about this many values (2 million) */
    uint64_t keep_ticks;       /* drop all but this many of the latest ticks (0: keep all) */
    uint32_t workers;        /* threads that encode a large tick, by key; see logctl_set_workers */
    uint32_t rollback_ticks; /* this many of the latest ticks stay unconfirmed: see logctl_rewind */
    bool
        keep_hashes; /* keep the trail of the ticks that keep_ticks drops: see logctl_prune_cells */
    bool unused[7];
    bool overwrite;      /* start a new log in place of an old one, or of an empty file */
    bool all_or_nothing; /* start a new log, which gets its name only when it is closed */
    bool resume;         /* check the ticks that the log has, and skip them: see logctl_end_tick */
    /* With keep_ticks: only the trail is stored as the run goes, and no call waits for the disk but
     * a flush, closing and a rewind of confirmed ticks. Those store the kept ticks, in place of any
     * stored before. The default of flush_ms is 4000 while ticks keep coming. */
    bool in_memory;
    /* The same, but the kept ticks are the last up to this one, and are stored once it has passed.
     * For a new log, the environment's LOGCTL_KEEP_UNTIL sets it too, with a keep_ticks of 10 by
     * default. */
    bool has_keep_until;
    uint64_t keep_until;
} logctl_writer_options;

typedef struct logctl_counters {
    size_t size;
    uint64_t ticks;          /* ended since the writer was opened, even if rewound since */
    uint64_t durable_ticks;  /* how many of those have been stored */
    uint64_t buffered_bytes; /* copied into the buffers by finished ticks */
    uint64_t stored_bytes;   /* of segments and keyframes */
    uint64_t segments;
    uint64_t keyframes;
    uint64_t waits; /* times that the caller waited because the flusher was behind */
    uint64_t wait_ns;
    uint64_t refused; /* writes that returned a failure */
} logctl_counters;

/* Creates the log at `path`, or continues it after its last tick with its world and codebook.
 *
 * A log that was there stays as it is until the writer stores its first new tick. Declarations,
 * metadata, rewinds and the options keep_ticks and overwrite all take effect with that tick. A
 * flush or a close with no new tick stores them too, unless a call on the writer was refused, or
 * the close finds a tick unfinished. */
LOGCTL_API logctl_status logctl_writer_open(const char *path, const logctl_writer_options *options,
                                            logctl_writer **writer);

/* Writes a stream to `fd` instead. The descriptor stays the caller's to close. */
LOGCTL_API logctl_status logctl_writer_open_stream(int fd, const logctl_writer_options *options,
                                                   logctl_writer **writer);

/* The same two calls, with facts about the caller for logctl_find_build. Each fact is "name=value;"
 * in printable ASCII, and all together are at most LOGCTL_MAX_NAME_BYTES. The library adds "libc"
 * and "cpu". NULL notes nothing at all, as suits a program that converts another's output. Ticks
 * that are copied keep their source's build. No build is in a hash, or makes runs differ. */
LOGCTL_API logctl_status logctl_writer_open_built(const char *facts, const char *path,
                                                  const logctl_writer_options *options,
                                                  logctl_writer **writer);
LOGCTL_API logctl_status logctl_writer_open_stream_built(const char *facts, int fd,
                                                         const logctl_writer_options *options,
                                                         logctl_writer **writer);

/* A stream to `write`, which one of the writer's threads calls with a record at a time. */
LOGCTL_API logctl_status logctl_writer_open_callback_built(const char *facts, logctl_write write,
                                                           void *sink,
                                                           const logctl_writer_options *options,
                                                           logctl_writer **writer);

/* So a call without "_built" notes how its own source file was compiled. Define LOGCTL_BUILD before
 * including this header to pass other facts, or NULL. */
#ifndef LOGCTL_BUILD
#define LOGCTL_BUILD logctl_own_facts()
#endif
#define logctl_writer_open(...) logctl_writer_open_built(LOGCTL_BUILD, __VA_ARGS__)
#define logctl_writer_open_stream(...) logctl_writer_open_stream_built(LOGCTL_BUILD, __VA_ARGS__)
#define logctl_writer_open_callback(...)                                                           \
    logctl_writer_open_callback_built(LOGCTL_BUILD, __VA_ARGS__)

/* clang-format off */
#define LOGCTL_QUOTE(token) #token
#define LOGCTL_COMPILER(name, a, b, c) \
    "compiler=" name " " LOGCTL_QUOTE(a) "." LOGCTL_QUOTE(b) "." LOGCTL_QUOTE(c) ";"
#define LOGCTL_COMPILER_NUMBER(name, number) "compiler=" name " " LOGCTL_QUOTE(number) ";"
#if defined(__INTEL_LLVM_COMPILER)
#define LOGCTL_COMPILER_FACT LOGCTL_COMPILER_NUMBER("icx", __INTEL_LLVM_COMPILER)
#elif defined(__INTEL_COMPILER)
#define LOGCTL_COMPILER_FACT LOGCTL_COMPILER_NUMBER("icc", __INTEL_COMPILER)
#elif defined(__NVCOMPILER)
#define LOGCTL_COMPILER_FACT \
    LOGCTL_COMPILER("nvc", __NVCOMPILER_MAJOR__, __NVCOMPILER_MINOR__, __NVCOMPILER_PATCHLEVEL__)
#elif defined(__clang__)
#define LOGCTL_COMPILER_FACT \
    LOGCTL_COMPILER("clang", __clang_major__, __clang_minor__, __clang_patchlevel__)
#elif defined(__GNUC__)
#define LOGCTL_COMPILER_FACT LOGCTL_COMPILER("gcc", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__)
#elif defined(_MSC_FULL_VER)
#define LOGCTL_COMPILER_FACT LOGCTL_COMPILER_NUMBER("msvc", _MSC_FULL_VER)
#else
#define LOGCTL_COMPILER_FACT ""
#endif

#if defined(__OPTIMIZE__)
#define LOGCTL_OPTIMIZED_FACT "optimized=yes;"
#elif defined(__GNUC__)
#define LOGCTL_OPTIMIZED_FACT "optimized=no;"
#else
#define LOGCTL_OPTIMIZED_FACT ""
#endif

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#define LOGCTL_MATH_FACT "fast_math=yes;"
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define LOGCTL_MATH_FACT "fast_math=partly;"
#else
#define LOGCTL_MATH_FACT "fast_math=no;"
#endif
/* clang-format on */

/* No macro says whether a compiler contracts a * b + c into one rounding, so this tries it: the
 * square of 1 + 2^-30 ends in 2^-60, which a product that is rounded by itself loses. */
static inline const char *logctl_own_facts(void) {
    const double step = 1.0 / (1 << 30);
    volatile double root = 1 + step;
    volatile double square = 1 + 2 * step;
    volatile double rest = root * root - square;
    return rest > 0 && rest < 2 * step * step
               ? LOGCTL_COMPILER_FACT LOGCTL_OPTIMIZED_FACT LOGCTL_MATH_FACT "fma_contraction=yes;"
               : LOGCTL_COMPILER_FACT LOGCTL_OPTIMIZED_FACT LOGCTL_MATH_FACT "fma_contraction=no;";
}

/* Stores all finished ticks and frees the writer and its lanes, whatever it returns. Returns
 * LOGCTL_DISCARDED if there were writes after the last logctl_end_tick. NULL is allowed. */
LOGCTL_API logctl_status logctl_writer_close(logctl_writer *writer);

/* The same for a run that has failed. If it finished no new tick, or has the option all_or_nothing,
 * `path` is left as it was found. */
LOGCTL_API logctl_status logctl_writer_close_or_remove(logctl_writer *writer);

/* Lives until the writer is closed. */
LOGCTL_API const logctl_codebook *logctl_writer_codebook(const logctl_writer *writer);

/* Gives the last finished tick, which may be one that an earlier writer stored. False if there is
 * none. */
LOGCTL_API bool logctl_writer_last_tick(const logctl_writer *writer, uint64_t *tick);

/* Fills `counters`, whose size the caller has set. */
LOGCTL_API void logctl_writer_counters(logctl_writer *writer, logctl_counters *counters);

/* Declarations may come at any tick, but not while another thread uses a lane. Declaring the same
 * thing again returns the same number; with other flags or another type it is refused. A key whose
 * table is undeclared declares it with no flags. The last argument may be NULL. */
LOGCTL_API logctl_status logctl_declare_table(logctl_writer *writer, const char *name,
                                              uint32_t flags, logctl_table *table);
LOGCTL_API logctl_status logctl_declare_key(logctl_writer *writer, const char *name,
                                            logctl_type type, logctl_key *key);

/* Names the system that writes `key`, and its place in the tick, so that bisect can blame it. */
LOGCTL_API logctl_status logctl_declare_system(logctl_writer *writer, logctl_key key,
                                               const char *system, uint32_t order);

/* Gives up exactness for size: a float key's values are rounded to the nearest multiple of `step`,
 * such as 0.001, before they are recorded and hashed. Call it in the same tick as the key's first
 * declaration. It holds for the life of the log. The step lies between 1e-30 and 1e30. A value is
 * kept as it is if it is not finite, or beyond 2^22 steps in an f32 and 2^50 in an f64. */
LOGCTL_API logctl_status logctl_declare_precision(logctl_writer *writer, logctl_key key,
                                                  double step);

/* This struct never grows. */
typedef struct logctl_precision {
    const char *keys; /* a glob, matched against "table.column" and against "column" */
    double step;
} logctl_precision;

/* Declares a precision for each float key that matches a glob. That includes the keys that are
 * declared later, or by a copy, until the writer is closed. The last glob to match a key wins. The
 * list replaces any earlier one. It is refused if a key that matches was recorded exactly, or with
 * another step. */
LOGCTL_API logctl_status logctl_set_precisions(logctl_writer *writer,
                                               const logctl_precision *precisions, size_t count);

/* Marks a key that may differ between equal runs, such as a particle's colour. It is recorded as
 * usual, but is outside the world hash, and is compared only on request. Call it in the same tick
 * as the key's first declaration. It holds for the life of the log. */
LOGCTL_API logctl_status logctl_declare_cosmetic(logctl_writer *writer, logctl_key key);

/* The next seven calls say how values are to be shown, exported and compared, and change no cell or
 * hash. Each holds for the life of the log. A shape is `rank` sizes, none of them 0, with the
 * slowest index first. */

/* Declares the consecutive keys "body.pos[0]", "body.pos[1]" and so on, for the name "body.pos":
 * one for each component, in row-major order. A glob that matches the name matches them all.
 * `first` may be NULL. */
LOGCTL_API logctl_status logctl_declare_vector(logctl_writer *writer, const char *name,
                                               logctl_type type, const uint64_t *shape,
                                               uint32_t rank, logctl_key *first);

/* Makes a table with no flags a grid, whose rids are row-major indexes. Any other is refused. */
LOGCTL_API logctl_status logctl_declare_grid(logctl_writer *writer, logctl_table table,
                                             const uint64_t *shape, uint32_t rank);

/* Makes an integer key an enum. It may still hold values that have no label. */
LOGCTL_API logctl_status logctl_declare_labels(logctl_writer *writer, logctl_key key,
                                               const logctl_label *labels, size_t count);

/* Says that a str key holds bytes and not text. */
LOGCTL_API logctl_status logctl_declare_binary(logctl_writer *writer, logctl_key key);

/* Says that an f32 key holds 16-bit floats (IEEE binary16), so that ulps count their steps. */
LOGCTL_API logctl_status logctl_declare_half(logctl_writer *writer, logctl_key key);

/* Says that an integer or str key holds the rids of rows: those of `table`, which need not be
 * declared yet, or of any if that is NULL. A difference in it has no size, and no tolerance covers
 * it. */
LOGCTL_API logctl_status logctl_declare_reference(logctl_writer *writer, logctl_key key,
                                                  const char *table);

/* Makes an integer key fixed-point: a cell's value is its integer divided by `scale`, which is from
 * 1 to 2^63, such as 65536 or 1000. Cells are still written and lent as integers. Reports, series,
 * conditions, errors and tolerances are in values. It cannot also be an enum or a reference. */
LOGCTL_API logctl_status logctl_declare_fixed(logctl_writer *writer, logctl_key key,
                                              uint64_t scale);

/* Sets or replaces a metadata entry. "dt" is the time per tick. */
LOGCTL_API logctl_status logctl_set_meta(logctl_writer *writer, const char *name,
                                         const char *value);

/* Sets one cell from a value of the key's own type (NULL for a tag). */
LOGCTL_API logctl_status logctl_set(logctl_writer *writer, logctl_key key, uint64_t rid,
                                    const void *value);

/* Like logctl_set, but these check that the key has that type. An integer goes to any integer or
 * bool key whose range holds it. */
LOGCTL_API logctl_status logctl_set_f32(logctl_writer *writer, logctl_key key, uint64_t rid,
                                        float value);
LOGCTL_API logctl_status logctl_set_f64(logctl_writer *writer, logctl_key key, uint64_t rid,
                                        double value);
LOGCTL_API logctl_status logctl_set_int(logctl_writer *writer, logctl_key key, uint64_t rid,
                                        int64_t value);
LOGCTL_API logctl_status logctl_set_uint(logctl_writer *writer, logctl_key key, uint64_t rid,
                                         uint64_t value);
LOGCTL_API logctl_status logctl_set_str(logctl_writer *writer, logctl_key key, uint64_t rid,
                                        const char *data, size_t size);

/* Pass this as the `rids` of logctl_set_column to mean the rows of the latest column that this
 * writer or lane accepted. It saves reading the rids again to compare them. That column must have
 * the same table and count, and come after the last logctl_join, logctl_end_phase, logctl_end_tick
 * or logctl_discard_tick; otherwise the call is refused. Other kinds of write may come between. */
#define LOGCTL_SAME_ROWS ((const uint64_t *)8)

/* Sets `count` cells of one key: the fast way to write. `rids` NULL means rows 0 to count - 1
 * or, in an event table, the latest `count` records emitted. `values` has the key's type. Where
 * `mask` has a 0 the cell is unset instead; NULL sets all. Consecutive calls with equal rids share
 * one copy of them. */
LOGCTL_API logctl_status logctl_set_column(logctl_writer *writer, logctl_key key,
                                           const uint64_t *rids, const void *values,
                                           const uint8_t *mask, size_t count);

/* The same for values that lie `stride` bytes apart, such as one column of a matrix. They need no
 * alignment. The stride may be negative, but the values may not overlap. */
LOGCTL_API logctl_status logctl_set_strided(logctl_writer *writer, logctl_key key,
                                            const uint64_t *rids, const void *values,
                                            ptrdiff_t stride, const uint8_t *mask, size_t count);

/* Sets a box of a grid: count[i] cells from index start[i] along each of its axes. `values` points
 * at the box's first cell, and strides[i] is the bytes from one cell to the next along axis i. So
 * the array may have a halo, and be in C's or Fortran's order. NULL means packed in C's order. */
LOGCTL_API logctl_status logctl_set_block(logctl_writer *writer, logctl_key key,
                                          const uint64_t *start, const uint64_t *count,
                                          const void *values, const ptrdiff_t *strides);

/* Removes one cell, one row, or all rows of a table. Removing what is absent is no error. A frame,
 * which is a clear followed by whole columns, is stored as just the cells that changed. */
LOGCTL_API logctl_status logctl_unset(logctl_writer *writer, logctl_key key, uint64_t rid);
LOGCTL_API logctl_status logctl_delete(logctl_writer *writer, logctl_table table, uint64_t rid);
LOGCTL_API logctl_status logctl_clear(logctl_writer *writer, logctl_table table);

/* Begins a frame: a logctl_clear, after which LOGCTL_SAME_ROWS means these rows. `rids` is as for
 * logctl_set_column. A rid that is given twice is refused, since one of its rows would be lost. */
LOGCTL_API logctl_status logctl_replace_rows(logctl_writer *writer, logctl_table table,
                                             const uint64_t *rids, size_t count);

/* Rows of a LOGCTL_STRING_RIDS table and of a LOGCTL_EVENTS table are written with a rid from one
 * of the next two calls. Such a rid is valid only on the writer or lane that gave it, until the
 * next logctl_join, logctl_end_phase or logctl_end_tick. Any other rid there is refused. */

/* Gives the rid that stands for a string, in any table with string rids. */
LOGCTL_API logctl_status logctl_string_rid(logctl_writer *writer, const char *data, size_t size,
                                           uint64_t *rid);

/* Adds `count` records to an event table; set their cells with rids *first, *first + 1, and so on.
 * Readers see the records numbered from 0 within the tick, after lanes merge. */
LOGCTL_API logctl_status logctl_emit(logctl_writer *writer, logctl_table table, size_t count,
                                     uint64_t *first);

/* Counts a write that the caller's own checks refused, so that the log has a mark of it. */
LOGCTL_API void logctl_refuse(logctl_writer *writer, const char *why);

/* Ends a phase: the writes since the previous phase, or the tick's start, were that system's. The
 * world after each phase is recorded, so that bisect can name the first system after which two runs
 * differ. It implies a logctl_join. The tick's world and hash are the same with or without phases,
 * events last the whole tick, and a reader that does not ask sees only ticks. */
LOGCTL_API logctl_status logctl_end_phase(logctl_writer *writer, const char *system);

/* Finishes the tick: all writes since the previous one become tick number `tick`, which must be
 * greater than the last. Waits only if the flusher is a whole buffer behind. A writer that begins
 * with two ticks that the log has is refused all later ones too, until a discard or a rewind.
 *
 * With the option `resume`, the writer's first ticks may be ones that the log has. Such a tick is
 * not recorded, and the call returns LOGCTL_SKIPPED. If the tables written so far differ from the
 * log's at that tick, it is another run's, and the call fails with LOGCTL_E_CHANGED. So do later
 * ones, until a rewind drops that tick. But a stored tick that is unconfirmed is replaced, with all
 * later ones; and so is a last tick that may be cut, by one that completes it. If no cell could be
 * checked, other metadata fails likewise, at the first new tick or at the close. */
LOGCTL_API logctl_status logctl_end_tick(logctl_writer *writer, uint64_t tick);

/* Forgets all writes since the last logctl_end_tick. Declarations stay. */
LOGCTL_API void logctl_discard_tick(logctl_writer *writer);

/* Permanently drops the ticks after `tick`, and the unfinished one. Later writes apply to the world
 * at `tick`. Declarations and metadata stay. `tick` may not be before the first tick.
 *
 * With the option rollback_ticks, a finished tick is at first unconfirmed: it is in memory only,
 * and no reader sees it. It is confirmed for good once that many finished ticks follow it, or by
 * logctl_confirm, a flush or closing. A rewind that drops only unconfirmed ticks, such as one to
 * the last confirmed tick, makes no system call. Any other waits for the disk, and a stream refuses
 * it. A rewind that is refused changes nothing.
 *
 * A tick that only a flush, closing or a crash has confirmed may be a misprediction, and the log
 * says so: see logctl_log_info. */
LOGCTL_API logctl_status logctl_rewind(logctl_writer *writer, uint64_t tick);

/* The same, but drops `tick` too. It may drop every tick, except in a stream or a pruned log. */
LOGCTL_API logctl_status logctl_rewind_before(logctl_writer *writer, uint64_t tick);

/* Marks a tick as one that may be cut, and removes any marks of later ticks. Call it just before
 * ending that tick. A mark follows its tick into copies, and is dropped with it. */
LOGCTL_API logctl_status logctl_mark_cut(logctl_writer *writer, const logctl_cut *cut);

/* Removes the marks of tick `from` and all later ones. */
LOGCTL_API logctl_status logctl_unmark_cuts(logctl_writer *writer, uint64_t from);

/* Confirms the finished ticks up to `tick`, without waiting for them to be stored. */
LOGCTL_API logctl_status logctl_confirm(logctl_writer *writer, uint64_t tick);

/* Gives the world hash of one of the last LOGCTL_RECENT_HASHES confirmed ticks; of those that an
 * earlier writer stored, only the last. Any other tick is LOGCTL_E_RANGE. The flusher computes the
 * hash before it stores the tick, and starts within 2 ms of the confirmation unless it is behind.
 * Until it is done the call waits or, if `wait` is false, returns LOGCTL_AGAIN. */
LOGCTL_API logctl_status logctl_writer_hash(logctl_writer *writer, uint64_t tick, bool wait,
                                            uint64_t *hash);

/* Confirms all finished ticks, and returns when they are durable or, for a stream, written. */
LOGCTL_API logctl_status logctl_flush(logctl_writer *writer);

/* A flush that never waits and confirms nothing. It returns LOGCTL_AGAIN until the ticks that were
 * confirmed at the first such call are stored, so call it once a frame until then. */
LOGCTL_API logctl_status logctl_try_flush(logctl_writer *writer);

/* A logctl_flush for a signal handler or atexit. It is async-signal-safe, and any thread may call
 * it on the writer or a lane at any moment before closing begins: also a thread that faulted inside
 * a call, and while others go on writing. It gives up with LOGCTL_E_BUSY after `timeout_ms`, as it
 * must if the flusher needs a lock that the faulting thread holds, such as malloc's. It does not
 * set logctl_error(). The writer stays usable. NULL is allowed. */
LOGCTL_API logctl_status logctl_crash_flush(logctl_writer *writer, uint32_t timeout_ms);

/* ---- Writing from several threads ----------------------------------------------------------- */

/* Gives lane `index`, making it on first use; lane 0 is the writer itself. A lane takes the calls
 * from logctl_set to logctl_emit, and those that write structs, without locks, from any one thread
 * at a time. It lives until the writer is closed. For a repeatable result, choose the lane by the
 * piece of work and not by the thread that happens to do it. */
LOGCTL_API logctl_status logctl_lane(logctl_writer *writer, uint32_t index, logctl_writer **lane);

/* Makes all writes so far apply before any later one. Between two joins, writes apply by lane
 * number and then in each lane's own order, however the threads were scheduled. No lane may be in
 * use during the call. logctl_end_tick also joins. */
LOGCTL_API logctl_status logctl_join(logctl_writer *writer);

/* ---- Tracing, for bindings ------------------------------------------------------------------ */

/* `logctl check --trace` runs a program again, to watch the memory that one cell is copied from.
 * gdb does that, unless a binding for an interpreted language sets a tracer of its own. */
typedef struct logctl_watch {
    uint64_t addresses[2]; /* where the cell was last copied from, and may be next; 0 for nowhere.
                              A tracer changes them if it sees the cell move */
    uint64_t size;         /* of the cell, in bytes */
    uint64_t is_copying;   /* the library, and not the program, is reading */
    uint64_t is_done;
    uint64_t is_attached;
    const char *events; /* the file that a tracer appends to: see cli/check/trace_events.h */
} logctl_watch;

/* Call it before any writer is opened. In a traced run only, `tracer` is called when the watch
 * begins, each time that the cell has been recorded, and when the watch is done. */
LOGCTL_API void logctl_set_tracer(void (*tracer)(logctl_watch *watch));

/* ---- Reading -------------------------------------------------------------------------------- */

/* A log as it was when opened or last refreshed. Readers take no lock and write nothing, so any
 * number may run beside the writer, in its process or another. */
typedef struct logctl_log logctl_log;

typedef enum logctl_writer_state {
    LOGCTL_WRITER_CLOSED = 0,
    LOGCTL_WRITER_LIVE = 1,
    LOGCTL_WRITER_DIED = 2
} logctl_writer_state;

typedef struct logctl_log_info {
    const char *path;
    uint32_t format_version;
    logctl_writer_state writer;
    uint64_t tick_count; /* recorded ticks; if 0, the next two mean nothing */
    uint64_t first_tick;
    uint64_t last_tick;
    uint64_t file_bytes;
    uint64_t first_hashed_tick; /* the first, counting those of the trail: see logctl_prune_cells */
    /* These ticks were stored while a rollback could still reach them, so they may be
     * mispredictions. There are none if the first is after the last. */
    uint64_t first_unconfirmed;
    uint64_t last_unconfirmed;
    /* Why a write was first refused, and in which tick; NULL if none was. From that tick on, the
     * log may lack part of the run. Valid until the log is refreshed. */
    const char *refusal;
    uint64_t refusal_tick;
    bool is_stale; /* the file was deleted or replaced, or a writer is about to overwrite it */
    /* Whether some ticks are only in the trail. They may come before those with cells, or after,
     * and there may be no others. */
    bool has_trail;
    uint64_t last_hashed_tick;
    size_t part_count;        /* 0 unless it is a folder */
    const char *const *parts; /* their names there, until the log is refreshed */
    bool is_uneven;           /* `refusal` is no write's, but says what only some parts have */
} logctl_log_info;

/* `path` may be a folder, which is read as one run. The logs in it are its parts, such as one for
 * each MPI rank. They have the same ticks, and no row is in two of them at a tick's end: a read
 * that meets such a row fails with LOGCTL_E_INVALID. The run's span is what they all have cells of.
 * Its events are those of all parts, sorted by their values. A part is missing, and the folder is
 * LOGCTL_E_DAMAGED, if numbers in their names do not count from 0, or their metadata "parts" gives
 * another count. The files are opened as they are needed, so they must stay in place. */
LOGCTL_API logctl_status logctl_open(const char *path, logctl_log **log);

/* Opens the file that `log` holds a second time, even if it has been renamed or deleted. The copy
 * sees the ticks stored by now, and is independent of `log`. Any thread, and a forked child, may
 * make this call at any time while `log` is open. */
LOGCTL_API logctl_status logctl_duplicate(const logctl_log *log, logctl_log **copy);

/* Close what was opened from the log first. NULL is allowed. */
LOGCTL_API void logctl_close(logctl_log *log);

/* Makes visible the ticks and declarations stored since the log was opened or last refreshed. Open
 * cursors stay valid. */
LOGCTL_API logctl_status logctl_refresh(logctl_log *log);

/* If a live writer is pruning the log (keep_ticks), copies the stored bytes of the ticks from
 * `*from` to `to` into memory, where they stay readable until the next refresh or hold. On any
 * other log it does nothing. A NULL `from` means the oldest tick that is still stored, and the call
 * may refresh the log to find it. LOGCTL_E_CHANGED if `*from` or `to` has been pruned. */
LOGCTL_API logctl_status logctl_hold(logctl_log *log, const uint64_t *from, uint64_t to);

/* Sets how many threads decode the log's large ticks, by key, counting the caller's; at most 16.
 * The results are the same for any count. The default, which 0 restores, is LOGCTL_WORKERS from the
 * environment, or else the number of cores up to 8. A duplicate starts with its original's count.
 * A writer's option `workers` is alike, but its default leaves one core for the simulation. */
LOGCTL_API void logctl_set_workers(logctl_log *log, uint32_t count);
LOGCTL_API uint32_t logctl_worker_count(const logctl_log *log);

/* Both are valid until the log is closed, and logctl_refresh updates them. */
LOGCTL_API const logctl_log_info *logctl_info(const logctl_log *log);
LOGCTL_API const logctl_codebook *logctl_log_codebook(const logctl_log *log);

typedef struct logctl_hashes {
    size_t count; /* at least 1 */
    const uint64_t *ticks;
    const uint64_t *hashes;
} logctl_hashes;

/* Lends some consecutive recorded ticks, from the first at or after `from`, with their world
 * hashes. Nothing is replayed. LOGCTL_END if there are none. Valid until `log`, or a window or
 * comparison on it, is next used. */
LOGCTL_API logctl_status logctl_read_hashes(logctl_log *log, uint64_t from,
                                            const logctl_hashes **hashes);

/* Lists the hashes of a range of ticks. Without globs they are the world hashes, those kept of
 * pruned ticks included, and nothing is replayed. With globs, which are as in a comparison, each is
 * the hash that the world would have with the chosen keys alone. No hash covers a cosmetic key. */
typedef struct logctl_hasher logctl_hasher;

typedef struct logctl_hasher_options {
    size_t size;
    uint64_t from; /* leave out the ticks before this one */
    uint64_t to;   /* and, if has_to is set, those after this one */
    bool has_to;
    const char *const *keys; /* globs: hash these keys only; none means all */
    size_t key_count;
    const char *const *ignore; /* globs: and leave these out */
    size_t ignore_count;
} logctl_hasher_options;

LOGCTL_API logctl_status logctl_hasher_open(logctl_log *log, const logctl_hasher_options *options,
                                            logctl_hasher **hasher);

/* Lends the next ticks and their hashes, until the next call. LOGCTL_END if there are none. After a
 * failure, close the hasher. */
LOGCTL_API logctl_status logctl_hasher_next(logctl_hasher *hasher, const logctl_hashes **hashes);
LOGCTL_API void logctl_hasher_close(logctl_hasher *hasher);

/* Gives the tick of the latest keyframe at or before `tick`. A seek to `tick` replays from there,
 * unless that keyframe is damaged. LOGCTL_END if the recorded span has none. */
LOGCTL_API logctl_status logctl_find_keyframe(logctl_log *log, uint64_t tick, uint64_t *keyframe);

/* ---- The cursor: the world at one tick ------------------------------------------------------ */

typedef struct logctl_cursor logctl_cursor;

typedef struct logctl_cursor_options {
    size_t size;
    const logctl_key *keys; /* decode these keys only; NULL means all, later ones included */
    size_t key_count;       /* may be 0: rows can be read for every table, whatever the keys */
} logctl_cursor_options;

/* The live rows of a table, in rid order. */
typedef struct logctl_rows {
    size_t count;
    const uint64_t *rids;    /* NULL in a table with string rids */
    const logctl_str *names; /* NULL in any other */
} logctl_rows;

/* One key's cells, one for each of its table's rows. An absent cell reads as 0 or "". */
typedef struct logctl_column {
    logctl_key key;
    logctl_type type;
    size_t count;
    const void *values;  /* NULL for a tag */
    const uint8_t *mask; /* never NULL; 8-byte aligned, and padded with zeros to a multiple of 8 */
} logctl_column;

/* A new cursor stands before the first tick, in an empty world. */
LOGCTL_API logctl_status logctl_cursor_open(logctl_log *log, const logctl_cursor_options *options,
                                            logctl_cursor **cursor);
LOGCTL_API void logctl_cursor_close(logctl_cursor *cursor);

/* Moves to the world at `tick`, which must lie in the recorded span. If `tick` was not recorded,
 * that is the world of the recorded tick before it, with its event tables empty. Seeking a short
 * way forward costs no more than stepping there. A cursor that keeps going back a few ticks at a
 * time keeps copies of the worlds before, in up to 64 MiB or four worlds, whichever is more. */
LOGCTL_API logctl_status logctl_cursor_seek(logctl_cursor *cursor, uint64_t tick);

/* Moves to the next recorded tick. At the last one it returns LOGCTL_END and does not move. After a
 * seek or a step has failed, only a seek is allowed. */
LOGCTL_API logctl_status logctl_cursor_step(logctl_cursor *cursor);

/* These two move by phases. The writes after a tick's last logctl_end_phase, if there are any, are
 * one more phase, which has no name. A tick without phases, and the first tick of a pruned log, are
 * each one such phase. The seek goes to the end of the first phase of `tick`; if that tick was not
 * recorded, it is like logctl_cursor_seek. Partway through a tick, the cursor has that tick's
 * number and hash, and logctl_cursor_step moves to its end. */
LOGCTL_API logctl_status logctl_cursor_seek_phase(logctl_cursor *cursor, uint64_t tick);
LOGCTL_API logctl_status logctl_cursor_step_phase(logctl_cursor *cursor);

/* This struct never grows. */
typedef struct logctl_phase {
    const char *name; /* as from logctl_phase_name, or NULL */
    bool ends_tick;
} logctl_phase;

/* The phase that the cursor has just passed. After a move by ticks, it has no name. */
LOGCTL_API logctl_phase logctl_cursor_phase(const logctl_cursor *cursor);

/* The recorded tick that the cursor stands on, and its world hash, whatever the cursor's keys. */
LOGCTL_API uint64_t logctl_cursor_tick(const logctl_cursor *cursor);
LOGCTL_API uint64_t logctl_cursor_hash(const logctl_cursor *cursor);

/* Lend rows and columns, strings included, until the cursor moves or is closed. */
LOGCTL_API logctl_status logctl_cursor_rows(logctl_cursor *cursor, logctl_table table,
                                            const logctl_rows **rows);
LOGCTL_API logctl_status logctl_cursor_column(logctl_cursor *cursor, logctl_key key,
                                              const logctl_column **column);

/* Cell `row` of a column. A string is not copied, and is valid as long as the column. */
LOGCTL_API logctl_value logctl_column_value(const logctl_column *column, size_t row);

/* The rid of a row: a u64, or a str in a table with string rids. */
static inline logctl_value logctl_row_rid(const logctl_rows *rows, size_t row) {
    logctl_value rid = {rows->names ? LOGCTL_STR : LOGCTL_U64, true, {0}};
    if (rows->names) {
        rid.as.str = rows->names[row];
    } else {
        rid.as.bits = rows->rids[row];
    }
    return rid;
}

/* Reads one cell without gathering its column. It is absent if there is no such row. A string is
 * lent until the cursor moves. */
LOGCTL_API logctl_status logctl_cursor_cell(logctl_cursor *cursor, logctl_key key, logctl_value rid,
                                            logctl_value *cell);

/* The cells of one key that differ in presence or in bits. This struct never grows. */
typedef struct logctl_key_changes {
    logctl_rows rows; /* at least 1, in rid order; those born and deleted are among them */
    logctl_column before, after; /* one cell for each of those rows */
} logctl_key_changes;

/* This struct never grows. */
typedef struct logctl_table_changes {
    logctl_table table;
    logctl_rows born, deleted; /* in rid order, whatever the cursor's keys */
} logctl_table_changes;

typedef struct logctl_changes {
    size_t key_count; /* those of the cursor's keys that changed, in the order of their numbers */
    const logctl_key_changes *keys;
    size_t table_count; /* the tables that gained or lost rows, in the same order */
    const logctl_table_changes *tables;
} logctl_changes;

/* Lends the net change from the world of the previous call to the cursor's world, whatever steps
 * and seeks came between. The first call, and the one after a call that failed, start from an empty
 * world. Event tables are compared like any other, so an event that repeats is no change; their
 * rows are the tick's events. Valid, strings included, until the next call or the cursor is closed.
 *
 * From the first call on, the cursor keeps a copy of its keys' cells. A call costs as much as the
 * ticks since the last one changed; after a seek that went by a keyframe, as much as the world. */
LOGCTL_API logctl_status logctl_cursor_changes(logctl_cursor *cursor,
                                               const logctl_changes **changes);

/* ---- Structs: a table as an array of your own type ------------------------------------------ */

/*     static const logctl_field fields[] = {LOGCTL_RID(Body, id), LOGCTL_VECTOR(Body, pos),
 *                                           LOGCTL_FIELD(Body, mass)};
 *     static const logctl_struct body = LOGCTL_STRUCT("body", Body, fields);
 */

enum logctl_field_flags {
    LOGCTL_AS_VECTOR = 1,   /* as many values of the type as fill the member */
    LOGCTL_AS_RID = 2,      /* an integer that is the row's rid, and no key */
    LOGCTL_AS_COSMETIC = 4, /* recorded, but outside the hash */
    LOGCTL_AS_REFERENCE = 8 /* an integer that is some row's rid: see logctl_declare_reference */
};

/* One more flag: a fixed-point integer with 1 to 63 bits after its binary point. */
#define LOGCTL_AS_FIXED(bits) ((uint32_t)(bits) << 8)

/* One member of a struct. A LOGCTL_STR is the member's own bytes, as a binary key. This struct
 * never grows. */
typedef struct logctl_field {
    const char *column;
    size_t offset, size;
    logctl_type type;
    uint32_t flags;
    const logctl_label *labels;
    size_t label_count;
} logctl_field;

/* Members that it does not list are neither read nor written. This struct never grows. */
typedef struct logctl_struct {
    const char *table;
    size_t struct_size;
    const logctl_field *fields;
    size_t field_count;
} logctl_struct;

/* Initializers for those two, in C and C++. `labels` and `fields` must be arrays, not pointers.
 *     LOGCTL_FIELD(T, member)              a number or bool
 *     LOGCTL_VECTOR(T, member)             an array, or a struct of one type of number
 *     LOGCTL_RID(T, member)                the row's rid: its bits, as an unsigned number
 *     LOGCTL_BYTES(T, member)              bytes of a fixed size
 *     LOGCTL_ENUM(T, member, labels)       an enum
 *     LOGCTL_FIELD_AS(T, member, flags)    with any of the flags above
 *
 * The compiler gives the type. One may also be stated after `member`, and a wrong one does not
 * compile. It must be stated where the compiler cannot tell, and only its size is then checked: in
 * C99, for a struct with no value_type, and in C for a const integer and for most arrays of arrays.
 * A struct may have up to 1,024 fields. */
/* clang-format off */
#define LOGCTL_FIELD(...) LOGCTL_FIELD_AS(__VA_ARGS__, 0)
#define LOGCTL_VECTOR(...) LOGCTL_FIELD_AS(__VA_ARGS__, LOGCTL_AS_VECTOR)
#define LOGCTL_RID(...) LOGCTL_FIELD_AS(__VA_ARGS__, LOGCTL_AS_RID)
#define LOGCTL_BYTES(T, member) {LOGCTL_MEMBER(T, member), LOGCTL_STR, 0, NULL, 0}
#define LOGCTL_FIELD_AS(...) {LOGCTL_TYPED(__VA_ARGS__), LOGCTL_LAST(__VA_ARGS__), NULL, 0}
#define LOGCTL_ENUM(...) {LOGCTL_TYPED(__VA_ARGS__), 0, LOGCTL_LIST(LOGCTL_LAST(__VA_ARGS__))}
#define LOGCTL_STRUCT(table, T, fields) {table, sizeof(T), LOGCTL_LIST(fields)}

/* The rest serves those. LOGCTL_EXPAND makes MSVC split __VA_ARGS__. */
#define LOGCTL_MEMBER(T, member) #member, offsetof(T, member), sizeof(((T *)0)->member)
#define LOGCTL_LIST(array) (array), sizeof(array) / sizeof((array)[0])
#define LOGCTL_EXPAND(x) x
#define LOGCTL_FIFTH(a, b, c, d, e, ...) e
#define LOGCTL_BY_COUNT(name, ...) \
    LOGCTL_EXPAND(LOGCTL_EXPAND(LOGCTL_FIFTH(__VA_ARGS__, name##_4, name##_3, ~))(__VA_ARGS__))
#define LOGCTL_LAST(...) LOGCTL_BY_COUNT(LOGCTL_LAST_OF, __VA_ARGS__)
#define LOGCTL_LAST_OF_3(T, member, last) last
#define LOGCTL_LAST_OF_4(T, member, type, last) last
#define LOGCTL_TYPED(...) LOGCTL_BY_COUNT(LOGCTL_TYPED_OF, __VA_ARGS__)
#define LOGCTL_TYPED_OF_3(T, member, last) LOGCTL_MEMBER(T, member), \
    LOGCTL_REQUIRE(LOGCTL_KIND(((T *)0)->member) != 0, state_the_type_of_this_member, \
                   (LOGCTL_KIND(((T *)0)->member)) % 16)
#define LOGCTL_TYPED_OF_4(T, member, type, last) LOGCTL_MEMBER(T, member), \
    LOGCTL_REQUIRE(LOGCTL_FITS(LOGCTL_KIND(((T *)0)->member), (int)(type)), \
                   this_member_has_another_type, type)

/* A kind is a logctl_type, or 0 if unknown. Compilers disagree on the sign of a char and of an enum
 * of 4 bytes. Those are signed, so that hashes agree, and 16 is added to let either be stated. */
#define LOGCTL_INTEGER(first, size) ((first) + ((size) > 1) + ((size) > 2) + ((size) > 4))
#define LOGCTL_FITS(kind, type) \
    ((kind) == 0 || (type) == LOGCTL_STR || (type) == (kind) % 16 || (type) == (kind) - 12 || \
     ((type) == LOGCTL_BOOL && (kind) == LOGCTL_U8))
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#if defined(__cplusplus)
extern "C++" {
#include <type_traits>
template <class M, class = void> struct logctl_kind : std::integral_constant<int,
    std::is_same<M, bool>::value ? LOGCTL_BOOL :
    std::is_same<M, float>::value ? LOGCTL_F32 :
    std::is_same<M, double>::value ? LOGCTL_F64 :
    std::is_same<M, char>::value ? LOGCTL_I8 + 16 :
    std::is_integral<M>::value && sizeof(M) <= 8 ?
        LOGCTL_INTEGER(std::is_signed<M>::value ? LOGCTL_I8 : LOGCTL_U8, sizeof(M)) : 0> {};
template <class M> using logctl_kind_of = logctl_kind<typename std::remove_cv<
    typename std::remove_all_extents<typename std::remove_reference<M>::type>::type>::type>;
template <class M> struct logctl_kind<M, typename std::enable_if<std::is_enum<M>::value>::type>
    : std::integral_constant<int, sizeof(M) == 4 ? LOGCTL_I32 + 16 :
        logctl_kind<typename std::underlying_type<M>::type>::value> {};
/* An optional has a value_type too. So has a view, which unlike an array has no fill. */
template <class M> auto logctl_points(M *m, int) -> decltype(void(**m), std::true_type());
template <class M> auto logctl_points(M *m, int)
    -> decltype(void(m->fill(*m->begin())), std::false_type());
template <class M> auto logctl_points(M *m, long) -> decltype(void(m->begin()), std::true_type());
template <class M> std::false_type logctl_points(M *m, ...);
template <class M> struct logctl_kind<M, typename std::enable_if<
    std::is_trivially_copyable<M>::value && sizeof(typename M::value_type) != 0 &&
    !decltype(logctl_points((M *)0, 0))::value>::type>
    : logctl_kind_of<typename M::value_type> {};
template <bool holds> struct logctl_require;
template <> struct logctl_require<true> {
    enum { state_the_type_of_this_member, this_member_has_another_type };
};
template <> struct logctl_require<false> {};
}
#define LOGCTL_KIND(m) (logctl_kind_of<decltype(m)>::value)
#define LOGCTL_REQUIRE(holds, why, type) \
    (logctl_type)((type) + 0 * (int)logctl_require<(holds)>::why)
#else
#define LOGCTL_REQUIRE(holds, why, type) \
    (logctl_type)((type) + 0 * sizeof(struct { int why : (holds) ? 1 : -1; }))
#if __STDC_VERSION__ >= 201112L
#define LOGCTL_CASE(C, kind) C *: kind, C (*)[]: kind
#define LOGCTL_REAL(C, kind) LOGCTL_CASE(C, kind), LOGCTL_CASE(const C, kind), \
    C (*)[][2]: kind, C (*)[][3]: kind, C (*)[][4]: kind
#define LOGCTL_SIGNS(C) LOGCTL_CASE(signed C, LOGCTL_INTEGER(LOGCTL_I8, sizeof(C))), \
    LOGCTL_CASE(unsigned C, LOGCTL_INTEGER(LOGCTL_U8, sizeof(C)))
/* An enum matches the integer type that holds it, but not another enum. */
#define LOGCTL_KIND(m) _Generic(&(m), LOGCTL_CASE(bool, LOGCTL_BOOL), \
    LOGCTL_REAL(float, LOGCTL_F32), LOGCTL_REAL(double, LOGCTL_F64), \
    LOGCTL_CASE(char, (LOGCTL_I8 + 16)), LOGCTL_SIGNS(char), LOGCTL_SIGNS(short), \
    LOGCTL_SIGNS(long), LOGCTL_SIGNS(long long), LOGCTL_CASE(int, LOGCTL_I32), \
    LOGCTL_CASE(unsigned, _Generic(&(m), LOGCTL_CASE(logctl_type, LOGCTL_U32), \
                                   default: LOGCTL_PLAIN_ENUM)), default: 0)
#if defined(_MSC_VER) /* where every enum is an int */
#define LOGCTL_PLAIN_ENUM LOGCTL_U32
#else
#define LOGCTL_PLAIN_ENUM (LOGCTL_I32 + 16)
#endif
#else
#define LOGCTL_KIND(m) 0
#endif
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* A struct as one writer has declared it. It is valid on that writer and its lanes, until the
 * writer is closed. */
typedef struct logctl_layout logctl_layout;

/* Declares a key or vector for each field. Declare the table first if it needs flags. */
LOGCTL_API logctl_status logctl_declare_struct(logctl_writer *writer,
                                               const logctl_struct *description,
                                               const logctl_layout **layout);

/* Sets every field of `count` structs that lie `stride` bytes apart. If a member is the rid, `rids`
 * must be NULL. Otherwise it is as for logctl_set_column, but in an event table NULL emits `count`
 * new records. */
LOGCTL_API logctl_status logctl_set_structs(logctl_writer *writer, const logctl_layout *layout,
                                            const uint64_t *rids, const void *structs,
                                            size_t stride, size_t count);

/* The same, but these become the table's only rows, as with logctl_replace_rows. */
LOGCTL_API logctl_status logctl_replace_structs(logctl_writer *writer, const logctl_layout *layout,
                                                const uint64_t *rids, const void *structs,
                                                size_t stride, size_t count);

/* Fills one struct for each row of the table, in rid order, and gives their count. An absent cell
 * reads as zeros. If there are more than `capacity`, it gives the count and LOGCTL_E_LIMIT. A call
 * that fails changes no struct. */
LOGCTL_API logctl_status logctl_cursor_structs(logctl_cursor *cursor,
                                               const logctl_struct *description, void *structs,
                                               size_t stride, size_t capacity, size_t *count);

/* ---- Windows: one table over many ticks ----------------------------------------------------- */

/* A window gives a table's live rows at each recorded tick of a range, in batches of whole ticks.
 * Cells that were set before the range and are still present are included; earlier events are
 * not. */
typedef struct logctl_window logctl_window;

typedef struct logctl_window_options {
    size_t size;
    const logctl_key *keys; /* the columns, in this order; NULL means all of the table's */
    size_t key_count;
    const uint64_t *rids;    /* these rows only, given in any order; NULL means all */
    const logctl_str *names; /* the same, for a table with string rids */
    size_t rid_count;        /* of either */
    const logctl_key *with;  /* only rows that have all these cells; a key of another table is
                                looked up there by rid */
    size_t with_count;
    const logctl_key *without; /* only rows that have none of these */
    size_t without_count;
    bool start_at_from; /* begin with the world at `from`, under that number, even if it was not
                           recorded; `from` must then lie in the recorded span */
    uint64_t every;     /* the range's first tick and every Nth recorded tick after it (1) */
    size_t batch_bytes; /* a batch ends with the tick that takes it to this size (256 KiB) */
    logctl_progress progress;
    void *context;
    const char *where; /* only rows that meet this condition: see logctl_condition_table */
    bool no_row_ticks; /* leave each batch's `row_ticks` NULL, which saves filling it */
} logctl_window_options;

/* The rows are sorted by tick, then by rid. The strings of one column are contiguous in memory, and
 * so are the rows' names. */
typedef struct logctl_batch {
    size_t tick_count;         /* at least 1 */
    const uint64_t *ticks;     /* including ticks that have no rows */
    const size_t *offsets;     /* ticks[i] has the rows from offsets[i] up to offsets[i + 1] */
    const uint64_t *row_ticks; /* each row's tick */
    const logctl_rows *rows;
    size_t column_count;
    const logctl_column *const *columns; /* each has one cell for each row */
} logctl_batch;

/* Covers `from` to `to`, both included, as far as the log has recorded them. */
LOGCTL_API logctl_status logctl_window_open(logctl_log *log, logctl_table table, uint64_t from,
                                            uint64_t to, const logctl_window_options *options,
                                            logctl_window **window);
LOGCTL_API void logctl_window_close(logctl_window *window);

/* Lends the next batch, strings included, until the next call on the window; LOGCTL_END after the
 * last. After a failure, close the window. */
LOGCTL_API logctl_status logctl_window_next(logctl_window *window, const logctl_batch **batch);

/* Lets several threads share a range, each with the same window on its own duplicate of the log.
 * The window passes over its ticks before `first`, which must be later than any that it has given,
 * and then ends with `last`: the tick before the next keyframe, or UINT64_MAX if the range has none
 * left or the log is a folder. Another call moves it on to a later such stretch. */
LOGCTL_API void logctl_window_stretch(logctl_window *window, uint64_t first, uint64_t *last);

/* One table of a window on several. This struct never grows. */
typedef struct logctl_window_part {
    logctl_table table;
    const logctl_window_options *options; /* or NULL */
} logctl_window_part;

/* Opens a window on several tables, which replays the log once for them all. `every`,
 * `start_at_from`, `progress` and `batch_bytes` are the first part's, and the bytes are those of
 * all parts together. logctl_window_next moves them all on, and lends the first one's batch. */
LOGCTL_API logctl_status logctl_window_open_parts(logctl_log *log, const logctl_window_part *parts,
                                                  size_t count, uint64_t from, uint64_t to,
                                                  logctl_window **window);

/* A part's batch, after logctl_window_next gave LOGCTL_OK and until it is called again. NULL if
 * there is no such part. */
LOGCTL_API const logctl_batch *logctl_window_batch(logctl_window *window, size_t part);

/* ---- Conditions: when some row first meets one ---------------------------------------------- */

/* A condition is up to 64 comparisons, KEY OP VALUE, joined by "and". OP is one of < <= == != >= >.
 *     energy < 0.5 and state == FLEE and body.pos[1] >= -2 and name != "Ada L"
 * KEY is a column of the table whose rows are tested, or a key's whole name; one of another table
 * is looked up there by rid. An integer is compared exactly, and a fixed-point key by its value.
 * For a float key, VALUE is first rounded to its type. A NaN passes only "== nan" and != a number.
 * Strings are compared bytewise. An absent cell passes nothing, but an absent tag is false. A
 * mistake's message shows its place.
 *
 * A condition is about one or more tables: among those that have its first key, the ones that have
 * the most of its other keys. In a tie, event tables give way to the others. This call checks a
 * condition, and gives the first of those tables and their count. */
LOGCTL_API logctl_status logctl_condition_table(const logctl_codebook *codebook, const char *text,
                                                logctl_table *table, uint32_t *count);

/* A finder lists the recorded ticks at whose end some row meets a condition. It decodes only the
 * keys concerned, and after its first tick it tests only what changed. */
typedef struct logctl_finder logctl_finder;

typedef struct logctl_finder_options {
    size_t size;
    const char *condition;
    bool nan;          /* in place of a condition: the row has a NaN or an infinity in any key */
    const char *table; /* test this table's rows; NULL means all that the condition is about */
    const char *const *keys; /* with nan, globs: look in these keys only; none means all */
    size_t key_count;
    size_t limit; /* list the cells of at most this many rows (20) */
    logctl_progress progress;
    void *context;
} logctl_finder_options;

/* This struct never grows. */
typedef struct logctl_table_rows {
    logctl_table table;
    logctl_rows rows; /* at least 1, in rid order; their names are contiguous in memory */
} logctl_table_rows;

/* This struct never grows. */
typedef struct logctl_found_cell {
    logctl_table table; /* of the row that was found; the key may be another's */
    logctl_key key;
    logctl_value rid;
    logctl_value value;
} logctl_found_cell;

typedef struct logctl_finding {
    uint64_t tick;
    uint64_t row_count; /* over all tables */
    size_t table_count; /* those with such a row, in the order of their numbers */
    const logctl_table_rows *tables;
    size_t cell_count;
    const logctl_found_cell
        *cells; /* by row: those that were compared or, with nan, are not finite */
} logctl_finding;

/* Covers the recorded ticks from `from` to `to`, both included. */
LOGCTL_API logctl_status logctl_finder_open(logctl_log *log, uint64_t from, uint64_t to,
                                            const logctl_finder_options *options,
                                            logctl_finder **finder);
LOGCTL_API void logctl_finder_close(logctl_finder *finder);

/* Lends the next such tick with all its rows that meet the condition, until the next call on the
 * finder; LOGCTL_END if there is none. After a failure, close the finder. */
LOGCTL_API logctl_status logctl_finder_next(logctl_finder *finder, const logctl_finding **finding);

/* ---- History: every change to one row ------------------------------------------------------- */

typedef struct logctl_history logctl_history;

typedef enum logctl_change_kind {
    LOGCTL_CHANGE_CELL = 0,    /* a cell of a live row was set or unset */
    LOGCTL_CHANGE_BORN = 1,    /* a cell with which the row began */
    LOGCTL_CHANGE_DELETED = 2, /* a cell with which it ended */
    LOGCTL_CHANGE_CARRIED = 3  /* a cell that it had at the first tick of a pruned log */
} logctl_change_kind;

typedef struct logctl_change {
    uint64_t tick;
    logctl_change_kind kind;
    logctl_key key;
    logctl_value before;
    logctl_value after;
    const char *phase; /* that made the change, with the option `phases`; NULL if it has no name */
} logctl_change;

/* A change's kind describes the whole row, even if only some of its keys are chosen. */
typedef struct logctl_history_options {
    size_t size;
    const logctl_key *keys; /* these keys of the table only, in this order; NULL means all */
    size_t key_count;
    bool phases; /* list the changes of each phase, and not the net changes of each tick */
    logctl_progress progress;
    void *context;
} logctl_history_options;

/* In place of a history's table: follow the rid through every table, as for an entity of an ECS.
 * The keys may then be of any tables with that kind of rid. NULL means all those but events. */
#define LOGCTL_ALL_TABLES UINT32_MAX

/* Covers the recorded ticks from `from` to `to`, both included. `rid` is a LOGCTL_U64 or, in a
 * table with string rids, a LOGCTL_STR. In an event table each record is born, and none is deleted.
 */
LOGCTL_API logctl_status logctl_history_open(logctl_log *log, logctl_table table, logctl_value rid,
                                             uint64_t from, uint64_t to,
                                             const logctl_history_options *options,
                                             logctl_history **history);
LOGCTL_API void logctl_history_close(logctl_history *history);

/* Lends the next change, by tick, phase and the order of the keys, until the next call on the
 * history; LOGCTL_END after the last. After a failure, close the history. */
LOGCTL_API logctl_status logctl_history_next(logctl_history *history, const logctl_change **change);

/* ---- Series: a table's values over time, for drawing ---------------------------------------- */

/* This struct never grows. */
typedef struct logctl_point {
    uint64_t tick;
    double value; /* finite */
    bool joined;  /* the line runs to it from the point before */
} logctl_point;

/* One quantity over any number of ticks. They fall into buckets of equal width, and each bucket
 * gives its first, lowest, highest and last point. So every point is a true one, and no spike is
 * lost; only a break inside a bucket is. This struct never grows. */
typedef struct logctl_line {
    size_t count;
    const logctl_point *points; /* by tick */
} logctl_line;

typedef struct logctl_key_series {
    logctl_key key;
    logctl_line least, mean, greatest; /* of each tick's finite cells; a bool or a tag is 0 or 1 */
    logctl_line cells;                 /* how many are present */
    logctl_line not_finite;    /* how many are NaN or infinite, at the ticks that have any */
    uint64_t not_finite_count; /* summed over all ticks */
    uint64_t most_cells;       /* at any one tick */
} logctl_key_series;

/* Ticks that damage keeps from being replayed, both included. This struct never grows. */
typedef struct logctl_gap {
    uint64_t from;
    uint64_t to;
    const char *message;
} logctl_gap;

typedef struct logctl_series {
    uint64_t tick_count; /* replayed; if 0, the next two mean nothing */
    uint64_t first_tick;
    uint64_t last_tick;
    logctl_line rows; /* how many are live */
    size_t key_count;
    const logctl_key_series *const *keys;
    size_t gap_count;
    const logctl_gap *gaps; /* by tick */
} logctl_series;

typedef struct logctl_series_options {
    size_t size;
    const logctl_key *keys; /* in this order; NULL means all of the table's that are no str */
    size_t key_count;       /* may be 0, for the rows alone */
    logctl_value rid;       /* if it is present, this row alone */
    size_t buckets;         /* the most that a line has (1024) */
    logctl_progress progress;
    void *context;
} logctl_series_options;

/* Replays every recorded tick from `from` to `to`, both included, once for all the keys. Damage is
 * no failure: it leaves a gap, up to the next sound keyframe. If `progress` stops the call, *series
 * has the ticks so far; after any other failure it is NULL. Freeing NULL is allowed. */
LOGCTL_API logctl_status logctl_read_series(logctl_log *log, logctl_table table, uint64_t from,
                                            uint64_t to, const logctl_series_options *options,
                                            logctl_series **series);
LOGCTL_API void logctl_series_free(logctl_series *series);

/* ---- Comparison: where two runs differ ------------------------------------------------------ */

/* Two logs are compared at every tick that either recorded inside their overlap. Keys are matched
 * by name. Equal types compare by bits; different numeric types (bool is 0 or 1) by exact value,
 * with any NaN equal to any other. A string rid never matches a number. Equal values still differ
 * if the logs give their grid or vector two shapes, or are enums that label them otherwise. So do
 * fixed-point keys of two scales, unless a tolerance covers their values. All ticks, in options and
 * in results, are in A's numbering.
 *
 * A pruned tick whose hash was kept is compared by that. It is undecided if the hashes cannot tell:
 * as when they differ, and globs, rids or tolerances might excuse that. So is a tick in a
 * logctl_loss, unless common_ticks leaves it out. */
typedef struct logctl_comparison logctl_comparison;

typedef enum logctl_tolerance_kind {
    LOGCTL_TOLERANCE_ABS = 0, /* |a - b| <= bound */
    LOGCTL_TOLERANCE_REL = 1, /* |a - b| / max(|a|, |b|) <= bound */
    LOGCTL_TOLERANCE_ULP = 2  /* floats at most `bound` steps apart; an f64 beside an f32 is first
                                 rounded to f32. Steps are those of 16-bit floats if either key
                                 is_half and both values are such floats */
} logctl_tolerance_kind;

/* For each kind, a key takes the last tolerance whose glob matches it, or else the last that has no
 * glob. Two integers or floats are equal if they are within any of their key's bounds. Under any
 * bound, even 0, -0.0 equals 0.0, a NaN equals every NaN and nothing else, and an infinity equals
 * only itself. No bound applies to a reference. This struct never grows. */
typedef struct logctl_tolerance {
    const char *keys; /* a glob; NULL means all keys */
    logctl_tolerance_kind kind;
    double bound; /* finite, and not negative */
} logctl_tolerance;

typedef enum logctl_sort {
    LOGCTL_SORT_KEY = 0, /* by system order (keys without a system last), key name and rid */
    /* The largest error first: a NaN or an infinity against another value, then cells that one run
     * lacks, then numbers by |a - b|, then strings and references, and last signed zeros and NaN
     * payloads. Ties are sorted by key. At each tick, this costs a pass over the cells that differ.
     */
    LOGCTL_SORT_ERROR = 1
} logctl_sort;

/* A glob (see logctl_key_matches) that matches no key of either log fails with LOGCTL_E_MISSING. */
typedef struct logctl_compare_options {
    size_t size;
    uint64_t from; /* leave out the ticks before this one */
    uint64_t to;   /* and, if has_to is set, those after this one */
    bool has_to;
    bool overlap;      /* the logs need not span the same ticks */
    bool common_ticks; /* compare only at ticks that both recorded */
    size_t limit;      /* list at most this many differences (20); all are counted */
    logctl_progress progress;
    void *context;
    const char *const *keys; /* globs: compare these keys only; none means all */
    size_t key_count;
    const char *const *ignore; /* globs: and leave these out */
    size_t ignore_count;
    const logctl_tolerance *tolerances;
    size_t tolerance_count;
    int64_t offset;   /* A's tick T is compared with B's tick T + offset */
    bool follow;      /* wait for the ticks that a live writer adds: see logctl_compare_next */
    bool cosmetic;    /* also compare the keys that either log calls cosmetic, at every tick */
    bool kept_hashes; /* no effect: they are always compared */
    const logctl_value *rids; /* compare these rows only, in every table; none means all */
    size_t rid_count;         /* each is a LOGCTL_U64 or a LOGCTL_STR */
    logctl_sort sort;         /* of a divergence's differences */
} logctl_compare_options;

/* One cell that differs. */
typedef struct logctl_difference {
    const logctl_key_info *key; /* from log A, unless only B has the key or names its system */
    logctl_value rid;           /* a LOGCTL_U64 or a LOGCTL_STR */
    logctl_value a;
    logctl_value b;
    bool has_ulp;  /* both are floats of one type, and neither is NaN */
    uint64_t ulp;  /* steps from one to the other; -0.0 is 0 steps from 0.0 */
    bool row_in_a; /* the row is live in that run, whether or not it has this cell */
    bool row_in_b;
    /* "row only in A", "row only in B", "shapes differ", "labels differ", "scales differ",
     * "signed zero" or "NaN payload"; else NULL. Static. */
    const char *label;
    const logctl_key_info *key_a; /* as each log declares it; `key` if that log lacks it */
    const logctl_key_info *key_b;
} logctl_difference;

/* Differences that have no finite |a - b|, and so are in no max_error. */
enum logctl_unsized_flags {
    LOGCTL_NOT_FINITE = 1, /* a NaN or an infinity against another value, or an overflow */
    LOGCTL_ABSENT = 2      /* a cell that only one run has */
};

/* The cells of one key that differ at one tick. */
typedef struct logctl_key_divergence {
    const logctl_key_info *key; /* as in a difference, and the same pointer at every tick; valid
                                   until its log is closed */
    bool is_event;              /* of an event table */
    uint64_t count;             /* cells that differ; at least 1 */
    double max_error; /* the largest finite |a - b| among them; 0 if none has one, as with strings,
                         absent cells, NaNs and infinities */
    size_t listed;
    const logctl_difference *const *differences; /* the first of them by rid; at least 1 */
    uint32_t unsized;                            /* logctl_unsized_flags */
} logctl_key_divergence;

/* One tick at which the worlds differ. Cells within their tolerance count as equal. */
typedef struct logctl_divergence {
    uint64_t tick;
    bool recorded_in_a;
    bool recorded_in_b;
    uint64_t count; /* cells that differ; 0 if only hashes were compared */
    size_t listed;
    /* The first of them, in the order of the option `sort`. */
    const logctl_difference *const *differences;
    uint64_t row_count; /* rows with such a cell, over all tables */
    double max_error;   /* the largest of the keys' */
    size_t key_count;
    const logctl_key_divergence *const *keys; /* all that differ, by system and name */
    uint64_t hash_a; /* the world hash of each run's last recorded tick at or before this one */
    uint64_t hash_b;
    uint32_t unsized; /* all the keys' */
} logctl_divergence;

/* A compared key that has a precision in either log; 0 means exact. If the two differ, then even
 * equal runs differ in this key. A log that lacks the key counts as having the other's. */
typedef struct logctl_rounded_key {
    const char *name;
    double a;
    double b;
} logctl_rounded_key;

typedef struct logctl_comparison_info {
    uint64_t tick_count; /* compared so far; if 0, the next two mean nothing */
    uint64_t first_tick;
    uint64_t last_tick;
    bool spans_differ;  /* between `from` and `to`; never with the option `overlap` */
    uint64_t span_tick; /* if so, the first tick that lies in one span only */
    bool span_in_a;     /* and whether that span is A's */
    /* The equal ticks that the latest logctl_compare_next passed before it found a divergence or
     * the end. So last_equal is the last equal tick before that divergence. If there was an earlier
     * divergence, first_equal is the tick at which the runs converged. */
    uint64_t equal_count; /* if 0, the next two mean nothing */
    uint64_t first_equal;
    uint64_t last_equal;
    size_t rounded_count;
    const logctl_rounded_key *const *rounded; /* in the order of a listing */
    size_t cosmetic_count; /* keys that were left out only because they are cosmetic */
    bool keys_chosen;      /* globs were given, in the options or with a list of hashes */
    /* Ticks that are lost, or at which hashes alone could not tell. They are in no count above, and
     * the runs may differ there. */
    uint64_t undecided_count; /* if 0, the next means nothing */
    uint64_t first_undecided;
    size_t rids_not_found; /* once the runs are found the same: chosen rids that named no row */
    /* A copy of those that it was opened with. A list of hashes gives it its globs. */
    const logctl_compare_options *options;
} logctl_comparison_info;

/* `a` and `b` may be one handle. Fails with LOGCTL_E_RANGE if they do not overlap, and with
 * LOGCTL_E_INVALID if each has a "dt" and the two differ. */
LOGCTL_API logctl_status logctl_compare_open(logctl_log *a, logctl_log *b,
                                             const logctl_compare_options *options,
                                             logctl_comparison **comparison);

/* One side of a comparison: a log, or else the hashes of a run whose log is elsewhere. */
typedef struct logctl_run {
    size_t size;
    logctl_log *log;
    const char *name;      /* for messages; NULL means a log's path */
    size_t count;          /* of the next two, which are borrowed until the comparison is closed */
    const uint64_t *ticks; /* increasing */
    const uint64_t *hashes;
    const char *const *keys; /* the globs that the hashes were made with: see logctl_hasher_open */
    size_t key_count;
    const char *const *ignore;
    size_t ignore_count;
    bool events_sorted; /* the hashes count events in the order that a folder of parts gives them */
} logctl_run;

/* Fills in a run, which has only its size and name, from the text that `logctl hash` writes. Any
 * other is LOGCTL_E_FORMAT. Whatever the result, the second call frees what the first added. */
LOGCTL_API logctl_status logctl_hash_list_read(logctl_read read, void *source, logctl_run *run);
LOGCTL_API void logctl_hash_list_free(logctl_run *run);

/* Like logctl_compare_open, for two runs. If either is a list of hashes, only hashes are compared.
 * Then a tick that a run did not record has the hash of its previous one, and a divergence lists no
 * cells. A log is hashed with the list's globs. Other globs, in the options or in a second list,
 * are refused, as are tolerances and `cosmetic`. */
LOGCTL_API logctl_status logctl_compare_open_runs(const logctl_run *a, const logctl_run *b,
                                                  const logctl_compare_options *options,
                                                  logctl_comparison **comparison);
LOGCTL_API void logctl_compare_close(logctl_comparison *comparison);

/* Lends the next tick that differs, until the next call on the comparison; the first call finds the
 * first divergence. LOGCTL_END if no further tick differs; if the first call returns that and the
 * spans do not differ, the runs are the same. It returns LOGCTL_E_RANGE instead if there was no
 * tick or no cell to compare, or if some tick was undecided. With `follow`, LOGCTL_AGAIN while the
 * answer waits for a live writer: pause, refresh the logs and call again. A followed log that is
 * stale or was truncated gives LOGCTL_E_CHANGED. After a failure, close the comparison. */
LOGCTL_API logctl_status logctl_compare_next(logctl_comparison *comparison,
                                             const logctl_divergence **divergence);

/* Valid until the comparison is closed, and updated as the comparison moves on. */
LOGCTL_API const logctl_comparison_info *logctl_compare_info(const logctl_comparison *comparison);

/* ---- The verdict: what is known about the first divergence ---------------------------------- */

typedef enum logctl_reason {
    LOGCTL_REASON_NONE = 0,  /* the runs are the same */
    LOGCTL_REASON_CELLS = 1, /* their worlds differ at some tick */
    LOGCTL_REASON_SPAN = 2   /* no cell differs, but one run covers a tick that the other lacks */
} logctl_reason;

/* A run's inputs are its event table named "input". They are compared exactly, whatever the globs
 * and tolerances, at all compared ticks up to the divergence. */
typedef enum logctl_inputs {
    LOGCTL_INPUTS_UNKNOWN = 0, /* neither run has inputs, or the cells to tell are lacking */
    LOGCTL_INPUTS_SAME = 1,
    LOGCTL_INPUTS_DIFFER = 2
} logctl_inputs;

typedef struct logctl_run_info {
    const char *name;    /* the name given to the run, or else its log's path */
    logctl_log *log;     /* NULL for a list of hashes */
    uint64_t first_tick; /* both in the run's own numbering */
    uint64_t last_tick;
    const char *refusal; /* these two are its log's: if not NULL, it may lack part of the run */
    uint64_t refusal_tick;
    bool may_be_cut;     /* the tick of the divergence has a logctl_cut in this run, */
    bool is_unconfirmed; /* or may be a misprediction */
    const char *part;    /* in a folder, the part that has the row of the verdict's `largest` */
} logctl_run_info;

/* A metadata entry with a different value in each log; NULL if that log lacks it. */
typedef struct logctl_meta_difference {
    const char *name;
    const char *a;
    const char *b;
} logctl_meta_difference;

/* The last changes to a row before the divergence, from about 256 recorded ticks at most: up to
 * three of the key that differs, and three of the row's other chosen keys. Ticks are the run's own.
 */
typedef struct logctl_row_past {
    const logctl_difference *cell; /* the one that differs */
    const logctl_run_info *run;    /* A, unless only B has the row */
    const char *table;
    uint64_t from; /* the earliest tick that was looked at */
    size_t count;
    const logctl_change *const *changes; /* oldest first, with the key numbers of that run */
} logctl_row_past;

/* What the phases of the first differing tick say. Only LOGCTL_BLAME_PHASE proves which system is
 * at fault; with any other value, the verdict's system is a guess. */
typedef enum logctl_blame {
    LOGCTL_BLAME_NONE = 0,          /* no cell is known to differ */
    LOGCTL_BLAME_PHASE = 1,         /* the worlds were equal before a phase, and differ after it */
    LOGCTL_BLAME_PHASES_DIFFER = 2, /* likewise, but the runs were not in the same phase */
    LOGCTL_BLAME_NO_PHASES = 3,     /* neither run has phases in that tick */
    LOGCTL_BLAME_ONE_SIDED = 4,     /* only one run has phases in it */
    LOGCTL_BLAME_UNRECORDED = 5,    /* only one run recorded the tick */
    LOGCTL_BLAME_EARLIER = 6,       /* the worlds were not seen equal just before: they differed,
                                       or the tick is a log's first, or it follows a gap */
    LOGCTL_BLAME_SCRATCH = 7 /* before the phase they differed, but only in cells that heal */
} logctl_blame;

/* The first phase of a tick from which on some cell differs until the tick's end. Phases are
 * matched by name. */
typedef struct logctl_phase_divergence {
    const char *name;     /* name_a, or else name_b; NULL for the writes after the last phase */
    const char *name_a;   /* the phase that each run had just passed, */
    const char *name_b;   /* or NULL if it had no named phase there */
    const char *previous; /* the last phase after which the worlds were equal, or NULL */
    /* The cells that also differ at the tick's end, as they stood after the phase. Its hashes are
     * those of the tick's end. */
    const logctl_divergence *divergence;
    /* With LOGCTL_BLAME_SCRATCH, the phase after `previous`, and the first key to differ then. */
    const char *scratch_phase;
    const logctl_key_info *scratch_key;
    size_t move;        /* of the tick, for logctl_pair_seek */
    size_t occurrence;  /* which of the tick's phases of that name it is, from 1, */
    size_t occurrences; /* and how many there are */
    /* Where only the trail is left, the keys that differ after the phase and at the tick's end. */
    size_t trail_key_count;
    const logctl_key_info *const *trail_keys;
} logctl_phase_divergence;

/* The next three are clues. They suggest a cause, prove nothing, and never make runs differ. */

/* Where the runs first wrote the same rows of a table in different orders. */
typedef struct logctl_row_order {
    const char *table;
    uint64_t tick;
    const char *phase; /* NULL if it has no name */
} logctl_row_order;

/* A row of A, and a row of B with the same values under another rid. */
typedef struct logctl_relabelled_row {
    const logctl_table_info *table; /* A's */
    logctl_value a;
    logctl_value b;
} logctl_relabelled_row;

/* What the cells that differ look like. More kinds may be added. */
typedef enum logctl_pattern_kind {
    LOGCTL_PATTERN_NONE = 0,
    LOGCTL_PATTERN_LAST_BITS = 1, /* all, of every key, are floats that differ as by round-off */
    LOGCTL_PATTERN_POINTER = 2,
    LOGCTL_PATTERN_FILL = 3, /* such as 0xcdcdcdcd */
    LOGCTL_PATTERN_CLOCK = 4,
    LOGCTL_PATTERN_EXCHANGED = 5, /* the same values are in other rows */
    LOGCTL_PATTERN_BEHIND = 6,    /* one run has the other's values some ticks later */
    LOGCTL_PATTERN_UNWRITTEN = 7, /* one run has the rows without the cells */
    LOGCTL_PATTERN_ZERO = 8,      /* they are all 0 in one run */
    LOGCTL_PATTERN_UNCHANGED = 9, /* one run left them as they were */
    LOGCTL_PATTERN_PLANES = 10,   /* they lie along a few lines or planes of a grid */
    LOGCTL_PATTERN_ONE_ROW = 11,
    LOGCTL_PATTERN_ALL_ROWS = 12, /* or nine in ten */
    LOGCTL_PATTERN_BALANCED = 13  /* the errors of a few rows cancel */
} logctl_pattern_kind;

typedef struct logctl_pattern {
    logctl_pattern_kind kind;
    bool in_a; /* the runs that show it: one, or both */
    bool in_b;
    bool is_event;
    const logctl_key_info *key; /* that shows it */
    uint64_t count;             /* of its cells that differ */
    uint64_t row_count;         /* of its table */
    uint64_t ticks;             /* by which the run is behind, or 0 */
} logctl_pattern;

typedef struct logctl_verdict {
    logctl_reason reason;
    uint64_t tick; /* of the divergence, or the first that only one run covers */
    double dt;     /* the time per tick; 0 if neither log has a positive "dt" */
    const logctl_run_info *a;
    const logctl_run_info *b;
    const logctl_comparison_info *compared;
    const logctl_divergence *divergence; /* NULL unless the reason is LOGCTL_REASON_CELLS */
    /* The name of `phase`. Without one, the earliest system whose keys differ. May be NULL. */
    const char *system;
    logctl_inputs inputs;
    uint64_t input_tick; /* the first tick at which the inputs differ, if they do */
    size_t meta_count;
    const logctl_meta_difference *const *meta; /* in A's order, then those that only B has */
    /* The past of `largest`. NULL if it was not asked for, for an event, at a run's first tick, and
     * if the ticks before are damaged. */
    const logctl_row_past *past;
    logctl_blame blame;
    const logctl_phase_divergence *phase; /* NULL if no phase is blamed */
    /* The first cell by LOGCTL_SORT_ERROR after that phase, or else at the tick's end. It is an
     * event only if nothing else differs, and NULL if no cell is known to differ. */
    const logctl_difference *largest;
    double largest_error; /* its |a - b|, or 0 unless that is a finite number */
    /* Each run's mark on the tick of the divergence, or NULL if it has none there. */
    const logctl_cut *cut_a;
    const logctl_cut *cut_b;
    const logctl_row_order *order; /* NULL if there is none up to the divergence */
    /* The rest are of the cells after the phase that is blamed, or else at the tick's end. */
    uint64_t relabelled_count;
    size_t relabelled_listed;                       /* at most the option `limit` */
    const logctl_relabelled_row *const *relabelled; /* by table, and by A's rid */
    const logctl_pattern *pattern;                  /* the most telling one, or NULL */
    /* Where a run has only the trail of the tick, the keys that differ at its end. */
    size_t trail_key_count;
    const logctl_key_info *const *trail_keys;
} logctl_verdict;

/* Finds the first divergence, unless the comparison is at it already, and lends the verdict until
 * the comparison is next used or a log is refreshed. Runs that are the same have a verdict too.
 * `with_past` costs a few short replays, for `past` and the patterns BEHIND and UNCHANGED. Returns
 * LOGCTL_AGAIN as logctl_compare_next does, and fails with LOGCTL_E_INVALID once the comparison has
 * moved past the first divergence. */
LOGCTL_API logctl_status logctl_compare_verdict(logctl_comparison *comparison, bool with_past,
                                                const logctl_verdict **verdict);

/* ---- The spread: how a difference grows ----------------------------------------------------- */

/* Consecutive compared ticks that all differ. This struct never grows. */
typedef struct logctl_stretch {
    uint64_t from;
    uint64_t to;
    bool converged;        /* the runs are equal at the next compared tick, */
    uint64_t converged_at; /* which is this one */
} logctl_stretch;

typedef struct logctl_key_spread {
    const logctl_key_info *key; /* as in a logctl_difference */
    uint64_t onset;             /* the first tick at which it differs */
    uint64_t last_tick;
    uint64_t tick_count; /* how many ticks it differs at */
    uint64_t most_cells; /* the most cells that differ at any one tick */
    double max_error;
    uint32_t unsized; /* logctl_unsized_flags, of all those ticks */
    double rel_error; /* the largest |a - b| / max(|a|, |b|) */
    double rms_error; /* the largest at any one tick, over the cells that A has of the key */
} logctl_key_spread;

/* How the error grows. It is a clue, and needs no threshold. */
typedef enum logctl_growth {
    LOGCTL_GROWTH_NONE = 0,      /* no cell is known to differ */
    LOGCTL_GROWTH_ROUND_OFF = 1, /* it begins in the last digits of floats, and grows steadily */
    LOGCTL_GROWTH_LEAP = 2,      /* it leaps, as round-off does not */
    LOGCTL_GROWTH_THRESHOLD = 3, /* it leaps, but round-off may have tipped a threshold by then */
    LOGCTL_GROWTH_UNKNOWN = 4    /* it is large, and grew in ticks that were not compared */
} logctl_growth;

/* Where the error leaps. A comparison of only the keys `glob`, which adds the absolute `tolerance`
 * to this one's options, first differs at `tick`. */
typedef struct logctl_jump {
    uint64_t tick;
    const logctl_key_info *key; /* as in a logctl_difference */
    const char *phase;          /* after which it leapt; NULL if none can be named */
    size_t occurrence;          /* these two are as in a logctl_phase_divergence, or 0 */
    size_t occurrences;
    double before;    /* the key's largest error before the tick, and at it */
    double after;     /* 0 if it is no finite error that leapt */
    uint32_t unsized; /* logctl_unsized_flags, of the key at the tick */
    const char *glob;
    double tolerance;
    bool recorded_in_both;
    bool has_previous;      /* the cells of an earlier tick were compared, */
    uint64_t previous_tick; /* of which this is the last */
    const logctl_table_info *table;
    uint64_t rows; /* in which the key is beyond the tolerance at the tick's end */
    size_t listed;
    const logctl_value *rids; /* of the first few by LOGCTL_SORT_ERROR */
    uint32_t rank;            /* the grid's, if all the rows lie in one; else 0 */
    const uint64_t *box_from; /* their lowest coordinate on each axis, */
    const uint64_t *box_to;   /* and their highest */
} logctl_jump;

/* A summary of the ticks compared so far. Its size does not grow with their number. */
typedef struct logctl_spread {
    /* The latest step: a tick that differs, or the tick at which the runs are equal again. */
    uint64_t step_tick;
    const logctl_divergence *step; /* NULL if the runs are equal there */

    logctl_reason reason; /* these two are as in a verdict */
    uint64_t tick;
    const logctl_comparison_info *compared;
    uint64_t tick_count; /* how many ticks differ; if none, all that follows is zero */
    uint64_t most_rows;  /* the most rows that differ at one tick, and the first such tick */
    uint64_t most_rows_tick;
    double max_error; /* 0 if no difference has a finite size; the next two then mean nothing */
    uint64_t max_error_tick;
    const logctl_key_info *max_error_key;
    uint64_t stretch_count;
    size_t stretches_listed;
    const logctl_stretch *stretches; /* the first few */
    logctl_stretch last_stretch;
    uint64_t first_count; /* how many cells differ at the first divergence */
    size_t first_listed;
    const logctl_difference *const *first_differences; /* that divergence's listing */
    size_t key_count;
    const logctl_key_spread *const *keys; /* by onset, then in the order of a listing */
    /* The first key and tick to have LOGCTL_NOT_FINITE, and LOGCTL_ABSENT. NULL if none has. */
    const logctl_key_info *not_finite_key;
    uint64_t not_finite_tick;
    const logctl_key_info *absent_key;
    uint64_t absent_tick;
    uint64_t hashed_count;    /* of the ticks that differ, those whose cells are unknown */
    const logctl_run_info *a; /* as in a verdict, and never NULL */
    const logctl_run_info *b;
    /* A leap across ticks that were not recorded is judged a step later. */
    logctl_growth growth;
    const logctl_jump *jump; /* the first of that kind; NULL for none and for round-off */
} logctl_spread;

/* Moves on by one step, and lends the spread until the comparison is next used. Returns LOGCTL_END,
 * with the whole spread, when there is no further step, and LOGCTL_AGAIN as logctl_compare_next
 * does. It may follow a verdict, but fails with LOGCTL_E_INVALID if logctl_compare_next has passed
 * over a tick that differs. After another failure, close the comparison. */
LOGCTL_API logctl_status logctl_compare_spread(logctl_comparison *comparison,
                                               const logctl_spread **spread);

/* Some neighbouring ticks that differ or are undecided; equal ticks may lie among them. This struct
 * never grows. */
typedef struct logctl_period {
    uint64_t from, to;  /* the first and the last of them */
    uint64_t differing; /* how many differ, */
    uint64_t hashed;    /* how many of those have only hashes, */
    uint64_t undecided; /* and how many are undecided */
    uint64_t most_rows; /* these three are as in a spread */
    double max_error;
    uint32_t unsized;
    bool follows; /* no equal tick lies between it and the period before */
} logctl_period;

typedef struct logctl_timeline {
    size_t count;
    const logctl_period *periods;
    uint64_t reached; /* the last tick that was looked at, or 0 */
} logctl_timeline;

/* Takes a new comparison to its end, and returns LOGCTL_END. A period holds the ticks that have one
 * quotient by `width`. The timeline is lent until the comparison is closed, and after a failure it
 * has the ticks up to there. A logctl_loss is in no period, so having none does not show that the
 * runs are the same. */
LOGCTL_API logctl_status logctl_compare_timeline(logctl_comparison *comparison, uint64_t width,
                                                 const logctl_timeline **timeline);

/* ---- Pairs: two runs side by side, at any tick and phase ------------------------------------ */

/* Ticks are in A's numbering, and an array of two is for A and then B. */
typedef struct logctl_pair logctl_pair;

/* The phases of a tick are paired by name and occurrence, as for blame, into moves. This struct
 * never grows. */
typedef struct logctl_phase_move {
    const char *names[2]; /* NULL if the phase has none, or the run does not move */
    bool moves[2];        /* the run passes a phase */
    bool is_even;         /* afterwards, each phase that they share is behind both or neither */
    bool is_alone;        /* the other run had finished the tick */
} logctl_phase_move;

typedef struct logctl_moment {
    uint64_t tick;
    logctl_cursor *cursors[2]; /* to read, and not to move; NULL where the log has no cells */
    bool recorded[2];
    size_t move_count; /* 0 if neither run has phases in the tick */
    const logctl_phase_move *moves;
    size_t made;              /* how many of them are behind the runs */
    const char *not_compared; /* why the worlds are not compared here, or NULL. Static. */
} logctl_moment;

#define LOGCTL_TICK_END SIZE_MAX
#define LOGCTL_NO_ROW UINT32_MAX

/* This struct never grows. */
typedef struct logctl_key_mask {
    const logctl_key_info *key; /* as in a logctl_difference */
    const uint8_t *mask;        /* the paired rows in which it differs */
} logctl_key_mask;

/* The rows of one table that either run has, in rid order, with numbers before strings. */
typedef struct logctl_paired_rows {
    size_t count;
    const logctl_rows *rows[2]; /* each run's own */
    const uint32_t *indexes[2]; /* each paired row's place among those, or LOGCTL_NO_ROW */
    uint64_t not_finite[2];     /* how many have a NaN or an infinity in a chosen key */
    /* Each row's largest |a - b|: -1 if no cell differs, 0 if none that differs has a size,
     * infinity if one is absent or not finite, and NaN if `rids` leaves the row out. NULL, as all
     * below is zero, if the worlds are not compared. */
    const double *errors;
    uint64_t differing; /* rows */
    size_t key_count;
    const logctl_key_mask *keys; /* those that differ */
} logctl_paired_rows;

/* `b` may be NULL, and the runs need not be comparable. Close it before a log is refreshed. */
LOGCTL_API logctl_status logctl_pair_open(logctl_log *a, logctl_log *b,
                                          const logctl_compare_options *options,
                                          logctl_pair **pair);
LOGCTL_API void logctl_pair_close(logctl_pair *pair);

/* Whether the options `keys` and `ignore` choose a key. */
LOGCTL_API bool logctl_pair_chooses(logctl_pair *pair, const logctl_key_info *key);

/* Goes to the worlds after that move of a tick, from 0, or to the tick's end if it has no such
 * move. The moment is lent until the next seek. */
LOGCTL_API logctl_status logctl_pair_seek(logctl_pair *pair, uint64_t tick, size_t move,
                                          const logctl_moment **moment);

/* Lends the rows of the table of that name, until the next such call or seek. */
LOGCTL_API logctl_status logctl_pair_rows(logctl_pair *pair, const char *table,
                                          const logctl_paired_rows **rows);

/* ---- Grouping: which of many runs agree ----------------------------------------------------- */

/* All runs start in one group. A group splits at the earliest tick at which two of its runs differ:
 * in the order given, each run joins the first new group whose runs all agree with it up to and
 * including that tick. This is repeated until the runs of each group are the same. */

#define LOGCTL_NO_GROUP UINT32_MAX

typedef struct logctl_split {
    uint64_t tick;
    logctl_reason reason;
    const logctl_key_info *key; /* the first that differs; NULL if that is unknown, or if there are
                                   more than two new groups */
    uint32_t group_count;       /* new groups, numbered from 0 */
    uint32_t largest;           /* the one with the most runs; LOGCTL_NO_GROUP in a tie */
    const uint32_t *groups;     /* each run's new group; LOGCTL_NO_GROUP if it took no part */
    bool may_be_cut;     /* cells differ, and a run that took part has a logctl_cut at that tick */
    bool is_unconfirmed; /* likewise, for a tick that may be a misprediction */
    bool may_be_earlier; /* between two of the new groups, an earlier tick was undecided */
} logctl_split;

typedef struct logctl_grouping {
    size_t run_count;
    size_t split_count;                /* 0 if all runs are the same */
    const logctl_split *const *splits; /* by tick */
    uint32_t group_count;              /* final groups, numbered from 0 as they were formed */
    const uint32_t *groups;            /* each run's final group */
    bool rounded;                      /* a compared key has a precision in some run */
    bool refused;                      /* some run's log has a refusal */
} logctl_grouping;

/* Groups two or more runs. It reads each run's hashes once, and compares the cells of two runs only
 * where hashes cannot decide, as with globs and tolerances. The options `offset` and `follow` are
 * refused. Free the grouping before its logs are closed; freeing NULL is allowed. */
LOGCTL_API logctl_status logctl_group_runs(const logctl_run *const *runs, size_t count,
                                           const logctl_compare_options *options,
                                           logctl_grouping **grouping);
LOGCTL_API void logctl_grouping_free(logctl_grouping *grouping);

/* ---- Reports: those three as the command prints them ---------------------------------------- */

typedef enum logctl_report_format {
    LOGCTL_REPORT_TEXT = 0,
    LOGCTL_REPORT_JSON = 1,
    LOGCTL_REPORT_CSV = 2, /* of a spread only */
    /* Likewise: just the lines of its text that say how the error grows. It stops at a leap. */
    LOGCTL_REPORT_GROWTH = 3
} logctl_report_format;

typedef struct logctl_report_options {
    size_t size;
    logctl_report_format format;
    bool hex_rids;
    bool terminal; /* also escape the characters that would reorder a line */
    /* For a binding. In JSON, a rid or value that is no str is then {"type": "f32", "bits":
     * NUMBER}, and no other float looks like an integer. */
    bool typed;
    bool has_limit;
    size_t limit;       /* of a verdict's listed cells, and may be 0; without it, text shows 8 */
    logctl_write write; /* takes the report piece by piece; `text` must then be NULL */
    void *sink;
    bool omits_next; /* leaves out of a text the next command, which quotes the options */
    /* Set it if a run was made from a file that is no log. A command that the text suggests is then
     * one that takes such files, and has these words, which end with NULL. */
    const char *const *reading;
} logctl_report_options;

/* Each gives UTF-8 with a NUL at its end, the same in every locale. Free it with the last of these
 * calls; after a failure it is NULL, which is allowed there. */
LOGCTL_API logctl_status logctl_report_verdict(const logctl_verdict *verdict,
                                               const logctl_report_options *options, char **text);

/* Takes the spread's remaining steps, which JSON and CSV list. It may be called again for another
 * format, and logctl_compare_spread then lends the whole spread. `follow` is refused. */
LOGCTL_API logctl_status logctl_report_spread(logctl_comparison *comparison,
                                              const logctl_report_options *options, char **text);

/* `runs` are those that were grouped. */
LOGCTL_API logctl_status logctl_report_grouping(const logctl_grouping *grouping,
                                                const logctl_run *const *runs,
                                                const logctl_report_options *options, char **text);
LOGCTL_API void logctl_report_free(char *text);

/* ---- Copying ticks -------------------------------------------------------------------------- */

typedef struct logctl_copy_options {
    size_t size;
    bool resume; /* as the writer's option of that name */
    logctl_progress progress;
    void *context;
    /* For logctl_copy: from this log's first tick on, its tables stand in for the source's of the
     * same names. A tick that only the source has is then kept if another table changes in it. */
    logctl_log *overlay;
    bool trail; /* for logctl_copy to a writer with no ticks: copy the trail alone */
} logctl_copy_options;

/* Writes the recorded ticks from `from` to `to`, both included, to `writer`, with the log's
 * declarations and metadata. The first tick is written as a whole world. The source's tables
 * replace the writer's tables of the same name, so a copy into a new log has the same hashes. A
 * rounded key is refused if the writer has recorded it exactly, or has another step for it. If the
 * log has a trail, a new log gets that of all the other ticks up to `to`. A
 * copy that continues a log with other metadata fails with LOGCTL_E_CHANGED, unless it resumes. */
LOGCTL_API logctl_status logctl_copy(logctl_log *log, uint64_t from, uint64_t to,
                                     logctl_writer *writer, const logctl_copy_options *options);

/* A stream begins with these bytes. */
#define LOGCTL_STREAM_MAGIC "\x89LGC"

/* Like logctl_copy, from a stream that is called `name` in messages. If the stream is damaged or
 * lacks its end record, the whole ticks before that are written and the result is
 * LOGCTL_E_DAMAGED. */
LOGCTL_API logctl_status logctl_copy_stream(logctl_read read, void *source, const char *name,
                                            logctl_writer *writer,
                                            const logctl_copy_options *options);

/* ---- Upkeep --------------------------------------------------------------------------------- */

/* These permanently drop the ticks after, or before, a tick, in one transaction. At least one must
 * be left, and the log may have no writer. The file does not shrink, but later ticks reuse the
 * space. */
LOGCTL_API logctl_status logctl_truncate(const char *path, uint64_t after);
LOGCTL_API logctl_status logctl_prune(const char *path, uint64_t before);

/* Like logctl_prune, but keeps the trail of each dropped tick: its number, its world hash, and
 * after each phase part of the hash of each key that changed. Once a log has a trail, every
 * later pruning adds to it. A hasher lists its hashes, and a comparison finds the tick, the phase
 * and the keys from it. */
LOGCTL_API logctl_status logctl_prune_cells(const char *path, uint64_t before);

typedef struct logctl_sizes {
    const uint64_t *key_bytes;   /* stored for each key's cells, keyframes included */
    const uint64_t *table_bytes; /* for each table's rids, and for saying which rows change */
    uint64_t tick_bytes;         /* for the ticks and their hashes */
    size_t keyframe_count;
    const uint64_t *keyframe_ticks; /* a seek to these replays nothing */
} logctl_sizes;

/* Lends the stored sizes, without reading any cells. Valid until the log is next measured or
 * closed. */
LOGCTL_API logctl_status logctl_measure(logctl_log *log, const logctl_sizes **sizes);

/* Valid during the call that reports it. */
typedef struct logctl_damage {
    const char *message;
    bool loses_ticks; /* the recorded ticks from first_tick to last_tick cannot be replayed */
    uint64_t first_tick;
    uint64_t last_tick;
    bool loses_more; /* something else is lost, or may be: kept hashes, or ticks past the last */
} logctl_damage;

typedef struct logctl_check_options {
    size_t size;
    void (*report)(void *context, const logctl_damage *damage);
    logctl_progress progress;
    void *context;
} logctl_check_options;

/* Checks the index, every checksum, and every tick's hash by replay. Reports each piece of damage,
 * and then returns LOGCTL_E_DAMAGED. */
LOGCTL_API logctl_status logctl_verify(const char *path, const logctl_check_options *options);

/* Checks a log or a stream's file like logctl_verify, but without relying on the index, and writes
 * every tick that replays to its hash to `writer`. The file is only read. */
LOGCTL_API logctl_status logctl_salvage(const char *path, logctl_writer *writer,
                                        const logctl_check_options *options);

#ifdef __cplusplus
}
#endif

#endif
