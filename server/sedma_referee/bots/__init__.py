"""A bot at rest: BOT arguments, bot.toml, folders, archives, builds and starters."""
