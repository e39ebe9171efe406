"""The analyses of the two papers that k2garb implements."""
