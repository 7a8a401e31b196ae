# Built as a user would build them. A sanitizer's allocator would hide the bugs that are in memory.
zoo = []
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

zoo_programs = {
  'clock': {},
  'fma': {},
  'halo': {},
  'ids': {},
  'libm': {},
  'pointers': {},
  'race': {},
  'rollback': {},
  'row_order': {},
  'save': {},
  'uninitialised': {},
  'unstable_sort': {'source': 'unstable_sort.cpp'},
}
if cc.has_argument('-mfma')
  zoo_programs += {'fma-fused': {'source': 'fma.c', 'args': ['-mfma', '-ffp-contract=fast']}}
endif
openmp = dependency('openmp', language: 'c', required: false)
if openmp.found()
  zoo_programs += {'reduction': {'needs': openmp}}
endif
mpi = dependency('ompi-c', required: false)
if mpi.found()
  zoo_programs += {'stencil': {'needs': mpi, 'args': ['-ffp-contract=off']}}
endif
if entt.found()
  zoo_programs += {'ecs': {'source': 'ecs.cpp', 'needs': entt}}
endif

foreach name, program : zoo_programs
  zoo += executable(name, program.get('source', name + '.c'),
    c_args: program.get('args', []),
    include_directories: public_include,
    link_with: liblogctl.get_shared_lib(),
    dependencies: [libm, threads, program.get('needs', [])],
    override_options: ['optimization=2', 'debug=true'])
endforeach
