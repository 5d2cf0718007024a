"""Resin printers. The names exported here are the public ones."""

from app.plate.printer import Printer, PrintSettings
from app.printers.catalogue import load_printer
from app.printers.hazards import print_hazards
from app.printers.oversize import require_fit

__all__ = ["PrintSettings", "Printer", "load_printer", "print_hazards", "require_fit"]
