# Only the benchmark needs SQLite, so the rest builds without it.
sqlite = dependency('sqlite3', required: false)
if sqlite.found()
  executable('driver',
    'driver.c', 'workload.c', 'record.c', 'replay.c', 'cost.c', 'sqlite.c',
    dependencies: [logctl_dep, sqlite])
endif
