# The scores that every map gets.
defaults:
  - /schema@_here_: energymap.evaluation.scores.Scoring
