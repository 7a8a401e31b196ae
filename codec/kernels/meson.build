sources = files(
  'dispatch.c',
  'known_answers.c',
)

# The kernels are built once per instruction set; dispatch.c chooses at run time.
# packaging/amalgamate.py names the same sets.
kernel_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']
  kernel_sets += {
    'avx2': avx2 + ['-DVECTOR_BYTES=32'],
    'avx512': avx2 + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi',
      '-mprefer-vector-width=512', '-DVECTOR_BYTES=64'],
  }
endif
# At -O2, GCC leaves most of these loops scalar, which takes twice as long.
vectorise = get_option('optimization') in ['2', 'plain'] ? ['-O3'] : []
foreach name, flags : kernel_sets
  library_parts += static_library('kernels_' + name, 'kernels.c',
    c_args: ['-DKERNEL_SET=lc_kernels_' + name, '-DKERNEL_SET_NAME="@0@"'.format(name),
      '-fno-trapping-math'] + vectorise + flags,
    include_directories: library_include,
    dependencies: library_deps,
    gnu_symbol_visibility: 'hidden')
endforeach
