"""Each command or group of commands has a file here. They import little, so that help is quick."""
