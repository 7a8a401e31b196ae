sources = files(
  'answer_comparison.c',
  'answer_frame.c',
  'answer_run.c',
  'answer_series.c',
  'page.c',
  'question.c',
  'recording.c',
  'runs.c',
  'thinning.c',
  'viewer.c',
)
sources += custom_target(output: 'page_files.c', depfile: 'page_files.d',
  command: [find_program('embed.sh'), meson.current_source_dir() / 'page', '@OUTPUT@', '@DEPFILE@'])

# Headers only: see late_library.h.
microhttpd = dependency('libmicrohttpd', version: '>=0.9.71', required: get_option('server'))
if microhttpd.found()
  cli_deps += microhttpd.partial_dependency(compile_args: true, includes: true)
endif
sources += files(microhttpd.found() ? 'server.c' : 'no_server.c')
