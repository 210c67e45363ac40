"""The pages at /admin. Each section has a line in `templates/admin/layout.html`."""
