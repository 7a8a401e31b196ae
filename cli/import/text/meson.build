sources = files('json.c', 'lines.c', 'source.c', 'tokenizer.c', 'transcoder.c')
cli_deps += [dependency('zlib'), zstd]
