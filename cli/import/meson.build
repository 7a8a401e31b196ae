sources = files(
  'array.c',
  'batch.c',
  'decoder.c',
  'delimited.c',
  'dialect.c',
  'dry_run.c',
  'floats.cpp',
  'foreign.c',
  'header.c',
  'input.c',
  'json.c',
  'jsonl.c',
  'lammps.c',
  'network.c',
  'record.c',
  'schema.c',
  'sorter.c',
  'source.c',
  'spelling.c',
  'survey.c',
  'tokenizer.c',
  'triple.c',
  'value.c',
)

meson.get_compiler('cpp').has_header('fast_float/fast_float.h', required: true)
cli_deps += [dependency('zlib'), zstd, threads]
