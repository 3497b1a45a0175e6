"""A client for version 3 of TMDB's API, which finds a movie's poster."""

from tagging.films.web import Client, Json, ServiceError, Wait, parse_json

SIZE = "w500"
# In seconds. TMDB allows about 40 requests a second, and this keeps us under 20.
PAUSE = 0.05


class Tmdb(Client):
    # TMDB does not promise a Retry-After with its 429.
    retry = Client.retry.new(status_forcelist=(429, *Client.retry.status_forcelist))

    def __init__(self, *, url: str, token: str, wait: Wait) -> None:
        super().__init__(wait)
        self._url, self._token, self._images_url, self._pause = url.rstrip("/"), token, "", PAUSE

    def poster(self, *, tmdb_id: int | None, imdb_id: int | None) -> bytes | None:
        """Return what TMDB sends as the poster, or None if it has none."""
        try:
            self._images_url = self._images_url or self._get("configuration")["images"]["secure_base_url"]
            movie = self._get(f"movie/{tmdb_id}") if tmdb_id else {}
            # MovieLens has some ids that TMDB has since deleted.
            if not movie and imdb_id:
                found = self._get(f"find/tt{imdb_id:07d}", external_source="imdb_id")
                movie = next(iter(found.get("movie_results", ())), {})
            if not movie or not movie["poster_path"]:
                return None
            url = self._images_url + SIZE + movie["poster_path"]
        except (AttributeError, LookupError, TypeError) as error:
            raise ServiceError(f"TMDB's answer is not in the expected form: {error!r}.") from error
        # A refusal of one image is passed on as an unusable one, or every run would stop at this movie.
        response, image = self._request("TMDB", url, allow=(403, 404, 410))
        return None if response.status_code == 404 else image

    def _get(self, path: str, **parameters: str) -> Json:
        # In a header, since urllib3 logs the URL of each request that it retries.
        headers = {"Authorization": f"Bearer {self._token}"}
        response, body = self._request(
            "TMDB", f"{self._url}/{path}", allow=(401, 404), params=parameters, headers=headers
        )
        if response.status_code == 401:
            raise ServiceError("TMDB does not accept the token in TAGLENS_TMDB_TOKEN.")
        # Even a 404 must be JSON. Otherwise a proxy's error page would mark every movie as unknown.
        answer = parse_json("TMDB", body)
        return answer if response.ok else {}
