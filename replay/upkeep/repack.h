/* Encoding the kept ticks of the segment that a rewind cuts, so that the dropped ones take no room.
 */
#ifndef REPLAY_REPACK_H
#define REPLAY_REPACK_H

#include "sink.h"

/* Leaves `segment` empty if `tick` cuts none, or if too little would be saved. Else it has the same
 * ticks and hashes as the cut segment up to `tick`, and applies to the same world. */
logctl_status lc_repack(const struct sink *sink, uint64_t tick, struct buffer *segment);

#endif
