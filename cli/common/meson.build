sources = files(
  'allocate.c',
  'floats.cpp',
  'late_library.c',
  'messages.c',
  'options.c',
  'output.c',
  'progress.c',
  'range.c',
  'rids.c',
  'show.c',
)

# Dragonbox and fast_float are headers alone. Debian puts the first in a folder of its own.
cpp = meson.get_compiler('cpp')
dragonbox_args = cpp.has_header('dragonbox/dragonbox.h') ? [] : ['-isystem/usr/include/dragonbox-1.1.3']
cpp.has_header('dragonbox/dragonbox.h', args: dragonbox_args, required: true)
cpp.has_header('fast_float/fast_float.h', required: true)
cli_deps += [declare_dependency(compile_args: dragonbox_args), dependency('libutf8proc'), threads]
