project('logctl', 'c',
  version: '3.0.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c17', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2',
    'b_ndebug=if-release'])

standalone = not meson.is_subproject()
with_tools = get_option('tools') == 'auto' ? standalone : get_option('tools') == 'true'
with_tests = get_option('tests') == 'auto' ? standalone and with_tools : get_option('tests') == 'true'
assert(with_tools or not with_tests, 'the tests run the tools; pass -Dtools=true')
with_command = with_tools or get_option('python')
if with_command
  add_languages('cpp', native: false)
endif

cc = meson.get_compiler('c')
assert(host_machine.endian() == 'little' and cc.sizeof('void *') == 8,
  'logctl needs a 64-bit little-endian machine')

# For the programs and tests; the library's sources see to this themselves. CFLAGS would
# override a project's arguments, but they come before a dependency's.
exact_math_flags = ['-ffp-contract=off', '-fno-fast-math']
exact_math_flags += host_machine.cpu_family() == 'x86_64' ? ['-mfpmath=sse'] : []
exact_math = declare_dependency(compile_args: exact_math_flags)
add_project_arguments('-ffp-contract=off', language: ['c', 'cpp'])
add_project_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', language: 'c')

# With -Dposix=true glibc declares only POSIX, BSD's calls and asprintf, and any other is an error.
use_linux = host_machine.system() == 'linux' and not get_option('posix')
posix_flags = ['-D_DEFAULT_SOURCE', '-D__STDC_WANT_LIB_EXT2__=1', '-Werror=implicit-function-declaration']
add_project_arguments(get_option('posix') ? posix_flags : '-D_GNU_SOURCE', language: 'c')

# GCC cannot align the stack of 64-bit Windows for AVX, but spills vectors to it as if it could.
if host_machine.system() == 'windows' and cc.get_id() == 'gcc'
  add_project_arguments(cc.get_supported_arguments('-Wa,-muse-unaligned-vector-move', checked: 'require'),
    language: ['c', 'cpp'])
endif

threads = dependency('threads')
libm = cc.find_library('m', required: false)
zstd = dependency('libzstd')

# Some builds of LMDB have no lmdb.pc. From 0.9.90 on, its files have another format.
lmdb = dependency('lmdb', required: false)
if not lmdb.found()
  lmdb = cc.find_library('lmdb', has_headers: 'lmdb.h')
endif
assert(
  cc.compiles('#include <lmdb.h>\nchar old[MDB_VERSION_FULL < MDB_VERINT(0, 9, 90) ? 1 : -1];',
    dependencies: lmdb, name: 'LMDB before 0.9.90'),
  'logctl needs an LMDB 0.9 before 0.9.90; later ones cannot open its logs')
assert(host_machine.system() != 'darwin' or
  cc.get_define('MDB_VERSION_PATCH', prefix: '#include <lmdb.h>', dependencies: lmdb).to_int() >= 34,
  'on macOS, logctl needs LMDB 0.9.34 or later; the commits of earlier ones do not survive power loss')
library_deps = [lmdb, zstd, dependency('libxxhash', version: '>=0.8.0'), threads, libm]

# The rooms, from the ground up. Each is built with its own headers and those of the rooms before
# it, so it cannot include a later one. A room's meson.build sets `sources`.
public_include = include_directories('include')
library_include = [public_include]
library_parts = []
foreach room : [
  'codec/base', 'codec/kernels', 'codec/world', 'codec/format', 'codec/encode', 'codec/decode',
  'store/os', 'store/file', 'store/writer',
  'replay/read', 'replay/compare', 'replay/report/text', 'replay/series', 'replay/report',
  'replay/upkeep',
]
  library_include += include_directories(room)
  subdir(room)
  library_parts += static_library(room.underscorify(), sources,
    # Clang fuses despite its pragma if CFLAGS ask. The tuner would then choose other weights, and
    # store the same values in other bytes. The other rooms need no such flag, as ./dev cross shows.
    c_args: ['-DLOGCTL_VERSION="@0@"'.format(meson.project_version()),
      room == 'codec/encode' ? '-ffp-contract=off' : []],
    include_directories: library_include,
    implicit_include_directories: false,
    dependencies: library_deps,
    gnu_symbol_visibility: 'hidden')
endforeach

# A parent project links the static library, so it has nothing of ours to install.
liblogctl = both_libraries('logctl',
  link_whole: library_parts,
  dependencies: library_deps,
  version: meson.project_version(),
  soversion: '1', # in every release, since each runs the programs linked to the earlier ones
  kwargs: library_exports,
  install: standalone)
logctl_dep = declare_dependency(
  include_directories: public_include,
  link_with: liblogctl.get_static_lib(),
  dependencies: library_deps)
meson.override_dependency('logctl', logctl_dep)
if standalone
  install_headers('include/logctl.h')
  import('pkgconfig').generate(liblogctl,
    description: 'Record every tick of a simulation, and replay any of them')
  subdir('packaging/cmake')
endif

if with_command
  subdir('cli')
endif
if with_tools
  subdir('sim')
  subdir('packaging')
  meson.override_find_program('logctl', logctl_exe)
endif
if get_option('python')
  subdir('bindings/python')
endif
if with_tests
  subdir('tests')
endif
