from tests.kit.scripted_referee import referee_fixture  # noqa: F401
