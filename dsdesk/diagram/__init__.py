"""Node-and-link documents, their edits, and the dialects that give them meaning. No I/O."""
