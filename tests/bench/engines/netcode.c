/* Records a run as rollback netcode would. Each frame drops the 1 to 8 ticks that the last one
 * guessed, ends its true tick, and guesses again. So the log has the ticks of a straight run.
 *
 * A paced run also confirms each true tick and polls for its hash. After each second it stands
 * still for long enough that the flusher falls asleep. */
#include "engine.h"

#include <stdlib.h>
#include <unistd.h>

enum { WINDOW = 8, POLL_US = 100, STANDSTILL_US = 400000 };

static double await_hash(logctl_writer *writer, uint64_t tick) {
    uint64_t hash;
    logctl_status status;
    double start = now();
    must(logctl_confirm(writer, tick));
    while ((status = logctl_writer_hash(writer, tick, false, &hash)) == LOGCTL_AGAIN) {
        usleep(POLL_US);
    }
    must(status);
    return now() - start;
}

void run_netcode(const engine *sim, const settings *chosen) {
    double *rewinds = allocate(chosen->ticks, sizeof *rewinds);
    double *hashes = allocate(chosen->ticks, sizeof *hashes);
    unlink(chosen->log);
    settings own = *chosen;
    own.writer.rollback_ticks = WINDOW;
    logctl_writer *writer = open_log(sim, &own);
    for (uint64_t tick = 0; tick < chosen->ticks; tick++) {
        double began = now();
        sim->step(tick);
        if (sim->gather) {
            sim->gather();
        }
        uint64_t last_guess = tick + 1 + random_bits(tick) % WINDOW;
        for (uint64_t ended = tick; ended <= last_guess; ended++) {
            sim->record(writer);
            must(logctl_end_tick(writer, ended));
            if (chosen->hertz && ended == tick) {
                hashes[tick] = await_hash(writer, tick);
            }
        }
        if (chosen->hertz) {
            sleep_until(began + 1 / (double)chosen->hertz);
            usleep((tick + 1) % chosen->hertz == 0 ? STANDSTILL_US : 0);
        }
        double start = now();
        must(logctl_rewind(writer, tick));
        rewinds[tick] = now() - start;
    }
    must(logctl_writer_close(writer));
    report_spread("rewind", rewinds, chosen->ticks);
    report_spread("hash", hashes, chosen->ticks);
    free(rewinds);
    free(hashes);
}
