"""What a browser has downloaded."""


def saved_file(download):
    """Firefox saves it under the name that the server gave, and not where Playwright says."""
    path = download.path()
    return path if path.exists() else path.with_name(download.suggested_filename).rename(path)
