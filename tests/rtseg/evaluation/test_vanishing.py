import numpy as np
import pytest

from rtseg.evaluation.report import Plot, page
from rtseg.evaluation.vanishing import vanishing_report
from rtseg.evaluation.vanishing_ablation import fibonacci_cap
from rtseg.table import Table


def test_a_lattice_fills_its_cap_evenly():
    centre = (0.6, 0.0, 0.8)
    angles = np.degrees(np.arccos(np.minimum(np.array(fibonacci_cap(centre, 20, 400)) @ centre, 1)))
    assert angles.max() == pytest.approx(20, abs=0.1)
    assert np.mean(angles < 10) == pytest.approx(0.25, abs=0.01)


def test_the_report_ranks_the_methods_and_draws_its_figures():
    sections = vanishing_report(count=5, plots=True)
    assert [type(section) for section in sections] == [Table] * 6 + [Plot] * 2
    jointed = {row[0]: float(row[3].split()[0]) for row in sections[0].rows}
    assert jointed["conic"] < 3 < jointed["triangle"]
    assert page("Vanishing points", sections).count("data:image/png") == 2
