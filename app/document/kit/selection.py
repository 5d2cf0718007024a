"""Which piece is selected in all three views, and how far the stack is pulled apart."""

from app.document.base.events import Change, Events
from app.document.kit.making import DrawnKit, KitMaking
from app.document.results.cursor import Cursor
from app.document.results.slicing import Slicing
from app.kit import Piece
from app.problems import ProblemTable
from viewer.geometry.paths import Point
from viewer.scene.kit import KitScene


class KitSelection:
    def __init__(self, making: KitMaking, slicing: Slicing, cursor: Cursor, events: Events) -> None:
        self._making, self._slicing, self._cursor, self._events = making, slicing, cursor, events
        self._made: DrawnKit | None = None
        self.piece: Piece | None = None
        self.spread = 0.0
        """From 0 to 1."""
        events.listen(Change.KIT | Change.RESULT | Change.FRAME | Change.ACTIVITY, self._follow)

    @property
    def shown(self) -> DrawnKit | None:
        """The kit that is drawn on the layers."""
        result = self._slicing.result
        return self._making.shown_on(result.stack) if result else None

    @property
    def is_exploded(self) -> bool:
        return self.spread > 0 and self.shown is not None

    def scene(self) -> KitScene | None:
        if (made := self.shown) is None:
            return None
        nested = self._making.nested or self._making.outdated
        selected = self.piece.number - 1 if self.piece else None
        return KitScene(made.drawing, selected, self.spread, nested.laid_out.drawing if nested else None)

    def select(self, piece: Piece | None) -> None:
        """Goes to its layer. A piece of a kit that is no longer shown is passed over."""
        if piece is None or (self._made and piece in self._made.kit.pieces):
            self.piece = piece
            if piece and piece.layer != self._cursor.index:
                self._cursor.go_to(piece.layer)
            self._events.emit(Change.DISPLAY)

    def select_at(self, layer: int, point: Point) -> None:
        if made := self.shown:
            from app.kit.picking import piece_at

            self.select(piece_at(made.kit, layer, point))

    def select_for(self, table: ProblemTable, row: int) -> None:
        """The piece of one of the kit's problems."""
        if (made := self.shown) and 0 < (number := table.pieces[row]) <= len(made.kit.pieces):
            self.select(made.kit.pieces[number - 1])

    def explode(self, spread: float) -> None:
        self.spread = spread
        self._events.emit(Change.DISPLAY)

    def _follow(self) -> None:
        """Numbers change from one kit to the next, but the rings of one stack do not."""
        old, new = self._made, self.shown
        if self._slicing.job.project.kit is None:
            self.spread = 0
        if new is old:
            return
        self._made = new
        alike = new.kit.pieces if new and old and new.stack is old.stack else ()
        self.piece = self.piece and next((one for one in alike if one.ring == self.piece.ring), None)
        self._events.emit(Change.FINDINGS)
