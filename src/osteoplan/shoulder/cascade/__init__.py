"""The paper's method: patches vote for the plane's centre, its normal's tip and its radius."""
