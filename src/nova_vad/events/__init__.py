"""From score curves to events, with their categories and their limit."""
