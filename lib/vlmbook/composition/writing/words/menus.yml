# Model-written. A user's word list may have `objects`, `attributes` and `relations` like these under `menus`.
# A menu lists words of which a picture seldom makes two true at once. In "a/b", the graph's "b" is written as "a".
# `of` names the nouns that a menu is for, and `to` a relation's targets; "@name" is a group or a family of objects.yml.
# `after` lists the predicates that suit every object of a menu.
objects:
  animals: {words: "dog/puppy, cat/kitten, horse, cow, elephant, giraffe, bear, bird, donkey, zebra, goat, duck"}
  vehicles:
    words: >-
      car/taxi/suv, bus, truck, van/minivan, train, motorcycle, bicycle/bike, airplane, boat/sailboat, carriage, stroller,
      wheelchair
  sports gear:
    words: racket/tennis racket, baseball bat/bat, frisbee, kite, surfboard, skateboard, snowboard, tennis ball
    after: holding, carrying
  carried things:
    words: umbrella, backpack, purse/handbag, suitcase, basket, box, bucket, camera, phone/cell phone
    after: holding, carrying
  household things:
    words: laptop, television/tv, keyboard, radio, book, newspaper, magazine, clock, lamp, mirror, blanket, towel, candle
  tableware: {words: "plate, bowl, cup/coffee cup, bottle/water bottle, fork, knife, spoon, pot, tray, jar, napkin", after: holding}
  food: {words: "pizza, cake, donut, hot dog, sandwich, cookie, muffin, apple, banana", after: "holding, eating, cutting"}
  furniture:
    words: chair, bench, bed, couch/sofa, table, desk, refrigerator, sink, stove/oven, microwave, dishwasher
  street things:
    words: fire hydrant, traffic light, parking meter, trash can, flag, fence, ladder, tent, fountain, statue, gate
  landscapes: {words: "beach, field, hill, mountain, forest, parking lot, river, swimming pool, dock"}
  men's clothes:
    of: man, guy, gentleman, boy, person, child, player
    words: jacket, sweater/sweatshirt, suit, wetsuit, vest, uniform, apron, tank top
    after: wearing
  women's clothes:
    of: woman, lady, girl, mother
    words: jacket, sweater/sweatshirt, dress/gown, skirt, wetsuit, bikini, tank top, vest, apron
    after: wearing
  accessories:
    of: "@person"
    words: hat/cowboy hat, helmet, scarf, tie, mask/face mask, hood, headband
    after: wearing
  shapes:
    words: arrow, circle, crescent, cross, diamond, heart, hexagon, pentagon, square, star, triangle
    after: to the left of, to the right of, above, below, inside, around, far from

attributes:
  shirts:
    of: shirt, t-shirt, jersey, blouse, tank top, sweater, sweatshirt, uniform, bikini, swimsuit
    words: &colours black, white, red, blue/light blue/dark blue, green, yellow, orange, pink, purple, brown/tan/beige/light brown, gray/grey/silver
  coats: {of: "jacket, coat, dress, vest, suit, outfit, gown", words: *colours}
  legwear: {of: "pants, shorts, skirt", words: *colours}
  headwear: {of: "hat, cap, helmet", words: *colours}
  accessories: {of: "@footwear, glove, belt, scarf, tie", words: *colours}
  bags: {of: "@bags, bag, luggage", words: *colours}
  sports gear: {of: "frisbee, kite, ball, bat, surfboard, skateboard, snowboard", words: *colours}
  vehicles: {of: "@vehicles, @cycles, vehicle", words: *colours}
  furniture: {of: "@seats, table, desk, counter, countertop, lamp, @linens", words: *colours}
  small things: {of: "plate, bowl, cup, mug, tray, pot, vase, phone, laptop, camera, clock, rope", words: *colours}
  fixtures: {of: "sign, door, hydrant, cone, building, house, fence", words: *colours}
  pets: {of: "dog, cat, kitten, puppy, horse, cow", words: "black, white, brown/tan, gray/grey, orange"}
  materials:
    of: bench, chair, table, fence, floor, sidewalk, building, house, wall, tray, plate, bowl, box, stairs
    words: wooden/wood/hardwood, metal/steel/iron, plastic, glass, stone/marble/granite, brick, concrete
  shapes: {of: "@shape", words: "black, red, blue, green, yellow, orange, pink, purple, brown, gray"}

