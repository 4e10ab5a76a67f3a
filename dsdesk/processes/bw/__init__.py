"""The job kinds for SAP BW: a process chain, and an Open Hub extraction."""
