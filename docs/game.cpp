// Two peers play one Box2D scene, with late inputs and rollback. See game.md.
//   game         both peers are sound
//   game bug     the second peer's wind misses the last body
//   game ship    the same bug in a long match, which keeps its cells in memory
//   game crash   a segmentation fault in frame 45
#include <box2d/box2d.h>
#include <logctl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int FRAMES = 300, LONG_MATCH = 7200, BODIES = 40, WINDOW = 8, GALE = 150;
constexpr float DT = 1.0f / 60;

enum State : uint8_t { RESTING, MOVING };

struct Body {
    uint32_t id;
    b2Vec2 pos, vel;
    float angle, spin;
    State state;
};

using Scene = std::array<Body, BODIES>; // the first two are the players

static void check(logctl_status status) {
    if (status < 0) {
        std::fprintf(stderr, "game: %s\n", logctl_error());
        std::exit(2);
    }
}

const logctl_label states[] = {{RESTING, "RESTING"}, {MOVING, "MOVING"}};
const logctl_field fields[] = {
    LOGCTL_RID(Body, id, LOGCTL_U32),     LOGCTL_VECTOR(Body, pos, LOGCTL_F32),
    LOGCTL_VECTOR(Body, vel, LOGCTL_F32), LOGCTL_FIELD(Body, angle, LOGCTL_F32),
    LOGCTL_FIELD(Body, spin, LOGCTL_F32), LOGCTL_ENUM(Body, state, LOGCTL_U8, states)};
const logctl_struct description = LOGCTL_STRUCT("body", Body, fields);

struct Recorder {
    logctl_writer *log = nullptr;
    const logctl_layout *layout = nullptr;
    void open(const char *path, logctl_writer_options options) {
        check(logctl_writer_open(path, &options, &log));
        check(logctl_declare_struct(log, &description, &layout));
    }
    void record(const Scene &scene, const char *system) const {
        check(logctl_replace_structs(log, layout, nullptr, scene.data(), sizeof(Body), BODIES));
        check(logctl_end_phase(log, system));
    }
};

// ---- The systems

static void steer(Body &player, int stick) {
    player.vel.x += 30 * DT * static_cast<float>(stick);
}

static void wind(Scene &scene, int tick, bool has_bug) {
    for (int i = 0; tick >= GALE && i < (has_bug ? BODIES - 1 : BODIES); i++) {
        scene[i].vel.x += DT * scene[i].pos.y;
    }
}

// Box2D 2.4 cannot save its contact caches, so each step builds a world from the scene alone.
static void physics(Scene &scene) {
    b2World world({0, -10});
    b2BodyDef definition;
    b2ChainShape walls;
    const b2Vec2 corners[] = {{-12, 0}, {-12, 30}, {12, 30}, {12, 0}};
    walls.CreateLoop(corners, 4);
    world.CreateBody(&definition)->CreateFixture(&walls, 0);
    b2PolygonShape crate;
    crate.SetAsBox(0.5f, 0.5f);
    definition.type = b2_dynamicBody;
    std::vector<b2Body *> made;
    for (const Body &body : scene) {
        definition.position = body.pos;
        definition.linearVelocity = body.vel;
        definition.angle = body.angle;
        definition.angularVelocity = body.spin;
        made.push_back(world.CreateBody(&definition));
        made.back()->CreateFixture(&crate, 1);
    }
    world.Step(DT, 8, 3);
    for (int i = 0; i < BODIES; i++) {
        scene[i].pos = made[i]->GetPosition();
        scene[i].vel = made[i]->GetLinearVelocity();
        scene[i].angle = made[i]->GetAngle();
        scene[i].spin = made[i]->GetAngularVelocity();
    }
}

static void rules(Scene &scene) {
    for (Body &body : scene) {
        body.state = body.vel.Length() < 0.1f ? RESTING : MOVING;
    }
}

// ---- The peers

static int stick_of(int player, int tick) {
    int turn = tick / (7 + 4 * player);
    return (turn * turn + turn / 2 + player) % 3 - 1;
}

struct Peer : Recorder {
    int player = 0;
    bool has_bug = false;
    int confirmed = 0; // the other player's inputs have arrived up to this tick
    int rewinds = 0;
    std::vector<Scene> scenes = std::vector<Scene>(LONG_MATCH + 1);
    std::vector<int> theirs = std::vector<int>(LONG_MATCH + 1); // guessed after `confirmed`
    std::vector<uint64_t> hashes;

