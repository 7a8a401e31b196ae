// A game on EnTT whose systems defer their changes: each worker has a buffer of commands, and a
// later phase merges them. Units are dealt to the workers in turn, so the order of the commands
// follows the number of workers, unless the merge sorts them.
//
// The settings are the number of workers and the story. In story 0, several units split at tick 20,
// and their children get ids in another order. In story 1, several die at tick 50, which leaves the
// pool in another order; that shows at tick 74, when the first few in the pool are healed.
#include "zoo.h"

#include <algorithm>
#include <entt/entity/registry.hpp>
#include <vector>

struct Unit {
    int32_t x, hp;
};

struct Command {
    entt::entity unit;
    bool splits; // otherwise it dies
};

static const logctl_field fields[] = {LOGCTL_FIELD(Unit, x, LOGCTL_I32),
                                      LOGCTL_FIELD(Unit, hp, LOGCTL_I32)};
static const logctl_struct unit_type = LOGCTL_STRUCT("Unit", Unit, fields);

using Buffers = std::vector<std::vector<Command>>;

static void think(entt::registry &world, Buffers &buffers, bool splits) {
    size_t turn = 0;
    for (auto [entity, unit] : world.view<Unit>().each()) {
        std::vector<Command> &buffer = buffers[turn++ % buffers.size()];
        if (unit.hp % 7 == 0) {
            buffer.push_back({entity, splits});
        }
    }
}

static void merge(entt::registry &world, Buffers &buffers, bool sorted) {
    std::vector<Command> commands;
    for (std::vector<Command> &buffer : buffers) {
        commands.insert(commands.end(), buffer.begin(), buffer.end());
        buffer.clear();
    }
    if (sorted) {
        std::sort(commands.begin(), commands.end(),
                  [](Command a, Command b) { return a.unit < b.unit; });
    }
    for (Command command : commands) {
        if (command.splits) {
            Unit parent = world.get<Unit>(command.unit);
            world.emplace<Unit>(world.create(), parent.x + 1, parent.hp / 2);
        } else {
            world.destroy(command.unit);
        }
    }
}

static void heal(entt::storage<Unit> &pool, size_t kits) {
    for (size_t i = 0; i < kits; i++) {
        pool.get(pool.data()[i]).hp += 25; // guilty
    }
}

// The pool's first page holds all the units.
static void record(logctl_writer *log, const logctl_layout *layout, entt::storage<Unit> &pool,
                   const char *phase) {
    std::vector<uint64_t> rids(pool.size());
    std::transform(pool.data(), pool.data() + pool.size(), rids.begin(),
                   [](entt::entity entity) { return entt::to_integral(entity); });
    must(
        logctl_replace_structs(log, layout, rids.data(), pool.raw()[0], sizeof(Unit), rids.size()));
    must(logctl_end_phase(log, phase));
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape)
    bool fixed = is_fixed(argc, argv), splits = setting(argc, argv, 1) == 0;
    Buffers buffers(std::max(setting(argc, argv, 0), 1));
    entt::registry world;
    for (int i = 0; i < 60; i++) {
        world.emplace<Unit>(world.create(), 100 * i, 50 + i);
    }
    entt::storage<Unit> &pool = world.storage<Unit>();
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        world.view<Unit>().each([](Unit &unit) { unit.x += unit.hp / 10; });
        record(log, layout, pool, "move");
        if (tick == (splits ? 20 : 50)) {
            think(world, buffers, splits);
        }
        record(log, layout, pool, "think");
        heal(pool, tick == 74 ? 20 : 0);
        record(log, layout, pool, "heal");
        merge(world, buffers, fixed);
        record(log, layout, pool, "merge");
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
