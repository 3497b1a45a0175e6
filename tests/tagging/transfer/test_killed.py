import time

import pytest
from django.core.management import call_command

from tagging.models import Application, MovieTag, Tag
from tagging.transfer.importing.writer import BATCH
from tests.sites import start_command

ROWS = 3 * BATCH


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_an_import_that_was_killed_is_finished_by_running_it_again(write, run_import):
    movies = write("movies.csv", "movieId,title\n" + "".join(f"{n},Film {n}\n" for n in range(30)))
    rows = (f"{n // 30},{n % 30},tag {n % 7},{10**9 + n}\n" for n in range(ROWS))
    tags = write("tags.csv", "userId,movieId,tag,timestamp\n" + "".join(rows))
    with start_command("import_data", movies, tags, "-v0") as process:
        while not Application.objects.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -9
    assert not Tag.objects.exclude(avg_fraction=None).exists()

    run_import(movies, tags)
    assert Application.objects.count() == ROWS == sum(MovieTag.objects.values_list("num_apps", flat=True))
    assert not Tag.objects.filter(avg_fraction=None).exists()
    call_command("check_counters")
