# Maths and science questions, with or without pictures
- name: perception
  title: Perception
  tags: [misread text, miscounted, wrong shape or position]
  guideline: |-
    The response says something false about what the picture or the question shows, and builds on it.
    Example: it reads the side marked 8 as 6.
- name: reasoning
  title: Reasoning
  tags: [invalid step, missed a case, ignored a condition, gave up]
  guideline: |-
    The givens are read correctly, but a step doesn't follow from them. Label the first such step.
    Example: it takes two triangles as congruent because they share an angle.
- name: knowledge
  title: Knowledge
  tags: [wrong formula, wrong fact]
  guideline: |-
    A fact, a definition or a formula is missing or wrong.
    Example: it gives a cone's volume as πr²h.
- name: calculation
  title: Calculation
  tags: [arithmetic, algebra, units]
  guideline: |-
    The method would give the key, but it is carried out wrongly.
    Example: 7 × 8 = 54.
