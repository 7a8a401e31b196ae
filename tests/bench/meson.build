# Linked to the shared library, so that LD_LIBRARY_PATH can put release 2's in its place.
measure_dep = declare_dependency(sources: files('measure.c'), include_directories: public_include,
  compile_args: '-D_GNU_SOURCE', link_with: liblogctl.get_shared_lib())

executable('shapes', 'shapes.c', dependencies: measure_dep)
executable('driver', 'driver.c', 'workload.c', 'record.c', 'replay.c', 'cost.c',
  dependencies: measure_dep)
executable('limit', 'limit.c', 'workload.c', 'measure.c', dependencies: logctl_dep)

# The engines are optional, so that the rest builds without them.
bullet = dependency('bullet', method: 'pkg-config', include_type: 'system', required: false)
if box2d.found() and bullet.found()
  executable('engine',
    'engines/main.c', 'engines/live.c', 'engines/netcode.c', 'engines/dump.c', 'engines/box2d.cpp',
    'engines/ecs.c', 'engines/field.c', 'engines/game.cpp', 'engines/rigid.cpp', 'engines/wave.c',
    dependencies: [measure_dep, box2d, bullet, entt, libm], export_dynamic: true)
endif
