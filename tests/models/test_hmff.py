import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain import PlainHMFF
from mmseg_istd.errors import InputError
from mmseg_istd.models import HMFF
from tests.helpers import assert_same_values_and_gradients, randomize


@given(channels=st.integers(1, 20), height=st.integers(1, 12), width=st.integers(1, 12))
def test_equals_its_equations(channels, height, width):
    maps = torch.randn(2, 2, channels, height, width)
    ours, plain = randomize(HMFF(channels)), PlainHMFF(channels)
    assert_same_values_and_gradients(ours, plain, *maps)
    with torch.no_grad():
        torch.testing.assert_close(ours(*maps), plain(*maps.double()).float(), atol=1e-4, rtol=1e-4)


def test_unequal_maps_are_refused():
    with pytest.raises(InputError, match="one shape"):
        HMFF(4)(torch.zeros(1, 4, 8, 8), torch.zeros(1, 4, 1, 1))
