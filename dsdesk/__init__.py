"""A desktop console for operators who run SAP data loads."""

__version__ = "0.1.0"
