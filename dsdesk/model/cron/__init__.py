"""Cron expressions, in SAP's seven fields and in Unix's five."""
