# SQLite and Box2D are optional, so that the rest builds without them.
measure_dep = declare_dependency(sources: files('measure.c'), dependencies: logctl_dep)

executable('shapes', 'shapes.c', dependencies: measure_dep)

sqlite = dependency('sqlite3', required: false)
if sqlite.found()
  executable('driver',
    'driver.c', 'workload.c', 'record.c', 'replay.c', 'cost.c', 'sqlite.c',
    dependencies: [measure_dep, sqlite])
endif

if box2d.found()
  executable('engine',
    'engines/main.c', 'engines/live.c', 'engines/netcode.c', 'engines/dump.c',
    'engines/box2d.cpp', 'engines/ecs.c', 'engines/field.c',
    dependencies: [measure_dep, box2d, libm])
endif
