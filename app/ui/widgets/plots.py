"""Plots from pyqtgraph that follow the theme and take no input."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt

from app.ui.widgets import theme


class Plot(pg.GraphicsView):
    """A plot with no axes, menu or zoom. `restyle` is called when the theme changes."""

    def __init__(self) -> None:
        super().__init__(background=theme.current().window)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot = pg.PlotItem(enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.showAxes(False)
        self.plot.layout.setContentsMargins(0, 0, 0, 0)
        self.plot.disableAutoRange()
        self.setCentralItem(self.plot)

    def restyle(self) -> None:
        raise NotImplementedError

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.setBackground(theme.current().window)
            self.restyle()
