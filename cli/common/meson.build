sources = files(
  'messages.c',
  'new_log.c',
  'number_text.c',
  'options.c',
  'output.c',
  'progress.c',
  'quote.c',
  'range.c',
  'shortest.cpp',
)

cli_deps += dependency('libutf8proc')
