sources = files(
  'linux.c',
  'worker_pool.c',
)
