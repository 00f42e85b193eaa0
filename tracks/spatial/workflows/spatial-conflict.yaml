name: spatial-conflict
version: 1
description: Each caption against its own graph and the opposite one, so that a yes-bias cannot score.
track: spatial
settings:
  tasks: [balanced_conflict]
  rows: null
  balance: false
  image_dir: null
  closed: true
  max_tokens: 512
arms:
  baseline:
    description: The plain question.
    method: yes_or_no
    templates: {answer: spatial/baseline.j2}
  cot:
    description: Subject, relation and object set out for comparison.
    method: yes_or_no
    templates: {answer: spatial/cot.j2}
  srg_text:
    description: The graph as a triple.
    method: yes_or_no
    templates: {answer: spatial/srg_text.j2}
  srg_json:
    description: The graph as JSON nodes and edges.
    method: yes_or_no
    templates: {answer: spatial/srg_json.j2}
