sources = files(
  'json_writer.c',
  'numerals.c',
  'shortest.c',
  'text_output.c',
  'value_text.c',
)
