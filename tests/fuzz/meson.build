# With -Dfuzz=true and clang these are fuzzers. Otherwise each runs the inputs in seeds/, which hold
# whatever a fuzzer has found; those that read records also run the golden streams of each format.
fuzz_targets = {
  'segment': ['segment.c'],
  'stream': ['stream.c'],
  'hashes': ['hashes.c'],
  'condition': ['condition.c'],
  'time': ['time.c'],
  'wide': ['text.c'],
  'triples': ['text.c'],
  'jsonl': ['text.c'],
  'openfoam': ['text.c'],
  'lammps': ['text.c'],
  'lammps-log': ['text.c'],
  'xyz': ['text.c'],
  'xvg': ['text.c'],
}
fuzz_support = static_library('fuzz', 'fuzz.c', get_option('fuzz') ? [] : 'main.c',
  include_directories: library_include, c_args: '-D_GNU_SOURCE')
foreach name, sources : fuzz_targets
  target = executable('fuzz-' + name, sources,
    c_args: '-DFORMAT="@0@"'.format(name),
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    include_directories: sources[0] in ['text.c', 'time.c', 'hashes.c'] ? [] : library_include,
    link_with: fuzz_support,
    dependencies: cli_dep)
  golden = name in ['segment', 'stream'] ? '"$1"/../segment/tiles "$2"/*.stream "$2"/[23]/*.stream' : ''
  test('fuzz-seeds-' + name, find_program('sh'),
    args: ['-c', '"$0" "$1"/* @0@ >/dev/null'.format(golden), target,
           meson.current_source_dir() / 'seeds' / name, meson.current_source_dir() / '../golden'],
    env: test_env)
endforeach
