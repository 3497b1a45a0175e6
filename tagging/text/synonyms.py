"""English synonyms among the tags of any catalogue. The list is model-written."""

Synonyms = tuple[tuple[str, ...], ...]


def groups_in(lines: str) -> Synonyms:
    return tuple(tuple(line.split(", ")) for line in lines.strip().splitlines())


# Each line holds tags that would be pointless to show side by side, and its first tag names the group.
# Spellings and plurals need no entry. Leave out a word that often means something else, such as "score",
# because the suggester would take it for the tag in any synopsis.
SYNONYMS = groups_in("""
sci-fi, science fiction, scifi
romantic comedy, rom com, romcom
dark comedy, black comedy, dark humor, dark humour, black humor, black humour
comedy, funny, humor, humour, hilarious, humorous
biography, biopic, biographical
world war ii, wwii, ww2, world war 2, second world war
world war i, wwi, ww1, world war 1, first world war
superhero, super hero
espionage, spy, spies, secret agent
based on a true story, true story, based on true events, based on real events, real story
twist ending, plot twist, surprise ending, unexpected ending
romance, romantic, love, love story
visually stunning, visually appealing, visually striking, beautiful visuals, stunning visuals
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
alternate reality, parallel universe, alternate universe
united states, usa
britain, british, uk, united kingdom
new york, new york city, nyc
james bond, 007
lord of the rings, lotr
surreal, surrealism
satire, satirical
politics, political
violence, violent
future, futuristic
dreams, dreamlike
social commentary, social criticism
disturbing, unsettling
""")
