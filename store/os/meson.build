posix_source = files('no_pages.c', 'posix.c')
sources = files('unix.c', 'worker_pool.c')
sources += use_linux ? files('linux.c', 'shared_linux.c') : posix_source + files('no_shared.c')

library_exports = {}
if host_machine.system() == 'windows'
  sources = files('no_pages.c', 'no_shared.c', 'windows.c', 'worker_pool.c')
  library_deps += cc.find_library('synchronization')

  # The DLL exports what the header declares. Marking those functions in the source would make a
  # program that links the static library export them too.
  functions = []
  foreach text : import('fs').read('../../include/logctl.h').split('\nLOGCTL_API ')
    functions += text.startswith('/*') ? [] : [text.split('(')[0].split()[-1].strip('*')]
  endforeach
  library_exports = {'vs_module_defs': configure_file(input: 'exports.def.in', output: 'exports.def',
    configuration: {'FUNCTIONS': '\n'.join(functions)})}
endif
