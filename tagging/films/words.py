"""English words that hold only for film tags. The lists are model-written."""

# Matches where a copy is kept, or a place on a list. "Straight to DVD" and "Netflix original" are facts.
FILING_WORDS = r"""
    (?<!to.)\b(?: dvds? | dvr | pvr | vhs | blu.?ray | betamax | laserdisc | divx | xvid | tivo | hdd
      | netflix | hulu | redbox | plex | amazon.prime | prime.video )\b(?!.original)
    | \b(?: imdb | afi | criterion | movielens | rewatch | easily.confused
      | \d{3,}.(?:movies|films|greatest) | film.registry )\b"""

# Each line holds tags that would be pointless to show side by side, and its first tag names the group.
# Spellings and plurals need no entry. Leave out a word that often means something else, such as "score",
# because the suggester would take it for the tag in any synopsis.
_GROUPS = """
sci-fi, science fiction, scifi
romantic comedy, rom com, romcom
dark comedy, black comedy, dark humor, dark humour, black humor, black humour
comedy, funny, humor, humour, hilarious, humorous
biography, biopic, biographical
world war ii, wwii, ww2, world war 2, second world war
world war i, wwi, ww1, world war 1, first world war
superhero, super hero
espionage, spy, spies, secret agent
based on a book, based on a novel, novel, adapted from:book, based on novel or book, book adaptation
comic book, based on a comic, adapted from:comic
based on a true story, true story, based on true events, based on real events, real story
video game adaptation, based on a video game, adapted from:game
twist ending, plot twist, surprise ending, unexpected ending
animation, animated, cartoon
cgi, computer animation, computer animated, 3d animation
stop motion, claymation
romance, romantic, love, love story
visually stunning, visually appealing, visually striking, beautiful visuals, stunning visuals
special effects, visual effects, vfx, sfx
soundtrack, musical score
black and white, b&w, monochrome
nonlinear, nonlinear timeline, nonlinear narrative, nonlinear storyline
artificial intelligence, ai, a.i.
robots, androids
aliens, extraterrestrial
space, outer space
zombies, living dead
devil, satan
post-apocalyptic, post-apocalypse
apocalypse, end of the world, doomsday
mafia, mob, mobsters, organized crime, gangsters
police, cops
assassin, hitman, hit men, contract killer
heist, caper, robbery
con artists, con man, con men, swindler
revenge, vengeance
courtroom, courtroom drama
prison, jail
martial arts, kung fu
parody, spoof
gore, gory, bloody, splatter
scary, frightening, terrifying
creepy, eerie, spooky
suspense, suspenseful, tense, tension
weird, strange, bizarre
quirky, offbeat, eccentric
mindfuck, mind-bending, mind-blowing
thought-provoking, makes you think, cerebral
clever, smart, intelligent
heartwarming, feel-good, uplifting
touching, poignant
sad, heartbreaking, tearjerker
inspirational, inspiring, motivational
boring, dull, tedious
stupid, dumb
slow, slow paced
teen, teenagers, adolescence
children, kids
coming of age, growing up
lgbt, lgbtq, glbt, queer
gay, homosexuality, homosexual
mental illness, insanity, madness
amnesia, memory loss
infidelity, adultery
journalism, reporter, journalist
mathematics, math, maths
christmas, xmas
road trip, road movie
alternate reality, parallel universe, alternate universe
period piece, period drama, costume drama
independent film, indie
united states, usa
britain, british, uk, united kingdom
new york, new york city, nyc
james bond, 007
marvel cinematic universe, mcu
lord of the rings, lotr
cult film, cult classic, cult movie
surreal, surrealism
satire, satirical
politics, political
violence, violent
future, futuristic
dreams, dreamlike
social commentary, social criticism
disturbing, unsettling
"""

SYNONYMS: tuple[tuple[str, ...], ...] = tuple(
    tuple(line.split(", ")) for line in _GROUPS.strip().splitlines()
)
