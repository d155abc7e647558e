import pytest

from service.web.wording import NOTHING, breakable, clipped, number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234567.8, "1,234,568"),
        (-12.345, "-12.3"),
        (0.001234, "0.00123"),
        (-0.0, "0"),
        (2.5e30, "2.5e+30"),
        (None, NOTHING),
        (float("inf"), NOTHING),
    ],
)
def test_numbers_keep_three_digits_or_all_whole_ones(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1e-6, "<0.1%"), (0.004, "0.4%"), (0.5, "50%"), (0.996, "99.6%"), (0.99999, ">99.9%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text


def test_long_names_keep_both_ends():
    assert clipped("spending in the month of January", 21) == "spending in t…January"


def test_a_name_may_wrap_between_its_words_and_stays_text():
    assert breakable("<b>net_OrderValue") == "&lt;b&gt;net_<wbr>Order<wbr>Value"
