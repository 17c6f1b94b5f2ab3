"""plan.json of any kind: reading it, and its JSON Schema."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from osteoplan.plan.cascade import CascadePlan
from osteoplan.plan.shoulder import ShoulderPlan
from osteoplan.plan.spine import SpinePlan

_Shoulder = Annotated[ShoulderPlan | CascadePlan, Field(discriminator="method")]
PLANS: TypeAdapter[ShoulderPlan | CascadePlan | SpinePlan] = TypeAdapter(
    Annotated[_Shoulder | SpinePlan, Field(discriminator="kind")]
)
