"""SpamAssassin's spamd protocol."""
