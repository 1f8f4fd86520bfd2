import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fair_envs.course import wire

ARRAYS = arrays.arrays(
    st.sampled_from([np.int8, np.int64, np.float32, np.float64, bool]), arrays.array_shapes(min_side=0)
)


@given(ARRAYS, st.dictionaries(st.text(), st.integers() | st.floats() | ARRAYS | ARRAYS.map(np.transpose)))
def test_a_step_arrives_as_it_left(observation, info):
    seen, reward, seen_info = wire.unpack(*pickle.loads(pickle.dumps(wire.pack(observation, 0.5, info))))
    assert (reward, list(seen_info)) == (0.5, list(info))
    for sent, got in zip([observation, *info.values()], [seen, *seen_info.values()], strict=True):
        assert type(got) is type(sent)
        np.testing.assert_array_equal(got, sent, strict=True)
    assert seen.flags.writeable


def answered(reply):
    return wire.exchange(io.BytesIO(), io.BytesIO(reply), "call")


@pytest.mark.parametrize("action", [0, -3, np.int64(7), True, 0.1, np.array(1), np.linspace(0, 1, 200), None])
def test_an_action_comes_back_whole(action):
    expected = np.asarray(action).tolist()
    got = answered(wire.encode_answer({"action": action}))["action"]
    assert (type(got), got) == (type(expected), expected)


@pytest.mark.parametrize("reply", [b"\n", b"{\n", b"\xff\n", b"1 2\n", b"1" * 70_000, b"[1]\n"], ids=len)
def test_nonsense_is_no_answer(reply):
    assert answered(reply) is None
