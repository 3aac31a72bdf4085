"""Evidence for FEVER's claims, from its wiki pages."""
