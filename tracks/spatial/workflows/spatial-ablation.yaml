name: spatial-ablation
version: 1
description: Five tasks from each caption under four prompts, with a visual label from boxes.
track: spatial
settings:
  tasks: [original, relation_flip, object_swap, structured_srg_check, wrong_srg_conflict]
  rows: null
  balance: false
  image_dir: null
  # A file of COCO boxes. The detector takes the pictures that it does not list.
  boxes: null
  detector: google/owlvit-base-patch32
  # Geometry v2.
  min_score: 0.05
  max_cover: 0.85
  inside: 0.65
  near: 0.30
  sure_score: 0.10
  # A local model is scored on yes and no, and writes nothing.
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
