"""The pipeline engine of SAP Data Intelligence, which runs graphs on a cluster."""
