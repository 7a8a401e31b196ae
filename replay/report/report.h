/* The parts of the reports. They read only what the public header lends. */
#ifndef REPLAY_REPORT_H
#define REPLAY_REPORT_H

#include "format.h"
#include "json_writer.h"

/* ---- Whole reports. `limit` bounds each listing of cells, and may be 0 ----------------------- */

void lc_verdict_text(struct output *output, const logctl_verdict *verdict, size_t limit,
                     bool with_next);
void lc_verdict_json(struct json *json, const logctl_verdict *verdict, size_t limit);

/* `first` is the verdict on the first tick that differs, or NULL if none does. */
void lc_spread_text(struct output *output, const logctl_spread *spread,
                    const logctl_verdict *first);

/* The conclusion and the next command, if some cell differs. */
void lc_spread_lead_text(struct output *output, const logctl_spread *spread,
                         const logctl_verdict *first, bool has_next);

/* These two take the comparison's remaining steps, and write each as it is found. */
logctl_status lc_spread_csv(struct output *output, logctl_comparison *comparison);
logctl_status lc_spread_json(struct json *json, logctl_comparison *comparison);

/* One of `output` and `json` is NULL. */
void lc_grouping_write(struct output *output, struct json *json, const logctl_grouping *grouping,
                       const logctl_run *const *runs);

/* ---- command_text.c. In a command, a word that a shell would read otherwise is quoted -------- */

void lc_word_text(struct output *output, const char *before, logctl_str word, bool in_command);

/* These write a space before each word. The options are those that choose cells and tolerances. */
void lc_path_text(struct output *output, const logctl_run_info *run);
void lc_tolerance_text(struct output *output, const logctl_tolerance *tolerance, bool in_command);
void lc_options_text(struct output *output, const logctl_compare_options *options, bool in_command);

/* A colon, and on the next line a command on two runs, with the options that lead it to their first
 * divergence. */
void lc_command_text(struct output *output, const char *verb, const logctl_run_info *a,
                     const logctl_run_info *b, const logctl_compare_options *options);

/* ---- doubts.c: the runs themselves, and how far an answer can be trusted -------------------- */

/* A line for each run, such as "A: run.log, ticks 0 to 9". */
void lc_runs_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b);

/* "Compared 9 ticks, from 0 to 8", and no more. */
void lc_compared_text(struct output *output, const logctl_comparison_info *compared);

/* Qualifies a claim that the runs are equal, as with " in the chosen keys". */
void lc_scope_text(struct output *output, const logctl_comparison_info *compared);

/* The keys that have a precision, or were left out as cosmetic. */
void lc_rounding_text(struct output *output, const logctl_comparison_info *compared);

/* Refused writes, undecided ticks and rids that were not found. */
void lc_doubts_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                    const logctl_comparison_info *compared);

/* The members for all of those, for the ticks compared, and for a tick that may mislead. */
void lc_doubts_json(struct json *json, const logctl_run_info *a, const logctl_run_info *b,
                    const logctl_comparison_info *compared);

/* These write nothing for a log that is NULL or has no refusal. */
void lc_refusal_text(struct output *output, const char *name, const logctl_log *log);
void lc_refusal_json(struct json *json, const char *name, const logctl_log *log);

/* The members diverged, reason and tick. */
void lc_reason_json(struct json *json, logctl_reason reason, uint64_t tick);

/* ---- verdict_blame.c: the sentences that a verdict and a spread share ----------------------- */

/* Writes " (pass 3 of 4)", or nothing of a phase that runs once. */
void lc_pass_text(struct output *output, size_t occurrence, size_t occurrences);

/* Writes ", after wind", or nothing if no phase is blamed. */
void lc_phase_text(struct output *output, const logctl_verdict *verdict);

/* Says which system is to blame, and whether that is a guess. */
void lc_blame_text(struct output *output, const logctl_verdict *verdict);

/* Says of each run whether the tick that differs may be cut, or a misprediction. */
void lc_cuts_text(struct output *output, const logctl_verdict *verdict);

/* Says that a run has only the hash of the tick that differs, because it was pruned. False, and
 * nothing, if neither has. */
bool lc_lacks_cells(const logctl_verdict *verdict, size_t side, uint64_t tick);

/* The commands that record the cells that are gone, if any are. */
void lc_rerun_text(struct output *output, const logctl_verdict *verdict);

/* Says which runs lack the cells of the divergence; false if none does. */
bool lc_pruned_text(struct output *output, const logctl_verdict *verdict);

/* ---- verdict_clues.c ------------------------------------------------------------------------ */

/* These write nothing if the verdict has no such clue. The second gives all but that of order. */
void lc_order_text(struct output *output, const logctl_verdict *verdict);
void lc_clues_text(struct output *output, const logctl_verdict *verdict);

/* The command to run next, for a verdict that has cells. */
void lc_next_text(struct output *output, const logctl_verdict *verdict);

/* The members order, relabelled, relabelled_count and pattern. */
void lc_clues_json(struct json *json, const logctl_verdict *verdict, size_t limit);

/* ---- verdict_builds.c: how the programs that recorded the runs differ ----------------------- */

void lc_builds_text(struct output *output, const logctl_verdict *verdict);

/* The members build and build_changes. */
void lc_builds_json(struct json *json, const logctl_verdict *verdict);

/* ---- Cells ---------------------------------------------------------------------------------- */

/* The table of a cell's key: A's, unless only B has the key. */
static inline const logctl_table_info *table_of(const logctl_verdict *verdict,
                                                const logctl_difference *cell) {
    const logctl_codebook *a = logctl_log_codebook(verdict->a->log);
    logctl_key key = 0;
    return logctl_find_key(a, cell->key->name, &key) == LOGCTL_OK
               ? logctl_table_at(a, logctl_key_at(a, key)->table)
               : logctl_table_at(logctl_log_codebook(verdict->b->log), cell->key->table);
}

/* The key by which to show one side's value: its own, if that has labels or a scale. */
static inline const logctl_key_info *shown_key(const logctl_difference *cell,
                                               const logctl_key_info *own) {
    if (own->label_count > 0 || own->scale != 0) {
        return own;
    }
    return cell->key_a->scale != 0   ? cell->key_a
           : cell->key_b->scale != 0 ? cell->key_b
                                     : cell->key;
}

/* Hex digits for the type's whole width, after "0x". Not for a str or a tag. */
static inline void write_bits(struct output *output, const logctl_value *value) {
    lc_output_format(output, "0x%0*" PRIx64, 2 * (int)logctl_type_size(value->type),
                     value->as.bits);
}

/* Beside a NaN or an infinity, the largest finite error is not the largest. */
static inline bool error_has_size(double max_error, uint32_t unsized) {
    return max_error > 0 && (unsized & LOGCTL_NOT_FINITE) == 0;
}

/* Both write nothing unless the log names coordinates for the cell's table. */
void lc_coordinates_text(struct output *output, const logctl_verdict *verdict,
                         const logctl_difference *cell);
void lc_coordinates_json(struct json *json, const logctl_verdict *verdict,
                         const logctl_difference *cell);

#endif
