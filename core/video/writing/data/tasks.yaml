# The types of question that `regrade questions generate` writes.
#
# group:      the type's name in Video-MME, so that `regrade calibrate` pairs the two.
# definition: given to a model that writes whole questions.
# sample:     the source nodes: `nodes` consecutive ones of `level`, or `all` of that level.
# templates:  for a model too small to write questions. `ask` is put to one frame of each source
#             node, and the answers make the key. `answers` names the list in vocabulary.yaml that
#             distractors come from, or is `count`. With `actor`, the frame's subject must be in
#             that file's `actors`: a tree is not asked what it is doing. `{in_order}` is empty
#             for a single frame.
action_reasoning:
  group: Action Reasoning
  definition: >-
    Ask how one action leads to another: a cause, a purpose, a consequence or a change. Answering
    must take both events; a fact that one of them shows is recall, not reasoning.
  sample: {level: 2, nodes: 2}
  templates:
    - stem: How does what the {subject} is doing change from {first} to {last}?
      ask: What is the {subject} doing?
      answers: actions
      actor: true
    - stem: How does the mood of the {subject} change from {first} to {last}?
      ask: How does the {subject} feel?
      answers: moods
      actor: true

action_recognition:
  group: Action Recognition
  definition: >-
    Ask what someone or something does, or with what. Use a detail that the picture shows and the
    cards leave out. Appearance alone is not an action.
  sample: {level: 3, nodes: 1}
  templates:
    - stem: At {first}, what is the {subject} doing?
      ask: What is the {subject} doing?
      answers: actions
      actor: true
    - stem: At {first}, what is the {subject} holding?
      ask: What is the {subject} holding?
      answers: objects
      actor: true
    - stem: At {first}, what is the {subject} looking at?
      ask: What is the {subject} looking at?
      answers: objects
      actor: true

counting:
  group: Counting Problem
  definition: >-
    Ask how many things or occurrences there are over all the events together. The answerer must
    count: the number may be printed in no card, subtitle or sign.
  sample: {level: 2, nodes: 2}
  templates:
    - stem: Count each {subject} in view at {first} and again at {last}. What is the total?
      ask: How many {subjects} are there?
      answers: count

information_synopsis:
  group: Information Synopsis
  definition: >-
    Ask what the whole video is about or how it unfolds. The key must hold for all the scenes
    together, and no single scene may be enough to find it.
  sample: {level: 1, nodes: all}
  templates:
    - stem: Over the whole video ({start} to {end}), where does the action take place{in_order}?
      ask: Where is this?
      answers: places
    - stem: Over the whole video ({start} to {end}), what does the picture centre on{in_order}?
      ask: What is the main subject of this picture?
      answers: objects

spatial_reasoning:
  group: Spatial Reasoning
  definition: >-
    Ask where one thing is in relation to another at one moment. Use a relation that the picture
    shows and the cards leave out.
  sample: {level: 3, nodes: 1}
  templates:
    - stem: At {first}, what is behind the {subject}?
      ask: What is behind the {subject}?
      answers: scenery
    - stem: At {first}, what is under the {subject}?
      ask: What is under the {subject}?
      answers: surfaces
    - stem: At {first}, what is above the {subject}?
      ask: What is above the {subject}?
      answers: scenery
    - stem: At {first}, what is in front of the {subject}?
      ask: What is in front of the {subject}?
      answers: objects
    - stem: At {first}, what is to the left of the {subject}?
      ask: What is to the left of the {subject}?
      answers: scenery
    - stem: At {first}, what is to the right of the {subject}?
      ask: What is to the right of the {subject}?
      answers: scenery
    - stem: At {first}, what colour is the background behind the {subject}?
      ask: What color is the background?
      answers: colours
