# Model-written. A user's word list has these keys under `relations`. objects.yml explains `groups` and `broader`.
# A group named after a family of objects lists what a person or animal can do with one. Other subjects take "things".
groups:
  person: hugging, kissing, chasing, pushing, carrying, feeding, photographing, pointing at, hiding from, waving at, following
  animal: riding, feeding, petting, chasing, washing, leading, carrying, hugging, running from, photographing, jumping over
  body: washing, scratching, painting, hiding, biting, brushing, pointing at, pulling
  clothing: >-
    wearing, holding, folding, washing, buying, selling, throwing, sitting on, looking for, picking up, pointing at,
    dropping, making
  item: >-
    holding, throwing, dropping, kicking, washing, buying, sitting on, wearing, pointing at, reaching for, repairing, hiding,
    looking for, breaking
  food: eating, cutting, cooking, holding, buying, throwing, serving, washing, smelling, dropping, selling
  ride: riding, pushing, pulling, carrying, washing, repairing, chasing, lying under, jumping over, painting, waiting for, falling off
  furniture: sitting on, standing on, lying on, carrying, pushing, cleaning, hiding under, jumping over, repairing, painting, standing behind
  ground: >-
    standing on, sitting on, lying on, running on, kneeling on, sleeping on, flying over, digging in, dancing on, crawling on,
    pointing at, cleaning
  place: entering, leaving, painting, building, cleaning, climbing, sleeping in, standing on, running from, flying over
  fixture: leaning against, climbing, painting, holding, sitting on, jumping over, hiding behind, repairing, pointing at, kicking, cleaning
  nature: climbing, cutting, holding, sitting on, hiding behind, jumping over, pointing at, painting, eating, flying in
  things: on, under, inside, behind, in front of, next to, far from, hanging from, falling off, leaning against, floating above
  shape: to the left of, to the right of, above, below, inside, around, next to, far from

# Synonyms.
same:
  - on/on top of/atop/upon/resting on/placed on/piled on
  - in/inside/inside of/within
  - under/below/beneath/underneath
  - above/over
  - next to/beside/near/by/close to/at/alongside/along/adjacent to
  - behind/in back of
  - in front of/before
  - to the left of/left of/on the left of
  - to the right of/right of/on the right of
  - around/surrounding/containing/wrapped around/filled with/full of
  - leaning against/leaning on/against
  - hanging from/hanging on/hung on/hanging off/attached to/mounted on/tied to/connected to
  - wearing/dressed in/in
  - holding/carrying/grabbing/picking up/gripping/lifting
  - looking at/watching/staring at/facing/looking into
  - throwing/tossing/dropping
  - eating/biting/chewing/grazing in/grazing on
  - washing/cleaning
  - cooking/preparing/making
  - chasing/following
  - riding/riding on/riding in/driving/sitting on
  - standing on/walking on/walking in/walking down/walking across/crossing/skiing on/skiing in/playing on/playing in
  - walking on/running on
  - lying on/sleeping on/laying on/resting on
  - reaching for/catching/trying to catch/about to hit
  - entering/boarding/getting on
  - leaving/exiting

broader:
  holding: using, swinging, reading, talking on, drinking, eating, cutting, serving, pulling, hitting, playing with, smoking, flying, adjusting
  touching: holding, wearing, on, leaning against, hugging, petting, pushing
  with: holding, wearing, around, next to, covered in, covered with, covered by, topped with
  above: "on"
  "on": >-
    riding, on the side of, on the front of, on the back of, on the edge of, on the bottom of, covering, hanging from,
    standing in, sitting in, lying in, growing in, parked in, floating in, running in
  next to: leaning against, holding, behind, in front of, between, surrounded by
  under: on the bottom of, covered by, covered in, covered with
  inside: surrounded by, covered by, covered in, covered with
  behind: on the back of, on the other side of
  in front of: on the front of

# "a is left of b" says the same as "b is right of a".
converses:
  to the left of: to the right of
  above: below
  in front of: behind
  inside: around
  next to: next to
  far from: far from
  touching: touching
  wearing: worn by

rewritten: {has: with, have: with, having: with, had: with}
prepositions: >-
  about, above, across, against, along, alongside, among, around, at, atop, before, behind, below, beneath, beside, between,
  beyond, by, down, for, from, in, inside, into, near, of, off, on, onto, outside, over, past, than, through, to, toward, towards,
  under, underneath, up, upon, with, within
unsayable: a, an, the, and, or, not, can, is, are, was, were, empty, taken
