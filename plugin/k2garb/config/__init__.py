"""Reading configuration: YAML with places, and checking values against a schema."""
