"""Who is calling: tokens, browser sessions and suspensions."""
