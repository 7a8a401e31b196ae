#include "advice.h"
#include "header.h"

#include <assert.h>
#include <inttypes.h>

#include <xxhash.h>

/* ---- Evidence: the cells of the tick in question, and of a tick beside it ------------------- */

struct sighting {
    const struct import_table *table;
    const struct import_column *column; /* NULL for the row itself */
    uint64_t rid, value;                /* strings as hashes */
    uint64_t pass;                      /* how many steps back came before it */
};

struct sightings {
    uint64_t tick;
    struct sighting *at;
    size_t count, capacity;
    uint64_t visits, leaps; /* how often the input came to the tick, or went forward over it */
};

static uint64_t identity_of(const struct import_row *row) {
    uint64_t rid = 0;
    if (row->table->mode == MODE_EVENT && !row->table->by_triple) {
        for (size_t i = 0; i < row->count; i++) {
            rid = XXH3_64bits_withSeed(row->fields[i].data, row->fields[i].size, rid);
        }
    } else if (row->rid.size > 0 &&
               (row->table->rid_type == LOGCTL_STR || !value_parse_rid(row->rid, &rid))) {
        rid = XXH3_64bits(row->rid.data, row->rid.size);
    }
    return rid;
}

static void add_row(struct sightings *seen, const struct import_row *row, uint64_t pass) {
    RESERVE(seen->at, seen->capacity, seen->count + row->count + 1);
    assert(seen->at);
    const uint64_t rid = identity_of(row);
    if (row->action != ROW_CELLS || (row->count > 0 && !row->table->by_triple)) {
        seen->at[seen->count++] = (struct sighting){row->table, NULL, rid, 0, pass};
    }
    for (size_t i = 0; i < row->count; i++) {
        const struct field text = row->fields[i];
        if (row->columns[i] && (text.size > 0 || row->table->by_triple)) {
            seen->at[seen->count++] = (struct sighting){row->table, row->columns[i], rid,
                                                        XXH3_64bits(text.data, text.size), pass};
        }
    }
}

static int compare_sightings(const void *left, const void *right) {
    const struct sighting *a = left;
    const struct sighting *b = right;
    const uint64_t pairs[][2] = {
        {(uintptr_t)a->table, (uintptr_t)b->table},
        {a->column ? a->column->place + 1 : 0, b->column ? b->column->place + 1 : 0},
        {a->rid, b->rid},
        {a->value, b->value}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (pairs[i][0] != pairs[i][1]) {
            return pairs[i][0] < pairs[i][1] ? -1 : 1;
        }
    }
    return 0;
}

/* `beside` gets the next tick, or else the one before. A NULL table means all. */
static void read_again(struct append_input *input, const struct import_table *table,
                       struct sightings *here, struct sightings *beside) {
    struct line_reader *lines = &input->feed.lines;
    const struct import_row *row = &input->feed.row;
    lines->voice = VOICE_NONE;
    const bool ok = source_recall_sample(&lines->source) && input_restart(input);
    source_start_sample(&lines->source);
    source_hurry_sample(&lines->source);
    for (uint64_t pass = 0, previous = 0; ok && input_read(input) == READ_OK;
         previous = row->tick) {
        pass += row->tick < previous;
        here->visits += row->tick == here->tick && (previous != here->tick || here->visits == 0);
        here->leaps += previous < here->tick && row->tick > here->tick;
        if (row->action > ROW_CLEAR || (table && row->table != table)) {
            continue;
        }
        /* Ticks below wrap round, so that they are further than any above. */
        const bool is_nearer = row->tick > here->tick
                                   ? row->tick - here->tick < beside->tick - here->tick
                                   : beside->tick < row->tick;
        if (row->tick != here->tick && (beside->count == 0 || is_nearer)) {
            beside->tick = row->tick;
            beside->count = 0;
        }
        if (row->tick == here->tick || row->tick == beside->tick) {
            add_row(row->tick == here->tick ? here : beside, row, pass);
        }
    }
    lines->voice = VOICE_ALL;
    for (struct sightings *seen = here; seen; seen = seen == here ? beside : NULL) {
        RESERVE(seen->at, seen->capacity, 1);
        qsort(seen->at, seen->count, sizeof *seen->at, compare_sightings);
    }
}

