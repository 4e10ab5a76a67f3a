"""The only SQL on the profile. Each module holds the queries of one table, run through `Database`."""
