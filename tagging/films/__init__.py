"""What is particular to films. A site whose `about_films` is false goes without all of it."""
