/* What bisect and diff say of the runs themselves, and of how far their answer can be trusted. */
#ifndef CLI_DOUBTS_H
#define CLI_DOUBTS_H

#include "report.h"

/* "A: run.log, ticks 0 to 9", and the state of its log. No line's end. */
void run_write_text(struct output *output, char letter, const logctl_run_info *run,
                    string_writer write);

/* A sentence on a run whose log has a refusal. */
void refusal_write_text(struct output *output, const char *name, uint64_t tick, const char *refusal,
                        string_writer write);

/* Sentences on refused writes, undecided ticks and rids that were not found. */
void doubts_write_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                       const logctl_comparison_info *compared, string_writer write);

/* The JSON object for a refusal, with `name` as its "run". */
void refusal_write_json(struct output *output, const char *name, uint64_t tick,
                        const char *refusal);

/* The members may_be_cut, unconfirmed, refused, undecided_from and rids_not_found, after a comma.
 */
void doubts_write_json(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                       const logctl_comparison_info *compared);

#endif
