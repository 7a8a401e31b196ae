#include "tracing.h"

#include "writes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* As in cli/check/trace_events.h. */
enum { UNWATCHED = 2, BY_VALUE = 3 };

enum { MOST_WRITERS = 4096, LINE_BYTES = 256 };
static const uint64_t ATTACH_NS = 120000000000U, LOOK_NS = 2000000U;

struct tracing {
    logctl_watch watch;
    struct os_mutex mutex; /* lanes may record on several threads */
    uint64_t process, from, tick, hint_size, hint, number;
    logctl_str folder, key, name, phase; /* in `request` */
    uint64_t anchor; /* the key's latest column before the watch began; hints count from it */
    bool is_watching;
    /* `spare` becomes `events`. It and its buffer are made beforehand. So the program's heap is
     * laid out the same whenever the events begin, and a hint from one run fits the next. */
    FILE *events, *spare;
    char buffer[LINE_BYTES];
    char path[OS_PATH_BYTES];
    char request[];
};

static void (*own_tracer)(logctl_watch *watch);

void logctl_set_tracer(void (*tracer)(logctl_watch *watch)) {
    own_tracer = tracer;
}

/* gdb has its breakpoint here. The store keeps the call from being optimised away. */
NOINLINE static void stop_for_gdb(logctl_watch *watch) {
    *(volatile uint64_t *)&watch->is_attached = true;
}

/* Decodes hex digits in place, up to a comma. */
static logctl_str take_text(char **at) {
    char *text = *at, *end = text;
    for (; (*at)[0] != ',' && (*at)[0] != '\0' && (*at)[1] != '\0'; *at += 2) {
        *end++ = (char)strtoul((const char[]){(*at)[0], (*at)[1], '\0'}, NULL, 16);
    }
    *at += **at != '\0';
    *end = '\0';
    return (logctl_str){text, (size_t)(end - text)};
}

static uint64_t take_number(char **at) {
    uint64_t number = strtoull(*at, at, 10);
    *at += **at != '\0';
    return number;
}

logctl_status lc_trace_open(struct writer *writer) {
    const char *request = getenv("LOGCTL_TRACE");
    if (request == NULL || *request == '\0') {
        return LOGCTL_OK;
    }
    struct tracing *tracing = calloc(1, sizeof *tracing + strlen(request) + 1);
    if (tracing == NULL) {
        return FAIL_MEMORY();
    }
    char *at = memcpy(tracing->request, request, strlen(request) + 1);
    uint64_t checker = take_number(&at);
    tracing->from = take_number(&at);
    tracing->tick = take_number(&at);
    tracing->hint_size = take_number(&at);
    tracing->hint = take_number(&at);
    tracing->number = take_number(&at);
    tracing->name = take_text(&at);
    tracing->key = take_text(&at);
    tracing->phase = take_text(&at);
    tracing->folder = take_text(&at);
    if (tracing->folder.size == 0 || !lc_os_invite_debugger(checker, &tracing->process)) {
        free(tracing);
        return LOGCTL_OK;
    }
    snprintf(tracing->path, sizeof tracing->path, "%s/linked", tracing->folder.data);
    FILE *mark = fopen(tracing->path, "wx");
    if (mark != NULL) {
        fclose(mark);
    }
    snprintf(tracing->path, sizeof tracing->path, "%s/spare-%" PRIu64 "-%" PRIuPTR,
             tracing->folder.data, tracing->process, (uintptr_t)tracing);
    tracing->spare = fopen(tracing->path, "a");
    if (tracing->spare != NULL) {
        setvbuf(tracing->spare, tracing->buffer, _IOFBF, sizeof tracing->buffer);
    }
    lc_os_mutex_init(&tracing->mutex);
    writer->tracing = tracing;
    return LOGCTL_OK;
}

