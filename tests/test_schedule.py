import pytest

from kinmt.training.schedule import Schedule
from kinmt.training.settings import OptimizerSettings, StopSettings, TrainingSettings, WeightSchedule


def schedule_at(update, budget=1.0, **stop):
    settings = TrainingSettings(stop=StopSettings(**stop), optimizer=OptimizerSettings(warmup=100))
    schedule = Schedule(settings, epoch_updates=50, budget=budget)
    schedule.updates = update
    return schedule


@pytest.mark.parametrize("update, factor", [(0, 0.01), (49, 0.5), (200, 1), (650, 0.5), (1000, 0)])
def test_the_rate_warms_up_holds_and_falls_to_zero(update, factor):
    assert schedule_at(update, updates=1000).rate_factor() == pytest.approx(factor)


def test_with_no_known_end_the_rate_falls_by_the_inverse_square_root():
    assert schedule_at(399, patience=3).rate_factor() == pytest.approx(0.5)


@pytest.mark.parametrize("budget", [1, 0.1])
@pytest.mark.parametrize(
    "weight",
    [WeightSchedule(updates={0: 1, 200: 0.1, 600: 0}), WeightSchedule(progress={0: 1, 0.2: 0.1, 0.6: 0})],
)
def test_weights_follow_their_named_clock_and_scale_with_the_budget(weight, budget):
    found = [
        schedule_at(update * budget, budget, updates=1000).weight(weight) for update in (0, 100, 400, 900)
    ]
    assert found == pytest.approx([1, 0.55, 0.05, 0])


def test_the_budget_scales_every_stop_and_the_first_one_counts():
    schedule = schedule_at(10, budget=0.1, updates=1000, epochs=4, minutes=10)
    assert (schedule.total_updates, schedule.warmup, schedule.progress) == (20, 10, 0.5)
    schedule.seconds = 60
    assert schedule.progress == 1
