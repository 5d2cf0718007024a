import queue

import pytest

from app.document.base.events import Change
from app.document.document import Document
from app.plate.project import SavedProject
from app.problems.wording import problem_cells
from gpu_pipeline import Settings


class Driven(Document):
    """A document whose thread is the test's."""

    def __init__(self, **settings):
        self.mail = queue.SimpleQueue()
        super().__init__(
            self.mail.put,
            SavedProject(plate_settings=Settings(**{"engine": "cpu", "layer_height": 1, **settings})),
        )
        self.events.listen(Change.RESULT, self.steps.note_drawn)

    def settle(self):
        while not self.idle:
            self.mail.get(timeout=120)()

    def load(self, *paths, **options):
        self.edit.open(paths, **options)
        self.settle()
        return self.project.parts[-1].key if self.project.parts else None

    def listed(self):
        return [problem_cells(self.problems.table, row) for row in self.problems.order]

    def notice_changes(self):
        self.files.poll(self.project)
        self.files.poll(self.project)
        self.settle()


@pytest.fixture
def document():
    document = Driven()
    yield document
    document.close()
