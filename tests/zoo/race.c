/* From tick 25, scouts search on threads of their own. Each report moves the estimate of the threat
 * as it comes in. A lock guards the estimate, but the order of the reports is anyone's guess. */
#include "zoo.h"

#include <pthread.h>
#include <time.h>

enum { SCOUTS = 8, REPORTS = 24, FIRST_SEARCH = 25 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double threat;

static void *scout(void *number) {
    for (int i = 0; i < REPORTS; i++) {
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); /* stands for reading the map */
        double seen = noise(*(int *)number * REPORTS + i);
        pthread_mutex_lock(&lock);
        threat += (seen - threat) / 16; /* guilty */
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void search(bool in_turn) {
    pthread_t threads[SCOUTS];
    int numbers[SCOUTS];
    for (int i = 0; i < SCOUTS; i++) {
        numbers[i] = i;
        if (in_turn) {
            scout(&numbers[i]);
        } else if (pthread_create(&threads[i], NULL, scout, &numbers[i]) != 0) {
            exit(2);
        }
    }
    for (int i = 0; !in_turn && i < SCOUTS; i++) {
        pthread_join(threads[i], NULL);
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    logctl_writer *log = open_log(argv[1]);
    logctl_key threat_key = declare(log, "base.threat", LOGCTL_F64);
    logctl_key walls_key = declare(log, "base.walls", LOGCTL_F64);
    double walls = 0;
    for (int tick = 0; tick < 2 * FIRST_SEARCH; tick++) {
        if (tick == FIRST_SEARCH) {
            search(fixed);
        }
        must(logctl_set_column(log, threat_key, NULL, &threat, NULL, 1));
        must(logctl_end_phase(log, "search"));
        walls += 1 + threat;
        must(logctl_set_column(log, walls_key, NULL, &walls, NULL, 1));
        must(logctl_end_phase(log, "build"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
