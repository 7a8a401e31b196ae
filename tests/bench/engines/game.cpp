/* A battle on EnTT at 60 ticks a second. Units of two teams seek, chase and shoot one another, and
 * the dead are replaced, so it can run for any time. Each of ten systems is a phase, and each
 * component a table. After a system it logs the tables that the system writes or, with
 * --every-table, all of them. Both ways give the same worlds. */
#include "engine.h"

#ifdef HAS_ENTT
#include <entt/entity/registry.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

namespace {

constexpr float DT = 1.0F / 60;
constexpr float RANGE = 30;
constexpr float SHOT_SPEED = 60;
constexpr size_t SETTLING_TICKS = 1200;

enum class Entity : uint64_t {}; /* so that a storage's entities are its rids */
enum State : uint32_t { SEEKING, CHASING, FIGHTING, FLEEING };

/* The tables, in order. Their members lie end to end. */
struct Position {
    float x, y;
};
struct Velocity {
    float vx, vy;
};
struct Kind {
    uint32_t team;
    float speed, damage, reload;
};
struct Health {
    float hp, shield;
};
struct Brain {
    Entity target;
    State state;
    uint32_t patience;
};
struct Weapon {
    float cooldown;
    uint32_t fired;
};
struct Sprite {
    float heading, clock;
    uint32_t frame;
};
struct Shot {
    Entity target;
    float damage, flight;
};
using Components = std::tuple<Position, Velocity, Kind, Health, Brain, Weapon, Sprite, Shot>;

constexpr logctl_type F32 = LOGCTL_F32, U32 = LOGCTL_U32, U64 = LOGCTL_U64;
constexpr engine_table TABLES[] = {
    {"position", "frame", true, 2, {{"x", F32}, {"y", F32}}, 0, {}},
    {"velocity", "frame", true, 2, {{"vx", F32}, {"vy", F32}}, 0, {}},
    {"kind",
     "frame",
     true,
     4,
     {{"team", U32}, {"speed", F32}, {"damage", F32}, {"reload", F32}},
     0,
     {}},
    {"health", "frame", true, 2, {{"hp", F32}, {"shield", F32}}, 0, {}},
    {"brain", "frame", true, 3, {{"target", U64}, {"state", U32}, {"patience", U32}}, 0, {}},
    {"weapon", "frame", true, 2, {{"cooldown", F32}, {"fired", U32}}, 0, {}},
    {"sprite", "frame", true, 3, {{"heading", F32}, {"clock", F32}, {"frame", U32}}, 0, {}},
    {"shot", "frame", true, 3, {{"target", U64}, {"damage", F32}, {"flight", F32}}, 0, {}},
};
enum : unsigned {
    POSITION = 1,
    VELOCITY = 2,
    KIND = 4,
    HEALTH = 8,
    BRAIN = 16,
    WEAPON = 32,
    SPRITE = 64,
    SHOT = 128,
    ALL = 255
};

std::unique_ptr<entt::basic_registry<Entity>> world;
settings chosen;
unsigned written; /* by the latest system */
uint64_t dice;

void spawn() {
    float side = 5 * std::sqrt((float)chosen.rows);
    while (world->storage<Kind>().size() < chosen.rows) {
        Entity unit = world->create();
        world->emplace<Position>(
            unit, Position{random_between(&dice, 0, side), random_between(&dice, 0, side)});
        world->emplace<Velocity>(unit);
        world->emplace<Kind>(unit,
                             Kind{(uint32_t)(dice % 2), random_between(&dice, 3, 8),
                                  random_between(&dice, 10, 30), random_between(&dice, 0.5F, 2)});
        world->emplace<Health>(unit, 100.0F, 20.0F);
        world->emplace<Brain>(unit, unit, SEEKING, 0U);
        world->emplace<Weapon>(unit);
        world->emplace<Sprite>(unit);
    }
}

Position way_to(Entity from, Entity to) {
    const Position &a = world->get<Position>(from);
    const Position &b = world->get<Position>(to);
    return {b.x - a.x, b.y - a.y};
}

float length(Position way) {
    return std::sqrt(way.x * way.x + way.y * way.y) + 1e-3F;
}

void seek() {
    auto &kinds = world->storage<Kind>();
    world->view<Brain, Kind>().each([&](Entity unit, Brain &brain, const Kind &kind) {
        if (!world->valid(brain.target) || brain.patience == 0) {
            dice = random_bits(dice);
            Entity other = kinds.data()[dice % kinds.size()];
            bool is_enemy = kinds.get(other).team != kind.team;
            brain = {is_enemy ? other : unit, SEEKING, is_enemy ? 900U : 0U};
        }
    });
}

void think() {
    world->view<Brain, Health>().each([](Entity unit, Brain &brain, const Health &health) {
        if (brain.target != unit) {
            bool is_near = length(way_to(unit, brain.target)) < RANGE;
            brain.state = !is_near ? CHASING : health.hp < 25 ? FLEEING : FIGHTING;
            brain.patience--;
        }
    });
}

void steer() {
    world->view<Brain, Kind, Velocity>().each(
        [](Entity unit, const Brain &brain, const Kind &kind, Velocity &v) {
            Position way = way_to(unit, brain.target);
            float pace = brain.state == CHASING ? 1.0F : brain.state == FLEEING ? -1.0F : 0.0F;
            float scale = pace * kind.speed / length(way);
            v = brain.state == FIGHTING ? Velocity{}
                                        : Velocity{v.vx + 4 * DT * (way.x * scale - v.vx),
                                                   v.vy + 4 * DT * (way.y * scale - v.vy)};
        });
}

void move() {
    world->view<Position, Velocity>().each([](Position &p, const Velocity &v) {
        p = {p.x + v.vx * DT, p.y + v.vy * DT};
    });
}

void fire() {
    world->view<Weapon, Brain, Kind>().each(
        [](Entity unit, Weapon &weapon, const Brain &brain, const Kind &kind) {
            weapon.cooldown = std::max(weapon.cooldown - DT, 0.0F);
            if (brain.state == FIGHTING && weapon.cooldown == 0) {
                weapon = {kind.reload, weapon.fired + 1};
                world->emplace<Shot>(world->create(), brain.target, kind.damage,
                                     length(way_to(unit, brain.target)) / SHOT_SPEED);
            }
        });
}

void hit() {
    world->view<Shot>().each([](Entity entity, Shot &shot) {
        shot.flight -= DT;
        if (shot.flight <= 0) {
            if (world->valid(shot.target)) {
                auto &health = world->get<Health>(shot.target);
                float absorbed = std::min(health.shield, shot.damage);
                health = {health.hp - (shot.damage - absorbed), health.shield - absorbed};
            }
            world->destroy(entity);
        }
    });
}

void recharge() {
    world->view<Health>().each(
        [](Health &health) { health.shield = std::min(health.shield + 2 * DT, 20.0F); });
}

void animate() {
    world->view<Sprite, Velocity>().each([](Sprite &sprite, const Velocity &v) {
        if (v.vx != 0 || v.vy != 0) {
            sprite.heading = std::atan2(v.vy, v.vx);
            sprite.clock = std::fmod(sprite.clock + length({v.vx, v.vy}) * DT, 8.0F);
            sprite.frame = (uint32_t)sprite.clock;
        }
    });
}

void reap() {
    world->view<Health>().each([](Entity unit, const Health &health) {
        if (health.hp <= 0) {
            world->destroy(unit);
        }
    });
}

constexpr const char *NAMES[] = {"spawn", "seek", "think",    "steer",   "move",
                                 "fire",  "hit",  "recharge", "animate", "reap"};
constexpr void (*SYSTEMS[])() = {spawn, seek, think,    steer,   move,
                                 fire,  hit,  recharge, animate, reap};
constexpr unsigned WRITES[] = {ALL & ~SHOT,   BRAIN,         BRAIN,  VELOCITY, POSITION,
                               WEAPON | SHOT, HEALTH | SHOT, HEALTH, SPRITE,   ALL & ~SHOT};

void step(uint64_t number) {
    size_t system = number % std::size(SYSTEMS);
    size_t units = world->storage<Kind>().size();
    SYSTEMS[system]();
    bool was_idle = (WRITES[system] & KIND) && world->storage<Kind>().size() == units;
    written = chosen.every_table || number == 0 ? ALL : was_idle ? 0U : WRITES[system];
}

void start(const settings *given) {
    chosen = *given;
    world = std::make_unique<entt::basic_registry<Entity>>();
    for (size_t number = 0; number < SETTLING_TICKS * std::size(SYSTEMS); number++) {
        step(number);
    }
}

/* Calls `begin(table)` for each table to be logged, and `take` for each page of its storage. */
template <size_t TABLE = 0, class Begin, class Take> void each_page(Begin begin, Take take) {
    if constexpr (TABLE < std::tuple_size_v<Components>) {
        using Component = std::tuple_element_t<TABLE, Components>;
        constexpr size_t PAGE = entt::component_traits<Component>::page_size;
        auto &storage = world->storage<Component>();
        if (written >> TABLE & 1) {
            begin(TABLE);
            for (size_t at = 0; at < storage.size(); at += PAGE) {
                take(TABLE, reinterpret_cast<const uint64_t *>(storage.data() + at),
                     reinterpret_cast<const char *>(storage.raw()[at / PAGE]), sizeof(Component),
                     std::min(PAGE, storage.size() - at));
            }
        }
        each_page<TABLE + 1>(begin, take);
    }
}

std::vector<logctl_field> fields_of(const engine_table &table) {
    std::vector<logctl_field> fields;
    for (size_t i = 0, offset = 0; i < table.column_count; offset += fields[i++].size) {
        auto [name, type] = table.columns[i];
        fields.push_back({name, offset, logctl_type_size(type), type, 0, nullptr, 0});
    }
    return fields;
}

void record(logctl_writer *writer) {
    static const logctl_layout *layouts[std::size(TABLES)];
    each_page(
        [&](size_t table) { must(logctl_clear(writer, table)); },
        [&](size_t table, const uint64_t *rids, const char *structs, size_t size, size_t count) {
            if (!layouts[table]) {
                auto fields = fields_of(TABLES[table]);
                logctl_struct type = {TABLES[table].name, size, fields.data(), fields.size()};
                must(logctl_declare_struct(writer, &type, &layouts[table]));
            }
            must(logctl_set_structs(writer, layouts[table], rids, structs, size, count));
        });
}

void dump() {
    each_page(
        [](size_t /*table*/) {},
        [](size_t table, const uint64_t *rids, const char *structs, size_t size, size_t count) {
            std::vector<char> bytes(size * count);
            std::vector<const void *> columns;
            for (const logctl_field &field : fields_of(TABLES[table])) {
                char *column = &bytes[field.offset * count];
                columns.push_back(column);
                for (size_t i = 0; i < count; i++) {
                    std::memcpy(column + i * field.size, structs + i * size + field.offset,
                                field.size);
                }
            }
            dump_rows(table, rids, columns.data(), count);
        });
}

} // namespace

const engine game_engine = {"game", 300,   2000, std::size(TABLES), TABLES, std::size(NAMES),
                            NAMES,  start, step, nullptr,           record, dump};
#endif