/* Gives the spare file the first number that no other writer has. The tracer appends to it too. */
static FILE *create_events(struct tracing *tracing) {
    char spare[OS_PATH_BYTES];
    memcpy(spare, tracing->path, sizeof spare);
    for (int number = 0; tracing->spare != NULL && number < MOST_WRITERS; number++) {
        snprintf(tracing->path, sizeof tracing->path, "%s/%d", tracing->folder.data, number);
        int error = lc_os_rename_new(spare, tracing->path);
        if (error != EEXIST) {
            return error == 0 ? tracing->spare : NULL;
        }
    }
    return NULL;
}

PRINTS_AFTER_FIRST static void note(struct tracing *tracing, const char *format, ...) {
    if (tracing->events != NULL) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(tracing->events, format, arguments);
        va_end(arguments);
        fflush(tracing->events);
    }
}

static void begin_events(struct tracing *tracing) {
    if (tracing->events != NULL) {
        return;
    }
    tracing->events = create_events(tracing);
    tracing->watch.events = tracing->path;
    if (own_tracer != NULL) {
        note(tracing, "own\n");
        return;
    }
    note(tracing, "attach %" PRIu64 " %" PRIuPTR " %" PRIuPTR "\n", tracing->process,
         (uintptr_t)stop_for_gdb, (uintptr_t)&tracing->watch);
    struct os_event never = {0};
    uint64_t deadline = lc_os_now_ns() + ATTACH_NS;
    while (tracing->events != NULL && !*(volatile uint64_t *)&tracing->watch.is_attached &&
           lc_os_now_ns() < deadline) {
        lc_os_event_wait(&never, 0, lc_os_now_ns() + LOOK_NS);
    }
}

static void call_tracer(struct tracing *tracing) {
    if (tracing->events != NULL) {
        (own_tracer != NULL ? own_tracer : stop_for_gdb)(&tracing->watch);
    }
}

static void finish(struct tracing *tracing) {
    tracing->is_watching = false;
    tracing->watch.is_done = true;
    call_tracer(tracing);
    note(tracing, "done\n");
    if (tracing->spare != NULL) {
        fclose(tracing->spare);
    }
    tracing->events = tracing->spare = NULL;
}

void lc_trace_close(struct writer *writer) {
    finish(writer->tracing);
    lc_os_mutex_free(&writer->tracing->mutex);
    free(writer->tracing);
    writer->tracing = NULL;
}

/* A hint is twice an address's distance from the anchor, plus 1 if there is an anchor. Of a run
 * that restarts, one process has an anchor and the next has none, and a hint fits only its own
 * kind. */
static uint64_t hint_for(const struct tracing *tracing, uint64_t address) {
    return 2 * (address - tracing->anchor) + (tracing->anchor != 0);
}

static uint64_t hinted_address(const struct tracing *tracing) {
    return tracing->hint_size > 0 && tracing->hint % 2 == (tracing->anchor != 0)
               ? tracing->anchor + (uint64_t)((int64_t)(tracing->hint & ~(uint64_t)1) / 2)
               : 0;
}

/* The watch begins after tick `from` - 1, or at once if `from` is 0. */
static void begin_if_due(struct writer *writer) {
    struct tracing *tracing = writer->tracing;
    if (tracing->is_watching || tracing->watch.is_done ||
        (writer->has_ticks ? writer->last_tick + 1 : 0) < tracing->from) {
        return;
    }
    tracing->is_watching = true;
    tracing->watch.addresses[1] = hinted_address(tracing);
    tracing->hint_size = tracing->watch.addresses[1] != 0 ? tracing->hint_size : 0;
    tracing->watch.size = tracing->hint_size > 0 ? tracing->hint_size : tracing->watch.size;
    if (tracing->watch.addresses[0] != 0 || tracing->hint_size > 0) {
        begin_events(tracing);
        call_tracer(tracing);
    }
}

void lc_trace_restart(struct writer *writer) {
    note(writer->tracing, "restart\n");
    begin_if_due(writer);
}

