"""The humerus: locate, surface, fit, measure, resect."""
