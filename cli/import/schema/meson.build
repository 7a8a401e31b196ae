sources = files('feed.c', 'header.c', 'preamble.c', 'schema.c', 'spelling.c', 'triple.c', 'value.c')