    void start(const char *path, bool ships) {
        std::remove(path);
        logctl_writer_options options{};
        options.size = sizeof options;
        options.rollback_ticks = WINDOW;
        if (ships) {
            options.keep_ticks = 600;
            options.in_memory = true;
        }
        open(path, options);
        for (uint32_t i = 0; i < BODIES; i++) {
            uint32_t row = i / 8;
            b2Vec2 pos(2.1f * static_cast<float>(i % 8) + 0.3f * static_cast<float>(row) - 8,
                       1.5f * static_cast<float>(row) + 1);
            scenes[0][i] = {100 + i, pos, {0, 0}, 0, 0, RESTING};
        }
        record(scenes[0], "spawn");
        check(logctl_end_tick(log, 0));
        check(logctl_confirm(log, 0));
    }

    void simulate(int tick) {
        Scene &scene = scenes[tick] = scenes[tick - 1];
        theirs[tick] = theirs[std::min(tick, confirmed)];
        steer(scene[player], stick_of(player, tick));
        steer(scene[1 - player], theirs[tick]);
        record(scene, "input");
        wind(scene, tick, has_bug);
        record(scene, "wind");
        physics(scene);
        record(scene, "physics");
        rules(scene);
        record(scene, "rules");
        check(logctl_end_tick(log, tick));
    }

    // Takes in the inputs up to `arrived`, and gives the first tick that has yet to be simulated
    // with them.
    int receive(int frame, int arrived) {
        int first = frame;
        for (; confirmed < arrived; confirmed++) {
            int tick = confirmed + 1, stick = stick_of(1 - player, tick);
            first = stick == theirs[tick] ? first : std::min(first, tick);
            theirs[tick] = stick;
        }
        return first;
    }

    void play(int frame, int arrived) {
        int first = receive(frame, arrived);
        if (first < frame) {
            check(logctl_rewind(log, first - 1));
            rewinds++;
        }
        for (int tick = first; tick <= frame; tick++) {
            simulate(tick);
        }
        check(logctl_confirm(log, confirmed));
    }

    void collect_hashes() {
        for (int tick = static_cast<int>(hashes.size()); tick <= confirmed; tick++) {
            check(logctl_writer_hash(log, tick, true, &hashes.emplace_back()));
        }
    }
};

static Peer peers[2];

static void on_crash(int number) {
    for (const Peer &peer : peers) {
        logctl_crash_flush(peer.log, 2000);
    }
    std::signal(number, SIG_DFL);
    std::raise(number);
}

static void play_match(bool crashes) {
    std::vector<int> confirmed_in{1}; // the frame in which each tick was confirmed
    for (int frame = 1; frame <= FRAMES; frame++) {
        // The hashes that each collected in the last frame have reached the other.
        const std::vector<uint64_t> &ours = peers[0].hashes, &others = peers[1].hashes;
        size_t tick = std::mismatch(ours.begin(), ours.end(), others.begin()).first - ours.begin();
        if (tick < ours.size()) {
            std::printf("frame %d: the peers differ at tick %zu, confirmed in frame %d\n", frame,
                        tick, confirmed_in[tick]);
            return;
        }
        peers[0].collect_hashes();
        peers[1].collect_hashes();
        int arrived = std::max(0, frame - 2 - frame * frame % 5); // inputs take 2 to 6 frames
        peers[0].play(frame, arrived);
        peers[1].play(frame, arrived);
        confirmed_in.resize(peers[0].confirmed + 1, frame);
        if (crashes && frame == 45) {
            std::raise(SIGSEGV);
        }
    }
    std::printf("in step for %d frames, through %d and %d rewinds\n", FRAMES, peers[0].rewinds,
                peers[1].rewinds);
}

static void play_long_match() {
    uint64_t hashes[2];
    for (int frame = 1; frame <= LONG_MATCH; frame++) {
        peers[0].play(frame, std::max(0, frame - 2));
        peers[1].play(frame, std::max(0, frame - 2));
    }
    check(logctl_writer_hash(peers[0].log, peers[0].confirmed, true, &hashes[0]));
    check(logctl_writer_hash(peers[1].log, peers[1].confirmed, true, &hashes[1]));
    std::printf("the peers %s at the end, after %d frames\n",
                hashes[0] == hashes[1] ? "agree" : "differ", LONG_MATCH);
}

int main(int argc, char **argv) {
    std::string mode = argc > 1 ? argv[1] : "";
    peers[1].player = 1;
    peers[1].has_bug = mode == "bug" || mode == "ship";
    peers[0].start("a.log", mode == "ship");
    peers[1].start("b.log", mode == "ship");
    std::signal(SIGSEGV, on_crash);
    std::signal(SIGABRT, on_crash);
    if (mode == "ship") {
        play_long_match();
    } else {
        play_match(mode == "crash");
    }
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGABRT, SIG_DFL);
    for (Peer &peer : peers) {
        check(logctl_rewind(peer.log, peer.confirmed)); // the ticks after it rest on guesses
        check(logctl_writer_close(peer.log));
    }
}
