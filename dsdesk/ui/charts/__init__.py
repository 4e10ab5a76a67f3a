"""Charts. Importing one loads pyqtgraph, which is slow, so do it when a chart first opens."""
