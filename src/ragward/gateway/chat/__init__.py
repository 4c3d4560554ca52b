"""OpenAI's chat protocol, for frontends such as Open WebUI and LibreChat."""
