/* Bullet at 60 steps a second: spinning boxes and balls fall freely for about two seconds, and
 * then hit the ground and one another. None is let sleep. */
#include "engine.h"

#include <btBulletDynamicsCommon.h>

#include <cmath>
#include <iterator>
#include <memory>
#include <vector>

namespace {

constexpr size_t LAYERS = 8;
constexpr float SPACING = 2;
constexpr float LOWEST = 15;
constexpr engine_table BODY = {"body",
                               "update",
                               false,
                               13,
                               {{"x", LOGCTL_F32},
                                {"y", LOGCTL_F32},
                                {"z", LOGCTL_F32},
                                {"qx", LOGCTL_F32},
                                {"qy", LOGCTL_F32},
                                {"qz", LOGCTL_F32},
                                {"qw", LOGCTL_F32},
                                {"vx", LOGCTL_F32},
                                {"vy", LOGCTL_F32},
                                {"vz", LOGCTL_F32},
                                {"wx", LOGCTL_F32},
                                {"wy", LOGCTL_F32},
                                {"wz", LOGCTL_F32}},
                               0,
                               {}};

struct Scene {
    btStaticPlaneShape ground{{0, 1, 0}, 0};
    btBoxShape box{{0.5F, 0.4F, 0.3F}};
    btSphereShape ball{0.5F};
    std::vector<std::unique_ptr<btRigidBody>> bodies; /* the ground is the last */
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
};

std::unique_ptr<Scene> scene;
std::vector<float> columns[BODY.column_count];
const void *pointers[BODY.column_count];
uint64_t dice;

btVector3 random_vector(float most) {
    return {random_between(&dice, -most, most), random_between(&dice, -most, most),
            random_between(&dice, -most, most)};
}

btRigidBody &add_body(float mass, btCollisionShape *shape, const btVector3 &place) {
    btVector3 inertia(0, 0, 0);
    shape->calculateLocalInertia(mass, inertia);
    btRigidBody &body =
        *scene->bodies.emplace_back(std::make_unique<btRigidBody>(mass, nullptr, shape, inertia));
    btVector3 angles = random_vector(mass > 0 ? SIMD_PI : 0);
    body.setCenterOfMassTransform(
        btTransform(btQuaternion(angles.x(), angles.y(), angles.z()), place));
    body.setRestitution(0.5F);
    scene->world.addRigidBody(&body);
    return body;
}

void start(const settings *chosen) {
    scene = std::make_unique<Scene>();
    auto across = (size_t)std::ceil(std::sqrt((double)chosen->rows / LAYERS));
    for (size_t i = 0; i < chosen->rows; i++) {
        size_t line = i / LAYERS / across;
        btVector3 place((float)(i / LAYERS % across), (float)(i % LAYERS), (float)line);
        btRigidBody &body =
            add_body(1, i % 3 ? static_cast<btCollisionShape *>(&scene->box) : &scene->ball,
                     place * SPACING + btVector3(0, LOWEST, 0) + random_vector(0.2F));
        body.setLinearVelocity(random_vector(0.2F));
        body.setAngularVelocity(random_vector(3));
        body.setActivationState(DISABLE_DEACTIVATION);
    }
    add_body(0, &scene->ground, {0, 0, 0});
    for (size_t key = 0; key < BODY.column_count; key++) {
        columns[key].resize(chosen->rows);
        pointers[key] = columns[key].data();
    }
}

void step(uint64_t /*tick*/) {
    scene->world.stepSimulation(1.0F / 60, 0);
}

void gather() {
    for (size_t row = 0; row < columns[0].size(); row++) {
        const btRigidBody &body = *scene->bodies[row];
        btVector3 p = body.getCenterOfMassPosition();
        btQuaternion q = body.getOrientation();
        btVector3 v = body.getLinearVelocity();
        btVector3 w = body.getAngularVelocity();
        const float values[] = {p.x(), p.y(), p.z(), q.x(), q.y(), q.z(), q.w(),
                                v.x(), v.y(), v.z(), w.x(), w.y(), w.z()};
        for (size_t key = 0; key < std::size(values); key++) {
            columns[key][row] = values[key];
        }
    }
}

void record(logctl_writer *writer) {
    for (logctl_key key = 0; key < BODY.column_count; key++) {
        must(logctl_set_column(writer, key, nullptr, pointers[key], nullptr, columns[key].size()));
    }
}

void dump() {
    dump_rows(0, nullptr, pointers, columns[0].size());
}

} // namespace

const engine rigid_engine = {"rigid", 300,   1000, 1,      &BODY,  0,
                             nullptr, start, step, gather, record, dump};
