"""Other domain finders, on the same annotated sections as Parcella."""
