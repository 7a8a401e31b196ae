output_sources = files(
  'aligned.c', 'csv.c', 'jsonl.c', 'npy.c', 'npz.c', 'sqlite.c', 'triples.c',
  'census.c', 'late_library.c', 'names.c')

# Headers only: see late_library.h.
output_deps = [
  dependency('libzip').partial_dependency(compile_args: true, includes: true),
  dependency('sqlite3').partial_dependency(compile_args: true, includes: true),
  cc.find_library('dl', required: false),
]
