name: direct
version: 1
description: One call for each question, with its pictures.
track: plain
settings:
  # A local model is scored on the option letters, or on yes and no, and writes nothing.
  closed: true
  max_tokens: 1024
arms:
  direct:
    method: direct
    templates:
      answer: direct.j2