/* ---- Findings ------------------------------------------------------------------------------- */

struct findings {
    bool has_passes; /* the tick was seen both before and after a step back */
    bool returns;    /* and so were many of its cells, or of those beside it */
    bool repeats;    /* the tick was seen to have a rid twice */
    bool all_repeat; /* it has every rid twice */
    bool repeats_beside;
    bool conflicts;   /* it has two values for one cell */
    bool complements; /* the rid in question has a cell in only some of its lines */
    const struct import_column *naming; /* a column that would tell its rows apart */
};

static bool same_cell(const struct sighting *a, const struct sighting *b) {
    return a->table == b->table && a->column == b->column && a->rid == b->rid;
}

/* How many sightings from `first` on are of its cell. */
static size_t count_cell(const struct sightings *seen, const struct sighting *first) {
    const struct sighting *end = first;
    while (end < seen->at + seen->count && same_cell(first, end)) {
        end++;
    }
    return (size_t)(end - first);
}

static void find_repeats(const struct sightings *seen, uint64_t rid, struct findings *found) {
    size_t lines_of_rid = 0;
    size_t cells = 0;
    size_t returning = 0;
    found->all_repeat = true;
    for (size_t i = 0, count; i < seen->count; i += count) {
        const struct sighting *cell = &seen->at[i];
        count = count_cell(seen, cell);
        bool returns = false;
        for (size_t k = 0; k < count; k++) {
            found->has_passes |= cell[k].pass != seen->at->pass;
            returns |= cell[k].pass != cell->pass;
            found->conflicts |= cell[k].value != cell->value;
        }
        cells += cell->column || cell->table->by_triple;
        returning += returns && (cell->column || cell->table->by_triple);
        if (!cell->column) {
            found->repeats |= count > 1;
            found->all_repeat &= count > 1;
            lines_of_rid = cell->rid == rid ? count : lines_of_rid;
        }
        found->complements |= cell->rid == rid && count < lines_of_rid;
    }
    found->returns = returning > 0 && 3 * returning >= cells;
}

/* A column names rows if each has its own value, and most of those are in the tick beside too. Text
 * needs no such proof where no rollback could have changed it. */
static const struct import_column *find_naming(const struct sightings *here,
                                               const struct sightings *beside, bool has_passes) {
    const struct sighting *end = here->at + here->count;
    size_t rows = 0;
    for (const struct sighting *first = here->at, *at = first; first < end; first = at) {
        const struct import_table *table = first->table;
        size_t distinct = 0;
        size_t recurring = 0;
        for (; at < end && at->table == table && at->column == first->column; at++) {
            distinct += at == first || compare_sightings(at - 1, at) != 0;
            recurring += !!bsearch(at, beside->at, beside->count, sizeof *at, compare_sightings);
        }
        rows = first->column ? rows : (size_t)(at - first);
        if (first->column && distinct == rows && table->columns->next && !table->by_triple &&
            table->mode != MODE_EVENT && !table->of_elements &&
            (2 * recurring > rows || (first->column->type == LOGCTL_STR && !has_passes))) {
            return first->column;
        }
    }
    return NULL;
}

static struct findings examine(struct append_input *input, const struct import_table *table,
                               uint64_t tick, uint64_t rid) {
    struct sightings here = {.tick = tick};
    struct sightings beside = {.tick = tick};
    struct findings found = {0};
    struct findings found_beside = {0};
    read_again(input, table, &here, &beside);
    find_repeats(&here, rid, &found);
    find_repeats(&beside, rid, &found_beside);
    /* A run passes through its ticks, where lines in no order mostly leap over any one. */
    found.returns = (found.returns || found_beside.returns) && here.leaps <= here.visits;
    found.repeats_beside = found_beside.repeats;
    found.naming = found.repeats ? find_naming(&here, &beside, found.has_passes) : NULL;
    free(here.at);
    free(beside.at);
    return found;
}

/* ---- Messages ------------------------------------------------------------------------------- */

