"""English words that hold only for film tags. The lists are model-written."""

from tagging.text.synonyms import SYNONYMS, groups_in

# Matches where a copy is kept, or a place on a list. "Straight to DVD" and "Netflix original" are facts.
FILING_WORDS = r"""
    (?<!to.)\b(?: dvds? | dvr | pvr | vhs | blu.?ray | betamax | laserdisc | divx | xvid | tivo | hdd
      | netflix | hulu | redbox | plex | amazon.prime | prime.video )\b(?!.original)
    | \b(?: imdb | afi | criterion | movielens | rewatch | easily.confused
      | \d{3,}.(?:movies|films|greatest) | film.registry )\b"""

# Matches a film's origin, honours, craft or nudity, which say little of what it is like. Many such tags are
# worth showing, and no count tells them from a subject such as "christmas".
INCIDENTAL_WORDS = r"""
    \b(?: sequels? | prequels? | remakes? | remade | reboot | franchise | trilogy | ^book$
      | based.on | true.story | adapted | adaptation | oscars?$ | awards? | best.picture
      | top.\d+ | acting | performances? | cinematography | quotable | nudity )\b | \boscar.(?:\(|win|nom)"""

# So many films have this genre that sharing it makes no two alike.
VAGUE_GENRE = "Drama"

FILM_SYNONYMS = SYNONYMS + groups_in("""
based on a book, based on a novel, novel, adapted from:book, based on novel or book, book adaptation
comic book, based on a comic, adapted from:comic
video game adaptation, based on a video game, adapted from:game
animation, animated, cartoon
cgi, computer animation, computer animated, 3d animation
stop motion, claymation
special effects, visual effects, vfx, sfx
soundtrack, musical score
black and white, b&w, monochrome
road trip, road movie
period piece, period drama, costume drama
independent film, indie
marvel cinematic universe, mcu
cult film, cult classic, cult movie
""")
