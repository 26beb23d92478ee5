"""Ranges that several parameters share, in the form that scikit-learn checks."""

from numbers import Integral, Real

from sklearn.utils._param_validation import Interval, StrOptions

COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="both")
BELOW_ONE = Interval(Real, 0, 1, closed="left")
CLASS_WEIGHTS = [StrOptions({"balanced"}), dict, None]
