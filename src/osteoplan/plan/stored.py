"""plan.json of either kind: reading it, and its JSON Schema."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from osteoplan.plan.shoulder import ShoulderPlan
from osteoplan.plan.spine import SpinePlan

AnyPlan = ShoulderPlan | SpinePlan
PLANS: TypeAdapter[AnyPlan] = TypeAdapter(Annotated[AnyPlan, Field(discriminator="kind")])
