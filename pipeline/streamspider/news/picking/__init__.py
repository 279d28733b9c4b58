"""Draft a field's rule from the element that an editor clicks."""
