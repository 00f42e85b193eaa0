name: two-pass
version: 1
description: A long analysis, then a second call that turns it into a strict decision or abstains.
track: plain
settings:
  analysis_tokens: 2048
  decision_tokens: 512
arms:
  direct:
    description: The direct workflow, as a control.
    optional: true
    method: direct
    settings:
      closed: true
      max_tokens: 1024
    templates:
      answer: direct.j2
  two-pass:
    method: two_pass
    templates:
      analysis: two-pass-analysis.j2
      decision: two-pass-decision.j2
