"""What release 1.0.0 promised. Later releases may add to these lists and never take from them."""

import inspect
import pkgutil

import pytest

import algorithms
import runner
from runner._cli.arguments import parser_of
from runner._config.groups import Groups
from runner._config.keys import KEYS
from runner._models import logreg, trees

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


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))[1:-1]


@pytest.mark.parametrize("command", FLAGS)
def test_commands_and_flags(command):
    assert not missing(FLAGS[command], parser_of(command)._option_string_actions)


def test_config_keys_and_options():
    assert not missing(CONFIG_KEYS, KEYS)
    assert not missing(METRICS, KEYS["metric"].choices)
    assert not missing("C solver alpha batch_size tol max_iter class_weight", logreg.KEYS)
    assert not missing(TREE_SETTINGS, trees.TREE_KEYS)
    assert not missing(f"{TREE_SETTINGS} n_estimators voting", trees.FOREST_KEYS)
    for group, options in OPTIONS.items():
        assert not missing(options, Groups().options(group))


def test_the_python_api():
    assert sorted(runner.__all__) == [
        *("ConfigError", "DataError", "Run", "RunnerError", "RunnerWarning", "StorageError"),
        *("__version__", "load", "run"),
    ]
    assert [name for name in dir(runner.Run) if name[0] != "_"] == [
        *("info", "name", "path", "predict", "scores", "summary")
    ]
    assert signature(runner.run) == "overrides=(), data=None, *, config_dir=None, config_name=None"
    assert signature(runner.load) == "run='latest', *, output_dir='outputs'"
    assert signature(runner.Run.predict) == "self, frame, *, problem=None, trust=()"


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_estimators(name):
    assert signature(getattr(algorithms, name)) == ESTIMATORS[name]


@pytest.mark.parametrize("package", [runner, algorithms])
def test_every_module_is_private(package):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    assert [name for name in names if not name.startswith("_")] == []
