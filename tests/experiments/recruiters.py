"""Stand-ins for Prolific and Sona, written from their public documentation.

Each fills in a study's link as the real one does, and accepts or rejects a participant's return.
"""

from itertools import count
from urllib.parse import parse_qs, urlsplit


class Prolific:
    """https://docs.prolific.com/api-reference/studies/the-study-object, and its submission object."""

    PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"

    def __init__(self, places=2, code="C1PROLIF", host="https://app.prolific.example"):
        self.places, self.code, self.states = places, code, {}
        self.completion_url = f"{host}/submissions/complete?cc={code}"

    def send(self, study_url):
        """A new participant's id and link. A returned submission frees its place."""
        assert sum(state != "RETURNED" for state in self.states.values()) < self.places
        pid = f"5f{len(self.states):022x}"
        self.states[pid] = "ACTIVE"
        for name, value in {"PROLIFIC_PID": pid, "STUDY_ID": "6a" * 12, "SESSION_ID": pid[::-1]}.items():
            study_url = study_url.replace(f"{{{{%{name}%}}}}", value)
        return pid, study_url

    def accepts(self, pid, url_or_code):
        if is_right := url_or_code in (self.completion_url, self.code):
            self.states[pid] = "AWAITING REVIEW"
        return is_right


class Sona:
    """https://www.sona-systems.com/researcher/using-the-survey-code-feature/, and its credit granting."""

    def __init__(self, study=123, host="https://school.sona.example"):
        self.codes, self.signed_up, self.credited = count(50001), set(), set()
        self.study = {"experiment_id": [str(study)], "credit_token": [f"token{study}"]}
        self.completion_url = (
            f"{host}/webstudy_credit.aspx?experiment_id={study}&credit_token=token{study}&survey_code=XXXX"
        )

    def send(self, study_url):
        self.signed_up.add(code := str(next(self.codes)))
        return code, study_url.replace("%SURVEY_CODE%", code)

    def accepts(self, url):
        query = parse_qs(urlsplit(url).query)
        [code] = query.pop("survey_code", [""])
        if is_right := query == self.study and code in self.signed_up:
            self.credited.add(code)
        return is_right
