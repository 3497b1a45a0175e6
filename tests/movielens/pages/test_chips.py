from movielens.pages.chips import chips
from tagging.serving.tag_lists import ShownTag


def test_a_name_stays_text_in_the_link_and_in_every_label():
    for part in ("tag", "own"):
        drawn = chips([ShownTag(1, "\"'><b>&{0}", spoiler=True)], part, 2, "movie")
        assert "<b>" not in drawn
        assert drawn.count("&quot;&#x27;&gt;&lt;b&gt;&amp;{0}") == 4


def test_a_pressed_button_takes_its_state_back():
    drawn = chips([ShownTag(7, "noir", thumb=-1, mine=True)], "tag", 2, "movie")
    for button in ('up:7" class="up" aria-pressed="false', 'clear:7" class="down" aria-pressed="true'):
        assert button in drawn
    assert 'remove:7" class="adopt" aria-pressed="true' in drawn
