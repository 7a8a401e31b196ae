sources = files(
  'conditions.c',
  'contrast.c',
  'findings.c',
  'narrow.c',
  'pieces.c',
  'trial.c',
)
