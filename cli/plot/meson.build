plot_sources = files(
  'plot.c', 'measure.c', 'trace.c',
  'axis.c', 'chart_json.c', 'chart_svg.c', 'chart_terminal.c', 'markup.c')
