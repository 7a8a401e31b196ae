/* Box2D at 60 steps a second: 3,000 boxes and balls in a row of bins. A paddle stirs some of the
 * bins, and at each tick one of their bodies dies and another drops in. The other bins sleep, but
 * for a body that falls into one now and then. Each tick is logged as a frame, in the order of
 * Box2D's own list. */
#include "engine.h"

#include <box2d/box2d.h>

#include <memory>
#include <vector>

namespace {

constexpr size_t BINS = 60;
constexpr size_t STIRRED_BINS = 28;
constexpr size_t BODIES_PER_BIN = 50;
constexpr size_t BODIES_ACROSS = 10;
constexpr float BIN_WIDTH = 12;
constexpr size_t SETTLING_TICKS = 240;
constexpr uint64_t TICKS_BETWEEN_STRAYS = 45;
constexpr size_t COLUMNS = 7;

std::unique_ptr<b2World> world;
std::vector<b2Body *> stirred;
uint64_t next_rid;
uint64_t dice;

struct {
    std::vector<uint64_t> rids;
    std::vector<float> x, y, angle, vx, vy, spin;
    std::vector<uint8_t> awake;
    const void *columns[COLUMNS];
} frame;

float bin_left(size_t bin) {
    return (float)bin * BIN_WIDTH;
}

size_t pick(size_t count) {
    dice = random_bits(dice);
    return dice % count;
}

b2Body *add_body(b2BodyType type, float x, float y) {
    b2BodyDef definition;
    definition.type = type;
    definition.position.Set(x, y);
    definition.userData.pointer = next_rid++;
    return world->CreateBody(&definition);
}

b2Body *add_debris(float x, float y, bool round) {
    b2Body *body = add_body(b2_dynamicBody, x, y);
    b2CircleShape ball;
    b2PolygonShape box;
    ball.m_radius = random_between(&dice, 0.3F, 0.5F);
    box.SetAsBox(ball.m_radius, random_between(&dice, 0.3F, 0.5F));
    b2FixtureDef fixture;
    fixture.shape = round ? static_cast<b2Shape *>(&ball) : &box;
    fixture.density = 1;
    fixture.friction = 0.6F;
    body->CreateFixture(&fixture);
    return body;
}

b2Body *drop_into(size_t bin, bool round) {
    return add_debris(bin_left(bin) + random_between(&dice, 1, BIN_WIDTH - 1), 8, round);
}

void add_wall(b2Body *ground, b2Vec2 from, b2Vec2 to) {
    b2EdgeShape edge;
    edge.SetTwoSided(from, to);
    ground->CreateFixture(&edge, 0);
}

void add_paddle(size_t bin) {
    b2Body *paddle = add_body(b2_kinematicBody, bin_left(bin) + BIN_WIDTH / 2, 4);
    b2PolygonShape blade;
    blade.SetAsBox(2.8F, 0.2F);
    paddle->CreateFixture(&blade, 0);
    paddle->SetAngularVelocity(random_between(&dice, 1, 2));
}

void advance() {
    world->Step(1.0F / 60, 8, 3);
}

void start(const settings * /*chosen*/) {
    world = std::make_unique<b2World>(b2Vec2(0, -10));
    b2Body *ground = add_body(b2_staticBody, 0, 0);
    add_wall(ground, {0, 0}, {0, 40});
    for (size_t bin = 0; bin < BINS; bin++) {
        add_wall(ground, {bin_left(bin), 0}, {bin_left(bin + 1), 0});
        add_wall(ground, {bin_left(bin + 1), 0}, {bin_left(bin + 1), 40});
        if (bin < STIRRED_BINS) {
            add_paddle(bin);
        }
        for (size_t i = 0; i < BODIES_PER_BIN; i++) {
            size_t layer = i / BODIES_ACROSS;
            float x = bin_left(bin) + 1 + 1.1F * (float)(i % BODIES_ACROSS);
            b2Body *body = add_debris(x + random_between(&dice, -0.05F, 0.05F), 0.5F + (float)layer,
                                      bin < STIRRED_BINS && pick(2));
            if (bin < STIRRED_BINS) {
                stirred.push_back(body);
            }
        }
    }
    for (size_t i = 0; i < SETTLING_TICKS; i++) {
        advance();
    }
}

void step(uint64_t tick) {
    b2Body *&victim = stirred[pick(stirred.size())];
    world->DestroyBody(victim);
    size_t bin = pick(STIRRED_BINS);
    victim = drop_into(bin, pick(2));
    if (tick % TICKS_BETWEEN_STRAYS == 0) {
        drop_into(STIRRED_BINS + pick(BINS - STIRRED_BINS), false);
    }
    advance();
}

void gather() {
    size_t count = world->GetBodyCount();
    frame.rids.resize(count);
    frame.awake.resize(count);
    size_t filled = 0;
    for (auto *column : {&frame.x, &frame.y, &frame.angle, &frame.vx, &frame.vy, &frame.spin}) {
        column->resize(count);
        frame.columns[filled++] = column->data();
    }
    frame.columns[filled] = frame.awake.data();

    size_t row = 0;
    for (b2Body *body = world->GetBodyList(); body; body = body->GetNext(), row++) {
        frame.rids[row] = body->GetUserData().pointer;
        frame.x[row] = body->GetPosition().x;
        frame.y[row] = body->GetPosition().y;
        frame.angle[row] = body->GetAngle();
        frame.vx[row] = body->GetLinearVelocity().x;
        frame.vy[row] = body->GetLinearVelocity().y;
        frame.spin[row] = body->GetAngularVelocity();
        frame.awake[row] = body->IsAwake();
    }
}

void record(logctl_writer *writer) {
    must(logctl_clear(writer, 0));
    for (logctl_key key = 0; key < COLUMNS; key++) {
        must(logctl_set_column(writer, key, frame.rids.data(), frame.columns[key], nullptr,
                               frame.rids.size()));
    }
}

void dump() {
    dump_rows(0, frame.rids.data(), frame.columns, frame.rids.size());
}

constexpr engine_table BODY = {"body",
                               "frame",
                               true,
                               COLUMNS,
                               {{"x", LOGCTL_F32},
                                {"y", LOGCTL_F32},
                                {"angle", LOGCTL_F32},
                                {"vx", LOGCTL_F32},
                                {"vy", LOGCTL_F32},
                                {"spin", LOGCTL_F32},
                                {"awake", LOGCTL_BOOL}},
                               0,
                               {}};

} // namespace

const engine box2d_engine = {"box2d", 600,   0,    1,      &BODY,  0,
                             nullptr, start, step, gather, record, dump};
