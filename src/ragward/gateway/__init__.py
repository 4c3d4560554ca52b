"""The doors (HTTP, chat, MCP, pages and the command line), and the wiring behind them."""