void lc_trace_phase(struct writer *writer, const char *name) {
    note(writer->tracing, "phase %d\n", strcmp(name, writer->tracing->phase.data) == 0);
}

/* A tick may be simulated again until it is confirmed. One more shows what reads the cell. */
void lc_trace_tick(struct writer *writer) {
    struct tracing *tracing = writer->tracing;
    note(tracing, "tick %" PRIu64 "\n", writer->last_tick);
    if (writer->last_tick > tracing->tick &&
        writer->last_tick - tracing->tick > writer->revolver.options.rollback_ticks) {
        finish(tracing);
    }
    begin_if_due(writer);
}

void lc_trace_begin_copy(logctl_writer *lane) {
    lc_os_mutex_lock(&lane->owner->tracing->mutex);
    lane->owner->tracing->watch.is_copying = true;
}

void lc_trace_end_copy(logctl_writer *lane) {
    lane->owner->tracing->watch.is_copying = false;
    lc_os_mutex_unlock(&lane->owner->tracing->mutex);
}

/* `address` is 0 for a cell that was given by value. */
static void recorded(struct tracing *tracing, uint64_t address, size_t size, uint64_t bits) {
    uint64_t *watched = tracing->watch.addresses;
    if (tracing->is_watching) {
        begin_events(tracing);
        int place = address == 0            ? BY_VALUE
                    : address == watched[0] ? 0
                    : address == watched[1] ? 1
                                            : UNWATCHED;
        note(tracing, "recorded %d %" PRIu64 " %" PRIu64 "\n", place, bits,
             hint_for(tracing, address));
        /* Two buffers may take turns. */
        watched[1] = tracing->hint_size > 0 || place == 0 ? watched[1] : watched[0];
    }
    watched[0] = address;
    tracing->watch.size = size;
    call_tracer(tracing);
}

static bool is_the_key(const logctl_writer *lane, logctl_key key) {
    return strcmp(key_info(lane, key)->name, lane->owner->tracing->key.data) == 0;
}

static bool is_the_row(const logctl_writer *lane, logctl_key key, uint64_t rid) {
    const struct tracing *tracing = lane->owner->tracing;
    return logctl_table_at(logctl_writer_codebook(lane), key_info(lane, key)->table)->flags ==
                   LOGCTL_STRING_RIDS
               ? str_equal(lc_lane_name(lane, rid), tracing->name)
               : rid == tracing->number;
}

void lc_trace_column(logctl_writer *lane, logctl_key key, const char *values, ptrdiff_t stride,
                     const uint8_t *mask) {
    struct tracing *tracing = lane->owner->tracing;
    if (!is_the_key(lane, key)) {
        return;
    }
    tracing->anchor = tracing->is_watching ? tracing->anchor : (uintptr_t)values;
    logctl_type type = key_type(lane, key);
    const struct op *rows = lane_op(lane, lane->rows_at);
    for (size_t i = op_row_count(rows); i-- > 0;) { /* the last write wins */
        uint64_t rid = rows->kind == OP_RIDS ? ((const uint64_t *)(rows + 1))[i] : rows->a + i;
        if (is_the_row(lane, key, rid) && (mask == NULL || logctl_mask_get(mask, i))) {
            size_t size = type <= LOGCTL_F64 ? logctl_type_size(type) : 0;
            const char *cell = size > 0 ? values + (ptrdiff_t)i * stride : NULL;
            uint64_t bits = 0;
            memcpy(&bits, size > 0 ? cell : "", size);
            recorded(tracing, (uintptr_t)cell, size, bits);
            return;
        }
    }
}

void lc_trace_cell(logctl_writer *lane, logctl_key key, uint64_t rid, uint64_t bits) {
    if (is_the_key(lane, key) && is_the_row(lane, key, rid)) {
        lc_trace_begin_copy(lane);
        recorded(lane->owner->tracing, 0, 0, bits);
        lc_trace_end_copy(lane);
    }
}
