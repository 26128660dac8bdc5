"""What the releases promised. A later one may add to these lists and never take from them."""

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
    "list": "--config-dir --all",
    "ui": "--port",
    "clean": "--dry-run",
    "sync": "--debug",
    "report": "--debug",
    "compare": "--debug",
    "reproduce": "--debug",
    "predict": "-o --output --keep --problem --trust --interval",
}
OPTIONS = {
    "model": "logreg tree forest hist_gb linreg extra_trees boost mlp knn svm lightgbm xgboost"
    " catboost",
    "search": "grid race random tpe",
    "dataset": "wdbc iris wine digits diabetes",
    "split": "random kfold group group_kfold time holdout",
    "engine": "local dask",
    "tracking": "mlflow none",
    "experiment": "logreg_wdbc forest_iris models_wdbc auto",
}
CONFIG_KEYS = """
    dataset.path dataset.builtin dataset.name dataset.target dataset.drop dataset.keep
    dataset.categorical dataset.task dataset.positive dataset.header dataset.skip_rows dataset.sep
    dataset.decimal dataset.thousands dataset.encoding dataset.missing dataset.dayfirst
    dataset.sheet split.scheme split.repeats split.test_size split.stratify split.folds
    split.column split.test_path seed standardize metric margin save_model output_dir cache
    engine.kind engine.workers engine.address tracking.kind tracking.uri tracking.experiment
    tracking.register dataset.numeric dataset.yearfirst split.gap prepare.without
    prepare.train_share prepare.log_target decision.threshold decision.calibrate decision.costs
    decision.top search.kind search.budget search.trials search.ensemble search.portfolio run_name
    explain.importance
"""
TREE_SETTINGS = "depth criterion min_samples_leaf max_features class_weight"
SETTINGS = {
    "logreg": "C solver alpha batch_size tol max_iter class_weight l1_ratio",
    "linreg": "C l1_ratio",
    "tree": TREE_SETTINGS,
    "forest": f"{TREE_SETTINGS} n_estimators voting",
    "extra_trees": f"{TREE_SETTINGS} n_estimators voting",
    "boost": "n_estimators learning_rate leaves depth min_samples_leaf max_features subsample"
    " leaf_penalty random_splits class_weight",
    "mlp": "width layers bins learning_rate weight_decay dropout epochs networks class_weight",
}
BOOSTER = (
    "n_estimators='auto', *, learning_rate=0.05, max_leaf_nodes=24, max_depth=None,"
    " min_samples_leaf=5, max_features=0.3, subsample=0.8, leaf_penalty=1.0, random_splits=False,"
    " categorical_features='from_dtype', n_jobs=None, random_state=None"
)
METRICS = """
    accuracy balanced_accuracy precision recall f1 roc_auc average_precision log_loss brier mcc
    rmse mae r2 cost precision_at_top mape rmsle auto
"""
ESTIMATORS = {
    "LogisticRegression": "C=1.0, *, solver='auto', alpha=None, tol=None, max_iter=None,"
    " batch_size=None, class_weight=None, random_state=None, l1_ratio=0.0",
    "LinearRegression": "C=1.0, *, l1_ratio=0.0",
    "GradientBoostingClassifier": f"{BOOSTER}, class_weight=None",
    "GradientBoostingRegressor": BOOSTER,
    "ExtraTreesClassifier": "n_estimators=100, *, criterion='entropy', max_depth=None,"
    " min_samples_leaf=1, max_features='auto', voting='soft', class_weight=None,"
    " categorical_features='from_dtype', bootstrap=False, oob_score=False, n_jobs=None,"
    " random_state=None",
    "ExtraTreesRegressor": "n_estimators=100, *, criterion='mse', max_depth=None,"
    " min_samples_leaf=1, max_features='all', categorical_features='from_dtype', bootstrap=False,"
    " oob_score=False, n_jobs=None, random_state=None",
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
    for model, settings in SETTINGS.items():
        assert not missing(settings, MODELS[model].KEYS)
    for group, options in OPTIONS.items():
        assert not missing(options, Groups().options(group))


def test_the_python_api():
    errors = "ConfigError DataError RunnerError RunnerWarning StorageError"
    assert not missing(f"{errors} run __version__ load run", runner.__all__)
    assert all(hasattr(runner, name) for name in runner.__all__)
    members = "info name path predict scores summary importance load_model model predictions"
    assert not missing(members, dir(runner.Run))
    keywords = "config_dir=None, config_name=None, models=None, metrics=None"
    assert not breaks(f"overrides=(), data=None, *, {keywords}", runner.run)
    assert not breaks("run='latest', *, output_dir='outputs'", runner.load)
    assert not breaks("self, frame, *, problem=None, trust=(), interval=None", runner.Run.predict)
    assert not breaks("self, candidate=None, *, problem=None", runner.Run.predictions)
    assert not breaks("self, *, problem=None, trust=()", runner.Run.load_model)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_estimators(name):
    assert not breaks(ESTIMATORS[name], getattr(algorithms, name))


@pytest.mark.parametrize("package", [runner, algorithms])
def test_every_module_is_private(package):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    assert [name for name in names if not name.startswith("_")] == []