relations:
  on open ground:
    of: "@person, @animal"
    to: grass, sand, snow, dirt, ground, floor, beach, field, hill, hillside
    words: standing on, walking on, sitting on, running on, lying on, playing on, kneeling on, jumping on, rolling on
  on a way:
    of: "@person, @animal"
    to: sidewalk, street, road, pavement, platform, dock
    words: standing on, walking on/crossing/walking across, sitting on, running on, lying on, kneeling on, dancing on
  at a seat:
    of: "@person"
    to: "@seats, picnic table"
    words: sitting on, lying on, next to, behind, standing on, leaning against, looking at, pushing, carrying
  a pet at a seat:
    of: "@pets"
    to: "@seats, picnic table"
    words: sitting on, lying on, next to, behind, standing on, looking at, climbing, under
  with a mount:
    of: "@person"
    to: horse, elephant, donkey, cow, camel
    words: riding/sitting on, next to, leading/pulling, feeding, looking at, petting/touching, behind, chasing, climbing, washing
  with a pet:
    of: "@person"
    to: dog, cat, kitten, puppy, baby
    words: holding/carrying, next to, looking at, petting/touching, feeding, chasing, behind, washing, kissing, photographing
  with a cycle:
    of: "@person"
    to: bicycle, bike, motorcycle, scooter
    words: riding/sitting on, next to, pushing, carrying, looking at, behind, leaning against, washing, fixing, standing on
  with a board:
    of: "@person"
    to: surfboard, skateboard, snowboard
    words: riding/standing on, holding/carrying, lying on, sitting on, pulling, pushing, chasing, washing, kneeling on
  with a ball:
    of: "@person"
    to: ball, baseball, frisbee
    words: throwing, catching/reaching for, hitting/about to hit/serving, holding, chasing, waiting for, kicking, picking up, signing
  with food:
    of: "@person"
    to: "@dishes, @sweets, food, pastry"
    words: eating, cutting, making/preparing, holding/grabbing, looking at, throwing, waiting for, buying, selling, photographing
  with luggage:
    of: "@person"
    to: bag, backpack, suitcase, luggage
    words: holding/carrying, pulling, pushing, sitting on, throwing, leaning against, lying on, packing, buying
  with a vehicle:
    of: "@person"
    to: bus, train, van, truck, car, carriage, vehicle
    words: driving, getting on, getting off, waiting for, next to, looking at, pushing, chasing, leaning against, washing, fixing
  at a fixture:
    of: "@person"
    to: fence, wall, hydrant, tree, gate
    words: leaning against, behind, next to, sitting on, standing on, climbing, painting, kicking, jumping over
  with a phone:
    of: "@person"
    to: phone
    words: talking on, looking at, holding, throwing, charging, fixing, buying, dropping
  # For any two objects with boxes. A word is offered only where the boxes rule it out.
  by boxes:
    words: >-
      to the left of/left of, to the right of/right of, above/over, below/under/underneath/beneath, inside, around,
      next to/beside/near, far from

# In every menu of relations, the graph's "b" is written as "a".
same:
  - standing on/standing in/standing on top of/balancing on
  - walking on/walking in/walking down
  - sitting on/sitting in/sitting on top of
  - lying on/lying in/lying on top of/sleeping on
  - playing on/playing in
  - next to/by/beside/near/close to/standing next to/standing by/standing beside/standing near/sitting next to/sitting beside
  - behind/standing behind/sitting behind/walking behind/following
  - leaning against/leaning on/standing against
  - looking at/watching/staring at/typing on
  - riding/riding on
  - throwing/tossing
  - catching/trying to catch
  - getting on/boarding
  - getting off/exiting

