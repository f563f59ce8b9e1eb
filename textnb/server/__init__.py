"""A resident model, behind SpamAssassin's spamd protocol and HTTP."""
