"""SAP Datasphere. docs/compatibility.md lists what is assumed about its wire."""
