# The types of question that `regrade questions generate` writes.
#
# group:      the type's name in Video-MME, so that `regrade calibrate` pairs the two.
# definition: what a judge holds a question to.
# advice:     given to the writer besides.
# sample:     the source nodes: `nodes` consecutive ones of `level`, or `all` of that level.
# angles:     where all samples have the same nodes, each takes the next of these.
action_reasoning:
  group: Action Reasoning
  definition: >-
    It asks how actions are linked: a cause, a purpose, a consequence or a change. A fact that one
    moment shows is recall, not reasoning.
  advice: Answering must take both events.
  sample: {level: 2, nodes: 2}

action_recognition:
  group: Action Recognition
  definition: >-
    It asks what someone or something does, how it moves, or what it uses. Appearance alone is not
    an action.
  advice: Ask for a detail of the action.
  sample: {level: 3, nodes: 1}

counting:
  group: Counting Problem
  definition: It asks how many things or occurrences there are.
  advice: >-
    Count over all the events together, and say whether a thing that is seen twice counts twice.
    The number may be printed in no card, subtitle or sign.
  sample: {level: 2, nodes: 2}

information_synopsis:
  group: Information Synopsis
  definition: It asks what the video as a whole is about, or how it unfolds.
  advice: The key must hold for all the scenes together, and no single scene may be enough to find it.
  sample: {level: 1, nodes: all}
  angles:
    - Ask for the order of its main parts.
    - Ask which summary fits it best.
    - Ask how its end differs from its beginning.
    - Ask what its parts have in common.

spatial_reasoning:
  group: Spatial Reasoning
  definition: It asks where something is, in relation to another thing or to the picture.
  advice: Ask about one moment, and say whose left or right you mean.
  sample: {level: 3, nodes: 1}
