"""A fake of TMDB's API and image host on loopback, written from its documentation."""

import json
from io import BytesIO

from PIL import Image

from tests.wikimedia import FakeServer, Fault

TOKEN = "head.secret-part.signature"


def picture(size=(20, 30), format="PNG", mode="RGB", colour="red", **options):
    Image.new(mode, size, colour).save(file := BytesIO(), format, **options)
    return file.getvalue()


class FakeTmdb(FakeServer):
    def __init__(self):
        super().__init__()
        self.answers = {"/3/configuration": {"images": {"secure_base_url": f"{self.url}/t/p/"}}}
        self.images = {}

    def add(self, tmdb_id, image, imdb_id=0):
        movie = {"id": tmdb_id, "poster_path": image and f"/{tmdb_id}.jpg"}
        self.answers[f"/3/movie/{tmdb_id}"] = movie
        self.answers[f"/3/find/tt{imdb_id:07d}"] = {"movie_results": [movie], "tv_results": []}
        self.images[f"/t/p/w500/{tmdb_id}.jpg"] = image

    def answer(self, path, parameters, headers):
        if path in self.images:
            return Fault(body=self.images[path])
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return Fault(401, '{"status_code": 7, "success": false}')
        if path not in self.answers or ("find" in path and parameters != {"external_source": "imdb_id"}):
            return Fault(404, '{"status_code": 34, "success": false}')
        return Fault(body=json.dumps(self.answers[path]))
