"""SAP BW: process chains and Open Hub, as function modules over SOAP."""
