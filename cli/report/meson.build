sources = files(
  'axis.c',
  'chart_json.c',
  'chart_svg.c',
  'chart_terminal.c',
  'compare_options.c',
  'follow.c',
  'markup.c',
  'run_file.c',
  'run_input.c',
  'subject.c',
  'upkeep.c',
)
