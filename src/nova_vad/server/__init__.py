"""The local web app: the report, with search, explanations and a bank editor."""
