# Where templates take distractors from. Each list holds answers of one kind.
actions: [standing, sitting, walking, running, jumping, climbing, crawling, kneeling, sleeping,
  flying, swimming, falling, dancing, waving, pointing, talking, laughing, crying, eating, drinking,
  cooking, reading, writing, painting, digging, fighting, hiding, driving, turning, rolling,
  spinning, floating, lifting, throwing, pushing, pouring, stretching, bowing, clapping, sweeping]
moods: [happy, sad, angry, afraid, surprised, bored, tired, calm, proud, confused, disgusted, shy]
objects: [book, cup, bottle, plate, knife, hammer, rope, stick, flag, umbrella, bag, box, ball, hat,
  phone, camera, screen, lamp, clock, mirror, key, map, guitar, sword, shield, torch, apple, flower,
  leaf, stone, bird, cat, dog, horse, fish, car, bicycle, boat, chair, table, ladder, bucket, kite]
scenery: [wall, fence, door, window, curtain, shelf, staircase, ceiling, roof, tower, bridge, house,
  tent, tree, hedge, hill, cliff, cave, river, lake, waterfall, sky, cloud, sun, moon, rainbow,
  smoke, fire, crowd, truck, train, sign, painting, statue, lamp, pillar]
surfaces: [grass, sand, snow, mud, gravel, water, ice, road, pavement, carpet, floor, tiles, table,
  chair, bench, bed, shelf, rock, branch, log, roof, stairs, stage, bridge, box, blanket]
places: [kitchen, bedroom, office, classroom, shop, factory, garage, hospital, theatre, church,
  station, street, car park, harbour, beach, desert, forest, meadow, garden, farm, mountain, cave,
  stadium, rooftop, space, underwater]
colours: [red, orange, yellow, green, blue, purple, pink, brown, black, white]

# Subjects that can act.
actors: [person, people, man, men, woman, women, boy, girl, child, children, kid, baby, lady, couple,
  player, worker, soldier, chef, dancer, singer, driver, teacher, doctor, astronaut, character, robot,
  monster, creature, animal, dog, puppy, cat, kitten, bird, owl, duck, chicken, penguin, rabbit,
  bunny, squirrel, mouse, horse, cow, sheep, goat, pig, bear, monkey, elephant, lion, tiger, fox,
  deer, fish, frog, butterfly]

# Never a question's subject: nothing is above the sky.
backdrops: [sky, cloud, clouds, ceiling, smoke, grass, field, forest, room]
