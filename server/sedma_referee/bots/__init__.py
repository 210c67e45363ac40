"""Bots before they run: BOT arguments, bot.toml, folders, archives, builds and starters."""
