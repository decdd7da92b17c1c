import pytest


@pytest.fixture(scope="module", autouse=True)
def only_the_method():
    """`fit` would add three trial fits, and calibrate what the method says by them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tdgbench.model.final.replay", lambda *_: None)
        yield
