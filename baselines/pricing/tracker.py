"""A curve's level and slope at the present discount, from all the feedback so far."""

from baselines.pricing.epochwise import Array


class Tracker:
    """A Kalman filter along the discounts, which never go back.

    The slope wanders as a Brownian motion, by a variance of ``roughness`` per unit of discount. The estimate is
    then the end of a cubic smoothing spline, and at roughness 0 a line fitted by weighted least squares.
    """

    def __init__(self, slope: Array, slope_variance: Array, roughness: Array) -> None:
        self.slope, self.slope_variance, self.roughness = slope, slope_variance, roughness
        self.discount: Array = None

    def add(self, discount: Array, value: Array, variance: Array) -> None:
        """``value`` was measured at ``discount``, with an error of that variance."""
        if self.discount is None:
            self.discount, self.level, self.level_variance, self.covariance = discount, value, variance, 0 * variance
            return
        moved, self.discount = discount - self.discount, discount
        wander = self.roughness * abs(moved)
        level = self.level + moved * self.slope
        level_variance = self.level_variance + moved * (
            2 * self.covariance + moved * (self.slope_variance + wander / 3)
        )
        covariance = self.covariance + moved * (self.slope_variance + wander / 2)

        weight = 1 / (level_variance + variance)
        surprise, kept = (value - level) * weight, variance * weight
        self.level, self.slope = level + level_variance * surprise, self.slope + covariance * surprise
        self.level_variance, self.covariance = level_variance * kept, covariance * kept
        self.slope_variance = self.slope_variance + wander - covariance * covariance * weight

    def error(self, per_level: Array, per_slope: Array) -> Array:
        """The standard error of ``per_level * level + per_slope * slope``."""
        variance = per_level**2 * self.level_variance + per_slope * (2 * per_level * self.covariance)
        return (variance + per_slope**2 * self.slope_variance).clip(min=1e-14) ** 0.5
