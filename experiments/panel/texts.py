"""Default texts, which make a draft usable at once. A researcher edits them to suit their ethics board."""

INFORMATION = """\
We study which tags are worth showing beside a movie. A tag is a word or phrase that someone has used to \
describe it.

You will see movies one at a time. For each one that you know, you will say of a few tags whether they are \
worth showing. We want your own opinion, but a few lines tell you which answer to choose, to check \
that you are paying attention. \
Tags were written by members of the public, and some mention violence, sex or how a story ends.

We record your answers and their times, and the id in your link, if it has one. That id serves to pay or \
credit you and to match any questionnaire. Until it is erased, the researchers can tie it to your answers. \
Your answers may be published without it, and may be used to improve how this site picks tags.

Taking part is voluntary, and you must be 18 or older. You may stop at any time. You may also withdraw, \
which removes your answers, until the result is final. That is at most two weeks after the study closes."""

DEBRIEF = """\
Most sites show the tags that were applied most often. We are testing whether other ways of choosing them \
do better. The tags that you judged were chosen by several such methods and shuffled, so that you could not \
tell which chose which."""

# Follows the researcher's own debrief, since people are not told beforehand why counts come and go.
COUNTS_DEBRIEF = """\
For half of the movies, chosen by chance, a number beside each tag said how many people had applied it. We \
are also testing whether such numbers sway people’s answers. The numbers were real, except those beside \
the attention checks."""

# For a browsing study that is opt-in.
BROWSING_INFORMATION = """\
We study which tags are worth showing beside a movie, and compare several ways of picking them.

If you take part, use the site as you normally would. Chance decides which way picks the tags that you see \
for each movie. There is no task, and it takes no extra time.

We record which tags you are shown and how you thumb them, with the times. The results may be published, \
with a pseudonym in place of your name and without your email address. The researchers who run this site can \
tell which account a pseudonym stands for.

Taking part is voluntary, and you must be 18 or older. If you decline, the site works as before. Until the \
study ends you may withdraw, on this page, which takes your records out of the study. Your tags and thumbs \
stay on the site and help it to pick tags, as every member’s do."""
