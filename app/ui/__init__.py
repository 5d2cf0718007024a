"""The Qt widgets: thin views of a `Document`."""

import os

# pyqtgraph, superqt and qtawesome would otherwise take any Qt binding that is installed.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
os.environ["QT_API"] = "pyside6"
