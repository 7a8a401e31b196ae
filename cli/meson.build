# As in the library, each room is built with its own headers and those of the rooms before it.
subdir('os')
# The command sees the public header alone, but for the library's text of values and its JSON writer.
cli_include = [include_directories('../replay/report/text')]
cli_parts = []
# The command only passes on other programs' ticks, so its own build is no fact about them.
no_build = declare_dependency(compile_args: '-DLOGCTL_BUILD=NULL')
cli_deps = [no_build, logctl_dep, system_dep, libm, exact_math]
foreach room : [
  'common', 'import/text', 'import/schema', 'import/formats', 'import/ingest', 'export', 'report',
  'view', 'check', 'commands',
]
  cli_include += include_directories(room)
  subdir(room)
  cli_parts += static_library(room.underscorify(), sources,
    include_directories: cli_include,
    implicit_include_directories: false,
    dependencies: cli_deps,
    # Nothing here throws, and without exceptions the program need not load the C++ runtime.
    override_options: ['cpp_eh=none'])
endforeach

# Everything but main, so that the fuzz targets can call the commands.
cli_dep = declare_dependency(
  include_directories: cli_include,
  link_with: cli_parts,
  dependencies: cli_deps)
cli_main = [files('main.c'), system_resources]
logctl_exe = executable('logctl', cli_main,
  dependencies: cli_dep,
  install: true,
  install_tag: with_tools ? 'runtime' : 'python-runtime')
