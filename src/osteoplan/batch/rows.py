"""What a summary shows of one plan: its main figures, and a small drawing."""

import math
from typing import Any

Cell = str | float | None
Json = dict[str, Any]

REGIONS = ("proximal_thoracic", "main_thoracic", "thoracolumbar_lumbar")


def figures(plan: Json) -> dict[str, Cell]:
    """The columns of summary.csv that come from a plan.json."""
    own = _shoulder(plan) if plan["kind"] == "shoulder" else _spine(plan)
    return {"case_id": plan["case_id"], **own, "input_sha256": plan["source"]["sha256"]}


def thumbnail(plan: Json) -> str:
    """A small SVG drawn from the plan's numbers alone."""
    shapes = _draw_heads(plan) if plan["kind"] == "shoulder" else _draw_spine(plan)
    return f'<svg viewBox="0 0 160 160" role="img">{shapes}</svg>'


def _shoulder(plan: Json) -> dict[str, Cell]:
    row: dict[str, Cell] = {"method": plan["method"]}
    for shoulder in plan["shoulders"]:
        bounds, cut, heads = shoulder["uncertainty"], shoulder["cut"], shoulder["prosthetic_heads"]
        values = {
            "diameter_mm": shoulder["plane"]["diameter_mm"],
            "head_radius_mm": shoulder["head"]["radius_mm"],
            "head_height_mm": shoulder["head"]["height_mm"],
            "inclination_deg": shoulder["inclination_deg"],
            "retroversion_deg": shoulder["retroversion_deg"],
            "cut_depth_mm": cut and cut["depth_mm"],
            "best_head": heads and heads[0]["name"],
            "center_uncertainty_mm": bounds["center_mm"],
            "normal_uncertainty_deg": bounds["normal_deg"],
        }
        row |= {f"{shoulder['side']}_{name}": value for name, value in values.items()}
    return row


def _spine(plan: Json) -> dict[str, Cell]:
    curves = sorted(plan["curves"], key=lambda curve: curve["cobb_deg"])
    row: dict[str, Cell] = {
        "sides": plan["sides"],
        "major_cobb_deg": curves[-1]["cobb_deg"] if curves else None,
        "lenke_type": str(plan["lenke"]["type"]) if plan["lenke"] else None,
    }
    largest = {curve["region"]: curve for curve in curves}
    for region in REGIONS:
        if curve := largest.get(region):
            bend = curve["bending"][curve["convexity"]] if curve["bending"] else {}
            low, high = bend.get("interval_deg") or (None, None)
            values = {
                "levels": f"{curve['upper']}-{curve['lower']}",
                "convexity": curve["convexity"],
                "cobb_deg": curve["cobb_deg"],
                "bend_source": bend.get("source"),
                "bend_deg": bend.get("cobb_deg"),
                "bend_low_deg": low,
                "bend_high_deg": high,
                "flexibility": curve["flexibility"],
            }
            row |= {f"{region}_{name}": value for name, value in values.items()}
    row["prediction_basis"] = plan["basis"]["statement"] if plan["basis"] else None
    return row


def _draw_spine(plan: Json) -> str:
    """The vertebrae as on the image."""
    across, down = plan["image_axes"]
    outlines = [
        [v["corners"][i] for i in (0, 1, 3, 2)] if v["corners"] else [v["midpoint"]] * 2
        for v in plan["vertebrae"]
    ]
    xs = [x * across for outline in outlines for x, _ in outline]
    ys = [y * down for outline in outlines for _, y in outline]
    scale = 148 / max(max(xs) - min(xs), max(ys) - min(ys))
    x0, y0 = (80 - scale * (max(values) + min(values)) / 2 for values in (xs, ys))
    paths = (
        " ".join(f"{x0 + scale * across * x:.1f},{y0 + scale * down * y:.1f}" for x, y in outline)
        for outline in outlines
    )
    return f'<path class="bone" d="M{"ZM".join(paths)}Z"/>'


def _draw_heads(plan: Json) -> str:
    """Each head's sphere and cut, to scale and seen from the front, on an upright shaft."""
    shapes = []
    shoulders = sorted(plan["shoulders"], key=lambda shoulder: shoulder["side"] == "left")
    for n, shoulder in enumerate(shoulders):
        radius, height = shoulder["head"]["radius_mm"], shoulder["head"]["height_mm"]
        if radius is None:  # the cascade's: draw the cap through its rim and tip
            radius = height / 2 + shoulder["plane"]["diameter_mm"] ** 2 / (8 * height)
        half = math.sqrt(max(height * (2 * radius - height), 0))
        inclination = shoulder["inclination_deg"]
        medial = -1 if shoulder["side"] == "left" else 1
        x = 80 + 76 * (n - (len(shoulders) - 1) / 2)
        offsets = shoulder["offsets"]
        shaft = f'<path class="axis" d="M{-offsets["medial_mm"]:.1f},-32V58"/>' if offsets else ""
        shapes.append(
            f'<g transform="translate({x:.0f} 62)"><g transform="scale({1.2 * medial} 1.2)">{shaft}'
            f'<g transform="rotate({180 - (inclination or 180):.1f})">'
            f'<circle class="axis" r="{radius:.1f}"/><path class="bone" d="M{-half:.1f},'
            f"{height - radius:.1f}A{radius:.1f},{radius:.1f} 0 {int(height > radius)} 1 "
            f'{half:.1f},{height - radius:.1f}Z"/></g></g>'
            f'<text y="88">{"L" if medial < 0 else "R"}</text></g>'
        )
    return "".join(shapes)
