# Model-written. A user's word list has these keys under `objects`.
# Groups stand in families, such as "animal".
# A group lists things that can stand in for one another. In "a/b/c" the words overlap in meaning, and only "a" is offered.
# A word that stands in several groups belongs to the first.
groups:
  animal:
    pets: dog/puppy, cat/kitten, rabbit/bunny, squirrel, fox, monkey, mouse/rat, turtle, frog
    livestock: horse/pony, cow/bull/calf/cattle/ox, sheep/lamb/ram, goat, pig, donkey/mule, camel, deer
    wildlife: elephant, giraffe, zebra, bear, lion, tiger, rhino, hippo, antelope/gazelle, wolf, kangaroo
    birds: duck, goose, swan, pigeon/dove, seagull/gull, eagle/hawk, parrot, owl, penguin, rooster/hen
    small animals: bird, fish, butterfly, bee, spider, snake, lizard, crab
  body:
    body parts: >-
      head, face, hand, arm, leg, foot, eye, ear, nose, mouth/lip, neck, finger/thumb, wrist, knee, elbow, shoulder,
      tooth, tongue, waist, chest, beard/goatee, mustache, ponytail/braid, tail, paw, hoof, wing, horn/antler, mane,
      beak, tusk, feather, fin, claw
    coverings: hair, fur, wool, skin, makeup, paint, mud, foam, glitter, moss
  clothing:
    tops: >-
      shirt/blouse/jersey/t-shirt/tee shirt/undershirt/tank top, jacket/coat/blazer/parka,
      sweater/sweatshirt/hoodie/cardigan, vest, dress/gown, suit/tuxedo, apron, robe, wetsuit/wet suit, raincoat, cape,
      swimsuit/bikini/bathing suit, poncho, snowsuit
    legwear: pants/trousers/slacks, jeans, shorts, overalls, leggings/tights, pajamas, skirt, kilt
    headwear: hat/cap/beanie, helmet, hood, headband/bandana, crown, wig, visor, turban, mask, veil
    footwear: shoe/sneaker, boot, sandal/flip flop, sock, slipper, skate, heel, flipper
    eyewear: glasses/eyeglasses/eye glasses/spectacles, sunglasses, goggles, headphones/earphones, earmuffs, binoculars
    accessories: >-
      tie/necktie, scarf, belt, glove/mitten/mitt, watch/wristwatch, bracelet/wristband, necklace, ring, earring, collar,
      badge, bow, medal, pocket, sleeve, knee pad
  item:
    bags: >-
      backpack, purse/handbag, suitcase/luggage, briefcase, basket, box/crate/package/carton, bucket/pail, umbrella/parasol,
      wallet, cooler
    sports gear: >-
      ball/baseball/football/basketball, bat, racket/racquet, frisbee/disc, kite, paddle/oar, golf club, hockey stick,
      fishing rod, net, parachute, balloon
    devices: >-
      phone/cellphone/telephone/smartphone, camera, laptop/computer, tablet, remote/remote control/controller,
      keyboard/keypad, television/tv/monitor/screen/display, radio, speaker, microphone, printer, calculator, clock,
      computer mouse, hair dryer
    tableware: >-
      plate/dish/platter/saucer, bowl, cup/mug, glass, bottle, jar, can, pitcher/jug, pot/kettle, pan/skillet, tray, vase,
      lid, cutting board, shaker, dispenser
    tools: >-
      fork, knife, spoon, spatula, scissors, tongs, chopstick, brush/toothbrush, comb, hammer, wrench, pen/marker, pencil,
      broom, shovel, cigarette, candle
    reading: book/notebook/binder, newspaper/paper, magazine, menu, map, card/ticket, envelope, calendar
    linens: towel, blanket/sheet/comforter/quilt, pillow/cushion, napkin/tissue, tablecloth/placemat, curtain/drape/blind, flag
    things: >-
      toy, doll, teddy bear/stuffed animal, guitar, drum, trumpet, bell, key, trophy, lantern, magnet, pumpkin, statue/figure,
      robot, mannequin, snowman, scarecrow
    lines: rope/string/leash, chain, wire/cord/cable/power line, hose, pipe, ribbon, stick, ladder
    stuff: soap, tape, trash/garbage, money, yarn, chalk, cardboard, foil
  food:
    dishes: >-
      pizza, sandwich, burger/hamburger, hot dog/hotdog, taco, salad, omelet, sausage, egg, steak, soup, pasta/noodle/spaghetti,
      rice, fries, bread/toast/bun/crust, cheese, chicken, beef, ham, bacon, pepperoni, cereal
    sweets: cake/cupcake, donut/doughnut, cookie/biscuit, muffin, pie, pancake, waffle, pretzel, bagel, candy, ice cream, frosting/icing
    fruits: apple, banana, orange/grapefruit, strawberry, grape, lemon, pear, peach, cherry, pineapple, raspberry, melon
    vegetables: carrot, tomato, potato, onion, pepper, mushroom, cucumber/pickle, olive, artichoke, broccoli, lettuce, corn, asparagus, spinach
    drinks: wine, beer, coffee, tea, milk, juice, soda
    sauces: ketchup, mustard, mayonnaise, syrup, butter, honey, gravy, salt, sugar
  ride:
    boards: skateboard, surfboard, snowboard, ski, sled, kayak, raft, unicycle
    cycles: bicycle/bike, motorcycle/motorbike/bike, scooter, cart/wagon/carriage, stroller, wheelchair, wheelbarrow, tricycle
    vehicles: >-
      car/suv/jeep/taxi/sedan, truck/pickup, bus, van/minivan, train/locomotive/tram/train car, airplane/plane/jet/aircraft,
      boat/ship/sailboat, helicopter, tractor, ambulance, trailer
  furniture:
    seats: chair/armchair/seat, bench/seat/bleachers, couch/sofa/seat, bed, stool, hammock, swing, crib, toilet
    tables: table/desk, counter/countertop, shelf/bookshelf/bookcase, cabinet/cupboard, dresser/drawer/nightstand, piano, stand
    appliances: >-
      refrigerator/fridge, oven/stove/burner, microwave, dishwasher, toaster, blender, sink, bathtub/tub, shower, faucet, grill,
      fireplace, radiator, fan, lamp/light fixture/light/light bulb/lamp shade/chandelier
  ground:
    ways: >-
      road/street/highway/pavement, sidewalk/walkway/path/pavement, crosswalk, parking lot, runway, platform, bridge,
      track, dock/pier, deck/porch, balcony, stairs/step/staircase, ramp, stage
    terrain: >-
      field/meadow/pasture/lawn, beach/shore, hill/hillside/slope, mountain, forest/woods, desert, cliff, court, garden, island
    surfaces: grass, snow, sand, dirt/soil/mud, gravel, ice, hay/straw, water, moss, asphalt
    waters: ocean/sea, lake/pond, river/stream, pool, waterfall, puddle, wave, swamp
    floors: floor, ground, carpet/rug/mat, ceiling, roof, tile, mattress, trampoline
  place:
    buildings: >-
      house/home/cabin, church, tower, barn, castle, store/shop/mall, restaurant/pub/cafe, hotel, station/terminal, airport,
      tent, garage/shed, stadium, lighthouse, tunnel, factory, windmill
    rooms: kitchen, bathroom, bedroom, living room, office, classroom, hallway, library, park, zoo, farm, playground
  fixture:
    barriers: wall, fence/railing/rail, gate, door/doorway/entrance, window, hedge, cage, arch, chimney/smoke stack, dome, awning
    street furniture: >-
      pole/post, street light/streetlight/lamp post, traffic light/traffic signal, hydrant, parking meter, mailbox,
      trash can/bin, cone, fountain, bus stop/shelter, barrel, buoy, antenna
    displays: >-
      sign/billboard/banner, picture/photo/painting/poster/drawing/artwork, mirror, frame, logo/symbol/emblem, number,
      letter/word/text, sticker/label/tag, graffiti, outlet, switch, wreath/garland
    vehicle parts: >-
      wheel/tire, windshield, headlight, bumper, license plate, handle, propeller, engine, sail, anchor, saddle, cockpit, pedal
  nature:
    plants: tree, bush/shrub, flower/wildflower/rose, cactus, vine, fern, weed, leaf, branch/twig, log/stump/trunk, rock/stone/boulder, shell
    sky: sky/air, cloud, sun, moon, rainbow, smoke/steam, fog/mist, rain, fire/flame, lightning, shadow/shade
  person:
    people: >-
      man/guy/gentleman/father/male, woman/lady/mother/female, boy, girl, baby/infant/toddler, clown, soldier, cowboy,
      firefighter/fireman, policeman/police officer/officer/cop, chef/cook, doctor, nurse, bride, pilot, farmer
    stand-ins: dog, horse, monkey, bear, cat, robot, statue, mannequin, snowman, doll, scarecrow
  shape:
    shapes: arrow, circle, crescent, cross, diamond, heart, hexagon, pentagon, square, star, triangle