/* To be freed. */
static char *naming_remedy(const struct feed *feed, const struct import_table *table,
                           const struct import_column *naming) {
    const char *rid = feed->facts.rid.name;
    if (table && table->of_elements) {
        return allocate_text("name the member that tells an array's elements apart with "
                             "--rid-column, or number them with --no-rid");
    }
    if (!naming) {
        return allocate_text(rid ? "if several columns tell rows apart, pass --rid-column A,B"
                                 : "if a column tells rows apart, name it with --rid-column");
    }
    char *names = allocate_text("%s%s%s", naming->name, rid ? "," : "", rid ? rid : "");
    char *word = header_shell_word(field_of(names));
    char *remedy =
        allocate_text("if %s tells rows apart, pass --rid-column %s", naming->name, word);
    free(names);
    free(word);
    return remedy;
}

bool advice_on_step_back(struct append_input *input, uint64_t previous, bool alone) {
    const struct feed *feed = &input->feed;
    const uint64_t tick = feed->row.tick;
    const char *rewind = alone ? "if the run was restarted or rolled back, pass --rewind to keep "
                                 "its last pass"
                               : "if the run was restarted or rolled back, pass --rewind, which "
                                 "among several inputs follows only LAMMPS and XYZ files; give "
                                 "any other a log of its own";
    if (tick == previous) {
        return lines_fail(&feed->lines, "tick %" PRIu64 " comes twice; %s", tick, rewind);
    }
    const char *sort = feed->lines.source.is_file
                           ? "if it is only out of order, pass --sort"
                           : "if it is only out of order, append it from a file, with --sort";
    char *place = allocate_text("%s:%" PRIu64, feed->lines.name, feed->lines.line);
    /* A simulator writes its own format in the order of time, so there a step back is a restart. */
    const struct findings found =
        input->format->in_series ? (struct findings){0} : examine(input, NULL, tick, 0);
    const bool sort_first = !found.returns && !input->format->in_series &&
                            (found.has_passes || feed->lines.source.is_file);
    char *naming = found.naming ? naming_remedy(feed, NULL, found.naming) : NULL;
    cli_note("%s: the tick goes backwards, from %" PRIu64 " to %" PRIu64 "; %s%s%s; %s%s", place,
             previous, tick, naming ? naming : "",
             !naming                      ? ""
             : feed->lines.source.is_file ? " --sort; "
                                          : " --sort, and append it from a file; ",
             sort_first ? sort : rewind, sort_first ? rewind : sort,
             input->format->in_series ? "; if its count of steps was reset, either would lose or "
                                        "mix ticks, so give each part a log of its own"
                                      : "");
    free(place);
    free(naming);
    return false;
}

/* In the order for an input that shows no cause: those that lose nothing come first. */
enum remedy { REMEDY_NAMING, REMEDY_EVENT, REMEDY_DELTA, REMEDY_REWIND, REMEDY_COUNT };

static enum remedy choose_remedy(const struct findings *found, const struct repeated_rid *repeat) {
    if (!found->repeats) {
        return repeat->begins_later_tick ? REMEDY_REWIND : REMEDY_NAMING;
    }
    if (found->complements && !found->conflicts && !found->returns) {
        return REMEDY_DELTA;
    }
    if (found->naming || repeat->table->of_elements) {
        return REMEDY_NAMING;
    }
    return found->returns || (found->all_repeat && !found->complements && !found->repeats_beside)
               ? REMEDY_REWIND
               : REMEDY_EVENT;
}

bool advice_on_repeat(struct append_input *input, const struct repeated_rid *repeat) {
    const struct feed *feed = &input->feed;
    const char *file = feed->lines.name;
    const struct findings found = examine(input, repeat->table, repeat->tick, repeat->rid);
    char *naming = naming_remedy(feed, repeat->table, found.naming);
    const char *remedies[REMEDY_COUNT] = {
        naming, "to keep each line as a record of its own, pass --mode event",
        "if later lines add to the row or update it, pass --mode delta",
        "if the tick comes again after a restart or rollback, pass --rewind"};
    const enum remedy first = choose_remedy(&found, repeat);
    const char *chosen = remedies[first];
    memmove(remedies + 1, remedies, first * sizeof *remedies);
    cli_note("%s:%" PRIu64 ": rid %s is repeated in tick %" PRIu64 " (first on line %" PRIu64
             "); %s; %s; %s; %s",
             file, repeat->line, repeat->name, repeat->tick, repeat->first_line, chosen,
             remedies[1], remedies[2], remedies[3]);
    free(naming);
    return false;
}
