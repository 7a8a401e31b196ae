sources = files(
  'dispatch.c',
  'known_answers.c',
)

# The kernels are built once per instruction set; dispatch.c chooses at run time.
# A line of vector_sets.txt has a set's name, the bytes in its vectors, and its instructions.
kernel_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  foreach line : import('fs').read('vector_sets.txt').strip().split('\n')
    words = line.split()
    kernel_sets += {words[0]: ('-m' + words[2].replace(',', ' -m')).split() + [
      '-mprefer-vector-width=@0@'.format(8 * words[1].to_int()), '-DVECTOR_BYTES=' + words[1]]}
  endforeach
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