# Broader word: narrower words, or whole groups after "@".
broader:
  ? person/adult/couple/crowd/player/skier/surfer/snowboarder/skateboarder/skater/rider/driver/passenger/pedestrian/spectator/umpire/catcher/batter/swimmer/customer/worker/student/tourist/athlete/cyclist/biker
  : "@people"
  child/kid: boy, girl, baby
  man: clown, soldier, cowboy, firefighter, policeman, chef, doctor, pilot, farmer, boy
  woman: chef, doctor, nurse, bride, girl
  animal/herd/pet/creature: "@pets, @livestock, @wildlife, @birds, @small animals"
  bird: "@birds"
  bug/insect: butterfly, bee, spider
  clothes/clothing/outfit/uniform/costume/garment: "@tops, @legwear"
  top: shirt, sweater, vest, jacket
  jacket: raincoat, suit, snowsuit
  pants: jeans, leggings, overalls, pajamas
  hat: visor, turban
  shoe/footwear: boot, sandal, slipper, heel, skate, flipper
  glasses: sunglasses, goggles
  jewelry/accessory: necklace, bracelet, ring, earring, watch
  bag: backpack, purse, suitcase, briefcase
  container: box, basket, bucket, bowl, cup, bottle, jar, can, pot, cooler, vase, pitcher, bag, wallet
  dish: bowl, cup, pan, tray
  cup: glass
  utensil/silverware: fork, knife, spoon, spatula, tongs, chopstick
  device/electronics: "@devices"
  instrument: guitar, drum, trumpet, piano
  toy: doll, teddy bear, ball, kite, frisbee, robot, balloon
  food/meal/snack/topping/lunch/dinner/breakfast: "@dishes, @sweets, @fruits, @vegetables, @sauces, @drinks, pumpkin"
  meat: chicken, beef, ham, bacon, pepperoni, steak, sausage, burger
  sandwich: burger, hot dog
  dessert/pastry: "@sweets"
  fruit: "@fruits"
  berry: strawberry, raspberry
  vegetable/veggie: "@vegetables"
  drink/beverage/liquid: "@drinks, water"
  sauce/condiment/spice: "@sauces"
  board: skateboard, surfboard, snowboard
  vehicle: "@vehicles, @cycles, skateboard, sled, unicycle"
  car: ambulance, van
  cart: wheelbarrow
  boat: kayak, raft
  bed: hammock, crib
  table: counter
  road: runway, crosswalk
  platform: deck
  tower: lighthouse
  fence: hedge
  sign: picture
  symbol: number, letter
  skirt: kilt
  hair: fur
  paper: card, cardboard
  furniture: "@seats, @tables"
  appliance: refrigerator, oven, microwave, dishwasher, toaster, blender
  ground/land: "@ways, @terrain, floor, grass, snow, sand, dirt, gravel, asphalt"
  water: "@waters"
  building/structure: "@buildings"
  room: kitchen, bathroom, bedroom, living room, office, classroom, hallway, library
  plant: tree, bush, flower, cactus, vine, fern, weed, grass, hedge, moss, hay
  light: street light, traffic light, headlight, lantern
  shape: "@shapes"

