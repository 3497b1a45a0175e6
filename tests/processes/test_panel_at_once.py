"""A class of sixty opens a panel's link in the same instant, from one address, and clicks twice."""

import json
import re
from collections import Counter

import pytest
import requests

from tests.processes.clients import at_once, session_of

ARRIVALS, PLACES, MOVIES, CODE = 60, 40, 2, "DONE42"
ANSWERS = ("up", "down", "cant-tell")


class Student:
    """Half have an id in their link, and half share a link without one."""

    def __init__(self, site, number):
        self.number, self.session, self.gave = number, requests.Session(), {}
        self.link = f"{site.url}/join/class/" + (f"?pid=student{number}" if number % 2 else "")
        self.page = self.session.get(self.link)

    def consent(self):
        self._submit({"ticket": re.search(r'name="ticket" value="(\w+)"', self.page.text)[1]}, clicks=2)

    def work(self):
        while task := re.search(r'name="task" value="(\d+)"', self.page.text):
            places = sorted(set(map(int, re.findall(r'name="tag-(\d+)"', self.page.text))))
            answers = {place: ANSWERS[(self.number + place) % 3] for place in places}
            self.gave |= {(int(task[1]), place): answer for place, answer in answers.items()}
            fields = {f"tag-{place}": answer for place, answer in answers.items()} or {"knows": "yes"}
            self._submit({"task": task[1], **fields}, clicks=2 if answers else 1)

    def _submit(self, fields, clicks):
        address, form = self.page.url, fields
        replies = at_once(lambda _: self.session.post(address, form, allow_redirects=False), range(clicks))
        assert {reply.status_code for reply in replies} <= {200, 302}
        (target,) = {reply.headers.get("Location") for reply in replies}
        self.page = self.session.send(replies[0].next) if target else replies[0]
        self.page.raise_for_status()


@pytest.mark.parametrize("database", ["default", "postgres"])
def test_sixty_at_once_close_the_panel_exactly_and_every_answer_counts_once(request, database):
    server = {"postgres": request.getfixturevalue("postgres").url} if database == "postgres" else {}
    site = request.getfixturevalue("make_site")(**server)
    design = f"--design=panel --participants={PLACES} --movies={MOVIES} --checks=0 --completion-code={CODE}"
    site.run("experiment", "create", "class", "--rankers=num-item-apps,random", "--guests", *design.split())
    site.run("experiment", "launch", "class")
    site.web()

    students = at_once(lambda number: Student(site, number), range(ARRIVALS))
    at_once(Student.consent, students)
    at_once(Student.work, students)
    assert all(CODE in each.page.text for each in students)

    people = site.sql("SELECT late FROM experiments_participant")
    assert Counter(bool(late) for (late,) in people) == {False: PLACES, True: ARRIVALS - PLACES}
    assert site.sql("SELECT count(*) FROM experiments_consent") == [(ARRIVALS,)]
    gave = {question: answer for each in students for question, answer in each.gave.items()}
    stored = site.sql("SELECT task_id, place, answer FROM experiments_judgement")
    assert sorted(stored) == sorted((*question, answer) for question, answer in gave.items())

    # As the dashboard's button does. Whoever first reads the result then freezes it.
    site.sql("UPDATE experiments_experiment SET finalised_at = filled_at")
    researcher = session_of(site, "researcher")
    pages = at_once(lambda _: researcher.get(f"{site.url}/dashboard/experiments/class/"), range(6))
    assert [page.status_code for page in pages] == [200] * 6
    acts = site.sql("SELECT action FROM tagging_auditentry WHERE subject = 'experiment:class'")
    verbs = Counter(re.match(r"\w+", action)[0] for (action,) in acts)
    assert verbs == {"Drafted": 1, "Launched": 1, "Closed": 1, "Froze": 1}

    answered = site.sql(
        """SELECT CAST(positions AS text) FROM experiments_judgement
           JOIN experiments_task AS task ON task.id = task_id
           JOIN experiments_participant AS person ON person.id = participant_id
           WHERE answer <> 'cant-tell' AND NOT late"""
    )
    assert site.sql("SELECT count(*) FROM tagging_thumb") == [(len(answered),)]
    credits = sum(place is not None for (positions,) in answered for place in json.loads(positions))
    ((frozen,),) = site.sql("SELECT text FROM experiments_storedreport")
    report = json.loads(frozen)
    assert (report["frozen"], report["raters"], report["thumbs"]) == (True, PLACES, credits)
    everyone = report["without_exclusions"]["thumbs"]  # with what the others judged before the close
    assert site.sql("SELECT count(*) FROM experiments_frozenthumb") == [(everyone,)]
    assert report["panel"]["movies_judged"] == PLACES * MOVIES
    site.run("check_counters")
