"""The command line: thin commands over the typed API."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

from osteoplan import __version__
from osteoplan.cli.console import log, progress_bar
from osteoplan.errors import OsteoplanError
from osteoplan.io.failures import explain
from osteoplan.progress import shown_on
from osteoplan.threads import share_heap

PLANNING = "Planning"
SITE = "With a hospital's own labelled cases"
BUNDLED = "To rebuild and check the bundled models"
TOOLS = "Tools"
# By the heading of --help, each command's words, its module:function in this package, and its help.
SECTIONS = {
    PLANNING: {
        "demo": ("demo:demo", "Run both jobs on bundled synthetic examples."),
        "shoulder": ("shoulder:shoulder", "Measure humerus and glenoid, and plan the cut."),
        "spine": ("spine:spine", "Measure scoliotic curves and predict their side-bending."),
        "follow-up": ("follow_up:follow_up", "Follow scoliotic curves over dated visits."),
        "batch shoulder": ("batch:shoulder", "Plan the shoulders of a whole cohort."),
        "batch spine": ("batch:spine", "Measure the spines of a whole cohort."),
        "review": ("review:review", "Review and correct plans in the browser."),
    },
    SITE: {
        "train shoulder": ("models.site:train", "Adapt either method to labelled scans."),
        "train bending": ("models.bending:train", "Learn a bending model from paired films."),
        "train film": ("models.film:train", "Train the networks that find vertebrae on a film."),
        "evaluate shoulder": ("models.site:evaluate", "Score the plane against labels."),
        "evaluate scapula-scans": ("models.scapula:scans", "Score glenoids against labels."),
        "evaluate bending": ("models.bending:evaluate", "Score predicted bends against real ones."),
        "evaluate film": ("models.film:evaluate", "Score the vertebrae found on labelled films."),
    },
    BUNDLED: {
        "train atlas": ("models.shoulder:atlas", "Build the humerus atlas from labelled bones."),
        "train locator": ("models.shoulder:locator", "Train the network that finds humeral heads."),
        "train surface": ("models.shoulder:surface", "Train the network for the bone's surface."),
        "train refiner": ("models.shoulder:refiner", "Train the surface refiner."),
        "train fracture": ("models.shoulder:fracture", "Train the network that finds fractures."),
        "train cortex": ("models.shoulder:cortex", "Train the network that finds a broken cortex."),
        "train uncertainty": ("models.shoulder:uncertainty", "Calibrate the plane's 90% bounds."),
        "train scapula-atlas": ("models.scapula:atlas", "Build the scapula's atlas."),
        "train scapula-surface": ("models.scapula:surface", "Train the scapula's surface network."),
        "train scapula-finder": ("models.scapula:finder", "Train the network that finds scapulae."),
        "train cascade": ("models.cascade:train", "Train the cascade's two networks."),
        "train bending-prior": ("models.bending:calibrate", "Fit bending to published series."),
        "evaluate scans": ("models.shoulder:scans", "Score the shoulder job on labelled CT."),
        "evaluate bones": ("models.shoulder:bones", "Score the shoulder job on labelled meshes."),
        "evaluate phantoms": ("models.shoulder:phantoms", "Score shoulders on synthetic CT."),
        "evaluate painted": ("models.shoulder:painted", "Score shoulders on painted, real CT."),
        "evaluate scapula-bones": ("models.scapula:bones", "Score glenoids on changed meshes."),
        "evaluate scapula-phantoms": ("models.scapula:phantoms", "Score glenoids on synthetic CT."),
        "evaluate experiment": ("models.cascade:experiment", "Cross-validate on synthetic CT."),
        "evaluate second-opinion": ("models.cascade:second_opinion", "Try the cascade as a check."),
    },
    TOOLS: {
        "schema": ("schema:schema", "Print the JSON Schema of plan.json."),
        "benchmark": ("benchmark:benchmark", "Time every feature."),
    },
}
COMMANDS = {words: entry for section in SECTIONS.values() for words, entry in section.items()}
# The commands that have subcommands: the heading that each stands under, and its help.
PARENTS = {
    "batch": (PLANNING, "Run a job on a whole cohort."),
    "train": (SITE, "Train or calibrate a model."),
    "evaluate": (SITE, "Score a model against known truth."),
}


def build_app(arguments: Sequence[str]) -> App:
    """The tree of commands, in which only one that `arguments` name can be imported."""
    app = App(
        name="osteoplan",
        help="Offline planning for shoulder arthroplasty and scoliosis surgery.",
        version=__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_int_as_exit_code_else_zero",
    )
    headings = {title: Group(title, sort_key=place) for place, title in enumerate(SECTIONS)}
    for name, (title, summary) in PARENTS.items():
        app.command(App(name=name, help=summary, group=headings[title]))
    for title, section in SECTIONS.items():
        for words, (target, summary) in section.items():
            above, _, name = words.rpartition(" ")
            if above and above not in arguments:
                continue  # it can be neither run nor listed
            parent, group = app[above] if above else app, headings[title]
            if name in arguments:
                parent.command(f"{__name__}.{target}", name=name, help=summary, group=group)
            else:  # listed only: on a mistyped name, cyclopts imports every lazy command
                parent.command(App(name=name, help=summary, group=group))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Returns:
        The exit status: 0 if done, 1 if the input cannot be read or measured, 2 for wrong usage.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console that lacks "°" must not fail a job
    if arguments is None:
        arguments = sys.argv[1:]
        if arguments[:1] in (["shoulder"], ["spine"]):
            gc.disable()  # these end soon, and their imports make many objects but little garbage
        share_heap()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # see `one_blas_thread`
        atexit.register(gc.freeze)  # spares a last search of every library's objects for cycles
    try:
        with shown_on(progress_bar if sys.stderr.isatty() else None):
            status = build_app(arguments)(arguments, exit_on_error=False)
        return 2 if " ".join(arguments) in ("", *PARENTS) else status  # help, for want of a command
    except CycloptsError:  # already printed
        return 2
    except (OsteoplanError, OSError, MemoryError) as error:
        log(" ".join(["Error:", explain(error), *getattr(error, "__notes__", ())]))
    except ImportError as error:
        if (remedy := _install_extra(error)) is None:
            raise
        log(f"Error: {remedy}")
    return 1


def _install_extra(error: BaseException | None) -> str | None:
    """How to get a missing module, if an extra holds it."""
    extras = {
        "train": ("torch", "onnx", "onnxscript", "safetensors"),
        "cluster": ("dask", "distributed"),
        "dicom": ("highdicom", "resvg_py", "font_source_sans_pro"),
        "review": ("fastapi", "starlette", "uvicorn"),
    }
    while isinstance(error, ImportError):  # cyclopts wraps what a command's import raises
        module = (error.name or "").partition(".")[0]
        for extra, modules in extras.items():
            if module in modules:
                return (
                    f"This needs {module}, which is in the '{extra}' extra. "
                    f'In the osteoplan checkout, run: pip install ".[{extra}]"'
                )
        error = error.__cause__
    return None
