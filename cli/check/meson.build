sources = files(
  'conditions.c',
  'contrast.c',
  'findings.c',
  'narrow.c',
  'pieces.c',
  'trace.c',
  'trace_events.c',
  'trace_report.c',
  'trial.c',
)
sources += custom_target(input: 'trace_gdb.py', output: 'trace_gdb.c', capture: true,
  command: [find_program('trace_embed.sh'), '@INPUT@'])
