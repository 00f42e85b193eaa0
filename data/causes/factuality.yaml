# Factual questions, with or without retrieved passages
- name: fabrication
  title: Fabrication
  tags: [invented entity, invented source]
  guideline: |-
    The response states something that nothing supports.
    Example: it cites a paper that doesn't exist.
- name: confusion
  title: Confusion
  tags: [similar entity, wrong date, out of date]
  guideline: |-
    The response gives a true fact about something else, or about another time.
    Example: asked for a film's director, it names the director of the remake.
- name: misused_evidence
  title: Misused evidence
  tags: [contradicts a passage, followed a distractor]
  guideline: |-
    The answer is in what the model was given, and it says otherwise.
    Example: the passage says 1912 and the response 1921.
- name: incomplete
  title: Incomplete
  tags: [too vague, part missing, refused]
  guideline: |-
    Nothing in the response is false, but it doesn't answer the whole question.
    Example: asked for the day, it gives the year.
