diff_sources = files('diff.c', 'spread.c', 'report_data.c', 'report_html.c', 'report_text.c')
