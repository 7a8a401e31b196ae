codec_include = [public_include, include_directories('.')]

# The kernels are built once per instruction set; dispatch.c chooses at run time.
kernel_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_sets += {'avx2': ['-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']}
endif
kernels = []
foreach name, flags : kernel_sets
  kernels += static_library('kernels_' + name, 'kernels.c',
    c_args: ['-DKERNEL_SET=lc_kernels_' + name, '-fno-trapping-math'] + flags,
    dependencies: library_deps,
    gnu_symbol_visibility: 'hidden')
endforeach

codec_sources = files(
  'buffer.c', 'codebook.c', 'codebook_wire.c', 'decode.c', 'decode_tick.c', 'dispatch.c', 'draft.c',
  'encode.c', 'encode_tick.c', 'error.c', 'order.c', 'pack.c', 'patch.c', 'pool.c', 'record.c',
  'rows.c', 'tidy.c', 'tuner.c', 'types.c', 'unpack.c', 'world.c', 'world_hash.c')
codec = static_library('codec', codec_sources,
  c_args: '-DLOGCTL_VERSION="@0@"'.format(meson.project_version()),
  include_directories: codec_include,
  link_whole: kernels,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
