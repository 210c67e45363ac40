"""What the templates' own settings could do to their sentences."""

import re

from sedma_referee.web.renderer import templates

# `trim_blocks` drops the line break after a tag, and `lstrip_blocks` the indent before the next.
RUN_TOGETHER = re.compile(r".*[a-z]\.\{% endif %\}\n *\{% if [^%]*%\}[^<\s].*")


def test_optional_sentences_do_not_run_together():
    for name in templates.list_templates():
        source, _, _ = templates.loader.get_source(templates, name)
        assert not RUN_TOGETHER.findall(source), f"in {name}, end the first with endif +%}}"
