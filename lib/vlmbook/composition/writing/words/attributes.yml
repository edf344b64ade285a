# Model-written. A user's word list has these keys under `attributes`. objects.yml explains `groups` and `broader`.
# Groups stand in the order that English puts adjectives before a noun.
groups:
  moods: happy/smiling/laughing, sad/crying, angry/frowning, surprised, sleepy/tired, scared
  sizes: large/big/huge/giant/massive/vast, small/little/tiny/miniature
  heights: tall/high, short/low
  lengths: long, short
  widths: wide/thick/broad, narrow/thin
  builds: fat/chubby/heavy, skinny/thin/slim, muscular
  ages: young/little/baby, old/elderly/adult
  sexes: male, female
  wear: new/modern, old/antique/vintage/old fashioned/worn/weathered/used, broken/cracked/damaged, rusty, burnt
  cloth: torn/ripped, wrinkled, folded/rolled, wet, muddy, sparkly
  cleanliness: clean, dirty/stained/dusty/muddy
  wetness: wet, dry, frozen
  openness: open, closed/shut
  fullness: empty, full/crowded
  textures: smooth/flat, rough/bumpy, fluffy/furry/fuzzy/shaggy/soft, shiny/glossy/reflective
  hairstyles: curly/curled/wavy, straight, braided, spiky
  looks: bald/balding, bearded, shirtless, barefoot, masked, tattooed
  cooking: raw/fresh, cooked/baked/grilled/fried, sliced/cut/chopped, burnt, frozen, rotten, mashed
  flavours: chocolate, vanilla, strawberry, lemon, caramel
  weather: clear/cloudless/sunny, cloudy/overcast, stormy/rainy, foggy/hazy, starry
  waters: calm/still, choppy/rough/wavy, frozen, muddy, foamy
  terrain: sandy, grassy/mowed/overgrown, snowy, rocky, muddy, paved, flooded
  poses: >-
    standing, sitting/seated, walking, running, jumping, kneeling, crouching/crouched/squatting/bending, lying/resting/sleeping,
    swimming, flying, climbing
  activities: >-
    eating/grazing, drinking, reading, cooking, dancing, singing, sleeping/resting, playing, talking, waiting, waving, driving
  sports: skiing, surfing, snowboarding, skateboarding/skating, swimming, cycling, rowing
  motion: parked/stopped, moving/driving/speeding, crashed/wrecked, overturned, flying, sinking
  outlines: round/circular/oval/oblong, square/rectangular, triangular, octagonal, pointed/sharp, curved/bent
  patterns: plain, striped/lined, dotted/spotted, checkered/plaid, floral, camouflage
  tones: dark, light/bright/pale/light colored
  colours: >-
    black, white, red/maroon, blue/navy/teal, green, yellow/gold/golden, orange, pink, purple/violet, brown/tan/beige/khaki,
    gray/grey/silver
  hair colours: black, brown/brunette, blond/blonde/yellow/gold, red/orange, gray/grey/silver/white, pink, blue
  materials: >-
    wooden/wood/hardwood, metal/metallic/steel/iron/chrome, plastic, glass, stone/granite/marble, brick, concrete/cement,
    ceramic/porcelain, paper/cardboard, wicker/straw
  fabrics: leather, denim/jeans, wool/knit, cotton, silk, lace/mesh, rubber, velvet
  games: baseball, tennis, soccer, golf, hockey, rugby
  drawn sizes: large, small
  drawn patterns: plain, striped, dotted, checkered
  drawn colours: black, red, blue, green, yellow, orange, pink, purple, brown, gray

broader:
  dark: black, brown, gray, navy, brunette
  light: white, yellow, tan, silver
  colorful/multicolored/rainbow colored/neon: red, blue, green, yellow, orange, pink, purple
  white: cream, cream colored
  brown: wooden
  silver: metal
  gray: concrete, stone
  clear/transparent: glass
  patterned/printed: striped, dotted, checkered, floral, camouflage
  standing: walking, waiting

# The groups that suit each family of objects. A word is read as a member of the first that holds it,
# and the first ones make up the number when its own group is too small.
suits:
  person: [looks, moods, poses, activities, sports, ages, heights, builds, sexes, hair colours]
  animal: [poses, colours, activities, sizes, ages, builds, textures, patterns, wetness]
  body: [hair colours, hairstyles, lengths, sizes, openness, wetness, colours]
  clothing: [cloth, patterns, colours, fabrics, lengths, sizes, games]
  item: [wear, colours, materials, sizes, patterns, outlines, openness, fullness]
  food: [cooking, colours, flavours, sizes, outlines]
  ride: [wear, motion, colours, sizes, materials]
  furniture: [wear, materials, colours, sizes, fabrics, outlines]
  ground: [terrain, waters, colours, materials, wetness, widths]
  place: [wear, materials, colours, sizes, heights]
  fixture: [wear, materials, colours, sizes, heights, outlines, openness]
  nature: [colours, weather, sizes, heights]
  shape: [drawn sizes, drawn colours, drawn patterns]

# Words that cannot stand before a noun.
unsayable: on, off, up, down, outdoors, indoors, outside, inside, here, there, asleep, alone, awake, alive, ajar, designed, grouped