# What a picture of the whole almost surely shows, whether or not its graph says so.
parts:
  person: head, face, hand, arm, leg, foot, eye, ear, nose, mouth, neck, finger, wrist, knee, elbow, shoulder, tooth, waist, chest, hair, skin, shirt, pants, shoe, sleeve, collar, pocket
  animal: head, face, leg, foot, eye, ear, nose, mouth, neck, tail, hair, fur, skin, paw, hoof
  bird: wing, beak, feather
  horse: mane
  sheep: wool
  vehicle: wheel, windshield, headlight, bumper, window, door, license plate, handle, engine, road
  airplane: wing, tail, cockpit
  train: track
  building: wall, window, door, roof, sky
  room: wall, floor, ceiling, door
  furniture: floor, wall, leg
  plant: leaf
  leaf: tree, bush
  tree: leaf, branch, log, sky
  sky: cloud
  road: sidewalk, asphalt
  sidewalk: road
  field: grass, dirt
  grass: field
  beach: sand, ocean
  sand: beach
  surfboard: ocean, wave
  ski: snow, hill, mountain, boot, glove, pole
  snowboard: snow, hill, mountain, boot, glove
  racket: court
  bat: field

# Nouns that take no article, have no singular, or take "the".
mass: >-
  hair, fur, wool, skin, makeup, paint, mud, foam, glitter, moss, clothing, footwear, jewelry, luggage, silverware, soap, tape,
  trash, garbage, money, yarn, chalk, cardboard, foil, food, meat, soup, pasta, spaghetti, rice, bread, toast, cheese, chicken,
  beef, ham, bacon, pepperoni, cereal, candy, ice cream, frosting, icing, broccoli, lettuce, corn, asparagus, spinach, wine, beer,
  coffee, tea, milk, juice, soda, liquid, sauce, ketchup, mustard, mayonnaise, syrup, butter, honey, gravy, salt, sugar, dough,
  furniture, grass, snow, sand, dirt, soil, gravel, ice, hay, water, asphalt, pavement, land, graffiti, artwork, text, smoke,
  steam, fog, mist, rain, lightning, shade, scaffolding, wallpaper, equipment, wood, concrete, foliage, writing, traffic, paper,
  stir fry, lunch, dinner, breakfast, metal, plastic, sunlight, debris, gear, home plate
plural: >-
  pants, trousers, slacks, jeans, shorts, overalls, leggings, tights, pajamas, glasses, eyeglasses, eye glasses, spectacles,
  sunglasses, goggles, headphones, earphones, earmuffs, binoculars, clothes, scissors, tongs, fries, stairs, bleachers, woods,
  cattle, electronics
definite: sky, air, sun, moon, ground, ocean, sea, background
