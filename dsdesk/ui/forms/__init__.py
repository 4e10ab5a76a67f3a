"""Forms that validate as one types."""