# Words of one line may be taken for each other, or be true together, so none is offered in place of another.
near:
  - car, van, truck
  - backpack, purse
  - jacket, suit, sweater
  - jacket, vest
  - dress, skirt
  - table, desk
  - hill, mountain
  - book, magazine, newspaper
  - fence, gate
  - horse, donkey
  - gray, white
  - gray, black
  - red, orange
  - red, pink
  - orange, brown
  - orange, yellow
  - pink, purple
  - stone, concrete, brick
  - standing on, walking on
  - walking on, running on
  - running on, jumping on
  - kneeling on, sitting on
  - playing on, standing on
  - playing on, running on
  - holding, throwing, catching, reaching for
  - throwing, hitting
  - hitting, waiting for
  - catching, waiting for
  - catching, chasing
  - holding, eating, looking at
  - looking at, cutting, making
  - holding, talking on
  - looking at, next to, waiting for
  - looking at, next to, feeding, petting, leading, behind
  - holding, petting
  - next to, behind, leaning against
  - next to, holding, pulling, pushing
  - next to, getting on, getting off, looking at
  - waiting for, getting on
  - climbing, standing on
  - climbing, riding
  - chasing, waiting for
  - playing on, walking on
  - playing on, jumping on
  - holding, cutting
  - driving, getting on

# What a picture with the first is likely to show, though its graph may not say so. These are never offered beside it.
likely:
  street/road/sidewalk/crosswalk/parking lot/bus/truck/traffic light: car, van, truck, fence, traffic light, gate, trash can, parking lot
  field/grass/park/home plate/racket/bat: fence, field
  snow/ski/snowboard/skier: mountain, hill, forest, jacket
  tree: forest
  plate/pizza/cake/food/cup/bowl/laptop/keyboard: table
  table/desk: chair
  kitchen/stove/oven/refrigerator/sink: stove, sink, pot, bottle
  couch/bed: lamp, blanket
  laptop/computer: keyboard, desk
  racket: tennis ball
  bat/home plate/catcher/umpire: helmet, uniform, hat, baseball bat
  bag/luggage: purse, backpack, suitcase
  cap: hat
  water/ocean: beach, river

style:
  # Predicates that suit any object.
  neutral: beside, near, next to, behind, in front of, looking at, standing next to, standing by, standing near
  # Left out of captions: a person would not list them, and a picture of the whole shows them anyway.
  details: >-
    @body, @vehicle parts, logo, letter, letters, number, numbers, word, words, symbol, tag, label, sticker, pocket, collar, sleeve,
    shoe, sock, boot, sandal, sneaker, flip flop, ski, shoe lace, leaf, branch, twig, trunk, spots, tile, bricks, frame, paint,
    outlet, light switch, lid, wire, cord, cable, chain, strap, screen, display, roof, couple, game, match, arrow, clothes, outfit,
    undershirt, liquid, belt, ring, earring, wristband, burner, crust, topping, spice, step, figure, drawer, faucet, straw, tape,
    blind, star, heart, marker, dish, utensil, watch, bracelet, glove, rail, antenna, cd, shoes, paper, graffiti
  # Too ordinary to name alone: they need a relation that leads to them or, if worn, an attribute.
  backdrops: >-
    ground, floor, ceiling, wall, sky, air, cloud, dirt, pavement, window, door, doorway, pole, post, room, rain, gravel, mud,
    shore, container, animal, vehicle, food, stick, rope, rock, shirt, t-shirt, pants
  # These take "the" after a predicate.
  settings: "@surfaces, @floors, street, road, sidewalk, pavement, beach, field, wall, park, shore, stairs, platform, rain"
  # What a person is "in". Other things that they wear follow "with".
  garments: "@tops, @legwear, @footwear, @headwear, @eyewear, uniform, costume, scarf, tie, glove"
  # Attributes that do not read well before a noun.
  awkward: >-
    @poses, @activities, @sports, @sexes, @games, caucasian, jeans, bent, light, bright, public, exterior, covered, used, clean, high,
    deep, lit, lined, drawn, decorated, hard, soft, thick, tight, cut, rolled, piled, worn, framed, fat, chubby, adult, sleepy, vast,
    wide, flat, slanted, palm, telephone, ocean, diamond, paper, safety, protective, round, oblong, collared, fresh, printed, sunlit,
    parked, short, heavy, dark, light, toy, stuffed, blurry, crouched, reflective, clear, rainbow colored
  spellings: {by: next to, wood: wooden, grey: gray, cream colored: cream-colored,
    light colored: light-colored, short sleeved: short-sleeved, long sleeved: long-sleeved, double decker: double-decker,
    old fashioned: old-fashioned}
