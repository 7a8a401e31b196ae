input_sources = files(
  'append.c',
  'array.c',
  'batch.c',
  'delimited.c',
  'floats.cpp',
  'input.c',
  'lammps.c',
  'network.c',
  'record.c',
  'schema.c',
  'sorter.c',
  'source.c',
  'survey.c',
  'tokenizer.c',
  'value.c',
)

meson.get_compiler('cpp').has_header('fast_float/fast_float.h', required: true)
input_deps = [libm, threads]
