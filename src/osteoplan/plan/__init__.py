"""The frozen, typed results that plan.json holds."""
