def imdb_url(imdb_id: int) -> str:
    return f"https://www.imdb.com/title/tt{imdb_id:07d}/"


def tmdb_url(tmdb_id: int) -> str:
    return f"https://www.themoviedb.org/movie/{tmdb_id}"
