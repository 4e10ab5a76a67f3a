"""Users' SQL databases. SQLAlchemy is slow to import, so only a thread imports most of this."""
