"""Answering the imports of libraries that cannot be had in a browser."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Mapping
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from autograd.browser.stand_ins.plots import PlottingModule

PLOTTING = ("matplotlib", "mpl_toolkits", "pylab", "seaborn")
_NEED_WIDGETS = ("tqdm.notebook", "tqdm.autonotebook")  # these get tqdm's plain bar


def install() -> None:
    sys.meta_path.insert(0, _StandIns())
    warnings.filterwarnings("ignore", "tqdm:disabling monitor")  # it would be a thread


class _StandIns(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] in (*PLOTTING, "sklearn") or name in _NEED_WIDGETS
        return ModuleSpec(name, self, is_package=True) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if spec.name in _NEED_WIDGETS:
            bars = importlib.import_module("tqdm.std")
            names = {"tqdm": bars.tqdm, "tqdm_notebook": bars.tqdm}
            return _Part(spec.name, names | {"trange": bars.trange, "tnrange": bars.trange})
        if spec.name.partition(".")[0] == "sklearn":
            return _part_of_sklearn(spec.name)
        return PlottingModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _part_of_sklearn(name: str) -> ModuleType:
    from autograd.browser.stand_ins import datasets, splitting  # they need NumPy

    makers = (datasets.make_blobs, datasets.make_circles, datasets.make_moons)
    parts: dict[str, dict[str, object]] = {
        "sklearn.datasets": {maker.__name__: maker for maker in makers},
        "sklearn.model_selection": {"train_test_split": splitting.train_test_split},
    }
    if name == "sklearn":
        return _Part(name, {key.rpartition(".")[2]: _Part(key, parts[key]) for key in parts})
    if name not in parts:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return _Part(name, parts[name])


class _Part(ModuleType):
    """A few of a module's names. Asking for another is an error that says what is missing."""

    def __init__(self, name: str, names: Mapping[str, object]) -> None:
        super().__init__(name)
        vars(self).update(names)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise ModuleNotFoundError(f"There is no {self.__name__}.{name}", name=self.__name__)
