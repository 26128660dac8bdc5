"""What release 1.0.0 promised. Later releases may add to these lists and never take from them."""

import inspect
import pkgutil

import pytest

import algorithms
import runner
from runner._cli.arguments import parser_of
from runner._config.groups import Groups
from runner._config.keys import KEYS
from runner._models.table import MODELS

FLAGS = {
    "sweep": "-m --multirun --dry-run --json --debug --cfg -c --config-dir -cd --config-name -cn"
    " --version",
    "list": "--config-dir",
    "ui": "--port",
    "clean": "--dry-run",
    "sync": "--debug",
    "report": "--debug",
    "compare": "--debug",
    "reproduce": "--debug",
    "predict": "-o --output --keep --problem --trust",
}
OPTIONS = {
    "model": "logreg tree forest hist_gb",
    "dataset": "wdbc iris wine digits diabetes",
    "split": "random kfold group time holdout",
    "engine": "local dask",
    "tracking": "mlflow none",
    "experiment": "logreg_wdbc forest_iris models_wdbc",
}
CONFIG_KEYS = """
    dataset.path dataset.builtin dataset.name dataset.target dataset.drop dataset.keep
    dataset.categorical dataset.task dataset.positive dataset.header dataset.skip_rows dataset.sep
    dataset.decimal dataset.thousands dataset.encoding dataset.missing dataset.dayfirst
    dataset.sheet split.scheme split.repeats split.test_size split.stratify split.folds
    split.column split.test_path seed standardize metric margin save_model output_dir cache
    engine.kind engine.workers engine.address tracking.kind tracking.uri tracking.experiment
    tracking.register
"""
TREE_SETTINGS = "depth criterion min_samples_leaf max_features class_weight"
METRICS = """
    accuracy balanced_accuracy precision recall f1 roc_auc average_precision log_loss brier mcc
    rmse mae r2
"""
ESTIMATORS = {
    "LogisticRegression": "C=1.0, *, solver='auto', alpha=None, tol=None, max_iter=None,"
    " batch_size=None, class_weight=None, random_state=None",
    "DecisionTreeClassifier": "*, criterion='entropy', max_depth=None, min_samples_leaf=1,"
    " max_features='all', class_weight=None, categorical_features='from_dtype', random_state=None",
    "DecisionTreeRegressor": "*, criterion='mse', max_depth=None, min_samples_leaf=1,"
    " max_features='all', categorical_features='from_dtype', random_state=None",
    "RandomForestClassifier": "n_estimators=100, *, criterion='entropy', max_depth=None,"
    " min_samples_leaf=1, max_features='auto', voting='soft', class_weight=None,"
    " categorical_features='from_dtype', bootstrap=True, oob_score=False, n_jobs=None,"
    " random_state=None",
    "RandomForestRegressor": "n_estimators=100, *, criterion='mse', max_depth=None,"
    " min_samples_leaf=1, max_features='auto', categorical_features='from_dtype', bootstrap=True,"
    " oob_score=False, n_jobs=None, random_state=None",
}


def missing(promised, present):
    return set(promised.split()) - set(present)


def breaks(promised, function):
    """The promised parameters that a call cannot pass as it did, and new required ones."""
    before = inspect.signature(eval(f"lambda {promised}: None")).parameters
    now = inspect.signature(function).parameters
    broken = [n for n, p in now.items() if n not in before and p.default is p.empty]
    for place, (name, old) in enumerate(before.items()):
        by_position = old.kind is old.POSITIONAL_OR_KEYWORD
        if name not in now or now[name].default != old.default:
            broken.append(name)
        elif by_position and (list(now)[place] != name or now[name].kind is not old.kind):
            broken.append(f"{name}'s position")
    return broken


def test_the_check_allows_additions_and_refuses_removals():
    promised = "a, b=1, *, c=2"
    assert breaks(promised, lambda a, b=1, d=4, *, e=5, c=2: None) == []
    assert breaks(promised, lambda a, b=1: None) == ["c"]
    assert breaks(promised, lambda a, b=3, *, c=2, d: None) == ["d", "b"]
    assert breaks(promised, lambda a, d=4, b=1, *, c=2: None) == ["b's position"]
    assert breaks(promised, lambda a, *, b=1, c=2: None) == ["b's position"]


@pytest.mark.parametrize("command", FLAGS)
def test_commands_and_flags(command):
    assert not missing(FLAGS[command], parser_of(command)._option_string_actions)


def test_config_keys_and_options():
    assert not missing(CONFIG_KEYS, KEYS)
    assert not missing(METRICS, KEYS["metric"].choices)
    assert not missing("C solver alpha batch_size tol max_iter class_weight", MODELS["logreg"].KEYS)
    assert not missing(TREE_SETTINGS, MODELS["tree"].KEYS)
    assert not missing(f"{TREE_SETTINGS} n_estimators voting", MODELS["forest"].KEYS)
    for group, options in OPTIONS.items():
        assert not missing(options, Groups().options(group))


def test_the_python_api():
    errors = "ConfigError DataError RunnerError RunnerWarning StorageError"
    assert not missing(f"{errors} run __version__ load run", runner.__all__)
    assert all(hasattr(runner, name) for name in runner.__all__)
    assert not missing("info name path predict scores summary", dir(runner.Run))
    assert not breaks("overrides=(), data=None, *, config_dir=None, config_name=None", runner.run)
    assert not breaks("run='latest', *, output_dir='outputs'", runner.load)
    assert not breaks("self, frame, *, problem=None, trust=()", runner.Run.predict)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_estimators(name):
    assert not breaks(ESTIMATORS[name], getattr(algorithms, name))


@pytest.mark.parametrize("package", [runner, algorithms])
def test_every_module_is_private(package):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    assert [name for name in names if not name.startswith("_")] == []
