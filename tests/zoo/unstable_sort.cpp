// A tower shoots the nearest units. Neither sort is stable, so they disagree once distances tie,
// from tick 30. The setting is the sort: 0 for std::sort, and 1 for std::partial_sort.
#include "zoo.h"

#include <algorithm>
#include <numeric>
#include <vector>

constexpr int unit_count = 64, shots = 4, wall = 10;

static void shoot(std::vector<int32_t> &hp, const std::vector<int32_t> &distance, bool partly,
                  bool fixed) {
    std::vector<int> targets(unit_count);
    std::iota(targets.begin(), targets.end(), 0);
    auto nearer = [&](int a, int b) {
        return fixed && distance[a] == distance[b] ? a < b : distance[a] < distance[b];
    };
    if (partly) {
        std::partial_sort(targets.begin(), targets.begin() + shots, targets.end(), nearer);
    } else {
        std::sort(targets.begin(), targets.end(), nearer);
    }
    for (int shot = 0; shot < shots; shot++) {
        hp[targets[shot]] -= 7; // guilty
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    logctl_writer *log = open_log(argv[1]);
    logctl_key distance_key = declare(log, "unit.distance", LOGCTL_I32);
    logctl_key hp_key = declare(log, "unit.hp", LOGCTL_I32);
    std::vector<int32_t> distance(unit_count), hp(unit_count, 1000);
    for (int i = 0; i < unit_count; i++) {
        distance[i] = wall + 3100 - i * 37 % unit_count;
    }
    for (int tick = 0; tick < TICKS; tick++) {
        for (int32_t &left : distance) {
            left = std::max(left - 100, wall);
        }
        must(logctl_set_column(log, distance_key, nullptr, distance.data(), nullptr, unit_count));
        must(logctl_end_phase(log, "move"));
        shoot(hp, distance, setting(argc, argv, 0) == 1, fixed);
        must(logctl_set_column(log, hp_key, nullptr, hp.data(), nullptr, unit_count));
        must(logctl_end_phase(log, "shoot"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
