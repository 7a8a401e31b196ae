sources = files(
  'doubts.c',
  'groups.c',
  'hash_list.c',
  'report.c',
  'spread_data.c',
  'spread_lead.c',
  'spread_text.c',
  'verdict_blame.c',
  'verdict_builds.c',
  'verdict_clues.c',
  'verdict_json.c',
  'verdict_text.c',
)
