/* Two runs at a tick of which one has only the trail. That has part of each key's hash, so it
 * tells which keys differ, and after which phase. */
#ifndef REPLAY_TRAILS_H
#define REPLAY_TRAILS_H

#include "blame.h"

enum trail_finding { TRAILS_UNDECIDED, TRAILS_EQUAL, TRAILS_DIFFER };

/* Compares the chosen keys at the tick that the comparison's scans have just passed. */
logctl_status lc_trails_judge(logctl_comparison *comparison, enum trail_finding *finding);

/* Whether a chosen key has a cell at some compared tick, by the trail of a run that has one. */
logctl_status lc_trails_have_cell(logctl_comparison *comparison, bool *has);

/* Judges one side's trail against a list of the hashes of some keys. Their sum in the trail is the
 * low 32 bits of such a hash, and becomes that side's hash in the divergence. */
logctl_status lc_trails_judge_list(logctl_comparison *comparison, int side,
                                   enum trail_finding *finding);

/* Like lc_blame_find, and lists the keys that differ. There are none if a trail lacks them. */
logctl_status lc_trails_blame(struct blame *blame, logctl_comparison *comparison);

#endif
