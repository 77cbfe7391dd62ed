"""Making sense of pages that have no labels: their subjects, groups, and which to label first."""
