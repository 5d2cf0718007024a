"""An orientation's figures, as the window and the summary put them."""

from app.orienting.ranking import Figures
from app.wording import counted, millilitres

# A resin part whose first layer is a smaller share of its largest may be pulled off the plate.
_LEAST_HOLD = 0.1


def figure_texts(figures: Figures) -> dict[str, str]:
    faults = {
        "Overhang": _amount(figures.overhang_area),
        "Bridges": _amount(figures.bridge_area),
        "Islands": f"{figures.islands:,}",
    }
    if (cups := figures.cup_volume) is not None:
        faults["Cups"] = _amount(cups, "mm³")
        faults["Largest layer"] = _amount(figures.largest_layer)
    if figures.tips is not None:
        return {
            "Tips": f"{figures.tips:,}",
            "Supports": millilitres(figures.support_volume),
            "Overhang": _amount(figures.overhang_area + figures.bridge_area),
            **{name: faults[name] for name in ("Cups", "Largest layer")},
            "Height": f"{figures.height:,.1f} mm",
        }
    return {
        **faults,
        "On the bed": _amount(figures.contact_area),
        "Base": _amount(figures.base_area),
        "Height": f"{figures.height:,.1f} mm",
    }


def figures_sentence(figures: Figures) -> str:
    texts, islands = figure_texts(figures), counted(figures.islands, "island")
    if figures.tips is not None:
        faults = [
            counted(figures.tips, "tip"),
            f"{texts['Supports']} of supports",
            f"{texts['Cups']} of cups",
        ]
        faults.append(f"at most {texts['Largest layer']} a layer")
    elif figures.cup_volume is None:
        bridges = [f"{texts['Bridges']} of bridges"] * (figures.bridge_area > 0)
        faults = [f"{texts['Overhang']} of overhang", *bridges, islands]
    else:
        faults = [islands, f"{texts['Cups']} of cups", f"at most {texts['Largest layer']} a layer"]
    if figures.tips is None:
        uneven = f" under a base of {texts['Base']}" * (figures.base_area > 2 * figures.contact_area)
        faults.append(f"{texts['On the bed']} on the bed{uneven}")
    sentence = ", ".join([*faults, f"{texts['Height']} high"])
    return f"{sentence}; {caution.lower()}" if (caution := caution_of(figures)) else sentence


def caution_of(figures: Figures) -> str | None:
    if figures.tips is not None:
        return "Not all can be supported" if figures.unsupportable_area else None
    if figures.cup_volume is None:
        return None if figures.stands else "May tip over"
    holds = figures.stands and figures.contact_area >= _LEAST_HOLD * figures.largest_layer
    return None if holds else "May not hold to the plate"


def _amount(value: float, unit: str = "mm²") -> str:
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.2g} {unit}"
