"""The spine's report."""

from osteoplan.plan.spine import REGIONS, SIDES, SpinePlan, chance
from osteoplan.report.page import render_page
from osteoplan.report.spine_charts import UNITS, charts
from osteoplan.report.spine_figure import overview


def render(plan: SpinePlan) -> str:
    """One self-contained HTML page, from the plan alone."""
    bends = {side: plan.bends[side] for side in SIDES} if plan.bends else {}
    return render_page(
        "spine.html",
        plan=plan,
        figure=overview(plan),
        notes=[note for note in plan.notes if not plan.basis or note != plan.basis.statement],
        bends=bends,
        rebuilt={side: bend.reconstruction for side, bend in bends.items() if bend.reconstruction},
        regions=REGIONS,
        units=UNITS,
        charts=charts,
        chance=chance,
    )
