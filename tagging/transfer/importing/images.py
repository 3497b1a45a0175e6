"""Stores the images that an import found. They are read one at a time, so any number fits in memory."""

from collections.abc import Sequence

from django.db import transaction

from tagging.catalogue.posters import set_poster
from tagging.catalogue.selectors import own_posters
from tagging.common.site import lock_site
from tagging.datasets.errors import DataError
from tagging.datasets.images import MAX_BYTES, ImageError, small_copy
from tagging.datasets.reading import Rejection
from tagging.datasets.records import ImageRecord
from tagging.transfer.importing.writer import Writer


def store_images(images: Sequence[ImageRecord], writer: Writer, rejections: list[Rejection]) -> int:
    """Return how many are new. An image replaces a fetched poster, but not one of the owner's."""
    if not images:
        return 0
    done, stored = set(own_posters().values_list("pk", flat=True)), 0
    kept = sum(image.movie_id in done for image in images)
    with writer.bars.step("Storing images") as report:
        for number, image in enumerate(images):
            report(number, len(images))
            if image.movie_id in done:
                continue
            try:
                webp = small_copy(image.file.read(MAX_BYTES + 1))
            except (DataError, ImageError) as error:
                rejections.append(Rejection(image.file.name, 0, str(error)))
                continue
            done.add(image.movie_id)
            stored += 1
            if not writer.dry_run:
                with transaction.atomic():
                    lock_site()
                    set_poster(image.movie_id, webp, credit=image.credit)
    if kept:
        writer.notes.append(
            f"Images left out, since an import replaces none of your own posters: {kept:,}. "
            "To replace those, first remove them in the list at /admin/tagging/movie/."
        )
    return stored
